//! What the loader gets for a small kernel.

use super::module;
use crate::{Extent, Optimized, Passes, Specialization, Specialized};

/// It has the hidden parameter, and arguments that hold a pointer and a length.
fn specialize(code: &str, passes: Passes, extent: Extent) -> Specialized {
    let text = format!(
        ".entry k(.param .align 8 .b8 context[72], .param .align 8 .b8 arguments[16]) {{
            REGISTERS\n{code}\nret; }}"
    );
    let optimized = Optimized::new(&module(&text), "k", passes, (9, 0));
    optimized.specialize(Specialization { extent, ..Specialization::default() })
}

#[test]
fn the_size_is_packed_first_and_a_pointer_is_aligned() {
    // LLVM 23 writes `param::entry`.
    let code = "ld.param::entry.b64 %rd1, [arguments]; ld.param.b32 %r1, [arguments+12];
        ld.param.u32 %r2, [context+32];";
    let packed = specialize(code, Passes::ALL, Extent::Given);
    assert_eq!(packed.packing("k"), Some(&[8, 21, 18, 19][..]));
    assert_eq!(specialize(code, Passes::NONE, Extent::Given).packing("k"), None);
}

#[test]
fn arguments_whose_address_is_taken_stay_whole() {
    let code = "mov.b64 %rd1, arguments; ld.param.b32 %r1, [arguments+12];";
    let packed = specialize(code, Passes::ALL, Extent::Given);
    assert_eq!(packed.module().functions[0].parameters.len(), 2);
    assert!(packed.text(|_| None).contains("+12]"));
}

#[test]
fn a_module_with_a_static_has_one_specialization() {
    let flag = "mov.u32 %r1, 0; // warpscope.filled";
    for (code, are_equal) in
        [(flag.into(), false), (format!("// warpscope.stateful\n{flag}"), true)]
    {
        let [given, filled] = [Extent::Given, Extent::Filled]
            .map(|extent| specialize(&code, Passes::ALL, extent).text(|_| None));
        assert_eq!(given == filled, are_equal, "{filled}");
    }
}

#[test]
fn only_a_long_kernel_that_prints_rarely_gets_a_copy_without_prints() {
    for (prints_rarely, len, copies) in [(false, 1000, 1), (true, 900, 1), (true, 1000, 2)] {
        let work = "add.s32 %r1, %r1, 1;".repeat(len);
        let linked = module(&format!(
            ".entry k(.param .align 8 .b8 context[72], .param .align 8 .b8 arguments[8]) {{ REGISTERS
                ld.param.u64 %rd1, [context+24]; setp.eq.b64 %p1, %rd1, 0; @%p1 bra $WORK;
                nanosleep.u32 1;
                $WORK: {work} barrier.sync 0; ret; }}"
        ));
        let wanted = Specialization { prints_rarely, ..Specialization::default() };
        let text =
            Optimized::new(&linked, "k", Passes::ALL, (9, 0)).specialize(wanted).text(|_| None);
        assert_eq!(["nanosleep", "barrier"].map(|word| text.matches(word).count()), [1, copies]);
    }
}

#[test]
fn the_lowest_limit_of_registers_is_the_only_one() {
    let linked = module(".entry k() .maxnreg 40 { ret; }");
    let module = Optimized::new(&linked, "k", Passes::ALL, (9, 0)).specialize(Default::default());
    for (limit, kept) in [(32, ".maxnreg 32"), (64, ".maxnreg 40")] {
        let text = module.text(|_| Some(limit));
        assert!(text.contains(kept) && text.matches(".maxnreg").count() == 1, "{text}");
    }
}

#[test]
fn a_quick_build_is_quick_to_the_driver() {
    assert!(specialize("// warpscope.quick", Passes::ALL, Extent::Given).is_quick());
    assert!(!specialize("", Passes::ALL, Extent::Given).is_quick());
}

#[test]
fn ptxas_never_learns_that_a_function_does_not_return() {
    let linked = module(".func panic() .noreturn { exit; } .entry k() { call panic, (); exit; }");
    let module = Optimized::new(&linked, "k", Passes::NONE, (9, 0)).specialize(Default::default());
    let text = module.text(|_| None);
    assert!(text.contains("call panic") && !text.contains(".noreturn"), "{text}");
}

//! Respells libNVVM's PTX as rustc's own back end would have written it, so that one linker serves
//! both compilers.

use crate::item::{Item, Kind, replace_words, words};
use crate::module::Module;
use crate::{inline, panics};

/// The same module, in the spelling that the linker's passes expect.
pub fn normalize(ptx: &str) -> String {
    let ptx: String = ptx.split_inclusive('\n').filter(|line| !line.trim().is_empty()).collect();
    let module = Module::new(adopt_clone(Module::parse(&ptx), panics::FORMAT));
    let mut items = module.items.clone();
    for item in &mut items {
        match item.kind {
            Kind::Entry => mark_pointers(item),
            Kind::Function => item.text = item.text.split_inclusive('\n').map(untype).collect(),
            Kind::Variable if is_exported(item) => item.text.insert_str(0, ".visible "),
            _ => continue,
        }
        end_panics(item, &module);
    }
    Module::new(items).write(&(0..module.items.len()).collect())
}

/// libNVVM leaves an exported function unused, and calls a copy, `NAME$20`. That gets its name.
fn adopt_clone(module: Module, name: &str) -> Vec<Item> {
    let unused = module.find(name).filter(|&at| module.users_of(at).all(|user| user == at));
    let is_clone = |item: &&Item| item.name.split_once('$').is_some_and(|(start, _)| start == name);
    let clones = Vec::from_iter(module.items.iter().filter(is_clone).map(|it| it.name.clone()));
    let mut items = module.items;
    if let (Some(unused), [clone]) = (unused, &clones[..]) {
        items.remove(unused);
        let rename = |word: &str| {
            let rest = word.strip_prefix(clone)?;
            (rest.is_empty() || rest.starts_with("_param_")).then(|| format!("{name}{rest}"))
        };
        for item in items.iter_mut().filter(|item| item.text.contains(clone)) {
            item.name = replace_words(&item.name, rename);
            item.text = replace_words(&item.text, rename);
        }
    }
    items
}

/// In our entries, every 64-bit parameter but the last points to a buffer.
fn mark_pointers(entry: &mut Item) {
    let mark = |line: &str| match line.trim_end().ends_with(',') {
        true => line.replace(".param .u64 ", ".param .u64 .ptr .align 1 "),
        false => line.into(),
    };
    let header: String = entry.header().split_inclusive('\n').map(mark).collect();
    entry.text.replace_range(..entry.header().len(), &header);
}

/// A load of a parameter into a register of its own size names no type.
fn untype(line: &str) -> String {
    let [load, register, ..] = Vec::from_iter(words(line))[..] else { return line.into() };
    match (load, register.trim_end_matches(|c: char| c.is_ascii_digit())) {
        ("ld.param.u64", "%rd") | ("ld.param.f64", "%fd") => line.replace(load, "ld.param.b64"),
        ("ld.param.u32", "%r") | ("ld.param.f32", "%f") => line.replace(load, "ld.param.b32"),
        _ => line.into(),
    }
}

/// Whether a variable is a `no_mangle` static, and not the compiler's or libdevice's own.
fn is_exported(variable: &Item) -> bool {
    let generated =
        ["_R", "_ZN", "__cudart", "__nv"].iter().any(|it| variable.name.starts_with(it));
    variable.text.starts_with(".global") && !generated && !variable.name.contains('$')
}

/// A call that never returns is followed by `exit`, and not by whichever block comes next.
fn end_panics(item: &mut Item, module: &Module) {
    for at in module.panics_in(item).into_iter().rev() {
        let end = inline::sequence(&item.text, at).end;
        let line_end = item.text[end..].find('\n').map_or(end, |more| end + more);
        item.text.insert_str(line_end, "\n\texit;");
    }
}

#[cfg(test)]
mod tests {
    /// What libNVVM 13.0 writes, without the instructions that do not matter here.
    const PTX: &str = "\
.version 9.0
.global .align 4 .b8 COUNTER[4];
.global .align 1 .b8 private$Zy[1] = {7};
.visible .func __warpscope_format_panic(\n\t.param .b64 __warpscope_format_panic_param_0\n)
{\n\tret;\n}
.func __warpscope_format_panic$20(\n\t.param .b64 __warpscope_format_panic$20_param_0\n)
{\n\tld.param.u64 \t%rd1, [__warpscope_format_panic$20_param_0];\n\tret;\n}
.func fail(\n\t.param .b32 fail_param_0\n)\n.noreturn
{\n\tld.param.u32 \t%rd2, [fail_param_0];
\t{ // callseq 0, 0\n\tcall.uni \n\t__warpscope_format_panic$20, \n\t(\n\tparam0\n\t);\n\t} // callseq 0\n}
.visible .entry k(\n\t.param .u64 k_param_1,\n\t.param .u64 k_param_2\n)
{\n\t{ // callseq 1, 0\n\tcall.uni \n\tfail, \n\t(\n\tparam0\n\t);\n\t} // callseq 1\n}
";

    #[test]
    fn each_difference_is_respelled_and_nothing_else() {
        let ptx = super::normalize(PTX);
        for wanted in [
            ".visible .global .align 4 .b8 COUNTER[4];\n.global .align 1 .b8 private$Zy",
            "ld.param.b64 \t%rd1, [__warpscope_format_panic_param_0];",
            "ld.param.u32 \t%rd2, [fail_param_0];",
            "\t__warpscope_format_panic, \n\t(\n\tparam0\n\t);\n\t} // callseq 0",
            ".param .u64 .ptr .align 1 k_param_1,\n\t.param .u64 k_param_2\n",
            "\t} // callseq 1\n\texit;",
        ] {
            assert!(ptx.contains(wanted), "{wanted:?} is not in:\n{ptx}");
        }
        assert!(!ptx.contains("$20") && !ptx.contains(".visible .func"), "{ptx}");
    }
}

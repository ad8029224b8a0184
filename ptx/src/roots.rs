//! Takes the branch out of each exact square root.
//!
//! The assembler expands `sqrt.rn.f32` to an estimate and one correction, behind a test that sends
//! zeros, tiny numbers and infinity to a subroutine. It moves nothing across that branch, so the
//! roots of a distance field wait for one another. This form is as long and has no branch.

use crate::instruction::instructions;
use crate::item::replace_lines;
use crate::module::{Kernel, Module};

/// From `%root_x` to its root, which it leaves there.
///
/// A number below 2^-101 is scaled by 2^64 and its root by 2^-32, both exactly. Adding 2^-126 then
/// changes only a zero, whose estimate it keeps finite. Infinity skips the correction.
const ROOT: &str = "\
    setp.lt.f32 %root_tiny, %root_x, 0f0D000000; \
    @%root_tiny mul.rn.f32 %root_x, %root_x, 0f5F800000; \
    add.rn.f32 %root_inverse, %root_x, 0f00800000; \
    rsqrt.approx.ftz.f32 %root_inverse, %root_inverse; \
    mul.rn.ftz.f32 %root_guess, %root_x, %root_inverse; \
    mul.rn.ftz.f32 %root_inverse, %root_inverse, 0f3F000000; \
    neg.f32 %root_error, %root_guess; \
    fma.rn.f32 %root_error, %root_error, %root_guess, %root_x; \
    setp.neu.f32 %root_finite, %root_x, 0f7F800000; \
    @%root_finite fma.rn.f32 %root_x, %root_error, %root_inverse, %root_guess; \
    @%root_tiny mul.rn.f32 %root_x, %root_x, 0f2F800000;";

impl Module {
    /// The module with the same results, for a GPU of this compute capability. `None` if that
    /// changes nothing, or if the module is to compile quickly.
    pub fn with_straight_roots(&self, kernels: &[Kernel], capability: (u32, u32)) -> Option<Self> {
        // Whether one correction rounds every root right depends on the GPU's estimate. For these
        // the assembler makes the same one.
        if !((7, 5)..(13, 0)).contains(&capability) {
            return None;
        }
        self.edited(kernels, |item| replace_lines(&item.text, straighten))
    }
}

fn straighten(line: &str) -> Option<String> {
    let root = instructions(line).next().filter(|it| it.alone && it.opcode == "sqrt.rn.f32")?;
    let (result, x) = root.split();
    Some(format!(
        "\t{{ .reg .pred %root_tiny, %root_finite; \
         .reg .f32 %root_x, %root_inverse, %root_guess, %root_error; \
         mov.f32 %root_x,{x}; {ROOT} mov.f32 {result}, %root_x; }}\n"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn straightened(body: &str, capability: (u32, u32)) -> Option<String> {
        let module = Module::parse(&format!(".func f()\n{{\n\t{body}\n}}"));
        Some(module.with_straight_roots(&[], capability)?.items.remove(0).text)
    }

    #[test]
    fn an_exact_root_keeps_its_operands() {
        let text = straightened("sqrt.rn.f32 %r1, %r2; // note", (9, 0)).unwrap();
        assert!(text.contains(&format!("mov.f32 %root_x, %r2; {ROOT} mov.f32 %r1, %root_x; }}")));
        assert!(!text.contains("sqrt.rn"), "{text}");
    }

    #[test]
    fn other_roots_and_other_gpus_are_left_to_the_assembler() {
        for other in ["sqrt.rn.f64", "sqrt.approx.ftz.f32", "@%p1 sqrt.rn.f32"] {
            assert_eq!(straightened(&format!("{other} %r1, %r2;"), (9, 0)), None);
        }
        for capability in [(7, 0), (13, 0)] {
            assert_eq!(straightened("sqrt.rn.f32 %r1, %r2;", capability), None);
        }
    }
}

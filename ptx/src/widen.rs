//! Scales a 32-bit index in one instruction, as nvcc does.
//!
//! Rust widens an index to `usize`, checks it, and scales it in a later block. The code generator
//! sees one block at a time, so it shifts and adds 64 bits in four instructions where the GPU can
//! do both in one.

use crate::definitions::Definitions;
use crate::item::{replace_lines, words};

/// A function's text with shifts of widened 32-bit registers turned into wide multiplications.
pub(crate) fn indices(text: &str) -> String {
    let definitions = Definitions::of(text);
    let rewrite = |line: &str| {
        let ["shl.b64", scaled, wide, bits] = Vec::from_iter(words(line))[..] else { return None };
        let factor = 1u32.checked_shl(bits.parse().ok()?)?;
        Some(format!("\tmul.wide.u32 \t{scaled}, {}, {factor};\n", definitions.narrow(wide)?))
    };
    replace_lines(text, rewrite)
}

#[cfg(test)]
mod tests {
    use super::indices;

    #[test]
    fn only_registers_that_are_set_once_are_scaled() {
        let widen = "\tmov.u32 %r2, %tid.x;\n\tcvt.u64.u32 \t%rd6, %r2;\n";
        let shift = "\tshl.b64 \t%rd9, %rd6, 2;\n";
        assert_eq!(
            indices(&format!("{widen}{shift}")),
            format!("{widen}\tmul.wide.u32 \t%rd9, %r2, 4;\n")
        );
        for again in [
            "\tadd.s32 %r2, %r2, 1;\n",
            "\t@%p1 mov.b64 %rd6, 0;\n",
            "\tld.v2.b32 {%r1, %r2}, [%rd1];\n",
        ] {
            let text = format!("{widen}{again}{shift}");
            assert_eq!(indices(&text), text);
        }
    }
}

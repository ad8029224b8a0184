//! Reads and compares buffers' lengths as 32 bits, for the launches in which they fit.
//!
//! That keeps more parameters in the constant cache's first line, and halves each bounds check.

use std::collections::HashMap;

use crate::instruction::instructions;
use crate::item::{Item, words};

const SHORT_LOAD: &str = "ld.param.u32";

/// An entry's text, given that the numbers at these offsets in its arguments fit in 32 bits.
pub(crate) fn shorten(entry: &Item, offsets: &[usize]) -> String {
    let last = entry.header().matches(".param").count().saturating_sub(1);
    let places =
        Vec::from_iter(offsets.iter().map(|at| format!("[{}_param_{last}+{at}];", entry.name)));
    let load = |line: &str| match places.iter().any(|place| line.trim_end().ends_with(place)) {
        true => line.replace("ld.param.b64", SHORT_LOAD).replace("ld.param.u64", SHORT_LOAD),
        false => line.into(),
    };
    let text: String = entry.text.split_inclusive('\n').map(load).collect();

    // Whether every instruction that sets a register leaves its high half zero.
    let mut is_short = HashMap::new();
    let own = lines(&text).filter(|it| it.1).flat_map(|it| instructions(it.0));
    for instruction in own.filter(|it| it.opcode != ".reg") {
        for register in words(instruction.split().0) {
            let widens = matches!(instruction.opcode, SHORT_LOAD | "cvt.u64.u32");
            *is_short.entry(register).or_insert(true) &= widens;
        }
    }
    let compare = |(line, is_own): (&str, bool)| {
        comparison(line, &is_short).filter(|_| is_own).unwrap_or_else(|| line.into())
    };
    lines(&text).map(compare).collect()
}

/// Each line, and whether it is outside the inlined panics, whose registers hide the entry's.
fn lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let (mut depth, mut inlined_at) = (0, None);
    text.split_inclusive('\n').map(move |line| {
        let code = line.split_once("//").map_or(line, |(code, _)| code);
        depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
        let declares = depth > 1 && code.contains("%rd<");
        inlined_at = inlined_at.filter(|&at| at <= depth).or(declares.then_some(depth));
        (line, inlined_at.is_none())
    })
}

/// A line that compares two short registers, made to compare their low halves. The assembler
/// would go on comparing zeros.
fn comparison(line: &str, is_short: &HashMap<&str, bool>) -> Option<String> {
    let instruction = instructions(line).next().filter(|it| it.alone && it.name() == "setp")?;
    let test = instruction.opcode.strip_suffix(".u64")?;
    let operands = Vec::from_iter(instruction.operands.split(',').map(str::trim));
    let [result, left, right, rest @ ..] = &operands[..] else { return None };
    let rest: String = rest.iter().map(|operand| format!(", {operand}")).collect();
    [left, right].iter().all(|&it| is_short.get(it) == Some(&true)).then(|| {
        format!(
            "\t{{ .reg .u32 %left, %right; cvt.u32.u64 %left, {left}; cvt.u32.u64 %right, {right}; \
             {test}.u32 {result}, %left, %right{rest}; }}\n"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shortened(body: &str) -> String {
        let ptx =
            format!(".entry k(.param .b8 k_param_0[72], .param .b8 k_param_1[32])\n{{\n{body}\n}}");
        shorten(&crate::item::split(&ptx)[0], &[8])
    }

    #[test]
    fn only_lengths_are_loaded_short() {
        let body = "ld.param.b64 %rd1, [k_param_1+8];\nld.param.b64 %rd2, [k_param_1+16];\n\
                    ld.param.u64 %rd3, [k_param_0+8];";
        assert!(shortened(body).contains(&body.replacen("b64", "u32", 1)));
    }

    #[test]
    fn a_comparison_is_short_only_if_both_sides_always_are() {
        let body = "ld.param.b64 %rd1, [k_param_1+8];\ncvt.u64.u32 %rd2, %r1;\n\
                    setp.le.or.u64 %p1, %rd1, %rd2, %p2;";
        assert!(shortened(body).contains("setp.le.or.u32 %p1, %left, %right, %p2;"));
        let inlined = "{\n.reg .b64 %rd<3>;\nmov.b64 %rd2, -1;\nsetp.le.u64 %p1, %rd1, %rd2;\n}";
        let text = shortened(&format!("{inlined}\n{body}"));
        assert!(text.contains(inlined) && text.contains("setp.le.or.u32"), "{text}");
        let counted = shortened(&format!("{body}\n@%p1 add.s64 %rd2, %rd2, 1;"));
        assert!(counted.contains("setp.le.or.u64"), "{counted}");
    }
}

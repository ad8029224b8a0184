//! Casts a float to a 32-bit integer in one instruction, as nvcc does.
//!
//! Rust's `as` saturates and turns NaN into 0. The GPU's conversion does both already, but the code
//! generator adds up to three comparisons and three selections after it.

use crate::definitions::Definitions;
use crate::instruction::instructions;
use crate::item::replace_lines;

/// A conversion, a comparison of its source with a bound, and what is selected if that holds.
const CORRECTIONS: [[&str; 4]; 5] = [
    ["cvt.rzi.u32.f32", "setp.ltu.f32", "0f00000000", "0"],
    ["cvt.rzi.u32.f32", "setp.gt.f32", "0f4F7FFFFF", "-1"],
    ["cvt.rzi.s32.f32", "setp.ltu.f32", "0fCF000000", "-2147483648"],
    ["cvt.rzi.s32.f32", "setp.gt.f32", "0f4EFFFFFF", "2147483647"],
    ["cvt.rzi.s32.f32", "setp.nan.f32", "", "0"],
];

/// How many of the corrections one cast has.
fn corrections(conversion: &str) -> usize {
    CORRECTIONS.iter().filter(|row| row[0] == conversion).count()
}

/// If `selp.b32` of these sources ends a whole cast, the register that its conversion sets.
fn converted<'a>(definitions: &Definitions<'a>, sources: Vec<&'a str>) -> Option<&'a str> {
    let (mut chain, mut next) = (Vec::new(), ("selp.b32", sources));
    while let ("selp.b32", &[selected, other, predicate]) = (next.0, &next.1[..])
        && chain.len() < CORRECTIONS.len()
    {
        chain.push((selected, other, definitions.get(predicate)?));
        next = definitions.get(other)?;
    }
    let (conversion, &[float]) = (next.0, &next.1[..]) else { return None };
    let wanted = CORRECTIONS.iter().filter(|row| row[0] == conversion).rev();
    let fits = chain.iter().zip(wanted).all(|((selected, _, (test, operands)), row)| {
        let bound = if row[2].is_empty() { float } else { row[2] };
        [*test, *selected] == [row[1], row[3]] && *operands == [float, bound]
    });
    let whole = fits && chain.len() == corrections(conversion) && definitions.is_fixed(float);
    chain.last().filter(|_| whole).map(|link| link.1)
}

/// A function's text in which each such cast copies its conversion. The assembler drops the rest.
pub(crate) fn shorten(text: &str) -> String {
    if !text.contains("cvt.rzi") {
        return text.into();
    }
    let definitions = Definitions::of(text);
    let rewrite = |line| {
        let select = instructions(line).next().filter(|it| it.alone && it.opcode == "selp.b32")?;
        let (target, sources) = select.split();
        let source = converted(&definitions, sources.split(',').map(str::trim).collect())?;
        Some(format!("\tmov.b32 \t{target}, {source};\n"))
    };
    replace_lines(text, rewrite)
}

#[cfg(test)]
mod tests {
    use super::shorten;

    const UNSIGNED: &str = "ld.b32 %r1, [%rd1];\nsetp.ltu.f32 %p1, %r1, 0f00000000;\n\
        cvt.rzi.u32.f32 %r2, %r1;\nselp.b32 %r3, 0, %r2, %p1;\n\
        setp.gt.f32 %p2, %r1, 0f4F7FFFFF;\nselp.b32 %r4, -1, %r3, %p2;\n";
    const SIGNED: &str = "ld.b32 %r1, [%rd1];\nsetp.ltu.f32 %p1, %r1, 0fCF000000;\n\
        cvt.rzi.s32.f32 %r2, %r1;\nselp.b32 %r3, -2147483648, %r2, %p1;\n\
        setp.gt.f32 %p2, %r1, 0f4EFFFFFF;\nselp.b32 %r5, 2147483647, %r3, %p2;\n\
        setp.nan.f32 %p3, %r1, %r1;\nselp.b32 %r4, 0, %r5, %p3;\n";

    #[test]
    fn only_a_whole_cast_of_one_value_is_shortened() {
        for cast in [UNSIGNED, SIGNED] {
            let (kept, _) = cast.rsplit_once("selp").unwrap();
            assert_eq!(shorten(cast), format!("{kept}\tmov.b32 \t%r4, %r2;\n"));
            for (from, to) in [
                ("%p2, %r1, 0f4", "%p2, %r1, 0f3"),
                ("%p1, %r1", "%p1, %r9"),
                ("cvt", "neg.f32 %r1, %r1;\ncvt"),
                ("rzi", "rni"),
            ] {
                let other = cast.replace(from, to);
                assert_eq!(shorten(&other), other);
            }
        }
    }
}

//! Makes one branch of the bounds checks in a stretch of straight code.
//!
//! The assembler moves nothing across a branch, so a stencil's loads would each wait behind two
//! comparisons and a jump. This pass computes the indices first and tests the largest for each
//! length. If that fails, it runs a copy of the stretch as it was compiled, so the same effects
//! come before the same panic.

mod addresses;
mod branches;
mod condition;
#[cfg(test)]
mod tests;
mod unshare;

use std::collections::HashSet;

use branches::{Check, Panics};

use crate::context;
use crate::definitions::Definitions;
use crate::instruction::instructions;
use crate::item::words;

/// Each check that is merged keeps its index in a register until the branch.
const MOST_CHECKS: usize = 32;

/// Instructions that only compute.
const ARITHMETIC: [&str; 25] = [
    "abs", "add", "and", "bfe", "bfi", "cvt", "cvta", "div", "fma", "mad", "max", "min", "mov",
    "mul", "neg", "not", "or", "prmt", "rem", "selp", "setp", "shl", "shr", "sub", "xor",
];

/// Other instructions that a thread runs on its own, and so may be copied, but that must stay behind the
/// checks before them.
const KEPT_BEHIND: [&str; 12] =
    ["atom", "copysign", "ex2", "ld", "lg2", "rcp", "rsqrt", "sqrt", "st", "suld", "sust", "tex"];

/// Lines from a check on, which run one after another.
#[derive(Default)]
struct Stretch<'a> {
    /// With their lines' numbers.
    checks: Vec<(usize, Check<'a>)>,
    /// The lines that could run before the first check, and the registers that they set and read.
    early: Vec<(usize, &'a str, &'a str)>,
    /// The registers that its other lines set.
    late: HashSet<&'a str>,
    /// Those that any line names.
    named: HashSet<&'a str>,
    /// Those that hold the addresses of its loads.
    loaded: Vec<&'a str>,
}

impl<'a> Stretch<'a> {
    /// Takes in a line that is no check, unless the stretch must end there.
    fn extend(&mut self, at: usize, line: &'a str, definitions: &Definitions<'_>) -> bool {
        let Some(it) = instructions(line).next().filter(|it| it.alone) else {
            return branches::is_blank(line);
        };
        let (set, read) = it.split();
        let is_constant = it.opcode.starts_with("ld.param")
            || it.name() == "ld" && it.operands.contains(context::SYMBOL);
        // The carry flag is a register that no operand names.
        let computes = is_constant || ARITHMETIC.contains(&it.name()) && !it.opcode.contains(".cc");
        let is_new = |register| definitions.is_fixed(register) && !self.named.contains(register);
        if computes && words(set).all(is_new) && !words(read).any(|it| self.late.contains(it)) {
            self.early.push((at, set, read));
        } else {
            self.late.extend(words(set));
        }
        self.named.extend(words(it.operands));
        self.loaded.extend(words(read).next().filter(|_| it.opcode.starts_with("ld.global")));
        computes || KEPT_BEHIND.contains(&it.name()) || branches::is_blank(line)
    }

    /// Rewrites the stretch in `edited`, and gives its last line's number and its copy.
    fn merge(
        self,
        definitions: &Definitions<'_>,
        edited: &mut [String],
        is_first: bool,
    ) -> Option<(usize, String)> {
        let [(first, _), .., (last, Check { panic, .. })] = self.checks[..] else { return None };
        let label = format!("$L__checks_{first}");
        let is_early = |&it: &&str| is_first && self.early.iter().any(|&(_, set, _)| set == it);
        let addresses =
            addresses::firsts(self.loaded.iter().copied().filter(is_early), definitions);
        let mentions: String = addresses.iter().map(|it| addresses::mention(it)).collect();
        let copy =
            format!("{label}:\n{mentions}{}\tbra.uni \t{panic};\n", edited[first..last].concat());

        let mut needed: HashSet<_> = self.checks.iter().map(|(_, it)| it.predicate).collect();
        needed.extend(addresses);
        let mut ahead = Vec::new();
        for &(at, set, read) in self.early.iter().rev() {
            if words(set).any(|register| needed.contains(register)) {
                needed.extend(words(read));
                ahead.push(std::mem::take(&mut edited[at]));
            }
        }
        ahead.reverse();
        self.checks.iter().for_each(|&(at, _)| edited[at].clear());
        let checks = self.checks.iter().map(|&(_, check)| check);
        edited[first] = ahead.concat() + &condition::branch_if_any(checks, definitions, &label);
        Some((last, copy))
    }
}

/// A function's text with its checks merged.
pub(crate) fn merge(text: &str) -> String {
    let panics = Panics::of(text);
    if panics.is_empty() {
        return text.into();
    }
    let text = crate::widen::indices(&unshare::indices(&panics.fall_through(text)));
    let (lines, definitions) = (Vec::from_iter(text.split_inclusive('\n')), Definitions::of(&text));
    let mut edited: Vec<String> = lines.iter().map(|&line| line.into()).collect();
    let (mut stretch, mut copies) = (Stretch::default(), Vec::new());
    for (at, line) in lines.iter().enumerate() {
        let check = panics.check(line);
        let goes_on = match check {
            Some(it) => !stretch.late.contains(it.predicate) && stretch.checks.len() < MOST_CHECKS,
            None => stretch.checks.is_empty() || stretch.extend(at, line, &definitions),
        };
        if !goes_on {
            let is_first = copies.is_empty();
            copies.extend(std::mem::take(&mut stretch).merge(&definitions, &mut edited, is_first));
        }
        stretch.named.extend(check.map(|it| it.predicate));
        stretch.checks.extend(check.map(|it| (at, it)));
    }
    // The assembler takes a copy that lies behind its panics for the usual path.
    let gaps = panics.gaps(&lines);
    for (last, copy) in copies {
        edited[gaps[gaps.partition_point(|&gap| gap < last)]].insert_str(0, &copy);
    }
    edited.concat()
}

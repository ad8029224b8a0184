//! Finds the branches that lead to panics.

use std::collections::{HashMap, HashSet};

use crate::instruction::instructions;
use crate::item::words;

/// A conditional branch to a panic.
#[derive(Clone, Copy)]
pub(super) struct Check<'a> {
    pub predicate: &'a str,
    /// The predicate's value if the check fails.
    pub fails_if: bool,
    pub panic: &'a str,
}

/// The labels from which a thread goes straight to a call that ends it.
pub(super) struct Panics<'a>(HashSet<&'a str>);

/// Whether a line makes no code.
pub(super) fn is_blank(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || line.starts_with("//") || words(line).next() == Some(".loc")
}

fn label(line: &str) -> Option<&str> {
    line.split("//").next()?.trim().strip_suffix(':')
}

fn jump(line: &str) -> Option<&str> {
    instructions(line).next().filter(|it| it.alone && it.name() == "bra").map(|it| it.operands)
}

/// Any conditional branch, as if it were a check.
fn branch(line: &str) -> Option<Check<'_>> {
    let (guard, rest) = line.trim().strip_prefix('@')?.split_once(char::is_whitespace)?;
    let predicate = guard.trim_start_matches('!');
    Some(Check { predicate, fails_if: predicate == guard, panic: jump(rest)? })
}

impl<'a> Panics<'a> {
    pub fn of(text: &'a str) -> Self {
        // Backwards: `ends` holds from an `exit` up to a branch, and `calls` once a call is between.
        let (mut panics, mut ends, mut calls) = (HashSet::new(), false, false);
        for line in text.lines().rev() {
            let names = |name| !is_blank(line) && words(line).any(|word| word == name);
            if let Some(label) = label(line) {
                panics.extend(calls.then_some(label));
            } else if let Some(target) = jump(line) {
                (ends, calls) = (panics.contains(target), panics.contains(target));
            } else if line.trim() == "exit;" {
                (ends, calls) = (true, false);
            } else if ["bra", "bra.uni", "brx.idx", "ret"].into_iter().any(names) {
                (ends, calls) = (false, false);
            } else {
                calls |= ends && names("call.uni");
            }
        }
        Self(panics)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn check<'line>(&self, line: &'line str) -> Option<Check<'line>> {
        branch(line).filter(|it| self.0.contains(it.panic))
    }

    /// The numbers of the lines before which a block can go: the panics that nothing falls into,
    /// and the brace that closes the body.
    pub fn gaps(&self, lines: &[&str]) -> Vec<usize> {
        let is_gap = |&at: &usize| {
            let before = || lines[..at].iter().rfind(|line| !is_blank(line));
            label(lines[at]).is_some_and(|label| self.0.contains(label))
                && before().is_some_and(|line| {
                    jump(line).is_some() || matches!(line.trim(), "ret;" | "exit;" | "trap; exit;")
                })
        };
        (0..lines.len()).filter(is_gap).chain([lines.len() - 1]).collect()
    }

    /// Turns each `@ok bra NEXT; bra PANIC; NEXT:` into one branch. The assembler would otherwise
    /// put the panic's code in the way, and make every thread jump over it.
    pub fn fall_through(&self, text: &str) -> String {
        let lines = Vec::from_iter(text.split_inclusive('\n'));
        let mut edited: Vec<String> = lines.iter().map(|&line| line.into()).collect();
        let mut mentions = HashMap::<&str, u32>::new();
        let code = Vec::from_iter((0..lines.len()).filter(|&at| !is_blank(lines[at])));
        for word in code.iter().flat_map(|&at| words(lines[at])).filter(|it| it.starts_with('$')) {
            *mentions.entry(word).or_default() += 1;
        }
        for &[skip, leave, next] in code.array_windows() {
            if let Some(Check { predicate, fails_if, panic: onwards }) = branch(lines[skip])
                && let Some(panic) = jump(lines[leave]).filter(|it| self.0.contains(it))
                && label(lines[next]) == Some(onwards)
            {
                let not = if fails_if { "!" } else { "" };
                edited[skip] = format!("\t@{not}{predicate} bra \t{panic};\n");
                edited[leave].clear();
                if mentions.get(onwards) == Some(&2) {
                    edited[next].clear();
                }
            }
        }
        edited.concat()
    }
}

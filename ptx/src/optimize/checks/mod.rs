//! Makes one branch of the bounds checks in a stretch of straight code.
//!
//! ptxas moves nothing across a branch, so a stencil's loads would each wait behind two comparisons
//! and a jump. This pass computes the indices first and tests the largest for each length. If that
//! fails, it runs a copy of the stretch as it was compiled, so the same effects come before the
//! same panic.

mod branches;
mod condition;
mod conditional;
mod stretch;
mod unshare;

use std::collections::{BTreeMap, HashSet};

use branches::PanicBlocks;
pub(crate) use conditional::guard_loads;
use stretch::{Place, Stretch};

use crate::analysis::calls::Panics;
use crate::analysis::control_flow::{ControlFlow, remove_unreachable_blocks};
use crate::analysis::definitions::Definitions;
use crate::ir::{Block, Function, Instruction, instruction};

pub(crate) fn merge(function: &mut Function, panics: &Panics) {
    let panics = PanicBlocks::of(function, panics);
    if panics.is_empty() {
        return;
    }
    panics.fall_through(function);
    remove_unreachable_blocks(function);
    unshare::indices(function);

    let original = function.clone();
    let (flow, definitions) = (ControlFlow::of(&original), Definitions::of(&original));
    let gaps = panics.gaps(&original);
    let (mut edits, mut copies) = (BTreeMap::new(), Vec::new());
    for stretch in &stretch::find(&original, &flow, &definitions, &panics) {
        let copy = copy(function, &original, stretch);
        let mut ahead = hoist(stretch, &mut edits);
        let checks = stretch.checks.iter().map(|&(_, check)| check);
        ahead.extend(condition::branch_if_any(function, checks, &definitions, copy[0].label));
        edits.extend(stretch.checks.iter().map(|&(place, _)| (place, Vec::new())));
        edits.insert(stretch.first(), ahead);
        // ptxas takes a copy that lies behind its panics for the usual path.
        copies.push((gaps[gaps.partition_point(|&gap| gap <= stretch.last().0)], copy));
    }

    for ((block, index), new) in edits.into_iter().rev() {
        function.blocks[block].instructions.splice(index..=index, new);
    }
    for (gap, copy) in copies.into_iter().rev() {
        function.blocks.splice(gap..gap, copy);
    }
}

/// The stretch from its first check on. Since some check fails, the last needs no test.
fn copy(function: &mut Function, original: &Function, stretch: &Stretch<'_>) -> Vec<Block> {
    let ((first, start), (last, _)) = (stretch.first(), stretch.last());
    let mut blocks = original.blocks[first..=last].to_vec();
    blocks[0].instructions.drain(..start);
    blocks.iter_mut().for_each(|block| block.label = function.add_label());
    if let Some(check) = blocks.last_mut().and_then(|block| block.instructions.last_mut()) {
        *check = Instruction {
            source: check.source,
            ..instruction!(Bra.Uni; check.operands[0].clone())
        };
    }
    blocks
}

/// Takes out what the checks are computed from, and gives it in order.
fn hoist(stretch: &Stretch<'_>, edits: &mut BTreeMap<Place, Vec<Instruction>>) -> Vec<Instruction> {
    let predicates = stretch.checks.iter().map(|(_, check)| check.predicate);
    let mut needed: HashSet<_> = predicates.collect();
    let mut ahead = Vec::new();
    for &(place, early) in stretch.early.iter().rev() {
        let mut is_needed = false;
        early.each_set(|register| is_needed |= needed.contains(&register));
        if is_needed {
            early.each_read(|register| _ = needed.insert(register));
            edits.insert(place, Vec::new());
            ahead.push(early.clone());
        }
    }
    ahead.reverse();
    ahead
}

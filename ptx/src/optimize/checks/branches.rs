//! Finds the branches that lead to panics.

use std::collections::HashSet;

use crate::analysis::calls::Panics;
use crate::ir::{Block, Function, Guard, Instruction, Label, Opcode};

/// The blocks from which a thread goes straight to a call that ends it.
pub(super) struct PanicBlocks(HashSet<Label>);

pub(super) fn target(branch: &Instruction) -> Option<Label> {
    branch.targets().next().filter(|_| branch.opcode == Opcode::Bra)
}

/// Where a block always branches to.
pub(super) fn jump(block: &Block) -> Option<Label> {
    block.instructions.last().filter(|last| last.guard.is_none()).and_then(target)
}

impl PanicBlocks {
    pub fn of(function: &Function, panics: &Panics) -> Self {
        let (mut found, mut next_panics) = (HashSet::new(), false);
        for block in function.blocks.iter().rev() {
            let runs_on = !block.instructions.last().is_some_and(Instruction::ends_block);
            next_panics = runs_on && next_panics
                || jump(block).is_some_and(|label| found.contains(&label))
                || block.instructions.iter().any(|own| panics.are_called_by(own));
            found.extend(next_panics.then_some(block.label));
        }
        Self(found)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// If an instruction is a conditional branch to a panic, the condition on which it fails.
    pub fn check(&self, branch: &Instruction) -> Option<Guard> {
        branch.guard.filter(|_| target(branch).is_some_and(|to| self.0.contains(&to)))
    }

    /// The indices at which blocks can go in: before the panics that nothing falls into, and last.
    pub fn gaps(&self, function: &Function) -> Vec<usize> {
        let blocks = &function.blocks;
        let is_gap =
            |&at: &usize| self.0.contains(&blocks[at].label) && !blocks[at - 1].falls_through();
        (1..blocks.len()).filter(is_gap).chain([blocks.len()]).collect()
    }

    /// Turns each `@ok bra NEXT; bra PANIC; NEXT:` into one branch. ptxas would otherwise put the
    /// panic's code in the way, and make every thread jump over it.
    pub fn fall_through(&self, function: &mut Function) {
        let branches = function.blocks.iter().filter_map(|block| block.instructions.last());
        let targets: HashSet<_> = branches.flat_map(Instruction::targets).collect();
        for at in 2..function.blocks.len() {
            let [.., skip, leave, next] = &mut function.blocks[..=at] else { continue };
            if let Some(branch) = skip.instructions.last_mut()
                && let Some(guard) = branch.guard.filter(|_| target(branch) == Some(next.label))
                && let Some(panic) = jump(leave).filter(|panic| self.0.contains(panic))
                && leave.instructions.len() == 1
                && !targets.contains(&leave.label)
            {
                (branch.guard, branch.operands) = (Some(!guard), vec![panic.into()]);
                leave.instructions.clear();
            }
        }
    }
}

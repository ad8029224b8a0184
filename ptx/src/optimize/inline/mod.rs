//! Replaces an entry's calls of panics and of exact remainders by copies of them, and of all that
//! they call.
//!
//! Any call in an entry, however rarely it is made, costs two more instructions for each load and
//! store. Each call gets a copy of its own: ptxas takes a shared one for the place where divergent
//! lanes meet, and they then no longer meet after loops.

mod parameters;

use std::collections::HashMap;

use crate::analysis::calls::CallGraph;
use crate::analysis::control_flow::remove_unreachable_blocks;
use crate::analysis::references::remove_unused;
use crate::ir::{
    Block, Function, Instruction, Label, Module, Opcode, Operand, Parameter, Space, VariableId,
    instruction,
};
use crate::link::{context, formatting, remainders};

/// An entry that would grow by more instructions than this keeps its calls, and loads sooner.
const MOST_GROWTH: usize = 12_000;

pub(crate) fn into_entries(module: &mut Module) {
    let graph = CallGraph::of(module);
    let mut sizes = Sizes { module, graph: &graph, known: HashMap::new() };
    let mut changed = Vec::new();
    for (at, entry) in module.functions.iter().enumerate().filter(|(_, own)| own.is_entry()) {
        let mut growth = |call: &Instruction| {
            let callee = graph.find(call.callee()?)?;
            let function = &module.functions[callee];
            let is_remainder = remainders::FUNCTIONS.contains(&function.name.split('$').next()?);
            sizes.of(callee).filter(|_| (function.never_returns || is_remainder) && is_plain(call))
        };
        let total = entry.instructions().filter_map(&mut growth).fold(0, usize::saturating_add);
        if total == 0 || total > MOST_GROWTH {
            continue;
        }
        let mut caller = entry.clone();
        let blocks = std::mem::take(&mut caller.blocks);
        let mut inliner =
            Inliner { module, graph: &graph, caller, frames: HashMap::new(), slots: Vec::new() };
        inliner.append(blocks, &mut |call| growth(call).is_some());
        let Inliner { mut caller, slots, .. } = inliner;
        remove_unreachable_blocks(&mut caller);
        if parameters::dissolve(&mut caller, &slots) {
            changed.push((at, caller));
        }
    }
    if changed.is_empty() {
        return;
    }
    for (at, entry) in changed {
        module.functions[at] = entry;
    }
    context::connect(module);
    remove_unused(module, &[]);
}

/// Whether a call is as compilers write it.
fn is_plain(call: &Instruction) -> bool {
    let mut passed = call.operands[0].parts().iter().chain(call.operands[2].parts());
    call.guard.is_none() && passed.all(|operand| operand.variable().is_some())
}

struct Sizes<'a> {
    module: &'a Module,
    graph: &'a CallGraph,
    known: HashMap<usize, Option<usize>>,
}

impl Sizes<'_> {
    /// The instructions of a copy of a function and all that it calls, if that can be made.
    fn of(&mut self, at: usize) -> Option<usize> {
        if let Some(&known) = self.known.get(&at) {
            return known;
        }
        // Recursion finds this.
        self.known.insert(at, None);
        let function = &self.module.functions[at];
        let mut passed = function.results.iter().chain(&function.parameters);
        if function.blocks.is_empty()
            || formatting::is_panic_formatter(function)
            || passed.any(|parameter| matches!(parameter, Parameter::Register(_)))
            || function.variables.iter().any(|(space, _)| *space == Space::Shared)
        {
            return None;
        }
        let mut size = function.instructions().count();
        for call in function.instructions().filter(|own| own.opcode == Opcode::Call) {
            let callee = self.graph.find(call.callee().filter(|_| is_plain(call))?)?;
            size = size.saturating_add(self.of(callee)?);
        }
        self.known.insert(at, Some(size));
        Some(size)
    }
}

struct Inliner<'a> {
    module: &'a Module,
    graph: &'a CallGraph,
    caller: Function,
    /// The copies of a function share its local variables, since only one runs at a time.
    frames: HashMap<(usize, VariableId), VariableId>,
    /// The parameters and results of the calls that are gone.
    slots: Vec<VariableId>,
}

impl Inliner<'_> {
    fn append(&mut self, blocks: Vec<Block>, is_wanted: &mut dyn FnMut(&Instruction) -> bool) {
        for Block { label, instructions } in blocks {
            let mut block = Block { label, instructions: Vec::new() };
            for instruction in instructions {
                if instruction.opcode != Opcode::Call || !is_wanted(&instruction) {
                    block.instructions.push(instruction);
                    continue;
                }
                let after = Block { label: self.caller.add_label(), instructions: Vec::new() };
                let copy = self.copy(&instruction, after.label);
                self.caller.blocks.push(std::mem::replace(&mut block, after));
                self.append(copy, &mut |_| true);
            }
            self.caller.blocks.push(block);
        }
    }

    /// The callee's blocks in the caller's terms. They return by going to `after`.
    fn copy(&mut self, call: &Instruction, after: Label) -> Vec<Block> {
        let at = call.callee().and_then(|name| self.graph.find(name)).expect("it has a size");
        let (callee, caller) = (&self.module.functions[at], &mut self.caller);
        let given = call.operands[0].parts().iter().chain(call.operands[2].parts());
        let given: Vec<_> = given.filter_map(Operand::variable).collect();
        let taken: Vec<_> = callee.results.iter().chain(&callee.parameters).collect();
        let adopt = |(id, &(space, shape)): (VariableId, _)| match taken
            .iter()
            .position(|&&own| own == Parameter::Variable(id))
        {
            Some(number) => given[number],
            None if space == Space::Local => {
                *self.frames.entry((at, id)).or_insert_with(|| caller.add_variable(space, shape))
            }
            None => caller.add_variable(space, shape),
        };
        let variables: Vec<_> = (0..).map(VariableId).zip(&callee.variables).map(adopt).collect();
        self.slots.extend(given);

        let mut copy = callee.clone();
        copy.move_names_past(caller);
        copy.rename_variables(&variables);
        for own in copy.instructions_mut() {
            if own.opcode == Opcode::Ret {
                let leave = instruction!(Bra; after);
                *own = Instruction { guard: own.guard, source: own.source, ..leave };
            }
        }
        copy.blocks
    }
}

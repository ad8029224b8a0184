//! Gives the blocks in which no thread may print a copy of the kernel that has no prints.
//!
//! A print that is not reached still takes room in the instruction cache, and registers across a loop.
//! Whole blocks choose, so a barrier's threads are all in one copy.

use std::mem::offset_of;

use warpscope_abi::context::Context;

use crate::ir::{
    Base, Block, Function, Instruction, Module, Operand, Parameter, Register, Space, Special, Type,
    VariableId, instruction,
};
use crate::link::context;

/// A kernel with fewer instructions, apart from its prints and panics, would lose more by the choice.
const SHORTEST: usize = 1000;

pub(crate) fn pays(bare: &Module) -> bool {
    bare.entries().flat_map(Function::instructions).count() >= SHORTEST
}

/// `silent` must be the same entry, under a filter that lets nothing through.
pub(crate) fn add_copy(entry: &mut Function, mut silent: Function) {
    let Some(parameter) = context::parameter(entry) else { return };
    silent.move_names_past(entry);
    // Each call has slots of its own. All other variables are shared.
    let own_slot = |(id, &(space, shape)): (VariableId, _)| {
        let is_slot = space == Space::Param && !entry.parameters.contains(&Parameter::Variable(id));
        if is_slot { entry.add_variable(space, shape) } else { id }
    };
    let variables: Vec<_> = (0..).map(VariableId).zip(&silent.variables).map(own_slot).collect();
    silent.rename_variables(&variables);

    let is_silent = entry.add_register(Type::Pred);
    let mut choice = test_block(entry, &parameter, is_silent);
    choice.push(instruction!(Bra.Uni; entry.blocks[0].label).only_if(is_silent, false));
    if silent.blocks.last().is_some_and(Block::falls_through) {
        let label = entry.add_label();
        silent.blocks.push(Block { label, instructions: vec![instruction!(Ret)] });
    }
    entry.blocks.splice(..0, silent.blocks);
    entry.prepend(choice);
}

/// Code that finds whether no site may print, or the chosen threads all lie outside the block.
fn test_block(entry: &mut Function, parameter: &Base, is_silent: Register) -> Vec<Instruction> {
    use Special::{CtaidX, CtaidY, CtaidZ, NtidX, NtidY, NtidZ};

    let field = |offset: usize| Operand::memory(parameter.clone(), offset);
    let sites = entry.add_register(Type::B64);
    let mut code = vec![
        instruction!(Ld @Param :U64; sites, field(offset_of!(Context, sites))),
        instruction!(Setp.Eq :U64; is_silent, sites, 0),
    ];
    for (axis, (threads, block)) in
        [(NtidX, CtaidX), (NtidY, CtaidY), (NtidZ, CtaidZ)].into_iter().enumerate()
    {
        let [count, index, own_first, own_last, first, span, last] =
            [(); 7].map(|()| entry.add_register(Type::B32));
        let along = axis * size_of::<u32>();
        code.extend([
            instruction!(Mov :U32; count, Operand::Special(threads)),
            instruction!(Mov :U32; index, Operand::Special(block)),
            instruction!(Mul.Lo :U32; own_first, index, count),
            instruction!(Sub :U32; count, count, 1),
            instruction!(Add :U32; own_last, own_first, count),
            instruction!(Ld @Param :U32; first, field(offset_of!(Context, first) + along)),
            instruction!(Ld @Param :U32; span, field(offset_of!(Context, span) + along)),
            instruction!(Add :U32; last, first, span),
            instruction!(Setp.Lt.Or :U32; is_silent, own_last, first, is_silent),
            instruction!(Setp.Gt.Or :U32; is_silent, own_first, last, is_silent),
        ]);
    }
    code
}

//! Takes the branch out of `if inside { field[index] } else { 0.0 }`.
//!
//! ptxas does that for CUDA C++, but not around a bounds check, and so a stencil's loads would wait
//! for each other. This pass guards the load instead, and makes the check fail only if the condition
//! holds. The result is straight code, whose checks [merge](super::merge).

use super::branches::{PanicBlocks, jump, target};
use crate::analysis::calls::Panics;
use crate::analysis::control_flow::{ControlFlow, remove_unreachable_blocks};
use crate::analysis::liveness::{self, Live};
use crate::ir::{
    Function, Guard, Instruction, Modifier, Opcode, Operand, Space, Type, instruction,
};

/// Threads that the branch would take past these now run them.
const MOST_INSTRUCTIONS: usize = 16;

/// The blocks between the branch that ends `before` and its target `after`.
struct Arm {
    before: usize,
    after: usize,
    runs: Guard,
}

pub(crate) fn guard_loads(function: &mut Function, panics: &Panics) {
    let panics = PanicBlocks::of(function, panics);
    panics.fall_through(function);
    let flow = ControlFlow::of(function);
    let find = |before| Arm::find(function, &flow, &panics, before);
    let arms: Vec<_> = (0..function.blocks.len()).filter_map(find).collect();
    if arms.is_empty() {
        return;
    }
    let live_after = liveness::after_blocks(function);
    let live_before = |block: usize| {
        let (mut live, code) = (live_after[block].clone(), &function.blocks[block].instructions);
        code.iter().rev().for_each(|own| liveness::step_back(&mut live, own));
        live
    };
    let lives: Vec<_> = arms.iter().map(|arm| live_before(arm.after)).collect();
    for (arm, live) in arms.iter().zip(lives) {
        arm.straighten(function, &live);
    }
    remove_unreachable_blocks(function);
}

impl Arm {
    fn find(
        function: &Function,
        flow: &ControlFlow,
        panics: &PanicBlocks,
        before: usize,
    ) -> Option<Self> {
        let blocks = &function.blocks;
        let branch =
            blocks[before].instructions.last().filter(|own| panics.check(own).is_none())?;
        let (guard, to) = (branch.guard?, target(branch)?);
        // The other spelling is `@runs bra ARM; bra AFTER; ARM:`.
        let detour = blocks.get(before + 1).filter(|block| block.instructions.len() == 1);
        let (first, runs, end) = match detour.and_then(jump) {
            Some(end) if blocks.get(before + 2)?.label == to => (before + 2, guard, end),
            _ => (before + 1, !guard, to),
        };
        let after = first + blocks[first..].iter().position(|block| block.label == end)?;
        let has_one_way_in = |at: usize| match flow.predecessors[at][..] {
            [only] => only == if at == first { before } else { at - 1 },
            _ => false,
        };
        let code = blocks[first..after].iter().flat_map(|block| &block.instructions);
        let is_check = |own: &Instruction| panics.check(own).is_some();
        let keeps_condition = |own: &Instruction| {
            let mut keeps = true;
            own.each_set(|set| {
                keeps &= set != runs.predicate && function.type_of(set) < Type::B128
            });
            keeps
        };
        let suits = code.clone().nth(MOST_INSTRUCTIONS).is_none()
            && (before + 1..after).all(has_one_way_in)
            && code.clone().any(is_check)
            && code.clone().any(|own| own.opcode == Opcode::Ld)
            && code.clone().all(|own| is_check(own) || is_cheap(own) && keeps_condition(own));
        suits.then_some(Self { before, after, runs })
    }

    /// What sets no register that is `live` after the arm can run in every thread.
    fn straighten(&self, function: &mut Function, live: &Live) {
        function.blocks[self.before].instructions.pop();
        for at in self.before + 1..self.after {
            let mut new = Vec::new();
            for mut own in std::mem::take(&mut function.blocks[at].instructions) {
                let (mut is_seen, mut unseen) = (false, Vec::new());
                own.each_set(
                    |set| if live.contains(&set) { is_seen = true } else { unseen.push(set) },
                );
                match (own.opcode, own.guard) {
                    (Opcode::Bra, None) => continue,
                    (Opcode::Bra, Some(fails)) => {
                        let both = function.add_register(Type::Pred);
                        new.push(instruction!(And :Pred; both, fails, self.runs));
                        own = own.only_if(both, true);
                    }
                    _ if is_seen || own.opcode == Opcode::Ld => {
                        // Otherwise ptxas would keep what these held before.
                        new.extend(unseen.into_iter().map(|set| {
                            let zero = [set.into(), Operand::Integer(0)];
                            Instruction::typed(Opcode::Mov, function.type_of(set), zero)
                        }));
                        own.guard = Some(self.runs);
                    }
                    _ => {}
                }
                new.push(own);
            }
            function.blocks[at].instructions = new;
        }
    }
}

/// Whether it is a load or simple arithmetic, with no guard and no marker.
fn is_cheap(own: &Instruction) -> bool {
    use Opcode::*;

    let is_allowed = match own.opcode {
        Ld => own.space() != Some(Space::Param),
        Add | And | Cvt | Cvta | Fma | Mad | Max | Min | Mov | Mul | Or | Selp | Setp | Shl
        | Shr | Sub | Xor => !own.has(Modifier::Cc),
        _ => false,
    };
    is_allowed && own.guard.is_none() && own.marker.is_none()
}

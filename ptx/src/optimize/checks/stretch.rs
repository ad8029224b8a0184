//! Finds the stretches of straight code whose checks can all be made at their start.

use std::collections::HashSet;

use super::branches::PanicBlocks;
use crate::analysis::control_flow::ControlFlow;
use crate::analysis::definitions::Definitions;
use crate::ir::{Function, Guard, Instruction, Modifier, Opcode, Operand, Register, Space};
use crate::link::context;

/// Each check that is merged keeps its index in a register until the branch.
const MOST_CHECKS: usize = 32;

/// A block's index, and an instruction's within it.
pub(super) type Place = (usize, usize);

/// Instructions from a check on, which run one after another.
#[derive(Default)]
pub(super) struct Stretch<'a> {
    /// With the conditions on which they fail.
    pub checks: Vec<(Place, Guard)>,
    /// The instructions that could run before the first check.
    pub early: Vec<(Place, &'a Instruction)>,
    /// The registers that its other instructions set.
    late: HashSet<Register>,
}

impl<'a> Stretch<'a> {
    pub fn first(&self) -> Place {
        self.checks[0].0
    }

    pub fn last(&self) -> Place {
        self.checks[self.checks.len() - 1].0
    }

    /// Takes in an instruction that is no check, unless the stretch must end there.
    fn extend(
        &mut self,
        place: Place,
        own: &'a Instruction,
        definitions: &Definitions<'_>,
    ) -> bool {
        use Opcode::{
            Atom, Cos, Ex2, Ld, Lg2, Nop, Rcp, Rsqrt, Sin, Sqrt, St, Suld, Sust, Tanh, Tex,
        };

        let is_parameter = own.space() == Some(Space::Param);
        let is_constant = own.opcode == Ld && is_parameter || context::field(None, own).is_some();
        // The carry flag is a register that no operand names.
        let carries = own.has(Modifier::Cc)
            || matches!(own.opcode, Opcode::Addc | Opcode::Subc | Opcode::Madc);
        let computes = is_constant || own.opcode.computes() && !carries;
        // A thread runs these on its own, so they may be copied, but they stay behind their checks.
        let accesses = matches!(own.opcode, Atom | Ld | St | Suld | Sust | Tex) && !is_parameter;
        if !(computes || accesses || own.opcode == Nop) {
            return false;
        }

        let is_slow = matches!(own.opcode, Cos | Ex2 | Lg2 | Rcp | Rsqrt | Sin | Sqrt | Tanh);
        let mut is_early = computes && !is_slow && !own.sources().iter().any(is_clock);
        own.each_set(|register| is_early &= definitions.of_register(register).is_some());
        own.each_read(|register| is_early &= !self.late.contains(&register));
        if is_early {
            self.early.push((place, own));
        } else {
            own.each_set(|register| _ = self.late.insert(register));
        }
        true
    }
}

fn is_clock(operand: &Operand) -> bool {
    matches!(operand, Operand::Special(special) if special.is_clock())
}

/// The stretches that have at least two checks, in order.
pub(super) fn find<'a>(
    function: &'a Function,
    flow: &ControlFlow,
    definitions: &Definitions<'_>,
    panics: &PanicBlocks,
) -> Vec<Stretch<'a>> {
    let (mut found, mut stretch) = (Vec::new(), Stretch::default());
    for (at, block) in function.blocks.iter().enumerate() {
        if at == 0 || flow.predecessors[at] != [at - 1] {
            found.push(std::mem::take(&mut stretch));
        }
        for (index, own) in block.instructions.iter().enumerate() {
            let check = panics.check(own);
            let goes_on = match check {
                Some(check) => {
                    !stretch.late.contains(&check.predicate) && stretch.checks.len() < MOST_CHECKS
                }
                None => stretch.checks.is_empty() || stretch.extend((at, index), own, definitions),
            };
            if !goes_on {
                found.push(std::mem::take(&mut stretch));
            }
            stretch.checks.extend(check.map(|check| ((at, index), check)));
        }
    }
    found.retain(|stretch| stretch.checks.len() > 1);
    found
}

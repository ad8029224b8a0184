//! Scales a 32-bit index by one widening product, as nvcc does.
//!
//! LLVM does that only within a block, and a bounds check stands between an index's extension and its
//! use. ptxas makes one instruction of such a product and the sum with the address, and two otherwise.

use crate::analysis::definitions::{Definitions, simplify};
use crate::ir::{Function, Instruction, Operand, instruction};

pub(crate) fn widen(function: &mut Function) {
    simplify(function, widening_product);
}

fn widening_product(definitions: &Definitions<'_>, old: &Instruction) -> Option<Instruction> {
    let [result, index, Operand::Integer(number)] = &old.operands[..] else { return None };
    let number = u32::try_from(*number).ok()?;
    let stride = if old.is_like(&instruction!(Shl :B64)) {
        1u32.checked_shl(number)?
    } else {
        old.is_like(&instruction!(Mul.Lo :S64)).then_some(number)?
    };
    let index = definitions.narrow(index)?;
    Some(instruction!(Mul.Wide :U32; result.clone(), index, i64::from(stride)))
}

//! Tests whether any of several checks fails.

use crate::analysis::definitions::Definitions;
use crate::ir::{
    Function, Guard, Instruction, Label, Modifier, Opcode, Operand, Register, Type, instruction,
};

/// A comparison, and the limit with which it fails for large indices.
type Limit<'a> = (Modifier, &'a Operand);

/// If a check fails for large values of a 32-bit index: its limit, and the index.
fn bound<'a>(fails: Guard, definitions: &Definitions<'a>) -> Option<(Limit<'a>, Register)> {
    use Modifier::{Ge, Gt, Le, Lt};

    let test = definitions.get(&fails.predicate.into()).filter(|own| own.opcode == Opcode::Setp)?;
    let [comparison, Modifier::Type(Type::U64)] = test.modifiers[..] else { return None };
    let (failure, index, limit) = match (comparison, fails.runs_if, test.sources()) {
        (Ge, true, [index, limit]) | (Lt, false, [index, limit]) => (Ge, index, limit),
        (Le, true, [limit, index]) | (Gt, false, [limit, index]) => (Ge, index, limit),
        (Gt, true, [index, limit]) | (Le, false, [index, limit]) => (Gt, index, limit),
        (Lt, true, [limit, index]) | (Ge, false, [limit, index]) => (Gt, index, limit),
        _ => return None,
    };
    let index = definitions.narrow(index)?;
    definitions.is_fixed(limit).then_some(((failure, limit), index))
}

/// Code that branches to `label` exactly if one of the checks would fail.
pub(super) fn branch_if_any(
    function: &mut Function,
    checks: impl Iterator<Item = Guard>,
    definitions: &Definitions<'_>,
    label: Label,
) -> Vec<Instruction> {
    let failed = function.add_register(Type::Pred);
    let mut code = vec![instruction!(Mov :Pred; failed, 0)];
    let mut groups: Vec<(Limit<'_>, Register, Vec<Register>)> = Vec::new();
    for fails in checks {
        let Some((limit, index)) = bound(fails, definitions) else {
            code.push(instruction!(Or :Pred; failed, failed, fails));
            continue;
        };
        match groups.iter_mut().find(|group| group.0 == limit) {
            Some((_, _, others)) => others.push(index),
            None => groups.push((limit, index, Vec::new())),
        }
    }
    for ((failure, limit), first, others) in groups {
        let (largest, widened) =
            (function.add_register(Type::B32), function.add_register(Type::B64));
        code.push(instruction!(Mov :B32; largest, first));
        code.extend(
            others.into_iter().map(|index| instruction!(Max :U32; largest, largest, index)),
        );
        code.push(instruction!(Cvt :U64 :U32; widened, largest));
        let mut test = instruction!(Setp.Or :U64; failed, widened, limit.clone(), failed);
        test.modifiers.insert(0, failure);
        code.push(test);
    }
    code.push(instruction!(Bra; label).only_if(failed, true));
    code
}

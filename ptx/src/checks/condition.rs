//! Tests whether any of several checks fails.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::branches::Check;
use crate::definitions::Definitions;

/// If a check fails for large values of a 32-bit index: the comparison and the limit with which it
/// does, and the index.
fn bound<'a>(check: Check<'_>, definitions: &Definitions<'a>) -> Option<([&'a str; 2], &'a str)> {
    let (opcode, operands) = definitions.get(check.predicate)?;
    let comparison = opcode.strip_prefix("setp.")?.strip_suffix(".u64")?;
    let (failure, index, limit) = match (comparison, check.fails_if, &operands[..]) {
        ("ge", true, &[index, limit]) | ("lt", false, &[index, limit]) => ("ge", index, limit),
        ("le", true, &[limit, index]) | ("gt", false, &[limit, index]) => ("ge", index, limit),
        ("gt", true, &[index, limit]) | ("le", false, &[index, limit]) => ("gt", index, limit),
        ("lt", true, &[limit, index]) | ("ge", false, &[limit, index]) => ("gt", index, limit),
        _ => return None,
    };
    let index = definitions.narrow(index)?;
    definitions.is_fixed(limit).then_some(([failure, limit], index))
}

/// Code that branches to `label` exactly if one of the checks would fail.
pub(super) fn branch_if_any<'a>(
    checks: impl Iterator<Item = Check<'a>>,
    definitions: &Definitions<'_>,
    label: &str,
) -> String {
    let mut text = String::from(
        "\t{\n\t.reg .pred %failed;\n\t.reg .b32 %largest;\n\t.reg .b64 %widened;\n\
         \tmov.pred %failed, 0;\n",
    );
    let mut indices = BTreeMap::<_, Vec<_>>::new();
    for check in checks {
        match bound(check, definitions) {
            Some((limit, index)) => indices.entry(limit).or_default().push(index),
            None => {
                let not = if check.fails_if { "" } else { "!" };
                _ = writeln!(text, "\tor.pred %failed, %failed, {not}{};", check.predicate);
            }
        }
    }
    for ([failure, limit], indices) in indices {
        _ = writeln!(text, "\tmov.b32 %largest, {};", indices[0]);
        for index in &indices[1..] {
            _ = writeln!(text, "\tmax.u32 %largest, %largest, {index};");
        }
        text += "\tcvt.u64.u32 %widened, %largest;\n";
        _ = writeln!(text, "\tsetp.{failure}.or.u64 %failed, %widened, {limit}, %failed;");
    }
    text + &format!("\t@%failed bra \t{label};\n\t}}\n")
}

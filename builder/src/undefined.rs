//! Gives registers a value where the code generator leaves them undefined.
//!
//! The payload of a `None` is such a register. PTX has no way to say so, and the assembler takes it
//! to hold whatever it held before. In a loop it then keeps the register through the whole body.

/// What rustc's verbose output says in place of an instruction.
const MARK: &str = "// implicit-def: ";

/// `ptx` with a move of zero in place of each mark.
pub(crate) fn define(ptx: &str) -> String {
    let line = |line: &str| zero(line).unwrap_or_else(|| line.into());
    ptx.split_inclusive('\n').map(line).collect()
}

fn zero(line: &str) -> Option<String> {
    let register = line.trim().strip_prefix(MARK)?;
    let ty = match register.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "%p" => "pred",
        "%rs" => "b16",
        "%r" => "b32",
        "%rd" => "b64",
        _ => return None,
    };
    Some(format!("\tmov.{ty} \t{register}, 0;\n"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_known_kind_of_register_gets_a_zero() {
        let marked = ["%p1", "%rd20", "%rq3"].map(|it| format!("      // implicit-def: {it}\n"));
        assert_eq!(
            super::define(&format!("{}\tret;\n", marked.concat())),
            format!("\tmov.pred \t%p1, 0;\n\tmov.b64 \t%rd20, 0;\n{}\tret;\n", marked[2])
        );
    }
}

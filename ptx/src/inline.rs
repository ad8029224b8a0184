//! Replaces an entry's calls of functions that never return by copies of them.
//!
//! Any call in an entry, however rarely it is made, costs two more instructions for each load and
//! store. Each call gets a copy of its own, which ends in `exit`: the assembler takes a shared one
//! for the place where divergent lanes meet, and they then no longer meet after loops.

use std::fmt::Write;
use std::ops::Range;

use crate::item::{Item, words};
use crate::module::Module;

/// An entry that would grow by more bytes than this keeps its calls, and loads sooner.
const MOST_GROWTH: usize = 400 << 10;

/// The braces around the call at `at` and the stores of its arguments.
pub(crate) fn sequence(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind("\t{ // callseq").unwrap_or(at);
    start..text[at..].find('}').map_or(text.len(), |brace| at + brace + 1)
}

/// A function's body with its parameters in registers.
struct Body {
    /// The type of each parameter.
    types: Vec<String>,
    text: String,
}

/// `None` if the function reads a parameter other than whole.
fn body(function: &Item, label: &str) -> Option<Body> {
    let declarations = function.header().lines().filter(|line| line.trim().starts_with(".param"));
    let types = declarations
        .map(|line| words(line).nth(1).filter(|ty| ty.starts_with(".b")).map(String::from));
    let types: Vec<String> = types.collect::<Option<_>>()?;
    let prefix = format!("{}_param_", function.name);
    let mut text = String::new();
    for line in function.text[function.header().len()..].lines() {
        match Vec::from_iter(words(line))[..] {
            [load, register, param] if param.starts_with(&prefix) => {
                let index: usize = param[prefix.len()..].parse().ok()?;
                let ty = load
                    .strip_prefix("ld.param")
                    .filter(|ty| types.get(index).is_some_and(|t| t == ty))?;
                let widens = ty == ".b32" && register.starts_with("%rd");
                let opcode = if widens { "cvt.u64.u32".into() } else { format!("mov{ty}") };
                _ = writeln!(text, "\t{opcode} {register}, %{label}_{index};");
            }
            _ if line.contains(&prefix) => return None,
            _ => _ = writeln!(text, "{line}"),
        }
    }
    Some(Body { types, text })
}

/// A call's sequence as moves to the registers of a [`body`], and that body.
fn copy(sequence: &str, label: &str, Body { types, text }: Body) -> String {
    let rewrite = |line: &str| match Vec::from_iter(words(line))[..] {
        [".param", ..] => String::new(),
        [store, param, ..] if store.starts_with("st.param") => {
            let value = line.split_once(',').map_or("", |(_, value)| value);
            let (ty, index) = (&store["st.param".len()..], &param["param".len()..]);
            // A store takes the low half of a wider register, and a move does not.
            match ty == ".b32" && value.contains("%rd") {
                true => format!("\tcvt.u32.u64 %{label}_{index},{value}"),
                false => format!("\tmov{ty} %{label}_{index},{value}"),
            }
        }
        _ => line.into(),
    };
    let registers = types.iter().enumerate().map(|(i, ty)| format!("\t.reg {ty} %{label}_{i};\n"));
    let lines = sequence.split_inclusive('\n').skip(1);
    let moves = lines.take_while(|line| !line.trim_start().starts_with("call")).map(rewrite);
    format!(
        "\t{{ // panic\n{}{text}\texit;\n\t}} // end of panic\n",
        String::from_iter(registers.chain(moves))
    )
}

/// The entry with no call of a function that never returns, as far as that can be done, and with
/// none of `skipped`, which does nothing.
pub(crate) fn panics(module: &Module, original: &Item, skipped: &str) -> Item {
    let (mut done, mut rest) = (String::new(), original.clone());
    while done.len() + rest.text.len() <= original.text.len() + MOST_GROWTH {
        let Some(call) = rest.calls().next() else {
            return Item { text: done + &rest.text, ..rest };
        };
        let range = sequence(&rest.text, call.at);
        let replacement = call.callee.and_then(|name| module.find(name)).and_then(|callee| {
            let (function, label) = (&module.items[callee], format!("panic{callee}"));
            if function.name == skipped {
                return Some("\texit;".into());
            }
            let body = function.has(".noreturn").then(|| body(function, &label))??;
            Some(copy(&rest.text[range.clone()], &label, body))
        });
        // A copy may hold calls of its own.
        let settled = if replacement.is_some() { range.start } else { range.end };
        done += &rest.text[..settled];
        rest.text.replace_range(..range.end, &replacement.unwrap_or_default());
    }
    original.clone()
}

//! The instructions in a line of a function's body.

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub opcode: &'a str,
    pub operands: &'a str,
    /// Whether it is a whole line and has no predicate, and so can be copied or changed.
    pub alone: bool,
}

pub(crate) fn instructions(line: &str) -> impl Iterator<Item = Instruction<'_>> {
    let code = line.split_once("//").map_or(line, |(code, _)| code).trim();
    code.split(';').filter_map(move |statement| {
        let mut text = statement.trim_start_matches([' ', '\t', '{', '}']);
        while let Some((first, rest)) = text.split_once(char::is_whitespace)
            && (first.starts_with('@') || first.ends_with(':'))
        {
            text = rest.trim_start();
        }
        let (opcode, operands) = text.split_once(char::is_whitespace)?;
        let alone = code.strip_suffix(';') == Some(text);
        Some(Instruction { opcode, operands: operands.trim(), alone })
    })
}

impl<'a> Instruction<'a> {
    pub fn name(&self) -> &'a str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    /// The text of the registers that it sets, and of its other operands.
    pub fn split(&self) -> (&'a str, &'a str) {
        match self.operands.chars().next() {
            Some('[') => ("", self.operands),
            Some('{') => self.operands.split_once('}').unwrap_or((self.operands, "")),
            _ => self.operands.split_once(',').unwrap_or((self.operands, "")),
        }
    }
}

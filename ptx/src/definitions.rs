//! The registers that a function sets in one place only.

use std::collections::HashMap;

use crate::instruction::{Instruction, instructions};
use crate::item::words;

/// Such a register holds the same value wherever it can be read.
pub(crate) struct Definitions<'a>(HashMap<&'a str, Option<Instruction<'a>>>);

impl<'a> Definitions<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut found = HashMap::new();
        for instruction in text.lines().flat_map(instructions) {
            for register in words(instruction.split().0).filter(|word| word.starts_with('%')) {
                let only = Some(instruction).filter(|it| it.alone);
                found.entry(register).and_modify(|known| *known = None).or_insert(only);
            }
        }
        Self(found)
    }

    /// The opcode and the sources of the one instruction that sets `register`.
    pub fn get(&self, register: &str) -> Option<(&'a str, Vec<&'a str>)> {
        let instruction = self.0.get(register)?.as_ref()?;
        Some((instruction.opcode, instruction.split().1.split(',').map(str::trim).collect()))
    }

    /// Whether an operand is a number or one of these registers.
    pub fn is_fixed(&self, operand: &str) -> bool {
        !operand.starts_with('%') || self.0.get(operand).is_some_and(Option::is_some)
    }

    /// The 32-bit register of which `wide` is the zero extension.
    pub fn narrow(&self, wide: &str) -> Option<&'a str> {
        let ("cvt.u64.u32", sources) = self.get(wide)? else { return None };
        // The source may also be a 64-bit register, of which it takes the low half.
        sources
            .first()
            .copied()
            .filter(|narrow| self.is_fixed(narrow) && !narrow.starts_with("%rd"))
    }
}

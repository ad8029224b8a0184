//! Gives each index a register of its own.
//!
//! The checks of an unrolled loop share one panic, and so the register that tells it the index. A
//! register that is set several times cannot be set early.

use std::collections::HashMap;

use super::branches::is_blank;
use crate::definitions::Definitions;
use crate::instruction::instructions;
use crate::item::{replace_words, words};

const INDEXING: [&str; 9] = ["add", "and", "cvt", "mad", "mul", "or", "shl", "shr", "sub"];

/// The text with each such value computed in a new register, which the lines after it read.
pub(super) fn indices(text: &str) -> String {
    let definitions = Definitions::of(text);
    let (mut out, mut current, mut count) = (String::new(), HashMap::<&str, String>::new(), 0);
    for line in text.split_inclusive('\n') {
        let Some(it) = instructions(line).next().filter(|it| it.alone) else {
            // Another path may join here, or the line may set a register in a way of its own.
            if !is_blank(line) && !line.trim_start().starts_with('@') {
                current.clear();
            }
            words(line).for_each(|word| _ = current.remove(word));
            out += line;
            continue;
        };
        let (set, read) = it.split();
        let renamed = replace_words(read, |word| current.get(word).cloned());
        words(set).for_each(|word| _ = current.remove(word));
        if set.starts_with("%rd") && !definitions.is_fixed(set) && INDEXING.contains(&it.name()) {
            let own = format!("%rdown{count}");
            out += &format!("\t{} \t{own},{renamed};\n\tmov.b64 \t{set}, {own};\n", it.opcode);
            current.insert(set, own);
            count += 1;
        } else if renamed == read {
            out += line;
        } else {
            let kept = &it.operands[..it.operands.len() - read.len()];
            out += &format!("\t{} \t{kept}{renamed};\n", it.opcode);
        }
    }
    if count == 0 {
        out
    } else {
        out.replacen("{\n", &format!("{{\n\t.reg .b64 %rdown<{count}>;\n"), 1)
    }
}

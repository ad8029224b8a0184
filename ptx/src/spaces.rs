//! Gives an access through a generic pointer the state space that the pointer is known to be in.
//!
//! The compiler does that for pointers that it understands, but shared memory's addresses come from
//! inline PTX, and atomics take theirs there. The assembler does not make up for it, and a generic
//! access is slower: a generic atomic even tests its address at run time.
//!
//! Each register that only ever holds an address in one space gets a twin, which holds that address
//! in the space's own form and is computed by the same instructions. Accesses then use the twin. The
//! original keeps its value for any other use, and the assembler drops it if there is none.

use std::collections::HashMap;

use crate::instruction::{Instruction, instructions};
use crate::item::{Item, Kind, replace_lines, replace_words, words};

const REGISTER: &str = "%rd";
const TWIN: &str = "%spaced";

/// What a 64-bit register holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    /// Nothing that comes from a known address.
    Other,
    /// An address in this state space.
    Address(&'static str),
    /// Something else that does come from one, or different things at different times.
    Mixed,
}

fn registers(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| number(word).is_some())
}

fn number(register: &str) -> Option<usize> {
    register.strip_prefix(REGISTER)?.parse().ok()
}

/// The register in an instruction's address, if it accesses memory and names no state space.
fn generic_address<'a>(access: &Instruction<'a>) -> Option<&'a str> {
    let is_space = |part: &str| {
        ["global", "shared", "local", "param", "const"].iter().any(|it| part.starts_with(it))
    };
    let accesses = matches!(access.name(), "ld" | "st" | "atom" | "red");
    if !access.alone || !accesses || access.opcode.split('.').any(is_space) {
        return None;
    }
    registers(access.operands.split_once('[')?.1.split_once(']')?.0).next()
}

struct Analysis<'a> {
    /// The parameters that point to buffers.
    pointers: Vec<&'a str>,
    known: HashMap<&'a str, Holds>,
}

impl<'a> Analysis<'a> {
    fn new(item: &'a Item) -> Self {
        let params = item.header().lines().filter(|_| item.kind == Kind::Entry);
        let pointers = params.filter(|line| line.contains(".ptr")).filter_map(|l| words(l).last());
        let mut analysis = Self { pointers: pointers.collect(), known: HashMap::new() };
        let all: Vec<_> = item.text.lines().flat_map(instructions).collect();
        let all: Vec<_> = all.iter().filter(|it| registers(it.split().0).count() > 0).collect();
        while all.iter().fold(false, |changed, it| analysis.learn(it) | changed) {}
        // A register that nothing sets has held up its users until now.
        for register in registers(&item.text) {
            analysis.known.entry(register).or_insert(Holds::Mixed);
        }
        while all.iter().fold(false, |changed, it| analysis.learn(it) | changed) {}
        analysis
    }

    /// Says whether anything changed. A register changes at most twice.
    fn learn(&mut self, instruction: &Instruction<'a>) -> bool {
        let Some(new) = self.result(instruction) else { return false };
        let mut changed = false;
        for register in registers(instruction.split().0) {
            let old = self.known.get(register).copied();
            let joined = if old.is_none_or(|old| old == new) { new } else { Holds::Mixed };
            changed |= self.known.insert(register, joined) != Some(joined);
        }
        changed
    }

    /// What an instruction gives, once that is known of its operands.
    fn result(&self, instruction: &Instruction<'_>) -> Option<Holds> {
        use Holds::{Address, Mixed, Other};

        let (target, sources) = instruction.split();
        let copies = instruction.alone && number(target).is_some();
        let is_pointer = || words(sources).any(|word| self.pointers.contains(&word));
        match instruction.opcode {
            "cvta.shared.u64" if copies => return Some(Address("shared")),
            "cvta.global.u64" if copies => return Some(Address("global")),
            "ld.param.b64" | "ld.param.u64" if copies && is_pointer() => {
                return Some(Address("global"));
            }
            _ if sources.contains('[') => return Some(Other),
            _ => {}
        }
        let holds = |operand| match registers(operand).next() {
            Some(register) => self.known.get(register).copied(),
            None => Some(Other),
        };
        let sources: Vec<_> = sources.split(',').map(holds).collect::<Option<_>>()?;
        Some(match (instruction.name(), sources.as_slice()) {
            _ if sources.iter().all(|&source| source == Other) => Other,
            _ if !copies => Mixed,
            // The compiler writes `or` to add to an address that it knows to be aligned.
            ("add" | "or", &[Other, address] | &[address, Other])
            | ("sub", &[address, Other])
            | ("mad", &[Other, Other, address])
            | ("mov", &[address]) => address,
            ("selp", &[one, other, _]) if one == other => one,
            _ => Mixed,
        })
    }

    fn space(&self, register: &str) -> Option<&'static str> {
        match self.known.get(register)? {
            Holds::Address(space) => Some(space),
            _ => None,
        }
    }

    fn twins(&self, text: &str) -> String {
        replace_words(text, |word| self.space(word).map(|_| word.replace(REGISTER, TWIN)))
    }

    /// The instruction that sets the twin of the register that `instruction` sets.
    fn twin_of(&self, instruction: &Instruction<'_>) -> String {
        let (target, sources) = instruction.split();
        match instruction.name() {
            "cvta" => format!("\tmov.u64 {},{sources};\n", self.twins(target)),
            "ld" => format!("\tcvta.to.global.u64 {}, {target};\n", self.twins(target)),
            _ => format!("\t{} {};\n", instruction.opcode, self.twins(instruction.operands)),
        }
    }
}

fn with_space(access: &Instruction<'_>, address: &str, space: &str) -> String {
    let mut parts: Vec<_> = access.opcode.split('.').collect();
    let orders = ["volatile", "relaxed", "acquire", "release", "acq_rel", "cta", "gpu", "sys"];
    parts.insert(1 + parts[1..].iter().take_while(|part| orders.contains(part)).count(), space);
    let twin = format!("[{}", address.replace(REGISTER, TWIN));
    format!("\t{} {};\n", parts.join("."), access.operands.replace(&format!("[{address}"), &twin))
}

/// Names the state space in every access of a function or an entry where it is known.
pub(crate) fn infer(item: &mut Item) {
    if item.kind != Kind::Entry && !item.text.contains("cvta.shared") {
        return;
    }
    let analysis = Analysis::new(item);
    let all = item.text.lines().flat_map(instructions);
    let wanted: Vec<_> = all.filter_map(|it| analysis.space(generic_address(&it)?)).collect();
    if wanted.is_empty() {
        return;
    }
    let rewrite = |line: &str| {
        let it = instructions(line).next().filter(|it| it.alone)?;
        if let Some(address) = generic_address(&it) {
            return Some(with_space(&it, address, analysis.space(address)?));
        }
        let space = analysis.space(it.split().0)?;
        wanted.contains(&space).then(|| line.to_owned() + &analysis.twin_of(&it))
    };
    let mut text = replace_lines(&item.text, rewrite);
    let count = registers(&item.text).filter_map(number).max().unwrap_or(0) + 1;
    text.insert_str(item.header().len() + "{\n".len(), &format!("\t.reg .b64 {TWIN}<{count}>;\n"));
    item.text = text;
}

#[cfg(test)]
mod tests {
    /// The accesses of an entry with this body, after the pass.
    fn accesses(body: &str) -> Vec<String> {
        let head =
            ".entry k(\n.param .u64 .ptr .align 1 k_param_1\n)\n{\ncvta.shared.u64 %rd1, tile;";
        let mut item = crate::item::split(&format!("{head}\n{}\n}}", body.replace("; ", ";\n")));
        super::infer(&mut item[0]);
        let lines = item[0].text.lines().filter(|line| line.contains("[%"));
        lines.map(|line| line.trim().to_owned()).collect()
    }

    #[test]
    fn an_address_keeps_its_space_through_offsets_and_loops() {
        let body = "cvt.u64.u32 %rd2, %r1; add.s64 %rd3, %rd2, %rd1; mov.b64 %rd4, %rd3; \
                    st.volatile.b64 [%rd4+8], %rd4; add.s64 %rd4, %rd4, 16; \
                    ld.param.b64 %rd5, [k_param_1]; atom.add.u32 %r2, [%rd5], %r1;";
        assert_eq!(
            accesses(body),
            [
                "st.volatile.shared.b64 [%spaced4+8], %rd4;",
                "atom.global.add.u32 %r2, [%spaced5], %r1;"
            ]
        );
    }

    #[test]
    fn an_address_that_may_be_elsewhere_stays_generic() {
        let ways = [
            "selp.b64 %rd3, %rd1, %rd2, %p1;",
            "mov.b64 %rd3, %rd1; mov.b64 %rd3, %rd2;",
            "mov.b64 %rd3, %rd1; @%p1 mov.b64 %rd3, %rd2;",
            "sub.s64 %rd4, %rd2, %rd1; add.s64 %rd3, %rd4, %rd1;",
            "mov.b64 %rd3, %rd1; ld.param.v2.b64 {%rd4, %rd3}, [k_param_2];",
        ];
        for way in ways {
            let body = format!("ld.param.b64 %rd2, [k_param_2]; {way} ld.b32 %r1, [%rd3];");
            assert_eq!(accesses(&body), ["ld.b32 %r1, [%rd3];"], "{way}");
        }
    }
}

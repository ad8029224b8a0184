//! Packs the parameters that an entry reads into one, with what every thread needs first.
//!
//! Each launch starts with a cold constant cache, so a short kernel waits once for every 64-byte
//! line that it reads. As compiled, those reads are spread between the hidden parameter's filters,
//! and addresses that the arguments repeat.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::item::{Item, array_length, words};
use crate::{Kernel, Module, SEED_OFFSET, SITE_MASK_OFFSET, SIZE_OFFSET, SURE_WIDTH_OFFSET};

/// The most bytes of a packed parameter, which is CUDA's limit for all parameters.
pub const MOST_PACKED_BYTES: usize = 4096;

/// The bytes that the host copies at a time.
pub const WORD: usize = 4;
const POINTER: usize = 8;

/// Bytes of one of the compiled entry's parameters, and their place in the packed one.
#[derive(Debug, PartialEq, Eq)]
struct Piece {
    /// Counted from the hidden one.
    parameter: usize,
    bytes: Range<usize>,
    to: usize,
}

impl Module {
    /// How to fill the first parameter of a kernel of [`Module::capped`]: for each [`WORD`] of it,
    /// which word it is of the compiled entry's parameters, laid end to end. If it has a second,
    /// that is the compiled entry's last, whole.
    pub fn packing(&self, kernel: &Kernel) -> Vec<u16> {
        let (entry, mut words) = (&self.items[kernel.item], Vec::new());
        let hidden = array_length(entry.header()).unwrap_or_default();
        for Piece { parameter, bytes, to } in Layout::of(entry).pieces {
            // Only pointers come between the hidden parameter and the last.
            let start = parameter.checked_sub(1).map_or(0, |pointers| hidden + pointers * POINTER);
            words.resize(words.len().max((to + bytes.len()) / WORD), 0);
            for (word, from) in words[to / WORD..].iter_mut().zip(bytes.step_by(WORD)) {
                *word = ((start + from) / WORD) as u16;
            }
        }
        words
    }
}

impl Item {
    /// Makes an entry take the parameters that [`Module::packing`] describes.
    pub(crate) fn pack(&mut self) {
        let (Layout { pieces, kept }, packed) = (Layout::of(self), format!("{}_packed", self.name));
        let size = pieces.iter().map(|piece| piece.to + piece.bytes.len()).max().unwrap_or(1);
        let align = pieces.iter().map(|piece| piece.bytes.len()).max().unwrap_or(1);
        let (open, close) = list(self);
        let mut text =
            format!("{}\n\t.param .align {align} .b8 {packed}[{size}]", &self.text[..open]);
        if kept.is_some() {
            text += ",";
            text += self.text[open..close].rsplit(',').next().unwrap_or_default().trim_end();
        }
        text += "\n";
        for statement in self.text[close..].split_inclusive(';') {
            let moved = read(self, statement).and_then(|read| {
                let piece = pieces.iter().find(|piece| read.is_in(piece))?;
                let (load, _) = statement.rsplit_once('[')?;
                Some(format!("{load}[{packed}+{}];", piece.to + read.offset - piece.bytes.start))
            });
            text += moved.as_deref().unwrap_or(statement);
        }
        self.text = text;
    }
}

/// The bounds of what stands between an entry's parentheses.
fn list(entry: &Item) -> (usize, usize) {
    let header = entry.header();
    header.find('(').map(|open| open + 1).zip(header.rfind(')')).expect("an entry has parameters")
}

/// A load from a parameter of the entry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Read {
    parameter: usize,
    offset: usize,
    len: usize,
}

impl Read {
    fn in_words(self) -> Self {
        Self { offset: self.offset / WORD * WORD, len: self.len.max(WORD), ..self }
    }

    fn is_in(&self, piece: &Piece) -> bool {
        self.parameter == piece.parameter
            && piece.bytes.start <= self.offset
            && self.offset + self.len <= piece.bytes.end
    }
}

fn parameter_number(entry: &Item, word: &str) -> Option<usize> {
    word.strip_prefix(&entry.name)?.strip_prefix("_param_")?.parse().ok()
}

/// Reads `ld.param.v2.b32 {%r1, %r2}, [entry_param_3+8];`, whatever comes before it.
fn read(entry: &Item, statement: &str) -> Option<Read> {
    let (load, place) = statement.strip_suffix("];")?.rsplit_once('[')?;
    let (name, offset) = place.split_once('+').unwrap_or((place, "0"));
    let parameter = parameter_number(entry, name)?;
    let opcode = words(load).filter(|word| word.starts_with("ld.param")).last()?;
    // Both `v2` and `b32` are a letter and a factor.
    let factors = opcode.split('.').skip(2).map(|part| part.get(1..)?.parse::<usize>().ok());
    let len = factors.product::<Option<usize>>()? / 8;
    Some(Read { parameter, offset: offset.parse().ok()?, len })
}

struct Layout {
    /// Each is as long as a load or a word, and aligned to its length.
    pieces: Vec<Piece>,
    /// The arguments' parameter, if the entry takes its address.
    kept: Option<usize>,
}

impl Layout {
    fn of(entry: &Item) -> Self {
        let (mut reads, mut kept) = (BTreeSet::new(), None);
        for statement in entry.text[entry.header().len()..].split_inclusive(';') {
            match read(entry, statement) {
                Some(read) => _ = reads.insert(read.in_words()),
                None => kept = words(statement).find_map(|it| parameter_number(entry, it)).or(kept),
            }
        }
        let has_sure_width =
            reads.iter().any(|it| (it.parameter, it.offset) == (0, SURE_WIDTH_OFFSET));
        let mut reads: Vec<_> = reads.into_iter().filter(|it| Some(it.parameter) != kept).collect();
        // Loads are aligned to their length, so one that overlaps a longer one comes after it.
        reads.sort_by_key(|it| (rank(it, has_sure_width), it.parameter, it.offset, !it.len));

        let (mut pieces, mut taken) = (Vec::<Piece>::new(), [false; MOST_PACKED_BYTES]);
        for read @ Read { parameter, offset, len } in reads {
            if pieces.last().is_some_and(|last| read.is_in(last)) {
                continue;
            }
            let free = taken.chunks_mut(len).enumerate().find(|(_, it)| !it.contains(&true));
            let (slot, bytes) = free.expect("the parameters fitted before they were packed");
            bytes.fill(true);
            pieces.push(Piece { parameter, bytes: offset..offset + len, to: slot * len });
        }
        Self { pieces, kept }
    }
}

/// First the test that a thread is wanted, then the arguments, and last what only a print needs.
fn rank(read: &Read, has_sure_width: bool) -> u8 {
    let is_size = (SIZE_OFFSET..SIZE_OFFSET + 12).contains(&read.offset);
    match (read.parameter, read.offset) {
        (1.., _) => 1,
        (0, SURE_WIDTH_OFFSET) => 0,
        _ if is_size && !has_sure_width => 0,
        _ if is_size => 2,
        (0, SEED_OFFSET | SITE_MASK_OFFSET) => 3,
        _ => 4,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(body: &str) -> Item {
        let ptx = format!(
            ".visible .entry k(\n\t.param .align 8 .b8 k_param_0[72],\n\t.param .u64 .ptr .align 1 \
             k_param_1,\n\t.param .align 16 .b8 k_param_2[48]\n)\n.maxnreg 32\n{{\n{body}\n}}\n"
        );
        crate::item::split(&ptx).remove(0)
    }

    fn packed(body: &str) -> String {
        let mut entry = entry(body);
        entry.pack();
        entry.text
    }

    #[test]
    fn hot_reads_come_first_and_fill_gaps() {
        let body = |[a, b, c, d, e]: [&str; 5]| {
            format!(
                "ld.param.u64 %rd1, [{a}];\n// note\nld.param.b64 \t%rd2, [{b}];\n\
                 {{ .reg .u32 %field; ld.param.u32 %field, [{c}]; }}\n\
                 ld.param.b32 %r1, [{d}];\nld.param.b64 %rd3, [{e}];\nld.param.b32 %r2, [retval0];"
            )
        };
        let before = ["k_param_0+8", "k_param_1", "k_param_0+68", "k_param_2", "k_param_2+16"];
        let after = ["k_packed+24", "k_packed+8", "k_packed+0", "k_packed+4", "k_packed+16"];
        let header = ".visible .entry k(\n\t.param .align 8 .b8 k_packed[32]\n)\n.maxnreg 32";
        assert_eq!(packed(&body(before)), format!("{header}\n{{\n{}\n}}", body(after)));
    }

    #[test]
    fn a_read_inside_a_wider_one_shares_its_bytes() {
        let body = "ld.param.b8 %rs1, [k_param_2+21];\nld.param.u32 %r0, [k_param_0+32];\n\
                    ld.param.b16 %rs2, [k_param_2+16];\n\
                    ld.param.v4.b32 {%r1, %r2, %r3, %r4}, [k_param_2+16];";
        let piece = |parameter, bytes, to| Piece { parameter, bytes, to };
        assert_eq!(Layout::of(&entry(body)).pieces, [piece(0, 32..36, 0), piece(2, 16..32, 16)]);
        assert!(packed(body).contains("%rs1, [k_packed+21];"));
    }

    #[test]
    fn the_host_learns_where_each_word_is_from() {
        let body = "ld.param.u32 %r0, [k_param_0+68];\nld.param.b64 %rd1, [k_param_1];\n\
                    ld.param.b8 %rs1, [k_param_2+13];\nld.param.b16 %rs2, [k_param_2+14];";
        assert!(packed(body).contains("%rs1, [k_packed+5];"));
        let module = Module::new(vec![entry(body)]);
        assert_eq!(module.packing(&Kernel::default()), [17, 23, 18, 19]);
    }

    #[test]
    fn arguments_whose_address_is_taken_stay_whole() {
        let text = packed("mov.b64 %rd1, k_param_2;\nld.param.b32 %r1, [k_param_2+4];");
        assert!(text.contains("k_packed[1],\n\t.param .align 16 .b8 k_param_2[48]\n)"), "{text}");
        assert!(text.contains("[k_param_2+4]"), "{text}");
    }
}

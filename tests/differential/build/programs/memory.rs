//! Statements that write memory: buffers, shared memory, the stack and statics.

use super::types::{Scalar, Type};
use super::{Generator, templates};

pub const BUFFERS: [(&str, Scalar); 4] =
    [("bytes", "u8"), ("shorts", "i16"), ("words", "u32"), ("floats", "f32")];

const WORD: Type = Type::Scalar("u32");
/// The output has room for this many stores before its rows are used again.
const OUTPUT_ROWS: u32 = 20;

/// Cells of a `SliceMut<u32>` that only one thread uses. It has at least four, and a further one is
/// either the thread's too or out of bounds.
#[derive(Clone)]
pub struct Column {
    cells: String,
    first: String,
    step: String,
}

impl Column {
    pub fn new(cells: &str, first: &str, step: &str) -> Self {
        Self { cells: cells.into(), first: first.into(), step: step.into() }
    }

    pub fn output() -> Self {
        Self::new("out", "id.wrapping_add(THREADS)", "THREADS")
    }
}

impl Generator {
    /// Any column. The output's starts at a row that the next few stores do not overwrite.
    fn column(&mut self) -> Option<Column> {
        let mut column = self.rng.choice(&self.scope.columns)?.clone();
        if column.cells == "out" {
            self.rows += 1;
            column.first = format!("id.wrapping_add({} * THREADS)", 1 + self.rows % OUTPUT_ROWS);
        }
        Some(column)
    }

    /// A column, as a helper's arguments or a tuple's fields.
    pub(super) fn column_arguments(&mut self) -> Option<String> {
        self.column().map(|Column { cells, first, step }| format!("{cells}, {first}, {step}"))
    }

    /// A view, and the index of one of the thread's cells in it.
    pub(super) fn cell(&mut self, depth: u32) -> Option<(String, String)> {
        let Column { cells, first, step } = self.column()?;
        let fixed = if cells == "out" { "0" } else { "$n % 4" };
        let rows = [(12, fixed), (4, "$u32 % 4"), (1, "u32::from($u8 % 16 == 1) * 99")];
        let row = self.weighted(&rows);
        let index = match self.rng.u8(..4) {
            0 => format!("{first} as usize + ({row}) as usize * {step} as usize"),
            _ => format!("cell({first}, {row}, {step})"),
        };
        Some((cells, self.fill(&index, WORD, depth)))
    }

    fn store_of(&mut self, value: &str) -> Option<String> {
        let (cells, index) = self.cell(1)?;
        Some(if self.scope.loops.is_empty() {
            format!("{cells}.write({index}, {value});")
        } else {
            format!("let word = {value};\n{cells}.update({index}, |x| *x = mix(*x, word));")
        })
    }

    pub(super) fn store(&mut self) -> Option<String> {
        self.scope.columns.first()?;
        let value = self.fill("$number.digest()", WORD, 3);
        self.store_of(&value)
    }

    /// Straight code in which bounds checks and stores alternate, and may be merged.
    pub(super) fn checked_stores(&mut self) -> Option<String> {
        if !self.scope.is_kernel {
            return None;
        }
        let buffers = [self.pick(&BUFFERS).0, self.pick(&BUFFERS).0];
        let mut lines = Vec::new();
        for _ in 0..self.rng.u8(2..5) {
            let (buffer, index) = (self.pick(&buffers), self.expand(templates::INDEX, WORD, 0));
            let load = match self.rng.u8(..10) {
                0 => format!("{buffer}[bytes[{index}] as usize].digest()"),
                1 => format!("words[{index}] / (1 + bytes[id as usize] as u32 % 64 ^ 7)"),
                2..5 => {
                    let condition = self.fill("id % 5 != $n % 5", WORD, 0);
                    format!("(if {condition} {{ {buffer}[{index}] }} else {{ 3 as _ }}).digest()")
                }
                _ => format!("{buffer}[{index}].digest()"),
            };
            lines.push(match self.rng.u8(..4) {
                0 => format!("sum = mix(sum, {load});"),
                1 => self.store_of(&format!("sum ^ {load}"))?,
                _ => self.store_of(&load)?,
            });
        }
        Some(lines.join("\n"))
    }

    /// A column on the stack, or one whose state space is known only at run time.
    pub(super) fn new_column(&mut self) -> Option<String> {
        let name = self.name("cells");
        let mut text = String::new();
        if self.scope.columns.len() < 2 {
            let values = self.expression(Type::Array("u32", 4), 1);
            text += &format!("let mut {name}_own = {values};\n");
            text += &format!("let {name}_local = SliceMut::from(&mut {name}_own);\n");
            self.scope.columns.push(Column::new(&format!("{name}_local"), "0u32", "1u32"));
        }
        if self.rng.bool() || text.is_empty() {
            let condition = self.expression(Type::Scalar("bool"), 1);
            let (one, other) = (self.column_arguments()?, self.column_arguments()?);
            let (first, step) = (format!("{name}_first"), format!("{name}_step"));
            text += &format!(
                "let ({name}, {first}, {step}) = if {condition} {{ ({one}) }} else {{ ({other}) }};\n"
            );
            self.scope.columns.push(Column::new(&name, &first, &step));
        }
        text += &self.atomic()?;
        let (cells, index) = self.cell(0)?;
        Some(format!("{text}\nsum = mix(sum, {cells}.read({index}));"))
    }

    pub(super) fn atomic(&mut self) -> Option<String> {
        if self.scope.is_kernel && self.one_in(3) {
            // Each part of the shared row has one operation, whose order does not matter.
            let part = self.rng.usize(..5);
            let operation = ["add", "xor", "max", "min", "or"][part];
            let text = format!("out.atomic({part} * 4 + $usize % 4).fetch_{operation}($u32);");
            return Some(self.fill(&text, WORD, 2));
        }
        let (cells, index) = self.cell(1)?;
        let operation = self.pick(&[
            "fetch_add($u32)",
            "fetch_sub($u32)",
            "fetch_min($u32)",
            "fetch_and($u32)",
            "swap($u32)",
            "load()",
            "compare_exchange($u32 % 2, $u32).unwrap_or_else(|old| !old)",
        ]);
        let operation = self.fill(operation, WORD, 1);
        Some(format!("sum = mix(sum, {cells}.atomic({index}).{operation});"))
    }

    /// An `OWN` static has an element for each thread, `TOTAL` only sums, and `FIRST` is thread 0's.
    pub(super) fn static_access(&mut self) -> Option<String> {
        if self.statics.is_empty() || self.one_in(3) {
            let kind = self.pick(&["OWN", "TOTAL", "FIRST"]);
            let ty = self.pick(&["u32", "u32", "i32", "u64", "u8", "i16"]);
            let (name, atomic) = (self.name(kind), format!("Atomic{}", ty.to_uppercase()));
            let value = format!("{atomic}::new({})", self.literal(ty));
            self.items += &match kind {
                "OWN" => format!("static {name}: [{atomic}; 256] = [const {{ {value} }}; 256];\n"),
                _ => format!("static {name}: {atomic} = {value};\n"),
            };
            self.statics.push((name, ty));
        }
        let (name, ty) = self.rng.choice(&self.statics)?.clone();
        let order = self.pick(&["Relaxed", "Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"]);
        let text = if name.starts_with("OWN") {
            let operation =
                self.pick(&["swap", "fetch_add", "fetch_xor", "fetch_max", "fetch_nand"]);
            format!("sum ^= {name}[dispatch_id().x as usize].{operation}($T, {order}).digest();")
        } else if name.starts_with("TOTAL") {
            format!("{name}.fetch_add($T, {order});")
        } else {
            format!(
                "if dispatch_id().x == 0 {{ {name}.store({name}.load(Relaxed) ^ $T, Relaxed); }}"
            )
        };
        Some(self.fill(&text, Type::Scalar(ty), 1))
    }

    /// The body of a second kernel, which must see what the first has left in the statics.
    pub(super) fn read_statics(&self) -> Option<String> {
        let reads = self.statics.iter().zip(1..).map(|((name, _), row)| {
            let index = if name.starts_with("OWN") { "[id as usize]" } else { "" };
            let value = format!("{name}{index}.load(Relaxed).digest()");
            format!("arguments.out.write(cell(id, {row}, THREADS), {value});\n")
        });
        let reads: String = reads.collect();
        (!reads.is_empty()).then(|| format!("let id = dispatch_id().x;\n{reads}"))
    }

    /// Fills the block's array before any thread can panic.
    pub(super) fn shared_memory(&mut self) -> String {
        self.scope.columns.push(Column::new("tile", "thread_index()", "BLOCK"));
        "let tile = shared![u32; 256];
         for row in 0..4 { tile.write(cell(thread_index(), row, BLOCK), id ^ row); }\n"
            .into()
    }

    /// Threads use each other's cells only between two barriers, which all that still run reach.
    pub(super) fn cooperation(&mut self) -> Option<String> {
        if !(self.cooperates && self.scope.is_kernel && self.scope.depth == 0) {
            return None;
        }
        let step = self.weighted(&[
            (4, "barrier();\nsum = mix(sum, tile.read(at as usize % 256));\nbarrier();"),
            (1, "barrier();\nsum = mix(sum, tile.read(at as usize % 270));\nbarrier();"),
            (2, "barrier();\ntile.atomic(at as usize % 256).fetch_add(sum ^ at);\nbarrier();"),
            (1, "barrier();\ntile.atomic(at as usize % 8).fetch_max(at);\nbarrier();"),
            (1, "sum = mix(sum, warp::ballot(at % 3 == 0));"),
            (1, "sum = mix(sum, warp::reduce(at, u32::wrapping_add));"),
        ]);
        Some(self.fill("let at = $u32;\n", WORD, 2) + step)
    }
}

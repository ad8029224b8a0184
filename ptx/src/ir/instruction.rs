//! One instruction.

use super::{
    Address, Base, Label, Marker, Modifier, Opcode, Operand, Register, Space, Symbol, Type,
};

/// `@%p` or `@!%p` before an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// The predicate.
    pub predicate: Register,
    /// The value with which the instruction runs.
    pub runs_if: bool,
}

impl std::ops::Not for Guard {
    type Output = Self;

    fn not(self) -> Self {
        Self { runs_if: !self.runs_if, ..self }
    }
}

impl From<Guard> for Operand {
    fn from(Guard { predicate, runs_if }: Guard) -> Self {
        if runs_if { Self::Register(predicate) } else { Self::Not(predicate) }
    }
}

/// A place in the source, from `.loc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The number of one of the module's files.
    pub file: u32,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// An instruction, with its operands in the order of the text.
///
/// A `call` always has a [list](Operand::List) of results, its callee, and a list of arguments. If
/// the callee is a register, a [prototype](Operand::Prototype) follows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// The condition on which it runs.
    pub guard: Option<Guard>,
    /// What it does.
    pub opcode: Opcode,
    /// In the order of the text.
    pub modifiers: Vec<Modifier>,
    /// The modifiers of an [opaque](Opcode::is_opaque) instruction, each after its dot.
    pub suffix: Option<Symbol>,
    /// Its result, if it has one, comes first.
    pub operands: Vec<Operand>,
    /// What warpscope's device code or linker has said about it.
    pub marker: Option<Marker>,
    /// Where it is from.
    pub source: Option<SourceLine>,
}

/// Makes an instruction, as in `instruction!(Ld.Nc @Global :U32; result, place)`.
macro_rules! instruction {
    ($opcode:ident $(.$modifier:ident)* $(@$space:ident)? $(:$ty:ident)* $(; $($operand:expr),*)?) => {
        $crate::ir::Instruction::new(
            $crate::ir::Opcode::$opcode,
            vec![
                $($crate::ir::Modifier::$modifier,)*
                $($crate::ir::Modifier::Space($crate::ir::Space::$space),)?
                $($crate::ir::Modifier::Type($crate::ir::Type::$ty),)*
            ],
            vec![$($($crate::ir::Operand::from($operand)),*)?],
        )
    };
}
pub(crate) use instruction;

impl Instruction {
    /// An instruction that always runs.
    pub fn new(opcode: Opcode, modifiers: Vec<Modifier>, operands: Vec<Operand>) -> Self {
        Self { guard: None, opcode, modifiers, suffix: None, operands, marker: None, source: None }
    }

    /// An instruction whose one modifier is a type.
    pub fn typed(opcode: Opcode, ty: Type, operands: impl Into<Vec<Operand>>) -> Self {
        Self::new(opcode, vec![Modifier::Type(ty)], operands.into())
    }

    /// A marker that stands alone.
    pub fn mark(marker: Marker) -> Self {
        Self { marker: Some(marker), ..instruction!(Nop) }
    }

    /// The same instruction, which runs only if `predicate` has this value.
    pub fn only_if(self, predicate: Register, runs_if: bool) -> Self {
        Self { guard: Some(Guard { predicate, runs_if }), ..self }
    }

    /// Whether it has this modifier.
    pub fn has(&self, modifier: Modifier) -> bool {
        self.modifiers.contains(&modifier)
    }

    /// Whether it has the opcode and exactly the modifiers of `other`.
    pub fn is_like(&self, other: &Self) -> bool {
        self.opcode == other.opcode && self.modifiers == other.modifiers
    }

    /// The types that it names, in order.
    pub fn types(&self) -> impl DoubleEndedIterator<Item = Type> {
        self.modifiers.iter().filter_map(|modifier| match modifier {
            Modifier::Type(ty) => Some(*ty),
            _ => None,
        })
    }

    /// The first type that it names.
    pub fn ty(&self) -> Option<Type> {
        self.types().next()
    }

    /// The state space that it names.
    pub fn space(&self) -> Option<Space> {
        self.modifiers.iter().find_map(|modifier| match modifier {
            Modifier::Space(space) => Some(*space),
            _ => None,
        })
    }

    /// Makes an access name this state space, in place of any other.
    pub fn set_space(&mut self, space: Space) {
        use Modifier::{Sys, Weak};

        self.modifiers.retain(|modifier| !matches!(modifier, Modifier::Space(_)));
        let comes_first = |modifier: &&Modifier| (Weak..=Sys).contains(*modifier);
        let at = self.modifiers.iter().take_while(comes_first).count();
        self.modifiers.insert(at, Modifier::Space(space));
    }

    /// How many elements it loads or stores.
    pub fn lanes(&self) -> usize {
        let widths = [(Modifier::V2, 2), (Modifier::V4, 4), (Modifier::V8, 8)];
        widths.into_iter().find(|&(vector, _)| self.has(vector)).map_or(1, |(_, lanes)| lanes)
    }

    /// How many bytes it loads or stores.
    pub fn access_bytes(&self) -> usize {
        self.lanes() * self.ty().map_or(0, Type::bytes)
    }

    /// The place that it loads from or stores to.
    pub fn address(&self) -> Option<&Address> {
        self.operands.iter().find_map(|operand| match operand {
            Operand::Memory(address) => Some(address),
            _ => None,
        })
    }

    /// Like [`Self::address`], to change it.
    pub fn address_mut(&mut self) -> Option<&mut Address> {
        self.operands.iter_mut().find_map(|operand| match operand {
            Operand::Memory(address) => Some(address),
            _ => None,
        })
    }

    /// Whether its first operand is set, and not read.
    pub fn has_result(&self) -> bool {
        use Opcode::*;
        match self.opcode {
            Bar | Barrier => self.has(Modifier::Red),
            Atom | Ld | Ldu | Suld | Tex | Activemask | Match | Redux | Shfl | Vote | Call => true,
            opcode => opcode.computes(),
        }
    }

    /// The register that it sets, if it sets exactly one.
    pub fn result(&self) -> Option<Register> {
        self.operands.first().filter(|_| self.has_result())?.register()
    }

    /// The operands that it reads.
    pub fn sources(&self) -> &[Operand] {
        self.operands.get(usize::from(self.has_result())..).unwrap_or_default()
    }

    /// Like [`Self::sources`], to change them.
    pub fn sources_mut(&mut self) -> &mut [Operand] {
        let first = usize::from(self.has_result());
        self.operands.get_mut(first..).unwrap_or_default()
    }

    /// Visits each register that it may set.
    pub fn each_set(&self, mut visit: impl FnMut(Register)) {
        let count = if self.opcode.is_opaque() { usize::MAX } else { self.has_result().into() };
        self.operands.iter().take(count).for_each(|operand| operand.each_register(&mut visit));
    }

    /// Visits each register that it may read, its guard included.
    pub fn each_read(&self, mut visit: impl FnMut(Register)) {
        if self.opcode != Opcode::Nop {
            self.sources().iter().for_each(|operand| operand.each_register(&mut visit));
        }
        self.guard.iter().for_each(|guard| visit(guard.predicate));
    }

    /// Visits each operand that holds no others.
    pub fn each_leaf<'a>(&'a self, mut visit: impl FnMut(&'a Operand)) {
        self.operands.iter().for_each(|operand| operand.each_leaf(&mut visit));
    }

    /// Like [`Self::each_leaf`], to change them.
    pub fn each_leaf_mut(&mut self, mut visit: impl FnMut(&mut Operand)) {
        self.operands.iter_mut().for_each(|operand| operand.each_leaf_mut(&mut visit));
    }

    /// The function that it calls by name.
    pub fn callee(&self) -> Option<&Symbol> {
        match (self.opcode, self.operands.get(1)?.base()?) {
            (Opcode::Call, Base::Symbol(name)) => Some(name),
            _ => None,
        }
    }

    /// Whether it is the last of its block.
    pub fn ends_block(&self) -> bool {
        matches!(self.opcode, Opcode::Bra | Opcode::Brx | Opcode::Ret | Opcode::Exit | Opcode::Trap)
    }

    /// The labels that it can branch to.
    pub fn targets(&self) -> impl Iterator<Item = Label> {
        let last = self.operands.last().map_or(&[][..], Operand::parts);
        last.iter().filter_map(|operand| match operand {
            Operand::Label(label) => Some(*label),
            _ => None,
        })
    }
}

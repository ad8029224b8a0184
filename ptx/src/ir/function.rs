//! A function and its blocks.

use super::{
    Base, Instruction, Label, Linkage, Marker, Operand, Register, Shape, Space, Symbol, Type,
    VariableId,
};

/// Who can start a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// `.entry`: the host launches it.
    Entry,
    /// `.func`: other functions call it.
    Func,
}

/// A parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// `.param`, which is all that compilers write.
    Variable(VariableId),
    /// `.reg`
    Register(Register),
}

/// What a caller and a callee must agree on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// What it returns.
    pub results: Vec<Shape>,
    /// What it takes.
    pub parameters: Vec<Shape>,
    /// `.noreturn`
    pub never_returns: bool,
}

impl Signature {
    /// Whether results and parameters are as many, and as large, as those of `other`.
    pub fn fits(&self, other: &Self) -> bool {
        let same = |own: &[Shape], other: &[Shape]| {
            own.iter().map(Shape::bytes).eq(other.iter().map(Shape::bytes))
        };
        same(&self.results, &other.results) && same(&self.parameters, &other.parameters)
    }
}

/// A directive for ptxas after an entry's parameters, such as `.maxnreg 32`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// With its dot.
    pub name: Symbol,
    /// The numbers after it.
    pub values: Vec<u32>,
}

/// Instructions that run one after another. Only the last may [end it](Instruction::ends_block).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// No other block of the function has it.
    pub label: Label,
    /// There may be none.
    pub instructions: Vec<Instruction>,
}

impl Block {
    /// Whether a thread can go on to the next block of the function without a branch.
    pub fn falls_through(&self) -> bool {
        self.instructions.last().is_none_or(|last| !last.ends_block() || last.guard.is_some())
    }
}

/// An entry or a function. One that is only declared has no blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its name in the module.
    pub name: Symbol,
    /// Who else can see it.
    pub linkage: Linkage,
    /// Who can start it.
    pub kind: FunctionKind,
    /// What it returns.
    pub results: Vec<Parameter>,
    /// What it takes.
    pub parameters: Vec<Parameter>,
    /// `.noreturn`
    pub never_returns: bool,
    /// Its directives.
    pub tuning: Vec<Tuning>,
    /// The [untyped](Type::untyped) type of each register.
    pub registers: Vec<Type>,
    /// Its parameters and results, those of its calls, and its local and shared memory.
    pub variables: Vec<(Space, Shape)>,
    /// In the order of the text. The first is where it starts.
    pub blocks: Vec<Block>,
    /// How many labels have been given out.
    pub labels: u32,
}

impl Function {
    /// A declaration with no parameters.
    pub fn new(name: Symbol, linkage: Linkage, kind: FunctionKind) -> Self {
        Self {
            name,
            linkage,
            kind,
            results: Vec::new(),
            parameters: Vec::new(),
            never_returns: false,
            tuning: Vec::new(),
            registers: Vec::new(),
            variables: Vec::new(),
            blocks: Vec::new(),
            labels: 0,
        }
    }

    /// Whether the host launches it.
    pub fn is_entry(&self) -> bool {
        self.kind == FunctionKind::Entry
    }

    /// A new register.
    pub fn add_register(&mut self, ty: Type) -> Register {
        self.registers.push(ty.untyped());
        Register(self.registers.len() as u32 - 1)
    }

    /// A new variable.
    pub fn add_variable(&mut self, space: Space, shape: Shape) -> VariableId {
        self.variables.push((space, shape));
        VariableId(self.variables.len() as u32 - 1)
    }

    /// A label that no block has yet.
    pub fn add_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// A register's type.
    pub fn type_of(&self, register: Register) -> Type {
        self.registers[register.index()]
    }

    /// One of its variables.
    pub fn variable(&self, id: VariableId) -> (Space, Shape) {
        self.variables[id.0 as usize]
    }

    /// A parameter's or a result's size and alignment.
    pub fn shape_of(&self, parameter: Parameter) -> Shape {
        match parameter {
            Parameter::Variable(id) => self.variable(id).1,
            Parameter::Register(register) => Shape::scalar(self.type_of(register)),
        }
    }

    /// What its callers must agree on.
    pub fn signature(&self) -> Signature {
        let shapes = |list: &[Parameter]| list.iter().map(|&own| self.shape_of(own)).collect();
        let (results, parameters) = (shapes(&self.results), shapes(&self.parameters));
        Signature { results, parameters, never_returns: self.never_returns }
    }

    /// Which of its parameters `base` is.
    pub fn parameter_number(&self, base: &Base) -> Option<usize> {
        let Base::Variable(id) = base else { return None };
        self.parameters.iter().position(|&parameter| parameter == Parameter::Variable(*id))
    }

    /// Its instructions, in the order of the text.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> + Clone {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// Like [`Self::instructions`], to change them.
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instructions)
    }

    /// Whether it holds this marker.
    pub fn has(&self, marker: Marker) -> bool {
        self.instructions().any(|instruction| instruction.marker == Some(marker))
    }

    /// Turns each move that has this marker into a plain one of 0 or 1.
    pub fn settle_flag(&mut self, flag: Marker, is_on: bool) {
        for instruction in self.instructions_mut().filter(|own| own.marker == Some(flag)) {
            instruction.sources_mut().fill(i64::from(is_on).into());
            instruction.marker = None;
        }
    }

    /// Limits an entry's registers. It can have only one limit, so the lower one stays.
    pub fn limit_registers(&mut self, most: u32) {
        const NAME: &str = ".maxnreg";
        let old = self.tuning.extract_if(.., |tuning| &*tuning.name == NAME);
        let lowest = old.flat_map(|tuning| tuning.values).fold(most, u32::min);
        self.tuning.push(Tuning { name: NAME.into(), values: vec![lowest] });
    }

    /// Visits the name of each variable and function of the module that it mentions.
    pub fn each_symbol<'a>(&'a self, mut visit: impl FnMut(&'a Symbol)) {
        for instruction in self.instructions() {
            instruction.each_leaf(|operand| {
                if let Some(Base::Symbol(name)) = operand.base() {
                    visit(name);
                }
            });
        }
    }

    /// Renumbers its registers and labels as new ones of `other`, which can then hold its code.
    pub fn move_names_past(&mut self, other: &mut Self) {
        let (first_register, first_label) = (other.registers.len() as u32, other.labels);
        other.registers.extend(&self.registers);
        other.labels += self.labels;
        self.labels = other.labels;
        let mut rename = |register: Register| Register(first_register + register.0);
        for block in &mut self.blocks {
            block.label.0 += first_label;
            for own in &mut block.instructions {
                own.guard.iter_mut().for_each(|guard| guard.predicate = rename(guard.predicate));
                own.operands.iter_mut().for_each(|operand| operand.rename(&mut rename));
                own.each_leaf_mut(|operand| {
                    if let Operand::Label(label) = operand {
                        label.0 += first_label;
                    }
                });
            }
        }
    }

    /// Makes its code name, for each of its variables, the one at that index of `new`.
    pub fn rename_variables(&mut self, new: &[VariableId]) {
        for own in self.instructions_mut() {
            own.each_leaf_mut(|operand| {
                if let Operand::Memory(address) | Operand::AddressOf(address) = operand
                    && let Base::Variable(id) = &mut address.base
                {
                    *id = new[id.0 as usize];
                }
            });
        }
    }

    /// Puts code before all of its own, outside any loop.
    pub fn prepend(&mut self, instructions: Vec<Instruction>) {
        let label = self.add_label();
        self.blocks.insert(0, Block { label, instructions });
    }

    /// Replaces each instruction by what `expand` pushes to its block, which comes from the same
    /// source line unless it has its own. `expand` can add registers and variables.
    pub fn rewrite(
        &mut self,
        mut expand: impl FnMut(&mut Self, Instruction, &mut Vec<Instruction>),
    ) {
        let mut blocks = std::mem::take(&mut self.blocks);
        for block in &mut blocks {
            let mut new = Vec::with_capacity(block.instructions.len());
            for instruction in std::mem::take(&mut block.instructions) {
                let (start, source) = (new.len(), instruction.source);
                expand(self, instruction, &mut new);
                new.iter_mut().skip(start).for_each(|made| made.source = made.source.or(source));
            }
            block.instructions = new;
        }
        self.blocks = blocks;
    }
}

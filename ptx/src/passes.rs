//! The switch that turns optional passes off.

/// A change that makes a kernel faster, or quicker to load, and that no result depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Zeroes the registers that the compiler leaves undefined.
    Undefined,
    /// Casts a float to an integer in one instruction.
    Casts,
    /// Names the state space of generic accesses.
    Spaces,
    /// Guards a checked load, in place of a branch around it.
    Guards,
    /// Makes one branch of neighbouring bounds checks.
    Checks,
    /// Inlines panics and remainders.
    Inline,
    /// Takes the branch out of exact square roots.
    Roots,
    /// Compiles the default filter in.
    Filter,
    /// Gives the blocks in which no thread may print a copy of the kernel without prints.
    Silent,
    /// Reads lengths as 32 bits.
    Lengths,
    /// Drops the test of a thread's id where every thread is wanted.
    Filled,
    /// Drops the code behind branches that are never taken.
    Prune,
    /// Packs the parameters.
    Pack,
    /// Caps the registers at what the kernel needs without its prints and panics.
    Registers,
    /// Lets a batch's kernel start while the one before it ends.
    Programmatic,
    /// Lets a batch's independent commands run at the same time.
    Overlap,
    /// Runs a batch's small copies and fills as kernels.
    Transfers,
}

const NAMES: [(&str, Pass); 17] = [
    ("undefined", Pass::Undefined),
    ("casts", Pass::Casts),
    ("spaces", Pass::Spaces),
    ("guards", Pass::Guards),
    ("checks", Pass::Checks),
    ("inline", Pass::Inline),
    ("roots", Pass::Roots),
    ("filter", Pass::Filter),
    ("silent", Pass::Silent),
    ("lengths", Pass::Lengths),
    ("filled", Pass::Filled),
    ("prune", Pass::Prune),
    ("pack", Pass::Pack),
    ("registers", Pass::Registers),
    ("programmatic", Pass::Programmatic),
    ("overlap", Pass::Overlap),
    ("transfers", Pass::Transfers),
];

/// The passes that are on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passes(u32);

impl Passes {
    /// The variable that chooses them.
    pub const VARIABLE: &str = "WARPSCOPE_OPTIMIZE";
    /// The default.
    pub const ALL: Self = Self(u32::MAX);
    /// The driver gets a kernel as it was linked.
    pub const NONE: Self = Self(0);
    /// Only the passes that leave the driver less to compile. It then optimises little itself.
    pub const QUICK: Self = Self(1 << Pass::Filter as u32 | 1 << Pass::Prune as u32);

    /// Reads a value of [`Self::VARIABLE`]: on, off, `quick`, or the passes to leave out, as in
    /// `-checks,-roots`.
    pub fn parse(text: &str) -> Result<Self, String> {
        match (text.trim(), warpscope_abi::variables::switch(text)) {
            ("", _) | (_, Some(true)) => return Ok(Self::ALL),
            (_, Some(false)) => return Ok(Self::NONE),
            ("quick", _) => return Ok(Self::QUICK),
            _ => {}
        }
        let named =
            |word: &str| NAMES.iter().find(|(name, _)| word.strip_prefix('-') == Some(name));
        let mut words = text.split(',').map(str::trim);
        words.try_fold(Self::ALL, |passes, word| Some(passes.without(named(word)?.1))).ok_or_else(
            || {
                let names = NAMES.map(|(name, _)| format!("-{name}")).join(", ");
                format!(
                    "{} is {text:?}: expected on, off, quick, or a list of some of {names}",
                    Self::VARIABLE
                )
            },
        )
    }

    /// Whether this pass is on.
    pub fn has(self, pass: Pass) -> bool {
        self.0 & 1 << pass as u32 != 0
    }

    /// These passes but one.
    pub fn without(self, pass: Pass) -> Self {
        Self(self.0 & !(1 << pass as u32))
    }

    /// The passes that both have.
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

//! Fits an optimised kernel to the dispatches that it is about to serve.

pub(crate) mod confinement;
mod counts;
pub(crate) mod fields;
pub(crate) mod lengths;
pub(crate) mod pack;
pub(crate) mod programmatic;
pub(crate) mod prune;
mod returns;
pub(crate) mod silent;

use std::collections::HashMap;
use std::mem::offset_of;

use warpscope_abi::context::{Context, Filter};

use crate::analysis::calls::Panics;
use crate::analysis::references::{References, remove_unused};
use crate::ir::{Function, Marker, Module, Symbol, instruction};
use crate::syntax::print;
use crate::{Optimized, Pass, Passes, StackNeed, debug_verify};

/// Which of a grid's threads are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extent {
    /// Those inside the size that the context gives.
    #[default]
    Given,
    /// All of them.
    Filled,
    /// As [`Self::Given`], or as a [count in memory](Context::counted) says.
    Counted,
}

/// What is known of some dispatches. The default is that nothing is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Specialization<'a> {
    /// Their filter.
    pub filter: Option<Filter>,
    /// Whether they have filters that choose some threads, or some of the dispatches.
    pub prints_rarely: bool,
    /// The offsets, in their arguments, of lengths that fit in 32 bits.
    pub short_lengths: &'a [usize],
    /// Which threads they want.
    pub extent: Extent,
    /// Whether they are in a graph that can have programmatic edges.
    pub may_start_early: bool,
}

impl Specialization<'static> {
    /// One of each kind that a loader asks for, to check kernels that no test dispatches.
    pub fn samples() -> [Self; 4] {
        let (filter, none) = (Some(Filter { seed: 1, sites: 0 }), Self::default());
        [
            none,
            Self { prints_rarely: true, ..none },
            Self { filter, short_lengths: &[8, 24], extent: Extent::Filled, ..none },
            Self { filter, extent: Extent::Counted, may_start_early: true, ..none },
        ]
    }
}

/// A module as the driver gets it, but for a limit of registers.
#[derive(Debug)]
pub struct Specialized {
    module: Module,
    passes: Passes,
    packings: HashMap<Symbol, Vec<u16>>,
    /// Without its prints and panics, if that is another module.
    bare: Option<Module>,
    waits: bool,
}

impl Optimized {
    /// The module for these dispatches.
    pub fn specialize(&self, wanted: Specialization<'_>) -> Specialized {
        let for_all = Specialization { extent: Extent::Counted, ..Specialization::default() };
        let wanted = if self.is_stateful() { for_all } else { wanted };
        let (mut module, passes) = (self.fitted(wanted), self.passes);
        let mut bare = None;
        if wanted.prints_rarely && passes.has(Pass::Silent) {
            let silenced = self.silenced(wanted);
            if silent::pays(bare.insert(without_panics(silenced.clone()))) {
                for (entry, silent) in module.entries_mut().zip(silenced.entries()) {
                    silent::add_copy(entry, silent.clone());
                }
                debug_verify(&module, "Silent");
            }
        }
        let panics = Panics::of(&module);
        let panics =
            |function: &Function| function.instructions().any(|own| panics.are_called_by(own));
        let may_differ = wanted.filter.is_none_or(|filter| filter.sites != 0)
            || module.functions.iter().any(panics);
        let bare = (may_differ && passes.has(Pass::Registers))
            .then(|| bare.unwrap_or_else(|| without_panics(self.silenced(wanted))));
        let mut bare = bare.filter(|bare| *bare != module);
        bare.iter_mut().chain([&mut module]).for_each(returns::forget_noreturn);
        let waits =
            wanted.may_start_early && programmatic::add_waits(&mut module, passes, self.capability);
        debug_verify(&module, "Programmatic");
        let packed = module.entries_mut().filter(|_| passes.has(Pass::Pack));
        let packings =
            packed.filter_map(|own| Some((own.name.clone(), pack::pack(own)?))).collect();
        debug_verify(&module, "Pack");
        Specialized { module, passes, packings, bare, waits }
    }

    fn fitted(
        &self,
        Specialization { filter, short_lengths, extent, .. }: Specialization<'_>,
    ) -> Module {
        let (mut module, passes) = (self.module.clone(), self.passes);
        for function in &mut module.functions {
            function
                .settle_flag(Marker::Filled, extent == Extent::Filled && passes.has(Pass::Filled));
            if let Some(Filter { seed, sites }) = filter.filter(|_| passes.has(Pass::Filter)) {
                fields::fix(function, offset_of!(Context, seed), seed.into());
                fields::fix(function, offset_of!(Context, sites), sites);
                for axis in (0..3).map(|axis| axis * size_of::<u32>()) {
                    fields::fix(function, offset_of!(Context, first) + axis, 0);
                    fields::fix(function, offset_of!(Context, span) + axis, u32::MAX.into());
                }
            }
        }
        for entry in module.entries_mut() {
            if extent == Extent::Counted {
                counts::count_threads(entry);
            }
            if passes.has(Pass::Lengths) {
                lengths::shorten(entry, short_lengths);
            }
        }
        debug_verify(&module, "specialize");
        if passes.has(Pass::Prune) {
            module.functions.iter_mut().for_each(prune::dead_branches);
            remove_unused(&mut module, &[]);
            debug_verify(&module, "Prune");
        }
        module
    }

    /// The same module with every print turned off.
    fn silenced(&self, wanted: Specialization<'_>) -> Module {
        let seed = wanted.filter.map_or(0, |filter| filter.seed);
        self.fitted(Specialization { filter: Some(Filter { seed, sites: 0 }), ..wanted })
    }
}

/// Turns every call of a panic into an exit.
fn without_panics(mut module: Module) -> Module {
    let panics = Panics::of(&module);
    for function in &mut module.functions {
        for block in &mut function.blocks {
            if block.instructions.iter().any(|own| panics.are_called_by(own)) {
                block.instructions = vec![instruction!(Exit)];
            }
        }
    }
    remove_unused(&mut module, &[]);
    debug_verify(&module, "Registers");
    module
}

impl Specialized {
    /// The module, to read what it holds.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The text to run, in which each entry is limited to the registers that `limit` gives it.
    pub fn text(&self, limit: impl Fn(&str) -> Option<u32>) -> String {
        if self.module.entries().all(|entry| limit(&entry.name).is_none()) {
            return print(&self.module);
        }
        let mut module = self.module.clone();
        for entry in module.entries_mut() {
            limit(&entry.name).into_iter().for_each(|most| entry.limit_registers(most));
        }
        print(&module)
    }

    /// The text without prints and panics, if that is any different, to be measured and not run.
    ///
    /// A kernel has the registers of the code that needs the most, however rarely that runs, and
    /// registers limit how many threads run at once.
    pub fn bare_text(&self) -> Option<String> {
        self.bare.as_ref().map(print)
    }

    /// How to fill an entry's first parameter, if its parameters are packed: for each
    /// [`WORD`](crate::WORD), which word it is of the linked entry's parameters, laid end to end. If
    /// it has a second, that is the linked entry's last, whole.
    pub fn packing(&self, entry: &str) -> Option<&[u16]> {
        self.packings.get(entry).map(Vec::as_slice)
    }

    /// Whether an entry searches a hierarchy, and is worth compiling again to fit more threads.
    pub fn prefers_occupancy(&self, entry: &str) -> bool {
        let references = References::of(&self.module);
        let reached = references.reach([entry]);
        self.passes.has(Pass::Registers)
            && references.functions(&reached).any(|own| own.has(Marker::PrefersOccupancy))
    }

    /// Whether its entry waits for the kernel before it, and so can stand behind a programmatic edge.
    pub fn waits(&self) -> bool {
        self.waits
    }

    /// Whether the driver should spend little time on it.
    pub fn is_quick(&self) -> bool {
        self.passes == Passes::QUICK
    }

    /// The stack that an entry needs and the driver cannot foresee.
    pub fn stack_need(&self, entry: &str) -> StackNeed {
        StackNeed::of(&self.module, entry)
    }
}

//! What makes a linked kernel faster for every dispatch. Each pass can be turned off alone.

pub(crate) mod casts;
pub(crate) mod checks;
pub(crate) mod inline;
pub(crate) mod roots;
pub(crate) mod spaces;
pub(crate) mod undefined;

use crate::analysis::calls::Panics;
use crate::analysis::references::References;
use crate::ir::{Function, Marker, Module};
use crate::{Pass, Passes, debug_verify};

/// What the driver must compile for a kernel, optimised for a GPU.
#[derive(Debug)]
pub struct Optimized {
    pub(crate) module: Module,
    pub(crate) passes: Passes,
    pub(crate) capability: (u32, u32),
    is_stateful: bool,
}

impl Optimized {
    /// Takes an entry out of a linked module, for a GPU of this compute capability.
    pub fn new(linked: &Module, entry: &str, passes: Passes, capability: (u32, u32)) -> Self {
        let has = |marker| linked.function(entry).is_some_and(|entry| entry.has(marker));
        let (is_quick, is_stateful) = (has(Marker::Quick), has(Marker::Stateful));
        let passes = if is_quick { passes.and(Passes::QUICK) } else { passes };
        let sharing = linked.entries().filter(|other| is_stateful && other.has(Marker::Stateful));
        let references = References::of(linked);
        let roots = sharing.map(|other| &*other.name).chain([entry]);
        let mut module = references.extract(&references.reach(roots));

        let panics = Panics::of(&module);
        let mut run = |pass: Pass, change: &dyn Fn(&mut Function)| {
            if passes.has(pass) {
                module.functions.iter_mut().for_each(change);
                debug_verify(&module, &format!("{pass:?}"));
            }
        };
        run(Pass::Undefined, &undefined::zero);
        run(Pass::Casts, &casts::shorten);
        run(Pass::Spaces, &spaces::infer);
        run(Pass::Guards, &|function| checks::guard_loads(function, &panics));
        run(Pass::Checks, &|function| checks::merge(function, &panics));
        run(Pass::Roots, &|function| roots::straighten(function, capability));
        if passes.has(Pass::Inline) {
            inline::into_entries(&mut module);
            debug_verify(&module, "Inline");
        }
        Self { module, passes, capability, is_stateful }
    }

    /// Whether it holds statics that kernels change. It then holds every kernel that uses them,
    /// its specializations are all the same, and a device must load it only once.
    pub fn is_stateful(&self) -> bool {
        self.is_stateful
    }
}

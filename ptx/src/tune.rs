//! Keeps the paths that a kernel rarely takes, panics and prints, from slowing the one it does.
//!
//! A kernel is given the registers of the hungriest function that it can reach, and registers
//! limit how many threads run at once. The loader compiles [`Module::bare`] to learn what the
//! kernel needs for its own work, then loads [`Module::capped`]. Where it can, it compiles
//! [`Module::silent`] for the first, and keeps it.

use crate::item::{Item, Kind, array_length};
use crate::link::is_state;
use crate::module::{Items, Kernel, Module};
use crate::{SITE_MASK_OFFSET, context};

/// Room for the registers that a function saves or spills, beyond its declared locals.
const FRAME_ALLOWANCE: usize = 128;
/// No chain of calls visits every function, so their sum overestimates large modules.
const MAX_STACK: usize = 6 << 10;
/// What a ray's search leaves in the PTX.
const PREFERS_OCCUPANCY: &str = "// warpscope.prefers_occupancy";

/// An item's text with no call site let through. The mask is still read, so parameters pack alike.
fn without_prints(item: &Item) -> String {
    let source = match item.kind {
        Kind::Entry => context::parameter(item),
        _ => context::SYMBOL.into(),
    };
    let mask = format!(", [{source}+{SITE_MASK_OFFSET}];\n");
    let silence = |line: &str| match line.strip_suffix(&mask).and_then(|it| it.split_once(' ')) {
        Some((_, register)) => format!("{line}\tmov.u64 {register}, 0;\n"),
        None => line.into(),
    };
    item.text.split_inclusive('\n').map(silence).collect()
}

impl Module {
    fn write_kernels(&self, kernels: &[Kernel]) -> String {
        self.write(&kernels.iter().flat_map(|kernel| self.reach(kernel.item)).collect::<Items>())
    }

    fn never_returns(&self, name: &str) -> bool {
        self.find(name).is_some_and(|i| self.items[i].has(".noreturn"))
    }

    /// `None` if `edit` changes nothing, or if the module is to compile quickly.
    fn edited(&self, kernels: &[Kernel], edit: impl Fn(&Item) -> String) -> Option<Self> {
        if kernels.iter().any(|kernel| crate::settings::is_quick(&self.items[kernel.item].text)) {
            return None;
        }
        let items =
            Vec::from_iter(self.items.iter().map(|it| Item { text: edit(it), ..it.clone() }));
        let changed = items.iter().zip(&self.items).any(|(new, old)| new.text != old.text);
        changed.then(|| Self::new(items))
    }

    /// The module with every panic turned into an exit and every print turned off, to be measured
    /// and not run. `None` if that changes nothing, or if the module is to compile quickly.
    pub fn bare(&self, kernels: &[Kernel]) -> Option<String> {
        let edit = |item: &Item| {
            let panics =
                item.calls().filter(|it| it.callee.is_some_and(|it| self.never_returns(it)));
            let mut item = item.clone();
            for at in Vec::from_iter(panics.map(|call| call.at)).into_iter().rev() {
                item.text.replace_range(crate::inline::sequence(&item.text, at), "\texit;");
            }
            without_prints(&item)
        };
        Some(self.edited(kernels, edit)?.write_kernels(kernels))
    }

    /// The same, if it can also run the dispatches that print nothing, with the same
    /// [packing](Self::packing): no panic is a call, and there is no variable to keep equal.
    pub fn silent(&self, kernels: &[Kernel]) -> Option<String> {
        let stands_alone = |item: &Item| {
            let mut callees = item.calls().filter_map(|call| call.callee);
            !is_state(item) && item.global().is_none() && !callees.any(|it| self.never_returns(it))
        };
        let silent =
            self.items.iter().all(stands_alone).then(|| self.edited(kernels, without_prints));
        Some(silent??.capped(kernels, |_| None))
    }

    /// The module to run: each kernel has its parameters [packed](Self::packing), and is limited to
    /// the registers that `limit` gives it.
    pub fn capped(&self, kernels: &[Kernel], limit: impl Fn(&Kernel) -> Option<u32>) -> String {
        let mut module = self.clone();
        for kernel in kernels {
            let entry = &mut module.items[kernel.item];
            entry.pack();
            if let Some(registers) = limit(kernel) {
                entry.limit_registers(registers);
            }
        }
        module.write_kernels(kernels)
    }

    /// Whether a kernel traces rays, and is worth compiling again to fit more threads.
    pub fn prefers_occupancy(&self, kernel: &Kernel) -> bool {
        let marks = |&item: &usize| self.items[item].text.contains(PREFERS_OCCUPANCY);
        !crate::settings::is_quick(&self.items[kernel.item].text)
            && self.reach(kernel.item).iter().any(marks)
    }

    /// An estimate of the stack that a kernel's calls need and the driver cannot foresee, because
    /// they go through pointers, as `core::fmt`'s do.
    pub fn unforeseen_stack(&self, kernel: &Kernel) -> usize {
        let reached = self.reach(kernel.item);
        let items = || reached.iter().map(|&i| &self.items[i]);
        if !items().any(|item| item.calls().any(|call| call.callee.is_none())) {
            return 0;
        }
        let frames = items().filter(|item| item.kind == Kind::Function).map(|item| {
            let locals = item.text.split_once("__local_depot").and_then(|(_, at)| array_length(at));
            locals.unwrap_or(0) + FRAME_ALLOWANCE
        });
        frames.sum::<usize>().min(MAX_STACK)
    }
}

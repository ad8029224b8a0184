//! Keeps `core::fmt` out of kernels whose panics do not need it.
//!
//! Its calls through pointers give a kernel a stack, cost instructions around every load and
//! store, and take the driver longer to compile than most kernels do.

use crate::inline;
use crate::item::{Item, Kind, replace_words, words};
use crate::module::{Items, Kernel, Module};

const CORE_BOUNDS: &str = "core::panicking::panic_bounds_check";
/// Takes the same index, length and location, and leaves the formatting to the host.
const BOUNDS: &str = "__warpscope_out_of_bounds";
/// The panic handler's way to a message that has values in it.
pub(crate) const FORMAT: &str = "__warpscope_format_panic";

fn redirect_bounds_checks(module: &Module) -> Vec<Item> {
    let mut items = module.items.clone();
    let is_cores =
        |item: &&Item| format!("{:#}", rustc_demangle::demangle(&item.name)) == CORE_BOUNDS;
    // If the optimizer has changed the parameters, core's function stays, and is only slower.
    let unchanged = |item: &&Item| words(item.header()).filter(|word| *word == ".b64").count() == 3;
    let cores = module.items.iter().find(is_cores).filter(unchanged);
    if let Some(cores) = cores.filter(|_| module.find(BOUNDS).is_some()) {
        for item in items
            .iter_mut()
            .filter(|item| item.name != cores.name && item.text.contains(&cores.name))
        {
            item.text =
                replace_words(&item.text, |word| (word == cores.name).then(|| BOUNDS.into()));
        }
    }
    items
}

/// The module with a panic handler that cannot format values.
pub(crate) fn without_formatting(module: &Module) -> Module {
    let mut items = module.items.clone();
    if let Some(format) = module.find(FORMAT) {
        items[format].text = format!("{}{{\n\tret;\n}}", items[format].header());
    }
    Module::new(items)
}

/// What `entries` need in `plain`, the result of [`without_formatting`], if none of their panics
/// can have values. Those come with the addresses of the functions that format them.
fn plain_needs(plain: &Module, entries: impl Iterator<Item = usize>) -> Option<Items> {
    let needed: Items = entries.flat_map(|entry| plain.reach(entry)).collect();
    let is_function =
        |name: &&str| plain.find(name).is_some_and(|i| plain.items[i].kind == Kind::Function);
    let takes_an_address = |item: &Item| {
        let mentions = words(&item.text[item.header().len()..]).filter(is_function).count();
        mentions > item.calls().filter_map(|call| call.callee).filter(is_function).count()
    };
    (!needed.iter().any(|&i| takes_an_address(&plain.items[i]))).then_some(needed)
}

/// The module's items, with failed bounds checks sent to our own function, and the panics of the
/// kernels that format nothing inlined.
pub(crate) fn lighten(module: &Module, kernels: &[Kernel]) -> Vec<Item> {
    let module = Module::new(redirect_bounds_checks(module));
    let plain = without_formatting(&module);
    let mut items = module.items;
    for kernel in
        kernels.iter().filter(|kernel| plain_needs(&plain, [kernel.item].into_iter()).is_some())
    {
        items[kernel.item] = inline::panics(&plain, &items[kernel.item], FORMAT);
    }
    items
}

/// The text of a module of `items`, from `plain` if that will do.
pub(crate) fn write(module: &Module, plain: &Module, items: &Items) -> String {
    let entries = items.iter().copied().filter(|&i| module.items[i].kind == Kind::Entry);
    plain_needs(plain, entries).map_or_else(|| module.write(items), |needed| plain.write(&needed))
}

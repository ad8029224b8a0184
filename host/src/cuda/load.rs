//! Gets a kernel from its PTX to the GPU: compare the signatures, tune, compile, learn its prints.

use std::collections::{HashMap, hash_map};
use std::mem::offset_of;
use std::sync::Arc;

use warpscope_device::__private::{Part, RawSlice};
use warpscope_printer::__private::{Plan, catalog};
use warpscope_ptx as ptx;

use super::driver::{Context, cu, sys};
use super::module::{Compiled, Entry, reserve_stack};
use crate::backend::{Program, Variant};
use crate::kernel::Kernel;
use crate::{Error, ErrorKind, Result};

/// The registers that a quarter of a multiprocessor has for each lane, on every GPU since sm_50.
const REGISTERS_PER_LANE: u32 = 512;
/// With no more than this, a multiprocessor runs as many threads as it can.
const FREE_REGISTERS: u32 = 32;
/// A ray's search fits in these. It waits for memory, so more threads are worth spilling what lives
/// across it, unless that is very much.
const TRACING_REGISTERS: u32 = 80;
const MOST_REGISTERS: u32 = 255;
/// What a block can have on every GPU without asking.
const DEFAULT_SHARED_BYTES: usize = 48 << 10;

#[derive(Default)]
pub(super) struct Loader {
    /// By text, since kernels that share a static must share a module.
    pub modules: HashMap<&'static str, Compiled>,
    /// Those of [`Variant::Usual`], by kernel number.
    usual: HashMap<u32, Compiled>,
    /// By kernel number.
    programs: HashMap<(u32, Variant), Program>,
}

impl Loader {
    pub fn load(
        &mut self,
        context: &Arc<Context>,
        kernel: &'static Kernel,
        variant: Variant,
    ) -> Result<Program> {
        if let Some(program) = self.programs.get(&(kernel.number(), variant)) {
            return Ok(program.clone());
        }
        let name = kernel.name();
        let refuse = |why: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Module, format!("kernel `{name}` cannot run on a GPU: {why}"))
        };
        let text = kernel.ptx.map_err(|why| refuse(&why))?;
        let module = ptx::Module::parse(text);
        let kernels = module.kernels().map_err(|error| refuse(&error))?;
        let own = counterpart(kernel, &kernels).map_err(|why| refuse(&why))?;
        let sites = module.sites(own).into_iter().map(|site| catalog::add_site(&site));
        let sites = sites.collect::<Result<Vec<_>, _>>().map_err(|error| refuse(&error))?;

        let filter = Plan::default_filter(&sites);
        let usual = match (variant, kernel.arguments) {
            (Variant::Usual, Some(arguments)) => module.usual(own, filter, &lengths(arguments, 0)),
            _ => None,
        };
        let compiled = match &usual {
            Some(module) => or_make(self.usual.entry(kernel.number()), || {
                compile(context, module, std::slice::from_ref(own), name)
            }),
            None => or_make(self.modules.entry(text), || compile(context, &module, &kernels, name)),
        };
        let entry = compiled?.entry(&own.entry)?;
        match module.unforeseen_stack(own) {
            0 => {}
            more => reserve_stack(context, (entry.stack + more).next_multiple_of(1024))?,
        }
        // Smaller blocks leave fewer registers unused, and larger ones start sooner.
        let block_threads = if entry.registers <= FREE_REGISTERS { 256 } else { 128 };
        let shared_limit = match module.cooperation(own).sized_at_launch {
            true => allow_all_shared(context, &entry)?,
            false => DEFAULT_SHARED_BYTES,
        };
        let program = Program {
            handle: entry.handle as usize,
            filter: usual.is_some().then_some(filter),
            packing: usual.as_ref().unwrap_or(&module).packing(own).into(),
            sites: Some(sites),
            block_threads,
            shared_limit,
        };
        self.programs.insert((kernel.number(), variant), program.clone());
        Ok(program)
    }
}

/// Where arguments that start at `start` have a length that is at most their buffer's bytes.
fn lengths(part: &Part, start: usize) -> Vec<usize> {
    match *part {
        Part::Buffer { element, .. } if element.size > 0 => vec![start + offset_of!(RawSlice, len)],
        Part::Pair { first, rest, offset } => {
            [lengths(first, start), lengths(rest, start + offset)].concat()
        }
        Part::Group { list, .. } => lengths(list, start),
        _ => Vec::new(),
    }
}

/// The module that is known, or else a new one.
pub(super) fn or_make<K>(
    entry: hash_map::Entry<'_, K, Compiled>,
    make: impl FnOnce() -> Result<Compiled>,
) -> Result<&Compiled> {
    Ok(match entry {
        hash_map::Entry::Occupied(known) => known.into_mut(),
        hash_map::Entry::Vacant(unknown) => unknown.insert(make()?),
    })
}

/// Lets an entry's launches have all the shared memory that a block can, and says how much that is.
pub(super) fn allow_all_shared(context: &Context, entry: &Entry) -> Result<usize> {
    use sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN as MOST;
    use sys::CUfunction_attribute::{
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as AT_LAUNCH,
        CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES as STATIC,
    };

    context.enter()?;
    let doing = "cannot raise a kernel's limit of shared memory";
    let (mut device, mut most, mut taken) = (0, 0, 0);
    // SAFETY: the entry's module is alive, and the pointers are to locals.
    unsafe {
        cu!(cuCtxGetDevice(&raw mut device)).check(doing)?;
        cu!(cuDeviceGetAttribute(&raw mut most, MOST, device)).check(doing)?;
        cu!(cuFuncGetAttribute(&raw mut taken, STATIC, entry.handle)).check(doing)?;
        cu!(cuFuncSetAttribute(entry.handle, AT_LAUNCH, most - taken)).check(doing)?;
    }
    Ok(most as usize)
}

/// The GPU's build of a kernel, if it takes the same bytes as the host passes.
fn counterpart<'a>(kernel: &Kernel, kernels: &'a [ptx::Kernel]) -> Result<&'a ptx::Kernel, String> {
    let host = &kernel.signature;
    let found = kernels.iter().find(|found| found.is(host));
    let found = found.ok_or(
        "it is not in the PTX, which holds only what the crate's library compiles for the GPU",
    )?;
    let differs = |&(index, param): &(usize, &ptx::signature::Param<'_>)| {
        found.params.get(index).is_none_or(|&(_, layout)| layout != param.layout)
    };
    match host.params.iter().enumerate().find(differs) {
        Some((_, param)) => Err(format!(
            "its parameter `{}` has one layout on the host and another on the GPU; look for a field \
             or a dependency's feature that only one of the two builds has",
            param.declaration
        )),
        None if found.params.len() != host.params.len() => {
            Err("it has more parameters on the GPU".into())
        }
        // The GPU's build has dropped the bounds checks that its block proves.
        None if found.block != host.block => Err(format!(
            "its block is {:?} on the host and {:?} on the GPU",
            host.block, found.block
        )),
        None => Ok(found),
    }
}

/// Compiles a module so that the panics and prints that its kernels can reach cost no occupancy.
fn compile(
    context: &Arc<Context>,
    module: &ptx::Module,
    kernels: &[ptx::Kernel],
    name: &str,
) -> Result<Compiled> {
    // If the driver rejects this, it says why about the real module below.
    let bare = module.bare(kernels).and_then(|bare| Compiled::new(context, &bare, name).ok());
    let (is_whole, mut fits) = (bare.is_none(), true);
    // The assembler takes a limit as leave to use that many registers, even at the cost of
    // occupancy. So a module with nothing to leave out gets one only if a block would not fit.
    let measured = match bare {
        Some(bare) => bare,
        None => Compiled::new(context, &module.capped(kernels, |_| None), name)?,
    };
    let mut limits = HashMap::new();
    for kernel in kernels {
        let needed = measured.entry(&kernel.entry)?.registers;
        let wanted = match needed {
            TRACING_REGISTERS..=128 if module.prefers_occupancy(kernel) => TRACING_REGISTERS,
            _ => needed,
        };
        let limit = register_limit(wanted, kernel.block.iter().product());
        fits &= limit.is_none_or(|limit| needed <= limit);
        limits.insert(&kernel.entry, limit);
    }
    if is_whole && fits {
        return Ok(measured);
    }
    Compiled::new(context, &module.capped(kernels, |kernel| limits[&kernel.entry]), name)
}

/// The most registers with which as many warps run as with `needed`, and a block still fits.
fn register_limit(needed: u32, block_threads: u32) -> Option<u32> {
    let resident = REGISTERS_PER_LANE / needed.max(FREE_REGISTERS).next_multiple_of(8);
    let warps = resident.max(block_threads.div_ceil(4 * 32));
    Some(REGISTERS_PER_LANE / warps / 8 * 8).filter(|&limit| limit < MOST_REGISTERS)
}

#[cfg(test)]
mod tests {
    use super::register_limit;

    #[test]
    fn the_limit_keeps_occupancy_and_fits_the_block() {
        assert_eq!(register_limit(10, 0), Some(32));
        assert_eq!(register_limit(50, 256), Some(56));
        assert_eq!(register_limit(100, 0), Some(128));
        assert_eq!(register_limit(100, 1024), Some(64));
        assert_eq!(register_limit(200, 512), Some(128));
        assert_eq!(register_limit(200, 0), None);
    }

    #[test]
    fn the_limit_is_below_the_need_only_if_the_block_would_not_fit() {
        for (needed, warps) in (1..=255u32).flat_map(|n| (0..=32u32).map(move |w| (n, w))) {
            let fits = needed.next_multiple_of(8) * warps.div_ceil(4) <= super::REGISTERS_PER_LANE;
            let limit = register_limit(needed, warps * 32);
            assert_eq!(limit.is_none_or(|limit| needed <= limit), fits, "{needed}, {warps}");
        }
    }
}

//! Gets a kernel from its PTX to the GPU: tune it, and compile each form that is asked for.

use std::collections::{HashMap, hash_map};
use std::mem::offset_of;
use std::sync::Arc;

use warpscope_device::__private::{Part, RawSlice};
use warpscope_printer::__private::Plan;
use warpscope_ptx as ptx;

use super::driver::{Context, cu, sys};
use super::module::{Compiled, Entry, reserve_stack};
use super::source::Source;
use crate::backend::{BLOCK_THREADS, Program, Variant};
use crate::kernel::Kernel;
use crate::{CachePreference, Result};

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
    /// The forms other than [`Variant::General`]. This and the rest are by kernel number.
    special: HashMap<(u32, Variant), Compiled>,
    sources: HashMap<u32, Arc<Source>>,
    programs: HashMap<(u32, Variant), Program>,
    preferences: HashMap<u32, CachePreference>,
}

impl Loader {
    pub fn source(&mut self, kernel: &Kernel, capability: (u32, u32)) -> Result<Arc<Source>> {
        let make = || Source::new(kernel, capability).map(Arc::new);
        or_make(self.sources.entry(kernel.number()), make).cloned()
    }

    /// It holds for the kernel's forms that are loaded, and for later ones.
    pub fn prefer(
        &mut self,
        context: &Context,
        kernel: &Kernel,
        preference: CachePreference,
    ) -> Result<()> {
        self.preferences.insert(kernel.number(), preference);
        let mut loaded = self.programs.iter().filter(|((number, _), _)| *number == kernel.number());
        loaded.try_for_each(|(_, program)| prefer(context, program, preference))
    }

    /// The form that is loaded, or else what `make` gives.
    pub fn program(
        &mut self,
        context: &Context,
        (kernel, variant): (&Kernel, Variant),
        make: impl FnOnce(&mut Self) -> Result<Program>,
    ) -> Result<Program> {
        if let Some(program) = self.programs.get(&(kernel.number(), variant)) {
            return Ok(program.clone());
        }
        let program = make(self)?;
        if let Some(&preference) = self.preferences.get(&kernel.number()) {
            prefer(context, &program, preference)?;
        }
        self.programs.insert((kernel.number(), variant), program.clone());
        Ok(program)
    }

    pub fn load(
        &mut self,
        context: &Arc<Context>,
        (kernel, variant): (&Kernel, Variant),
        Source { text, module, kernels, own, sites }: &Source,
    ) -> Result<Program> {
        let name = kernel.name();
        let arguments = kernel.arguments.filter(|_| variant != Variant::General);
        let usual = arguments.and_then(|arguments| {
            let filter = Plan::default_filter(sites);
            module.usual(own, filter, &lengths(arguments, 0), variant == Variant::Filled)
        });
        let compiled = match &usual {
            Some(module) => or_make(self.special.entry((kernel.number(), variant)), || {
                compile(context, module, std::slice::from_ref(own), name)
            }),
            None => or_make(self.modules.entry(text), || compile(context, module, kernels, name)),
        };
        let entry = compiled?.entry(&own.entry)?;
        match module.unforeseen_stack(own) {
            0 => {}
            more => reserve_stack(context, (entry.stack + more).next_multiple_of(1024))?,
        }
        // Smaller blocks leave fewer registers unused, and larger ones start sooner.
        let block_threads = BLOCK_THREADS[usize::from(entry.registers <= FREE_REGISTERS)];
        let shared_limit = match module.cooperation(own).sized_at_launch {
            true => allow_all_shared(context, &entry)?,
            false => DEFAULT_SHARED_BYTES,
        };
        let packing = usual.as_ref().unwrap_or(module).packing(own).into();
        Ok(Program { handle: entry.handle as usize, packing, block_threads, shared_limit })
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

/// The value that is known, or else a new one.
pub(super) fn or_make<K, V>(
    entry: hash_map::Entry<'_, K, V>,
    make: impl FnOnce() -> Result<V>,
) -> Result<&V> {
    Ok(match entry {
        hash_map::Entry::Occupied(known) => known.into_mut(),
        hash_map::Entry::Vacant(unknown) => unknown.insert(make()?),
    })
}

fn prefer(context: &Context, program: &Program, preference: CachePreference) -> Result<()> {
    use sys::CUfunc_cache_enum::*;

    context.enter()?;
    let config = match preference {
        CachePreference::None => CU_FUNC_CACHE_PREFER_NONE,
        CachePreference::Shared => CU_FUNC_CACHE_PREFER_SHARED,
        CachePreference::L1 => CU_FUNC_CACHE_PREFER_L1,
        CachePreference::Equal => CU_FUNC_CACHE_PREFER_EQUAL,
    };
    // SAFETY: the program's module lives as long as the device.
    unsafe { cu!(cuFuncSetCacheConfig(program.handle as _, config)) }
        .check("cannot set a kernel's cache preference")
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

//! Gets a kernel from its PTX to the GPU, in each specialization that is asked for.

use std::borrow::Cow;
use std::collections::{HashMap, hash_map};
use std::mem::offset_of;
use std::sync::Arc;

use warpscope_device::__private::{GlobalValues, Part, RawImage, RawSlice};
use warpscope_printer::__private::Plan;
use warpscope_ptx::{Passes, Specialization};

use super::context::Context;
use super::driver::{cu, sys};
use super::globals::Copies;
use super::module::{Compiled, Entry};
use super::registers;
use super::source::Source;
use super::stack::Stacks;
use crate::backend::{BLOCK_THREADS, Code, Program, Scope, Variant};
use crate::{CachePreference, Result};

/// What a block can have on every GPU without asking.
const DEFAULT_SHARED_BYTES: usize = 48 << 10;

#[derive(Default)]
pub(super) struct Loader {
    stacks: Stacks,
    /// By text, so that specializations that come out the same are compiled once. A module whose
    /// statics kernels change is found by its linked text, and so has only one copy of them.
    pub modules: HashMap<Cow<'static, str>, Compiled>,
    pub copies: Copies,
    /// This and the rest are by kernel number.
    sources: HashMap<u32, Arc<Source>>,
    programs: HashMap<(u32, Variant), Program>,
    preferences: HashMap<u32, CachePreference>,
}

impl Loader {
    pub fn source(
        &mut self,
        kernel: &Code,
        passes: Passes,
        capability: (u32, u32),
    ) -> Result<Arc<Source>> {
        let make = || Source::new(kernel, passes, capability).map(Arc::new);
        or_make(self.sources.entry(kernel.number()), make).cloned()
    }

    /// It holds for the kernel's specializations that are loaded, and for later ones.
    pub fn prefer(
        &mut self,
        context: &Context,
        kernel: &Code,
        preference: CachePreference,
    ) -> Result<()> {
        self.preferences.insert(kernel.number(), preference);
        let mut loaded = self.programs.iter().filter(|((number, _), _)| *number == kernel.number());
        loaded.try_for_each(|(_, program)| prefer(context, program, preference))
    }

    /// The specialization that is loaded, or else what `make` gives.
    pub fn program(
        &mut self,
        context: &Context,
        (kernel, variant): (&Code, Variant),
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
        (kernel, variant): (&Code, Variant),
        source: &Source,
        globals: &GlobalValues,
    ) -> Result<Program> {
        let arguments = kernel.arguments.filter(|_| variant.scope == Scope::Usual);
        let sites = if kernel.is_backward { &[] } else { &source.sites[..] };
        let module = source.module.specialize(Specialization {
            filter: arguments.map(|_| Plan::default_filter(sites)),
            prints_rarely: variant.scope == Scope::Selective,
            short_lengths: &arguments.map(|all| offsets(all, 0, lengths)).unwrap_or_default(),
            extent: variant.extent,
            may_start_early: variant.in_graph && context.programmatic.is_some(),
        });
        let text = module.text(|_| None);
        let key =
            if source.module.is_stateful() { source.text.into() } else { text.clone().into() };
        let compiled = or_make(self.modules.entry(key), || {
            let compiled =
                registers::compile(context, (&module, &text), &source.kernels, kernel.name())?;
            self.stacks.provide(context, &module, &compiled)?;
            self.copies.add(context, (module.module(), &compiled), globals)?;
            Ok(compiled)
        })?;

        let entry = compiled.entry(&source.own.entry)?;
        // Smaller blocks leave fewer registers unused, and larger ones start sooner.
        let block_threads = BLOCK_THREADS[usize::from(entry.registers <= context.free_registers)];
        let shared_limit = if source.cooperation.sized_at_launch {
            allow_all_shared(context, &entry)?
        } else {
            DEFAULT_SHARED_BYTES
        };
        let packing = module.packing(&source.own.entry).unwrap_or_default().into();
        let handles = || kernel.arguments.map(|all| offsets(all, 0, handles)).unwrap_or_default();
        let is_confined = variant.in_graph && source.is_confined(&handles());
        let (handle, waits) = (entry.handle as usize, module.waits());
        Ok(Program { handle, packing, block_threads, shared_limit, waits, is_confined })
    }
}

/// Where arguments that start at `start` have the fields that `pick` finds in each.
fn offsets(part: &Part, start: usize, pick: fn(&Part) -> &'static [usize]) -> Vec<usize> {
    match *part {
        Part::Pair { first, rest, offset } => {
            [offsets(first, start, pick), offsets(rest, start + offset, pick)].concat()
        }
        Part::Group { list, .. } => offsets(list, start, pick),
        _ => pick(part).iter().map(|field| start + field).collect(),
    }
}

/// An argument's length, if that is at most its buffer's bytes.
fn lengths(part: &Part) -> &'static [usize] {
    match part {
        Part::Buffer { element, .. } | Part::Differentiable { element, .. } if element.size > 0 => {
            &[offset_of!(RawSlice, len)]
        }
        _ => &[],
    }
}

/// What leads to an argument's memory.
fn handles(part: &Part) -> &'static [usize] {
    match part {
        Part::Buffer { .. } | Part::Differentiable { .. } => &[offset_of!(RawSlice, address)],
        Part::Image { .. } => &[offset_of!(RawImage, texture), offset_of!(RawImage, surface)],
        _ => &[],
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

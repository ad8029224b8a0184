//! Picks the specialization of a kernel that serves a dispatch, and keeps it for the stream's later ones.

use warpscope_printer::__private::{Outlet, Plan};
use warpscope_ptx::Extent;

use super::{Count, Dispatch, Timeline};
use crate::Result;
use crate::backend::{BLOCK_THREADS, Backend, Grid, Program, Scope, Variant};
use crate::kernel::{Kernel, limits};
use crate::storage::with_room;

/// By kernel number. They hold for one printer.
#[derive(Default)]
pub(crate) struct Programs(Vec<Option<Loaded>>);

struct Loaded {
    plan: Plan,
    /// That of its dispatches whose buffers are short.
    scope: Scope,
    /// See [`Unfinished::note`](super::unfinished::Unfinished::note).
    noted_in: Option<u64>,
    /// By variant.
    loaded: [Option<Specialization>; Variant::COUNT],
}

/// A program, with the size of its last dispatch and the grid for that.
struct Specialization(Program, Option<([u32; 3], Grid)>);

impl Loaded {
    #[cold]
    fn new(backend: &dyn Backend, outlet: &Outlet, kernel: &'static Kernel) -> Result<Self> {
        let sites = if kernel.is_backward { Some(Vec::new()) } else { backend.sites(kernel)? };
        let plan = outlet.plan(kernel.signature.module, kernel.name(), sites.as_deref());
        let has_default_filter = sites.is_some_and(|it| plan.is_always(Plan::default_filter(&it)));
        let scope = match (has_default_filter, plan.is_selective()) {
            (true, _) => Scope::Usual,
            (_, true) => Scope::Selective,
            _ => Scope::General,
        };
        Ok(Self { plan, scope, noted_in: None, loaded: Default::default() })
    }
}

/// Whether every thread that runs is wanted, whichever block the back end picks.
fn fills_its_blocks(Dispatch { call, size, count }: &Dispatch<'_>) -> bool {
    let fills = |threads| Grid::new(*size, None, threads, "").is_ok_and(|it| it.is_filled(*size));
    count.is_none() && call.kernel.block.is_none() && BLOCK_THREADS.into_iter().all(fills)
}

impl Programs {
    #[inline]
    fn of(
        &mut self,
        backend: &dyn Backend,
        outlet: &Outlet,
        kernel: &'static Kernel,
    ) -> Result<&mut Loaded> {
        let number = kernel.number() as usize;
        if self.0.len() <= number {
            self.0.resize_with(number + 1, || None);
        }
        Ok(match &mut self.0[number] {
            Some(known) => known,
            unknown => unknown.insert(Loaded::new(backend, outlet, kernel)?),
        })
    }

    /// Whether the watches of one of these dispatches would fill a sheet.
    pub fn need_sheets<'a>(
        &mut self,
        backend: &dyn Backend,
        outlet: &Outlet,
        mut dispatches: impl Iterator<Item = Dispatch<'a>>,
    ) -> bool {
        outlet.printer().makes_arrays()
            && dispatches.any(|Dispatch { call, size, .. }| {
                self.of(backend, outlet, call.kernel).is_ok_and(|it| it.plan.sheet(size).is_some())
            })
    }

    /// Checks a dispatch that is not empty, and loads the specialization that it needs the first time.
    ///
    /// Only a graph gets [`Extent::Filled`]. Elsewhere the launch hides what that saves, and a new
    /// size should not make the driver compile.
    #[inline]
    pub fn prepare(
        &mut self,
        timeline: &Timeline,
        outlet: &Outlet,
        dispatch @ Dispatch { call, size, .. }: &Dispatch<'_>,
        in_graph: bool,
    ) -> Result<(&Program, &Plan, Grid)> {
        let backend = &*timeline.device.backend;
        let kernel = call.kernel;
        let Loaded { plan, scope, noted_in, loaded } = self.of(backend, outlet, kernel)?;
        let is_short = call.buffers().iter().all(|buffer| buffer.bytes <= u32::MAX as usize);
        let scope = if *scope == Scope::Usual && !is_short { Scope::General } else { *scope };
        let extent = match dispatch.count {
            Some(Count::Threads { .. }) => Extent::Counted,
            _ if scope == Scope::Usual && in_graph && fills_its_blocks(dispatch) => Extent::Filled,
            _ => Extent::Given,
        };
        let variant = Variant { scope, extent, in_graph };
        let Specialization(program, last) = match &mut loaded[variant.index()] {
            Some(known) => known,
            unknown => {
                let program = with_room(|| backend.load(kernel, variant))?;
                // A load takes long enough for most earlier kernels to end.
                if !in_graph && matches!(timeline.queue.is_idle(), Ok(true)) {
                    timeline.unfinished.clear();
                }
                unknown.insert(Specialization(program, None))
            }
        };
        let grid = match *last {
            Some((known, grid)) if known == *size => grid,
            _ => {
                let grid = Grid::new(*size, kernel.block, program.block_threads, kernel.name())?;
                assert!(extent != Extent::Filled || grid.is_filled(*size), "an unforeseen block");
                last.insert((*size, grid)).1
            }
        };
        let direct_size = dispatch.count.is_none().then_some(*size);
        limits::check_cooperation(call, direct_size, program.shared_limit)?;
        timeline.unfinished.note(kernel.name(), noted_in);
        Ok((program, plan, grid))
    }
}

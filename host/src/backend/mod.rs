//! What a back end provides. Everything passed to it is plain data, and has been validated.

mod attributes;
mod code;
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
pub(crate) mod floats;
mod grid;
mod interop;
mod properties;
mod stamp;
mod texels;
mod tool;
mod transfer;

use std::any::Any;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

pub use attributes::{Attributes, CachePreference, Occupancy};
pub use code::Code;
pub(crate) use grid::Grid;
pub(crate) use interop::{GpuInterop, Interop, gpu, needs_gpu};
pub use properties::Properties;
pub(crate) use stamp::{Stamp, host_time};
pub(crate) use texels::{Shape, Texels};
pub(crate) use tool::ToolAtWork;
pub(crate) use transfer::{Place, Transfer, freeze, frozen};
use warpscope_device::__private::Form;
use warpscope_printer::__private::wire::Context;
use warpscope_printer::__private::{Plan, Sequel, Site};
use warpscope_ptx::Extent;

use crate::Result;

/// Every allocation is aligned to this.
pub(crate) const ALIGNMENT: usize = 256;

/// The threads that a back end may want in a block, where the kernel does not say.
pub(crate) const BLOCK_THREADS: [u32; 2] = [128, 256];

/// The most stack that CUDA gives a thread.
pub(crate) const MOST_GPU_STACK: usize = 512 << 10;

/// Bytes that may be padding.
pub(crate) type Bytes = [MaybeUninit<u8>];

pub(crate) trait Backend: Any + Interop + Send + Sync {
    fn name(&self) -> &str;

    fn is_gpu(&self) -> bool;

    /// Device memory of at least one byte.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;

    /// Zeroed host memory that kernels can reach.
    fn allocate_mapped(&self, bytes: usize) -> Result<Box<dyn Mapped>>;

    /// A priority above the highest counts as the highest.
    fn queue(&self, priority: u32) -> Result<Box<dyn Queue>>;

    fn properties(&self) -> &Properties;

    /// An empty graph, unless the back end gains nothing from having a batch's commands together.
    fn graph(&self) -> Option<Box<dyn Graph>> {
        None
    }

    /// A scanner, unless the host can as well look at the memory itself.
    fn scanner(&self) -> Result<Option<Box<dyn Scanner>>> {
        Ok(None)
    }

    /// Queues a stamp, which runs when the queue's work so far has ended. A graph can have stamps
    /// once one has been queued.
    ///
    /// # Safety
    /// Its memory must be aligned, and stay alive until it has run.
    unsafe fn stamp(&self, queue: &dyn Queue, stamp: Stamp) -> Result<()>;

    /// What sums up watches' arrays, if the back end's threads can fill them.
    fn tallier(&self) -> Result<Option<Arc<dyn Tallier>>> {
        Ok(None)
    }

    fn free_memory(&self) -> Result<usize>;

    /// Gives each thread at least this much stack, and says how much it has.
    fn reserve_stack(&self, bytes: usize) -> Result<usize>;

    /// Carries out the steps in order, and waits for them.
    ///
    /// # Safety
    /// Their memory must be alive, nothing else may write what they read or use what they write,
    /// and the sides of a copy must not overlap.
    unsafe fn transfer(&self, steps: &[Transfer]) -> Result<()>;

    fn allocate_texels(&self, shape: Shape) -> Result<Box<dyn Texels>>;

    /// A kernel's prints, if the back end knows them in advance.
    fn sites(&self, _: &'static Code) -> Result<Option<Vec<&'static Site>>> {
        Ok(None)
    }

    fn load(&self, kernel: &'static Code, variant: Variant) -> Result<Program>;
}

/// Its operations are complete when they return. Callers keep them apart from kernels that use it.
pub(crate) trait Memory: Send + Sync {
    fn address(&self) -> u64;

    /// # Safety
    /// The bytes must fit, and nothing else may use the memory meanwhile.
    unsafe fn write(&self, from: &Bytes) -> Result<()>;

    /// # Safety
    /// The memory must be as large as `into`, and nothing may write it meanwhile.
    unsafe fn read(&self, into: &mut Bytes) -> Result<()>;
}

pub(crate) trait Mapped: Send + Sync {
    /// The address that kernels use.
    fn address(&self) -> u64;

    fn host(&self) -> NonNull<u8>;
}

/// Runs work in order.
pub(crate) trait Queue: Any + Send + Sync {
    /// # Safety
    /// The arguments' buffers and the context's channel must stay alive until the kernel has ended,
    /// and no other work may write a buffer that it uses or use one that it writes.
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()>;

    /// Stores `value` at `address` once the work so far has ended.
    ///
    /// # Safety
    /// The address must be that of a `u32` in mapped or device memory that stays alive until then.
    unsafe fn signal(&self, address: u64, value: u32) -> Result<()>;

    /// Makes later work wait for the work so far of another queue, of any device of the same kind.
    fn follow(&self, other: &dyn Queue) -> Result<()>;

    /// # Safety
    /// As for [`Backend::transfer`], until the step has ended.
    unsafe fn transfer(&self, step: Transfer) -> Result<()>;

    /// Marks the end of the work so far. Waiting for it sleeps if `patient`, and else may spin.
    fn mark(&self, patient: bool) -> Result<Box<dyn Mark>>;

    /// Makes later work wait for a mark of the same device.
    fn wait_for_mark(&self, mark: &dyn Mark) -> Result<()>;

    /// Makes later work wait until the word at `address` is at least `value`. Both stay below 2^31.
    ///
    /// # Safety
    /// As for `signal`.
    unsafe fn wait_for_value(&self, address: u64, value: u32) -> Result<()>;

    /// The name of the kernel that is running, if the back end can tell.
    fn running(&self) -> Option<&'static str> {
        None
    }

    fn is_idle(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;

    /// The back end's own queue, if this one only passes its work on to that.
    fn inner(&self) -> Option<&dyn Queue> {
        None
    }
}

impl dyn Queue {
    /// The queue as its back end made it. No other downcast sees through the profiler's.
    pub fn native<Q: Queue>(&self) -> &Q {
        let native: &dyn Any = self.inner().unwrap_or(self);
        native.downcast_ref().expect("a queue of the same back end")
    }
}

/// Work that is cheap to queue again.
pub(crate) trait Graph: Send + Sync {
    /// Whether it should have branches, where the work allows that.
    fn may_overlap(&self) -> bool;

    /// Queues `nodes` on a queue of the same device, reusing what it can of the last launch.
    /// `None` repeats that launch, which must have succeeded.
    ///
    /// # Safety
    /// As for [`Queue::launch`] and [`Queue::transfer`], for each node. The memory of the copies
    /// and fills must also stay allocated until another launch has succeeded or the graph is gone.
    unsafe fn launch(&mut self, queue: &dyn Queue, nodes: Option<&Nodes<'_>>) -> Result<()>;
}

/// What a graph runs.
#[derive(Default)]
pub(crate) struct Nodes<'a> {
    pub nodes: Vec<Node<'a>>,
    /// In the order of the nodes that they lead to.
    pub edges: Vec<Edge>,
}

/// Makes a node wait for an earlier one. Both are named by their indices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Edge {
    pub from: usize,
    pub to: usize,
}

#[cfg_attr(not(feature = "cuda"), expect(dead_code))]
#[derive(Clone)]
pub(crate) enum Node<'a> {
    /// Adds `step` to the `u64` at `address`, and stores the sum at the start of `copies` and at
    /// that place in each further channel there.
    Add {
        address: u64,
        step: u64,
        copies: Range<u64>,
    },
    Stamp(Stamp),
    Transfer(Transfer),
    /// `raw` is the arguments, frozen, and `function`, `packing` and `waits` are from the [`Program`].
    Launch {
        call: Invocation<'a>,
        raw: &'a [u8],
        function: usize,
        packing: Arc<[u16]>,
        waits: bool,
        context: Context,
        grid: Grid,
    },
}

/// Looks for new NaNs or infinities in the device's memory. It may suspect one where there is none.
pub(crate) trait Scanner: Send {
    /// Queues a comparison of the arrays at two addresses: before a dispatch, and after it. Each
    /// has `len` elements, at least one, of a type that holds floats.
    ///
    /// # Safety
    /// As for [`Queue::transfer`], and the scanner must last until the comparison has ended.
    unsafe fn start(
        &mut self,
        queue: &dyn Queue,
        class: floats::Class,
        form: &Form,
        len: usize,
        arrays: [u64; 2],
    ) -> Result<()>;

    /// Whether a comparison since the last call may have found one.
    ///
    /// # Safety
    /// They must all have ended.
    unsafe fn take_suspicion(&mut self) -> bool;
}

/// Writes the tallies of a watch's array, from which the printer makes its summary, and copies its
/// hits if they say anything.
pub(crate) trait Tallier: Send + Sync {
    /// # Safety
    /// The sequel's sheet and its copy must be as for [`Queue::launch`].
    unsafe fn start(&self, queue: &dyn Queue, sequel: &Sequel) -> Result<()>;
}

/// A point in a queue's work.
pub(crate) trait Mark: Any + Send + Sync {
    fn is_reached(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;

    /// The time since another mark of the device, or `None` if that came later. Both are reached.
    fn since(&self, earlier: &dyn Mark) -> Result<Option<Duration>>;
}

/// A kernel that is ready to launch.
#[derive(Clone)]
pub(crate) struct Program {
    /// The back end's own name for it.
    pub handle: usize,
    /// The words of its parameters that are packed, or none if it takes them as they were compiled.
    pub packing: Arc<[u16]>,
    /// One of [`BLOCK_THREADS`].
    pub block_threads: u32,
    /// The most shared memory that one of its blocks can have.
    pub shared_limit: usize,
    /// Whether it waits for the kernel before it, and so can stand behind a programmatic edge.
    pub waits: bool,
    /// Whether it is known to share only its arguments with other kernels, while it prints nothing.
    pub is_confined: bool,
}

/// The dispatches that a program must serve.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub scope: Scope,
    pub extent: Extent,
    pub in_graph: bool,
}

/// What is known of their filters and buffers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    General,
    /// They all have the default filter, and no buffer of 4 GiB.
    Usual,
    /// Only some of their threads, or only some of them, may print.
    Selective,
}

impl Variant {
    pub const USUAL: Self = Self { scope: Scope::Usual, extent: Extent::Given, in_graph: false };
    pub const COUNT: usize = 18;

    /// Below [`Self::COUNT`].
    pub fn index(self) -> usize {
        6 * self.extent as usize + 2 * self.scope as usize + usize::from(self.in_graph)
    }
}

/// A kernel with its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Invocation<'a> {
    pub kernel: &'static Code,
    /// The lowered arguments, which are not necessarily aligned.
    pub raw: &'a Bytes,
    /// The addresses that a linked entry takes as pointers: the read-only ones, then the writable.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub slots: &'a [u64],
    pub shared_bytes: usize,
}

/// What the CPU runs a dispatch inside of. It is given the arguments, and runs the threads.
pub(crate) type Harness = Arc<dyn Fn(&Bytes, &dyn Fn()) + Send + Sync>;

/// The `u32`s that limit the first axes of a dispatch's size, by who reads them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Count {
    /// The device, when the dispatch starts.
    Threads {
        address: u64,
        axes: usize,
    },
    Host {
        address: u64,
        axes: usize,
    },
}

pub(crate) struct Launch<'a> {
    pub call: Invocation<'a>,
    pub program: &'a Program,
    pub plan: &'a Plan,
    pub context: Context,
    /// In threads. If they read a count, the most that may run.
    pub size: [u32; 3],
    pub count: Option<Count>,
    pub grid: Grid,
    pub harness: Option<Harness>,
}

pub(crate) fn bytes_of<T>(values: &[T]) -> &Bytes {
    // SAFETY: any memory can be read as bytes that may be uninitialized.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

pub(crate) fn bytes_of_mut<T>(values: &mut [MaybeUninit<T>]) -> &mut Bytes {
    // SAFETY: any bytes can be written to values that may be uninitialized.
    unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
}

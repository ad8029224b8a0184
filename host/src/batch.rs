//! Commands that are recorded once and replayed many times.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use warpscope_device::Value;

use crate::backend::Graph;
use crate::call::Binding;
use crate::copy::Move;
use crate::dispatch::{Count, Dispatch};
use crate::relaunch::Launched;
use crate::storage::Storage;
use crate::transfer::frozen;
use crate::{Buffer, Call, Device, Result, Size, handle};

/// Dispatches, copies and fills that [`Stream::replay`](crate::Stream::replay) queues all at once,
/// on a GPU as a CUDA graph.
///
/// It does not borrow its buffers, so the program can use them between replays. For new
/// arguments, [`clear`](Self::clear) it and record again: the graph is kept, and only the
/// dispatches that differ are updated.
///
/// ```
/// # mod kernels {
/// # use warpscope::device::prelude::*;
/// # #[kernel]
/// # pub fn add(values: SliceMut<u32>, step: u32) {
/// #     values.update(dispatch_id().x as usize, |value| *value += step);
/// # }
/// # }
/// # fn main() -> warpscope::Result<()> {
/// # let device = warpscope::Device::cpu()?;
/// let (stream, mut batch, mut values) = (device.stream()?, device.batch(), device.buffer(2)?);
/// for step in [1, 10] {
///     batch.clear();
///     for _ in 0..3 {
///         batch.dispatch(2, kernels::add(&mut values, step))?;
///     }
///     stream.replay(&mut batch)?;
/// }
/// assert_eq!(values.to_vec()?, [33, 33]);
/// # Ok(())
/// # }
/// ```
pub struct Batch {
    /// Declared first, so that it is dropped before the memory and the modules that it names.
    pub(crate) graph: Option<Box<dyn Graph>>,
    /// What the graph names, which may be more than the commands do.
    pub(crate) in_graph: Vec<Arc<Storage>>,
    pub(crate) commands: Vec<Command>,
    /// How many of the dispatches a replay has checked.
    pub(crate) checked: usize,
    pub(crate) launched: Option<Launched>,
    /// By the storage's own address.
    pub(crate) uses: BTreeMap<usize, Use>,
    /// The host must act between two commands, so they cannot be a graph.
    pub(crate) needs_host: bool,
    pub(crate) device: Arc<handle::Shared>,
}

pub(crate) enum Command {
    /// With the arguments' bytes in a form that can be compared.
    Dispatch(Dispatch<'static>, Box<[u8]>),
    Move(Move),
}

pub(crate) struct Use {
    pub storage: Arc<Storage>,
    pub read: bool,
    pub written: bool,
}

impl Device {
    /// An empty batch for this device's streams.
    pub fn batch(&self) -> Batch {
        Batch {
            graph: self.shared.backend.graph(),
            in_graph: Vec::new(),
            commands: Vec::new(),
            checked: 0,
            launched: None,
            uses: BTreeMap::new(),
            needs_host: false,
            device: self.shared.clone(),
        }
    }
}

impl Batch {
    /// Records a [`Stream::dispatch`](crate::Stream::dispatch).
    pub fn dispatch(&mut self, size: impl Size, call: Call<'_>) -> Result<()> {
        self.push_dispatch(Dispatch::threads(size, call)?)
    }

    /// Records a [`Stream::dispatch_blocks`](crate::Stream::dispatch_blocks).
    pub fn dispatch_blocks(&mut self, blocks: impl Size, call: Call<'_>) -> Result<()> {
        self.push_dispatch(Dispatch::blocks(blocks, call)?)
    }

    /// Records a [`Stream::dispatch_indirect`](crate::Stream::dispatch_indirect).
    pub fn dispatch_indirect(
        &mut self,
        count: &Buffer<u32>,
        most: impl Size,
        call: Call<'_>,
    ) -> Result<()> {
        self.push_dispatch(Dispatch::indirect(&self.device, count, most, call)?)
    }

    /// Records a [`Stream::copy`](crate::Stream::copy).
    pub fn copy<T: Value>(&mut self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<()> {
        self.push_move(Move::copy(from, to)?)
    }

    /// Records a [`Stream::fill`](crate::Stream::fill).
    pub fn fill<T: Value>(&mut self, buffer: &mut Buffer<T>, value: T) -> Result<()> {
        self.push_move(Move::fill(buffer, value))
    }

    /// Forgets the commands. Replays that are queued already are not affected.
    pub fn clear(&mut self) {
        self.commands.clear();
        self.checked = 0;
        self.launched = None;
        self.uses.clear();
        self.needs_host = false;
    }

    fn push_dispatch(&mut self, Dispatch { call, size, count }: Dispatch<'_>) -> Result<()> {
        if count.is_none() {
            crate::interop::check(call.kernel, size, &*self.device.backend)?;
        }
        self.note(&call.buffers, format_args!("kernel `{}`", call.kernel.name()))?;
        self.needs_host |= matches!(count, Some(Count::Host { .. }));
        let raw = frozen(&call.raw);
        // SAFETY: its storages are marked as aliased, and a replay takes the turn at them and
        // refuses those whose owners are gone.
        let call = unsafe { call.unbound() };
        self.commands.push(Command::Dispatch(Dispatch { call, size, count }, raw));
        Ok(())
    }

    fn push_move(&mut self, command: Move) -> Result<()> {
        self.note(&command.buffers, Move::NAME)?;
        self.commands.push(Command::Move(command));
        Ok(())
    }

    fn note(&mut self, buffers: &[Binding], what: impl fmt::Display) -> Result<()> {
        self.device.check_buffers(buffers, &what)?;
        Binding::check_overlap(buffers, what)?;
        for Binding { storage, writable, .. } in buffers {
            storage.turnstile.set_aliased();
            let unused = || Use { storage: storage.clone(), read: false, written: false };
            let used = self.uses.entry(Arc::as_ptr(storage).addr()).or_insert_with(unused);
            used.read |= !writable;
            used.written |= writable;
            self.needs_host |= used.read && used.written && storage.can_tear();
        }
        Ok(())
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Batch({} commands)", self.commands.len())
    }
}

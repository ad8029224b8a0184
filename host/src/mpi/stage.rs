//! The memory that MPI reads and writes, which is never a buffer's own.
//!
//! A stream copies between a buffer and a stage like any other command. So no stream waits for a
//! message, and no call of the driver can be blocked by another rank.

use std::sync::{Arc, Mutex, Weak};

use warpscope_printer::__private::lock;

use super::part::Part;
use crate::Result;
use crate::backend::{Bytes, Mapped, Mark, Memory, Place, Queue, Transfer};
use crate::kernel::Binding;
use crate::storage::{DeviceState, Turn, with_room};
use crate::stream::Timeline;

/// A stream keeps at most so many stages, of so many bytes in all, for later messages.
const SPARE_BYTES: usize = 256 << 20;
const SPARE_STAGES: usize = 256;

/// A stream's stages.
pub(super) struct Dock {
    pub stream: Weak<Timeline>,
    device: Arc<DeviceState>,
    /// Copies to and from pinned memory beside the stream's kernels, unless MPI needs none.
    side: Option<Box<dyn Queue>>,
    /// The oldest first.
    spare: Mutex<Vec<Room>>,
}

struct Room {
    memory: Box<dyn Memory>,
    pinned: Option<Box<dyn Mapped>>,
    capacity: usize,
    /// The end of the last copy that uses it.
    last_use: Mutex<Option<Box<dyn Mark>>>,
}

/// Room for one message that is not empty.
pub(super) struct Stage {
    /// It is taken by the drop.
    room: Option<Room>,
    pub bytes: usize,
    dock: Arc<Dock>,
}

impl Dock {
    pub fn new(stream: &Arc<Timeline>, needs_host: bool) -> Result<Arc<Self>> {
        let side = needs_host.then(|| stream.device.backend.queue(0)).transpose()?;
        let (stream, device) = (Arc::downgrade(stream), stream.device.clone());
        Ok(Arc::new(Self { stream, device, side, spare: Mutex::default() }))
    }

    pub fn stage(self: &Arc<Self>, bytes: usize) -> Result<Option<Arc<Stage>>> {
        if bytes == 0 {
            return Ok(None);
        }
        // A few sizes serve messages whose lengths vary, and waste at most an eighth.
        let capacity = bytes.next_multiple_of((bytes.next_power_of_two() / 16).max(4096));
        let mut spare = lock(&self.spare);
        let room = match spare.iter().position(|room| room.capacity == capacity) {
            Some(index) => spare.remove(index),
            None => self.allocate(capacity).or_else(|_| {
                spare.clear();
                self.allocate(capacity)
            })?,
        };
        Ok(Some(Arc::new(Stage { room: Some(room), bytes, dock: self.clone() })))
    }

    fn allocate(&self, capacity: usize) -> Result<Room> {
        let backend = &self.device.backend;
        Ok(Room {
            memory: with_room(|| backend.allocate(capacity))?,
            pinned: self.side.as_ref().map(|_| backend.allocate_mapped(capacity)).transpose()?,
            capacity,
            last_use: Mutex::default(),
        })
    }
}

impl Room {
    fn wait(&self) -> Result<()> {
        lock(&self.last_use).as_ref().map_or(Ok(()), |mark| mark.wait())
    }

    /// Queues copies, and notes their end.
    fn using(&self, queue: &dyn Queue, copy: impl FnOnce() -> Result<()>) -> Result<()> {
        // Without a mark, nothing later would wait for them.
        let end = copy().and_then(|()| queue.mark(false)).inspect_err(|_| _ = queue.wait())?;
        *lock(&self.last_use) = Some(end);
        Ok(())
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        // A wait fails only if the device has, and then no copy runs.
        _ = self.wait();
    }
}

impl Stage {
    fn room(&self) -> &Room {
        self.room.as_ref().expect("only the drop takes it")
    }

    pub fn address_for_mpi(&self) -> u64 {
        let Room { memory, pinned, .. } = self.room();
        pinned
            .as_ref()
            .map_or(memory.address(), |pinned| Place::host(pinned.host().as_ptr()).address)
    }

    /// Waits until MPI may use it.
    pub fn wait(&self) -> Result<()> {
        self.dock.device.tell(self.room().wait())
    }

    /// Queues a copy of `from`, which has as many bytes, on the dock's stream.
    pub fn load(&self, stream: &Arc<Timeline>, from: &Part<'_>) -> Result<()> {
        let (room, queue) = (self.room(), &*stream.queue);
        let own = Place::packed(room.memory.address(), from.extent);
        let step = Transfer::Copy { from: from.place, to: own, extent: from.extent };
        // A load that was never sent may still be on its way to the host.
        lock(&room.last_use).iter().try_for_each(|mark| queue.wait_for_mark(&**mark))?;
        // SAFETY: the step stays inside the part and the room, whose earlier uses come before it.
        room.using(queue, || unsafe { transfer(stream, from.binding, step) })?;
        let Some(side) = &self.dock.side else { return Ok(()) };
        let step = Transfer::linear(own, self.on_host(), self.bytes).expect("it is not empty");
        // SAFETY: as above.
        room.using(&**side, || side.follow(queue).and_then(|()| unsafe { side.transfer(step) }))
    }

    /// Queues a copy to `to`, which has as many bytes, of what MPI has left here.
    pub fn unload(&self, stream: &Arc<Timeline>, to: &Part<'_>) -> Result<()> {
        let (room, queue) = (self.room(), &*stream.queue);
        let own = Place::packed(room.memory.address(), to.extent);
        if let Some(side) = &self.dock.side {
            let step = Transfer::linear(self.on_host(), own, self.bytes).expect("it is not empty");
            // SAFETY: the step stays inside the room, whose earlier uses have ended.
            room.using(&**side, || unsafe { side.transfer(step) })?;
            queue.follow(&**side)?;
        }
        let step = Transfer::Copy { from: own, to: to.place, extent: to.extent };
        // SAFETY: the step stays inside the part and the room. The elements are of the part's type,
        // and were valid in the sender's buffer.
        room.using(queue, || unsafe { transfer(stream, to.binding, step) })
    }

    /// What it holds, once it has been unloaded.
    pub fn read(&self) -> Result<Box<Bytes>> {
        let mut bytes = Box::new_uninit_slice(self.bytes);
        // SAFETY: the memory is large enough, and its copies have ended.
        self.wait().and_then(|()| unsafe { self.room().memory.read(&mut bytes) }).map(|()| bytes)
    }

    fn on_host(&self) -> Place {
        Place { on_host: true, ..Place::device(self.address_for_mpi()) }
    }
}

/// Queues a step after the uses of a buffer that it would race with.
///
/// # Safety
/// As for [`Queue::transfer`], for all memory but the buffer's, which is of the stream's device.
unsafe fn transfer(stream: &Arc<Timeline>, buffer: Binding<'_>, step: Transfer) -> Result<()> {
    let storage = buffer.storage();
    let _turn = Turn::take([storage]);
    if buffer.writable {
        // It may have been computed from what this rank has sent.
        storage.history.note_foreign_write();
    }
    let _state = lock(&stream.state);
    // SAFETY: the caller's promise, and the buffer's memory outlasts this stream's work on it.
    let queued = storage
        .acquire(stream, buffer.writable)
        .and_then(|()| unsafe { stream.queue.transfer(step) });
    stream.device.tell(queued)
}

impl Drop for Stage {
    fn drop(&mut self) {
        let spare = &mut *lock(&self.dock.spare);
        spare.extend(self.room.take());
        let bytes = |rooms: &[Room]| rooms.iter().map(|room| room.capacity).sum::<usize>();
        while spare.len() > SPARE_STAGES || bytes(spare) > SPARE_BYTES {
            spare.remove(0);
        }
    }
}

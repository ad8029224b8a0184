//! Keeps the memory of dropped buffers for new ones, so that neither a drop nor an allocation waits
//! for a stream.
//!
//! No lock of the pool's is held while it queues work, waits or frees.

mod large;
mod loans;
mod small;

use std::sync::{Arc, Mutex, Weak};

use warpscope_printer::__private::lock;

pub(crate) use self::loans::{Lender, Loan};
use crate::backend::{Backend, Mapped, Mark, Memory, Queue};
use crate::{ErrorKind, Properties, Result};

/// The most that a GPU's pool keeps, unless that is more than an eighth of its memory.
const MOST_ON_GPU: usize = 1 << 30;
const MOST_ON_CPU: usize = 256 << 20;
const MOST_PINNED: usize = 512 << 20;

/// Those of all devices, since several can share one GPU.
static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());

/// The end of the work that uses some memory.
pub(super) type Marks = Vec<Box<dyn Mark>>;

pub(crate) struct Pool {
    small: small::Slabs,
    large: large::Shelf,
    /// For the arrays of watches whose dispatches are queued.
    pub sheets: Arc<Lender<dyn Memory>>,
    /// For their copies on the host.
    pub pinned: Arc<Lender<dyn Mapped>>,
}

pub(super) enum Block {
    Small(small::Cell),
    Large(large::Allocation),
}

/// The work that a new buffer can put up with on its memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Idle,
    /// The buffer's first use will follow it.
    InOrder,
    /// The same for one command's scratch memory. That soon comes back, so the block may be much larger.
    Scratch,
}

/// What a block's last buffer has left.
#[derive(Default)]
pub(super) struct Past {
    pub marks: Marks,
    /// It is idle, and holds zeros.
    pub is_zero: bool,
}

impl Block {
    pub fn address(&self) -> u64 {
        match self {
            Self::Small(cell) => cell.address,
            Self::Large(allocation) => allocation.memory.address(),
        }
    }
}

impl Pool {
    pub(super) fn new(device: &Properties) -> Arc<Self> {
        let most = match (device.compute_capability, device.memory) {
            (Some(_), Some(memory)) => MOST_ON_GPU.min(memory / 8),
            _ => MOST_ON_CPU,
        };
        let (small, large) = (small::Slabs::new(most / 4), large::Shelf::new(most - most / 4));
        let (sheets, pinned) = (Lender::new(most / 2), Lender::new(MOST_PINNED));
        let pool = Arc::new(Self { small, large, sheets, pinned });
        let mut pools = lock(&POOLS);
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&pool));
        pool
    }

    pub(super) fn take(
        &self,
        backend: &dyn Backend,
        bytes: usize,
        need: Need,
    ) -> Result<(Block, Past)> {
        let allocate = |bytes| with_room(|| backend.allocate(bytes));
        if bytes <= small::LARGEST {
            let (cell, is_zero) = self.small.take(bytes, allocate)?;
            return Ok((Block::Small(cell), Past { is_zero, ..Past::default() }));
        }
        let (allocation, marks) = match self.large.take(bytes, need) {
            Some(kept) => kept,
            None => (large::Allocation { memory: allocate(bytes)?, bytes }, Marks::new()),
        };
        Ok((Block::Large(allocation), Past { marks, ..Past::default() }))
    }

    /// Takes back a block that `queues` and the work before `marks` may still use. If that is more
    /// than the pool keeps, it calls `before_waiting`, waits and frees.
    pub(super) fn give(
        &self,
        (block, is_scratch): (Block, bool),
        queues: &[Arc<dyn Queue>],
        mut marks: Marks,
        before_waiting: impl FnOnce(),
    ) {
        match block {
            Block::Small(cell) => {
                if self.small.give(cell, queues) {
                    before_waiting();
                    self.small.release();
                }
            }
            Block::Large(allocation) => {
                marks.extend(queues.iter().filter_map(|queue| end_of(&**queue)));
                let surplus = self.large.give(allocation, marks, is_scratch);
                if !surplus.is_empty() {
                    before_waiting();
                    surplus.into_iter().for_each(large::Kept::free);
                }
            }
        }
    }

    /// Notes a synchronize. Large scratch memory that no command has used since the one before goes
    /// under the limit, if the device is idle, so that a free waits for nothing.
    pub(super) fn age(&self, is_idle: impl FnOnce() -> bool) {
        if self.large.age() && is_idle() {
            self.large.end_reserve().into_iter().for_each(large::Kept::free);
        }
    }

    /// Frees all that no buffer has, once the work on it has ended. It says whether there was any.
    pub fn release(&self) -> bool {
        self.small.release() | self.large.release() | self.sheets.release() | self.pinned.release()
    }

    /// The device's bytes that [`Self::release`] would free.
    pub fn spare_bytes(&self) -> usize {
        self.small.spare_bytes() + self.large.bytes() + self.sheets.idle_bytes()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // A stream that was being dropped may have been given cells to zero after its last wait.
        self.release();
    }
}

/// Does something that needs memory. If there is too little, it empties the pools and tries again.
#[inline(always)]
pub(crate) fn with_room<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    match attempt() {
        Err(error) if error.kind() == ErrorKind::OutOfMemory && release_all() => attempt(),
        result => result,
    }
}

#[cold]
fn release_all() -> bool {
    let pools: Vec<_> = lock(&POOLS).iter().filter_map(Weak::upgrade).collect();
    pools.iter().filter(|pool| pool.release()).count() > 0
}

/// The end of a queue's work so far, or `None` if that has ended.
fn end_of(queue: &dyn Queue) -> Option<Box<dyn Mark>> {
    if is_idle(queue) {
        return None;
    }
    queue.mark(false).inspect_err(|_| _ = queue.wait()).ok()
}

// These three fail only if the device has, and then nothing runs. Its streams report that.

fn is_idle(queue: &dyn Queue) -> bool {
    queue.is_idle().unwrap_or(true)
}

fn have_ended(marks: &Marks) -> bool {
    marks.iter().all(|mark| mark.is_reached().unwrap_or(true))
}

fn wait_for(marks: &Marks) {
    marks.iter().for_each(|mark| _ = mark.wait());
}

type Allocated = Result<Box<dyn Memory>>;

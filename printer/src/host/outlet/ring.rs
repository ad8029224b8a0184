//! The reader's view of a ring and its control block. All of the host's `unsafe` on them is here.

use core::ptr::NonNull;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};
use std::hash::{BuildHasher, RandomState};

use crate::host::record::chunk::prefetch_line;
use crate::wire::{Channel, Control, Header, PanicAnnex, PanicReport, UNIT};

/// How long a writer waits for a tail that stands still, before it gives up if it may. Without a
/// watchdog it may only if the reader then finds an unfinished chunk there, and it has waited again.
const PATIENCE_NS: u64 = 1_500_000_000;
/// The same under a watchdog. With the time that the reader may spend spilling, it is well under 2 s.
const WATCHDOG_PATIENCE_NS: u64 = 750_000_000;
/// Each header says where the next is, so the reader guesses where the one this far ahead is.
const HEADERS_AHEAD: u64 = 16;

/// How many bytes of mapped memory a ring of this capacity needs.
pub const fn mapped_size(capacity: usize) -> usize {
    PanicAnnex::offset(capacity) + size_of::<PanicAnnex>()
}

pub(crate) struct Ring {
    control: NonNull<Control>,
    capacity: u64,
    salt: u64,
    tail: u64,
    /// Every writer of a chunk before this position has ended.
    ended_before: u64,
    pub has_watchdog: bool,
}

// SAFETY: the memory belongs to no thread, and reading chunks takes `&mut self`.
unsafe impl Send for Ring {}

impl Ring {
    /// # Safety
    /// `memory` must be [`mapped_size`] initialized bytes, aligned to 64, that outlive the ring
    /// and that only writers of its [`Self::channel`] touch meanwhile.
    pub unsafe fn new(memory: NonNull<u8>, capacity: usize, has_watchdog: bool) -> Self {
        let control = memory.cast::<Control>();
        // SAFETY: no writer knows the channel yet. Stale chunks have stamps of another salt.
        unsafe { control.write_bytes(0, 1) };
        let salt = RandomState::new().hash_one(memory) | 1 << 63;
        let capacity = capacity as u64;
        let ring = Self { control, capacity, salt, tail: 0, ended_before: 0, has_watchdog };
        ring.publish_tail(false);
        ring
    }

    fn publish_tail(&self, is_blocked: bool) {
        let leave = if is_blocked || self.has_watchdog { Control::MAY_GIVE_UP } else { 0 };
        self.shared(core::mem::offset_of!(Control, tail)).store(self.tail | leave, Release);
    }

    /// The first state of the writers, which know the memory by `address`.
    pub fn channel(&self, address: u64) -> Channel {
        let patience = if self.has_watchdog { WATCHDOG_PATIENCE_NS } else { PATIENCE_NS };
        Channel::new(address, self.capacity, self.salt, patience)
    }

    pub fn tail(&self) -> u64 {
        self.tail
    }

    fn shared(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: callers pass the aligned offset of a word that writers only store whole.
        unsafe { AtomicU64::from_ptr(self.control.as_ptr().byte_add(offset).cast()) }
    }

    fn offset(&self, position: u64) -> usize {
        size_of::<Control>() + (position & (self.capacity - 1)) as usize
    }

    fn address(&self, position: u64) -> *const u32 {
        self.control.as_ptr().wrapping_byte_add(self.offset(position)).cast()
    }

    /// The bytes of the chunk at a position, if it is complete.
    fn chunk_at(&self, position: u64) -> Option<u64> {
        if self.shared(self.offset(position)).load(Acquire) != Header::stamp(position, self.salt) {
            return None;
        }
        // SAFETY: the stamp shows that the chunk is complete, and no writer touches it until the
        // tail has passed it.
        let header = unsafe { core::slice::from_raw_parts(self.address(position), Header::WORDS) };
        Some(Header::decode(header)?.chunk_words() as u64 * 4)
            .filter(|&size| size <= self.capacity / 2)
    }

    /// The complete chunks that lie end to end from the tail on, until they have `enough` words.
    fn run(&self, enough: usize) -> &[u32] {
        let (mut end, wrap) = (self.tail, (self.tail + 1).next_multiple_of(self.capacity));
        while end < wrap.min(self.tail + 4 * enough as u64)
            && let Some(size) = self.chunk_at(end)
        {
            prefetch_line(self.address(end + HEADERS_AHEAD * size));
            end += size;
        }
        // SAFETY: as in `chunk_at`. The last starts inside the capacity and takes at most half as
        // much, so it ends inside the memory.
        unsafe {
            core::slice::from_raw_parts(self.address(self.tail), (end - self.tail) as usize / 4)
        }
    }

    /// Appends complete chunks to `batch` until it holds `enough` words, and frees their room.
    pub fn read(&mut self, batch: &mut std::vec::Vec<u32>, enough: usize) {
        let before = self.tail;
        while batch.len() < enough {
            self.tail += match self.run(enough - batch.len()) {
                [] if self.tail < self.ended_before => UNIT as u64,
                [] => break,
                run => {
                    batch.extend_from_slice(run);
                    run.len() as u64 * 4
                }
            };
        }
        if self.tail != before {
            self.publish_tail(false);
        } else if batch.is_empty() && self.is_full() {
            // The first chunk's writer has died, or waits for room itself in a type's formatting
            // code that prints. Only the others' giving up can end this.
            self.publish_tail(true);
        }
    }

    /// Whether a writer has long been waiting for the tail to move from where it is.
    fn is_full(&self) -> bool {
        self.shared(core::mem::offset_of!(Control, stuck)).load(Acquire) == self.tail + 1
    }

    /// Lets reading pass the chunks before `head` that are not complete. For when no writer runs:
    /// a thread that panics in a type's formatting code can leave such a chunk.
    pub fn abandon_before(&mut self, head: u64) {
        self.ended_before = head;
    }

    /// Moves to the next complete chunk, if there is one. For when the writers are dead.
    pub fn skip_hole(&mut self) -> bool {
        let mut ahead = (self.tail..self.tail + self.capacity).step_by(UNIT);
        let found = ahead.find(|&position| self.chunk_at(position).is_some());
        self.tail = found.unwrap_or(self.tail);
        found.is_some()
    }

    /// At least how many records the writers have given up on.
    pub fn lost(&self) -> u64 {
        self.shared(core::mem::offset_of!(Control, lost)).load(Acquire)
    }

    pub fn ended(&self) -> u32 {
        // SAFETY: the field is aligned and is only stored whole.
        unsafe { AtomicU32::from_ptr(&raw mut (*self.control.as_ptr()).ended) }.load(Acquire)
    }

    pub fn panic_state(&self) -> u64 {
        self.shared(core::mem::offset_of!(Control, panic.state)).load(Acquire)
    }

    /// The dispatch of the panic report, once that has a state.
    pub fn panic_dispatch(&self) -> u64 {
        self.shared(core::mem::offset_of!(Control, panic.dispatch)).load(Acquire)
    }

    /// The panic report. Its state must be complete, or the writers must have ended.
    pub fn panic(&self) -> PanicReport {
        // SAFETY: every bit pattern is a report, and nobody writes it any more.
        unsafe { (&raw const (*self.control.as_ptr()).panic).read_volatile() }
    }

    /// The raw values of the panic's message, on the terms of [`Self::panic`].
    pub fn panic_annex(&self) -> &PanicAnnex {
        let offset = PanicAnnex::offset(self.capacity as usize);
        // SAFETY: it is inside the memory, every bit pattern is one, and nobody writes it again
        // before `clear_trouble`, which ends this borrow.
        unsafe { self.control.byte_add(offset).cast().as_ref() }
    }

    /// Clears the panic report and the count of losses, while no writer runs.
    pub fn clear_trouble(&mut self) {
        self.shared(core::mem::offset_of!(Control, panic.state)).store(0, Release);
        self.shared(core::mem::offset_of!(Control, lost)).store(0, Release);
    }
}

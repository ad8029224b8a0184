//! The CPU back end's memory.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::machine::could_hold;
use crate::backend::{ALIGNMENT, Bytes, Mapped, Memory, Place, Transfer};
use crate::{Error, ErrorKind, Result};

/// Zeroed memory. It is aligned by hand, because the allocator zeroes lazily only what needs no
/// unusual alignment.
pub(crate) struct Allocation {
    block: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it is plain memory, and the users of `Memory` keep their accesses apart.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub fn new(bytes: usize) -> Result<Self> {
        let layout = Layout::from_size_align(bytes.saturating_add(ALIGNMENT), 1).ok();
        let made = layout.filter(|_| could_hold(bytes)).and_then(|layout| {
            // SAFETY: the layout is not empty.
            let block = NonNull::new(unsafe { alloc_zeroed(layout) })?;
            Some(Self { block, layout })
        });
        made.ok_or_else(|| {
            Error::new(
                ErrorKind::OutOfMemory,
                format!("out of memory: cannot allocate {bytes} bytes on the CPU"),
            )
        })
    }

    fn start(&self) -> NonNull<u8> {
        // SAFETY: the block has `ALIGNMENT` bytes to spare.
        unsafe { self.block.add(self.block.addr().get().wrapping_neg() % ALIGNMENT) }
    }
}

impl Memory for Allocation {
    fn address(&self) -> u64 {
        self.start().as_ptr().expose_provenance() as u64
    }

    unsafe fn write(&self, from: &Bytes) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.start().as_ptr().copy_from_nonoverlapping(from.as_ptr().cast(), from.len()) };
        Ok(())
    }

    unsafe fn read(&self, into: &mut Bytes) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.start().as_ptr().copy_to_nonoverlapping(into.as_mut_ptr().cast(), into.len())
        };
        Ok(())
    }
}

impl Mapped for Allocation {
    fn address(&self) -> u64 {
        Memory::address(self)
    }

    fn host(&self) -> NonNull<u8> {
        self.start()
    }
}

/// # Safety
/// As for [`Backend::transfer`](crate::backend::Backend::transfer).
pub(super) unsafe fn transfer(step: Transfer) {
    match step {
        Transfer::Copy { from, to, extent: [bytes, rows, layers] } => {
            for (layer, row) in (0..layers).flat_map(|z| (0..rows).map(move |y| (z, y))) {
                let start = |Place { address, pitch, .. }| {
                    (address as usize + (layer * pitch[1] + row) * pitch[0]) as *mut u8
                };
                // SAFETY: the caller's promise.
                unsafe { start(from).copy_to_nonoverlapping(start(to), bytes) };
            }
        }
        // SAFETY: the caller's promise.
        Transfer::Set { address, word, unit, count } => unsafe {
            match unit {
                1 => set(address, word[0], count),
                2 => set(address, [word[0], word[1]], count),
                _ => set(address, word, count),
            }
        },
    }
}

/// # Safety
/// The memory must be valid for writes, and nothing else may use it meanwhile.
unsafe fn set<T: Copy>(address: u64, value: T, count: usize) {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(address as *mut _, count) }
        .fill(MaybeUninit::new(value));
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this layout.
        unsafe { dealloc(self.block.as_ptr(), self.layout) };
    }
}

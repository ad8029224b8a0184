//! Memory without a type, which a tape keeps alive.

use std::sync::Arc;

use crate::backend::{Bytes, Texels};
use crate::kernel::{Binding, Bindings, Kernel};
use crate::storage::{DeviceState, Need, Storage};
use crate::{Buffer, Call, Commands, Result, Storable};

/// It has no owner whose drop would keep a batch from using it, unless it is a user's.
#[derive(Clone)]
pub(super) struct Memory {
    pub storage: Arc<Storage>,
    pub address: u64,
    pub bytes: usize,
}

impl Memory {
    pub fn unfilled(device: &Arc<DeviceState>, bytes: usize) -> Result<Self> {
        Ok(Self::of(Buffer::unfilled(device, bytes.div_ceil(4), Need::InOrder)?.binding(true))
            .part(0, bytes))
    }

    pub fn of(binding: Binding<'_>) -> Self {
        Self { storage: binding.storage().share(), address: binding.address, bytes: binding.bytes }
    }

    pub fn part(&self, start: usize, end: usize) -> Self {
        assert!(start <= end && end <= self.bytes);
        Self { address: self.address + start as u64, bytes: end - start, ..self.clone() }
    }

    pub fn binding(&self, writable: bool) -> Binding<'_> {
        Binding::new(&self.storage, self.address, self.bytes, writable)
    }

    /// A buffer of numbers over the same bytes.
    pub fn buffer<T: Storable>(&self) -> Buffer<T> {
        Buffer::view(self.storage.clone(), self.address, self.bytes / size_of::<T>())
    }

    pub fn copy_to(&self, to: &Self, on: &impl Commands) -> Result<()> {
        on.copy::<u8>(&self.buffer(), &mut to.buffer())
    }

    pub fn clear(&self, on: &impl Commands) -> Result<()> {
        on.fill(&mut self.buffer(), 0u32)
    }
}

/// A call of a kernel that takes no pointer parameters.
///
/// # Safety
/// `raw` must be the kernel's arguments, which reach no memory but `buffers`.
pub(super) unsafe fn call<'a>(
    kernel: &'static Kernel,
    raw: &Bytes,
    buffers: impl IntoIterator<Item = Binding<'a>>,
) -> Call<'a> {
    let mut bindings = Bindings::default();
    bindings.without_slots(|bindings| buffers.into_iter().for_each(|buffer| bindings.push(buffer)));
    // SAFETY: the caller's promise. The call borrows the buffers, and gets its arguments next.
    let mut call = unsafe { Call::new(kernel, (), &mut bindings) };
    call.raw = raw.into();
    call
}

/// An image or a part of a bindless array. Its address is in no argument, so a copy could not
/// stand in for it: the tape keeps the original, and refuses to run backwards if that has changed.
pub(super) struct Original {
    pub memory: Memory,
    version: u64,
    texels: Option<Arc<dyn Texels>>,
}

impl Original {
    pub fn new(binding: Binding<'_>) -> Self {
        let storage = binding.storage();
        storage.turnstile.set_aliased();
        let texels = storage.texels.get().and_then(|texels| texels.upgrade());
        Self { memory: Memory::of(binding), version: storage.history.version(), texels }
    }

    pub fn has_changed(&self) -> bool {
        self.memory.storage.history.version() != self.version
    }
}

impl Drop for Original {
    fn drop(&mut self) {
        // The image's own drop came too early to wait for a backward pass.
        if self.texels.is_some() && self.memory.storage.is_retired() {
            self.memory.storage.wait_to_free();
        }
    }
}

//! A typed array in a device's memory.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::backend::{ALIGNMENT, Bytes, Place, Transfer, bytes_of, bytes_of_mut};
use crate::kernel::Binding;
use crate::storage::{DeviceState, Need, Storage, Turn};
use crate::{Error, ErrorKind, Result, Storable};

/// An array of values in a device's memory.
///
/// Its elements are [`Value`](crate::device::Value)s or `bytemuck::Pod`.
///
/// A kernel takes `&buffer` as a `&[T]` and `&mut buffer` as a `SliceMut<T>`. Uses on different
/// streams run in the order in which they were dispatched, unless both only read. Dropping a
/// buffer does not wait for them: its memory serves another once their work on it has ended.
#[repr(C)]
pub struct Buffer<T> {
    pub(crate) storage: Arc<Storage>,
    /// That of the first element, which in a view lies anywhere in the storage.
    pub(crate) address: u64,
    len: usize,
    is_view: bool,
    elements: PhantomData<T>,
}

impl<T: Storable> Buffer<T> {
    const ELEMENT: TypeId = TypeId::of::<T>();

    pub(crate) fn filled(device: &Arc<DeviceState>, value: T, len: usize) -> Result<Self> {
        let (bytes, value) = (bytes_for::<T>(len)?, [value]);
        let storage =
            Storage::filled(device, Self::ELEMENT, bytes, Some(bytes_of(&value)), Need::InOrder)?;
        Ok(Self::owning(storage, len))
    }

    pub(crate) fn holding(device: &Arc<DeviceState>, values: &[T]) -> Result<Self> {
        bytes_for::<T>(values.len())?;
        Ok(Self::owning(Storage::holding(device, Self::ELEMENT, bytes_of(values))?, values.len()))
    }

    /// `len` elements of another library's. The address is `None` if they have no bytes.
    pub(crate) fn lent(device: &Arc<DeviceState>, address: Option<u64>, len: usize) -> Self {
        let storage = match address {
            Some(address) => Storage::lent(device, Self::ELEMENT, (address, len * size_of::<T>())),
            None => Storage::empty(device, Some(Self::ELEMENT)),
        };
        Self::owning(storage, len)
    }

    fn owning(storage: Arc<Storage>, len: usize) -> Self {
        Self { address: storage.address, storage, len, is_view: false, elements: PhantomData }
    }

    #[inline]
    pub(crate) fn binding(&self, writable: bool) -> Binding<'_> {
        Binding::new(&self.storage, self.address, self.bytes(), writable)
    }

    /// Another buffer for some of the same elements.
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        let address = self.address + (range.start * size_of::<T>()) as u64;
        Self::view(self.storage.clone(), address, range.len())
    }

    /// A buffer for elements that lie inside a storage, which it does not own.
    pub(crate) fn view(storage: Arc<Storage>, address: u64, len: usize) -> Self {
        Self { storage, address, len, is_view: true, elements: PhantomData }
    }

    /// A view of the first bytes as `len` elements of another type.
    ///
    /// # Safety
    /// The bytes must be valid as whichever type they are read as.
    #[cfg(feature = "algorithms")]
    pub(crate) unsafe fn cast<U: Storable>(&self, len: usize) -> Buffer<U> {
        let alignment = warpscope_device::__private::element_alignment::<U>();
        let bytes = len * size_of::<U>();
        assert!(
            bytes <= self.bytes() && (bytes == 0 || self.address.is_multiple_of(alignment as u64))
        );
        let address = if bytes == 0 { ALIGNMENT as u64 } else { self.address };
        Buffer::view(self.storage.clone(), address, len)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(crate) fn place(&self) -> Place {
        Place::device(self.address)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Downloads the elements.
    ///
    /// First it synchronizes the streams that have used the buffer, so their output is delivered
    /// and a kernel's panic is an `Err`. A second call then gives the elements as they were left.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let _turn = self.storage.host_read()?;
        // SAFETY: the writers have ended, `&self` and the turn keep new ones out, and the copy
        // fills the room.
        unsafe {
            download(&self.storage, self.len, |room| {
                self.copy(self.place(), Place::host(room.as_mut_ptr()))
            })
        }
    }

    /// Downloads the elements into a slice of the same length, like [`Self::to_vec`].
    pub fn copy_to(&self, values: &mut [T]) -> Result<()> {
        self.check_len(values.len())?;
        if self.storage.can_tear() {
            values.copy_from_slice(&self.to_vec()?);
            return Ok(());
        }
        let _turn = self.storage.host_read()?;
        // SAFETY: as in `to_vec`. The type does not tear, so only valid values are written.
        unsafe { self.copy(self.place(), Place::host(values.as_mut_ptr())) }
    }

    /// Uploads a slice of the same length, once the kernels that use the buffer have ended.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        self.check_len(values.len())?;
        let _turn = self.storage.host_write()?;
        self.storage.note_overwrite(self.bytes(), None);
        // SAFETY: the kernels have ended, and `&mut self` and the turn keep new ones out.
        unsafe { self.copy(Place::host(values.as_ptr()), self.place()) }
    }

    /// Copies a buffer of the same length, which may be on any device, and waits for the copy.
    ///
    /// It synchronizes the streams that have used `from`, as a download does. Between devices of
    /// one kind, [`Stream::copy`](crate::Stream::copy) waits for nothing.
    pub fn copy_from_buffer(&mut self, from: &Self) -> Result<()> {
        check_lengths(from.len, self.len)?;
        if from.storage.can_tear() || Arc::ptr_eq(&from.storage, &self.storage) {
            return self.copy_from(&from.to_vec()?);
        }
        from.storage.synchronize()?;
        let _turn = Turn::take([&*from.storage, &*self.storage]);
        from.storage.wait().and(self.storage.wait())?;
        self.storage.note_overwrite(self.bytes(), Some(&from.storage));
        let (source, target) = (&from.storage.device, &self.storage.device);
        let step = Transfer::linear(from.place(), self.place(), self.bytes());
        let step = step.map(|step| source.route_to(target, step)).transpose()?;
        // SAFETY: the kernels on both have ended, and the borrows and the turn keep new ones out.
        unsafe { source.mover_to(target).backend.transfer(step.as_slice()) }
    }

    /// Sets every element, once the kernels that use the buffer have ended.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let steps = Transfer::fill(self.address, self.bytes(), bytes_of(&[value]));
        let _turn = self.storage.host_write()?;
        self.storage.note_overwrite(self.bytes(), None);
        // SAFETY: as in `copy_from`.
        unsafe { self.storage.device.backend.transfer(&steps) }
    }

    /// Copies as many bytes as the buffer has.
    ///
    /// # Safety
    /// As for [`Backend::transfer`](crate::backend::Backend::transfer).
    unsafe fn copy(&self, from: Place, to: Place) -> Result<()> {
        let step = Transfer::linear(from, to, self.bytes());
        // SAFETY: the caller's promise.
        unsafe { self.storage.device.backend.transfer(step.as_slice()) }
    }

    fn check_len(&self, len: usize) -> Result<()> {
        match len == self.len {
            true => Ok(()),
            false => Err(Error::invalid(format!(
                "the slice has {len} elements and the buffer has {}",
                self.len
            ))),
        }
    }
}

impl Buffer<u32> {
    /// Words that hold whatever their memory held before.
    pub(crate) fn unfilled(device: &Arc<DeviceState>, len: usize, need: Need) -> Result<Self> {
        let storage = Storage::filled(device, Self::ELEMENT, bytes_for::<u32>(len)?, None, need)?;
        storage.is_scratch.store(true, Relaxed);
        Ok(Self::owning(storage, len))
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if !self.is_view {
            self.storage.retire();
        }
    }
}

pub(crate) fn bytes_for<T>(len: usize) -> Result<usize> {
    const {
        assert!(
            align_of::<T>() <= ALIGNMENT,
            "a buffer's elements are aligned to at most 256 bytes"
        )
    };
    let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
    bytes.ok_or_else(|| {
        let element = size_of::<T>();
        let message = format!("out of memory: no device holds {len} elements of {element} bytes");
        Error::new(ErrorKind::OutOfMemory, message)
    })
}

pub(crate) fn check_lengths(from: usize, to: usize) -> Result<()> {
    match from == to {
        true => Ok(()),
        false => Err(Error::invalid(format!(
            "cannot copy {from} elements to {to}: both sides must be as long, so take a `slice` of the longer"
        ))),
    }
}

/// # Safety
/// `read` must fill its room from the storage, which holds `T`s, or fail.
pub(crate) unsafe fn download<T: Storable>(
    storage: &Storage,
    len: usize,
    read: impl FnOnce(&mut Bytes) -> Result<()>,
) -> Result<Vec<T>> {
    let mut values: Vec<T> = Vec::new();
    values.try_reserve_exact(len).map_err(|error| {
        Error::caused(
            ErrorKind::OutOfMemory,
            format_args!("out of host memory for {len} elements"),
            error,
        )
    })?;
    let room = &mut values.spare_capacity_mut()[..len];
    // SAFETY: the caller's promise. Every element is read, and repaired if it may be torn.
    unsafe {
        read(bytes_of_mut(room))?;
        if let Some(repair) = storage.element_repair::<T>() {
            room.iter_mut().for_each(|element| repair(element.as_mut_ptr().cast()));
        }
        values.set_len(len);
    }
    Ok(values)
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>({} elements)", std::any::type_name::<T>(), self.len)
    }
}

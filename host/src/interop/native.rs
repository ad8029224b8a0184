//! Handles that go to other libraries, and handles that come from them.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use warpscope_device::__private::element_alignment;
use warpscope_device::Value;

use super::{gpu, needs_gpu};
use crate::buffer::{bytes_for, repair};
use crate::storage::Storage;
use crate::timeline::Timeline;
use crate::turn::Turn;
use crate::{Buffer, Device, Error, ErrorKind, Result, Stream};

impl Device {
    /// The device's `CUcontext`, which lives as long as the device or anything made from it.
    ///
    /// Unless the device came from [`Self::wrap_context`], it is the GPU's primary context, which
    /// CUDA's runtime API and libraries use too. On the CPU it is an `Err`.
    pub fn native_context(&self) -> Result<*mut c_void> {
        Ok(gpu(&*self.shared.backend, "a native context")?.context())
    }

    /// A device that works in another library's `CUcontext`, and never destroys it.
    ///
    /// # Safety
    /// The context must be null, which is an `Err`, or outlive the device and everything made
    /// from it.
    pub unsafe fn wrap_context(context: *mut c_void) -> Result<Self> {
        if context.is_null() {
            return Err(Error::new(ErrorKind::NoDevice, "cannot wrap a null context"));
        }
        std::cfg_select! {
            // SAFETY: the caller's promise.
            feature = "cuda" => { Self::new(unsafe { crate::cuda::Gpu::wrap(context) }?) }
            _ => {
                let message = "cannot wrap a context: warpscope was built without its `cuda` feature";
                Err(Error::new(ErrorKind::NoDevice, message))
            }
        }
    }

    /// A stream that queues its work on another library's `CUstream` or `cudaStream_t`, and never
    /// destroys that. Null is CUDA's default stream. On the CPU it is an `Err`.
    ///
    /// # Safety
    /// The native stream must outlive the result and everything made from it.
    pub unsafe fn wrap_stream(&self, stream: *mut c_void) -> Result<Stream> {
        let gpu = gpu(&*self.shared.backend, "wrapping a native stream")?;
        // SAFETY: the caller's promise.
        let queue = unsafe { gpu.wrap_queue(stream) }?;
        Stream::new(self.shared.clone(), self.printer.clone(), queue)
    }

    /// A buffer over `len` elements of another library's memory, which it never frees. On a GPU
    /// that is memory which the GPU can reach, aligned as CUDA's own vectors are: to the largest
    /// power of 2, up to 16, that divides an element's size. On the CPU it is ordinary memory.
    ///
    /// # Safety
    /// The memory must hold `len` valid elements and outlive the buffer and its views.
    /// Meanwhile, anything else may use it only through [`Stream::lend`], or while the buffer has
    /// no work in flight.
    pub unsafe fn wrap_buffer<T: Value>(&self, start: *mut T, len: usize) -> Result<Buffer<T>> {
        let refuse = |why: &str| {
            let element = std::any::type_name::<T>();
            Error::invalid(format!("cannot wrap {len} elements of `{element}` at {start:p}: {why}"))
        };
        let bytes = bytes_for::<T>(len).map_err(|_| refuse("no memory is that large"))?;
        let alignment = if self.is_gpu() { element_alignment::<T>() } else { align_of::<T>() };
        let memory = match bytes {
            0 => None,
            _ if !start.addr().is_multiple_of(alignment) => {
                return Err(refuse(&format!(
                    "the address is misaligned, and must be a multiple of {alignment}"
                )));
            }
            _ => {
                let start =
                    NonNull::new(start.cast()).ok_or_else(|| refuse("the address is null"))?;
                // SAFETY: the caller's promise.
                Some(unsafe { self.shared.backend.wrap_memory(start, bytes) }?)
            }
        };
        let storage = Storage::of(&self.shared, memory, bytes, T::TEARS.then_some(repair::<T>));
        Ok(Buffer::owning(storage, len))
    }
}

impl Stream {
    /// Lets another library work on this stream and on buffers, in order with the dispatches.
    ///
    /// `work` asks its argument for the handles and pointers. What it queues on the native stream
    /// is then ordered like a dispatch that takes those buffers. On a GPU, the device's context is
    /// current when `work` starts. On the CPU, the pointers are ready to use until `work` returns.
    /// Meanwhile, no other thread may reach those buffers through a batch or another view.
    ///
    /// ```
    /// # use warpscope::prelude::*;
    /// # fn main() -> warpscope::Result<()> {
    /// let device = Device::cpu()?;
    /// let mut values = device.buffer_from(&[3, 1, 2])?;
    /// device.stream()?.lend(|native| {
    ///     let start = native.write(&mut values)?;
    ///     // SAFETY: on the CPU, this is the buffer's ordinary memory.
    ///     unsafe { std::slice::from_raw_parts_mut(start, 3) }.sort();
    ///     Ok(())
    /// })?;
    /// assert_eq!(values.to_vec()?, [1, 2, 3]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn lend<'a, R>(&'a self, work: impl FnOnce(&Native<'a>) -> Result<R>) -> Result<R> {
        let timeline = &self.timeline;
        let gpu = timeline.device.backend.gpu();
        let stream = gpu.map(|gpu| gpu.enter(&*timeline.queue)).transpose()?;
        work(&Native { timeline, stream, borrows: PhantomData })
    }
}

/// The native side of a stream, during [`Stream::lend`]. The buffers that it hands out stay
/// borrowed until that returns.
///
/// ```compile_fail,E0502
/// # use warpscope::prelude::*;
/// # fn misuse(stream: &Stream, mut values: Buffer<u32>) -> warpscope::Result<Vec<u32>> {
/// stream.lend(|native| {
///     native.write(&mut values)?;
///     values.to_vec()
/// })
/// # }
/// ```
pub struct Native<'a> {
    timeline: &'a Arc<Timeline>,
    stream: Option<*mut c_void>,
    /// Invariant, so that a borrow cannot end before the work has been queued.
    borrows: PhantomData<fn(&'a ()) -> &'a ()>,
}

impl<'a> Native<'a> {
    /// The `CUstream`, which is also a `cudaStream_t` and lives as long as the [`Stream`]. On the
    /// CPU it is an `Err`.
    pub fn stream(&self) -> Result<*mut c_void> {
        self.stream.ok_or_else(|| needs_gpu("a native stream"))
    }

    /// The address of a buffer that the work only reads.
    pub fn read<T: Value>(&self, buffer: &'a Buffer<T>) -> Result<*const T> {
        self.acquire(&buffer.storage, false).map(|()| buffer.address as _)
    }

    /// The address of a buffer that the work may read and write. It must write only valid values.
    pub fn write<T: Value>(&self, buffer: &'a mut Buffer<T>) -> Result<*mut T> {
        self.acquire(&buffer.storage, true).map(|()| buffer.address as _)
    }

    fn acquire(&self, storage: &Arc<Storage>, writable: bool) -> Result<()> {
        if !Arc::ptr_eq(&storage.device, &self.timeline.device) {
            return Err(Error::invalid("cannot lend a buffer of another device than the stream's"));
        }
        // Not held for the whole of the work, which may dispatch.
        let turn = Turn::take([storage]);
        storage.acquire(self.timeline, writable)?;
        drop(turn);
        if self.stream.is_none() {
            self.timeline.wait()?;
        }
        Ok(())
    }
}

impl fmt::Debug for Native<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Native").field("stream", &self.stream).finish_non_exhaustive()
    }
}

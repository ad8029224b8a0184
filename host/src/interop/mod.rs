//! What reaches past buffers and dispatches: other libraries' handles, other compilers' PTX, and
//! a module's globals and attributes.

mod arguments;
mod attributes;
mod global;
mod native;
mod ptx;

use std::ffi::c_void;
use std::ptr::NonNull;

pub use arguments::Arguments;
pub use attributes::{Attributes, CachePreference, Occupancy};
pub use global::Symbol;
pub use native::Native;
pub use ptx::Ptx;
pub(crate) use ptx::check;
use warpscope_device::__private::GlobalValues;

use crate::backend::{Backend, Memory, Program, Queue};
use crate::kernel::Kernel;
use crate::{Error, Result};

/// What every back end provides for this.
pub(crate) trait Interop {
    fn gpu(&self) -> Option<&dyn GpuInterop>;

    /// Memory that is not freed when it is dropped.
    ///
    /// # Safety
    /// As for `Device::wrap_buffer`.
    unsafe fn wrap_memory(&self, start: NonNull<u8>, bytes: usize) -> Result<Box<dyn Memory>>;

    fn globals(&self) -> &GlobalValues;

    /// Brings the loaded modules' copies of a global up to date with `globals`.
    fn publish_global(&self, id: u64) -> Result<()>;
}

/// What only a GPU has.
pub(crate) trait GpuInterop {
    fn context(&self) -> *mut c_void;

    /// Makes the context current on the calling thread, and gives the queue's stream.
    fn enter(&self, queue: &dyn Queue) -> Result<*mut c_void>;

    /// # Safety
    /// As for `Device::wrap_stream`.
    unsafe fn wrap_queue(&self, stream: *mut c_void) -> Result<Box<dyn Queue>>;

    fn attributes(&self, program: &Program) -> Result<Attributes>;

    fn occupancy(&self, program: &Program, threads: u32, shared_bytes: usize) -> Result<Occupancy>;

    fn set_cache_preference(&self, kernel: &Kernel, preference: CachePreference) -> Result<()>;

    /// Loads PTX from elsewhere, and gives the memory of one of its variables, which has `bytes`.
    fn variable(&self, ptx: &'static str, name: &str, bytes: usize) -> Result<Box<dyn Memory>>;
}

/// The back end as a GPU, or an error that says `what` needs one.
fn gpu<'a>(backend: &'a dyn Backend, what: &str) -> Result<&'a dyn GpuInterop> {
    backend.gpu().ok_or_else(|| needs_gpu(what))
}

pub(crate) fn needs_gpu(what: &str) -> Error {
    Error::invalid(format!("{what} needs a GPU, and this device is the CPU"))
}

//! Calls into the CUDA driver, through cust's raw bindings.
//!
//! cust's own wrappers drop stream flags and have no JIT log. And its result type is a Rust enum
//! that lacks the codes of newer drivers, so results are received here as plain integers.

use std::ffi::{CStr, c_char};
use std::hint::black_box;
use std::mem::transmute;
use std::ptr::null;

pub(super) use cust::sys;

use crate::{Error, ErrorKind, Result};

/// A driver function's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub(super) struct Status(u32);

/// A driver function that takes the tuple `A`.
pub(super) trait Function<A> {
    /// # Safety
    /// The arguments must be as the function's documentation demands.
    unsafe fn status(self, arguments: A) -> Status;
}

macro_rules! functions {
    () => { functions!(@with); };
    ($first:ident $($rest:ident)*) => {
        functions!(@with $first $($rest)*);
        functions!($($rest)*);
    };
    (@with $($each:ident)*) => {
        impl<$($each),*> Function<($($each,)*)> for unsafe extern "C" fn($($each),*) -> sys::CUresult {
            #[inline(always)]
            #[allow(non_snake_case)]
            unsafe fn status(self, ($($each,)*): ($($each,)*)) -> Status {
                // SAFETY: in C the result is an int. `black_box` hides the declaration, and with
                // it the enum's range, from the optimizer.
                unsafe {
                    let plain = transmute::<Self, unsafe extern "C" fn($($each),*) -> u32>(black_box(self));
                    Status(plain($($each),*))
                }
            }
        }
    };
}

functions!(A B C D E F G H I J K);

/// Calls a driver function and gives its [`Status`]. It needs an `unsafe` block.
macro_rules! cu {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let function: unsafe extern "C" fn($(cu!(@type $argument)),*) -> _ =
            $crate::cuda::driver::sys::$name;
        $crate::cuda::driver::Function::status(function, ($($argument,)*))
    }};
    (@type $argument:expr) => { _ };
}
pub(super) use cu;

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const STUB_LIBRARY: Self = Self(34);
    pub const NOT_FOUND: Self = Self(500);
    pub const NOT_READY: Self = Self(600);

    /// An error that starts with `doing`, unless the call succeeded.
    #[inline]
    pub fn check(self, doing: impl std::fmt::Display) -> Result<()> {
        match self {
            Self::SUCCESS => Ok(()),
            Self::OUT_OF_MEMORY => {
                Err(Error::new(ErrorKind::OutOfMemory, format!("{doing}: {self}")))
            }
            _ => Err(Error::new(ErrorKind::Driver, format!("{doing}: {self}"))),
        }
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        type Declared = unsafe extern "C" fn(sys::CUresult, *mut *const c_char) -> sys::CUresult;
        type Plain = unsafe extern "C" fn(u32, *mut *const c_char) -> u32;
        let mut text = null();
        // SAFETY: as in `Function::status`. The driver gives a static string or leaves it null.
        let text = unsafe {
            transmute::<Declared, Plain>(black_box(sys::cuGetErrorString))(self.0, &raw mut text);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
        };
        let unknown = if *self == Self::STUB_LIBRARY {
            "libcuda is a stub, not a driver"
        } else {
            "unknown error"
        };
        write!(f, "{} (CUDA error {})", text.as_deref().unwrap_or(unknown), self.0)
    }
}

/// A device's primary context, which other CUDA libraries in the process share, or a borrowed one.
pub(super) struct Context {
    pub device: sys::CUdevice,
    pub handle: sys::CUcontext,
    retained: bool,
    pub name: String,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn new(index: usize) -> Result<Self> {
        let missing = |why: String| Error::new(ErrorKind::NoDevice, why);
        let (mut count, mut device, mut handle) = (0, 0, std::ptr::null_mut());
        let mut name = [0u8; 256];
        // SAFETY: every pointer is to a local of the right type and size.
        unsafe {
            let started = cu!(cuInit(0)).check("there is no usable GPU");
            started.map_err(|error| missing(error.to_string()))?;
            cu!(cuDeviceGetCount(&raw mut count)).check("cannot count the GPUs")?;
            if index >= count as usize {
                return Err(missing(format!(
                    "there is no GPU {index}: this machine has {count}, numbered from 0"
                )));
            }
            let opening = format!("cannot open GPU {index}");
            cu!(cuDeviceGet(&raw mut device, index as i32)).check(&opening)?;
            cu!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, device)).check(&opening)?;
            cu!(cuDevicePrimaryCtxRetain(&raw mut handle, device)).check(&opening)?;
        }
        Ok(Self { device, handle, retained: true, name: text_in(&name) })
    }

    /// # Safety
    /// `handle` must be a context that outlives the result.
    pub unsafe fn wrap(handle: sys::CUcontext) -> Result<Self> {
        let (doing, mut device, mut name) = ("cannot wrap a context", 0, [0u8; 256]);
        // SAFETY: the caller's promise, and every pointer is to a local of the right type and size.
        unsafe {
            cu!(cuCtxSetCurrent(handle)).check(doing)?;
            cu!(cuCtxGetDevice(&raw mut device)).check(doing)?;
            cu!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, device)).check(doing)?;
        }
        Ok(Self { device, handle, retained: false, name: text_in(&name) })
    }

    /// Makes this the calling thread's context, as every other call needs.
    #[inline]
    pub fn enter(&self) -> Result<()> {
        let mut current = std::ptr::null_mut();
        // SAFETY: the pointer is to a local, and the context is retained or borrowed.
        unsafe {
            // Asking is cheaper than setting.
            if cu!(cuCtxGetCurrent(&raw mut current)) == Status::SUCCESS && current == self.handle {
                return Ok(());
            }
            cu!(cuCtxSetCurrent(self.handle)).check("cannot use the GPU")
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.retained {
            return;
        }
        // SAFETY: everything made in the context holds it, and so is gone.
        _ = unsafe { cu!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}

/// The text that the driver wrote to a buffer.
pub(super) fn text_in(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().trim().into()
}

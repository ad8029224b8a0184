//! Atomics on the CPU. Each function needs a valid, aligned address.

use core::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::types::update;

macro_rules! forward {
    ($ty:ident, $atomic:ident: $($name:ident($($operand:ident)?) $(-> $result:ident)?;)*) => {$(
        #[inline(always)]
        pub unsafe fn $name(at: *mut $ty, $($operand: $ty)?) $(-> $result)? {
            // SAFETY: the caller vouches for the address.
            unsafe { $atomic::from_ptr(at) }.$name($($operand,)? Relaxed)
        }
    )*};
}

macro_rules! integers {
    ($($ty:ident: $atomic:ident;)*) => {$(
        pub mod $ty {
            use core::sync::atomic::$atomic;

            use super::Relaxed;

            forward! { $ty, $atomic:
                load() -> $ty;
                store(value);
                swap(value) -> $ty;
                fetch_add(value) -> $ty;
                fetch_min(value) -> $ty;
                fetch_max(value) -> $ty;
                fetch_and(value) -> $ty;
                fetch_or(value) -> $ty;
                fetch_xor(value) -> $ty;
            }

            #[inline(always)]
            pub unsafe fn compare_and_swap(at: *mut $ty, current: $ty, new: $ty) -> $ty {
                // SAFETY: the caller vouches for the address.
                let atomic = unsafe { $atomic::from_ptr(at) };
                atomic.compare_exchange(current, new, Relaxed, Relaxed).unwrap_or_else(|found| found)
            }
        }
    )*};
}

integers! {
    u32: AtomicU32;
    i32: AtomicI32;
    u64: AtomicU64;
    i64: AtomicI64;
}

#[inline(always)]
pub unsafe fn add_f32(at: *mut f32, value: f32) -> f32 {
    // SAFETY: the caller vouches for the address.
    unsafe { update(at, |old| Some(old + value)) }
}

#[inline(always)]
pub unsafe fn add_f64(at: *mut f64, value: f64) -> f64 {
    // SAFETY: the caller vouches for the address.
    unsafe { update(at, |old| Some(old + value)) }
}

#[inline(always)]
pub fn fence() {
    core::sync::atomic::fence(AcqRel);
    crate::observe::cpu::with_observer(|observer| observer.fence());
}

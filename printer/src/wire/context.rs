//! The hidden parameter of every kernel.

use warpscope_ptx::descriptor::Hash;

use crate::Level;
use crate::level::WATCH;

/// The dispatch number of a launch by another library.
#[cfg(not(target_os = "cuda"))]
pub const NO_DISPATCH: u64 = u64::MAX;

/// The top two bits of a dispatch number that counts from [`Channel::batch_start`](super::Channel).
pub const IN_BATCH: u64 = 1 << 62;

/// What a dispatch tells its threads besides the kernel's arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Context {
    /// The address of the stream's [`Channel`](super::Channel).
    pub channel: u64,
    /// The dispatch's number.
    pub dispatch: u64,
    /// The host's number for the kernel.
    pub kernel: u32,
    /// The multiplier for `class_bit`.
    pub seed: u32,
    /// One bit for each class of call sites that may print.
    pub sites: u64,
    /// How many threads run along each axis.
    pub size: [u32; 3],
    /// The lowest thread that may print.
    pub first: [u32; 3],
    /// How far past `first` the highest one is.
    pub span: [u32; 3],
    /// A thread whose x is below this is inside `size` on every axis. 0 is always right.
    pub sure_width: u32,
}

const _: () = assert!(core::mem::offset_of!(Context, seed) == warpscope_ptx::SEED_OFFSET);
const _: () = assert!(core::mem::offset_of!(Context, sites) == warpscope_ptx::SITE_MASK_OFFSET);
const _: () = assert!(core::mem::offset_of!(Context, size) == warpscope_ptx::SIZE_OFFSET);
const _: () =
    assert!(core::mem::offset_of!(Context, sure_width) == warpscope_ptx::SURE_WIDTH_OFFSET);

/// Prints of one level and module are a class, since no filter tells them apart, and so are
/// watches of one name.
pub const fn site_class(level: Option<Level>, module: &str, watch: Option<&str>) -> u32 {
    let hash = match (level, watch) {
        (_, Some(name)) => Hash::EMPTY.byte(WATCH).bytes(name.as_bytes()).finish(),
        (Some(level), _) => Hash::EMPTY.byte(level as u8).bytes(module.as_bytes()).finish(),
        _ => Hash::EMPTY.finish(),
    };
    (hash ^ hash >> 32) as u32 | 1
}

/// A class's bit in [`Context::sites`]. The host picks a seed under which no class that prints
/// shares a bit with one that does not, so the test needs no table in memory.
#[inline(always)]
pub const fn class_bit(class: u32, seed: u32) -> u64 {
    1u64.wrapping_shl(class.wrapping_mul(seed) >> 26)
}

//! What the CPU back end has to offer.

use std::sync::LazyLock;

use warpscope_abi::shared::RESERVED_BYTES;

use crate::{Error, ErrorKind, Properties, Result};

pub(crate) fn properties() -> Properties {
    Properties {
        id: "cpu".into(),
        name: "CPU".into(),
        compute_capability: None,
        memory: memory().map(|memory| memory.total),
        processors: std::thread::available_parallelism().map_or(1, |count| count.get() as u32),
        warp_size: 32,
        max_block_threads: 1024,
        max_shared_memory: super::SHARED_BYTES - RESERVED_BYTES,
        has_watchdog: false,
    }
}

pub(super) fn free_memory() -> Result<usize> {
    let unknown = || Error::new(ErrorKind::Driver, "this system does not tell its free memory");
    memory().map(|memory| memory.free).ok_or_else(unknown)
}

/// A system that overcommits would grant more, and kill the process once that is written.
pub(super) fn could_hold(bytes: usize) -> bool {
    static MOST: LazyLock<Option<usize>> =
        LazyLock::new(|| memory().map(|memory| memory.with_swap));
    MOST.is_none_or(|most| bytes <= most)
}

/// The machine's, in bytes.
struct Memory {
    total: usize,
    free: usize,
    with_swap: usize,
}

#[cfg(not(windows))]
fn memory() -> Option<Memory> {
    let text = std::fs::read_to_string("/proc/meminfo").ok()?;
    let figure = |name| {
        let figure = text.lines().find_map(|line| line.strip_prefix(name))?;
        figure.trim().strip_suffix(" kB")?.parse::<usize>().ok()?.checked_mul(1024)
    };
    let (total, swap) = (figure("MemTotal:")?, figure("SwapTotal:")?);
    Some(Memory { total, free: figure("MemAvailable:")?, with_swap: total + swap })
}

#[cfg(windows)]
fn memory() -> Option<Memory> {
    use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

    // SAFETY: zeros are such a struct, and it holds its own size, as the call demands.
    let status = unsafe {
        let bytes = size_of::<MEMORYSTATUSEX>() as u32;
        let mut status = MEMORYSTATUSEX { dwLength: bytes, ..std::mem::zeroed() };
        (GlobalMemoryStatusEx(&raw mut status) != 0).then_some(status)?
    };
    let (total, free) = (status.ullTotalPhys as usize, status.ullAvailPhys as usize);
    // Its page file grows, and it promises no memory that it lacks.
    Some(Memory { total, free, with_swap: usize::MAX })
}

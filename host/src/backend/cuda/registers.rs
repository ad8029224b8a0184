//! Compiles a module so that the panics and prints that its kernels can reach cost no occupancy.

use std::collections::HashMap;
use std::sync::Arc;

use warpscope_ptx::Specialized;
use warpscope_ptx::descriptors::Kernel;

use super::context::Context;
use super::module::{Compiled, Options};
use crate::Result;

/// The registers that a quarter of a multiprocessor has for each lane, on every GPU since sm_50.
const REGISTERS_PER_LANE: u32 = 512;
const MOST_REGISTERS: u32 = 255;

/// `text` is the module's, without limits. `name` is for errors.
pub(super) fn compile(
    context: &Arc<Context>,
    (module, text): (&Specialized, &str),
    kernels: &[Kernel],
    name: &str,
) -> Result<Compiled> {
    let options =
        Options { is_quick: module.is_quick(), has_lines: !module.module().files.is_empty() };
    let compile = |text: &str| Compiled::new(context, text, options, name);
    // If the driver rejects this, it says why about the real module below.
    let bare = module.bare_text().and_then(|bare| compile(&bare).ok());
    let (is_whole, mut fits) = (bare.is_none(), true);
    // ptxas takes a limit as leave to use that many registers, even at the cost of occupancy. So a
    // module with nothing to leave out gets one only if a block would not fit.
    let measured = bare.map_or_else(|| compile(text), Ok)?;
    let mut limits = HashMap::new();
    for kernel in kernels.iter().filter(|kernel| module.module().function(&kernel.entry).is_some())
    {
        let needed = measured.entry(&kernel.entry)?.registers;
        let wanted = match needed {
            // A search of a hierarchy waits for memory, so more threads are worth spilling what lives
            // across it, unless that is very much.
            65..=96 if module.prefers_occupancy(&kernel.entry) => 64,
            97..=160 if module.prefers_occupancy(&kernel.entry) => 80,
            // A lone block leaves its multiprocessor idle at each barrier, so a few spills pay.
            129..=160 if kernel.block.iter().product::<u32>() == 256 => 128,
            _ => needed,
        };
        let limit =
            register_limit(wanted.max(context.free_registers), kernel.block.iter().product());
        fits &= limit.is_none_or(|limit| needed <= limit);
        limits.insert(&*kernel.entry, limit);
    }
    if is_whole && fits {
        return Ok(measured);
    }
    compile(&module.text(|entry| limits.get(entry).copied().flatten()))
}

/// The most registers with which as many warps run as with `needed`, and a block still fits.
fn register_limit(needed: u32, block_threads: u32) -> Option<u32> {
    let resident = REGISTERS_PER_LANE / needed.next_multiple_of(8);
    let warps = resident.max(block_threads.div_ceil(4 * 32));
    Some(REGISTERS_PER_LANE / warps / 8 * 8).filter(|&limit| limit < MOST_REGISTERS)
}

#[cfg(test)]
mod tests {
    use super::register_limit;

    #[test]
    fn the_limit_keeps_occupancy_and_fits_the_block() {
        assert_eq!(register_limit(32, 0), Some(32));
        assert_eq!(register_limit(40, 0), Some(40));
        assert_eq!(register_limit(50, 256), Some(56));
        assert_eq!(register_limit(100, 0), Some(128));
        assert_eq!(register_limit(100, 1024), Some(64));
        assert_eq!(register_limit(200, 512), Some(128));
        assert_eq!(register_limit(200, 0), None);
    }

    #[test]
    fn the_limit_is_below_the_need_only_if_the_block_would_not_fit() {
        for (needed, warps) in (1..=255u32).flat_map(|n| (0..=32u32).map(move |w| (n, w))) {
            let fits = needed.next_multiple_of(8) * warps.div_ceil(4) <= super::REGISTERS_PER_LANE;
            let limit = register_limit(needed, warps * 32);
            assert_eq!(limit.is_none_or(|limit| needed <= limit), fits, "{needed}, {warps}");
        }
    }
}

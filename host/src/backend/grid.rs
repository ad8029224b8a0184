//! The blocks that a dispatch's threads run in.

use crate::{Error, Result};

/// CUDA's limits, which hold on the CPU too so that a program means the same on both.
const MOST_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
/// No back end asks for smaller blocks than this.
const FEWEST_THREADS: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub blocks: [u32; 3],
    pub block: [u32; 3],
}

impl Grid {
    #[inline]
    fn ends_with(&self, size: [u32; 3], axis: usize) -> bool {
        self.blocks[axis].checked_mul(self.block[axis]) == Some(size[axis])
    }

    /// The x below which every thread of the grid is inside `size`.
    #[inline]
    pub fn sure_width(&self, size: [u32; 3]) -> u32 {
        if self.ends_with(size, 1) && self.ends_with(size, 2) { size[0] } else { 0 }
    }

    /// Whether every thread of the grid is inside `size`.
    pub fn is_filled(&self, size: [u32; 3]) -> bool {
        (0..3).all(|axis| self.ends_with(size, axis))
    }

    /// The same block, as many times as cover a smaller size.
    pub fn cut_to(self, size: [u32; 3]) -> Self {
        Self { blocks: [0, 1, 2].map(|axis| size[axis].div_ceil(self.block[axis])), ..self }
    }

    /// Covers `size`, which has no empty axis, with the fixed block or with one of up to `threads`.
    pub fn new(
        size: [u32; 3],
        fixed: Option<[u32; 3]>,
        threads: u32,
        kernel: &str,
    ) -> Result<Self> {
        let block = fixed.unwrap_or_else(|| pick_block(size, threads));
        // This is on every dispatch's path, where divisions and cold code both show.
        let count = |axis: usize| {
            if size[axis] <= block[axis] { 1 } else { size[axis].div_ceil(block[axis]) }
        };
        let grid = Self { blocks: [count(0), count(1), count(2)], block };
        // The id of a thread that only fills its block must not wrap around to a wanted one.
        let too_many = |&axis: &usize| {
            let blocks = grid.blocks[axis];
            blocks > MOST_BLOCKS[axis] || u64::from(blocks) * u64::from(block[axis]) > 1 << 32
        };
        (0..3).find(too_many).map_or(Ok(grid), |axis| Err(grid.refusal(size, axis, kernel)))
    }

    #[cold]
    fn refusal(&self, size: [u32; 3], axis: usize, kernel: &str) -> Error {
        let Self { blocks, block } = self;
        Error::invalid(format!(
            "cannot dispatch {size:?} threads of kernel `{kernel}`: in blocks of {block:?} that is \
             {} blocks along {}, and the limit is {}",
            blocks[axis],
            ["x", "y", "z"][axis],
            u64::from(MOST_BLOCKS[axis]).min((1 << 32) / u64::from(block[axis])),
        ))
    }
}

/// Doubles a block: first as the limits demand, then to long rows for wide loads, then towards a
/// compact tile, whose threads tend to take the same branches.
///
/// Only kernels with few registers get the larger blocks. Those mostly move memory, so their blocks
/// are flat, with whole warps in a row, unless that leaves many lanes idle.
fn pick_block(size: [u32; 3], threads: u32) -> [u32; 3] {
    if let [wide, 1, 1] = size
        && wide >= threads
    {
        return [threads, 1, 1];
    }
    let rows: &[u32] = if size[2] > 1 { &[64, 32] } else { &[32] };
    let suits = |&row: &u32| size[0].is_multiple_of(row) || size[0] > 8 * row;
    let long_row = rows.iter().copied().find(suits).filter(|_| threads > FEWEST_THREADS);
    let mut block = [1; 3];
    loop {
        let have: u32 = block.iter().product();
        let growing = || (0..3).filter(|&axis| block[axis] < size[axis].min(LARGEST_BLOCK[axis]));
        let needed = growing().find(|&axis| size[axis].div_ceil(block[axis]) > MOST_BLOCKS[axis]);
        let next = match needed {
            Some(axis) => Some(axis).filter(|_| have < FEWEST_THREADS),
            None if have >= threads => None,
            None => growing().min_by_key(|&axis| match axis {
                0 if block[0] < long_row.unwrap_or(16) => 0,
                2 if long_row.is_some() => u32::MAX,
                _ => block[axis],
            }),
        };
        match next {
            Some(axis) => block[axis] *= 2,
            None => return block,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_follow_the_shape_of_the_dispatch() {
        assert_eq!(pick_block([1000, 1, 1], 256), [256, 1, 1]);
        assert_eq!(pick_block([3, 1, 1], 256), [4, 1, 1]);
        assert_eq!(pick_block([512, 512, 1], 128), [16, 8, 1]);
        assert_eq!(pick_block([64, 64, 64], 256), [64, 4, 1]);
        assert_eq!(pick_block([512, 512, 1], 256), [32, 8, 1]);
        assert_eq!(pick_block([48, 64, 64], 256), [16, 4, 4]);
        assert_eq!(pick_block([1, 1000, 1], 256), [1, 256, 1]);
        assert_eq!(pick_block([64, 4_000_000, 1], 128), [2, 64, 1]);
    }

    #[test]
    fn a_grid_is_filled_only_if_every_axis_is() {
        let is_filled = |size| Grid::new(size, None, 256, "k").unwrap().is_filled(size);
        assert!([[512, 1, 1], [2, 2, 1], [48, 32, 1], [32, 8, 4]].into_iter().all(is_filled));
        assert!(![[513, 1, 1], [3, 2, 1], [48, 33, 1], [32, 4, 5]].into_iter().any(is_filled));
    }

    #[test]
    fn the_limits_do_not_depend_on_the_back_ends_choice() {
        for threads in [128, 256] {
            assert!(Grid::new([u32::MAX, 1, 1], None, threads, "k").is_ok());
            assert!(Grid::new([1, 65_535 * 128, 1], None, threads, "k").is_ok());
            assert!(Grid::new([1, 65_535 * 128 + 1, 1], None, threads, "k").is_err());
        }
        assert!(Grid::new([u32::MAX, 1, 1], Some([96, 1, 1]), 256, "k").is_err());
    }
}

//! Races in shared memory, and reads of what nothing wrote.

use warpscope::{Device, Result};

use crate::assert_finds;

const SOURCE: &str = include_str!("shared.rs");

mod kernels {
    use warpscope::device::prelude::*;

    /// Leaves out the barrier before the step that adds at distance `careless`.
    #[kernel(block = 128)]
    pub fn reduce(sums: SliceMut<u32>, careless: usize) {
        let tile = shared![u32; 128]; // tile
        let own = thread_index() as usize;
        tile.write(own, 1); // fill
        for half in [64, 32, 16, 8, 4, 2, 1] {
            match half {
                _ if half == careless => {}
                16.. => barrier(),
                _ => warp::barrier(),
            }
            if own < half {
                let other = tile.read(own + half); // other
                tile.update(own, |sum| *sum = sum.wrapping_add(other)); // add
            }
        }
        if own == 0 {
            sums.write(block_id().x as usize, tile.read(0));
        }
    }

    #[kernel(block = 32)]
    pub fn reuse_a_tile(_before: Shared<u8>, tile: Shared<u32>, waits: bool) {
        for round in 0..2 {
            tile.write(thread_index() as usize, round); // fill
            barrier();
            tile.read(31 - thread_index() as usize); // mirror
            if waits {
                barrier();
            }
        }
    }

    #[kernel(block = 32)]
    pub fn clear_some_bins(cleared_by_later_blocks: u32) {
        let bins = shared![u32; 32]; // bins
        if block_id().x == 0 || thread_index() < cleared_by_later_blocks {
            bins.write(thread_index() as usize, 0);
        }
        barrier();
        bins.atomic(thread_index() as usize).fetch_add(1); // count
    }

    #[kernel(block = 4)]
    pub fn forget_the_halo(tile: Shared<f32>) {
        tile.write(thread_index() as usize + 1, 1.0);
        barrier();
        tile.read_array::<3>(thread_index() as usize); // window
    }

    #[kernel(block = 1)]
    pub fn store_fields(pairs: Shared<(u32, u64)>, both: bool) {
        pairs.atomic(0).field(|pair| &pair.0).store(1);
        pairs.atomic(0).field(|pair| &pair.0).load();
        if both {
            pairs.atomic(0).field(|pair| &pair.1).store(2);
        }
        pairs.read(0); // whole
    }

    #[kernel(block = 2)]
    pub fn write_and_end(tile: Shared<u32>) {
        if thread_index() == 1 {
            return tile.write(0, 1);
        }
        barrier();
        tile.read(0);
    }
}

#[test]
fn a_reduction_needs_each_of_its_barriers() -> Result<()> {
    let device = Device::checked()?;
    let mut sums = device.buffer(3)?;
    assert_finds!(device, 384, kernels::reduce(&mut sums, 0), []);
    assert_eq!(sums.to_vec()?, [128; 3]);
    // The read comes before any write here, but the missing barrier is the only report.
    let call = kernels::reduce(&mut sums, 64);
    let found = assert_finds!(device, 384, call, ["race on tile[64]: other by 0, fill by 64"]);
    assert_eq!(found[0].count, 3 * 64);
    let call = kernels::reduce(&mut sums, 32);
    assert_finds!(device, 384, call, ["race on tile[32]: other by 0, add by 32"]);
    let call = kernels::reduce(&mut sums, 2);
    assert_finds!(device, 384, call, ["race on tile[2]: other by 0, add by 2"]);
    Ok(())
}

#[test]
fn a_tile_needs_a_barrier_before_it_is_reused() -> Result<()> {
    let device = Device::checked()?;
    assert_finds!(device, 64, kernels::reuse_a_tile(5, 32, true), []);
    let call = kernels::reuse_a_tile(5, 32, false);
    assert_finds!(device, 64, call, ["race on tile[15]: fill by 15, mirror by 16"]);
    Ok(())
}

#[test]
fn each_block_starts_with_unwritten_memory() -> Result<()> {
    let device = Device::checked()?;
    assert_finds!(device, 96, kernels::clear_some_bins(32), []);
    let call = kernels::clear_some_bins(30);
    let found = assert_finds!(device, 96, call, ["unwritten bins[30]: count by 62"]);
    assert_eq!(found[0].count, 4);
    Ok(())
}

#[test]
fn a_wide_read_is_checked_element_by_element() -> Result<()> {
    let device = Device::checked()?;
    let call = kernels::forget_the_halo(6);
    let found = assert_finds!(device, 4, call, ["unwritten tile[0]: window by 0"]);
    assert_eq!(found[0].count, 2);
    Ok(())
}

#[test]
fn every_field_must_be_written_but_not_the_padding() -> Result<()> {
    let device = Device::checked()?;
    assert_finds!(device, 1, kernels::store_fields(1, true), []);
    assert_finds!(device, 1, kernels::store_fields(1, false), ["unwritten pairs[0]: whole by 0"]);
    Ok(())
}

#[test]
fn a_barrier_orders_the_writes_of_threads_that_have_ended() -> Result<()> {
    assert_finds!(Device::checked()?, 2, kernels::write_and_end(1), []);
    Ok(())
}

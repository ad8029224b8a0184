//! Data that passes between blocks through fences and atomics.

use warpscope::{Device, Result};

use crate::assert_finds;

const SOURCE: &str = include_str!("handoffs.rs");

mod kernels {
    use warpscope::device::prelude::*;

    #[derive(Clone, Copy, PartialEq, Value)]
    pub enum Slip {
        None,
        NoWritersFence,
        NoReadersFence,
        WriteAfterFence,
        NoBarrier,
    }

    fn fence_unless(slips: bool) {
        if !slips {
            atomic::fence();
        }
    }

    #[kernel]
    pub fn last_thread_sums(parts: SliceMut<u32>, count: SliceMut<u32>, slip: Slip) {
        let own = dispatch_id().x as usize;
        fence_unless(slip != Slip::WriteAfterFence);
        parts.write(own, 1); // part
        fence_unless(matches!(slip, Slip::NoWritersFence | Slip::WriteAfterFence));
        if count.atomic(0).fetch_add(1) == dispatch_size().x - 1 {
            fence_unless(slip == Slip::NoReadersFence);
            let sum = (0..parts.len()).map(|i| parts.read(i)).sum(); // sum
            parts.write(own, sum);
            if slip == Slip::None {
                count.write(0, 0);
            }
        }
    }

    /// One thread of each block counts for all of it. Either that one fences, or all do.
    #[kernel(block = 64)]
    pub fn last_block_reads(parts: SliceMut<u32>, count: SliceMut<u32>, all: bool, slip: Slip) {
        let is_last = shared![bool; 1];
        parts.write(dispatch_id().x as usize, 1); // part
        fence_unless(!all);
        if slip != Slip::NoBarrier {
            barrier();
        }
        if thread_index() == 0 {
            fence_unless(all);
            is_last.write(0, count.atomic(0).fetch_add(1) == block_count().x - 1);
            fence_unless(all);
        }
        barrier();
        fence_unless(!all);
        if is_last.read(0) {
            parts.read(thread_index() as usize); // first
        }
    }

    /// Each thread that finds the flag before its own set reads what the first thread wrote.
    #[kernel]
    pub fn relay(data: SliceMut<u32>, flags: SliceMut<u32>, careless: usize) {
        let own = dispatch_id().x as usize;
        if own == 0 {
            data.write(0, 7); // origin
        } else if flags.atomic(own - 1).load() == 0 {
            return;
        }
        fence_unless(own == careless);
        if own == flags.len() - 1 {
            data.read(0); // end
        }
        flags.atomic(own).store(1);
    }

    #[kernel]
    pub fn add_under_lock(total: SliceMut<u32>, locks: SliceMut<u32>) {
        let lock = locks.atomic(dispatch_id().x as usize % locks.len());
        if lock.compare_exchange(0, 1).is_ok() {
            atomic::fence();
            total.update(0, |total| *total += 1); // add
            atomic::fence();
            lock.store(0);
        }
    }
}

use kernels::Slip;

#[test]
fn a_handoff_needs_both_fences_in_their_places() -> Result<()> {
    let device = Device::checked()?;
    let mut parts = device.buffer(20_000)?;
    let mut count = device.buffer(1)?;
    assert_finds!(
        device,
        20_000,
        kernels::last_thread_sums(&mut parts, &mut count, Slip::None),
        []
    );
    assert_eq!(parts.to_vec()?.last(), Some(&20_000));
    for slip in [Slip::NoWritersFence, Slip::NoReadersFence, Slip::WriteAfterFence] {
        let (mut parts, mut count) = (device.buffer(10)?, device.buffer(1)?);
        let call = kernels::last_thread_sums(&mut parts, &mut count, slip);
        let found = assert_finds!(device, 10, call, ["race on parts[0]: part by 0, sum by 9"]);
        assert_eq!(found[0].count, 9);
    }
    Ok(())
}

#[test]
fn a_barrier_lets_one_thread_hand_over_for_its_block() -> Result<()> {
    let device = Device::checked()?;
    let mut parts = device.buffer(256)?;
    for all in [false, true] {
        let mut count = device.buffer(1)?;
        assert_finds!(
            device,
            256,
            kernels::last_block_reads(&mut parts, &mut count, all, Slip::None),
            []
        );
        let mut count = device.buffer(1)?;
        let call = kernels::last_block_reads(&mut parts, &mut count, all, Slip::NoBarrier);
        assert_finds!(device, 256, call, ["race on parts[1]: part by 1, first by 193"]);
    }
    Ok(())
}

#[test]
fn a_chain_of_handoffs_holds_unless_a_link_is_missing() -> Result<()> {
    let device = Device::checked()?;
    let (mut data, mut flags) = (device.buffer(1)?, device.buffer(100)?);
    assert_finds!(device, 100, kernels::relay(&mut data, &mut flags, usize::MAX), []);
    let call = kernels::relay(&mut data, &mut flags, 50);
    assert_finds!(device, 100, call, ["race on data[0]: origin by 0, end by 99"]);
    Ok(())
}

#[test]
fn one_lock_protects_data_and_two_do_not() -> Result<()> {
    let device = Device::checked()?;
    let (mut total, mut one, mut two) = (device.buffer(1)?, device.buffer(1)?, device.buffer(2)?);
    assert_finds!(device, 1000, kernels::add_under_lock(&mut total, &mut one), []);
    assert_eq!(total.to_vec()?, [1000]);
    let call = kernels::add_under_lock(&mut total, &mut two);
    assert_finds!(device, 100, call, ["race on total[0]: add by 0, add by 1"]);
    Ok(())
}

//! Copies on a stream from one device to another.

use warpscope::prelude::*;
use warpscope::{ErrorKind, Region};
use warpscope_tests::arguments::{Shape, slow_increment, tear};
use warpscope_tests::batches::stay_below;
use warpscope_tests::faults;

use crate::harness::{Child, Outcome, another, assert_refused, cases, scaled};
use crate::pool::hold_up;

cases! {
    Both: copies_reach_another_handle_and_the_cpu, what_cannot_cross_is_refused;
    Ahead: a_copy_waits_for_nothing;
    Emulated: copies_reach_another_gpu, a_failed_gpu_spoils_its_copies;
    Program: use_two_gpus, crash_before_a_copy;
}

/// In `u32`s: a cell of one of the pool's slabs, and an allocation of its own.
const LENS: [usize; 2] = [64, 100_000];

/// Copies from `a` to `b`, on a stream of each.
fn cross(a: &Device, b: &Device) -> Outcome {
    for owner in [a, b] {
        let mover = owner.stream()?;
        keep_order(a, b, &mover)?;
        move_parts(a, b, &mover)?;
        repair_first(a, b, &mover)?;
    }
    Ok(())
}

/// Kernels on other streams use both buffers, before the copy and after it.
fn keep_order(a: &Device, b: &Device, mover: &Stream) -> Outcome {
    let (on_a, on_b) = (a.stream()?, b.stream()?);
    let slow = |device| scaled(device, 20_000, 300);
    let (mut from, mut to) = (a.buffer(32)?, b.buffer_from(&[100; 32])?);
    for [before, after] in [[slow(a), 0], [0, slow(b)]] {
        on_a.dispatch(32, slow_increment(&mut from, before))?;
        on_b.dispatch(32, slow_increment(&mut to, after))?;
        mover.copy(&from, &mut to)?;
        on_a.fill(&mut from, 10)?;
        on_b.dispatch(32, slow_increment(&mut to, 0))?;
        assert_eq!(to.to_vec()?, [if after == 0 { 2 } else { 12 }; 32]);
    }
    Ok(())
}

/// Views and regions, of buffers that nothing has filled yet.
fn move_parts(a: &Device, b: &Device, mover: &Stream) -> Outcome {
    for len in LENS {
        let from = a.buffer_from(&[9, 5, 5, 5, 5])?;
        drop((a.buffer_from(&vec![9; len])?, b.buffer_from(&vec![9; len])?));
        let (zeros, mut to) = (a.buffer(len)?, b.buffer::<u32>(len)?);
        mover.copy(&*from.slice(1..)?, &mut *to.slice_mut(1..5)?)?;
        mover.copy(&*zeros.slice(7..8)?, &mut *to.slice_mut(4..5)?)?;
        mover.copy(&*from.slice(..0)?, &mut *to.slice_mut(..0)?)?;
        let found = to.to_vec()?;
        assert_eq!((&found[..5], found.iter().sum()), (&[0, 5, 5, 5, 0][..], 15));
    }
    let (from, mut to) = (a.buffer_from(&Vec::from_iter(0..60))?, b.buffer::<u32>(12)?);
    let cube = Region::new([5, 4, 3], [1, 2, 1], [2, 2, 2]);
    mover.copy_region(&from, cube, &mut to, Region::new([3, 2, 2], [1, 0, 0], [2, 2, 2]))?;
    assert_eq!(to.to_vec()?, [0, 31, 32, 0, 36, 37, 0, 51, 52, 0, 56, 57]);
    Ok(())
}

fn repair_first(a: &Device, b: &Device, mover: &Stream) -> Outcome {
    let new = |device: &Device| device.buffer_from(&[Shape::Text { letter: 'a', bold: false }; 8]);
    let (writer, mut torn, mut seen, mut copied) = (a.stream()?, new(a)?, new(a)?, new(b)?);
    writer.dispatch(8, tear(&mut torn, &mut seen))?;
    mover.copy(&torn, &mut copied)?;
    assert_eq!(format!("{:?}", copied.to_vec()?), format!("{:?}", seen.to_vec()?));
    Ok(())
}

fn copies_reach_another_handle_and_the_cpu(device: &Device) -> Outcome {
    let (other, cpu) = (another(device)?, Device::cpu()?);
    cross(device, &other)?;
    if device.is_gpu() {
        cross(device, &cpu).and(cross(&cpu, device))?;
    }
    assert_eq!(device.enable_peer_access(&other)?, device.is_gpu());
    assert!(!device.enable_peer_access(&cpu)? && !cpu.enable_peer_access(device)?);

    // A download synchronizes the stream that copied, whichever device that is of.
    let (stream, from, mut to) = (device.stream()?, device.buffer_from(&[7])?, other.buffer(1)?);
    stream.dispatch(1, stay_below(&from, 7))?;
    stream.copy(&from, &mut to)?;
    assert!(to.to_vec().unwrap_err().panic().is_some());
    drop((stream, from));
    assert_eq!(to.to_vec()?, [7]);
    Ok(())
}

fn what_cannot_cross_is_refused(device: &Device) -> Outcome {
    let (other, stream, mut own) = (another(device)?, device.stream()?, device.buffer::<u32>(1)?);
    let theirs = other.buffer::<u32>(1)?;
    assert_refused(stream.copy(&theirs, &mut other.buffer(1)?), "a stream of either buffer's");
    assert_refused(stream.copy(&other.buffer(2)?, &mut own), "cannot copy 2 elements to 1");
    assert_refused(device.batch().copy(&theirs, &mut own), "queue that copy on a stream");
    Ok(())
}

/// Holds the copying stream back, drops the buffers, and gives their memory to new ones.
fn run_ahead(a: &Device, b: &Device) -> Outcome {
    for owner in [a, b] {
        let (mover, gate, on_a, on_b) =
            (owner.stream()?, owner.signal()?, a.stream()?, b.stream()?);
        let mut seen = b.buffer_from(&[0; 2 * 40])?;
        mover.copy(&a.buffer(80)?, &mut seen)?;
        let done = hold_up(&mover, &gate)?;
        for (at, len) in LENS.repeat(40).into_iter().enumerate() {
            let (mut from, mut to) = (a.buffer(len)?, b.buffer(len)?);
            on_a.fill(&mut from, 1 + at as u32)?;
            mover.copy(&from, &mut to)?;
            on_b.copy(&*to.slice(len - 1..)?, &mut *seen.slice_mut(at..=at)?)?;
        }
        assert_eq!(gate.value(), 0, "something waited for the stream");
        done.send(())?;
        gate.raise(1)?;
        assert_eq!(seen.to_vec()?, Vec::from_iter(1..=80));
    }
    Ok(())
}

fn a_copy_waits_for_nothing(device: &Device) -> Outcome {
    run_ahead(device, &another(device)?)
}

/// Whether GPU 1 has a context, and what turning on peer access to it would say now.
#[cfg(feature = "cuda")]
fn ask_the_driver(first: &Device) -> String {
    use cust::sys;

    let (mut flags, mut is_open, mut peer) = (0, 0, std::ptr::null_mut());
    // SAFETY: the pointers are to locals, and the contexts are alive while they are used.
    unsafe {
        sys::cuDevicePrimaryCtxGetState(1, &raw mut flags, &raw mut is_open);
        if is_open == 0 {
            return "closed".into();
        }
        // This makes its context current.
        first.free_memory().unwrap();
        sys::cuDevicePrimaryCtxRetain(&raw mut peer, 1);
        let status = sys::cuCtxEnablePeerAccess(peer, 0);
        sys::cuDevicePrimaryCtxRelease_v2(1);
        format!("{status:?}").replace("CUDA_ERROR_PEER_ACCESS_", "")
    }
}

#[cfg(not(feature = "cuda"))]
fn ask_the_driver(_: &Device) -> String {
    unreachable!("only a GPU runs this")
}

fn use_two_gpus(first: &Device) -> Outcome {
    let stream = first.stream()?;
    stream.copy(&first.buffer::<u32>(1)?, &mut another(first)?.buffer(1)?)?;
    Device::list()?;
    println!("{}", ask_the_driver(first));
    // The second round finds a new context, though the stream has copied to the first.
    for _ in 0..2 {
        let (second, mut own) = (Device::cuda(1)?, first.buffer(1)?);
        stream.copy(&second.buffer_from(&[3])?, &mut own)?;
        assert_eq!(own.to_vec()?, [3]);
        println!("{}", ask_the_driver(first));
        drop(second);
        println!("{}", ask_the_driver(first));
    }
    let second = Device::cuda(1)?;
    println!(
        "{} {}",
        first.enable_peer_access(&second)?,
        second.enable_peer_access(&another(first)?)?
    );
    cross(first, &second).and(cross(&second, first)).and(run_ahead(first, &second))
}

fn copies_reach_another_gpu(device: &Device) -> Outcome {
    for (machine, status, is_on) in
        [("two-gpus", "ALREADY_ENABLED", true), ("h100,geforce", "UNSUPPORTED", false)]
    {
        let child = Child::new(device, "peers::use_two_gpus").env("CUDA_EMULATOR_MACHINE", machine);
        let run = child.succeed()?;
        let expected = format!("closed\n{status}\nclosed\n{status}\nclosed\n{is_on} {is_on}\n");
        assert_eq!((run.stdout, &*run.stderr), (expected, ""));
    }
    Ok(())
}

fn crash_before_a_copy(first: &Device) -> Outcome {
    let (second, crashing, gate) = (Device::cuda(1)?, first.stream()?, first.signal()?);
    let (mut from, mover) = (first.buffer(1)?, second.stream()?);
    let (mut pushed, mut pulled) = (second.buffer(1)?, second.buffer(1)?);
    crashing.wait_until(&gate, 1)?;
    crashing.dispatch(1, faults::print_then_crash(true, 0))?;
    crashing.fill(&mut from, 1_u32)?;
    crashing.copy(&from, &mut pushed)?;
    mover.copy(&from, &mut pulled)?;
    gate.raise(1)?;
    for copy in [pushed, pulled] {
        assert_eq!(copy.to_vec().unwrap_err().kind(), ErrorKind::Driver);
    }
    Ok(())
}

fn a_failed_gpu_spoils_its_copies(device: &Device) -> Outcome {
    let child = Child::new(device, "peers::crash_before_a_copy");
    child.env("CUDA_EMULATOR_MACHINE", "two-gpus").succeed()?;
    Ok(())
}

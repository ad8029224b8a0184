//! Buffers that are made and dropped while streams run.

use std::collections::BTreeSet;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use warpscope::Signal;
use warpscope::device::random::Rng;
use warpscope::prelude::*;
use warpscope_tests::arguments::{copy, slow_increment};
use warpscope_tests::batches::increase;

use crate::harness::{Outcome, another, cases, is_emulated, scaled};

cases! {
    Both: memory_is_used_again, reused_memory_holds_what_was_asked_for, a_dropped_buffer_outlasts_its_readers;
    Ahead: temporaries_wait_for_nothing, scratch_memory_past_the_limit_waits_for_nothing;
}

/// In `u32`s: two sizes that share slabs with others, and one with an allocation of its own.
const LENS: [usize; 3] = [1, 1000, 100_000];

/// Stops a stream until the gate is raised. That happens by itself if nothing is sent for long.
pub fn hold_up(stream: &Stream, gate: &Signal) -> warpscope::Result<Sender<()>> {
    stream.wait_until(gate, 1)?;
    let ((done, is_done), rescuer) = (channel(), gate.clone());
    std::thread::spawn(move || {
        is_done.recv_timeout(Duration::from_secs(20)).or_else(|_| rescuer.raise(1))
    });
    Ok(done)
}

fn temporaries_wait_for_nothing(device: &Device) -> Outcome {
    const ROUNDS: usize = 40;

    let (stream, gate) = (device.stream()?, device.signal()?);
    let mut seen = device.buffer_from(&[0; 2 * LENS.len() * ROUNDS])?;
    let mut round = |at: usize, mut temporary: Buffer<u32>| {
        stream.dispatch(1, increase(&mut temporary, at as u32))?;
        stream.dispatch(1, copy(&temporary, &mut *seen.slice_mut(at..=at)?))
    };
    // A GPU waits for its streams when it loads a kernel.
    round(0, device.buffer(1)?)?;
    let done = hold_up(&stream, &gate)?;

    let mut expected = Vec::new();
    for len in LENS.repeat(ROUNDS) {
        for (first, temporary) in
            [(0, device.buffer(len)?), (7, device.buffer_from(&vec![7; len])?)]
        {
            round(expected.len(), temporary)?;
            expected.push(first + expected.len() as u32);
        }
    }
    assert_eq!(gate.value(), 0, "something waited for the stream");
    done.send(())?;
    gate.raise(1)?;
    assert_eq!(seen.to_vec()?, expected);
    Ok(())
}

/// A sort's scratch memory holds a copy of the values. The emulator would take too long for so many.
fn scratch_memory_past_the_limit_waits_for_nothing(device: &Device) -> Outcome {
    let len = match device.is_gpu() {
        true if is_emulated(device) => 100,
        true => 1 << 20,
        false => 200 << 10,
    };
    let (stream, gate) = (device.stream()?, device.signal()?);
    let mut keys = device.buffer_from(&Vec::from_iter((0..len as u32).rev()))?;
    let mut values = device.buffer::<[[u32; 16]; 16]>(len)?;
    stream.fill(&mut *values.slice_mut(..1)?, [[7; 16]; 16])?;
    stream.sort_pairs(&mut keys, &mut values)?;
    stream.synchronize()?;

    let done = hold_up(&stream, &gate)?;
    stream.sort_pairs(&mut *keys.slice_mut(1..)?, &mut *values.slice_mut(1..)?)?;
    stream.sort_pairs(&mut keys, &mut values)?;
    assert_eq!(gate.value(), 0, "something waited for the stream");
    done.send(())?;
    gate.raise(1)?;
    assert_eq!(values.slice(len - 2..)?.to_vec()?, [[[0; 16]; 16], [[7; 16]; 16]]);
    Ok(())
}

fn memory_is_used_again(device: &Device) -> Outcome {
    let (device, mut addresses) = (another(device)?, BTreeSet::new());
    let stream = device.stream()?;
    for (round, len) in LENS.repeat(300).into_iter().enumerate() {
        let mut temporary = device.buffer(len)?;
        addresses.insert(stream.lend(|native| native.write(&mut temporary))?);
        stream.dispatch(1, increase(&mut temporary, 1))?;
        if round % 30 == 0 {
            stream.synchronize()?;
        }
    }
    // Two slabs for each small size, with room to spare for a stream that lags.
    assert!(addresses.len() <= 2 * 3 * 32 + 1, "{} addresses", addresses.len());
    Ok(())
}

/// Random work on two streams, beside a model of it.
fn reused_memory_holds_what_was_asked_for(device: &Device) -> Outcome {
    let (streams, mut rng) = ([device.stream()?, device.stream()?], Rng::new(13, 0));
    let mut live: Vec<(Buffer<u32>, Vec<u32>)> = Vec::new();
    for step in 0..scaled(device, 4000, 1500) {
        let (stream, len) =
            (&streams[rng.below(8).min(1) as usize], [3, 60, 60, 70_000][rng.below(4) as usize]);
        let chosen = rng.below(6) as usize;
        match (rng.below(12), live.get_mut(chosen)) {
            (0, None) => live.push((device.buffer_from(&vec![step; len])?, vec![step; len])),
            (_, None) => live.push((device.buffer(len)?, vec![0; len])),
            (0, Some((buffer, model))) => assert!(buffer.to_vec()? == *model, "at step {step}"),
            (1..6, Some((buffer, model))) => {
                stream.dispatch(3, slow_increment(buffer, 50))?;
                model[..3].iter_mut().for_each(|value| *value += 1);
            }
            (_, Some(_)) => drop(live.swap_remove(chosen)),
        }
    }
    live.iter()
        .try_for_each(|(buffer, model)| buffer.to_vec().map(|found| assert!(found == *model)))?;
    Ok(())
}

fn a_dropped_buffer_outlasts_its_readers(device: &Device) -> Outcome {
    let ([slow, quick], mut busy) = ([device.stream()?, device.stream()?], device.buffer(1)?);
    for len in LENS {
        let (mut seen, mut unused) = (device.buffer(1)?, device.buffer(1)?);
        let source = device.buffer_from(&vec![5; len])?;
        slow.dispatch(1, slow_increment(&mut busy, scaled(device, 300_000, 20_000)))?;
        slow.dispatch(1, copy(&source, &mut seen))?;
        quick.dispatch(1, copy(&source, &mut unused))?;
        drop(source);
        for _ in 0..40 {
            quick.dispatch(1, increase(&mut device.buffer(len)?, 100))?;
        }
        assert_eq!(seen.to_vec()?, [5], "with {len} elements");
    }
    Ok(())
}

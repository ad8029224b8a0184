//! Atomics, in buffers and in shared memory.

use std::ops::Range;

use warpscope::ErrorKind;
use warpscope::prelude::*;
use warpscope_tests::atomics::{self as kernels, Tally, sample};

use crate::blocks::assert_each;
use crate::errors::assert_error;
use crate::harness::{Outcome, cases};

cases! {
    Both: every_operation_works_on_a_field_in_a_buffer, every_operation_works_in_shared_memory,
        each_thread_sees_the_value_before_its_own, a_fence_hands_data_between_blocks,
        an_atomic_stays_inside_its_element, an_atomic_stays_out_of_enums;
}

fn tally(ids: Range<u32>) -> Tally {
    let mut t = Tally::start();
    for id in ids {
        let (n, wide, x) = (sample(id), i64::from(sample(id)) << 33, sample(id) as f32);
        t.count += 1;
        t.debt -= wide;
        macro_rules! extremes {
            ($($at:tt: $value:expr),*) => {$(
                t.least.$at = t.least.$at.min($value);
                t.greatest.$at = t.greatest.$at.max($value);
            )*};
        }
        extremes!(0: n as u32, 1: n, 2: wide as u64, 3: wide, 4: x, 5: x.into());
        let (([a, b, c], [d, e, f]), low, high) = (t.bits, 1 << (id % 29), 1 << (id % 61));
        t.bits = ([a & !low, b | low, c ^ low], [d & !high, e | high, f ^ high]);
        t.mass = (t.mass.0 + x, t.mass.1 - f64::from(x));
        t.momentum.0 += vec2(x, 1.0);
        t.momentum.1 += vec3(1.0, 2.0, x);
        t.momentum.2 -= vec4(1.0, x, 3.0, 4.0);
        t.bins[id as usize % 5] += n;
    }
    t
}

fn every_operation_works_on_a_field_in_a_buffer(device: &Device) -> Outcome {
    let mut found = device.buffer_from(&[Tally::start()])?;
    device.stream()?.dispatch(20_000, kernels::tally_in_buffer(&mut found))?;
    assert_eq!(found.to_vec()?, [tally(0..20_000)]);
    Ok(())
}

fn every_operation_works_in_shared_memory(device: &Device) -> Outcome {
    let mut found = device.buffer(6)?;
    device.stream()?.dispatch_blocks(6, kernels::tally_in_shared(&mut found))?;
    assert_each("tallies", &found.to_vec()?, |block| tally(block * 256..(block + 1) * 256));
    Ok(())
}

fn each_thread_sees_the_value_before_its_own(device: &Device) -> Outcome {
    let (mut state, mut out) = (device.buffer_from(&[(0, -1.0, -1)])?, device.buffer(5000)?);
    device.stream()?.dispatch(5000, kernels::contend(&mut state, &mut out))?;
    let ((_, last, winner), out) = (state.to_vec()?[0], out.to_vec()?);

    let mut tickets = Vec::from_iter(out.iter().map(|thread| thread.0));
    tickets.sort_unstable();
    assert_each("sorted tickets", &tickets, |i| i);
    let mut swapped = Vec::from_iter(out.iter().map(|thread| thread.1).chain([last]));
    swapped.sort_by(f64::total_cmp);
    assert_each("sorted swaps", &swapped, |i| f64::from(i) - 1.0);
    assert!((0..5000).contains(&winner), "the prize holds {winner}");
    let claims = Vec::from_iter(out.iter().map(|thread| (thread.2, thread.3)));
    assert_each("claims", &claims, |i| {
        if winner == i64::from(i) { (true, -1) } else { (false, winner) }
    });
    Ok(())
}

fn a_fence_hands_data_between_blocks(device: &Device) -> Outcome {
    let (mut parts, mut state) = (device.buffer_from(&[0; 9000])?, device.buffer_from(&[0; 2])?);
    device.stream()?.dispatch(9000, kernels::last_one_sums(&mut parts, &mut state))?;
    assert_eq!(state.to_vec()?, [9000, (0..=9000).sum()]);
    Ok(())
}

fn an_atomic_stays_inside_its_element(device: &Device) -> Outcome {
    let (stream, mut values) = (device.stream()?, device.buffer_from(&[[1, 2]])?);
    for (index, message) in [(1, "the len is 1 but the index is 1"), (0, "a part of its argument")]
    {
        stream.dispatch(1, kernels::misuse_atomic(index, &mut values))?;
        assert_error(stream.synchronize(), ErrorKind::Panic, &[message, "tests/src/atomics.rs"]);
    }
    assert_eq!(values.to_vec()?, [[1, 2]]);
    Ok(())
}

fn an_atomic_stays_out_of_enums(device: &Device) -> Outcome {
    let letter = kernels::Token::Letter('a');
    let (stream, mut values) = (device.stream()?, device.buffer_from(&[[(letter, 0); 2]])?);
    stream.dispatch(1, kernels::atomic_in_an_enum(&mut values))?;
    assert_error(stream.synchronize(), ErrorKind::Panic, &["in no enum", "tests/src/atomics.rs"]);
    assert_eq!(values.to_vec()?, [[(letter, 0), (letter, 1)]]);
    Ok(())
}

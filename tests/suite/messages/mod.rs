//! Messages between four ranks of MPI. Starting a job takes long, so one job runs many checks.

pub mod endings;
mod mistakes;
mod tools;

use warpscope::Region;
use warpscope::mpi::{self, Halos, Ranks, Reduction};
use warpscope::prelude::*;
use warpscope_tests::batches::increase;

use crate::harness::{Child, Outcome, cases, under_sanitizer};

cases! {
    Both: four_ranks_pass_each_check, a_rank_can_be_its_own_neighbour;
    Cpu: a_circle_of_waits_is_an_error_and_a_chain_is_not;
    Hardware: a_message_can_have_more_than_two_gibibytes;
    Program: check_all, check_rings, check_circles, send_much;
}

type Check = fn(&Ranks, &Device, &Stream) -> Outcome;

const RINGS: &[Check] = &[all_send_first, halos_arrive, faces_travel_as_regions, numbers_combine];
const OTHERS: &[Check] = &[
    streams_keep_their_order,
    a_stream_that_is_held_up_delays_no_message,
    messages_can_be_empty_or_in_pieces,
    mistakes::mismatches_are_errors_at_both_ends,
    mistakes::a_send_learns_of_its_mismatch_later,
    mistakes::all_learn_of_a_mismatched_reduction,
    mistakes::wrong_arguments_send_nothing,
    tools::a_tape_sees_a_receive,
    tools::snapshots_and_checksums_see_a_receive,
    mistakes::ranks_that_wait_for_each_other_are_told,
];

fn run_checks(device: &Device, checks: &[Check]) -> Outcome {
    mpi::run(|ranks| {
        checks.iter().try_for_each(|check| check(ranks, device, &device.stream()?))?;
        println!("passed");
        Ok(())
    })
}

fn check_all(device: &Device) -> Outcome {
    run_checks(device, &[RINGS, OTHERS].concat())
}

fn check_rings(device: &Device) -> Outcome {
    run_checks(device, RINGS)
}

fn check_circles(device: &Device) -> Outcome {
    run_checks(device, &[mistakes::a_long_chain_of_waits_ends, mistakes::a_circle_of_waits_is_told])
}

fn passes(device: &Device, program: &str, ranks: usize) -> Outcome {
    let finished = Child::under_mpirun(device, program, ranks).succeed()?;
    assert_eq!(finished.stdout.matches("passed").count(), ranks, "{finished:?}");
    Ok(())
}

fn four_ranks_pass_each_check(device: &Device) -> Outcome {
    passes(device, "messages::check_all", 4)
}

/// With two ranks, one is on both sides of the other, and three are no power of two.
fn a_rank_can_be_its_own_neighbour(device: &Device) -> Outcome {
    (1..=3).try_for_each(|ranks| passes(device, "messages::check_rings", ranks))
}

fn a_circle_of_waits_is_an_error_and_a_chain_is_not(device: &Device) -> Outcome {
    let finished = Child::under_mpirun(device, "messages::check_circles", 4).succeed()?;
    assert_eq!(finished.stdout.matches("passed").count(), 4, "{finished:?}");
    let names_a_circle = |rank: usize| {
        let (waiting, awaited) = ((rank + 1) % 4, (rank + 3) % 4);
        finished.stdout.contains(&format!(
            "in a circle: rank {waiting} receives 1 × u32 from rank {rank}, and rank {rank} receives \
             1 × u32 from rank {awaited}"
        ))
    };
    assert!((0..4).any(names_a_circle), "{finished:?}");
    Ok(())
}

fn a_message_can_have_more_than_two_gibibytes(device: &Device) -> Outcome {
    passes(device, "messages::send_much", 2)
}

/// The ranks before and after this one, in a ring.
fn neighbours(ranks: &Ranks) -> [usize; 2] {
    [ranks.size() - 1, 1].map(|step| (ranks.rank() + step) % ranks.size())
}

/// Numbers that tell their rank and their place.
fn numbered(rank: usize, len: usize) -> Vec<u32> {
    (0..len).map(|index| (rank << 28 | index) as u32).collect()
}

fn plus(values: &[u32], step: u32) -> Vec<u32> {
    values.iter().map(|value| value + step).collect()
}

/// The messages are too long for MPI to take them before their receives.
fn all_send_first(ranks: &Ranks, device: &Device, stream: &Stream) -> Outcome {
    let ([before, after], len) = (neighbours(ranks), 1 << 15);
    let mut values = device.buffer_from(&numbered(ranks.rank(), len))?;
    for _ in 0..3 {
        stream.dispatch(len, increase(&mut values, 1))?;
        ranks.send(stream, &values, after)?;
    }
    ranks.all_reduce(stream, &mut device.buffer::<u32>(1)?, Reduction::Sum)?;
    for round in 1..=3 {
        ranks.receive(stream, &mut values, before)?;
        stream.dispatch(len, increase(&mut values, 10))?;
        assert_eq!(values.to_vec()?, plus(&numbered(before, len), round + 10));
    }
    Ok(ranks.flush()?)
}

fn halos_arrive(ranks: &Ranks, device: &Device, stream: &Stream) -> Outcome {
    let len = |rank: usize| 6 + rank;
    for halos in [Halos::in_line(ranks, 2), Halos::in_ring(ranks, 2)] {
        let own = numbered(ranks.rank(), len(ranks.rank()));
        let mut field = device.buffer_from(&own)?;
        stream.dispatch(own.len(), increase(&mut field, 100))?;
        let meanwhile = |field: &mut Buffer<u32>| stream.dispatch(own.len(), increase(field, 1000));
        ranks.exchange_halos(stream, &mut field, halos, meanwhile)?;

        let mut expected = plus(&own, 1100);
        let theirs = |rank| plus(&numbered(rank, len(rank)), 100);
        if let Some(rank) = halos.before {
            expected[..2].copy_from_slice(&theirs(rank)[len(rank) - 4..][..2]);
        }
        if let Some(rank) = halos.after {
            expected[own.len() - 2..].copy_from_slice(&theirs(rank)[2..4]);
        }
        assert_eq!(field.to_vec()?, expected);
    }
    Ok(())
}

fn faces_travel_as_regions(ranks: &Ranks, device: &Device, stream: &Stream) -> Outcome {
    let ([before, after], face) =
        (neighbours(ranks), |x| Region::new([5, 3, 2], [x, 0, 0], [1, 3, 2]));
    let mut grid = device.buffer_from(&numbered(ranks.rank(), 30))?;
    let sent = ranks.exchange(stream).send_region(&grid, face(1), before)?;
    let sent = sent.send_region(&grid, face(3), after)?;
    sent.receive_regions(&mut grid, [(face(4), after), (face(0), before)])?.finish()?;
    let expected = (0..30).map(|index| match index % 5 {
        0 => numbered(before, 30)[index + 3],
        4 => numbered(after, 30)[index - 3],
        _ => numbered(ranks.rank(), 30)[index],
    });
    assert_eq!(grid.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

fn numbers_combine(ranks: &Ranks, device: &Device, stream: &Stream) -> Outcome {
    let (own, count) = (ranks.rank() as u32, ranks.size() as u32);
    let mut values = device.buffer_from(&[own; 3])?;
    stream.dispatch(3, increase(&mut values, 1))?;
    ranks.all_reduce(stream, &mut *values.slice_mut(1..2)?, Reduction::Sum)?;
    ranks.all_reduce(stream, &mut *values.slice_mut(2..)?, Reduction::Max)?;
    assert_eq!(values.to_vec()?, [own + 1, count * (count + 1) / 2, count]);

    let mut corner = device.buffer_from(&[DVec3::new(own.into(), -f64::from(own), 0.5)])?;
    ranks.all_reduce(stream, &mut corner, Reduction::Min)?;
    assert_eq!(corner.to_vec()?, [DVec3::new(0.0, 1.0 - f64::from(count), 0.5)]);
    Ok(())
}

fn streams_keep_their_order(ranks: &Ranks, device: &Device, stream: &Stream) -> Outcome {
    let ([before, after], other, len) = (neighbours(ranks), device.stream()?, 1 << 12);
    let mut values = device.buffer_from(&numbered(ranks.rank(), len))?;
    let mut earlier = device.buffer(len)?;
    (0..20).try_for_each(|_| other.dispatch(len, increase(&mut values, 1)))?;
    let sent = ranks.exchange(stream).send(&values, after)?;
    (0..20).try_for_each(|_| other.dispatch(len, increase(&mut values, 1)))?;
    other.copy(&values, &mut earlier)?;
    sent.receive(&mut values, before)?.finish()?;
    other.dispatch(len, increase(&mut values, 100))?;
    assert_eq!(earlier.to_vec()?, plus(&numbered(ranks.rank(), len), 40));
    assert_eq!(values.to_vec()?, plus(&numbered(before, len), 120));
    Ok(())
}

/// The exchange ends while the work of `meanwhile` cannot, so it does not wait for that.
fn a_stream_that_is_held_up_delays_no_message(
    ranks: &Ranks,
    device: &Device,
    stream: &Stream,
) -> Outcome {
    // compute-sanitizer holds the host back while a stream waits.
    if under_sanitizer() {
        return Ok(());
    }
    let (gate, halos, [before, after]) =
        (device.signal()?, Halos::in_ring(ranks, 1), neighbours(ranks));
    let mut field = device.buffer_from(&[ranks.rank(); 3])?;
    // This allocates the stages, which may wait for every stream.
    ranks.exchange_halos(stream, &mut field, halos, |_| Ok(()))?;
    stream.fill(&mut field, 10 + ranks.rank())?;
    ranks.exchange_halos(stream, &mut field, halos, |_| stream.wait_until(&gate, 1))?;
    let was_held = !stream.is_idle()?;
    gate.raise(1)?;
    assert!(was_held);
    assert_eq!(field.to_vec()?, [10 + before, 10 + ranks.rank(), 10 + after]);
    Ok(())
}

fn messages_can_be_empty_or_in_pieces(ranks: &Ranks, device: &Device, stream: &Stream) -> Outcome {
    let ([before, after], mut nothing) = (neighbours(ranks), device.buffer::<f32>(0)?);
    ranks.exchange(stream).send(&nothing, after)?.receive(&mut nothing, before)?.finish()?;
    ranks.all_reduce(stream, &mut nothing, Reduction::Sum)?;
    send_marked(ranks, device, stream, (1 << 26) + 3)
}

/// Rank 0 sends to rank 1, with other bytes at the end than at the start.
fn send_marked(ranks: &Ranks, device: &Device, stream: &Stream, len: usize) -> Outcome {
    let mut bytes = device.buffer::<u8>(if ranks.rank() < 2 { len } else { 0 })?;
    if ranks.rank() == 0 {
        stream.fill(&mut bytes, 7)?;
        bytes.slice_mut(len - 2..)?.copy_from(&[8, 9])?;
        ranks.send(stream, &bytes, 1)?;
        ranks.flush()?;
    } else if ranks.rank() == 1 {
        ranks.receive(stream, &mut bytes, 0)?;
        assert_eq!(bytes.slice(len - 5..)?.to_vec()?, [7, 7, 7, 8, 9]);
        for start in (0..len - 5).step_by(1 << 24) {
            assert_eq!(bytes.slice(start..=start)?.to_vec()?, [7]);
        }
    }
    Ok(())
}

fn send_much(device: &Device) -> Outcome {
    run_checks(device, &[|ranks, device, stream| send_marked(ranks, device, stream, (1 << 31) + 9)])
}

//! Random programs, against a comparison of every access with every other.
//!
//! That comparison knows nothing of the order in which threads run, so the findings cannot depend
//! on it either.

use std::collections::BTreeSet;

use warpscope::device::random::Rng;
use warpscope::{Device, Result};

use self::kernels::{BLOCK, FIRST_LINE, Pause, STEPS};

const THREADS: usize = 2 * BLOCK;

mod kernels {
    use warpscope::device::prelude::*;

    pub const BLOCK: usize = 40;
    pub const STEPS: usize = 6;

    #[derive(Clone, Copy, PartialEq, Value)]
    pub enum Pause {
        None,
        Block,
        Warp(u32),
    }

    pub const FIRST_LINE: u32 = line!() + 7;

    #[kernel(block = BLOCK as u32)]
    pub fn interpret(programs: &[[u32; STEPS]], pauses: [Pause; STEPS], memory: SliceMut<u32>) {
        let pauses = pauses.into_iter();
        for (action, pause) in programs[dispatch_id().x as usize].into_iter().zip(pauses) {
            match action {
                0 => _ = memory.read(0),
                1 => _ = memory.read(0),
                2 => _ = memory.atomic(0).load(),
                3 => _ = memory.atomic(0).fetch_add(1),
                4 => memory.write(0, 1),
                5 => memory.write(0, 2),
                _ => {}
            }
            match pause {
                Pause::Block => barrier(),
                Pause::Warp(index) if index == warp::index() => warp::barrier(),
                _ => {}
            }
        }
    }
}

/// The pairs of actions that race.
fn races(programs: &[[u32; STEPS]], pauses: [Pause; STEPS]) -> BTreeSet<[u32; 2]> {
    let all = (0..THREADS).flat_map(|thread| (0..STEPS).map(move |step| (thread, step)));
    let accesses: Vec<_> = all.filter(|&(thread, step)| programs[thread][step] < 6).collect();
    let warp = |thread: usize| Pause::Warp((thread % BLOCK / 32) as u32);
    let mut races = BTreeSet::new();
    for (&(a, early), &(b, late)) in
        accesses.iter().flat_map(|a| accesses.iter().map(move |b| (a, b)))
    {
        let (x, y) = (programs[a][early], programs[b][late]);
        let between = &pauses[early.min(late)..early.max(late)];
        let meet =
            between.contains(&Pause::Block) || warp(a) == warp(b) && between.contains(&warp(a));
        let conflict = x.max(y) >= 3 && !([x, y].iter().all(|action| matches!(action, 2 | 3)));
        if conflict && a != b && !(a / BLOCK == b / BLOCK && meet) {
            races.insert([x.min(y), x.max(y)]);
        }
    }
    races
}

#[test]
fn the_findings_are_exactly_the_pairs_of_lines_that_race() -> Result<()> {
    let device = Device::checked()?;
    let (mut memory, mut rng, mut clean) = (device.buffer(1)?, Rng::new(5, 0), 0);
    let mut below = |end: usize| rng.below(end as u32) as usize;
    for _ in 0..1500 {
        let pauses = [(); STEPS].map(|()| {
            [Pause::None, Pause::Block, Pause::Warp(0), Pause::Warp(0), Pause::Warp(1)][below(5)]
        });
        let mut programs = [[u32::MAX; STEPS]; THREADS];
        let (threads, common) = (&[0, 1, 2, 32, 33, 40, 41, 72][..2 + below(7)], below(6));
        for _ in 0..2 + below(10) {
            let action = if below(3) == 0 { below(6) } else { common };
            programs[threads[below(threads.len())]][below(STEPS)] = action as u32;
        }

        let buffer = device.buffer_from(&programs)?;
        let found =
            crate::findings(&device, THREADS, kernels::interpret(&buffer, pauses, &mut memory))?;
        let mut pairs = Vec::from_iter(found.iter().map(|finding| {
            let [a, b] = [0, 1].map(|side| finding.accesses[side].line - FIRST_LINE);
            [a.min(b), a.max(b)]
        }));
        pairs.sort_unstable();
        assert_eq!(pairs, Vec::from_iter(races(&programs, pauses)));
        clean += usize::from(pairs.is_empty());
    }
    assert!((150..1350).contains(&clean), "{clean} programs have no race");
    Ok(())
}

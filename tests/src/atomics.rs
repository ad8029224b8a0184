//! Kernels that use atomics, in buffers and in shared memory.

use warpscope::device::prelude::*;

/// A field for each kind of operation, with padding and a `bool` among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Value)]
pub struct Tally {
    pub untouched: bool,
    pub count: u32,
    pub debt: i64,
    pub least: (u32, i32, u64, i64, f32, f64),
    pub greatest: (u32, i32, u64, i64, f32, f64),
    pub bits: ([u32; 3], [u64; 3]),
    pub mass: (f32, f64),
    pub momentum: (Vec2, Vec3, Vec4),
    pub bins: [i32; 5],
}

impl Tally {
    pub fn start() -> Self {
        Self {
            untouched: true,
            least: (u32::MAX, 0, u64::MAX, 0, f32::NAN, 0.0),
            bits: ([u32::MAX, 0, 0], [u64::MAX, 0, 0]),
            ..Self::default()
        }
    }
}

/// A thread's number: of either sign, and small enough that float sums are exact in any order.
pub fn sample(id: u32) -> i32 {
    (id.wrapping_mul(2_654_435_761) >> 22) as i32 - 500
}

fn record(tally: Atomic<Tally>, id: u32) {
    let (n, wide, x) = (sample(id), i64::from(sample(id)) << 33, sample(id) as f32);
    tally.field(|t| &t.count).fetch_add(1);
    tally.field(|t| &t.debt).fetch_sub(wide);
    macro_rules! extremes {
        ($($at:tt: $value:expr),*) => {$(
            tally.field(|t| &t.least.$at).fetch_min($value);
            tally.field(|t| &t.greatest.$at).fetch_max($value);
        )*};
    }
    extremes!(0: n as u32, 1: n, 2: wide as u64, 3: wide, 4: x, 5: x.into());
    macro_rules! bits {
        ($($at:tt: $bit:expr),*) => {$(
            let words = tally.field(|t| &t.bits.$at);
            words.field(|w| &w[0]).fetch_and(!$bit);
            words.field(|w| &w[1]).fetch_or($bit);
            words.field(|w| &w[2]).fetch_xor($bit);
        )*};
    }
    bits!(0: 1 << (id % 29), 1: 1 << (id % 61));
    tally.field(|t| &t.mass.0).fetch_add(x);
    tally.field(|t| &t.mass.1).fetch_sub(x.into());
    tally.field(|t| &t.momentum.0).fetch_add(vec2(x, 1.0));
    tally.field(|t| &t.momentum.1).fetch_add(vec3(1.0, 2.0, x));
    tally.field(|t| &t.momentum.2).fetch_sub(vec4(1.0, x, 3.0, 4.0));
    tally.field(|t| &t.bins[id as usize % 5]).fetch_add(n);
}

#[kernel]
pub fn tally_in_buffer(tally: SliceMut<Tally>) {
    record(tally.atomic(0), dispatch_id().x);
}

#[kernel(block = 256)]
pub fn tally_in_shared(tallies: SliceMut<Tally>) {
    let tally = shared![Tally; 1];
    if thread_index() == 0 {
        tally.write(0, Tally::start());
    }
    barrier();
    record(tally.atomic(0), dispatch_id().x);
    barrier();
    if thread_index() == 0 {
        tallies.write(block_id().x as usize, tally.read(0));
    }
}

/// Each thread takes a ticket, swaps its id into a slot, and tries to claim a prize.
#[kernel]
pub fn contend(state: SliceMut<(u32, f64, i64)>, out: SliceMut<(u32, f64, bool, i64)>) {
    let (id, state) = (dispatch_id().x, state.atomic(0));
    let ticket = state.field(|s| &s.0).fetch_add(1);
    let previous = state.field(|s| &s.1).swap(id.into());
    let claim = state.field(|s| &s.2).compare_exchange(-1, id.into());
    out.write(id as usize, (ticket, previous, claim.is_ok(), claim.unwrap_or_else(|owner| owner)));
}

/// Whichever thread finishes last adds up what all wrote. `state` is a count and that sum.
#[kernel]
pub fn last_one_sums(parts: SliceMut<u32>, state: SliceMut<u32>) {
    parts.write(dispatch_id().x as usize, dispatch_id().x);
    atomic::fence();
    if state.atomic(0).fetch_add(1) == dispatch_size().x - 1 {
        atomic::fence();
        let sum: u32 = (0..parts.len()).map(|i| parts.read(i)).sum();
        state.atomic(1).store(sum + state.atomic(0).load());
    }
}

#[kernel]
pub fn misuse_atomic(index: usize, values: SliceMut<[u32; 2]>) {
    values.atomic(index).field(|_| &7u32).fetch_add(1);
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Token {
    Number(u32),
    Letter(char),
}

/// Counts beside the enum, and then writes a number over its letter.
#[kernel]
pub fn atomic_in_an_enum(values: SliceMut<[(Token, u32); 2]>) {
    let pair = values.atomic(0).field(|pairs| &pairs[1]);
    pair.field(|pair| &pair.1).fetch_add(1);
    let number = pair.field(|pair| match &pair.0 {
        Token::Number(number) => number,
        Token::Letter(_) => &pair.1,
    });
    number.store(0xd800);
}

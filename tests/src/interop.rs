//! Kernels that run before and after another library's.

use warpscope::device::prelude::*;

/// Writes each thread's index, late enough that work which does not wait for it reads zeros.
#[kernel]
pub fn count_slowly(values: SliceMut<f32>, rounds: u32) {
    let mut rng = Rng::for_thread(1);
    let noise = (0..rounds).fold(0, |sum: u32, _| sum ^ rng.u32());
    values.write(dispatch_id().x as usize, (dispatch_id().x + u32::from(noise == 0)) as f32);
}

#[kernel]
pub fn negate(values: SliceMut<f32>) {
    values.update(dispatch_id().x as usize, |value| *value = -*value);
}

/// Keeps more values alive than a thread of a full block has registers.
#[inline(always)]
pub fn stirred(seed: u32, rounds: u32) -> u32 {
    let mut state: [u32; 96] = core::array::from_fn(|i| seed + i as u32);
    for _ in 0..rounds {
        state = core::array::from_fn(|i| state[i].wrapping_mul(state[(i + 7) % 96] | 1) ^ 5);
    }
    state.into_iter().fold(0, u32::wrapping_add)
}

#[kernel(block = 1024)]
pub fn hungry(out: SliceMut<u32>, rounds: u32) {
    out.write(dispatch_id().x as usize, stirred(dispatch_id().x, rounds));
}

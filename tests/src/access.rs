//! Kernels with wide and unchecked accesses, and constant tables.

use warpscope::device::prelude::*;

/// Moves groups of four from a buffer through shared memory, reversing each. `skip` misaligns all.
#[kernel(block = 32)]
pub fn reverse_groups(from: &[u32], to: SliceMut<u32>, skip: usize) {
    let tile = shared![u32; 132];
    let (first, own) = (4 * dispatch_id().x as usize + skip, 4 * thread_index() as usize + skip);
    tile.write_array(own, from.read_array::<4>(first));
    let [a, b, c, d] = tile.read_array(own);
    to.write_array(first, [d, c, b, a]);
}

/// The first warp loads four rows of a cleared tile, and the second copies out what arrived.
#[kernel(block = 64)]
pub fn fill_tile(from: &[u32], to: SliceMut<u32>) {
    let (tile, lane) = (shared![u32; 128], warp::lane() as usize);
    let rows = [lane, lane + 32, lane + 64, lane + 96];
    tile.write_array(2 * thread_index() as usize, [0; 2]);
    barrier();
    if warp::index() == 0 {
        rows.iter().for_each(|&i| tile.write(i, from[i]));
    }
    barrier();
    if warp::index() == 1 {
        rows.iter().for_each(|&i| to.write(i, tile.read(i)));
    }
}

#[kernel]
pub fn scale_vectors(from: &[Vec4], to: SliceMut<Vec4>) {
    let i = dispatch_id().x as usize;
    to.write(i, to.read(i) + 2.0 * from[i]);
}

#[kernel]
pub fn flip_pairs(from: &[Vec2], to: SliceMut<Vec2>) {
    let i = dispatch_id().x as usize;
    to.write(i, from[i].yx());
}

/// Its six checks become one branch.
#[kernel]
pub fn copy_three(from: &[u32], to: SliceMut<u32>, indices: [u32; 3]) {
    let [a, b, c] = indices.map(|index| index ^ dispatch_id().x);
    to.write(0, from[a as usize]);
    to.write(1, from[b as usize]);
    to.write(2, from[c as usize]);
}

/// Each load is made only if its bit is set.
#[kernel]
pub fn add_chosen(from: &[u32], to: SliceMut<u32>, indices: [u32; 3], bits: u32) {
    let [a, b, c] = indices.map(|index| index ^ dispatch_id().x);
    let load = |bit: u32, index: u32| if bits & bit != 0 { from[index as usize] } else { 1 };
    to.write(0, load(1, a) + load(2, b) + load(4, c));
}

#[kernel]
pub fn cast_indices(from: &[f32], to: SliceMut<(u32, i32)>) {
    let i = dispatch_id().x as usize;
    to.write(i, (from[i] as u32, from[i] as i32));
}

#[kernel]
pub fn double_unchecked(values: SliceMut<u32>) {
    let i = dispatch_id().x as usize;
    if i < values.len() {
        // SAFETY: the index is in bounds.
        unsafe { values.write_unchecked(i, 2 * values.read_unchecked(i)) };
    }
}

pub static SQUARES: [u32; 256] = {
    let (mut table, mut i) = ([0; 256], 0);
    while i < 256 {
        table[i] = (i * i) as u32;
        i += 1;
    }
    table
};

pub const PALETTE: [Vec3; 3] = [Vec3::X, vec3(0.5, 0.25, 2.0), Vec3::NEG_ONE];

#[kernel]
pub fn look_up(out: SliceMut<(u32, Vec3)>) {
    let i = dispatch_id().x as usize;
    out.write(i, (SQUARES[i], PALETTE[i % 3]));
}

//! A small simulation whose dispatches are short, so that a break's own work shows.

use warpscope::device::prelude::*;

pub const SIDE: u32 = 128;

/// As large as a particle of the material point method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Value)]
pub struct Particle {
    pub pos: Vec2,
    pub vel: Vec2,
    pub strain: [Vec2; 4],
}

fn cell(pos: Vec2) -> usize {
    let at = (pos * SIDE as f32).as_uvec2().min(UVec2::splat(SIDE - 1));
    (at.y * SIDE + at.x) as usize
}

#[kernel]
pub fn clear_grid(grid: SliceMut<f32>) {
    grid.write(dispatch_id().x as usize, 0.0);
}

/// Sums of ones are exact in any order, so two runs can be compared.
#[kernel]
pub fn deposit(particles: &[Particle], grid: SliceMut<f32>) {
    grid.atomic(cell(particles[dispatch_id().x as usize].pos)).fetch_add(1.0);
}

#[kernel]
pub fn drift(grid: &[f32], particles: SliceMut<Particle>) {
    particles.update(dispatch_id().x as usize, |it| {
        it.vel += (0.5 - it.pos) * (1e-3 / grid[cell(it.pos)]);
        it.pos += it.vel * 1e-2;
    });
}

//! Kernels whose captures the tests read. They run on the CPU alone.

use warpscope::device::prelude::*;
use warpscope::device::prelude::{print, println};

pub const HOSTILE: &str = "</script><img src=x onerror=alert(1)><!-- &amp; \u{1b}[2J é";

#[derive(Clone, Copy, Printable)]
pub struct Particle {
    pub pos: Vec3,
    pub hit: Option<u32>,
}

/// Threads from `odd` on use `value`, and the others 1.
#[kernel]
pub fn step(odd: u32, value: f32) {
    let i = dispatch_id().x;
    let y = if i >= odd { value } else { 1.0 };
    info!("begin {i}");
    let p = Particle { pos: Vec3::new(i as f32, y, 0.0), hit: Some(i) };
    debug!("moved {p:?} at {:p}", &p);
}

#[kernel]
pub fn levels() {
    let UVec3 { x, y, .. } = dispatch_id();
    print!("row {y}, ");
    warn!("careful {x}");
    println!("column {x}");
    trace!("detail");
}

#[kernel]
pub fn branch(left: u32) {
    if dispatch_id().x < left {
        println!("same text");
    } else {
        // The call above, in another place.
        println!("same text");
    }
}

#[kernel]
pub fn repeat(thread: u32, times: u32) {
    for round in 0..if dispatch_id().x == thread { times } else { 1 } {
        println!("round {round}");
    }
}

#[kernel]
pub fn fail(first: u32, last: u32, speak: bool) {
    let i = dispatch_id().x;
    if speak {
        info!("trying {i}");
    }
    if (first..=last).contains(&i) {
        core::panic!("thread {i} gave up");
    }
}

#[kernel]
pub fn hostile() {
    // </script><script>alert(2)</script>
    println!("{}", HOSTILE);
    error!("{}", HOSTILE);
}

#[kernel]
pub fn volume() {
    let UVec3 { x, y, z } = dispatch_id();
    info!("cell {x} {y} {z}");
}

/// Three threads of row 7 have `odd` and the infinities for a depth.
#[kernel]
pub fn shade(odd: f32) {
    let UVec3 { x, y, .. } = dispatch_id();
    info!("pixel {x} {y}");
    watch!(normal = Vec2::new(x as f32 / 10.0, y as f32));
    match (x, y) {
        (9, 7) => watch!(depth = odd),
        (10 | 11, 7) => watch!(depth = (10.5 - x as f32) / 0.0),
        _ => watch!(depth = (y * 64 + x) as f32),
    }
}

#[kernel]
pub fn literal() {
    info!("{:?}", Particle { pos: Vec3::ZERO, hit: None });
}

/// Thread 5's speed grows tenfold in each step. Then one of its prints has an infinity, and then NaN.
#[kernel]
pub fn blow_up(step: u32) {
    let i = dispatch_id().x;
    let speed = match (i, step) {
        (5, 0..8) => 10_u32.pow(step) as f32,
        (5, 8) => f32::INFINITY,
        (5, _) => f32::NAN,
        _ => i as f32,
    };
    watch!(mass = 2.0_f64 + f64::from(i));
    for round in 0..if i == 5 { 300 } else { 1 } {
        let speed = if round == 250 || speed.is_finite() { speed } else { 0.0 };
        debug!("round {round} at {speed}");
    }
}

/// Only slices 3 to 5 have values, and most of them are in slice 4.
#[kernel]
pub fn cloud(value: f32) {
    let UVec3 { x, y, z } = dispatch_id();
    if z == 4 || ((z == 3 || z == 5) && y == 0) {
        watch!(
            the_momentum_of_a_node_of_the_grid_after_its_update =
                Vec2::new(value + z as f32, x as f32)
        );
    }
}

/// It prints nothing. Thread `odd` adds `value`, and the others 1.
#[kernel]
pub fn add(counts: SliceMut<u32>, totals: SliceMut<f32>, odd: u32, value: f32) {
    let i = dispatch_id().x;
    counts.update(i, |count| *count += 1);
    totals.update(i, |total| *total += if i == odd { value } else { 1.0 });
}

#[kernel]
pub fn report(totals: &[f32]) {
    info!("total {}", totals[dispatch_id().x as usize]);
}

#[kernel]
pub fn only_a_watch() {
    watch!(column = dispatch_id().x);
}

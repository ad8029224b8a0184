//! `step` after an edit that moved its lines, renamed a variable and widened a type.

use warpscope::device::prelude::*;

#[derive(Clone, Copy, Printable)]
pub struct Particle {
    pub pos: warpscope::device::glam::DVec3,
    pub hit: Option<u64>,
}

#[kernel]
pub fn step(odd: u32, value: f32) {
    let index = dispatch_id().x;
    let y = if index >= odd { value } else { 1.0 };
    let pos = Vec3::new(index as f32, y, 0.0).as_dvec3();
    let p = Particle { pos, hit: Some(index.into()) };

    info!("begin {index}");
    debug!("moved {p:?} at {:p}", &p);
}

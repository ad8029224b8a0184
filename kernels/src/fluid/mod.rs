//! Stable fluids (Stam, 1999) in a closed square box, with lengths in cells and times in steps.
//!
//! The grid is staggered: a cell's `velocity.x` is the flow through its left side, and its
//! `velocity.y` that through its top. Those of the first column and row are 0, as the walls'.

mod field;
mod flow;
mod paint;
mod pressure;

pub use field::{Field, here, outflow};
pub use flow::{advect, project};
pub use paint::paint;
pub use pressure::{divergence, prolong, relax, restrict};
use warpscope::device::prelude::*;

/// A disc in which the fluid takes on a velocity and a dye.
#[derive(Clone, Copy, Debug, Default, Value)]
pub struct Jet {
    pub centre: Vec2,
    pub radius: f32,
    pub velocity: Vec2,
    pub dye: Vec3,
}

//! Water and jelly in a unit square or cube, by the moving least squares material point method
//! (Hu and others, 2018). Particles carry the matter, and exchange momentum through a grid.

mod draw;
mod matter;
mod space;
mod step;

pub use draw::*;
pub use matter::{Cell, Material, Particle, Physics};
pub use space::Vector;
pub use step::*;
use warpscope::device::prelude::*;

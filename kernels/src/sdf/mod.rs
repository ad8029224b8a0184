//! A ray marcher: the scene is a function that gives the distance to its nearest surface.

mod march;
mod scene;

pub use march::march;
pub use scene::{Material, Scene};
use warpscope::device::prelude::*;

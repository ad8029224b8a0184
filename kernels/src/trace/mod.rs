//! A path tracer for diffuse, metal and glass surfaces, textures and lamps.

mod camera;
mod material;
mod path;
mod scene;

pub use camera::Camera;
pub use material::{AnyMaterial, Arrival, Diffuse, Glass, Material, Metal};
pub use path::trace;
pub use scene::{Face, Lamp, Scene, SceneArgs, Surface};
use warpscope::device::prelude::*;
pub use warpscope::device::rays::{AccelRef, Hit, Ray};

//! Ray tracing: what a ray meets among instances of triangle meshes and boxes.
//!
//! The host builds an `Accel`, with warpscope's `ray-tracing` feature, and a kernel takes it as an
//! [`AccelRef`]. `docs/ray-tracing.md` has examples.

mod accel;
mod hints;
pub(crate) mod layout;
mod query;
mod ray;
mod stack;
mod triangle;
mod walk;

pub use accel::AccelRef;
pub(crate) use accel::private;
pub use query::Query;
pub use ray::{Candidate, Hit, Ray};

//! The host side of the gallery's programs. Their kernels are in the `kernels` crate.

pub mod screen;
pub mod trace;

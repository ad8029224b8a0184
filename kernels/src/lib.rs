//! The gallery's kernels.

#![no_std]
#![forbid(unsafe_code)]
#![allow(missing_docs)]

pub mod fit;
pub mod fluid;
pub mod mpm;
pub mod sdf;
pub mod trace;

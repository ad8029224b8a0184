//! Reads, links and rewrites the PTX of warpscope kernels.
//!
//! This crate serves warpscope's other crates and is not meant for direct use.

#![cfg_attr(target_os = "cuda", no_std)]
#![forbid(unsafe_code)]

pub mod descriptor;
pub mod global;
pub mod shared;
pub mod signature;

// One by one, because rustfmt does not follow modules that a macro declares.
#[cfg(not(target_os = "cuda"))]
mod attached;
#[cfg(not(target_os = "cuda"))]
mod casts;
#[cfg(not(target_os = "cuda"))]
mod checks;
#[cfg(not(target_os = "cuda"))]
mod context;
#[cfg(not(target_os = "cuda"))]
mod cooperation;
#[cfg(not(target_os = "cuda"))]
mod definitions;
#[cfg(not(target_os = "cuda"))]
mod fast_math;
#[cfg(not(target_os = "cuda"))]
pub mod foreign;
#[cfg(not(target_os = "cuda"))]
mod indirect;
#[cfg(not(target_os = "cuda"))]
mod inline;
#[cfg(not(target_os = "cuda"))]
mod instruction;
#[cfg(not(target_os = "cuda"))]
mod item;
#[cfg(not(target_os = "cuda"))]
mod lengths;
#[cfg(not(target_os = "cuda"))]
mod link;
#[cfg(not(target_os = "cuda"))]
mod module;
#[cfg(not(target_os = "cuda"))]
pub mod nvvm;
#[cfg(not(target_os = "cuda"))]
mod pack;
#[cfg(not(target_os = "cuda"))]
mod panics;
#[cfg(not(target_os = "cuda"))]
mod roots;
#[cfg(not(target_os = "cuda"))]
pub mod settings;
#[cfg(not(target_os = "cuda"))]
mod spaces;
#[cfg(not(target_os = "cuda"))]
mod tune;
#[cfg(not(target_os = "cuda"))]
mod widen;

#[cfg(not(target_os = "cuda"))]
pub use attached::CONTEXT_VARIABLE;
#[cfg(not(target_os = "cuda"))]
pub use cooperation::Cooperation;
#[cfg(not(target_os = "cuda"))]
pub use link::{LinkError, Linked, link};
#[cfg(not(target_os = "cuda"))]
pub use module::{Kernel, Module};
#[cfg(not(target_os = "cuda"))]
pub use pack::{MOST_PACKED_BYTES, WORD};
#[cfg(not(target_os = "cuda"))]
pub use tune::Filter;

/// The byte offset, in the hidden parameter, of the 32-bit seed that goes with the mask.
pub const SEED_OFFSET: usize = 20;
/// The byte offset, in the hidden parameter, of the 64-bit mask of call sites that may print.
pub const SITE_MASK_OFFSET: usize = 24;
/// The byte offset, in the hidden parameter, of the three 32-bit axes of the dispatch's size.
pub const SIZE_OFFSET: usize = 32;
/// The byte offset, in the hidden parameter, of the 32-bit x below which a thread is wanted.
pub const SURE_WIDTH_OFFSET: usize = 68;

//! `cuda_std`'s kernels, with warpscope's prints.

use cuda_std::{GpuFloat, kernel, thread};
use warpscope::device::prelude::{Printable, debug, println, warn};

#[derive(Clone, Copy, Printable)]
struct Polar {
    radius: f32,
    angle: f32,
}

/// # Safety
/// `radii` must have room for as many elements as `xs` has.
#[kernel]
#[allow(improper_ctypes_definitions)]
pub unsafe fn to_polar(xs: &[f32], ys: &[f32], radii: *mut f32) {
    let i = thread::index_1d() as usize;
    if i >= xs.len() {
        return;
    }
    let (x, y) = (xs[i], ys[i]);
    let point = Polar { radius: x.hypot(y), angle: y.atan2(x) };
    debug!("from ({x}, {y})");
    println!("{i}: {point:.2?}");
    if point.radius == 0.0 {
        warn!("the origin has no angle");
    }
    // SAFETY: the caller's promise.
    unsafe { radii.add(i).write(point.radius) };
}

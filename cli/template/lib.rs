//! The kernels. This library is compiled for the CPU and for the GPU.

#![no_std]
use warpscope::device::prelude::*;

/// Counts the steps that each pixel's point takes to leave the Mandelbrot set.
#[kernel]
pub fn escape(limit: u32, counts: SliceMut<u32>) {
    let (pixel, size) = (dispatch_id(), dispatch_size());
    let place = (pixel.truncate().as_vec2() + 0.5) / size.truncate().as_vec2();
    let c = Vec2::new(-2.2, -1.2) + place * Vec2::new(3.0, 2.4);

    let (mut z, mut steps) = (Vec2::ZERO, 0);
    while steps < limit && z.length_squared() < 4.0 {
        z = Vec2::new(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        steps += 1;
        // To see it: WARPSCOPE_THREAD=20,8 WARPSCOPE_LOG=debug cargo run
        debug!("step {steps}: z = {z:.3}");
    }
    // For its map: WARPSCOPE_CAPTURE=run.wscap cargo run && warpscope view run.wscap
    watch!(steps);
    if pixel == size / 2 {
        info!("the middle pixel is {c:.3}, and took {steps} steps");
    }
    counts.write((pixel.y * size.x + pixel.x) as usize, steps);
}

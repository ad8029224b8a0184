//! Kernels that compute what the CPU and the GPU must agree on.

use warpscope::device::prelude::*;

macro_rules! results {
    ($names:ident, $function:ident($x:ident, $y:ident): $($result:expr),* $(,)?) => {
        pub const $names: &[&str] = &[$(stringify!($result)),*];

        #[inline]
        pub fn $function($x: f32, $y: f32) -> [f32; $names.len()] {
            [$($result),*]
        }
    };
}

results!(EXACT, exact(x, y):
    x + y, x - y, x * y, x / y, x * y + x, x.sqrt(), x.mul_add(y, x), x.floor(), x.round(),
    math::sin(x), math::cos(x), math::tan(x), math::asin(x), math::acos(x), math::atan(x),
    math::atan2(x, y), math::sinh(x), math::cosh(x), math::tanh(x), math::asinh(x), math::acosh(x),
    math::atanh(x), math::exp(x), math::exp2(x), math::exp_m1(x), math::ln(x), math::log2(x),
    math::log10(x), math::ln_1p(x), math::log(x, y), math::powf(x, y), math::powi(x, y as i32 % 40),
    math::cbrt(x), math::hypot(x, y), math::rsqrt(x), math::rem(x, y), math::rem_euclid(x, y),
    math::div_euclid(x, y), math::fract(x), math::ceil(x), math::trunc(x), math::round_ties_even(x),
    vec3(x, y, 1.0).length(), vec3(x, y, 0.5).normalize().y, vec2(x, y).distance(Vec2::ONE),
    vec3(x, 1.0, y).cross(vec3(y, x, 2.0)).dot(Vec3::ONE), vec2(x, y).lerp(Vec2::X, 0.3).x,
    Rng::new(x.to_bits().into(), y.to_bits().into()).normal(), f64::from(x).sqrt() as f32,
);

results!(METHODS, methods(x, y):
    x.sin(), x.cos(), x.tan(), x.atan2(y), x.exp(), y.ln(), y.powf(x), x.tanh(), y.sqrt() / x,
    Vec2::from_angle(x).y,
);

#[kernel]
pub fn all_exact(inputs: &[Vec2], out: SliceMut<[f32; EXACT.len()]>) {
    let i = dispatch_id().x as usize;
    out.write(i, exact(inputs[i].x, inputs[i].y));
}

/// Counts the floats, of every `step`th, whose root is not the `f64` one rounded. That is the right
/// one, since an `f64` has more than twice the bits.
#[kernel]
pub fn wrong_roots(step: u32, each: u32, wrong: SliceMut<u32>) {
    let first = dispatch_id().x * each;
    let is_wrong = |&index: &u32| {
        let x = f32::from_bits((first + index) * step);
        let (found, right) = (math::sqrt(x), f64::from(x).sqrt() as f32);
        found.to_bits() != right.to_bits() && !(found.is_nan() && right.is_nan())
    };
    wrong.write(dispatch_id().x as usize, (0..each).filter(is_wrong).count() as u32);
}

#[kernel]
pub fn all_methods(inputs: &[Vec2], out: SliceMut<[f32; METHODS.len()]>) {
    let i = dispatch_id().x as usize;
    out.write(i, methods(inputs[i].x, inputs[i].y));
}

#[kernel(fast_math)]
pub fn all_methods_fast(inputs: &[Vec2], out: SliceMut<[f32; METHODS.len()]>) {
    let i = dispatch_id().x as usize;
    out.write(i, methods(inputs[i].x, inputs[i].y));
}

/// Zero unless the multiplication and the addition are fused. Shared by an exact and a fast kernel.
#[inline(never)]
fn rounding_error(x: f32, square: f32) -> f32 {
    x * x - square
}

#[kernel]
pub fn unfused(x: f32, square: f32, out: SliceMut<f32>) {
    out.write(0, rounding_error(x, square));
}

#[kernel(fast_math)]
pub fn fused(x: f32, square: f32, out: SliceMut<f32>) {
    out.write(0, rounding_error(x, square));
}

#[kernel]
pub fn draw(seed: u64, out: SliceMut<u32>) {
    let id = dispatch_id();
    out.write((id.y * dispatch_size().x + id.x) as usize, Rng::for_thread(seed).u32());
}

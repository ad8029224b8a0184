//! The rules as methods.
//!
//! Their trait is a supertrait of `Real` that nobody can import. Were it in scope, `x.sin()` on an
//! `f32` would be ambiguous on the GPU, where `math::Float` has that method too.

use super::real::{Chain, Operand};
use super::{Dual, Parameters, Var, rules};
use crate::Printable;

macro_rules! methods {
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        pub trait Methods: Chain {
            $(
                #[must_use]
                fn $name(self $(, $argument: $type)*) -> $output;
            )*
        }

        impl<T: super::Real> Methods for T {
            methods!(@each [] $($name($($argument: $type),*) -> $output;)*);
        }

        impl<D: Parameters<Scalar = f32> + Printable> Dual<D> {
            methods!(@each [pub] $($name($($argument: $type),*) -> $output;)*);
        }

        impl<const N: usize> Var<'_, N> {
            methods!(@each [pub] $($name($($argument: $type),*) -> $output;)*);
        }
    };
    (@each $visibility:tt $($name:ident $arguments:tt -> $output:ty;)*) => {
        $(methods!(@one $visibility $name $arguments -> $output);)*
    };
    (@one [$($visibility:tt)?] $name:ident($($argument:ident: $type:ty),*) -> $output:ty) => {
        #[doc = concat!("`", stringify!($name), "`, as every [`Real`](super::Real) has it.")]
        #[inline(always)]
        $($visibility)? fn $name(self $(, $argument: $type)*) -> $output {
            rules::$name(self $(, $argument)*)
        }
    };
}

methods! {
    abs() -> Self;
    signum() -> Self;
    copysign(like: impl Operand<Self>) -> Self;
    min(other: impl Operand<Self>) -> Self;
    max(other: impl Operand<Self>) -> Self;
    clamp(low: impl Operand<Self>, high: impl Operand<Self>) -> Self;
    recip() -> Self;
    mul_add(a: impl Operand<Self>, b: impl Operand<Self>) -> Self;
    is_finite() -> bool;
    is_nan() -> bool;

    sqrt() -> Self;
    rsqrt() -> Self;
    cbrt() -> Self;
    hypot(other: impl Operand<Self>) -> Self;
    powf(n: impl Operand<Self>) -> Self;
    powi(n: i32) -> Self;

    exp() -> Self;
    exp2() -> Self;
    exp_m1() -> Self;
    ln() -> Self;
    log2() -> Self;
    log10() -> Self;
    ln_1p() -> Self;
    log(base: impl Operand<Self>) -> Self;

    sin() -> Self;
    cos() -> Self;
    sin_cos() -> (Self, Self);
    tan() -> Self;
    asin() -> Self;
    acos() -> Self;
    atan() -> Self;
    atan2(x: impl Operand<Self>) -> Self;
    sinh() -> Self;
    cosh() -> Self;
    tanh() -> Self;
    asinh() -> Self;
    acosh() -> Self;
    atanh() -> Self;

    floor() -> Self;
    ceil() -> Self;
    trunc() -> Self;
    round() -> Self;
    round_ties_even() -> Self;
    fract() -> Self;
    rem_euclid(divisor: impl Operand<Self>) -> Self;
    div_euclid(divisor: impl Operand<Self>) -> Self;
}

//! Values that are made of numbers, and so can have a gradient.

use glam::{Mat2, Mat3, Mat4, Vec2, Vec3, Vec4};

use super::forward::counter;
use super::real::Chain;
use super::{Matrix2, Matrix3, Matrix4, Real, Vector2, Vector3, Vector4};
use crate::Value;
use crate::atomic::Atomic;

/// What a gradient is taken by: a number, a vector or matrix (ours or glam's), an array or tuple of
/// parameters, or a struct with `#[derive(Parameters)]`. A gradient has the same type.
///
/// Implement it only by the derive: it has hidden items, which may change.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not made of numbers that can have derivatives",
    note = "a struct needs a type parameter for its numbers, and `#[derive(Parameters)]`"
)]
pub trait Parameters: Copy {
    /// The numbers that it is made of, which are some [`Real`].
    type Scalar: Copy;

    /// The same shape, made of other numbers. For `Vec3` it is `Vector3<U>`.
    type Over<U: Real>: Parameters<Scalar = U>;

    /// How many numbers it has.
    const SCALARS: usize;

    /// The value whose numbers are all 0.
    const ZEROS: Self;

    /// Applies `function` to each number, in the order of the fields.
    fn map_scalars<U: Real>(self, function: impl FnMut(Self::Scalar) -> U) -> Self::Over<U>;

    /// Applies `function` to each number and its counterpart in `other`, in the same order.
    #[must_use]
    fn zip_scalars(
        self,
        other: Self,
        function: impl FnMut(Self::Scalar, Self::Scalar) -> Self::Scalar,
    ) -> Self;

    /// The number at `index` in that order. An index that is too large panics or gives any of them.
    #[doc(hidden)]
    fn scalar(&self, index: usize) -> &Self::Scalar;
}

/// `if condition { a } else { b }` without a branch, so that a tape can stay in registers.
#[inline(always)]
pub fn select<P: Parameters<Scalar: Real>>(condition: bool, a: P, b: P) -> P {
    a.zip_scalars(b, |a, b| Chain::choose(condition, a, b))
}

impl<P: Parameters<Scalar = f32> + Value> Atomic<'_, P> {
    /// Adds a gradient, or any other [`Parameters`]. Each number that is not 0 is added on its own.
    #[inline(always)]
    pub fn accumulate(self, value: P) {
        let mut next = counter();
        value.map_scalars(|term| {
            let index = next();
            if term != 0.0 {
                self.field(|whole| whole.scalar(index)).fetch_add(term);
            }
            term
        });
    }
}

impl<T: Real> Parameters for T {
    type Scalar = T;
    type Over<U: Real> = U;
    const SCALARS: usize = 1;
    const ZEROS: Self = T::ZERO;

    #[inline(always)]
    fn map_scalars<U: Real>(self, mut function: impl FnMut(T) -> U) -> U {
        function(self)
    }

    #[inline(always)]
    fn zip_scalars(self, other: T, mut function: impl FnMut(T, T) -> T) -> T {
        function(self, other)
    }

    #[inline(always)]
    fn scalar(&self, _: usize) -> &T {
        self
    }
}

impl<P: Parameters, const N: usize> Parameters for [P; N] {
    type Scalar = P::Scalar;
    type Over<U: Real> = [P::Over<U>; N];
    const SCALARS: usize = N * P::SCALARS;
    const ZEROS: Self = [P::ZEROS; N];

    #[inline(always)]
    fn map_scalars<U: Real>(self, mut function: impl FnMut(P::Scalar) -> U) -> Self::Over<U> {
        let mut mapped = Self::Over::<U>::ZEROS;
        for (mapped, element) in mapped.iter_mut().zip(&self) {
            *mapped = element.map_scalars(&mut function);
        }
        mapped
    }

    #[inline(always)]
    fn zip_scalars(
        mut self,
        other: Self,
        mut function: impl FnMut(P::Scalar, P::Scalar) -> P::Scalar,
    ) -> Self {
        for (own, other) in self.iter_mut().zip(&other) {
            *own = own.zip_scalars(*other, &mut function);
        }
        self
    }

    #[inline(always)]
    fn scalar(&self, index: usize) -> &P::Scalar {
        self[index / P::SCALARS].scalar(index % P::SCALARS)
    }
}

/// Implements [`Parameters`] by fields, for this module's types and for the derive.
///
/// `$build` is `[Name]` for a struct, and `[]` for a tuple.
#[doc(hidden)]
#[macro_export]
macro_rules! __parameters {
    (
        [$($generics:tt)*] $type:ty [$($bounds:tt)*], $scalar:ty, $other:ident => $over:ty,
        $build:tt { $($field:tt: $part:ty),* }
    ) => {
        #[automatically_derived]
        impl<$($generics)*> $crate::autodiff::Parameters for $type where $($bounds)* {
            type Scalar = $scalar;
            type Over<$other: $crate::autodiff::Real> = $over;
            const SCALARS: usize = 0 $(+ <$part as $crate::autodiff::Parameters>::SCALARS)*;
            const ZEROS: Self =
                $crate::__parameters!(@build $build $($field: <$part as $crate::autodiff::Parameters>::ZEROS),*);

            #[inline(always)]
            fn map_scalars<$other: $crate::autodiff::Real>(
                self,
                mut function: impl ::core::ops::FnMut($scalar) -> $other,
            ) -> $over {
                $crate::__parameters!(@build $build $(
                    $field: $crate::autodiff::Parameters::map_scalars(self.$field, &mut function)
                ),*)
            }

            #[inline(always)]
            fn zip_scalars(
                self,
                other: Self,
                mut function: impl ::core::ops::FnMut($scalar, $scalar) -> $scalar,
            ) -> Self {
                $crate::__parameters!(@build $build $(
                    $field: $crate::autodiff::Parameters::zip_scalars(self.$field, other.$field, &mut function)
                ),*)
            }

            #[inline(always)]
            fn scalar(&self, index: usize) -> &$scalar {
                $(
                    let count = <$part as $crate::autodiff::Parameters>::SCALARS;
                    #[allow(unused_variables)]
                    let ::core::option::Option::Some(index) = index.checked_sub(count) else {
                        return $crate::autodiff::Parameters::scalar(&self.$field, index);
                    };
                )*
                ::core::panic!("the parameters have fewer numbers")
            }
        }
    };
    (@build [$name:ident] $($field:tt: $value:expr),*) => { $name { $($field: $value),* } };
    (@build [] $($field:tt: $value:expr),*) => { ($($value,)*) };
}

macro_rules! linear {
    ($($name:ident $glam:ident of $part:ty { $($field:ident)* })*) => {$(
        __parameters!([T: Real] $name<T> [], T, U => $name<U>, [$name] { $($field: $part),* });

        impl Parameters for $glam {
            type Scalar = f32;
            type Over<U: Real> = $name<U>;
            const SCALARS: usize = <$name>::SCALARS;
            const ZEROS: Self = Self::ZERO;

            #[inline(always)]
            fn map_scalars<U: Real>(self, function: impl FnMut(f32) -> U) -> $name<U> {
                <$name>::from(self).map_scalars(function)
            }

            #[inline(always)]
            fn zip_scalars(self, other: Self, function: impl FnMut(f32, f32) -> f32) -> Self {
                <$name>::from(self).zip_scalars(other.into(), function).value()
            }

            #[inline(always)]
            fn scalar(&self, index: usize) -> &f32 {
                &self.as_ref()[index]
            }
        }
    )*};
}

linear! {
    Vector2 Vec2 of T { x y }
    Vector3 Vec3 of T { x y z }
    Vector4 Vec4 of T { x y z w }
    Matrix2 Mat2 of Vector2<T> { x_axis y_axis }
    Matrix3 Mat3 of Vector3<T> { x_axis y_axis z_axis }
    Matrix4 Mat4 of Vector4<T> { x_axis y_axis z_axis w_axis }
}

macro_rules! tuples {
    ($(($($part:ident $field:tt),*))*) => {$(
        __parameters!(
            [A: Parameters, $($part: Parameters<Scalar = A::Scalar>),*] (A, $($part),*) [],
            A::Scalar, U => (A::Over<U>, $($part::Over<U>),*), [] { 0: A, $($field: $part),* }
        );
    )*};
}

tuples!((B 1) (B 1, C 2) (B 1, C 2, D 3) (B 1, C 2, D 3, E 4) (B 1, C 2, D 3, E 4, F 5));

//! Vectors of any [`Real`], with the names and formulas of glam's.

use glam::{Vec2, Vec3, Vec4};

use super::{Operand, Parameters, Real, select};

macro_rules! vectors {
    ($($name:ident $glam:ident [$len:literal] { $x:ident $(, $rest:ident)* })*) => {$(
        #[doc = concat!("A [`", stringify!($glam), "`] of any [`Real`].")]
        ///
        /// `+ - * /` work by component, with another vector, glam's, a `T` or an `f32` on either side.
        #[derive(Clone, Copy, Default, PartialEq)]
        #[allow(missing_docs)]
        pub struct $name<T = f32> {
            pub $x: T,
            $(pub $rest: T,)*
        }

        impl<T: Real> $name<T> {
            /// All zeros.
            pub const ZERO: Self = Self::splat(T::ZERO);
            /// All ones.
            pub const ONE: Self = Self::splat(T::ONE);

            /// A vector of these components, each a `T` or an `f32`.
            #[inline(always)]
            pub fn new($x: impl Operand<T> $(, $rest: impl Operand<T>)*) -> Self {
                Self { $x: Operand::promote($x) $(, $rest: Operand::promote($rest))* }
            }

            /// A vector whose components are all `value`.
            #[inline(always)]
            pub const fn splat(value: T) -> Self {
                Self { $x: value $(, $rest: value)* }
            }

            /// The vector without its derivatives.
            #[inline(always)]
            pub fn value(self) -> $glam {
                $glam::new(self.$x.value() $(, self.$rest.value())*)
            }

            /// The components.
            #[inline(always)]
            pub const fn to_array(self) -> [T; $len] {
                [self.$x $(, self.$rest)*]
            }

            /// Applies `function` to each component.
            #[inline(always)]
            pub fn map(self, function: impl FnMut(T) -> T) -> Self {
                self.map_scalars(function)
            }

            /// The sum of the components.
            #[inline(always)]
            pub fn element_sum(self) -> T {
                self.$x $(+ self.$rest)*
            }

            /// The least component; of equal ones, the first.
            #[inline(always)]
            pub fn min_element(self) -> T {
                self.$x $(.min(self.$rest))*
            }

            /// The greatest component; of equal ones, the first.
            #[inline(always)]
            pub fn max_element(self) -> T {
                self.$x $(.max(self.$rest))*
            }

            /// The lesser of each pair of components.
            #[inline(always)]
            pub fn min(self, other: impl Into<Self>) -> Self {
                self.zip_scalars(other.into(), T::min)
            }

            /// The greater of each pair of components.
            #[inline(always)]
            pub fn max(self, other: impl Into<Self>) -> Self {
                self.zip_scalars(other.into(), T::max)
            }

            /// The magnitude of each component.
            #[inline(always)]
            pub fn abs(self) -> Self {
                self.map(T::abs)
            }

            /// The dot product.
            #[inline(always)]
            pub fn dot(self, other: impl Into<Self>) -> T {
                (self * other.into()).element_sum()
            }

            /// The square of the length.
            #[inline(always)]
            pub fn length_squared(self) -> T {
                self.dot(self)
            }

            /// The length. Its gradient at zero is zero.
            #[inline(always)]
            pub fn length(self) -> T {
                self.length_squared().sqrt()
            }

            /// The distance between two points.
            #[inline(always)]
            pub fn distance(self, other: impl Into<Self>) -> T {
                (self - other.into()).length()
            }

            /// The vector scaled to length 1, which for zero is NaN.
            #[inline(always)]
            pub fn normalize(self) -> Self {
                self * self.length().recip()
            }

            /// The vector scaled to length 1, or the constant zero if that cannot be done.
            #[inline(always)]
            pub fn normalize_or_zero(self) -> Self {
                let scale = self.length().recip();
                select(scale.is_finite() & (scale > 0.0), self * scale, Self::ZERO)
            }

            /// The point that is `part` of the way to `other`.
            #[inline(always)]
            pub fn lerp(self, other: impl Into<Self>, part: impl Operand<T>) -> Self {
                let part: T = Operand::promote(part);
                self * (1.0 - part) + other.into() * part
            }

            /// The mirror image in a plane whose `normal` has length 1.
            #[inline(always)]
            pub fn reflect(self, normal: impl Into<Self>) -> Self {
                let normal = normal.into();
                self - 2.0 * self.dot(normal) * normal
            }
        }

        impl<T: Real> From<$glam> for $name<T> {
            #[inline(always)]
            fn from(constant: $glam) -> Self {
                Self::new(constant.$x $(, constant.$rest)*)
            }
        }

        impl From<$name> for $glam {
            #[inline(always)]
            fn from(vector: $name) -> Self {
                vector.value()
            }
        }

        impl<T> From<[T; $len]> for $name<T> {
            #[inline(always)]
            fn from([$x $(, $rest)*]: [T; $len]) -> Self {
                Self { $x $(, $rest)* }
            }
        }
    )*};
}

vectors! {
    Vector2 Vec2 [2] { x, y }
    Vector3 Vec3 [3] { x, y, z }
    Vector4 Vec4 [4] { x, y, z, w }
}

impl<T: Real> Vector2<T> {
    /// The cross product's z, had both vectors one.
    #[inline(always)]
    pub fn perp_dot(self, other: impl Into<Self>) -> T {
        let other = other.into();
        self.x * other.y - self.y * other.x
    }

    /// The vector with a third component.
    #[inline(always)]
    pub fn extend(self, z: impl Operand<T>) -> Vector3<T> {
        Vector3::new(self.x, self.y, z)
    }
}

impl<T: Real> Vector3<T> {
    /// The cross product.
    #[inline(always)]
    pub fn cross(self, other: impl Into<Self>) -> Self {
        let (a, b) = (self, other.into());
        Self::new(a.y * b.z - b.y * a.z, a.z * b.x - b.z * a.x, a.x * b.y - b.x * a.y)
    }

    /// The vector with a fourth component.
    #[inline(always)]
    pub fn extend(self, w: impl Operand<T>) -> Vector4<T> {
        Vector4::new(self.x, self.y, self.z, w)
    }

    /// The vector without its z.
    #[inline(always)]
    pub fn truncate(self) -> Vector2<T> {
        Vector2::new(self.x, self.y)
    }
}

impl<T: Real> Vector4<T> {
    /// The vector without its w.
    #[inline(always)]
    pub fn truncate(self) -> Vector3<T> {
        Vector3::new(self.x, self.y, self.z)
    }
}

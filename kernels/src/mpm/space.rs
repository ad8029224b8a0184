use core::ops::{Add, Div, Index, Mul, Sub};

use super::*;

/// `Vec2` or `Vec3`, so that one source serves both.
pub trait Vector:
    atomic::AtomicAdd
    + Default
    + Printable
    + Index<usize, Output = f32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<f32, Output = Self>
    + Div<f32, Output = Self>
{
    type Matrix: Value
        + Printable
        + Add<Output = Self::Matrix>
        + Sub<Output = Self::Matrix>
        + Mul<Self::Matrix, Output = Self::Matrix>
        + Mul<Self, Output = Self>
        + Mul<f32, Output = Self::Matrix>;

    const AXES: usize;
    const IDENTITY: Self::Matrix;

    fn from_fn(axis: impl FnMut(usize) -> f32) -> Self;
    /// With a z of 0 if it has none.
    fn to_3d(self) -> Vec3 {
        vec3(self[0], self[1], if Self::AXES == 3 { self[2] } else { 0.0 })
    }
    /// The matrix `self * otherᵀ`.
    fn outer(self, other: Self) -> Self::Matrix;
    fn transpose(matrix: Self::Matrix) -> Self::Matrix;
    fn determinant(matrix: Self::Matrix) -> f32;
}

macro_rules! vector {
    ($vector:ident, $matrix:ident, $axes:literal: $($axis:ident),+) => {
        impl Vector for $vector {
            type Matrix = $matrix;
            const AXES: usize = $axes;
            const IDENTITY: $matrix = $matrix::IDENTITY;

            fn from_fn(axis: impl FnMut(usize) -> f32) -> Self {
                Self::from_array(core::array::from_fn(axis))
            }

            fn outer(self, other: Self) -> $matrix {
                $matrix::from_cols($(self * other.$axis),+)
            }

            fn transpose(matrix: $matrix) -> $matrix {
                matrix.transpose()
            }

            fn determinant(matrix: $matrix) -> f32 {
                matrix.determinant()
            }
        }
    };
}

vector!(Vec2, Mat2, 2: x, y);
vector!(Vec3, Mat3, 3: x, y, z);

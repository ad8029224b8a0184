//! [`Value`] for floats, and for glam's types that are made of them.

use core::mem::offset_of;

use glam::*;
use half::{bf16, f16};

use super::Value;
use super::builtin::numbers;
use super::form::{Field, Makeup};
use super::layout::layout;

numbers! {
    f16 = Makeup::Float { infinity: f16::INFINITY.to_bits() as u64 };
    bf16 = Makeup::Float { infinity: bf16::INFINITY.to_bits() as u64 };
    f32 = Makeup::Float { infinity: f32::INFINITY.to_bits() as u64 };
    f64 = Makeup::Float { infinity: f64::INFINITY.to_bits() };
}

/// Types whose parts come first and in order. A SIMD type has no fields for `offset_of!` to name.
macro_rules! rows {
    ($($($ty:ident of $part:ident),* = $names:tt;)*) => {$($(rows!(@one $ty $part $names);)*)*};
    (@one $ty:ident $part:ident [$($name:ident $index:literal)*]) => {
        numbers! {
            $ty = Makeup::Struct {
                fields: &[$(Field::of::<$part>(stringify!($name), size_of::<[$part; $index]>())),*],
            };
        }
    };
}

rows! {
    Vec2 of f32, DVec2 of f64 = [x 0 y 1];
    Vec3 of f32, Vec3A of f32, DVec3 of f64 = [x 0 y 1 z 2];
    Vec4 of f32, Quat of f32, DVec4 of f64, DQuat of f64 = [x 0 y 1 z 2 w 3];
    Mat2 of Vec2, DMat2 of DVec2 = [x_axis 0 y_axis 1];
    Mat3 of Vec3, Mat3A of Vec3A, DMat3 of DVec3 = [x_axis 0 y_axis 1 z_axis 2];
    Mat4 of Vec4, DMat4 of DVec4 = [x_axis 0 y_axis 1 z_axis 2 w_axis 3];
}

macro_rules! affines {
    ($($ty:ident: $matrix:ident $linear:ident, $vector:ident;)*) => {
        numbers! {$(
            $ty = Makeup::Struct {
                fields: &[
                    Field::of::<$linear>(stringify!($matrix), offset_of!(Self, $matrix)),
                    Field::of::<$vector>("translation", offset_of!(Self, translation)),
                ],
            };
        )*}
    };
}

affines! {
    Affine2: matrix2 Mat2, Vec2;
    Affine3: matrix3 Mat3, Vec3;
    Affine3A: matrix3 Mat3A, Vec3A;
    DAffine2: matrix2 DMat2, DVec2;
    DAffine3: matrix3 DMat3, DVec3;
}

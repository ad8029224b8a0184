//! The types that a watch takes, and how the host gets them back.

use glam::*;
use half::{bf16, f16};

use super::{Printable, Scalar};

/// A type that [`watch!`](crate::watch!) takes: a number of up to 64 bits, a `bool`, one of glam's
/// vectors, masks, quaternions and matrices, or an array of one of these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be watched",
    label = "not `Watchable`",
    note = "a watch takes a number, a `bool`, a vector, a matrix or an array of them; watch a \
            struct's fields under names of their own"
)]
pub trait Watchable: Printable + Sized {
    /// The kind of every number in it.
    #[doc(hidden)]
    const SCALAR: Scalar;

    /// How many words a value takes.
    #[doc(hidden)]
    const WORDS: usize;

    /// The value of exactly that many words.
    #[doc(hidden)]
    fn decode(words: &[u32]) -> Self;
}

/// Gives a watch's value back, so that one of another type is an error at the user's expression.
#[inline(always)]
pub fn watched<T: Watchable>(value: &T) -> &T {
    value
}

macro_rules! scalars {
    ($($type:ty: $scalar:ident |$bits:ident| $value:expr;)*) => {$(
        impl Watchable for $type {
            const SCALAR: Scalar = Scalar::$scalar;
            const WORDS: usize = Self::SCALAR.words();

            #[inline]
            fn decode(words: &[u32]) -> Self {
                let $bits = words.iter().rfold(0, |high, &word| high << 32 | u64::from(word));
                $value
            }
        }
    )*};
}

scalars! {
    bool: Bool |bits| bits != 0;
    u8: U8 |bits| bits as _;
    u16: U16 |bits| bits as _;
    u32: U32 |bits| bits as _;
    u64: U64 |bits| bits;
    usize: Usize |bits| bits as _;
    i8: I8 |bits| bits as _;
    i16: I16 |bits| bits as _;
    i32: I32 |bits| bits as _;
    i64: I64 |bits| bits as _;
    isize: Isize |bits| bits as _;
    f16: F16 |bits| f16::from_bits(bits as _);
    bf16: Bf16 |bits| bf16::from_bits(bits as _);
    f32: F32 |bits| f32::from_bits(bits as _);
    f64: F64 |bits| f64::from_bits(bits);
}

impl<T: Watchable, const N: usize> Watchable for [T; N] {
    const SCALAR: Scalar = T::SCALAR;
    const WORDS: usize = N * T::WORDS;

    #[inline]
    fn decode(words: &[u32]) -> Self {
        core::array::from_fn(|index| T::decode(&words[index * T::WORDS..][..T::WORDS]))
    }
}

macro_rules! arrays {
    (|$array:ident| $from:ident($argument:expr): $($scalar:ty: $($name:ident $len:literal),*;)*) => {$($(
        impl Watchable for $name {
            const SCALAR: Scalar = <$scalar>::SCALAR;
            const WORDS: usize = <[$scalar; $len]>::WORDS;

            #[inline]
            fn decode(words: &[u32]) -> Self {
                let $array = <[$scalar; $len]>::decode(words);
                Self::$from($argument)
            }
        }
    )*)*};
}

arrays! { |array| from_array(array):
    bool: BVec2 2, BVec3 3, BVec3A 3, BVec4 4, BVec4A 4;
    f32: Vec2 2, Vec3 3, Vec3A 3, Vec4 4, Quat 4;
    f64: DVec2 2, DVec3 3, DVec4 4, DQuat 4;
    i8: I8Vec2 2, I8Vec3 3, I8Vec4 4;
    u8: U8Vec2 2, U8Vec3 3, U8Vec4 4;
    i16: I16Vec2 2, I16Vec3 3, I16Vec4 4;
    u16: U16Vec2 2, U16Vec3 3, U16Vec4 4;
    i32: IVec2 2, IVec3 3, IVec4 4;
    u32: UVec2 2, UVec3 3, UVec4 4;
    i64: I64Vec2 2, I64Vec3 3, I64Vec4 4;
    u64: U64Vec2 2, U64Vec3 3, U64Vec4 4;
    isize: ISizeVec2 2, ISizeVec3 3, ISizeVec4 4;
    usize: USizeVec2 2, USizeVec3 3, USizeVec4 4;
}

arrays! { |array| from_cols_array(&array):
    f32: Mat2 4, Mat3 9, Mat3A 9, Mat4 16;
    f64: DMat2 4, DMat3 9, DMat4 16;
}

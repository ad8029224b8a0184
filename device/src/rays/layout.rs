//! The arrays that the host builds and kernels walk.

use core::mem::offset_of;

use glam::{Vec2, Vec3};

use crate::Value;
use crate::value::form::{Field, Makeup};
use crate::value::layout::layout;

/// Marks a child that is a primitive or an instance, and puts it past the end of the nodes.
pub const LEAF: u32 = 1 << 31;

/// The most nodes between a root and a leaf.
pub const MOST_DEPTH: usize = 47;

/// The share by which boxes and distances grow, so that rounding hides no hit from a walk.
pub const SLACK: f32 = 16.0 * f32::EPSILON;

/// Four numbers for each axis, which a GPU loads at once.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(16))]
pub struct Rows(pub [[f32; 4]; 3]);

impl Rows {
    /// Up to four vectors, side by side.
    pub fn from_columns(columns: &[Vec3]) -> Self {
        Self([0, 1, 2].map(|axis| [0, 1, 2, 3].map(|i| columns.get(i).map_or(0.0, |it| it[axis]))))
    }

    /// One of the four vectors.
    #[inline(always)]
    pub fn column(&self, index: usize) -> Vec3 {
        Vec3::new(self.0[0][index], self.0[1][index], self.0[2][index])
    }

    /// The first three vectors, as a matrix, times `vector`.
    #[inline(always)]
    pub(super) fn times(&self, vector: Vec3) -> Vec3 {
        self.column(0) * vector.x + self.column(1) * vector.y + self.column(2) * vector.z
    }
}

/// A fork of a bounding volume hierarchy.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Node {
    /// The first child's least and greatest corners, then the second's.
    pub boxes: Rows,
    /// Each is a later node, or has [`LEAF`] set.
    pub children: [u32; 2],
}

/// An instance, with what a walk needs to know of its geometry.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Placed {
    /// From the world to the geometry's space.
    pub inverse: Rows,
    /// The geometry's topmost node, or its only leaf.
    pub root: u32,
    /// 1 if the geometry is boxes, and 0 if it is triangles.
    pub has_boxes: u32,
    /// Where the geometry's primitives start.
    pub first: u32,
    /// The geometry's index.
    pub geometry: u32,
    /// From the geometry's space to the world.
    pub transform: Rows,
}

macro_rules! values {
    ($($ty:ty { $($field:tt: $part:ty),* })*) => {$(
        // SAFETY: it is made of numbers, so all bit patterns, zeros too, are values.
        unsafe impl Value for $ty {
            const LAYOUT: u64 = layout::<Self>(&[$((offset_of!(Self, $field), 0)),*]);
            const MAKEUP: Makeup = Makeup::Struct {
                fields: &[$(Field::of::<$part>(stringify!($field), offset_of!(Self, $field))),*],
            };
            // SAFETY: as above.
            const SAMPLE: Self = unsafe { core::mem::zeroed() };
        }
    )*};
}

values! {
    Rows { 0: [[f32; 4]; 3] }
    Node { boxes: Rows, children: [u32; 2] }
    Placed { inverse: Rows, root: u32, has_boxes: u32, first: u32, geometry: u32, transform: Rows }
    super::Ray { origin: Vec3, direction: Vec3, near: f32, far: f32 }
    super::Hit { distance: f32, instance: u32, geometry: u32, primitive: u32, barycentrics: Vec2 }
}

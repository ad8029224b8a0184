//! Boxes along the axes.

use warpscope_device::__private::rays::SLACK;
use warpscope_device::glam::Vec3;

/// A kernel multiplies two coordinates, and the product must fit an `f32`.
const FARTHEST: f32 = 1e18;

/// Says what is wrong with a point, if anything is.
pub(super) fn check_point(point: Vec3) -> Result<(), String> {
    match point.is_finite() {
        true if point.abs().max_element() <= FARTHEST => Ok(()),
        true => Err(format!("{:?}, which is beyond {FARTHEST:e}", point.to_array())),
        false => Err(format!("{:?}, which is not finite", point.to_array())),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().map(|point| Self { min: point, max: point }).fold(Self::EMPTY, Self::and)
    }

    pub fn and(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn longest_side(self) -> f32 {
        (self.max - self.min).max_element()
    }

    /// The greatest distance of a coordinate from zero.
    pub fn reach(self) -> f32 {
        self.min.abs().max(self.max.abs()).max_element()
    }

    pub fn corners(self) -> [Vec3; 8] {
        let pick = |i: usize, axis: usize| [self.min, self.max][i >> axis & 1][axis];
        std::array::from_fn(|i| Vec3::new(pick(i, 0), pick(i, 1), pick(i, 2)))
    }

    /// Wider by what rounding can do to numbers of this size.
    pub fn padded(self, size: f32) -> Self {
        let (min, max) = (self.min - SLACK * size, self.max + SLACK * size);
        Self { min: min.map(f32::next_down), max: max.map(f32::next_up) }
    }
}

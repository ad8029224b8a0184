use super::*;

/// A pinhole. `right` and `up` reach from the middle of the picture to its edges.
#[derive(Clone, Copy, Debug, Value)]
pub struct Camera {
    pub eye: Vec3,
    pub forward: Vec3,
    pub right: Vec3,
    pub up: Vec3,
}

impl Camera {
    /// The ray through a point of the picture, from (0, 0) at the top left to (1, 1).
    pub fn ray(&self, point: Vec2) -> Ray {
        let Vec2 { x, y } = 2.0 * point - 1.0;
        let direction = (self.forward + x * self.right - y * self.up).normalize();
        Ray::new(self.eye, direction)
    }
}

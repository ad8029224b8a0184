use super::*;

#[derive(Clone, Copy, Debug, Value)]
pub struct Physics {
    /// Cells along each axis.
    pub grid: u32,
    pub dt: f32,
    pub gravity: f32,
    /// Water's bulk modulus. Jelly's moduli are fractions of it.
    pub stiffness: f32,
}

#[derive(Clone, Copy, Value, Printable)]
pub struct Particle<V: Vector> {
    pub position: V,
    pub velocity: V,
    /// How the velocity varies around the particle.
    pub gradient: V::Matrix,
    pub material: Material<V>,
}

/// What a particle is, and what it remembers of how it was strained.
#[derive(Clone, Copy, Value, Printable)]
pub enum Material<V: Vector> {
    Water { volume: f32 },
    Jelly { deformation: V::Matrix },
}

#[derive(Clone, Copy, Debug, Default, Value, Printable)]
pub struct Cell<V> {
    pub momentum: V,
    pub mass: f32,
}

impl Physics {
    /// With a step in which sound crosses 0.4 cells.
    pub fn stable(grid: u32, stiffness: f32, gravity: f32) -> Self {
        Self { grid, dt: 0.4 / (grid as f32 * stiffness.sqrt()), gravity, stiffness }
    }
}

impl<V: Vector> Material<V> {
    /// All particles start with one volume, which is the unit. So this is the density too.
    pub fn mass(&self) -> f32 {
        match self {
            Self::Water { .. } => 1.0,
            Self::Jelly { .. } => 0.5,
        }
    }

    /// Kirchhoff's stress, for a stiffness of 1. Jelly is neo-Hookean.
    pub fn stress(&self) -> V::Matrix {
        match *self {
            Self::Water { volume } => V::IDENTITY * (volume - 1.0),
            Self::Jelly { deformation } => {
                let shear = deformation * V::transpose(deformation) - V::IDENTITY;
                shear * 0.03 + V::IDENTITY * (0.15 * math::ln(V::determinant(deformation)))
            }
        }
    }

    pub fn strained(self, strain: V::Matrix) -> Self {
        match self {
            Self::Water { volume } => Self::Water { volume: volume * V::determinant(strain) },
            Self::Jelly { deformation } => Self::Jelly { deformation: strain * deformation },
        }
    }
}

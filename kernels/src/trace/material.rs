use core::f32::consts::FRAC_1_PI;

use super::*;

/// How a ray meets a surface.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub direction: Vec3,
    /// It points against the ray.
    pub normal: Vec3,
    pub from_outside: bool,
}

/// Where a surface sends light. How much it sends is its albedo.
pub trait Material {
    /// A random direction for the path to go on in.
    fn scatter(&self, arrival: Arrival, rng: &mut Rng) -> Vec3;

    /// The chance, per steradian, that `scatter` gives this direction. A polished surface has
    /// none: it gives so few directions that no lamp is ever aimed at along one.
    fn chance(&self, arrival: Arrival, direction: Vec3) -> Option<f32>;
}

#[derive(Clone, Copy, Debug, Value, Printable)]
pub struct Diffuse;

impl Material for Diffuse {
    /// A point on the unit sphere that touches the surface gives Lambert's cosine distribution.
    fn scatter(&self, Arrival { normal, .. }: Arrival, rng: &mut Rng) -> Vec3 {
        (normal + rng.unit_vector()).normalize_or(normal)
    }

    fn chance(&self, arrival: Arrival, direction: Vec3) -> Option<f32> {
        Some(arrival.normal.dot(direction).max(0.0) * FRAC_1_PI)
    }
}

/// Reflects into a spherical Cauchy distribution around the mirror direction. What would go into
/// the surface is mirrored out of it, so no light is lost.
#[derive(Clone, Copy, Debug, Value, Printable)]
pub struct Metal {
    /// From 0, a mirror, to 1, which sends light evenly in all directions.
    pub roughness: f32,
}

impl Metal {
    /// The distribution's centre, inside the unit sphere, and 1 less the square of its length.
    fn lobe(&self, Arrival { direction, normal, .. }: Arrival) -> (Vec3, f32) {
        let Self { roughness } = *self;
        ((1.0 - roughness) * direction.reflect(normal), roughness * (2.0 - roughness))
    }
}

impl Material for Metal {
    fn scatter(&self, arrival: Arrival, rng: &mut Rng) -> Vec3 {
        let ((centre, width), normal) = (self.lobe(arrival), arrival.normal);
        let chord = centre + rng.unit_vector();
        let direction = (centre + chord * (width / chord.length_squared())).normalize_or(normal);
        if direction.dot(normal) < 0.0 { direction.reflect(normal) } else { direction }
    }

    fn chance(&self, arrival: Arrival, direction: Vec3) -> Option<f32> {
        let ((centre, width), normal) = (self.lobe(arrival), arrival.normal);
        let both = vec2(
            width / direction.distance_squared(centre),
            width / direction.reflect(normal).distance_squared(centre),
        );
        let chance = both.length_squared() * (FRAC_1_PI / 4.0);
        (width > 0.0).then_some(if direction.dot(normal) > 0.0 { chance } else { 0.0 })
    }
}

#[derive(Clone, Copy, Debug, Value, Printable)]
pub struct Glass {
    /// The index of refraction.
    pub index: f32,
}

impl Material for Glass {
    /// Reflects or refracts, in the shares that Fresnel's equations give.
    fn scatter(&self, Arrival { direction, normal, from_outside }: Arrival, rng: &mut Rng) -> Vec3 {
        let ratio = if from_outside { 1.0 / self.index } else { self.index };
        // Beyond the critical angle this is zero, and the share is 1.
        let refracted = direction.refract(normal, ratio);
        let cosines = -vec2(direction.dot(normal), refracted.dot(normal));
        let amplitudes = (ratio * cosines - cosines.yx()) / (ratio * cosines + cosines.yx());
        let passes = rng.f32() >= amplitudes.length_squared() / 2.0;
        if passes { refracted } else { direction.reflect(normal) }
    }

    fn chance(&self, _: Arrival, _: Vec3) -> Option<f32> {
        None
    }
}

/// A buffer holds values of one type, so this stands in for `dyn Material`.
#[derive(Clone, Copy, Debug, Value, Printable)]
pub enum AnyMaterial {
    Diffuse(Diffuse),
    Metal(Metal),
    Glass(Glass),
}

impl Material for AnyMaterial {
    fn scatter(&self, arrival: Arrival, rng: &mut Rng) -> Vec3 {
        match self {
            Self::Diffuse(diffuse) => diffuse.scatter(arrival, rng),
            Self::Metal(metal) => metal.scatter(arrival, rng),
            Self::Glass(glass) => glass.scatter(arrival, rng),
        }
    }

    fn chance(&self, arrival: Arrival, direction: Vec3) -> Option<f32> {
        match self {
            Self::Diffuse(diffuse) => diffuse.chance(arrival, direction),
            Self::Metal(metal) => metal.chance(arrival, direction),
            Self::Glass(glass) => glass.chance(arrival, direction),
        }
    }
}

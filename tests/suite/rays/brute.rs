//! A scene that can also answer a ray by trying every primitive, in `f64` and by other formulas.

use warpscope::device::glam::DVec3;
use warpscope::device::random::Rng;
use warpscope::prelude::*;
use warpscope::rays::{Accel, Geometry, Instance, Ray};
use warpscope_tests::rays::{Answer, is_hole};

/// How close to an outline a ray may pass before `f32` can decide either way.
const DOUBT: f64 = 1e-4;

/// Geometry 0 is the mesh, 1 the boxes and 2 the mesh's first triangle.
pub struct Scene {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub boxes: Vec<[Vec3; 2]>,
    pub instances: Vec<Instance>,
}

struct Crossing {
    instance: u32,
    primitive: u32,
    distance: f64,
    /// How far inside the outline the ray passes. It is negative outside.
    depth: f64,
}

pub fn point(rng: &mut Rng) -> Vec3 {
    2.0 * rng.vec3() - 1.0
}

pub fn random_instance(rng: &mut Rng, geometry: usize) -> Instance {
    let scale = (0.5 + rng.vec3()) * point(rng).signum();
    let turn = Quat::from_scaled_axis(3.0 * point(rng));
    let shear = Mat3::from_cols(Vec3::X, vec3(0.3, 1.0, 0.0), Vec3::Z);
    let transform = Affine3A::from_scale_rotation_translation(scale, turn, 2.0 * point(rng));
    Instance::new(geometry, transform * Affine3A::from_mat3(shear))
}

pub fn random_rays(rng: &mut Rng) -> Vec<Ray> {
    let ray = |i: usize| {
        let direction = if i.is_multiple_of(8) { Vec3::AXES[i % 3] } else { 3.0 * point(rng) };
        let ray = Ray::new(2.0 * point(rng), direction);
        if i.is_multiple_of(3) { ray.within(0.2 * rng.f32()..rng.f32()) } else { ray }
    };
    (0..1000).map(ray).collect()
}

impl Scene {
    pub fn random(rng: &mut Rng) -> Self {
        let mut vertices = Vec::new();
        for _ in 0..200 {
            let centre = point(rng);
            vertices.extend([(); 3].map(|()| centre + 0.3 * point(rng)));
        }
        let mut triangles: Vec<_> = (0..200).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
        triangles.extend([[7, 7, 7], [8, 8, 100], [9, 200, 9], triangles[5]]);
        let boxes = [(); 30].map(|()| [point(rng); 2]).map(|[a, b]| [a, b + vec3(0.3, 0.2, 0.4)]);
        let instances = [0, 1, 2, 0, 0, 1, 0].map(|geometry| random_instance(rng, geometry));
        Self { vertices, triangles, boxes: boxes.into(), instances: instances.into() }
    }

    pub fn geometries(&self) -> [Geometry<'_>; 3] {
        let mesh = |triangles| Geometry::triangles(&self.vertices, triangles);
        [mesh(&self.triangles), Geometry::boxes(&self.boxes), mesh(&self.triangles[..1])]
    }

    pub fn build(&self, device: &Device) -> warpscope::Result<Accel> {
        device.accel(&self.geometries(), &self.instances)
    }

    /// The hit must be one that is possible, and no certain one may be closer.
    #[track_caller]
    pub fn check(&self, ray: Ray, picky: bool, answer: Answer) {
        let (near, far) = (f64::from(ray.near), f64::from(ray.far));
        let mut possible = self.crossings(ray, picky);
        possible
            .retain(|it| it.depth > -DOUBT && (near - DOUBT..far + DOUBT).contains(&it.distance));
        let end = answer.closest.map_or(far, |hit| hit.distance.into());
        let closer =
            |it: &&Crossing| it.depth > DOUBT && (near + DOUBT..end - DOUBT).contains(&it.distance);
        let missed = possible.iter().find(closer).map(|it| (it.instance, it.primitive));
        assert_eq!((missed, answer.any), (None, answer.closest.is_some()), "{ray:?} {answer:?}");

        let Some(hit) = answer.closest else { return };
        let same = |it: &Crossing| {
            (it.instance, it.primitive) == (hit.instance, hit.primitive)
                && (it.distance - end).abs() < 10.0 * DOUBT
        };
        assert!(possible.iter().any(same), "{ray:?} cannot meet {hit:?}");
        let Instance { geometry, transform, .. } = self.instances[hit.instance as usize];
        assert_eq!((hit.geometry as usize, answer.normal.is_none()), (geometry, geometry == 1));
        if let Some(normal) = answer.normal {
            let [a, b, c] = self.corners(hit.primitive).map(|it| transform.transform_point3(it));
            assert!(hit.interpolate([a, b, c]).distance(ray.at(hit.distance)) < 1e-4, "{hit:?}");
            let outward = (b - a).cross(c - a) * transform.matrix3.determinant();
            assert!(normal.distance(outward.normalize()) < 1e-3, "{hit:?} has {normal}");
        }
    }

    fn corners(&self, triangle: u32) -> [Vec3; 3] {
        self.triangles[triangle as usize].map(|vertex| self.vertices[vertex as usize])
    }

    fn crossings(&self, ray: Ray, picky: bool) -> Vec<Crossing> {
        let mut all = Vec::new();
        for (instance, Instance { geometry, transform, .. }) in (0..).zip(&self.instances) {
            let inverse = transform.as_daffine3().inverse();
            let origin = inverse.transform_point3(ray.origin.into());
            let direction = inverse.transform_vector3(ray.direction.into());
            let count = [self.triangles.len(), self.boxes.len(), 1][*geometry] as u32;
            for primitive in (0..count).filter(|&it| !(picky && is_hole(it))) {
                let moved = |corner: Vec3| corner.as_dvec3() - origin;
                let (distances, depth) = match (geometry, picky) {
                    (1, true) => ball(self.boxes[primitive as usize].map(moved), direction),
                    (1, false) => walls(self.boxes[primitive as usize].map(moved), direction),
                    _ => triangle(self.corners(primitive).map(moved), direction),
                };
                if depth > -DOUBT {
                    all.extend(distances.map(|distance| Crossing {
                        instance,
                        primitive,
                        distance,
                        depth,
                    }));
                }
            }
        }
        all
    }
}

fn triangle([a, b, c]: [DVec3; 3], direction: DVec3) -> ([f64; 2], f64) {
    let normal = (b - a).cross(c - a);
    let distance = a.dot(normal) / direction.dot(normal);
    let weight = |p: DVec3, q: DVec3| p.cross(q).dot(direction) / normal.dot(direction);
    let depth = weight(a, b).min(weight(b, c)).min(weight(c, a));
    ([distance; 2], if normal == DVec3::ZERO { -1.0 } else { depth })
}

fn walls([min, max]: [DVec3; 2], direction: DVec3) -> ([f64; 2], f64) {
    let (a, b) = (min / direction, max / direction);
    let (enters, leaves) = (a.min(b).max_element(), a.max(b).min_element());
    ([enters, leaves], leaves - enters)
}

fn ball([min, max]: [DVec3; 2], direction: DVec3) -> ([f64; 2], f64) {
    let (centre, radius) = (min.midpoint(max), (max - min).min_element() / 2.0);
    let (a, b) = (direction.length_squared(), direction.dot(centre));
    let discriminant = b * b - a * (centre.length_squared() - radius * radius);
    ([-1.0, 1.0].map(|sign| (b + sign * discriminant.max(0.0).sqrt()) / a), discriminant / a)
}

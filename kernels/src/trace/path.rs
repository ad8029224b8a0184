use core::f32::consts::FRAC_1_PI;

use super::*;

#[derive(Debug, Printable)]
struct Bounce {
    depth: u32,
    hit: Hit,
    position: Vec3,
    normal: Vec3,
    throughput: Vec3,
    radiance: Vec3,
}

/// Adds one sample to each pixel's sum.
#[kernel]
pub fn trace(scene: Scene, camera: Camera, bounces: u32, sample: u32, sums: SliceMut<Vec3>) {
    let (pixel, size) = (dispatch_id().xy(), dispatch_size().xy());
    let index = (pixel.y * size.x + pixel.x) as usize;
    let mut rng = Rng::new(sample.into(), index as u64);

    let ray = camera.ray((pixel.as_vec2() + rng.vec2()) / size.as_vec2());
    let radiance = follow(&scene, ray, bounces, &mut rng);
    watch!(radiance);
    if radiance.is_finite() {
        sums.update(index, |sum| *sum += radiance);
    } else {
        warn!("dropped a sample whose radiance is {radiance}");
    }
}

/// The light that comes back along a ray.
///
/// A lamp can be found in two ways: by aiming at it, and by bouncing into it. Each way counts in
/// proportion to its chance, which is Veach's balance heuristic.
fn follow(scene: &Scene, mut ray: Ray, bounces: u32, rng: &mut Rng) -> Vec3 {
    let (mut radiance, mut throughput) = (Vec3::ZERO, Vec3::ONE);
    let mut bounce_chance = None;
    for depth in 0..bounces {
        let Some(hit) = scene.hit(ray, f32::INFINITY) else {
            debug!("left the scene towards {:.3}", ray.direction);
            return radiance + throughput * scene.sky;
        };
        let surface = &scene.surfaces[hit.triangle];
        let lamp_chance = surface.lamp_chance(ray.direction, hit.distance);
        let weight = bounce_chance.map_or(1.0, |chance| chance / (chance + lamp_chance));
        radiance += throughput * surface.glow(ray.direction) * weight;

        let normal = -surface.normal * surface.normal.dot(ray.direction).signum();
        let position = ray.origin + hit.distance * ray.direction + scene.margin * normal;
        throughput *= surface.albedo;
        radiance += throughput * lamplight(scene, position, normal, rng).unwrap_or_default();
        debug!("{:.3?}", Bounce { depth, hit, position, normal, throughput, radiance });
        if throughput == Vec3::ZERO {
            break;
        }

        // A point on the unit sphere that touches the surface gives Lambert's cosine distribution.
        ray =
            Ray { origin: position, direction: (normal + rng.unit_vector()).normalize_or(normal) };
        bounce_chance = Some(normal.dot(ray.direction).max(1e-6) * FRAC_1_PI);
    }
    radiance
}

/// What a white surface reflects of a random point on the lamps, if it sees that point.
fn lamplight(scene: &Scene, origin: Vec3, normal: Vec3, rng: &mut Rng) -> Option<Vec3> {
    let (point, lamp) = scene.lamp_point(rng)?;
    let (direction, distance) = (point - origin).normalize_and_length();
    let bounce_chance = normal.dot(direction) * FRAC_1_PI;
    let lit = bounce_chance > 0.0
        && scene.hit(Ray { origin, direction }, distance - scene.margin).is_none();
    let weight = bounce_chance / (bounce_chance + lamp.lamp_chance(direction, distance));
    lit.then_some(lamp.glow(direction) * weight)
}

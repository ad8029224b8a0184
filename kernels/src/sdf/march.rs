use super::*;

const EYE: Vec3 = vec3(4.2, 1.7, 4.6);
const TARGET: Vec3 = vec3(-0.3, 1.3, 0.0);
const SUN: Vec3 = vec3(0.76, 0.42, -0.496);
const SUNLIGHT: Vec3 = vec3(2.3, 1.6, 0.95);
const FAR: f32 = 60.0;

/// Gives each pixel the mean of `samples` rays.
#[kernel]
pub fn march(scene: Scene, samples: u32, picture: ImageMut<Vec4>) {
    let (pixel, size) = (dispatch_id().xy(), dispatch_size().xy().as_vec2());
    let forward = (TARGET - EYE).normalize();
    let right = forward.cross(Vec3::Y).normalize();
    let mut sum = Vec3::ZERO;
    for sample in 0..samples {
        // Multiples of these two numbers cover a square evenly, however many there are.
        let within = (0.5 + sample as f32 * vec2(0.754_877_7, 0.569_840_3)).fract();
        let at = (pixel.as_vec2() + within - 0.5 * size) * (0.7 / size.y);
        let direction = (forward + at.x * right + at.y * forward.cross(right)).normalize();
        sum += follow(&scene, EYE, direction);
    }
    picture.write(pixel, (sum / samples as f32).extend(1.0));
}

/// The light that comes back along a ray, by way of up to two reflections.
fn follow(scene: &Scene, mut origin: Vec3, mut direction: Vec3) -> Vec3 {
    let (mut radiance, mut throughput) = (Vec3::ZERO, Vec3::ONE);
    for depth in 0..3 {
        let Some(distance) = hit(scene, origin, direction) else {
            return radiance + throughput * sky(direction);
        };
        let position = origin + distance * direction;
        let (normal, material) = (normal(scene, position), scene.material(position));
        debug!("depth {depth}: {material:.2?} at {position:.3}, facing {normal:.3}");

        let clear = math::exp(-0.00007 * distance * distance * distance);
        radiance += throughput * (1.0 - clear) * sky(direction);
        throughput *= clear;

        // Schlick's approximation: at a grazing angle, any polish is a mirror.
        let grazing = math::powi(1.0 + normal.dot(direction), 5);
        let mirrored = material.mirror.map_or(Vec3::ZERO, |it| it + (1.0 - it) * grazing);
        origin = position + 0.005 * normal;
        radiance += throughput * (1.0 - mirrored) * material.diffuse * light(scene, origin, normal);
        if material.mirror.is_none() {
            break;
        }
        throughput *= mirrored;
        direction = direction.reflect(normal);
    }
    radiance
}

/// How far a ray gets. It can always go as far as the nearest surface is.
fn hit(scene: &Scene, origin: Vec3, direction: Vec3) -> Option<f32> {
    let mut travelled = 0.0;
    for _ in 0..200 {
        let distance = scene.distance(origin + travelled * direction);
        if distance < 0.0003 * travelled {
            break;
        }
        travelled += distance;
        if travelled > FAR {
            return None;
        }
    }
    Some(travelled)
}

/// The distance's gradient, from the corners of a tetrahedron.
fn normal(scene: &Scene, position: Vec3) -> Vec3 {
    let corners = [vec3(1.0, -1.0, -1.0), vec3(-1.0, -1.0, 1.0), vec3(-1.0, 1.0, -1.0), Vec3::ONE];
    let mut gradient = Vec3::ZERO;
    for corner in corners {
        gradient += corner * scene.distance(position + 0.001 * corner);
    }
    gradient.normalize_or(Vec3::Y)
}

/// What a white surface gives off: sunlight, and as much of the sky's as nothing near it hides.
fn light(scene: &Scene, position: Vec3, normal: Vec3) -> Vec3 {
    let mut openness = 0.0;
    for reach in [0.05, 0.15, 0.4] {
        openness += scene.distance(position + reach * normal).max(0.0) * (1.0 / (3.0 * reach));
    }
    let ambient = vec3(0.42, 0.24, 0.14).lerp(vec3(0.16, 0.24, 0.42), 0.5 + 0.5 * normal.y);
    let facing = normal.dot(SUN);
    let sunlit = if facing > 0.0 { facing * sunlit(scene, position) } else { 0.0 };
    openness * ambient + sunlit * SUNLIGHT
}

/// A ray to the sun that only just misses a surface is in its penumbra.
fn sunlit(scene: &Scene, position: Vec3) -> f32 {
    let (mut share, mut travelled) = (1.0_f32, 0.02);
    while share > 0.01 && travelled < 12.0 {
        let distance = scene.distance(position + travelled * SUN);
        share = share.min(24.0 * distance / travelled);
        travelled += distance.max(0.02);
    }
    share.max(0.0)
}

fn sky(direction: Vec3) -> Vec3 {
    let haze = math::exp(-6.0 * direction.y.max(0.0));
    let glare = math::exp(60.0 * (direction.dot(SUN) - 1.0));
    vec3(0.04, 0.17, 0.5).lerp(vec3(0.95, 0.68, 0.48), haze) + 4.0 * glare * SUNLIGHT
}

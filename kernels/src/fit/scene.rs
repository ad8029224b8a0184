use warpscope::device::autodiff::*;
use warpscope::device::prelude::*;

const EYE: Vec3 = vec3(0.0, 4.5, 7.0);
const FLOOR: Vec3 = vec3(0.62, 0.60, 0.56);
/// The share of the light that comes from the sky, and so reaches shadows.
const SKY: f32 = 0.25;

#[derive(Clone, Copy, Debug, Value, Printable, Parameters)]
pub struct Ball<T = f32> {
    /// Where it touches the floor, in x and z.
    pub place: Vector2<T>,
    pub radius: T,
    pub colour: Vector3<T>,
}

#[derive(Clone, Copy, Debug, Value, Printable, Parameters)]
pub struct Scene<T = f32> {
    pub balls: [Ball<T>; 3],
    /// How far the sun is in x and z, for each unit that it is up.
    pub sun: Vector2<T>,
}

impl<T: Real> Ball<T> {
    fn centre(self) -> Vector3<T> {
        Vector3::new(self.place.x, self.radius, self.place.y)
    }

    /// The shortest way from the centre to a line.
    fn miss(self, origin: Vec3, direction: Vector3<T>) -> Vector3<T> {
        let offset = origin - self.centre();
        offset - offset.dot(direction) * direction
    }

    /// How much of a line it hides. A sharp edge would have no slope to follow, so it fades.
    fn cover(self, miss: Vector3<T>, blur: f32) -> Option<T> {
        let inside = (self.radius - miss.length()) / blur;
        (inside > -1.0).then(|| {
            let t = inside.min(1.0);
            0.5 + t * (0.75 - 0.25 * t * t)
        })
    }
}

impl<T: Real> Scene<T> {
    /// The colour at `point`, from -0.5 to 0.5 across the picture, with edges that fade over `blur`.
    pub fn colour(mut self, point: Vec2, blur: f32) -> Vector3<T> {
        let ray = ray(point);
        let sun = Vector3::<T>::new(self.sun.x, 1.0, self.sun.y).normalize();
        let light = |share: T| SKY + (1.0 - SKY) * share;

        let (floor, mut sunlit) = (EYE - EYE.y / ray.y * ray, sun.y);
        for ball in self.balls {
            if let Some(cover) = ball.cover(ball.miss(floor, sun), blur) {
                sunlit *= 1.0 - cover;
            }
        }
        let mut colour = Vector3::from(FLOOR) * light(sunlit);

        self.sort_from_the_back();
        for ball in self.balls {
            let miss = ball.miss(EYE, ray.into());
            let Some(cover) = ball.cover(miss, blur) else { continue };
            let depth = (ball.radius.powi(2) - miss.length_squared()).max(blur * blur).sqrt();
            let normal = (miss - Vector3::from(ray) * depth).normalize();
            colour = colour.lerp(ball.colour * light(normal.dot(sun).max(0.0)), cover);
        }
        colour
    }

    fn sort_from_the_back(&mut self) {
        let distance = |ball: Ball<T>| ball.centre().value().distance_squared(EYE);
        for end in (1..self.balls.len()).rev() {
            for i in 0..end {
                if distance(self.balls[i]) < distance(self.balls[i + 1]) {
                    self.balls.swap(i, i + 1);
                }
            }
        }
    }
}

fn ray(point: Vec2) -> Vec3 {
    let forward = (vec3(0.0, 0.4, 0.0) - EYE).normalize();
    let across = 0.7 * point;
    (forward + across.x * Vec3::X + across.y * forward.cross(Vec3::X)).normalize()
}

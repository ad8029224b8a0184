//! Finds a scene from its picture: a renderer that is differentiated, and gradient descent.

mod scene;

pub use scene::{Ball, Scene};
use warpscope::device::autodiff::*;
use warpscope::device::prelude::*;

/// The state of Kingma and Ba's Adam, which scales each parameter's steps by its past gradients.
#[derive(Clone, Copy, Debug, Value)]
pub struct Descent {
    pub scene: Scene,
    pub loss: f32,
    mean: Scene,
    mean_square: Scene,
    steps: i32,
}

impl Descent {
    pub fn new(scene: Scene) -> Self {
        Self { scene, loss: 0.0, mean: Scene::ZEROS, mean_square: Scene::ZEROS, steps: 0 }
    }
}

/// This thread's pixel: its index, and its centre from 0 to 1 across the picture.
fn pixel() -> (usize, Vec2) {
    let (at, size) = (dispatch_id().xy(), dispatch_size().xy());
    ((at.y * size.x + at.x) as usize, (at.as_vec2() + 0.5) / size.as_vec2())
}

#[kernel]
pub fn render(scene: Scene, blur: f32, picture: SliceMut<Vec3>) {
    let (index, point) = pixel();
    picture.write(index, scene.colour(point, blur).value());
}

/// Adds each pixel's squared error and its gradient to one of `sums`, so that few threads collide.
#[kernel]
pub fn compare(descent: &[Descent], blur: f32, target: &[Vec3], sums: SliceMut<(f32, Scene)>) {
    let (index, point) = pixel();
    let (error, gradient) = Tape::<384>::new().gradient(descent[0].scene, |scene| {
        (scene.colour(point, blur) - target[index]).length_squared()
    });
    trace!("error {error:.4}, gradient {gradient:.4?}");
    sums.atomic(index % sums.len()).accumulate((error, gradient));
}

/// Takes one step of about `rate` downhill, and clears the sums. It is one thread.
#[kernel]
pub fn descend(sums: SliceMut<(f32, Scene)>, pixels: f32, rate: f32, descent: SliceMut<Descent>) {
    const MEMORY: [f32; 2] = [0.8, 0.95];

    let mut total = <(f32, Scene)>::ZEROS;
    for i in 0..sums.len() {
        total = total.zip_scalars(sums.read(i), |total, sum| total + sum);
        sums.write(i, Parameters::ZEROS);
    }
    let (loss, gradient) = total.map_scalars(|total| total / pixels);
    debug!("loss {loss:.6}, gradient {gradient:.5?}");

    descent.update(0, |it| {
        (it.loss, it.steps) = (loss, it.steps + 1);
        let [short, long] = MEMORY;
        it.mean = it.mean.zip_scalars(gradient, |m, g| short * m + (1.0 - short) * g);
        it.mean_square =
            it.mean_square.zip_scalars(gradient, |m, g| long * m + (1.0 - long) * g * g);
        // Both means start at zero, and so are too small at first.
        let rate =
            rate * (1.0 - math::powi(long, it.steps)).sqrt() / (1.0 - math::powi(short, it.steps));
        let step = it.mean.zip_scalars(it.mean_square, |m, square| m / (square.sqrt() + 1e-8));
        it.scene = it.scene.zip_scalars(step, |x, step| x - rate * step);
    });
}

/// Draws the target, the guess and their difference side by side.
#[kernel]
pub fn show(descent: &[Descent], blur: f32, target: &[Vec3], picture: ImageMut<Vec4>) {
    let (index, point) = pixel();
    let (target, guess) = (target[index], descent[0].scene.colour(point, blur).value());
    for (panel, colour) in (0..).zip([target, guess, (guess - target).abs()]) {
        let at = dispatch_id().xy() + uvec2(panel * dispatch_size().x, 0);
        picture.write(at, colour.extend(1.0));
    }
}

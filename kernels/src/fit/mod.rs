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

/// This thread's pixel, and its centre from -0.5 to 0.5 along the picture's longer side.
fn pixel() -> (UVec2, Vec2) {
    let (at, size) = (dispatch_id().xy(), dispatch_size().xy().as_vec2());
    (at, (at.as_vec2() + 0.5 - size / 2.0) / size.max_element())
}

#[kernel]
pub fn render(scene: Scene, blur: f32, picture: ImageMut<Vec4>) {
    let (at, point) = pixel();
    picture.write(at, scene.colour(point, blur).value().extend(1.0));
}

/// Adds each pixel's squared error and its gradient to one of `sums`, so that few threads collide.
/// A pixel counts as much as it is opaque.
#[kernel]
pub fn compare(
    descent: &[Descent],
    blur: f32,
    target: ImageRef<Vec4>,
    sums: SliceMut<(f32, Scene)>,
) {
    let (at, point) = pixel();
    let (index, target) = ((at.y * dispatch_size().x + at.x) as usize, target.read(at));
    let (error, gradient) = Tape::<384>::new().gradient(descent[0].scene, |scene| {
        (scene.colour(point, blur) - target.xyz()).length_squared() * target.w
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
pub fn show(descent: &[Descent], blur: f32, target: ImageRef<Vec4>, picture: ImageMut<Vec4>) {
    let (at, point) = pixel();
    let (target, guess) = (target.read(at), descent[0].scene.colour(point, blur).value());
    let panels = [target.xyz() * target.w, guess, (guess - target.xyz()).abs() * target.w];
    for (panel, colour) in (0..).zip(panels) {
        picture.write(at + uvec2(panel * dispatch_size().x, 0), colour.extend(1.0));
    }
}

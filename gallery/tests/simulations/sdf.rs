use kernels::sdf::Scene;
use warpscope::device::random::Rng;

use super::*;

/// Marching relies on this, or rays would step through surfaces.
#[test]
fn the_distance_changes_no_faster_than_the_point() {
    let mut rng = Rng::new(1, 0);
    for _ in 0..200_000 {
        let (scene, reach) = (Scene::at(rng.f32()), rng.range(1.0..6.0));
        let point = Vec3::Y + reach * (2.0 * rng.vec3() - 1.0);
        let step = 0.01 * rng.unit_vector();
        let change = scene.distance(point + step) - scene.distance(point);
        assert!(change.abs() < 0.0101, "it changes by {change} at {point}");
    }
}

#[test]
fn the_lowest_rays_end_on_the_floor() {
    let variables = [("WARPSCOPE_THREAD", "0..4,17"), ("WARPSCOPE_LOG", "debug")];
    let run = gallery_with(&variables, "sdf --width 32 --height 18 --samples 1");
    let first: Vec<_> = run.stdout.lines().filter(|line| line.contains("depth 0")).collect();
    assert_eq!(first.len(), 4, "{}", run.stderr);
    for line in first {
        assert!(
            line.contains(", 0.00") && line.ends_with("facing [0.000, 1.000, 0.000]"),
            "{line}"
        );
    }
}

#[test]
fn the_best_device_gives_the_picture_of_the_cpu() {
    let arguments = "sdf --width 64 --height 36 --samples 1";
    let pixels = gallery(arguments).png("sdf.png");
    assert_eq!(pixels, gallery_with(&[("WARPSCOPE_DEVICE", "cpu")], arguments).png("sdf.png"));
    assert_eq!(pixels.len(), 64 * 36);
    let ([red, _, blue], [sky_red, _, sky_blue, _]) = (hues(&pixels), pixels[0]);
    assert!(red && blue && sky_blue > sky_red, "{:?}", pixels[0]);
}

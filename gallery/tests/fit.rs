//! `gallery fit` finds the scene that its target shows, on the best device.

use std::fs::File;
use std::io::BufReader;
use std::process::Command;

use gallery::fit::{first_guess, hidden_scene};
use kernels::fit::{Descent, Scene, compare};
use warpscope::device::autodiff::Parameters;
use warpscope::prelude::*;

fn numbers(scene: Scene) -> Vec<f32> {
    let mut numbers = Vec::new();
    scene.map_scalars(|x| *numbers.push_mut(x));
    numbers
}

fn farthest(found: &[f32], hidden: &[f32]) -> f32 {
    assert_eq!(found.len(), hidden.len());
    found.iter().zip(hidden).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

#[test]
fn it_recovers_every_parameter() {
    for seed in 0..3 {
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_gallery"))
            .args(["fit", "--size", "40", "--seed", &seed.to_string()])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout).unwrap();
        let lines = text.lines().filter(|line| line.starts_with("found"));
        let words = lines.flat_map(|line| line.split([' ', ',', '(', ')']));
        let found = Vec::from_iter(words.filter_map(|word| word.parse().ok()));

        let hidden = numbers(hidden_scene(seed));
        assert!(farthest(&numbers(first_guess()), &hidden) > 0.4);
        assert!(farthest(&found, &hidden) < 0.005, "{text}");

        let file = BufReader::new(File::open(folder.path().join("fit.png")).unwrap());
        assert_eq!(png::Decoder::new(file).read_info().unwrap().info().size(), (120, 40));
    }
}

#[test]
fn the_tape_holds_a_pixel_that_meets_every_ball_and_shadow() -> warpscope::Result<()> {
    let device = Device::best()?;
    let descent = device.buffer_from(&[Descent::new(hidden_scene(0))])?;
    let mut sums = device.buffer_from(&[Parameters::ZEROS])?;
    device.stream()?.dispatch([1, 1], compare(&descent, 100.0, &device.buffer(1)?, &mut sums))?;
    let (_, gradient) = sums.to_vec()?[0];
    assert!(numbers(gradient).iter().all(|slope| slope.is_normal()), "{gradient:?}");
    Ok(())
}

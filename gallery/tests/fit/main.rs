//! `gallery fit` finds the scene that its target shows, on the best device.

mod files;
mod formats;

use std::fs;
use std::path::Path;
use std::process::Command;

use gallery::fit::{first_guess, hidden_scene};
use gallery::picture::Picture;
use kernels::fit::{Descent, Scene, compare};
use tempfile::tempdir;
use warpscope::device::autodiff::Parameters;
use warpscope::prelude::*;

/// The numbers that it found, or its error.
fn fit(folder: impl AsRef<Path>, arguments: &str) -> Result<Vec<f32>, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gallery"));
    let output =
        command.arg("fit").args(arguments.split(' ')).current_dir(folder).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    let text = String::from_utf8(output.stdout).unwrap();
    let lines = text.lines().filter(|line| line.starts_with("found"));
    let words = lines.flat_map(|line| line.split([' ', ',', '(', ')']));
    Ok(words.filter_map(|word| word.parse().ok()).collect())
}

#[track_caller]
fn assert_finds(folder: impl AsRef<Path>, arguments: &str, seed: u64, within: f32) {
    let (found, hidden) = (fit(folder, arguments).unwrap(), numbers(hidden_scene(seed)));
    assert!(farthest(&numbers(first_guess()), &hidden) > 0.4);
    assert!(farthest(&found, &hidden) < within, "{arguments}: {found:?} is not {hidden:?}");
}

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
        let folder = tempdir().unwrap();
        assert_finds(&folder, &format!("--size 40 --seed {seed}"), seed, 0.005);
        assert_eq!(Picture::load(&folder.path().join("fit.png")).unwrap().size, uvec2(120, 40));
    }
}

#[test]
fn the_tape_holds_a_pixel_that_meets_every_ball_and_shadow() -> warpscope::Result<()> {
    let device = Device::best()?;
    let descent = device.buffer_from(&[Descent::new(hidden_scene(0))])?;
    let mut sums = device.buffer_from(&[Parameters::ZEROS])?;
    let black = device.image_from([1, 1], &[Vec4::W])?;
    device.stream()?.dispatch([1, 1], compare(&descent, 100.0, &black, &mut sums))?;
    let (_, gradient) = sums.to_vec()?[0];
    assert!(numbers(gradient).iter().all(|slope| slope.is_normal()), "{gradient:?}");
    Ok(())
}

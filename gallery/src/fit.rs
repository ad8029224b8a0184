//! `gallery fit`: finds the scene in a picture by gradient descent.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use kernels::fit::{Ball, Descent, Scene, compare, descend, render, show};
use warpscope::device::autodiff::Parameters;
use warpscope::device::random::Rng;
use warpscope::prelude::*;

use crate::picture::Picture;
use crate::screen::{File, Output};

/// What to look for, and for how long.
#[derive(clap::Args)]
pub struct Options {
    /// The picture to fit: a PNG, JPEG or EXR file [default: one of the scene that --seed chooses]
    #[arg(value_name = "TARGET", conflicts_with_all = ["seed", "save_target"])]
    target: Option<PathBuf>,
    /// Chooses a scene to render as the target
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Saves that target, as a .png or an .exr
    #[arg(long, value_name = "FILE")]
    save_target: Option<PathBuf>,
    /// Its width and height, in pixels. A TARGET with a longer side is shrunk to this
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u32).range(16..=4096))]
    size: u32,
    /// Steps of gradient descent
    #[arg(long, default_value_t = 300, value_parser = value_parser!(u32).range(1..=1 << 20))]
    steps: u32,
    #[command(flatten)]
    output: Output,
}

/// Three grey balls in a row, under a sun that is straight above.
pub fn first_guess() -> Scene {
    let ball =
        |x| Ball { place: vec2(x, 0.0).into(), radius: 0.6, colour: Vec3::splat(0.3).into() };
    Scene { balls: [-1.6, 0.0, 1.6].map(ball), sun: Vec2::ZERO.into() }
}

/// The scene that the target shows.
pub fn hidden_scene(seed: u64) -> Scene {
    let mut rng = Rng::new(seed, 0);
    let mut scene = first_guess();
    for (ball, hue) in scene.balls.iter_mut().zip([Vec3::X, Vec3::Y, Vec3::Z]) {
        ball.place += vec2(rng.range(-0.2..0.2), rng.range(-1.2..0.8));
        ball.radius = rng.range(0.4..0.7);
        ball.colour = (0.6 * hue + 0.3 * rng.vec3()).into();
    }
    Scene { sun: vec2(rng.range(-0.8..0.8), rng.range(0.2..0.9)).into(), ..scene }
}

/// Loads or renders the target, descends towards it, and prints the scene that it found.
pub fn run(options: &Options) -> Result<()> {
    let &Options { seed, size, steps, .. } = options;
    let load = |path| load(path, size).with_context(|| format!("cannot fit {}", path.display()));
    let given = options.target.as_deref().map(load).transpose()?;
    let size = given.as_ref().map_or(UVec2::splat(size), |(size, _)| *size);
    let mut screen = options.output.still("fit.png", [3 * size.x, size.y], steps, "steps")?;
    for target in [&options.target, &options.save_target].into_iter().flatten() {
        screen.must_spare(target)?;
    }
    let device = screen.device()?;
    let stream = device.stream()?;

    // The target's edges are about a pixel wide.
    let sharp = 6.0 / size.max_element() as f32;
    let mut target = device.image(size)?;
    match &given {
        Some((_, pixels)) => target.copy_from(pixels)?,
        None => stream.dispatch(size, render(hidden_scene(seed), sharp, &mut target))?,
    }
    if let Some(path) = &options.save_target {
        let mut file = File::check(path.clone())?;
        ensure!(
            !file.is_film(),
            "--save-target takes a .png or an .exr: a GIF has too few colours"
        );
        file.save(&target)?;
    }

    let mut descent = device.buffer_from(&[Descent::new(first_guess())])?;
    let mut sums = device.buffer_from(&[Parameters::ZEROS; 32])?;
    let mut picture = device.image([3 * size.x, size.y])?;
    let pixels = size.element_product() as f32;
    while let Some(step) = screen.next_step(&stream)? {
        // Wide edges feel a ball from afar, and small steps settle it.
        let left = 1.0 - step as f32 / steps as f32;
        let blur = sharp.max(0.4 * (2.0 * left - 1.0));
        let rate = 0.03 * left * left;

        stream.label("step", step);
        stream.dispatch(size, compare(&descent, blur, &target, &mut sums))?;
        stream.dispatch(1, descend(&mut sums, pixels, rate, &mut descent))?;
        if screen.wants_picture() {
            stream.dispatch(size, show(&descent, blur, &target, &mut picture))?;
            screen.show(&picture)?;
        }
    }
    stream.dispatch(size, show(&descent, sharp, &target, &mut picture))?;

    let Descent { scene: found, loss, .. } = descent.to_vec()?[0];
    let hidden = given.is_none().then(|| hidden_scene(seed));
    // A closed pipe must not cost the picture.
    _ = screen.above_bar(|| report(&found, hidden));
    screen.finish(&picture, &format!("a mean squared error of {loss:.1e}"))
}

fn load(path: &Path, most: u32) -> Result<(UVec2, Vec<Vec4>)> {
    let Picture { size, pixels } = Picture::load(path)?.shrunk(most);
    ensure!(size.max_element() >= 16, "it is {}×{}, and needs a side of 16 pixels", size.x, size.y);
    let pixels = Vec::from_iter(pixels);
    ensure!(pixels.iter().any(|pixel| pixel.w > 0.0), "all of it is transparent");
    Ok((size, pixels))
}

fn report(found: &Scene, hidden: Option<Scene>) -> io::Result<()> {
    let mut out = io::stdout();
    let scenes = || [("found ", *found)].into_iter().chain(hidden.map(|it| ("hidden", it)));
    for ball in 0..found.balls.len() {
        scenes().try_for_each(|(name, it)| writeln!(out, "{name} {:.3?}", it.balls[ball]))?;
    }
    scenes().try_for_each(|(name, it)| writeln!(out, "{name} sun {:.3?}", it.sun))
}

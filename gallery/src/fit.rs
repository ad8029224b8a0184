//! `gallery fit`: finds the scene in a picture by gradient descent.

use std::io::{self, Write};

use anyhow::Result;
use clap::value_parser;
use kernels::fit::{Ball, Descent, Scene, compare, descend, render, show};
use warpscope::device::autodiff::Parameters;
use warpscope::device::random::Rng;
use warpscope::prelude::*;

use crate::screen::Output;

/// What to look for, and for how long.
#[derive(clap::Args)]
pub struct Options {
    /// Chooses the scene that the target shows
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The target's width and height, in pixels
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

/// Renders the target, descends towards it, and prints the scene that it found.
pub fn run(options: &Options) -> Result<()> {
    let &Options { seed, size, steps, .. } = options;
    let mut screen = options.output.still("fit.png", [3 * size, size], steps, "steps")?;
    let device = screen.device()?;
    let stream = device.stream()?;

    // The target's edges are about a pixel wide.
    let (hidden, sharp) = (hidden_scene(seed), 6.0 / size as f32);
    let mut target = device.buffer((size * size) as usize)?;
    stream.dispatch([size, size], render(hidden, sharp, &mut target))?;

    let mut descent = device.buffer_from(&[Descent::new(first_guess())])?;
    let mut sums = device.buffer_from(&[Parameters::ZEROS; 32])?;
    let mut picture = device.image([3 * size, size])?;
    while let Some(step) = screen.next_step(&stream)? {
        // Wide edges feel a ball from afar, and small steps settle it.
        let left = 1.0 - step as f32 / steps as f32;
        let blur = sharp.max(0.4 * (2.0 * left - 1.0));
        let rate = 0.03 * left * left;

        stream.label("step", step);
        stream.dispatch([size, size], compare(&descent, blur, &target, &mut sums))?;
        stream.dispatch(1, descend(&mut sums, target.len() as f32, rate, &mut descent))?;
        if screen.wants_picture() {
            stream.dispatch([size, size], show(&descent, blur, &target, &mut picture))?;
            screen.show(&picture)?;
        }
    }
    stream.dispatch([size, size], show(&descent, sharp, &target, &mut picture))?;

    let Descent { scene: found, loss, .. } = descent.to_vec()?[0];
    // A closed pipe must not cost the picture.
    _ = screen.above_bar(|| report(&found, &hidden));
    screen.finish(&picture, &format!("a mean squared error of {loss:.1e}"))
}

fn report(found: &Scene, hidden: &Scene) -> io::Result<()> {
    let mut out = io::stdout();
    for (found, hidden) in found.balls.iter().zip(hidden.balls) {
        writeln!(out, "found  {found:.3?}\nhidden {hidden:.3?}")?;
    }
    writeln!(out, "found  sun {:.3?}\nhidden sun {:.3?}", found.sun, hidden.sun)
}

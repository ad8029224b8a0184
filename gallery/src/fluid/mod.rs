//! `gallery fluid`: three jets of dye that meet.

mod solver;

use std::f32::consts::TAU;

use anyhow::{Context, Result};
use clap::value_parser;
use kernels::fluid::*;
pub use solver::Solver;
use warpscope::device::math;
use warpscope::prelude::*;

use crate::screen::Output;

const DYES: [Vec3; 3] = [vec3(1.0, 0.06, 0.2), vec3(1.0, 0.55, 0.03), vec3(0.02, 0.45, 1.0)];

/// What to simulate.
#[derive(clap::Args)]
pub struct Options {
    /// Cells and pixels along each axis, a power of 2
    #[arg(long, default_value_t = 512, value_parser = power_of_two)]
    size: u32,
    /// Steps in each frame
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u32).range(1..=100))]
    steps: u32,
    /// Cycles of multigrid in each step, to find the pressure
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u32).range(1..=20))]
    cycles: u32,
    /// Frames to simulate [default: 120]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    frames: Option<u32>,
    #[command(flatten)]
    output: Output,
}

fn power_of_two(text: &str) -> Result<u32> {
    let size =
        text.parse().ok().filter(|it: &u32| it.is_power_of_two() && (16..=8192).contains(it));
    size.context("expected a power of 2 from 16 to 8192")
}

/// Simulates the frames and saves them.
pub fn run(options: &Options) -> Result<()> {
    let &Options { size, steps, cycles, frames, ref output } = options;
    let mut screen = output.film("fluid.gif", [size; 2], frames, 120)?;
    let device = screen.device()?;
    let (stream, mut picture) = (device.stream()?, device.image([size; 2])?);
    let mut solver = Solver::new(&device, size, &[Jet::default(); 4], steps, cycles)?;

    let mut last_pressed = None;
    while let Some(frame) = screen.next_step(&stream)? {
        stream.label("frame", frame);
        let pressed = screen.pressed_at().map(|at| at * size as f32);
        let pointer =
            pressed.zip(last_pressed).map_or(Jet::default(), |(centre, last): (Vec2, Vec2)| {
                let velocity = (centre - last) / steps as f32;
                Jet { centre, radius: 0.03 * size as f32, velocity, dye: Vec3::splat(0.6) }
            });
        last_pressed = pressed;
        let [a, b, c] = jets(size, frame as f32 * steps as f32);
        solver.jets.copy_from(&[a, b, c, pointer])?;
        solver.advance(&stream)?;
        stream.dispatch([size; 2], paint(&solver.dye, &mut picture))?;
        screen.show(&picture)?;
    }
    let (before, after) = (solver.advected.to_vec()?, solver.velocity.to_vec()?);
    let [before, after] = [before, after].map(|velocity| rms_divergence(&velocity));
    screen.finish(
        &picture,
        &format!("the last step's divergence cut from {before:.1e} to {after:.1e}"),
    )
}

/// The jets after so many steps. They stand in a ring and sway about its middle.
pub fn jets(size: u32, time: f32) -> [Jet; 3] {
    let (size, turned) = (size as f32, |angle| Vec2::from(math::sin_cos(angle)));
    [0, 1, 2].map(|n| {
        let place = TAU * n as f32 / 3.0;
        let aim = place + 0.15 + 0.3 * math::sin(time * (0.02 + 0.004 * n as f32));
        let (centre, velocity) = (0.5 + 0.4 * turned(place), -0.008 * turned(aim));
        // A narrower jet could miss the middle of every cell.
        let radius = (size * 0.022).max(1.0);
        Jet { centre: size * centre, radius, velocity: size * velocity, dye: DYES[n] }
    })
}

/// The root mean square of a square grid's divergence.
pub fn rms_divergence(velocity: &[Vec2]) -> f64 {
    let size = velocity.len().isqrt() as i32;
    let cells = (0..size * size).map(|index| ivec2(index % size, index / size));
    let each =
        cells.map(|cell| f64::from(outflow(Field::new(velocity, size as u32), cell)).powi(2));
    (each.sum::<f64>() / velocity.len() as f64).sqrt()
}

//! What the user can set, and the defaults that follow from it.

use anyhow::Context;
use clap::value_parser;

use super::*;
use crate::screen::Output;

/// The simulated seconds in a frame, unless `--steps` says otherwise.
const FRAME: f32 = 1.0 / 64.0;
const MOST_STEPS: u32 = 10_000;

/// What to simulate.
#[derive(clap::Args)]
pub struct Options {
    /// 2 or 3
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u32).range(2..=3))]
    pub(super) dimensions: u32,
    /// Cells along each axis [default: 200 in 2D, 64 in 3D]
    #[arg(long, value_parser = value_parser!(u32).range(8..=1024))]
    grid: Option<u32>,
    /// How many there are [default: 20000 in 2D, 65536 in 3D]
    #[arg(long, value_parser = value_parser!(u32).range(1..=1 << 26))]
    particles: Option<u32>,
    /// Water's bulk modulus, which is its speed of sound squared. Jelly's moduli follow it
    #[arg(long, default_value_t = 200.0, value_parser = positive, allow_negative_numbers = true)]
    stiffness: f32,
    /// Downwards, in the box's widths per second squared
    #[arg(long, default_value_t = 9.8, value_parser = finite, allow_negative_numbers = true)]
    gravity: f32,
    /// A step, in seconds [default: the time in which sound or a splash crosses 0.4 cells]
    #[arg(long, value_parser = positive, allow_negative_numbers = true)]
    dt: Option<f32>,
    /// Steps in each frame [default: those that make 1/64 s]
    #[arg(long, value_parser = value_parser!(u32).range(1..=i64::from(MOST_STEPS)))]
    steps: Option<u32>,
    /// Frames to simulate [default: 120]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    pub(super) frames: Option<u32>,
    /// The picture's width and height, in pixels
    #[arg(long, default_value_t = 512, value_parser = value_parser!(u32).range(1..=16384))]
    pub(super) size: u32,
    #[command(flatten)]
    pub(super) output: Output,
}

fn finite(text: &str) -> Result<f32> {
    text.parse().ok().filter(|it: &f32| it.is_finite()).context("expected a finite number")
}

fn positive(text: &str) -> Result<f32> {
    finite(text).ok().filter(|&it| it > 0.0).context("expected a finite number above 0")
}

impl Options {
    pub(super) fn physics(&self) -> Physics {
        let grid = self.grid.unwrap_or(if self.dimensions == 2 { 200 } else { 64 });
        let Self { stiffness, gravity, dt, .. } = *self;
        // Soft matter outruns its own sound: a splash has about twice the speed of a whole fall.
        let stable = Physics::stable(grid, stiffness.max(8.0 * gravity.abs()), gravity);
        Physics { dt: dt.unwrap_or(stable.dt), stiffness, ..stable }
    }

    pub(super) fn particles(&self) -> u32 {
        self.particles.unwrap_or(if self.dimensions == 2 { 20_000 } else { 65_536 })
    }

    pub(super) fn steps(&self) -> u32 {
        self.steps.unwrap_or(((FRAME / self.physics().dt).round() as u32).clamp(1, MOST_STEPS))
    }
}

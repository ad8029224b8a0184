//! `gallery sdf`: ray-marches a scene that is a distance function.

use anyhow::Result;
use clap::value_parser;
use kernels::sdf::{Scene, march};

use crate::screen::Output;

/// The frames after which the scene repeats.
const LOOP: u32 = 150;

/// What to render, and how well.
#[derive(clap::Args)]
pub struct Options {
    /// The picture's width, in pixels
    #[arg(long, default_value_t = 1280, value_parser = value_parser!(u32).range(1..=16384))]
    width: u32,
    /// Its height
    #[arg(long, default_value_t = 720, value_parser = value_parser!(u32).range(1..=16384))]
    height: u32,
    /// Rays for each pixel
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u32).range(1..=4096))]
    samples: u32,
    /// Frames to render; the scene repeats after 150 [default: 1, or 150 for a GIF]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    frames: Option<u32>,
    #[command(flatten)]
    output: Output,
}

/// Renders the frames and saves them.
pub fn run(options: &Options) -> Result<()> {
    let &Options { width, height, samples, frames, ref output } = options;
    let usual = if output.is_gif() { LOOP } else { 1 };
    let mut screen = output.film("sdf.png", [width, height], frames, usual)?;
    let device = screen.device()?;
    let (stream, mut picture) = (device.stream()?, device.image([width, height])?);

    while let Some(frame) = screen.next_step(&stream)? {
        stream.label("frame", frame);
        let scene = Scene::at((frame % LOOP) as f32 / LOOP as f32);
        stream.dispatch(picture.size(), march(scene, samples, &mut picture))?;
        screen.show(&picture)?;
    }
    screen.finish(&picture, &format!("{samples} samples"))
}

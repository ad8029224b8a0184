//! `gallery trace`: path-traces an OBJ scene.

mod bvh;
mod face;
mod mtl;
mod obj;
mod polygon;
mod text;
mod view;
mod world;

use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use kernels::trace::trace;
pub use view::View;
use warpscope::prelude::*;
pub use world::{Uploaded, World};

use crate::screen::Output;

/// What to render, and how well.
#[derive(clap::Args)]
pub struct Options {
    /// The scene. One without a lamp gets a floor, a lamp and a sky [default: a Cornell box]
    #[arg(value_name = "SCENE.obj")]
    scene: Option<PathBuf>,
    /// The picture's width and height, in pixels
    #[arg(long, default_value_t = 512, value_parser = value_parser!(u32).range(1..=16384))]
    size: u32,
    /// Paths for each pixel
    #[arg(long, default_value_t = 64, value_parser = value_parser!(u32).range(1..=1 << 20))]
    samples: u32,
    /// The most surfaces that a path meets
    #[arg(long, default_value_t = 6, value_parser = value_parser!(u32).range(1..=1000))]
    bounces: u32,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    view: View,
}

/// Renders the picture and saves it.
pub fn run(options: &Options) -> Result<()> {
    let &Options { size, samples, bounces, .. } = options;
    let mut screen = options.output.still("trace.png", [size, size], samples, "samples")?;
    let world = options.scene.as_deref().map_or_else(World::cornell_box, World::load)?;
    let camera = options.view.camera(&world)?;

    let device = screen.device()?;
    let stream = device.stream()?;
    let scene = world.upload(&device)?;
    let mut sums = device.buffer::<Vec3>((size * size) as usize)?;
    let mean = |sums: &Buffer<Vec3>, count: u32| {
        let means = sums.to_vec()?.into_iter().map(|sum| (sum / count as f32).extend(1.0));
        device.image_from([size, size], &means.collect::<Vec<_>>())
    };

    let mut count = 0;
    while let Some(sample) = screen.next_step(&stream)? {
        stream.label("sample", sample);
        stream.dispatch([size, size], trace(scene.args(), camera, bounces, sample, &mut sums))?;
        count += 1;
        if screen.wants_picture() {
            screen.show(&mean(&sums, count)?)?;
        }
    }
    screen.finish(&mean(&sums, count)?, &format!("{} triangles", world.scene().triangles.len()))
}

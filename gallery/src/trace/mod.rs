//! `gallery trace`: path-traces an OBJ scene.

mod model;
mod mtl;
mod obj;
mod polygon;
mod text;
mod texture;
mod view;
mod world;

use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use kernels::trace::trace;
pub use model::{Corner, Model, Stock, Triangle};
pub use view::View;
use warpscope::prelude::*;
pub use world::World;

use crate::screen::Output;

/// What to render, and how well.
#[derive(clap::Args)]
pub struct Options {
    /// The scene. One without a lamp gets a floor, a lamp and a sky [default: a Cornell box]
    #[arg(value_name = "SCENE.obj")]
    scene: Option<PathBuf>,
    /// What the faces without a material are made of
    #[arg(long, value_enum, default_value_t)]
    material: Stock,
    /// The picture's width and height, in pixels
    #[arg(long, default_value_t = 512, value_parser = value_parser!(u32).range(1..=16384))]
    size: u32,
    /// Paths for each pixel
    #[arg(long, default_value_t = 64, value_parser = value_parser!(u32).range(1..=1 << 20))]
    samples: u32,
    /// The most surfaces that a path meets
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..=1000))]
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
    let load = |path| Model::load(path, options.material);
    let model = options.scene.as_deref().map_or_else(Model::cornell_box, load)?;
    let about = format!("{} triangles", model.triangles.len());

    let device = screen.device()?;
    let stream = device.stream()?;
    let world = World::new(&device, model)?;
    let camera = options.view.camera(&world)?;
    let mut sums = device.buffer::<Vec3>((size * size) as usize)?;
    let mean = |sums: &Buffer<Vec3>, count: u32| {
        let means = sums.to_vec()?.into_iter().map(|sum| (sum / count as f32).extend(1.0));
        device.image_from([size, size], &means.collect::<Vec<_>>())
    };

    let mut count = 0;
    while let Some(sample) = screen.next_step(&stream)? {
        stream.label("sample", sample);
        stream.dispatch([size, size], trace(world.args(), camera, bounces, sample, &mut sums))?;
        count += 1;
        if screen.wants_picture() {
            screen.show(&mean(&sums, count)?)?;
        }
    }
    screen.finish(&mean(&sums, count)?, &about)
}

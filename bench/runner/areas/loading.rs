//! What the driver's cache saves when a program runs a second time.

use std::env;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use gallery::trace::{Model, View, World};
use warpscope::prelude::*;
use warpscope_bench::tracer::all_prints;

use crate::row::{Figure, Row};

pub const ROWS: &[Row] =
    &[Row::on_gpu("second-load", "loading the path tracer in a second process", second_load)];

/// The argument that makes this program run [`child`].
pub const CHILD: &str = "--time-of-a-load";

/// Loads the path tracer, and prints the seconds that took.
pub fn child() -> Result<()> {
    let device = Device::best()?;
    let world = World::new(&device, Model::cornell_box()?)?;
    let camera = View::default().camera(&world)?;
    let mut sums = device.buffer(1)?;
    let call = all_prints::path::trace(world.args(), camera, 1, 0, &mut sums);
    let start = Instant::now();
    device.attributes(&call)?;
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}

fn second_load(_: &Device) -> Result<Figure> {
    let cache = tempfile::tempdir()?;
    let load = || {
        let mut command = Command::new(env::current_exe()?);
        command.arg(CHILD).env("CUDA_CACHE_PATH", cache.path()).env("CUDA_CACHE_DISABLE", "0");
        let output = command.output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?.trim().parse::<f64>()?)
    };
    let (first, second) = (load()?, load()?);
    Ok(Figure::faster(5.0, [second, first], "the first load, with an empty cache"))
}

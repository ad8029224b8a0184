//! What a checked device costs, against the CPU back end without checks.

use std::fs;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gallery::trace::{Model, View, World};
use warpscope::prelude::*;
use warpscope_bench::cooperation::matrix_product;
use warpscope_bench::saxpy::saxpy;
use warpscope_bench::tracer::no_prints;

use crate::row::{Figure, Row};
use crate::timing::{interleaved, queued};

pub const ROWS: &[Row] = &[
    Row::anywhere("check-saxpy", "SAXPY of 2^24 elements on a checked device", |_| {
        against_unchecked(saxpy_on)
    }),
    Row::anywhere("check-product", "a tiled product of 256² matrices on one", |_| {
        against_unchecked(product_on)
    }),
    Row::anywhere("check-trace", "a sample of the path tracer at 256² on one", |_| {
        against_unchecked(trace_on)
    }),
];

/// Times one dispatch, and gives the bits of its result.
type Work = Box<dyn FnMut() -> Result<(f64, Vec<u32>)> + Send>;

fn work(
    device: &Device,
    len: usize,
    dispatch: impl Fn(&Stream, &mut Buffer<f32>) -> warpscope::Result<()> + Send + 'static,
) -> Result<Work> {
    let (stream, mut out) = (device.stream()?, device.buffer(len)?);
    Ok(Box::new(move || {
        let time = queued(1, || dispatch(&stream, &mut out), || stream.synchronize())?;
        Ok((time, out.to_vec()?.into_iter().map(f32::to_bits).collect()))
    }))
}

fn ramp(device: &Device, len: usize) -> Result<Buffer<f32>> {
    Ok(device.buffer_from(&Vec::from_iter((0..len).map(|i| (i % 97) as f32)))?)
}

fn saxpy_on(device: &Device) -> Result<Work> {
    let x = ramp(device, 1 << 24)?;
    work(device, x.len(), move |stream, y| stream.dispatch(x.len(), saxpy(0.3, &x, y)))
}

fn product_on(device: &Device) -> Result<Work> {
    const N: u32 = 256;
    let a = ramp(device, (N * N) as usize)?;
    work(device, a.len(), move |stream, c| stream.dispatch([N, N], matrix_product(&a, &a, c, N)))
}

fn trace_on(device: &Device) -> Result<Work> {
    const SIZE: usize = 256;
    let world = World::new(device, Model::cornell_box()?)?;
    let camera = View::default().camera(&world)?;
    let (stream, mut sums) = (device.stream()?, device.buffer::<Vec3>(SIZE * SIZE)?);
    Ok(Box::new(move || {
        let launch = || {
            let call = no_prints::path::trace(world.args(), camera, 6, 1, &mut sums);
            stream.dispatch([SIZE, SIZE], call)
        };
        let time = queued(1, launch, || stream.synchronize())?;
        Ok((time, sums.to_vec()?.iter().flat_map(Vec3::to_array).map(f32::to_bits).collect()))
    }))
}

fn against_unchecked(prepare: fn(&Device) -> Result<Work>) -> Result<Figure> {
    let (mut checked, mut plain) = (prepare(&Device::checked()?)?, prepare(&Device::cpu()?)?);
    let (ours, growth) = peak_growth(&mut checked)?;
    ensure!(ours == plain()?.1, "the two sides' results differ");
    ensure!(ours.iter().any(|&bits| bits != ours[0]), "the result is blank");
    let times = interleaved(5, || Ok(checked()?.0), || Ok(plain()?.0))?;
    Ok(Figure::beside(times, &format!("no checks; {growth:.0} MiB more")))
}

/// The work's result, and by how many MiB resident memory grew at most while it ran.
fn peak_growth(work: &mut Work) -> Result<(Vec<u32>, f64)> {
    let resident = || -> Result<f64> {
        let status = fs::read_to_string("/proc/self/status")?;
        let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
        Ok(size.context("/proc/self/status has no VmRSS")?.trim().parse::<f64>()? / 1024.0)
    };
    let (before, mut most) = (resident()?, 0f64);
    thread::scope(|scope| {
        let running = scope.spawn(work);
        while !running.is_finished() {
            most = most.max(resident()? - before);
            thread::sleep(Duration::from_millis(1));
        }
        Ok((running.join().ok().context("the work panicked")??.1, most))
    })
}

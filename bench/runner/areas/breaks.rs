//! A simulation under each kind of break, beside the same one without.

use anyhow::{Result, ensure};
use warpscope::Break;
use warpscope::prelude::*;
use warpscope_bench::breaks::{Particle, SIDE, clear_grid, deposit, drift};

use super::{printer, stream};
use crate::row::{Figure, Row};
use crate::timing::{interleaved, queued};

pub const ROWS: &[Row] = &[
    Row::on_gpu(
        "break-panic",
        "a dispatch of a 20,000-particle simulation, kept for a panic",
        |device| simulate(device, Break::Panic),
    ),
    Row::on_gpu("break-warn", "the same for a warning", |device| simulate(device, Break::Warn)),
    Row::on_gpu("break-nan", "the same, and scanned for NaNs", |device| {
        simulate(device, Break::Nan)
    }),
];

const PARTICLES: u32 = 20_000;
const STEPS: u32 = 1000;
const RUNS: usize = 5;

struct Simulation {
    stream: Stream,
    particles: Buffer<Particle>,
    grid: Buffer<f32>,
}

impl Simulation {
    fn new(device: &Device, breaks: &[Break]) -> Result<Self> {
        let particle = |i: u32| {
            let pos = uvec2(i % 200, i / 200).as_vec2() / vec2(200.0, 100.0);
            Particle { pos, ..Particle::default() }
        };
        let stream = stream(device, printer())?;
        stream.break_on(breaks)?;
        let particles = device.buffer_from(&Vec::from_iter((0..PARTICLES).map(particle)))?;
        Ok(Self { stream, particles, grid: device.buffer((SIDE * SIDE) as usize)? })
    }

    /// The time of one dispatch.
    fn run(&mut self) -> Result<f64> {
        let Self { stream, particles, grid } = self;
        let step = || {
            stream.dispatch(grid.len(), clear_grid(grid))?;
            stream.dispatch(PARTICLES, deposit(particles, grid))?;
            stream.dispatch(PARTICLES, drift(grid, particles))
        };
        Ok(queued(STEPS, step, || stream.synchronize())? / 3.0)
    }
}

fn simulate(device: &Device, stop: Break) -> Result<Figure> {
    let (mut ours, mut peer) = (Simulation::new(device, &[stop])?, Simulation::new(device, &[])?);
    let start = peer.particles.to_vec()?;
    let times = interleaved(RUNS, || ours.run(), || peer.run())?;
    let end = peer.particles.to_vec()?;
    ensure!(ours.particles.to_vec()? == end && end != start, "a break changed the result");
    Ok(Figure::at_most(10.0, times, "the same without a break"))
}

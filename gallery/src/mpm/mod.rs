//! `gallery mpm`: water and jelly, in two or three dimensions.

mod options;
mod scene;
mod solver;

use anyhow::{Result, ensure};
use kernels::mpm::*;
pub use options::Options;
pub use scene::Scene;
pub use solver::Solver;
use warpscope::device::glam::DVec3;
use warpscope::device::math;
use warpscope::prelude::*;

/// Simulates the frames and saves them.
pub fn run(options: &Options) -> Result<()> {
    let view = |direction, width| View::new(direction, width, options.size);
    let sun = view(vec3(0.35, -1.0, -0.5), 1.8);
    match options.dimensions {
        2 => simulate::<Vec2>(options, view(Vec3::NEG_Z, 1.0), sun),
        _ => simulate::<Vec3>(options, view(vec3(-0.6, -0.55, -1.0), 1.6), sun),
    }
}

fn simulate<V: Vector>(options: &Options, eye: View, sun: View) -> Result<()>
where
    (): P2gInstance<V> + UpdateGridInstance<V> + G2pInstance<V> + SplatInstance<V>,
{
    let (physics, count, steps) = (options.physics(), options.particles(), options.steps());
    let mut screen = options.output.film("mpm.gif", [eye.size; 2], options.frames, 120)?;
    let device = screen.device()?;
    let (stream, mut picture) = (device.stream()?, device.image([eye.size; 2])?);

    let scene = Scene::<V>::new(count, physics.grid);
    let mut solver = Solver::new(&device, physics, &scene.particles, steps)?;
    let (tints, radius) = (device.buffer_from(&scene.tints)?, 0.9 * scene.spacing);
    let pixels = (eye.size * eye.size) as usize;
    let (mut seen, mut sunlit) = (device.buffer(pixels)?, device.buffer(pixels)?);
    let mut draw = |particles: &Buffer<Particle<V>>, picture: &mut Image<Vec4>| {
        for (view, nearest) in [(eye, &mut seen), (sun, &mut sunlit)] {
            stream.fill(nearest, EMPTY)?;
            stream.dispatch(count, splat::<V>(view, radius, particles, &tints, nearest))?;
        }
        stream.dispatch(picture.size(), shade(eye, &seen, sun, &sunlit, picture))
    };

    while let Some(frame) = screen.next_step(&stream)? {
        stream.label("frame", frame);
        solver.advance(&stream)?;
        let (_, momentum) = totals(&solver.particles.to_vec()?);
        ensure!(
            momentum.is_finite(),
            "the simulation blew up in frame {frame}, whose momentum is {momentum}: try a smaller \
             --dt or --stiffness"
        );
        if screen.wants_picture() {
            draw(&solver.particles, &mut picture)?;
            screen.show(&picture)?;
        }
    }
    draw(&solver.particles, &mut picture)?;
    let about = format!("{steps} steps of {:.1e} s each, {count} particles", physics.dt);
    screen.finish(&picture, &about)
}

/// The particles' mass and momentum.
pub fn totals<V: Vector>(particles: &[Particle<V>]) -> (f64, DVec3) {
    particles.iter().fold((0.0, DVec3::ZERO), |(mass, momentum), particle| {
        let own = f64::from(particle.material.mass());
        (mass + own, momentum + own * particle.velocity.to_3d().as_dvec3())
    })
}

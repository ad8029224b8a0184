use gallery::mpm::{Scene, Solver, totals};
use kernels::mpm::*;
use warpscope::device::glam::DVec3;
use warpscope::device::random::Rng;

use super::*;

const GRID: u32 = 16;
const COUNT: u32 = 500;

/// The scene, shrunk away from the walls and stirred, so that it is under stress at once.
fn stirred<V: Vector>() -> Vec<Particle<V>> {
    let (mut particles, mut rng) = (Scene::<V>::new(COUNT, GRID).particles, Rng::new(1, 0));
    for particle in &mut particles {
        particle.position = V::from_fn(|axis| 0.35 + 0.3 * particle.position[axis]);
        particle.velocity = V::from_fn(|_| rng.range(-1.0..2.0));
        let columns = [(); 2].map(|()| V::from_fn(|_| rng.range(-0.3..0.3)));
        particle.gradient = columns[0].outer(columns[1]) * 50.0;
        particle.material = particle.material.strained(V::IDENTITY + columns[0].outer(columns[1]));
    }
    particles
}

#[track_caller]
fn assert_totals((mass, momentum): (f64, DVec3), wanted: (f64, DVec3)) {
    assert!((mass / wanted.0 - 1.0).abs() < 1e-5, "the mass is {mass}, not {}", wanted.0);
    let error = momentum.distance(wanted.1) / wanted.1.length();
    assert!(error < 1e-4, "the momentum is {momentum}, not {}", wanted.1);
}

fn conserves<V: Vector>() -> Result<()>
where
    (): P2gInstance<V> + UpdateGridInstance<V> + G2pInstance<V>,
{
    let (device, start) = (Device::best()?, stirred::<V>());
    let (stream, (mass, momentum)) = (device.stream()?, totals(&start));
    for gravity in [0.0, 9.8] {
        let physics = Physics::stable(GRID, 200.0, gravity);
        let mut solver = Solver::new(&device, physics, &start, 5)?;
        for steps in [5.0, 10.0, 15.0] {
            solver.advance(&stream)?;
            let wanted = momentum - DVec3::Y * mass * f64::from(gravity * physics.dt) * steps;
            assert_totals(totals(&solver.particles.to_vec()?), (mass, wanted));

            let mut cells = device.buffer(GRID.pow(V::AXES as u32) as usize)?;
            stream.dispatch(COUNT, p2g::<V>(physics, &solver.particles, &mut cells))?;
            let add = |(mass, momentum): (f64, DVec3), cell: Cell<V>| {
                (mass + f64::from(cell.mass), momentum + cell.momentum.to_3d().as_dvec3())
            };
            assert_totals(
                cells.to_vec()?.into_iter().fold((0.0, DVec3::ZERO), add),
                (mass, wanted),
            );
        }
        let exchanged = |(end, start): (&Particle<V>, &Particle<V>)| {
            (end.velocity - start.velocity).to_3d().length() > 0.3
        };
        let changed =
            solver.particles.to_vec()?.iter().zip(&start).filter(|&it| exchanged(it)).count();
        assert!(changed > start.len() / 2, "only {changed} particles exchanged momentum");
    }
    Ok(())
}

#[test]
fn mass_and_momentum_are_conserved_in_2d() -> Result<()> {
    conserves::<Vec2>()
}

#[test]
fn mass_and_momentum_are_conserved_in_3d() -> Result<()> {
    conserves::<Vec3>()
}

/// Stress of the wrong sign or size would conserve momentum too.
#[test]
fn the_water_spreads_over_the_floor_and_keeps_its_volume() -> Result<()> {
    let (device, physics) = (Device::best()?, Physics::stable(24, 200.0, 9.8));
    let start = Scene::<Vec2>::new(300, physics.grid).particles;
    let mut solver = Solver::new(&device, physics, &start, (1.0 / physics.dt) as u32)?;
    solver.advance(&device.stream()?)?;
    let mut furthest = 0.0_f32;
    for Particle { position, material, .. } in solver.particles.to_vec()? {
        assert!(position.min_element() > 0.05 && position.max_element() < 0.92, "{position}");
        if let Material::Water { volume } = material {
            assert!((0.8..1.2).contains(&volume), "{volume}");
            furthest = furthest.max(position.x);
        }
    }
    assert!(furthest > 0.75, "the water got to {furthest}");
    Ok(())
}

#[test]
fn the_picture_has_water_and_jelly_in_2d_and_3d() {
    for dimensions in [2, 3] {
        let small = "--grid 16 --particles 400 --size 48 --frames 1 --out a.png";
        let run = gallery(&format!("mpm --dimensions {dimensions} {small}"));
        assert_eq!(hues(&run.png("a.png")), [true; 3]);
    }
}

#[test]
fn a_step_that_is_too_long_is_an_error() {
    gallery("mpm --grid 32 --particles 200 --size 16 --dt 0.01 --out a.png").fails_with("blew up");
    gallery("mpm --dt 0").fails_with("above 0");
    gallery("mpm --dt -1").fails_with("above 0");
    gallery("mpm --gravity nan").fails_with("finite");
}

#[test]
fn the_default_step_suits_soft_matter() {
    let run =
        gallery("mpm --stiffness 1 --grid 32 --particles 400 --size 16 --frames 40 --out a.png");
    assert!(run.succeeded, "{}", run.stderr);
}

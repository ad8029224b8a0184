use gallery::fluid::{Solver, jets, rms_divergence};

use super::*;

const SIZE: u32 = 64;

fn after(device: &Device, steps: u32, cycles: u32) -> Result<Solver> {
    let (mut solver, stream) =
        (Solver::new(device, SIZE, &jets(SIZE, 0.0), 1, cycles)?, device.stream()?);
    (0..steps).try_for_each(|_| solver.advance(&stream))?;
    Ok(solver)
}

#[test]
fn each_cycle_cuts_the_divergence_to_a_fifth() -> Result<()> {
    for cycles in [1, 2, 5] {
        let solver = after(&Device::best()?, 1, cycles)?;
        let [before, left] =
            [solver.advected.to_vec()?, solver.velocity.to_vec()?].map(|it| rms_divergence(&it));
        assert!(
            before > 1e-3 && left < before / 5_f64.powi(cycles as i32),
            "{before} became {left}"
        );
    }
    Ok(())
}

/// It shares no code with the kernels' own divergence.
#[test]
fn as_much_flows_one_way_as_the_other_through_any_cut() -> Result<()> {
    let velocity = after(&Device::best()?, 30, 2)?.velocity.to_vec()?;
    let at = |x: u32, y: u32| velocity[(y * SIZE + x) as usize];
    for cut in 0..SIZE {
        let crossing = (0..SIZE).map(|along| vec2(at(cut, along).x, at(along, cut).y));
        let (net, gross): (Vec2, Vec2) = (crossing.clone().sum(), crossing.map(Vec2::abs).sum());
        assert!(net.abs().max_element() < 2e-3, "{net} of {gross} crosses at {cut}");
        assert_eq!(gross.min_element() > 0.02, cut > 0, "{gross} crosses at {cut}");
    }
    Ok(())
}

#[test]
fn the_dye_goes_where_its_jet_points_alike_on_every_device() -> Result<()> {
    let dye = after(&Device::best()?, 30, 2)?.dye.to_vec()?;
    assert!(dye == after(&Device::cpu()?, 30, 2)?.dye.to_vec()?);
    let at = |point: Vec2| dye[point.y as usize * SIZE as usize + point.x as usize];
    for jet in jets(SIZE, 0.0) {
        let [ahead, behind] =
            [3.5, -3.5].map(|far| at(jet.centre + 0.5 + far * jet.velocity.normalize()));
        assert!(
            ahead.length() > 0.3 && ahead.normalize().dot(jet.dye.normalize()) > 0.99,
            "{ahead}"
        );
        assert!(behind.length() < 0.01, "{behind}");
    }
    Ok(())
}

#[test]
fn a_size_that_cannot_be_halved_is_an_error() {
    gallery("fluid --size 500").fails_with("a power of 2");
}

#[test]
fn the_smallest_grid_gets_dye() {
    assert_eq!(
        hues(&gallery("fluid --size 16 --frames 4 --out a.png").png("a.png")),
        [true, false, true]
    );
}

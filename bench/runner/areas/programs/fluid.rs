//! A step of `gallery fluid`.

use gallery::fluid::{jets, rms_divergence};
use kernels::fluid::Jet;

use super::*;

pub static PROGRAM: Program = Program::new(|device, maths| match maths {
    Maths::Fast => fast::measure(device, maths),
    _ => exact::measure(device, maths),
});
pub const ROWS: &[Row] = rows!("fluid", "a step of 512² cells: 107 dispatches and a copy", PROGRAM);

const SIZE: u32 = 512;
const STEPS: u32 = 4;
const CYCLES: u32 = 2;
const REPLAYS: u32 = 4;

/// The gallery's own solver, over one set of kernels.
macro_rules! ours {
    ($name:ident, $($kernels:tt)+) => {
        #[path = "../../../../gallery/src/fluid"]
        mod $name {
            use $($kernels)+;

            use super::*;
            mod solver;

            pub fn measure(device: &Device, maths: Maths) -> Result<[f64; 2]> {
                let stream = stream(device, printer())?;
                let mut solver = solver::Solver::new(device, SIZE, &jets(SIZE, 0.0), STEPS, CYCLES)?;
                against_twin(maths, || {
                    let time = queued(REPLAYS, || solver.advance(&stream), || Ok(stream.synchronize()?))?;
                    Ok((time, solver.velocity.to_vec()?, solver.dye.to_vec()?))
                })
            }
        }
    };
}
ours!(exact, kernels::fluid::*);
ours!(fast, warpscope_bench::fast::fluid::{flow::*, pressure::*});

/// `ours` gives the time of a replay, and the velocity and the dye after it.
fn against_twin(
    maths: Maths,
    mut ours: impl FnMut() -> Result<(f64, Vec<Vec2>, Vec<Vec3>)>,
) -> Result<[f64; 2]> {
    let twin = maths.twin(with_vectors!("fluid.cu"))?;
    let zeros = |each: u32, size: u32| twin.upload(&vec![0.0_f32; (each * size * size) as usize]);
    let (velocity, advected, dye, next_dye) =
        (zeros(2, SIZE)?, zeros(2, SIZE)?, zeros(3, SIZE)?, zeros(3, SIZE)?);
    let jets = jets(SIZE, 0.0).map(|Jet { centre, radius, velocity, dye }| {
        [centre.x, centre.y, velocity.x, velocity.y, dye.x, dye.y, dye.z, radius]
    });
    let jets = twin.upload(jets.as_flattened())?;
    let grids =
        (0..3 * SIZE.ilog2()).map(|n| zeros(1, SIZE >> (n / 3))).collect::<Result<Vec<_>>>()?;
    let levels: Vec<Level> =
        grids.as_chunks().0.iter().map(|it| it.each_ref().map(|it| it.address())).collect();

    let step = |threads| {
        let ((grid, block), [wanted, pressure, _]) = (cover([SIZE, SIZE, 1], threads), levels[0]);
        let [j, v, a, d, n] = [&jets, &velocity, &advected, &dye, &next_dye].map(|it| it.address());
        twin.kernel("advect")?.launch(grid, block, [&j, &v, &d, &a, &n, &3, &SIZE])?;
        dye.copy(&next_dye)?;
        twin.kernel("divergence")?.launch(grid, block, [&a, &wanted, &SIZE])?;
        (0..CYCLES).try_for_each(|_| cycle(&twin, &levels, SIZE, threads))?;
        twin.kernel("project")?.launch(grid, block, [&pressure, &a, &v, &SIZE])
    };
    let graphs = THREADS.map(|threads| twin.capture(|| (0..STEPS).try_for_each(|_| step(threads))));
    let graphs: Vec<_> = graphs.into_iter().collect::<Result<_>>()?;
    let peer = |choice: usize| {
        let time = queued(REPLAYS, || graphs[choice].launch(), || twin.synchronize())?;
        anyhow::Ok((time, velocity.to_vec()?, dye.to_vec()?))
    };

    // The flow is chaotic, so the sides are compared early, after each of the twin's graphs.
    for choice in [0, 1] {
        let (ours, peer) = (ours()?, peer(choice)?);
        agree(
            "velocities",
            &Vec::from_iter(ours.1.iter().flat_map(Vec2::to_array)),
            &peer.1,
            1e-3,
        )?;
        agree("dyes", &Vec::from_iter(ours.2.iter().flat_map(Vec3::to_array)), &peer.2, 1e-3)?;
    }
    let times = interleaved(15, || Ok(ours()?.0), || better(|choice| Ok(peer(choice)?.0)))?;
    let theirs: Vec<_> = velocity.to_vec()?.chunks(2).map(Vec2::from_slice).collect();
    let left = [ours()?.1, theirs].map(|velocity| rms_divergence(&velocity));
    ensure!(left.iter().all(|&it| it < 1e-3), "the sides' divergences are {left:?}");
    Ok(times.map(|time| time / f64::from(STEPS)))
}

/// The addresses of what is wanted, the pressure and the scratch.
type Level = [u64; 3];

fn cycle(twin: &Twin, levels: &[Level], size: u32, threads: u32) -> Result<()> {
    let ([wanted, pressure, scratch], half) = (levels[0], size / 2);
    let ((grid, block), relax) = (cover([size, size, 1], threads), twin.kernel("relax")?);
    let smooth = || {
        relax.launch(grid, block, [&wanted, &pressure, &scratch, &size])?;
        relax.launch(grid, block, [&wanted, &scratch, &pressure, &size])
    };
    smooth()?;
    if let Some([coarse_wanted, coarse, _]) = levels.get(1) {
        let (small_grid, small_block) = cover([half, half, 1], threads);
        let restrict = twin.kernel("restrict_error")?;
        restrict.launch(
            small_grid,
            small_block,
            [&wanted, &pressure, coarse_wanted, coarse, &half],
        )?;
        cycle(twin, &levels[1..], half, threads)?;
        twin.kernel("prolong")?.launch(grid, block, [coarse, &pressure, &size])?;
    }
    smooth()
}

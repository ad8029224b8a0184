//! The simulation's buffers, and the dispatches that advance it.

use super::*;

/// A box of fluid on a device.
pub struct Solver {
    /// The program may change these between replays.
    pub jets: Buffer<Jet>,
    /// After the steps so far.
    pub velocity: Buffer<Vec2>,
    /// The same before the last step's pressure acted on it.
    pub advected: Buffer<Vec2>,
    /// After the steps so far.
    pub dye: Buffer<Vec3>,
    pub(super) next_dye: Buffer<Vec3>,
    pub(super) levels: Vec<Level>,
    batch: Batch,
}

/// One grid of the pressure's multigrid.
pub(super) struct Level {
    size: [u32; 2],
    pub(super) wanted: Buffer<f32>,
    pub(super) pressure: Buffer<f32>,
    pub(super) scratch: Buffer<f32>,
}

impl Solver {
    /// Records `steps` steps, with `cycles` of multigrid in each. `size` is a power of 2.
    pub fn new(device: &Device, size: u32, jets: &[Jet], steps: u32, cycles: u32) -> Result<Self> {
        let cells = |size: u32| (size * size) as usize;
        let levels = (0..size.ilog2()).map(|level| size >> level).map(|size| {
            let zeros = || device.buffer(cells(size));
            Ok(Level { size: [size; 2], wanted: zeros()?, pressure: zeros()?, scratch: zeros()? })
        });
        let mut solver = Self {
            jets: device.buffer_from(jets)?,
            velocity: device.buffer(cells(size))?,
            advected: device.buffer(cells(size))?,
            dye: device.buffer(cells(size))?,
            next_dye: device.buffer(cells(size))?,
            levels: levels.collect::<Result<_>>()?,
            batch: device.batch(),
        };
        let Self { jets, velocity, advected, dye, next_dye, levels, batch } = &mut solver;
        for _ in 0..steps {
            batch.dispatch([size; 2], advect(jets, velocity, dye, advected, next_dye))?;
            std::mem::swap(dye, next_dye);
            batch.dispatch([size; 2], divergence(advected, &mut levels[0].wanted))?;
            // They start from the last step's pressure, which is nearly right.
            for _ in 0..cycles {
                cycle(batch, levels)?;
            }
            batch.dispatch([size; 2], project(&levels[0].pressure, advected, velocity))?;
        }
        // The next replay must find the dye where this one did.
        if steps % 2 == 1 {
            batch.copy(dye, next_dye)?;
            std::mem::swap(dye, next_dye);
        }
        Ok(solver)
    }

    /// Queues the steps.
    pub fn advance(&mut self, stream: &Stream) -> Result<()> {
        Ok(stream.replay(&mut self.batch)?)
    }
}

/// Improves the first level's pressure with the help of the coarser ones.
fn cycle(batch: &mut Batch, levels: &mut [Level]) -> Result<()> {
    let Some((fine, coarser)) = levels.split_first_mut() else { return Ok(()) };
    fine.smooth(batch)?;
    if let Some(Level { size, wanted, pressure, .. }) = coarser.first_mut() {
        batch.dispatch(*size, restrict(&fine.wanted, &fine.pressure, wanted, pressure))?;
        cycle(batch, coarser)?;
        batch.dispatch(fine.size, prolong(&coarser[0].pressure, &mut fine.pressure))?;
    }
    fine.smooth(batch)
}

impl Level {
    fn smooth(&mut self, batch: &mut Batch) -> Result<()> {
        batch.dispatch(self.size, relax(&self.wanted, &self.pressure, &mut self.scratch))?;
        Ok(batch.dispatch(self.size, relax(&self.wanted, &self.scratch, &mut self.pressure))?)
    }
}

//! The simulation's buffers, and the dispatches that advance it.

use super::*;

/// Particles on a device.
pub struct Solver<V: Vector> {
    /// Their state after the steps so far.
    pub particles: Buffer<Particle<V>>,
    pub(super) cells: Buffer<Cell<V>>,
    pub(super) velocities: Buffer<V>,
    batch: Batch,
}

impl<V: Vector> Solver<V>
where
    (): P2gInstance<V> + UpdateGridInstance<V> + G2pInstance<V>,
{
    /// Records `steps` steps, of three dispatches each.
    pub fn new(
        device: &Device,
        physics: Physics,
        particles: &[Particle<V>],
        steps: u32,
    ) -> Result<Self> {
        let grid = [0, 1, 2].map(|axis| if axis < V::AXES { physics.grid as usize } else { 1 });
        let mut solver = Self {
            particles: device.buffer_from(particles)?,
            cells: device.buffer(grid.iter().product())?,
            velocities: device.buffer(grid.iter().product())?,
            batch: device.batch(),
        };
        let Self { particles, cells, velocities, batch } = &mut solver;
        for _ in 0..steps {
            batch.dispatch(particles.len(), p2g::<V>(physics, particles, cells))?;
            batch.dispatch(grid, update_grid::<V>(physics, cells, velocities))?;
            batch.dispatch(particles.len(), g2p::<V>(physics, velocities, particles))?;
        }
        Ok(solver)
    }

    /// Queues the steps.
    pub fn advance(&mut self, stream: &Stream) -> Result<()> {
        Ok(stream.replay(&mut self.batch)?)
    }
}

//! Multigrid, to find the pressure whose Laplacian is the velocity's divergence. Relaxing mends
//! only errors that are a few cells wide, so wider ones are handed to a grid of half the size.

use super::*;

/// Sets what the pressure's Laplacian should be.
#[kernel]
pub fn divergence(velocity: &[Vec2], wanted: SliceMut<f32>) {
    let (cell, index, size) = here();
    wanted.write(index, outflow(Field::new(velocity, size), cell));
}

/// One damped step of Jacobi's method.
#[kernel]
pub fn relax(wanted: &[f32], pressure: &[f32], next: SliceMut<f32>) {
    let (cell, index, size) = here();
    let error = wanted[index] - laplacian(Field::new(pressure, size), cell);
    trace!("the pressure {} is off by {error}", pressure[index]);
    next.write(index, pressure[index] - 0.2 * error);
}

/// Makes the error that is left the problem of a coarser grid, in one thread for each of its cells.
#[kernel]
pub fn restrict(
    wanted: &[f32],
    pressure: &[f32],
    coarse_wanted: SliceMut<f32>,
    coarse: SliceMut<f32>,
) {
    let (cell, index, size) = here();
    let (wanted, pressure) = (Field::new(wanted, 2 * size), Field::new(pressure, 2 * size));
    let error = |part| wanted.at(2 * cell + part) - laplacian(pressure, 2 * cell + part);
    coarse_wanted
        .write(index, error(IVec2::ZERO) + error(IVec2::X) + error(IVec2::Y) + error(IVec2::ONE));
    coarse.write(index, 0.0);
}

/// Adds the coarser grid's solution.
#[kernel]
pub fn prolong(coarse: &[f32], pressure: SliceMut<f32>) {
    let (cell, index, size) = here();
    let correction = Field::new(coarse, size / 2).linear(0.5 * cell.as_vec2() - 0.25);
    pressure.update(index, |pressure| *pressure += correction);
}

fn laplacian(field: Field<f32>, cell: IVec2) -> f32 {
    let rise = |step| field.at(cell + step) - field.at(cell);
    rise(IVec2::NEG_X) + rise(IVec2::X) + rise(IVec2::NEG_Y) + rise(IVec2::Y)
}

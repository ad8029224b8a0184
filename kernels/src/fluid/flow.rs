use super::*;

/// From a cell's middle to those of its left and top sides.
const LEFT: Vec2 = vec2(-0.5, 0.0);
const TOP: Vec2 = vec2(0.0, -0.5);
/// The share of the dye that outlasts a step.
const LASTING: f32 = 0.998;

/// Carries the velocity and the dye along the flow: each place takes what lay upstream of it.
#[kernel]
pub fn advect(
    jets: &[Jet],
    velocity: &[Vec2],
    dye: &[Vec3],
    next_velocity: SliceMut<Vec2>,
    next_dye: SliceMut<Vec3>,
) {
    let (cell, index, size) = here();
    let (velocity, middle) = (Field::new(velocity, size), cell.as_vec2());
    let flow = |at: Vec2| vec2(velocity.linear(at - LEFT).x, velocity.linear(at - TOP).y);
    let carried = |side: Vec2| velocity.cubic(middle - flow(middle + side));
    let mut moved = vec2(carried(LEFT).x, carried(TOP).y);
    let mut dyed = Field::new(dye, size).cubic(middle - flow(middle)).max(Vec3::ZERO) * LASTING;

    for jet in jets {
        let inside = jet.radius * jet.radius - middle.distance_squared(jet.centre);
        if inside > 0.0 {
            let grip = inside / (jet.radius * jet.radius);
            (moved, dyed) = (moved.lerp(jet.velocity, grip), dyed.lerp(jet.dye, grip));
        }
    }
    debug!("moves at {moved:.3} with the dye {dyed:.3}");
    next_velocity.write(index, Vec2::select(cell.cmpgt(IVec2::ZERO), moved, Vec2::ZERO));
    next_dye.write(index, dyed);
}

/// Lets the pressure push the fluid, so that as much leaves each cell as enters it.
#[kernel]
pub fn project(pressure: &[f32], advected: &[Vec2], velocity: SliceMut<Vec2>) {
    let (cell, index, size) = here();
    let before = |step| Field::new(pressure, size).at(cell - step);
    let pushed = advected[index] + (vec2(before(IVec2::X), before(IVec2::Y)) - pressure[index]);
    if !pushed.is_finite() {
        warn!("the velocity is {pushed}");
    }
    velocity.write(index, pushed);
}

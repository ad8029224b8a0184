use super::*;

/// Shows the dye glowing in the dark, embossed as if its amount were a height.
#[kernel]
pub fn paint(dye: &[Vec3], picture: ImageMut<Vec4>) {
    let (cell, index, size) = here();
    let height = |step| Field::new(dye, size).at(cell + step).element_sum().sqrt();
    let slope = (height(IVec2::ONE) - height(IVec2::NEG_ONE)) * size as f32 / 400.0;
    let relief = 1.0 + 0.8 * slope / (0.3 + slope.abs());
    let colour = vec3(0.004, 0.005, 0.012) + dye[index] * dye[index].element_sum().sqrt() * relief;
    picture.write(cell.as_uvec2(), colour.extend(1.0));
}

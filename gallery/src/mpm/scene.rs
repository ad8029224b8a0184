//! A dam that breaks under falling blocks of jelly.

use super::*;

/// A box of one material. A flat scene ignores z.
struct Block {
    corner: Vec3,
    size: Vec3,
    is_jelly: bool,
    tint: Vec3,
}

const fn jelly(corner: Vec3, tint: Vec3) -> Block {
    Block { corner, size: Vec3::splat(0.18), is_jelly: true, tint }
}

const BLOCKS: [Block; 4] = [
    Block {
        corner: Vec3::ZERO,
        size: vec3(0.3, 0.6, 0.45),
        is_jelly: false,
        tint: vec3(0.01, 0.2, 0.65),
    },
    jelly(vec3(0.4, 0.3, 0.7), vec3(0.95, 0.08, 0.12)),
    jelly(vec3(0.55, 0.55, 0.15), vec3(1.0, 0.6, 0.03)),
    jelly(vec3(0.7, 0.8, 0.55), vec3(0.1, 0.7, 0.25)),
];

/// The particles at the start, and how they look.
pub struct Scene<V: Vector> {
    /// Water first, then each block of jelly.
    pub particles: Vec<Particle<V>>,
    /// A colour for each.
    pub tints: Vec<Vec3>,
    /// The distance between neighbours.
    pub spacing: f32,
}

impl<V: Vector> Scene<V> {
    /// Spreads `count` particles evenly over the blocks, inside the walls of a grid.
    pub fn new(count: u32, grid: u32) -> Self {
        let volume = |block: &Block| block.size.to_array()[..V::AXES].iter().product::<f32>();
        let ends = BLOCKS
            .iter()
            .scan(0.0, |sum, block| Some(*sum + volume(block)).inspect(|it| *sum = *it));
        let ends: Vec<f32> = ends.collect();
        let whole = ends[BLOCKS.len() - 1];
        let wall = WALL as f32 / grid as f32;

        let (particles, tints) = (0..count)
            .map(|i| {
                let block =
                    &BLOCKS[ends.partition_point(|&end| end < whole * (i as f32 / count as f32))];
                let within =
                    |axis| block.corner[axis] + block.size[axis] * spread(i, axis, V::AXES);
                let position = V::from_fn(|axis| wall + (1.0 - 2.0 * wall) * within(axis));
                let material = match block.is_jelly {
                    true => Material::Jelly { deformation: V::IDENTITY },
                    false => Material::Water { volume: 1.0 },
                };
                let (velocity, gradient) = (V::default(), V::IDENTITY * 0.0);
                (Particle { position, velocity, gradient, material }, block.tint)
            })
            .unzip();
        Self { particles, tints, spacing: math::powf(whole / count as f32, 1.0 / V::AXES as f32) }
    }
}

/// Roberts's sequence, any stretch of which covers a unit square or cube without clumps.
fn spread(i: u32, axis: usize, axes: usize) -> f32 {
    let ratio: f64 = if axes == 2 { 1.324_717_957_244_746 } else { 1.220_744_084_605_76 };
    (0..=axis).fold(f64::from(i), |it, _| it / ratio).fract() as f32
}

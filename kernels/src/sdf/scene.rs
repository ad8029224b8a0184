use core::f32::consts::TAU;

use super::*;

const ORB: Vec3 = vec3(0.0, 1.4, 0.0);

/// A golden lattice on a plinth, circled by drops that melt together, before an endless arcade.
#[derive(Clone, Copy, Debug, Value)]
pub struct Scene {
    /// The cosine and sine of the lattice's turn.
    pub turn: Vec2,
    pub drops: [Vec3; 3],
}

#[derive(Clone, Copy, Debug, Printable)]
pub struct Material {
    pub diffuse: Vec3,
    /// What it mirrors when seen head-on, if it is polished.
    pub mirror: Option<Vec3>,
}

impl Scene {
    /// The scene repeats as `phase` goes from 0 to 1.
    pub fn at(phase: f32) -> Self {
        let circle = |turns: f32| Vec2::from(math::sin_cos(TAU * turns)).yx();
        let drops = [0.0, 1.0, 2.0].map(|n| {
            let around = 1.9 * circle(phase + 0.055 * n + 0.02 * circle(2.0 * phase + n / 3.0).x);
            vec3(around.x, 0.55 + 0.3 * circle(3.0 * phase + 0.4 * n).y, around.y)
        });
        Self { turn: circle(phase), drops }
    }

    /// Negative inside a solid. It may fall short of the true distance, but never exceeds it.
    pub fn distance(&self, p: Vec3) -> f32 {
        p.y.min(stone(p)).min(core(p)).min(self.lattice(p)).min(self.drops(p))
    }

    pub fn material(&self, p: Vec3) -> Material {
        let polished = |diffuse, mirror| Material { diffuse, mirror: Some(mirror) };
        match self.distance(p) {
            nearest if nearest == p.y => {
                let tile = (p.xz() + vec2(p.z, -p.x)) * 0.6;
                let is_dark = tile.floor().as_ivec2().element_sum() & 1 == 0;
                let colour = if is_dark { vec3(0.03, 0.07, 0.1) } else { vec3(0.6, 0.55, 0.5) };
                polished(colour, Vec3::splat(0.06))
            }
            nearest if nearest == stone(p) => {
                Material { diffuse: vec3(0.62, 0.38, 0.24), mirror: None }
            }
            nearest if nearest == core(p) => polished(vec3(0.0, 0.2, 0.3), Vec3::splat(0.08)),
            nearest if nearest == self.drops(p) => {
                polished(vec3(0.7, 0.03, 0.03), Vec3::splat(0.08))
            }
            _ => polished(vec3(0.9, 0.5, 0.1), vec3(0.75, 0.45, 0.13)),
        }
    }

    /// Where a hollow sphere meets a gyroid.
    fn lattice(&self, p: Vec3) -> f32 {
        let p = p - ORB;
        let shell = (p.length() - 1.0).abs() - 0.05;
        if shell > 0.2 {
            return shell;
        }
        let q = 7.0 * self.turn.rotate(p.xz()).extend(p.y);
        let [x, y, z] = q.to_array().map(math::sin_cos);
        let gyroid = x.0 * y.1 + y.0 * z.1 + z.0 * x.1;
        -smooth_min(-shell, (0.45 - gyroid.abs()) * 0.08, 0.04)
    }

    fn drops(&self, p: Vec3) -> f32 {
        let [a, b, c] = self.drops.map(|centre| p.distance(centre) - 0.24);
        smooth_min(smooth_min(a, b, 0.35), c, 0.35)
    }
}

fn core(p: Vec3) -> f32 {
    p.distance(ORB) - 0.78
}

/// The plinth, and a wall with an arch every three units.
fn stone(p: Vec3) -> f32 {
    let plinth = rounded(vec2(p.xz().length() - 0.9, p.y - 0.25));
    let bay = p.x - 3.0 * math::round_ties_even(p.x * (1.0 / 3.0));
    let arch = vec2(bay, (p.y - 2.2).max(0.0)).length() - 1.1;
    plinth.min(rounded(vec2((p.z + 4.0).abs() - 0.3, (p.y - 4.0).max(-arch))))
}

/// The intersection of two solids, given their distances, with a rounded edge.
fn rounded(distances: Vec2) -> f32 {
    distances.max(Vec2::ZERO).length() + distances.max_element().min(0.0) - 0.05
}

/// The union of two solids, with a fillet where they are within `reach` of each other.
fn smooth_min(a: f32, b: f32, reach: f32) -> f32 {
    let overlap = (reach - (a - b).abs()).max(0.0);
    a.min(b) - overlap * overlap * (0.25 / reach)
}

use super::*;

/// Everything that rays can meet. The host passes a [`SceneArgs`], which holds buffers.
#[derive(Clone, Copy, Args)]
pub struct Scene<'a> {
    /// One instance of one mesh.
    pub accel: AccelRef<'a>,
    /// One for each triangle.
    pub faces: &'a [Face],
    pub surfaces: &'a [Surface],
    pub textures: Bindless<'a, ImageRef<'a, [f16; 4]>>,
    pub lamps: &'a [Lamp],
    /// The radiance of a ray that meets nothing.
    pub sky: Vec3,
    /// How far a ray starts from a surface, so that rounding cannot put it behind.
    pub margin: f32,
}

#[derive(Clone, Copy, Debug, Value)]
pub struct Face {
    /// It points out of glass, and to the side of a lamp that always shines.
    pub normal: Vec3,
    pub corner_normals: [Vec3; 3],
    pub corner_uvs: [Vec2; 3],
    pub surface: u32,
    /// Whether light also leaves the side that the normal points away from.
    pub two_sided: bool,
    /// The chance, per unit of area, that a random point on the lamps lies here.
    pub lamp_density: f32,
}

#[derive(Clone, Copy, Debug, Value)]
pub struct Surface {
    pub material: AnyMaterial,
    pub albedo: Vec3,
    /// It multiplies the albedo.
    pub texture: Option<u32>,
    pub emission: Vec3,
}

/// A triangle that emits light.
#[derive(Clone, Copy, Debug, Value)]
pub struct Lamp {
    pub corners: [Vec3; 3],
    pub face: u32,
    /// The share of the scene's light that the lamps before this one give.
    pub share_before: f32,
}

impl Scene<'_> {
    pub fn surface(&self, face: &Face) -> &Surface {
        &self.surfaces[face.surface as usize]
    }

    /// The light that a ray in this direction sees the face give.
    pub fn glow(&self, face: &Face, direction: Vec3) -> Vec3 {
        let shines = face.two_sided || face.normal.dot(direction) < 0.0;
        if shines { self.surface(face).emission } else { Vec3::ZERO }
    }

    pub fn albedo(&self, face: &Face, hit: Hit, rng: &mut Rng) -> Vec3 {
        let &Surface { albedo, texture, .. } = self.surface(face);
        let Some(texture) = texture else { return albedo };
        let texture = self.textures.at(texture as usize);
        // A random neighbour averages to bilinear filtering, and unlike `sample` it gives the same
        // bits on every device.
        let (uv, size) = (hit.interpolate(face.corner_uvs), texture.size());
        let repeated = (uv + (rng.vec2() - 0.5) / size.as_vec2()).fract_gl();
        albedo * texture.read((repeated * size.as_vec2()).as_uvec2().min(size - 1)).xyz()
    }

    /// A random point on a lamp. Brighter lamps are chosen more often.
    pub fn lamp_point(&self, rng: &mut Rng) -> Option<(Vec3, &Face)> {
        let share = rng.f32();
        let after = self.lamps.partition_point(|lamp| lamp.share_before <= share);
        let Lamp { corners: [a, b, c], face, .. } = self.lamps[after.checked_sub(1)?];
        let square = rng.vec2();
        let folded = if square.x + square.y > 1.0 { 1.0 - square } else { square };
        Some((a + folded.x * (b - a) + folded.y * (c - a), &self.faces[face as usize]))
    }
}

impl Face {
    pub fn arrival(&self, hit: Hit, direction: Vec3) -> Arrival {
        let from_outside = self.normal.dot(direction) < 0.0;
        let side = if from_outside { 1.0 } else { -1.0 };
        let smooth = side * hit.interpolate(self.corner_normals).normalize_or_zero();
        // Near an outline, the smooth normal can point along the ray.
        let normal = if smooth.dot(direction) < 0.0 { smooth } else { side * self.normal };
        Arrival { direction, normal, from_outside }
    }

    /// The chance, per steradian, that aiming at a random point on the lamps gives this direction.
    pub fn lamp_chance(&self, direction: Vec3, distance: f32) -> f32 {
        self.lamp_density * distance * distance / self.normal.dot(direction).abs().max(1e-6)
    }
}

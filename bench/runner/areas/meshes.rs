//! The meshes that the path tracer is timed on.

use std::env;
use std::f32::consts::TAU;
use std::sync::Once;

use anyhow::Result;
use gallery::trace::{Corner, Model, Stock, Triangle};
use warpscope::prelude::*;

/// Names an OBJ file without materials, such as the Stanford bunny.
const VARIABLE: &str = "WARPSCOPE_BENCH_MESH";

/// The user's mesh, or else a knot of as many triangles as the bunny. It says which, once.
pub fn subject(stock: Stock) -> Result<Model> {
    static SAID: Once = Once::new();
    let (model, name) = match env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        Some(path) => (Model::load(path.as_ref(), stock)?, path.display().to_string()),
        None => (knot(stock), format!("a generated knot, since {VARIABLE} names no file")),
    };
    SAID.call_once(|| println!("(the mesh has {} triangles: {name})", model.triangles.len()));
    Ok(model)
}

fn triangle(positions: [Vec3; 3]) -> Triangle {
    Triangle {
        corners: positions.map(|position| Corner { position, ..Corner::default() }),
        surface: 0,
    }
}

/// A tube along a trefoil.
fn knot(stock: Stock) -> Model {
    const STEPS: [u32; 2] = [700, 50];
    let curve = |t: f32| {
        (Vec2::from_angle(2.0 * t) * (2.0 + (3.0 * t).cos())).extend((3.0 * t).sin()).zxy()
    };
    let point = |along: u32, around: u32| {
        let angles =
            (uvec2(along, around) % UVec2::from(STEPS)).as_vec2() / UVec2::from(STEPS).as_vec2();
        let Vec2 { x: t, y: angle } = TAU * angles;
        let ahead = (curve(t + 1e-2) - curve(t)).normalize();
        curve(t) + Quat::from_axis_angle(ahead, angle) * (0.6 * ahead.cross(Vec3::X).normalize())
    };
    let mut model = Model::new(stock);
    for (i, j) in (0..STEPS[0]).flat_map(|i| (0..STEPS[1]).map(move |j| (i, j))) {
        let [a, b, c, d] = [point(i, j), point(i, j + 1), point(i + 1, j + 1), point(i + 1, j)];
        model.triangles.extend([[a, b, c], [a, c, d]].map(triangle));
    }
    model
}

/// The same surface in ten times as many triangles: each is cut in nine, and every eighteenth of
/// those in three.
pub fn tenfold(model: &Model) -> Model {
    let nine = |whole: &Triangle| {
        let [a, b, c] = whole.corners.map(|corner| corner.position);
        let third = |near: Vec3, far: Vec3| (2.0 * near + far) / 3.0;
        let ring = [third(a, b), third(b, a), third(b, c), third(c, b), third(c, a), third(a, c)];
        let inner = (0..6).map(move |i| [(a + b + c) / 3.0, ring[i], ring[(i + 1) % 6]]);
        inner.chain([[a, ring[0], ring[5]], [b, ring[2], ring[1]], [c, ring[4], ring[3]]])
    };
    let mut finer = model.clone();
    finer.triangles.clear();
    for (index, [a, b, c]) in model.triangles.iter().flat_map(nine).enumerate() {
        let middle = (a + b + c) / 3.0;
        match index % 18 {
            0 => finer
                .triangles
                .extend([[a, b], [b, c], [c, a]].map(|[p, q]| triangle([p, q, middle]))),
            _ => finer.triangles.push(triangle([a, b, c])),
        }
    }
    finer
}

//! How ray tracing grows with ten times the triangles.

use std::time::Instant;

use anyhow::{Result, ensure};
use gallery::trace::{Model, Stock, View, World};
use kernels::trace::trace;
use warpscope::__private::Pair;
use warpscope::__private::rays::arrays_of;
use warpscope::prelude::*;
use warpscope::rays::{Geometry, Instance, Ray};

use super::programs::agree;
use super::programs::trace::{BOUNCES, SAMPLES, SIZE};
use super::{meshes, printer, stream};
use crate::row::{Figure, Row};
use crate::timing::{interleaved, queued};

pub const ROWS: &[Row] = &[
    Row::anywhere("tenfold-sample", "the path tracer on ten times the triangles", sample),
    Row::anywhere("tenfold-memory", "the device memory that their `Accel` takes", memory),
    Row::anywhere("tenfold-build", "building and uploading it", |device| host_time(device, false)),
    Row::anywhere("tenfold-refit", "refitting it", |device| host_time(device, true)),
];

const AGAINST: &str = "a tenth of the triangles";

fn models() -> Result<[Model; 2]> {
    let model = meshes::subject(Stock::Clay)?;
    Ok([meshes::tenfold(&model), model])
}

fn sample(device: &Device) -> Result<Figure> {
    let (size, samples) = if device.is_gpu() { (SIZE, SAMPLES) } else { (128, 1) };
    let [fine, coarse] = models()?.map(|model| World::new(device, model));
    let (fine, coarse, stream) = (fine?, coarse?, stream(device, printer())?);
    let camera = View::default().camera(&coarse)?;
    let render = |world: &World, sums: &mut Buffer<Vec3>| {
        let mut sample = 0;
        let launch = || {
            sample += 1;
            stream.dispatch([size, size], trace(world.args(), camera, BOUNCES, sample, sums))
        };
        queued(samples, launch, || stream.synchronize())
    };
    let pixels = (size * size) as usize;
    let (mut ours, mut peer) = (device.buffer(pixels)?, device.buffer(pixels)?);
    let times = interleaved(11, || render(&fine, &mut ours), || render(&coarse, &mut peer))?;
    let [ours, peer] = [ours.to_vec()?, peer.to_vec()?]
        .map(|sums| Vec::from_iter(sums.iter().flat_map(Vec3::to_array)));
    agree("pictures", &ours, &peer, 0.05)?;
    Ok(Figure::beside(times, AGAINST))
}

fn memory(device: &Device) -> Result<Figure> {
    let bytes = |model| -> Result<[usize; 2]> {
        let world = World::new(device, model)?;
        let scene = world.args();
        let Pair(a, Pair(b, Pair(c, Pair(d, ())))) = arrays_of(scene.accel.on_host());
        let accel = size_of_val(a) + size_of_val(b) + size_of_val(c) + size_of_val(d);
        Ok([accel, size_of_val(&*scene.faces.to_vec()?)])
    };
    let [fine, coarse] = models()?.map(bytes);
    let [[fine, fine_faces], [coarse, coarse_faces]] =
        [fine?, coarse?].map(|bytes| bytes.map(|it| it as f64 / f64::from(1 << 20)));
    let faces = format!("{AGAINST}; the tracer's faces add {fine_faces:.1} and {coarse_faces:.1}");
    Ok(Figure::amounts([fine, coarse], "MiB").note(faces))
}

fn host_time(device: &Device, refits: bool) -> Result<Figure> {
    let time = |model: &Model| {
        let corners = model.triangles.iter().flat_map(|triangle| triangle.corners);
        let vertices: Vec<_> = corners.map(|corner| corner.position).collect();
        let indices: Vec<_> = (0..vertices.len() as u32).collect();
        let mut start = Instant::now();
        let mesh = Geometry::triangles(&vertices, indices.as_chunks().0);
        let mut accel = device.accel(&[mesh], &[Instance::new(0, Affine3A::IDENTITY)])?;
        let mut target = vertices[..3].iter().sum::<Vec3>() / 3.0;
        if refits {
            let moved: Vec<_> = vertices.iter().map(|vertex| vertex.yzx()).collect();
            (start, target) = (Instant::now(), target.yzx());
            accel.refit(0, Geometry::triangles(&moved, indices.as_chunks().0))?;
        }
        let seconds = start.elapsed().as_secs_f64();
        let ray = Ray::new(target - Vec3::ONE, Vec3::ONE).within(0.999..1.001);
        ensure!(accel.on_host().any(ray), "a ray misses the first triangle");
        Ok(seconds)
    };
    let [fine, coarse] = models()?;
    Ok(Figure::beside(interleaved(3, || time(&fine), || time(&coarse))?, AGAINST))
}

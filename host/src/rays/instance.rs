//! A geometry's place in the world.

use warpscope_device::__private::rays::{Placed, Rows};
use warpscope_device::glam::{Affine3A, DAffine3, Vec3};

use super::accel::Part;
use super::bounds::{Bounds, check_point};
use crate::{Error, Result};

/// The least angle that a transform may leave between an axis and the plane of the other two. Below
/// this, `f32` cannot tell it from none.
const FLATTEST: f64 = 1e-6;

/// One use of a [`Geometry`](super::Geometry). Any number can share it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// The geometry's index.
    pub geometry: usize,
    /// From the geometry's space to the world. It may scale, shear and mirror.
    pub transform: Affine3A,
}

impl Instance {
    /// Places a geometry.
    pub const fn new(geometry: usize, transform: Affine3A) -> Self {
        Self { geometry, transform }
    }
}

/// Each instance as kernels read it, and its box in the world.
pub(super) fn place(instances: &[Instance], parts: &[Part]) -> Result<(Vec<Placed>, Vec<Bounds>)> {
    let placed = instances.iter().enumerate().map(|(index, instance)| {
        place_one(instance, parts)
            .map_err(|fault| Error::invalid(format!("instance {index}: {fault}")))
    });
    placed.collect()
}

fn place_one(instance: &Instance, parts: &[Part]) -> Result<(Placed, Bounds), String> {
    let &Instance { geometry, transform } = instance;
    let part = parts.get(geometry).ok_or_else(|| {
        format!("it names geometry {geometry}, but there are {}, counted from 0", parts.len())
    })?;
    if !transform.is_finite() {
        return Err(format!("its transform is not finite: {transform}"));
    }
    let exact = transform.as_daffine3();
    let inverse = exact.inverse();
    let sine = |axis| 1.0 / (exact.matrix3.col(axis).length() * inverse.matrix3.row(axis).length());
    if !inverse.as_affine3a().is_finite() || (0..3).any(|axis| sine(axis) <= FLATTEST) {
        return Err(format!("its transform is singular, so it has no inverse: {transform}"));
    }

    let corners = part.bounds.corners().map(|it| exact.transform_point3(it.into()).as_vec3());
    let reached = corners.into_iter().try_for_each(check_point);
    reached.map_err(|fault| format!("its transform takes the geometry to {fault}"))?;
    let bounds = Bounds::around(corners);
    let placed = Placed {
        inverse: rows(inverse),
        root: part.root,
        has_boxes: part.contents.boxes.into(),
        first: part.first_primitive as u32,
        geometry: geometry as u32,
        transform: rows(exact),
    };
    Ok((placed, bounds.padded(bounds.reach().max(transform.translation.abs().max_element()))))
}

fn rows(transform: DAffine3) -> Rows {
    let columns = transform.to_cols_array_2d();
    Rows::from_columns(&columns.map(|column| Vec3::from_array(column.map(|it| it as f32))))
}

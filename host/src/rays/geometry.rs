//! Triangle meshes and lists of boxes, as a user gives them.

use std::fmt;

use warpscope_device::__private::rays::Rows;
use warpscope_device::glam::Vec3;

use super::bounds::{Bounds, check_point};
use crate::{Error, Result};

/// Primitives of one kind, in a space of their own. An [`Instance`](super::Instance) places them.
#[derive(Clone, Copy)]
pub struct Geometry<'a>(Kind<'a>);

#[derive(Clone, Copy)]
enum Kind<'a> {
    Triangles { vertices: &'a [Vec3], triangles: &'a [[u32; 3]] },
    Boxes(&'a [[Vec3; 2]]),
}

impl<'a> Geometry<'a> {
    /// A mesh. Each triangle is the indices of three vertices.
    pub fn triangles(vertices: &'a [Vec3], triangles: &'a [[u32; 3]]) -> Self {
        Self(Kind::Triangles { vertices, triangles })
    }

    /// Boxes, each its least and its greatest corner. A kernel can put
    /// [shapes](warpscope_device::rays::Query::shapes) in them.
    pub fn boxes(boxes: &'a [[Vec3; 2]]) -> Self {
        Self(Kind::Boxes(boxes))
    }

    pub(super) fn contents(&self) -> Contents {
        match self.0 {
            Kind::Triangles { triangles, .. } => Contents { len: triangles.len(), boxes: false },
            Kind::Boxes(boxes) => Contents { len: boxes.len(), boxes: true },
        }
    }

    /// Each primitive as kernels read it, and its box.
    pub(super) fn primitives(&self, index: usize) -> Result<(Vec<Rows>, Vec<Bounds>)> {
        self.check().map_err(|fault| Error::invalid(format!("geometry {index}: {fault}")))?;
        let primitive = |corners: &[Vec3]| {
            let bounds = Bounds::around(corners.iter().copied());
            (Rows::from_columns(corners), bounds.padded(bounds.longest_side()))
        };
        Ok(match self.0 {
            Kind::Triangles { vertices, triangles } => {
                triangles.iter().map(|it| primitive(&it.map(|i| vertices[i as usize]))).unzip()
            }
            Kind::Boxes(boxes) => boxes.iter().map(|corners| primitive(corners)).unzip(),
        })
    }

    fn check(&self) -> Result<(), String> {
        match self.0 {
            Kind::Triangles { triangles: [], .. } => Err("it has no triangles".into()),
            Kind::Boxes([]) => Err("it has no boxes".into()),
            Kind::Triangles { vertices, triangles } => check_mesh(vertices, triangles),
            Kind::Boxes(boxes) => boxes.iter().enumerate().try_for_each(check_box),
        }
    }
}

fn check_mesh(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<(), String> {
    for (index, &vertex) in vertices.iter().enumerate() {
        check_point(vertex).map_err(|fault| format!("vertex {index} is {fault}"))?;
    }
    let len = vertices.len();
    for (index, triangle) in triangles.iter().enumerate() {
        if let Some(vertex) = triangle.iter().find(|&&vertex| vertex as usize >= len) {
            return Err(format!(
                "triangle {index} names vertex {vertex}, but there are {len}, counted from 0"
            ));
        }
    }
    Ok(())
}

fn check_box((index, &[min, max]): (usize, &[Vec3; 2])) -> Result<(), String> {
    let corners = check_point(min).and(check_point(max));
    corners.map_err(|fault| format!("box {index} has the corner {fault}"))?;
    match min.cmple(max).all() {
        true => Ok(()),
        false => Err(format!("box {index} runs from {min} to {max}: put the least corner first")),
    }
}

/// What a refit cannot change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Contents {
    pub len: usize,
    pub boxes: bool,
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.len, if self.boxes { "boxes" } else { "triangles" })
    }
}

impl fmt::Debug for Geometry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Geometry({})", self.contents())
    }
}

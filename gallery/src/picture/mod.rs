//! Reads a PNG, JPEG or EXR file as linear light.

mod formats;

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use warpscope::prelude::*;

/// The contents of a file.
pub struct Picture {
    /// The width and the height.
    pub size: UVec2,
    /// Rows from the top, of linear colours and their alpha, which does not multiply them. Each is
    /// converted when it is asked for, since a photograph's would fill gigabytes.
    pub pixels: Box<dyn Iterator<Item = Vec4>>,
}

impl Picture {
    /// Knows the format by the file's first bytes.
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = fs::read(path)?;
        match bytes[..] {
            [0x89, b'P', b'N', b'G', ..] => formats::png(&bytes),
            [0xff, 0xd8, ..] => formats::jpeg(&bytes),
            [0x76, 0x2f, 0x31, 0x01, ..] => formats::exr(&bytes),
            _ => bail!("it is not a PNG, a JPEG or an EXR"),
        }
    }

    /// The same view, with no side above `most` pixels. Each is the mean of the area that it covers.
    pub fn shrunk(self, most: u32) -> Self {
        if self.size.max_element() <= most {
            return self;
        }
        let (width, from) = (self.size.x, self.size.as_dvec2());
        let size = (from * f64::from(most) / from.max_element()).round().as_uvec2().max(UVec2::ONE);
        let scale = size.as_dvec2() / from;

        let mut sums = vec![Vec4::ZERO; size.element_product() as usize];
        for (pixel, index) in self.pixels.zip(0..) {
            // It is no larger than a new pixel, so it lies in at most two along each axis.
            let start = uvec2(index % width, index / width).as_dvec2() * scale;
            let first = (start.floor() + 1.0 - start).min(scale);
            let shares = [first.as_vec2(), (scale - first).as_vec2()];
            for step in [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE] {
                let at = (start.as_uvec2() + step).min(size - 1);
                let weight = shares[step.x as usize].x * shares[step.y as usize].y * pixel.w;
                sums[(at.y * size.x + at.x) as usize] += weight * pixel.with_w(1.0);
            }
        }
        Self { size, pixels: Box::new(sums.into_iter().map(unpremultiplied)) }
    }
}

fn unpremultiplied(pixel: Vec4) -> Vec4 {
    if pixel.w > 0.0 { (pixel / pixel.w).with_w(pixel.w) } else { pixel }
}

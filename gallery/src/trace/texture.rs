//! Reads PNG and JPEG textures.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail};
use warpscope::device::math;
use warpscope::prelude::*;

/// Rows of linear colours, from the top.
#[derive(Clone)]
pub struct Texture {
    pub size: [u32; 2],
    pub texels: Vec<[f16; 4]>,
}

impl Texture {
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = fs::read(path)?;
        let (size, samples) = match bytes[..] {
            [0x89, b'P', b'N', b'G', ..] => png(&bytes)?,
            [0xff, 0xd8, ..] => jpeg(&bytes)?,
            _ => bail!("it is neither a PNG nor a JPEG"),
        };
        let linear: Vec<_> = (0..=255).map(linear).collect();
        let channels = samples.len() / (size[0] as usize * size[1] as usize);
        let colours = samples.chunks(channels).map(|texel| match *texel {
            [red, green, blue, ..] => [red, green, blue, 255],
            _ => [texel[0]; 4],
        });
        Ok(Self { size, texels: colours.map(|it| it.map(|byte| linear[byte as usize])).collect() })
    }

    /// Two light squares and two darker ones.
    pub fn checks() -> Self {
        const SIDE: u32 = 128;
        let is_light = |i: u32| (i % SIDE < SIDE / 2) == (i / SIDE < SIDE / 2);
        let texel = |i| [f16::from_f32(if is_light(i) { 1.0 } else { 0.6 }); 4];
        Self { size: [SIDE; 2], texels: (0..SIDE * SIDE).map(texel).collect() }
    }
}

fn png(bytes: &[u8]) -> Result<([u32; 2], Vec<u8>)> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let bytes = reader.output_buffer_size().filter(|&bytes| bytes <= 1 << 30);
    let mut samples = vec![0; bytes.context("it holds over 1 GiB")?];
    let frame = reader.next_frame(&mut samples)?;
    Ok(([frame.width, frame.height], samples))
}

fn jpeg(bytes: &[u8]) -> Result<([u32; 2], Vec<u8>)> {
    let mut decoder = zune_jpeg::JpegDecoder::new(Cursor::new(bytes));
    let samples = decoder.decode()?;
    let info = decoder.info().context("it has no header")?;
    Ok(([info.width.into(), info.height.into()], samples))
}

/// `math::powf`, unlike std's, gives the same bits on every machine.
fn linear(srgb: u8) -> f16 {
    f16::from_f32(match f32::from(srgb) / 255.0 {
        dark @ ..0.04045 => dark / 12.92,
        bright => math::powf((bright + 0.055) / 1.055, 2.4),
    })
}

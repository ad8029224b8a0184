//! The frames of a GIF.

use anyhow::Result;
use gif::{Encoder, Frame, Repeat};
use rayon::prelude::*;
use warpscope::prelude::*;

use super::FRAMES_PER_SECOND;

/// A palette is learnt from every n-th pixel.
const SAMPLING: i32 = 10;

/// Choosing a palette takes longer than rendering on a GPU, so frames wait until every core has one.
#[derive(Default)]
pub struct Film {
    waiting: Vec<Vec<[u8; 4]>>,
    compressed: Vec<Frame<'static>>,
}

impl Film {
    pub fn push(&mut self, picture: &Image<Vec4>) -> Result<()> {
        self.waiting.push(picture.to_srgba8()?);
        if self.waiting.len() >= rayon::current_num_threads() {
            self.compress(size(picture)?);
        }
        Ok(())
    }

    /// The file's bytes. A film without frames gets `last` as its only one.
    pub fn encode(&mut self, last: &Image<Vec4>) -> Result<Vec<u8>> {
        if self.waiting.is_empty() && self.compressed.is_empty() {
            self.push(last)?;
        }
        let [width, height] = size(last)?;
        self.compress([width, height]);
        let mut encoder = Encoder::new(Vec::new(), width, height, &[])?;
        encoder.set_repeat(Repeat::Infinite)?;
        for frame in &self.compressed {
            encoder.write_lzw_pre_encoded_frame(frame)?;
        }
        Ok(encoder.into_inner()?)
    }

    fn compress(&mut self, [width, height]: [u16; 2]) {
        self.compressed.par_extend(self.waiting.par_drain(..).map(|mut pixels| {
            pixels.iter_mut().for_each(|[.., alpha]| *alpha = u8::MAX);
            let mut frame =
                Frame::from_rgba_speed(width, height, pixels.as_flattened_mut(), SAMPLING);
            frame.delay = 100 / FRAMES_PER_SECOND as u16;
            frame.make_lzw_pre_encoded();
            frame
        }));
    }
}

fn size(picture: &Image<Vec4>) -> Result<[u16; 2]> {
    Ok([picture.size().x.try_into()?, picture.size().y.try_into()?])
}

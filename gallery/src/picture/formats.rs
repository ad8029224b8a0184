//! What each format's samples mean.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use warpscope::device::math;
use warpscope::prelude::*;

use super::{Picture, unpremultiplied};

pub fn png(bytes: &[u8]) -> Result<Picture> {
    const BROKEN: &str = "it is a broken PNG";
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().context(BROKEN)?;
    let size = checked(reader.info().width as usize, reader.info().height as usize)?;
    let mut samples = vec![0; reader.output_buffer_size().context(BROKEN)?];
    let frame = reader.next_frame(&mut samples).context(BROKEN)?;
    // Writers mark sRGB with a gamma of 0.45455.
    let gamma = reader.info().gamma().map(png::ScaledFloat::into_value);
    let gamma = gamma.filter(|&gamma| gamma > 0.0 && !(0.45..0.46).contains(&gamma));
    Ok(integers(size, samples, frame.bit_depth as usize / 8, gamma))
}

pub fn jpeg(bytes: &[u8]) -> Result<Picture> {
    let mut decoder = zune_jpeg::JpegDecoder::new(Cursor::new(bytes));
    // Otherwise a file that is cut short ends in grey, without an error.
    decoder.set_incremental_mode(true);
    let samples = decoder.decode().context("it is a broken JPEG")?;
    let (width, height) = decoder.dimensions().context("it has no header")?;
    Ok(integers(checked(width, height)?, samples, 1, None))
}

pub fn exr(bytes: &[u8]) -> Result<Picture> {
    use exr::prelude::{MetaData, ReadChannels, ReadLayers, read};

    const BROKEN: &str = "it is a broken or unsupported EXR";
    for header in MetaData::read_from_buffered(bytes, false).context(BROKEN)?.headers {
        checked(header.layer_size.0, header.layer_size.1)?;
    }
    let reader = read().no_deep_data().largest_resolution_level().all_channels();
    let reader = reader.first_valid_layer().all_attributes();
    let layer = reader.from_buffered(Cursor::new(bytes)).context(BROKEN)?.layer_data;
    let (size, channels) = (checked(layer.size.0, layer.size.1)?, layer.channel_data.list);

    let find = |name: &str| channels.iter().position(|channel| channel.name == *name);
    let ([Some(r), Some(g), Some(b), _, alpha] | [_, _, _, Some(r @ g @ b), alpha]) =
        ["R", "G", "B", "Y", "A"].map(find)
    else {
        bail!("it has neither the channels R, G and B nor the channel Y");
    };
    let pixel = move |index| {
        let sample = |of: usize| channels[of].sample_data.value_by_flat_index(index).to_f32();
        vec4(sample(r), sample(g), sample(b), alpha.map_or(1.0, sample))
    };
    let (all, width) = (0..layer.size.area(), layer.size.0);
    if let Some(index) = all.clone().find(|&index| !pixel(index).is_finite()) {
        bail!("its pixel {},{} is {}", index % width, index / width, pixel(index));
    }
    // A texture holds no more, and squares of it still fit an `f32`.
    let most = Vec3::splat(f16::MAX.to_f32()).extend(1.0);
    let pixels = all.map(move |index| unpremultiplied(pixel(index)).clamp(Vec4::ZERO, most));
    Ok(Picture { size, pixels: Box::new(pixels) })
}

/// A small file can claim any size.
fn checked(width: usize, height: usize) -> Result<UVec2> {
    let fits = (1..=1 << 28).contains(&width.saturating_mul(height));
    ensure!(fits, "it is {width}×{height}, and a picture has from 1 to 2²⁸ pixels");
    Ok(uvec2(width as u32, height as u32))
}

/// Grey or colour, perhaps with alpha, in big-endian samples of `bytes` each. No `gamma` means sRGB.
fn integers(size: UVec2, samples: Vec<u8>, bytes: usize, gamma: Option<f32>) -> Picture {
    let (count, white) = (size.element_product() as usize, (1usize << (8 * bytes)) - 1);
    let share = move |sample: usize| sample as f32 / white as f32;
    // `math::powf`, unlike std's, gives the same bits on every machine.
    let linear = Vec::from_iter((0..=white).map(|sample| match (share(sample), gamma) {
        (any, Some(gamma)) => math::powf(any, 1.0 / gamma),
        (dark @ ..0.04045, None) => dark / 12.92,
        (bright, None) => math::powf((bright + 0.055) / 1.055, 2.4),
    }));
    let channels = samples.len() / bytes / count;
    let pixels = (0..count).map(move |index| {
        let sample = |channel: usize| {
            let digits = &samples[(index * channels + channel) * bytes..][..bytes];
            digits.iter().fold(0, |high, &low| high << 8 | usize::from(low))
        };
        let colour = if channels < 3 { [0; 3] } else { [0, 1, 2] }.map(|it| linear[sample(it)]);
        let alpha = if channels.is_multiple_of(2) { share(sample(channels - 1)) } else { 1.0 };
        Vec3::from(colour).extend(alpha)
    });
    Picture { size, pixels: Box::new(pixels) }
}

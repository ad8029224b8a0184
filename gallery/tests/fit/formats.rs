//! Each kind of file becomes the light that it stands for.

use png::BitDepth::{Eight, One, Sixteen};
use png::ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};
use warpscope::device::Texel;

use super::*;

fn load(bytes: &[u8]) -> Result<Vec<Vec4>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Ok(Picture::load(file.path()).map_err(|error| format!("{error:#}"))?.pixels.collect())
}

fn png(colour: png::ColorType, depth: png::BitDepth, gamma: Option<f32>, pixel: &[u8]) -> Vec<u8> {
    let mut info = png::Info::with_size(1, 1);
    (info.color_type, info.bit_depth) = (colour, depth);
    info.source_gamma = gamma.map(png::ScaledFloat::new);
    info.palette = (colour == Indexed).then(|| vec![0, 0, 0, 255, 188, 0].into());
    let mut file = Vec::new();
    let encoder = png::Encoder::with_info(&mut file, info).unwrap();
    encoder.write_header().unwrap().write_image_data(pixel).unwrap();
    file
}

fn exr<T: Texel>(texel: T) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    Device::cpu().unwrap().image_from([1, 1], &[texel]).unwrap().save_exr(&file).unwrap();
    fs::read(file).unwrap()
}

#[test]
fn samples_become_linear_light() {
    // What 188 of 255 stands for in sRGB.
    const MID: f32 = 0.502_886;
    for (file, expected) in [
        (png(Rgb, Eight, None, &[255, 188, 0]), vec4(1.0, MID, 0.0, 1.0)),
        (png(Rgba, Eight, Some(0.45455), &[255, 188, 0, 51]), vec4(1.0, MID, 0.0, 0.2)),
        (png(Indexed, One, None, &[0x80]), vec4(1.0, MID, 0.0, 1.0)),
        (png(Grayscale, One, None, &[0x80]), Vec4::ONE),
        (png(GrayscaleAlpha, Sixteen, None, &[188, 188, 51, 51]), vec4(MID, MID, MID, 0.2)),
        (png(Grayscale, Sixteen, Some(1.0), &[0, 200]), Vec4::splat(200.0 / 65535.0).with_w(1.0)),
        (exr(vec4(2.0, 0.25, -1.0, 0.5)), vec4(4.0, 0.5, 0.0, 0.5)),
        (exr(f16::from_f32(0.25)), Vec4::splat(0.25).with_w(1.0)),
    ] {
        let found = load(&file).unwrap();
        assert!(found[0].abs_diff_eq(expected, 1e-5), "{found:?} is not {expected}");
    }
}

#[test]
fn a_broken_file_names_its_fault() {
    let cut = |file: &[u8], by: usize| file[..file.len() - by].to_vec();
    let mut vast = Vec::new();
    let mut writer = png::Encoder::new(&mut vast, 1 << 16, 1 << 16).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0]).unwrap();
    drop(writer);
    for (file, fault) in [
        (cut(&png(Rgb, Eight, None, &[0; 3]), 24), "it is a broken PNG"),
        (cut(include_bytes!("../trace/quarters.jpg"), 12), "it is a broken JPEG"),
        (cut(&exr(Vec4::ONE), 4), "it is a broken or unsupported EXR"),
        (exr(Vec2::ONE), "it has neither the channels R, G and B nor the channel Y"),
        (exr(f32::NAN), "its pixel 0,0 is [NaN, NaN, NaN, 1]"),
        (vast, "it is 65536×65536"),
    ] {
        let error = load(&file).expect_err(fault);
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn shrinking_weighs_by_area_and_alpha() {
    let row = [Vec4::W, vec4(3.0, 3.0, 3.0, 1.0), Vec4::X];
    let small = Picture { size: uvec2(3, 1), pixels: Box::new(row.into_iter()) }.shrunk(2);
    assert_eq!(small.size, uvec2(2, 1));
    for (found, expected) in small.pixels.zip([Vec4::ONE, vec4(3.0, 3.0, 3.0, 1.0 / 3.0)]) {
        assert!(found.abs_diff_eq(expected, 1e-6), "{found} is not {expected}");
    }
}

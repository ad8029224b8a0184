use exr::prelude::{ReadChannels, ReadLayers};

use super::*;

const SDF: &str = "sdf --width 32 --height 18 --samples 1";

fn frames(run: &Run, name: &str) -> Vec<Vec<u8>> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let frames = options.read_info(run.file(name)).unwrap().into_iter();
    frames.map(|frame| frame.unwrap().buffer.into_owned()).collect()
}

#[test]
fn a_gif_has_every_frame_of_a_film_and_ends_with_its_png() {
    let small = "fluid --size 32 --frames 5";
    let frames = frames(&gallery(small), "fluid.gif");
    assert_eq!(frames.len(), 5);
    assert!(frames.windows(2).all(|pair| pair[0] != pair[1]));
    let last = gallery(&format!("{small} --out a.PNG")).png("a.PNG");
    let error: u32 =
        frames[4].iter().zip(last.as_flattened()).map(|(a, &b)| u32::from(a.abs_diff(b))).sum();
    assert!(error < 2 * frames[4].len() as u32, "{error}");
}

#[test]
fn a_gif_has_at_most_100_stages_of_a_still() {
    assert_eq!(frames(&gallery("trace --size 2 --samples 250 --out a.gif"), "a.gif").len(), 84);
}

#[test]
fn an_exr_has_the_linear_values_of_the_png_and_those_above_1() -> Result<()> {
    let read = exr::image::read::read().no_deep_data().largest_resolution_level().all_channels();
    let file = gallery(&format!("{SDF} --out a.exr")).file("a.exr");
    let image = read.first_valid_layer().all_attributes().from_buffered(file)?;
    let red =
        image.layer_data.channel_data.list.iter().find(|channel| channel.name == *"R").unwrap();
    let red: Vec<f32> = red.sample_data.values_as_f32().collect();
    assert!(red.iter().any(|&value| value > 1.0));
    for (value, [byte, ..]) in red.into_iter().zip(gallery(SDF).png("sdf.png")) {
        assert!(
            (value.min(1.0) - (f32::from(byte) / 255.0).powf(2.2)).abs() < 0.02,
            "{value} and {byte}"
        );
    }
    Ok(())
}

#[test]
fn a_bad_file_or_a_missing_display_fails_before_rendering() {
    let variables = [("WARPSCOPE_LOG", "debug"), ("DISPLAY", "")];
    let mut cases =
        vec![("--out a.mp4", ".png, .exr or .gif"), ("--out no/a.gif", "cannot write no/a.gif")];
    cases.extend(cfg!(target_os = "linux").then_some(("--window", "there is no display")));
    for (option, message) in cases {
        let run = gallery_with(&variables, &format!("{SDF} {option}"));
        run.fails_with(message);
        assert_eq!(run.stdout, "");
    }
}

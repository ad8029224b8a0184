//! Targets that are saved and loaded.

use super::*;

fn save(path: &Path, size: [u32; 2], pixels: &[Vec4]) {
    Device::cpu().unwrap().image_from(size, pixels).unwrap().save_png(path).unwrap();
}

#[test]
fn a_saved_target_gives_back_the_parameters() {
    let folder = tempdir().unwrap();
    for (file, within) in [("balls.exr", 0.005), ("balls.png", 0.02)] {
        fit(&folder, &format!("--size 40 --seed 1 --steps 1 --save-target {file}")).unwrap();
        assert_finds(&folder, file, 1, within);
    }
}

#[test]
fn a_large_wide_target_with_a_hole_does_too() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("balls.png");
    fit(&folder, "--size 100 --seed 2 --steps 1 --save-target balls.png").unwrap();
    let mut middle = Vec::from_iter(Picture::load(&path).unwrap().pixels.skip(2500).take(5000));
    // A stripe through a ball, in a colour that would mislead.
    middle.chunks_mut(100).for_each(|row| row[49..52].fill(Vec4::X));
    save(&path, [100, 50], &middle);

    assert_finds(&folder, "balls.png --size 64", 2, 0.05);
    assert_eq!(Picture::load(&folder.path().join("fit.png")).unwrap().size, uvec2(192, 32));
}

#[test]
fn a_bad_target_names_its_fault_and_no_file_is_lost() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    save(&path("fit.png"), [16, 1], &[Vec4::ONE; 16]);
    save(&path("clear.png"), [16, 1], &[Vec4::X; 16]);
    save(&path("tiny.png"), [2, 1], &[Vec4::ONE; 2]);
    fs::write(path("empty.png"), "").unwrap();
    let before = fs::read(path("fit.png")).unwrap();
    for (arguments, fault) in [
        ("none.png", "cannot fit none.png: No such file"),
        ("empty.png", "cannot fit empty.png: it is not a PNG, a JPEG or an EXR"),
        ("clear.png", "all of it is transparent"),
        ("tiny.png", "it is 2×1, and needs a side of 16 pixels"),
        ("./fit.png", "the result would replace ./fit.png"),
        ("--save-target new.png --out ./new.png", "the result would replace new.png"),
        ("--size 16 --save-target new.gif", "takes a .png or an .exr"),
        ("--size 16 --save-target none/new.png", "cannot write none/new.png"),
        ("fit.png --seed 1", "cannot be used with"),
    ] {
        let error = fit(&folder, arguments).unwrap_err();
        assert!(error.contains(fault), "{arguments}: {error}");
    }
    assert_eq!(fs::read(path("fit.png")).unwrap(), before);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
}

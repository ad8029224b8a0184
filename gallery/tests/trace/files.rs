//! Odd files give the picture of a plain one, and broken files name their fault.

use super::*;

const MTL: &str = "newmtl walls\nKd 0.2 0.4 0.8\n";
const QUICK: &str = "scene.obj --samples 2";

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let plain = Folder::scene(CUBE, MTL).trace(QUICK).pixels();
    let forms: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| [b"# caf\xe9\n", text.replace(' ', "\t").as_bytes()].concat(),
        |text| text.replace('\n', " # a note\n\n").into(),
        |text| text.replace(' ', " \\\n").replace("2 3 4", "2/1 3//1 4/1/1").into(),
    ];
    for (index, form) in forms.iter().enumerate() {
        assert_eq!(
            Folder::scene(form(CUBE), form(MTL)).trace(QUICK).pixels(),
            plain,
            "form {index}"
        );
    }
    let named =
        CUBE.replace("scene.mtl", "my scene.mtl").replace("f 1 2 3 4", "g a\nf -8/1 2//1 3 4");
    let folder = Folder::scene(named, "").with("my scene.mtl", MTL);
    assert_eq!(folder.trace(QUICK).pixels(), plain);
}

#[test]
fn a_number_sign_can_be_part_of_a_materials_name() {
    let numbered =
        format!("{}newmtl walls #26\nKd 1 0 0", MTL.replace("walls", "walls #25 # blue"));
    let folder = Folder::scene(CUBE.replace("walls", "walls #25"), numbered);
    assert_eq!(folder.trace(QUICK).pixels(), Folder::scene(CUBE, MTL).trace(QUICK).pixels());
}

#[test]
fn a_files_text_cannot_steer_the_terminal() {
    let run = Folder::scene(CUBE.replace("scene.mtl", "\x1b[2J.mtl"), "").trace(QUICK);
    assert!(run.stderr.contains("[2J.mtl") && !run.stderr.contains('\x1b'), "{:?}", run.stderr);
}

#[test]
fn a_missing_material_is_clay_after_a_warning() {
    let run = Folder::empty().with("scene.obj", CUBE).trace(QUICK);
    assert!(run.stderr.contains("cannot read the materials in scene.mtl"), "{}", run.stderr);
    assert!(run.stderr.contains("the material \"walls\""), "{}", run.stderr);
    let bare = Folder::scene(CUBE.split_once("walls\n").unwrap().1, "").trace(QUICK);
    assert!(!bare.stderr.contains("warning"), "{}", bare.stderr);
    assert_eq!(run.pixels(), bare.pixels());
}

#[test]
fn a_concave_polygon_keeps_its_notch() {
    let arrow = "mtllib scene.mtl\nusemtl a\nv -1 -1 0\nv 0 0.5 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3 4";
    let pixels = Folder::scene(arrow, "newmtl a\nKe 1").trace(QUICK).pixels();
    assert_eq!(pixels[SIZE * SIZE / 2 + SIZE / 2], [0; 3]);
    assert_eq!(pixels[2 * SIZE + SIZE / 2], [255; 3]);
}

#[test]
fn a_broken_scene_names_its_fault() {
    const POINTS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
    for (rest, message) in [
        ("", "scene.obj: it has no faces"),
        ("v 0 nan 0", "line 4: \"nan\" is not a finite number"),
        ("v 0,5 1 1", "line 4: \"0,5\" is not a finite number"),
        ("v 1 2", "line 4: a vertex needs three coordinates"),
        ("\nf 1 2 4", "line 5: there is no vertex 4: only 3 come before"),
        ("f 1 2 -4", "line 4: there is no vertex -4"),
        ("f 0 1 2", "line 4: there is no vertex 0"),
        ("f 1 2 x", "line 4: \"x\" is not a vertex's number"),
        ("f 1 2", "line 4: a face needs at least three vertices"),
        ("vt 0 0\nf 1/1 2/1 3/2", "line 5: there is no texture coordinate 2: only 1 come before"),
        ("vn 0 0 1\nf 1//1 2//1 3//-2", "line 5: there is no normal -2"),
        ("vn 0 1", "line 4: a normal needs three coordinates"),
        ("f 1 2 2", "none of its faces has an area"),
        ("v 0 0 1e30\nf 1 2 4", "it is 1e30 across"),
        ("mtllib scene.mtl", "scene.mtl: line 2: a colour cannot be negative"),
    ] {
        Folder::scene(format!("{POINTS}{rest}"), "newmtl a\nKd -1")
            .trace(QUICK)
            .fails_with(message);
    }
}

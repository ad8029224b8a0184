//! Pictures whose brightness is known.

use super::*;

#[test]
fn a_furnace_glows_with_its_emission_over_what_it_absorbs() {
    for material in ["", "Pm 1\nPr 0", "Pm 1\nPr 0.5", "Pm 1\nPr 0.9"] {
        let mtl = format!("newmtl walls\nKd 0 0.5 0.75\nKe 0.2 0.2 0.2\n{material}");
        let pixels = Folder::scene(CUBE, mtl).radiance("scene.obj --bounces 30 --samples 32");
        assert_mean(&pixels, [0.2, 0.4, 0.8], 0.01);
    }
}

#[test]
fn a_white_body_vanishes_in_a_furnace() {
    let body = "usemtl body\nv 0.4 0 0\nv 0 0.4 0\nv 0 0 0.4\nv -0.3 -0.3 -0.3\n\
        f 9 10 11\nf 9 12 10\nf 10 12 11\nf 11 12 9";
    let smooth = "usemtl body\nv 0.4 0 0\nv 0 0.4 0\nv 0 0 0.4\nv -0.3 -0.3 -0.3\n\
        vn 1 0 0\nvn 0 1 0\nvn 0 0 1\nvn -1 -1 -1\n\
        f 9//1 10//2 11//3\nf 9//1 12//4 10//2\nf 10//2 12//4 11//3\nf 11//3 12//4 9//1";
    for material in ["", "Pm 1\nPr 0.6", "illum 7\nNi 1.5"] {
        let mtl = format!("newmtl walls\nKd 0\nKe 2\nnewmtl body\nKd 1\n{material}");
        for body in [body, smooth] {
            let furnace = Folder::scene(format!("{CUBE}{body}"), &mtl);
            assert_mean(&furnace.radiance("scene.obj --fov 20 --bounces 200"), [2.0; 3], 0.01);
        }
    }
}

#[test]
fn a_floor_under_a_square_lamp_follows_the_form_factor() {
    let floor = "mtllib scene.mtl\nusemtl floor\nv -4 0 -4\nv 4 0 -4\nv 4 0 4\nv -4 0 4\nf 1 2 3 4\n\
        usemtl lamp\nv -1 1 -1\nv 1 1 -1\nv 1 1 1\nv -1 1 1\n";
    let ceiling = "usemtl black\nv -4 1.01 -4\nv 4 1.01 -4\nv 4 1.01 4\nv -4 1.01 4\nf 9 10 11 12";
    let mtl = "newmtl floor\nKd 0.5\nnewmtl black\nKd 0\nnewmtl lamp\nKd 0\nKa 2 2 2";
    let form_factor = 4.0 / std::f32::consts::PI * 0.5f32.sqrt() * 0.5f32.sqrt().atan();
    for lamp in ["f 5 6 7 8", "f 8 7 6 5"] {
        let room = Folder::scene(format!("{floor}{lamp}\n{ceiling}"), mtl);
        let pixels = room.radiance("scene.obj --eye 0,0.5,0 --target 0,0,0 --fov 1");
        assert_mean(&pixels, [form_factor; 3], 0.02);
    }
}

#[test]
fn the_cornell_box_is_red_on_the_left_and_green_on_the_right() {
    let pixels = Folder::empty().trace("").pixels();
    let (left, right) = (pixels[SIZE * SIZE / 2 + 1], pixels[SIZE * SIZE / 2 + SIZE - 2]);
    assert!(left[0] / 2 > left[1] && right[1] > right[0], "{left:?} {right:?}");
    let brightest = (0..pixels.len()).max_by_key(|&i| pixels[i][2]).unwrap();
    assert!(brightest / SIZE < SIZE / 4, "the lamp is in row {}", brightest / SIZE);
}

//! Scenes that move, and scenes that are refused.

use super::brute::{point, random_instance};
use super::*;
use crate::harness::{another, assert_refused};

cases! {
    Both: a_refit_follows_vertices_and_boxes, instances_can_move_come_and_go,
        a_refused_change_changes_nothing, bad_scenes_name_their_fault,
        a_needle_is_not_singular, a_batch_sees_changes_or_is_refused;
}

fn a_refit_follows_vertices_and_boxes(device: &Device) -> Outcome {
    let rng = &mut Rng::new(4, 0);
    let mut scene = Scene::random(rng);
    let mut accel = scene.build(device)?;
    scene.vertices.iter_mut().for_each(|it| *it = 1.5 * it.yzx() + 0.1 * point(rng));
    scene.boxes.iter_mut().for_each(|it| *it = it.map(|corner| 1.5 * corner.zxy()));
    for (index, moved) in scene.geometries().into_iter().enumerate() {
        accel.refit(index, moved)?;
    }
    compare(device, &accel, &scene, rng)
}

fn instances_can_move_come_and_go(device: &Device) -> Outcome {
    let rng = &mut Rng::new(5, 0);
    let mut scene = Scene::random(rng);
    let mut accel = scene.build(device)?;
    for count in [scene.instances.len(), 12, 1] {
        scene.instances = (0..count).map(|i| random_instance(rng, i % 3)).collect();
        accel.set_instances(&scene.instances)?;
        assert_eq!(accel.instances(), scene.instances);
        compare(device, &accel, &scene, rng)?;
    }
    Ok(())
}

fn a_refused_change_changes_nothing(device: &Device) -> Outcome {
    let mut accel = row(device)?;
    let mesh = Geometry::triangles;
    assert_refused(accel.refit(2, mesh(&[], &[])), "cannot refit geometry 2: there are 2");
    assert_refused(
        accel.refit(0, mesh(&[Vec3::X], &[[0; 3]; 2])),
        "from 1 triangles to 2 triangles",
    );
    assert_refused(accel.refit(1, mesh(&[Vec3::X], &[[0; 3]])), "from 1 boxes to 1 triangles");
    assert_refused(accel.refit(0, mesh(&[Vec3::NAN], &[[0; 3]])), "geometry 0: vertex 0 is [NaN");
    assert_refused(accel.set_instances(&[Instance::new(0, Affine3A::ZERO)]), "singular");
    assert_eq!(distances(device, &accel, &[ALONG_ROW])?, [Some(1.0)]);

    let elsewhere = another(device)?.stream()?.dispatch(1, kernels::list_hits(&accel, ALONG_ROW));
    assert_refused(elsewhere, "another device");
    Ok(())
}

fn bad_scenes_name_their_fault(device: &Device) -> Outcome {
    const CORNERS: &[Vec3] = &[Vec3::ZERO, Vec3::X, Vec3::Y];
    let (good, mesh) = (Geometry::triangles(CORNERS, &[[0, 1, 2]]), Geometry::triangles);
    for (bad, fault) in [
        (mesh(CORNERS, &[]), "it has no triangles"),
        (mesh(CORNERS, &[[0, 1, 2], [0, 3, 1]]), "triangle 1 names vertex 3, but there are 3"),
        (
            mesh(&[Vec3::X, Vec3::NAN], &[[0; 3]]),
            "vertex 1 is [NaN, NaN, NaN], which is not finite",
        ),
        (mesh(&[Vec3::X * 1e30], &[[0; 3]]), "vertex 0 is [1e30, 0.0, 0.0], which is beyond 1e18"),
        (Geometry::boxes(&[]), "it has no boxes"),
        (Geometry::boxes(&[[Vec3::X, Vec3::INFINITY]]), "box 0 has the corner [inf, inf, inf]"),
        (Geometry::boxes(&[[Vec3::X, Vec3::Y]]), "box 0 runs from [1, 0, 0] to [0, 1, 0]"),
    ] {
        assert_refused(device.accel(&[good, bad], &IN_PLACE), &format!("geometry 1: {fault}"));
    }

    let turn = Affine3A::from_rotation_x(0.7) * Affine3A::from_rotation_y(0.3);
    let flatten = Affine3A::from_scale(vec3(1.0, 0.0, 1.0));
    for (geometry, transform, fault) in [
        (1, Affine3A::IDENTITY, "it names geometry 1, but there are 1"),
        (0, Affine3A::NAN, "its transform is not finite"),
        (0, flatten, "its transform is singular"),
        (0, turn * flatten * turn, "its transform is singular"),
        (0, Affine3A::from_scale(Vec3::splat(1e30)), "its transform takes the geometry to"),
    ] {
        let instances = [IN_PLACE[0], Instance::new(geometry, transform)];
        assert_refused(device.accel(&[good], &instances), &format!("instance 1: {fault}"));
    }
    Ok(())
}

fn a_needle_is_not_singular(device: &Device) -> Outcome {
    let turn = Affine3A::from_rotation_y(0.7) * Affine3A::from_rotation_z(0.8);
    let needle = Instance::new(0, Affine3A::from_scale(vec3(1e4, 1.0, 1.0)) * turn);
    let accel = device.accel(&[Geometry::boxes(&[[Vec3::NEG_ONE, Vec3::ONE]])], &[needle])?;
    let expected = 1.0 / turn.inverse().transform_vector3(Vec3::Y).abs().max_element();
    let found = distances(device, &accel, &[Ray::new(Vec3::ZERO, Vec3::Y)])?[0];
    assert!(found.is_some_and(|it| (it - expected).abs() < 1e-5), "{found:?} is not {expected}");
    Ok(())
}

fn a_batch_sees_changes_or_is_refused(device: &Device) -> Outcome {
    let (mut accel, stream, mut batch) = (row(device)?, device.stream()?, device.batch());
    let (rays, mut answers) = (device.buffer_from(&[ALONG_ROW])?, device.buffer(1)?);
    batch.dispatch(1, kernels::ask(&accel, &rays, false, &mut answers))?;
    let mut replay = || {
        stream.replay(&mut batch)?;
        answers.to_vec().map(|it| it[0].closest.map(|hit| hit.distance))
    };
    assert_eq!(replay()?, Some(1.0));

    let lifted = [Vec3::ZERO, Vec3::X, Vec3::Y].map(|it| it.with_z(0.5));
    accel.refit(0, Geometry::triangles(&lifted, &[[0, 1, 2]]))?;
    assert_eq!(replay()?, Some(1.5));
    accel.set_instances(&[IN_PLACE[0]; 3])?;
    assert_eq!(replay()?, Some(0.5));
    accel.set_instances(&IN_PLACE)?;
    assert_refused(replay(), "dropped");
    Ok(())
}

//! What finite differences cannot show: that the values are glam's, and how a tape is used by hand.

use warpscope_device::autodiff::*;
use warpscope_device::prelude::*;

fn random<P: Parameters<Scalar = f32>>(rng: &mut Rng) -> P {
    P::ZEROS.zip_scalars(P::ZEROS, |_, _| rng.range(-2.0..2.0))
}

#[test]
fn vectors_give_glams_bits() {
    let mut rng = Rng::new(1, 1);
    for _ in 0..200 {
        let (a, b, t): (Vec3, Vec3, f32) = random(&mut rng);
        let ours = <Vector3>::from(a);
        assert_eq!(
            [ours.dot(b), ours.length(), ours.distance(b), ours.min_element(), ours.max_element()],
            [a.dot(b), a.length(), a.distance(b), a.min_element(), a.max_element()]
        );
        assert_eq!(
            [ours.cross(b), ours.normalize(), ours.normalize_or_zero(), ours.lerp(b, t)]
                .map(Vec3::from),
            [a.cross(b), a.normalize(), a.normalize_or_zero(), a.lerp(b, t)]
        );
        assert_eq!(
            [ours.reflect(b.normalize()), ours.min(b), ours.max(b), t - ours / b].map(Vec3::from),
            [a.reflect(b.normalize()), a.min(b), a.max(b), t - a / b]
        );
        assert_eq!(ours.truncate().perp_dot(b.truncate()), a.truncate().perp_dot(b.truncate()));
    }
}

#[test]
fn matrices_agree_with_glams() {
    let mut rng = Rng::new(2, 2);
    macro_rules! compare {
        ($($ours:ident $glam:ident $vector:ident),*) => {$(
            let (a, b, v): ($glam, $glam, $vector) = random(&mut rng);
            let a = 0.25 * a + 2.0 * $glam::IDENTITY;
            let ours = <$ours>::from(a);
            assert!((ours.determinant() - a.determinant()).abs() < 1e-4);
            assert!((ours * v).value().abs_diff_eq(a * v, 1e-5));
            let pairs = [
                (ours.inverse(), a.inverse()),
                (ours.transpose(), a.transpose()),
                (ours * b, a * b),
                (b * ours - ours / 2.0, b * a - a / 2.0),
                ($ours::from_diagonal(v.into()) + $ours::IDENTITY, $glam::from_diagonal(v + 1.0)),
            ];
            for (found, expected) in pairs {
                assert!(found.value().abs_diff_eq(expected, 1e-5), "{found:?} is not {expected}");
            }
        )*};
    }
    for _ in 0..200 {
        compare!(Matrix2 Mat2 Vec2, Matrix3 Mat3 Vec3, Matrix4 Mat4 Vec4);

        let (axis, angle, point) = (rng.unit_vector(), rng.range(-4.0..4.0f32), rng.vec3());
        assert!(Matrix2::from_angle(angle).value().abs_diff_eq(Mat2::from_angle(angle), 1e-6));
        let turn = Mat3::from_axis_angle(axis, angle);
        assert!(Matrix3::from_axis_angle(axis, angle).value().abs_diff_eq(turn, 1e-5));
        let motion = Mat4::from_mat3_translation(turn, axis);
        let moved = <Matrix4>::from(motion).transform_point3(point);
        assert!(moved.value().abs_diff_eq(motion.transform_point3(point), 1e-5));
    }
}

#[test]
fn both_modes_give_a_jacobian() {
    fn map<T: Real>(v: Vector2<T>) -> Vector2<T> {
        Vector2::new(v.x * v.y, 3.0 - v.x)
    }
    let (at, rows) = (vec2(2.0, 5.0), [vec2(5.0, 2.0), vec2(-1.0, 0.0)]);
    assert_eq!(map(Dual::variables(at)).to_array().map(Dual::derivative), rows);

    let tape = Tape::<4>::new();
    let v = tape.variables(at);
    assert_eq!(map(v).to_array().map(|result| tape.backward(result, v).value()), rows);
    assert_eq!(tape.used(), 4);
}

#[test]
fn variables_can_join_midway_and_constants_take_no_room() {
    let tape = Tape::<4>::new();
    let (x, constant) = (tape.variables(3.0), (Var::from(2.0) + 1.0).powi(2));
    let square = x * x;
    let late = tape.variables(5.0);
    assert_eq!(tape.backward(square * late, [x, square, late, constant]), [30.0, 5.0, 9.0, 0.0]);
    assert_eq!(tape.backward(constant, x), 0.0);
}

#[test]
fn a_tape_serves_again() {
    let mut tape = Tape::<2>::new();
    assert_eq!([1.0, 2.0].map(|at| tape.gradient(at, |x| x * x)), [(1.0, 2.0), (4.0, 4.0)]);
}

#[test]
#[should_panic = "a number from one tape was used with another tape"]
fn mixing_tapes_panics() {
    let (one, other) = (Tape::<4>::new(), Tape::<4>::new());
    let (x, y) = (one.variables(1.0), other.variables(2.0));
    other.backward(x * y, y);
}

#[test]
fn plain_arithmetic_is_undisturbed_in_generic_code() {
    fn mixed<T: Real>(x: T, a: f32, wide: f64, v: Vec3) -> T {
        let scale =
            (2.0 * a).abs() * (a * v).length() * (0.5 * wide).abs() as f32 + math::sqrt(4.0);
        if 1.0 < a && a != scale && 0.0 != x { (2.0 * x).abs() * scale } else { T::ZERO }
    }
    assert_eq!(Dual::gradient(1.0, |x| mixed(x, 2.0, 2.0, Vec3::X)), (20.0, 20.0));
}

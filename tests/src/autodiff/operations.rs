//! Every differentiable operation, as a function of four numbers from 0.2 to 0.9.

use warpscope::device::autodiff::*;
use warpscope::device::prelude::*;

macro_rules! operations {
    ($v:ident($x:ident, $y:ident, $z:ident): $($result:expr),* $(,)?) => {
        pub const OPERATIONS: &[&str] = &[$(stringify!($result)),*];

        #[inline(never)]
        pub fn operation<T: Real>(index: u32, $v: Vector4<T>) -> T {
            let (Vector4 { x: $x, y: $y, z: $z, .. }, mut numbers) = ($v, 0..);
            $(if numbers.next() == Some(index) {
                return $result;
            })*
            T::ZERO
        }
    };
}

operations!(v(x, y, z):
    x + y, x - y, x * y, x / y, -x, x * x, x + 2.0, x - 2.0, x * 3.0, x / 3.0,
    2.0 + x, 2.0 - x, 3.0 * x, 3.0 / x, T::from(2.0) * T::ONE, x, assignments(x, y),
    [x, y, z].into_iter().sum(), x.chain(x.value() * x.value(), 2.0 * x.value()),

    (x - y).abs(), (x - y).signum() * z, (x - y).copysign(z - 0.5), x.min(y), x.max(y), x.max(0.5),
    x.clamp(0.4, 0.7), x.clamp(0.6 * y, z + 0.4), x.recip(), x.mul_add(y, z), x.mul_add(2.0, 1.0),
    x.sqrt(), x.rsqrt(), (x - 1.2).cbrt(), x.hypot(y), x.powf(y), x.powf(2.5), (-x).powf(3.0),
    x.powi(5), x.powi(-2), x.powi(0),
    x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.log2(), x.log10(), x.ln_1p(), x.log(y + 2.0),
    x.sin(), math::cos(x), x.sin_cos().0 * y.sin_cos().1, x.tan(), x.asin(), x.acos(), x.atan(),
    (x - 1.0).atan2(y - 0.5), x.sinh(), x.cosh(), x.tanh(), x.asinh(), (x + 1.0).acosh(), x.atanh(),
    y * (3.0 * x).floor(), y * (3.0 * x).ceil(), y * (-3.0 * x).trunc(), y * (3.0 * x).round(),
    y * (3.0 * x).round_ties_even(), (3.0 * x).fract(), math::rem(-2.0 * x, y + 0.5),
    (-2.0 * x).rem_euclid(y + 0.5), z * (-2.0 * x).div_euclid(y + 0.5),

    branches(x, y, z), select(x < y, x * z, y.ln()), series(x, y), newton(x + y),

    weigh(v + turned(v)), weigh(v - turned(v)), weigh(v * turned(v)), weigh(v / turned(v)), weigh(-v),
    weigh((v + x) * y / z - x), weigh(x - y / (x + z * v)), weigh(1.0 - 2.0 / (1.0 + 3.0 * v)),
    weigh((v + 1.0) * 2.0 / 3.0 - 4.0), weigh(WEIGHTS / (v + Vec4::ONE) * WEIGHTS),
    weigh([v, turned(v)].into_iter().sum()), weigh(v.map(T::exp)),
    v.dot(turned(v)), v.length(), v.length_squared(), v.distance(2.0 * turned(v)), weigh(v.normalize()),
    weigh(v.normalize_or_zero()), weigh(v.lerp(turned(v), x)), weigh(v.reflect(turned(v).normalize())),
    weigh(v.min(turned(v))), weigh(v.max(Vec4::splat(0.5))), weigh((v - 0.5).abs()),
    v.min_element(), v.max_element(), v.element_sum(),
    weigh(v.truncate().cross(turned(v).truncate()).extend(1.0)), v.truncate().normalize().y,
    Vector2::new(x, y).perp_dot([z, v.w]), v.truncate().truncate().extend(2.0).length(),

    matrix2(v).determinant(), (matrix2(v).inverse() * vec2(1.0, -2.0)).length(),
    (Matrix2::from_angle(x) * matrix2(v).transpose()).x_axis.y,
    matrix3(v).determinant(), (matrix3(v).inverse() * v.truncate()).dot(WEIGHTS.truncate()),
    (Matrix3::from_axis_angle(v.truncate().normalize(), v.w) * vec3(1.0, 2.0, -1.0)).dot(WEIGHTS.truncate()),
    (x * matrix3(v) * matrix3(turned(v)).transpose() / y - Matrix3::IDENTITY).trace(),
    matrix4(v).determinant(), weigh(matrix4(v).inverse() * WEIGHTS),
    matrix4(v).transform_point3(v.truncate()).length(),
    weigh(Mat4::from_diagonal(WEIGHTS) * (Matrix4::from_diagonal(v) + -matrix4(v)) * v),
);

const WEIGHTS: Vec4 = vec4(0.7, -1.3, 0.4, 1.1);

#[inline(never)]
fn weigh<T: Real>(v: Vector4<T>) -> T {
    v.dot(WEIGHTS)
}

fn turned<T: Real>(v: Vector4<T>) -> Vector4<T> {
    Vector4::new(v.y, v.z, v.w, v.x)
}

#[inline(never)]
fn matrix2<T: Real>(v: Vector4<T>) -> Matrix2<T> {
    Matrix2::from_cols([v.x + 1.0, v.y], [v.z, v.w + 1.0])
}

#[inline(never)]
fn matrix3<T: Real>(v: Vector4<T>) -> Matrix3<T> {
    let columns = [v.truncate(), turned(v).truncate(), turned(turned(-v)).truncate()];
    Matrix3::from_cols(columns[0], columns[1], columns[2]) + 3.0 * Mat3::IDENTITY
}

#[inline(never)]
fn matrix4<T: Real>(v: Vector4<T>) -> Matrix4<T> {
    Matrix4::from_cols(v, turned(v), -v * v, turned(turned(v))) * 0.5 + 2.0 * Mat4::IDENTITY
}

fn assignments<T: Real>(mut x: T, y: T) -> T {
    x += y;
    x *= y;
    x -= 0.25;
    x /= y;
    x *= 2.0;
    x -= y;
    x += 1.0;
    x /= 3.0;
    x
}

fn branches<T: Real>(x: T, y: T, z: T) -> T {
    if x < y && 0.5 <= z {
        x * z
    } else if z > 0.7 || x == y {
        T::ONE
    } else {
        y / z
    }
}

/// The number of terms depends on the input.
fn series<T: Real>(x: T, y: T) -> T {
    let (mut sum, mut term) = (T::ZERO, x);
    for _ in 0..(y.value() * 10.0) as u32 {
        sum += term;
        term *= -y;
    }
    sum
}

/// It ends when it has converged.
fn newton<T: Real>(square: T) -> T {
    let mut root = T::from(3.0);
    for _ in 0..20 {
        let step = (root * root - square) / (2.0 * root);
        root -= step;
        if step.abs() < 1e-6 {
            break;
        }
    }
    root
}

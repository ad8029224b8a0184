//! Square matrices of any [`Real`], held by columns as glam's are.

use glam::{Mat2, Mat3, Mat4};

use super::{Parameters, Real, Vector2, Vector3, Vector4};

macro_rules! matrices {
    ($($name:ident $glam:ident $vector:ident { $first:ident $x:ident $(, $axis:ident $at:ident)* })*) => {$(
        #[doc = concat!("A [`", stringify!($glam), "`] of any [`Real`].")]
        ///
        /// It has `+`, `-`, and products with matrices, vectors and scalars, glam's among them.
        #[derive(Clone, Copy, Debug, PartialEq, crate::Printable)]
        #[printable(crate = warpscope_printer)]
        #[allow(missing_docs)]
        pub struct $name<T = f32> {
            pub $first: $vector<T>,
            $(pub $axis: $vector<T>,)*
        }

        impl<T: Real> $name<T> {
            /// All zeros.
            pub const ZERO: Self = Self::ZEROS;
            /// Ones on the diagonal.
            pub const IDENTITY: Self = Self::from_diagonal($vector::ONE);

            /// A matrix of these columns, each ours or glam's.
            #[inline(always)]
            pub fn from_cols($first: impl Into<$vector<T>> $(, $axis: impl Into<$vector<T>>)*) -> Self {
                Self { $first: $first.into() $(, $axis: $axis.into())* }
            }

            /// A matrix that scales each axis.
            #[inline(always)]
            pub const fn from_diagonal(diagonal: $vector<T>) -> Self {
                let mut matrix = Self::ZERO;
                matrix.$first.$x = diagonal.$x;
                $(matrix.$axis.$at = diagonal.$at;)*
                matrix
            }

            /// The matrix without its derivatives.
            #[inline(always)]
            pub fn value(self) -> $glam {
                $glam::from_cols(self.$first.value() $(, self.$axis.value())*)
            }

            /// The matrix whose columns are this one's rows.
            #[inline(always)]
            pub fn transpose(self) -> Self {
                let row = |of: fn($vector<T>) -> T| $vector::new(of(self.$first) $(, of(self.$axis))*);
                Self::from_cols(row(|column| column.$x) $(, row(|column| column.$at))*)
            }

            /// The sum of the diagonal.
            #[inline(always)]
            pub fn trace(self) -> T {
                self.$first.$x $(+ self.$axis.$at)*
            }

            #[inline(always)]
            pub(super) fn apply(self, vector: $vector<T>) -> $vector<T> {
                self.$first * vector.$x $(+ self.$axis * vector.$at)*
            }

            #[inline(always)]
            pub(super) fn compose(self, other: Self) -> Self {
                Self::from_cols(self.apply(other.$first) $(, self.apply(other.$axis))*)
            }
        }

        impl<T: Real> From<$glam> for $name<T> {
            #[inline(always)]
            fn from(constant: $glam) -> Self {
                Self::from_cols(constant.$first $(, constant.$axis)*)
            }
        }

        impl From<$name> for $glam {
            #[inline(always)]
            fn from(matrix: $name) -> Self {
                matrix.value()
            }
        }
    )*};
}

matrices! {
    Matrix2 Mat2 Vector2 { x_axis x, y_axis y }
    Matrix3 Mat3 Vector3 { x_axis x, y_axis y, z_axis z }
    Matrix4 Mat4 Vector4 { x_axis x, y_axis y, z_axis z, w_axis w }
}

impl<T: Real> Matrix2<T> {
    /// A rotation by `angle` radians, from x towards y.
    #[inline(always)]
    pub fn from_angle(angle: T) -> Self {
        let (sin, cos) = angle.sin_cos();
        Self::from_cols([cos, sin], [-sin, cos])
    }

    /// The determinant.
    #[inline(always)]
    pub fn determinant(self) -> T {
        self.x_axis.perp_dot(self.y_axis)
    }

    /// The inverse, which is not finite if the determinant is 0.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        let Self { x_axis: a, y_axis: b } = self;
        Self::from_cols([b.y, -a.y], [-b.x, a.x]) * self.determinant().recip()
    }
}

impl<T: Real> Matrix3<T> {
    /// A right-handed rotation by `angle` radians about an `axis` of length 1.
    #[inline(always)]
    pub fn from_axis_angle(axis: impl Into<Vector3<T>>, angle: T) -> Self {
        let (axis, (sin, cos)) = (axis.into(), angle.sin_cos());
        let (turn, along) = (axis * sin, axis * (1.0 - cos));
        Self::from_cols(
            along * axis.x + Vector3::new(cos, turn.z, -turn.y),
            along * axis.y + Vector3::new(-turn.z, cos, turn.x),
            along * axis.z + Vector3::new(turn.y, -turn.x, cos),
        )
    }

    /// The determinant.
    #[inline(always)]
    pub fn determinant(self) -> T {
        self.x_axis.dot(self.y_axis.cross(self.z_axis))
    }

    /// The inverse, which is not finite if the determinant is 0.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        let Self { x_axis: a, y_axis: b, z_axis: c } = self;
        let rows = Self::from_cols(b.cross(c), c.cross(a), a.cross(b));
        rows.transpose() * a.dot(rows.x_axis).recip()
    }
}

impl<T: Real> Matrix4<T> {
    /// Transforms a point by an affine matrix, with no division by w.
    #[inline(always)]
    pub fn transform_point3(self, point: impl Into<Vector3<T>>) -> Vector3<T> {
        self.transform_vector3(point) + self.w_axis.truncate()
    }

    /// Transforms a direction, which translation does not move.
    #[inline(always)]
    pub fn transform_vector3(self, vector: impl Into<Vector3<T>>) -> Vector3<T> {
        let [a, b, c, _] = self.upper_rows();
        Matrix3::from_cols(a, b, c).apply(vector.into())
    }

    /// The determinant.
    #[inline(always)]
    pub fn determinant(self) -> T {
        let [s, t, u, v] = self.minors();
        s.dot(v) + t.dot(u)
    }

    /// The inverse, which is not finite if the determinant is 0.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        let ([a, b, c, d], [s, t, u, v]) = (self.upper_rows(), self.minors());
        let rows = Self::from_cols(
            (b.cross(v) + t * self.y_axis.w).extend(-b.dot(t)),
            (v.cross(a) - t * self.x_axis.w).extend(a.dot(t)),
            (d.cross(u) + s * self.w_axis.w).extend(-d.dot(s)),
            (u.cross(c) - s * self.z_axis.w).extend(c.dot(s)),
        );
        rows.transpose() * (s.dot(v) + t.dot(u)).recip()
    }

    /// The columns without their w.
    #[inline(always)]
    fn upper_rows(self) -> [Vector3<T>; 4] {
        let Self { x_axis, y_axis, z_axis, w_axis } = self;
        [x_axis.truncate(), y_axis.truncate(), z_axis.truncate(), w_axis.truncate()]
    }

    /// The 2 by 2 minors of the left and the right pair of columns: without the last row, then with.
    #[inline(always)]
    fn minors(self) -> [Vector3<T>; 4] {
        let [a, b, c, d] = self.upper_rows();
        let Vector4 { x, y, z, w } = self.transpose().w_axis;
        [a.cross(b), c.cross(d), a * y - b * x, c * w - d * z]
    }
}

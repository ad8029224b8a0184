//! The gallery's kernels with `fast_math`, from the copies that the build script makes.

/// Files of a program, as the modules `program::file`. Their `use super::*` finds its own types.
macro_rules! with_fast_math {
    ($program:ident, $($file:ident),+) => {
        pub mod $program {
            use kernels::$program::*;
            use warpscope::device::prelude::*;

            $(pub mod $file {
                include!(concat!(
                    env!("OUT_DIR"),
                    "/fast/",
                    stringify!($program),
                    "/",
                    stringify!($file),
                    ".rs"
                ));
            })+
        }
    };
}

with_fast_math!(fluid, flow, pressure);
with_fast_math!(mpm, step);
with_fast_math!(sdf, march);
with_fast_math!(trace, path);

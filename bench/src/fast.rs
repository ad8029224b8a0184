//! The gallery's kernels with `fast_math`, from the copies that the build script makes.

/// One file of a program, as the module `program::file`. Its `use super::*` finds the program's own types.
macro_rules! with_fast_math {
    ($program:ident, $file:ident) => {
        pub mod $program {
            use kernels::$program::*;
            use warpscope::device::prelude::*;

            pub mod $file {
                include!(concat!(
                    env!("OUT_DIR"),
                    "/fast/",
                    stringify!($program),
                    "/",
                    stringify!($file),
                    ".rs"
                ));
            }
        }
    };
}

with_fast_math!(trace, path);

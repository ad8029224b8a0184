//! The gallery's path tracer, compiled from its own source with some of its prints and watches.

// The same file is loaded several times on purpose, and a print's values go unused without it.
#![allow(clippy::duplicate_mod, unused)]

use kernels::trace::*;
use warpscope::device::prelude::*;

macro_rules! nothing {
    ($($argument:tt)*) => {};
}
use nothing;

#[path = "../../kernels/src/trace"]
pub mod all_prints {
    use super::{nothing as watch, *};
    pub mod path;
}

#[path = "../../kernels/src/trace"]
pub mod only_warning {
    use super::{nothing as debug, nothing as watch, *};
    pub mod path;
}

#[path = "../../kernels/src/trace"]
pub mod only_watch {
    use super::{nothing as debug, nothing as warn, *};
    pub mod path;
}

#[path = "../../kernels/src/trace"]
pub mod no_prints {
    use super::{nothing as debug, nothing as warn, nothing as watch, *};
    pub mod path;
}

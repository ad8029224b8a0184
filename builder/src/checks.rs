//! The builder's checks, for `warpscope doctor`, which runs outside any build.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::flags::TARGET;
use crate::toolchain::Toolchain;
use crate::{Options, util};

/// What a build would find out about a rustc.
pub struct Compiler {
    /// Its version, such as `1.95.0`.
    pub release: String,
    /// Whether it can compile for the GPU.
    pub has_target: bool,
    /// Its rust-src, or how to get that.
    pub library: Result<PathBuf, String>,
}

impl Compiler {
    /// Asks the compiler.
    pub fn query(rustc: &Path) -> Result<Self, String> {
        let toolchain = Toolchain::query(rustc).map_err(|error| error.0)?;
        // Every rustc lists the target, but this fails if its LLVM was built without it.
        let mut probe = Command::new(rustc);
        probe.args(["--print=target-cpus", "--target", TARGET]);
        Ok(Self {
            release: toolchain.field("release").into(),
            has_target: util::run(&mut probe, "").is_ok_and(|cpus| cpus.contains("sm_75")),
            library: toolchain.find_library_source(),
        })
    }
}

/// Checks the value of a variable, or gives `None` if no option has that variable.
pub fn check_variable(name: &str, value: &str) -> Option<Result<(), String>> {
    let asked = std::cell::Cell::new(false);
    let outcome = Options::new().resolve(|wanted| {
        (wanted == name).then(|| {
            asked.set(true);
            value.into()
        })
    });
    asked.get().then(|| outcome.map(drop).map_err(|error| error.0))
}

//! `cargo xtask bundle`: the suite, gallery, benchmarks and command, for a GPU host without Rust.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::process::{Run, cargo, executable, target_dir, workspace};
use crate::tools::{self, Libcuda};

const PROGRAMS: [&str; 4] = ["suite", "gallery", "bench", "warpscope"];
const MIB: u64 = 1 << 20;
const MAX_BYTES: u64 = 40 * MIB;

pub fn run() -> Result<()> {
    tools::ensure_rust_src()?;
    let mut build = cargo(
        "build --release --config profile.release.strip=true \
         --package warpscope-tests --package gallery --package warpscope-cli \
         --package warpscope-bench --test suite --bin gallery --bin bench --bin warpscope",
    );
    Libcuda::driver_or_stub()?.enable(&mut build)?;
    let messages = build.messages()?;

    let bundle = target_dir()?.join("bundle");
    if bundle.exists() {
        fs::remove_dir_all(&bundle).with_context(|| format!("cannot empty {bundle:?}"))?;
    }
    fs::create_dir_all(&bundle)?;
    let mut bytes = fs::copy(workspace().join("xtask/bundle/run"), bundle.join("run"))?;
    for name in PROGRAMS {
        let built =
            executable(&messages, name).with_context(|| format!("cargo built no {name}"))?;
        bytes += fs::copy(built, bundle.join(name))?;
    }

    let size = format!("{} holds {:.1} MiB", bundle.display(), bytes as f64 / MIB as f64);
    ensure!(bytes < MAX_BYTES, "{size}, and must stay under {}", MAX_BYTES / MIB);
    eprintln!("{size}; copy it to the GPU host and start `./run test` there");
    Ok(())
}

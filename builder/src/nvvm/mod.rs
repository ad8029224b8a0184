//! Compiles the root crate with rust-cuda's `cuda_builder`.
//!
//! By itself that turns every panic into a trap with no message. So its rustc runs through
//! [`wrapper`], which restores panics, adds the flags that warpscope's crates expect, and compiles
//! the amended [`sources`].

mod child;
mod sources;
mod wrapper;

use std::fs;
use std::path::Path;

pub(crate) use child::serve;
use serde_json::{Value, json};

use crate::cargo::Cargo;
use crate::compile::Compiled;
use crate::error::{Error, Result};
use crate::flags::{self, TARGET};
use crate::graph::Graph;
use crate::options::Settings;
use crate::root::{PROFILE, Root};
use crate::script::Script;
use crate::{directive, util};

pub(crate) fn compile(
    script: &Script,
    settings: &Settings,
    (cargo, root, graph): (&Cargo, &Root<'_>, &Graph),
) -> Result<Compiled> {
    if settings.line_tables {
        directive::warn("`line_tables` has no effect under `cuda-builder`");
    }
    let rustflags = flags::nvvm_rustflags(&script.rustflags);
    let wrapper = wrapper::build(script, &sources::amend(script, graph)?, &rustflags)?;
    // Cargo cannot see the wrapper's flags, so each wrapper has a folder of its own.
    let build_dir = wrapper.with_file_name("build");

    let mut arguments = cargo.options();
    let manifest = format!("--manifest-path={}", util::text(&root.manifest())?);
    arguments.extend([manifest, format!("--profile={PROFILE}"), root.paths_flag()?]);
    let mut command = child::command(script, &cargo.directory, settings.arch.0, &arguments)?;
    command.env("RUSTC_WRAPPER", &wrapper).env("RUSTC_WORKSPACE_WRAPPER", "");
    command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_INCREMENTAL", "0");
    command.env("CARGO_BUILD_BUILD_DIR", &build_dir);

    let ptx = child::run(&mut command).map_err(|Error(cause)| {
        Error(format!("`cuda_builder` cannot compile `{}`:\n\n{cause}", script.name))
    })?;
    Ok(Compiled {
        ptx: warpscope_ptx::nvvm::normalize(&util::read(&ptx)?),
        dep_info: ptx.with_extension("d"),
        messages: messages(graph, &build_dir),
    })
}

/// What cargo said about each package's files, which `cuda_builder` keeps to itself.
fn messages(graph: &Graph, build_dir: &Path) -> Vec<Value> {
    let entries = |folder| {
        let entries = fs::read_dir(build_dir.join(TARGET).join(PROFILE).join(folder));
        Vec::from_iter(entries.into_iter().flatten().flatten().map(|entry| entry.path()))
    };
    let is_of = |path: &Path, name: &str| {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        file.rsplit_once('-').is_some_and(|(start, _hash)| start == name)
    };
    let (libraries, scripts) = (entries("deps"), entries("build"));
    let mut messages = Vec::new();
    for package in &graph.packages {
        let library = format!("lib{}", package.name.replace('-', "_"));
        let files = Vec::from_iter(libraries.iter().filter(|path| is_of(path, &library)));
        messages.push(json!({ "package_id": package.id, "filenames": files }));
        for dir in scripts.iter().filter(|path| is_of(path, &package.name)) {
            messages.push(json!({ "package_id": package.id, "out_dir": dir.join("out") }));
        }
    }
    messages
}

//! Runs a nested cargo that has the outer one's configuration and none of its build's state.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Context, Result};
use crate::invocation::Invocation;
use crate::util;

/// Cargo sets these for our build script alone. Those of the GPU build would inherit them.
const SCRIPT_PREFIXES: &[&str] =
    &["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_MANIFEST_", "CARGO_PKG_", "DEP_", "WARPSCOPE_PTX_"];
const SCRIPT_VARIABLES: &[&str] = &["OUT_DIR", "RUSTC_LINKER", "RUSTFLAGS", "CLIPPY_ARGS"];

pub(crate) struct Cargo {
    program: PathBuf,
    /// Cargo finds its configuration files from here.
    pub directory: PathBuf,
    config: Vec<String>,
    pub offline: bool,
}

impl Cargo {
    /// Runs where the outer cargo does or, if that is unknown, in `workspace`.
    pub fn new(program: &Path, workspace: &Path, invocation: &Invocation) -> Self {
        Self {
            program: program.into(),
            directory: invocation.directory.as_deref().unwrap_or(workspace).into(),
            config: invocation.config.clone(),
            offline: invocation.offline,
        }
    }

    /// Adds a `--config` value.
    pub fn configure(&mut self, value: String) {
        self.config.push(value);
    }

    /// The arguments that every command gets.
    pub fn options(&self) -> Vec<String> {
        let config = self.config.iter().map(|value| format!("--config={value}"));
        let fixed = ["--color=never"].into_iter().chain(self.offline.then_some("--offline"));
        fixed.map(String::from).chain(config).collect()
    }

    /// The command inherits the outer cargo's jobserver through `CARGO_MAKEFLAGS`.
    pub fn command(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.directory).args(self.options()).arg(subcommand);

        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if SCRIPT_VARIABLES.contains(&&*text)
                || SCRIPT_PREFIXES.iter().any(|prefix| text.starts_with(prefix))
            {
                command.env_remove(name);
            }
        }
        // Clippy's, rust-analyzer's and coverage tools' wrappers skip or alter code generation.
        // An empty value, unlike none, also overrides the configuration files.
        command.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
        command.env("CARGO_ENCODED_RUSTFLAGS", "").env("RUSTC_BOOTSTRAP", "1");
        command
    }

    /// One table of the merged configuration files, under its key. Cargo fails if none sets it.
    pub fn configuration(&self, key: &str) -> toml::Table {
        let mut command = self.command("config");
        command.args(["-Zunstable-options", "get", key]);
        let text = util::run(&mut command, "read cargo's configuration").unwrap_or_default();
        text.parse().unwrap_or_default()
    }

    /// Resolves a manifest's dependencies for `target`.
    ///
    /// The outer cargo has fetched all but those for the GPU alone. So this tries without the
    /// network first, and if that is enough, later commands stay off it too.
    pub fn resolve(&mut self, manifest: &Path, target: &str) -> Result<serde_json::Value> {
        let must_stay_offline = std::mem::replace(&mut self.offline, true);
        self.metadata(manifest, &["--filter-platform", target]).or_else(|error| {
            if must_stay_offline {
                return Err(error);
            }
            self.offline = false;
            self.metadata(manifest, &["--filter-platform", target])
        })
    }

    /// Runs `cargo metadata` on a manifest.
    pub fn metadata(&self, manifest: &Path, arguments: &[&str]) -> Result<serde_json::Value> {
        let attempt = "resolve the dependencies of the GPU build";
        let mut command = self.command("metadata");
        command.arg("--format-version=1").arg("--manifest-path").arg(manifest).args(arguments);
        serde_json::from_str(&util::run(&mut command, attempt)?).context(attempt)
    }
}

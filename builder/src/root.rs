//! The crate that the GPU build compiles: an empty library around the user's.
//!
//! Building the user's own manifest would write a lockfile into their sources and could choose
//! other versions than the application's.

use std::fs;
use std::path::PathBuf;

use toml::Table;

use crate::application::Application;
use crate::cargo::Cargo;
use crate::compile::Compiler;
use crate::error::{Context, Error, Result};
use crate::flags::TARGET;
use crate::graph::Graph;
use crate::profile::Profile;
use crate::script::{self, Script};
use crate::{dependency, util};

pub(crate) const PROFILE: &str = "gpu";

pub(crate) struct Root<'a> {
    /// Unique to the build script's run, because all roots share one target folder.
    pub name: String,
    dir: PathBuf,
    script: &'a Script,
    application: &'a Application,
    compiler: Compiler<'a>,
    dependencies: Table,
}

impl<'a> Root<'a> {
    pub fn new(script: &'a Script, application: &'a Application, compiler: Compiler<'a>) -> Self {
        Self {
            name: format!("root_{}", util::key(&script.out_dir)),
            dir: script.out_dir.join("warpscope-root"),
            script,
            application,
            compiler,
            dependencies: Table::new(),
        }
    }

    pub fn manifest(&self) -> PathBuf {
        self.dir.join("Cargo.toml")
    }

    pub fn lockfile(&self) -> PathBuf {
        self.dir.join("Cargo.lock")
    }

    /// Makes paths relative to the application, as on the host, in `file!()` and in errors.
    pub fn paths_flag(&self) -> Result<String> {
        Ok(format!("-Zroot-dir={}", util::text(&self.application.root)?))
    }

    /// Writes the crate and finds out which packages it needs.
    pub fn resolve(&mut self, cargo: &mut Cargo) -> Result<Graph> {
        let Script { name, version, manifest_dir, features, .. } = self.script;
        // Always written, so always compiled. Cargo keeps a root for each set of dependencies, but
        // they all write one PTX file, which an old root found fresh would leave as it is.
        let source = self.dir.join("lib.rs");
        util::create_dir(&self.dir)?;
        fs::write(&source, "#![no_std]\nextern crate kernels;\n")
            .context(format_args!("write {}", source.display()))?;

        // The lockfile's source is used only if it leads to the very folder that the host compiles.
        let locked = self.application.source_of(name, version);
        for source in locked.map(Some).into_iter().chain([None]) {
            let entry = dependency::entry(name, version, source, manifest_dir, features)?;
            self.dependencies.insert("kernels".into(), entry.into());
            self.write_manifest(Table::new())?;
            util::write(&self.lockfile(), &self.application.lock.to_string())?;
            let graph = Graph::parse(&cargo.resolve(&self.manifest(), TARGET)?)?;
            if graph.by_dir(manifest_dir).is_some() {
                return Ok(graph);
            }
        }
        Err(Error(format!("`{name}` has no library: kernels belong in src/lib.rs")))
    }

    /// Adds what depends on the graph: warpscope's features and each package's checks.
    pub fn complete(&mut self, graph: &Graph, host: &Profile) -> Result<()> {
        // The application may turn these on where the kernel crate does not.
        let features = script::list("DEP_WARPSCOPE_DEVICE_FEATURES", ',');
        if let Some(it) = graph.named("warpscope").next().filter(|_| !features.is_empty()) {
            let entry = dependency::entry(
                &it.name,
                &it.version,
                it.source.as_deref(),
                it.dir(),
                &features,
            )?;
            self.dependencies.insert("warpscope".into(), entry.into());
        }

        let mut checks = host.checks(false);
        let mut overrides = Table::new();
        for package in &graph.packages {
            let own = host.checks_of(package, self.application.members.contains(&package.manifest));
            if own != checks {
                overrides.insert(package.id.clone(), own.into());
            }
        }
        checks.insert("package".into(), overrides.into());
        self.write_manifest(checks)
    }

    fn write_manifest(&self, checks: Table) -> Result<()> {
        let (crate_type, lto) = match self.compiler {
            Compiler::Rustc(_) => ("staticlib", "fat"),
            // libNVVM gets the whole program anyway.
            Compiler::CudaBuilder => ("cdylib", "off"),
        };
        // The rest of `release` can be changed by the user's configuration files.
        let mut profile = toml::toml! {
            inherits = "release"
            opt-level = 3
            lto = lto
            codegen-units = 1
            panic = "abort"
            debug = false
            // The same for every host profile, so that macros and build scripts compile once.
            build-override = { debug-assertions = false, overflow-checks = false }
        };
        profile.extend(checks);
        let profiles = Table::from_iter([(PROFILE.into(), profile.into())]);
        let (name, dependencies) = (self.name.as_str(), self.dependencies.clone());
        let mut manifest = toml::toml! {
            dependencies = dependencies
            profile = profiles

            [workspace]

            [package]
            name = name
            edition = "2024"

            [lib]
            path = "lib.rs"
            crate-type = [crate_type]
        };
        manifest.extend(self.application.overrides()?);
        util::write(&self.manifest(), &manifest.to_string())
    }
}

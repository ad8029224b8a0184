//! `warpscope new`. `outside.rs` runs a project that it made.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::support::{Folder, PROGRAM, assert_holds, cases, end};

cases! {
    nothing_is_overwritten, bad_names_are_refused, dependencies_point_where_the_command_came_from,
    a_project_stays_out_of_a_workspace_around_it,
}

fn manifest(folder: &Folder, name: &str) -> Result<toml::Table> {
    Ok(fs::read_to_string(folder.path(name).join("Cargo.toml"))?.parse()?)
}

fn nothing_is_overwritten() -> Result<()> {
    let folder = Folder::new()?;
    folder.run("new mine", 0);
    for file in ["mine/src/lib.rs", "file"] {
        fs::write(folder.path(file), "my work")?;
        assert_holds(&folder.run(&format!("new {}", &file[..4]), 2).err, &["exists already"]);
        assert_eq!(fs::read_to_string(folder.path(file))?, "my work");
    }
    Ok(())
}

fn bad_names_are_refused() -> Result<()> {
    let folder = Folder::new()?;
    for (name, cause) in [
        ("my project", "holds ' '"),
        ("caf\u{e9}", "holds '\u{e9}'"),
        ("3d", "start with a letter"),
        ("loop", "keyword"),
        ("core", "Rust or cargo uses it"),
        ("warpscope-builder", "another of that name"),
        (".", "names no new folder"),
        ("absent/name", "cannot create absent/name"),
    ] {
        assert_holds(&end(folder.command("new").arg(name), 2).err, &[cause]);
    }
    assert_holds(&folder.run("new name --path .", 2).err, &["no checkout of warpscope"]);
    assert_eq!(fs::read_dir(folder.path(""))?.count(), 0);
    Ok(())
}

fn dependencies_point_where_the_command_came_from() -> Result<()> {
    let folder = Folder::new()?;
    fs::create_dir(folder.path("bin"))?;
    end(folder.program("cp").args([PROGRAM, "bin"]), 0);
    let host = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("host").canonicalize()?;
    let version = env!("CARGO_PKG_VERSION");
    for (name, source, option, expected) in [
        ("a", "path+file:///x/cli", None, format!("{{ path = {host:?} }}")),
        ("b", "git+file:///x?branch=y#12ab", None, "{ git = 'file:///x', rev = '12ab' }".into()),
        ("c", "registry+file:///index", None, format!("{version:?}")),
        (
            "d",
            "registry+file:///index",
            Some("--git=file:///\"y"),
            "{ git = 'file:///\"y' }".into(),
        ),
    ] {
        let notes = format!("[v1]\n\"warpscope-cli {version} ({source})\" = [\"warpscope\"]");
        fs::write(folder.path(".crates.toml"), notes)?;
        end(folder.program(folder.path("bin/warpscope")).args(["new", name]).args(option), 0);
        assert_eq!(manifest(&folder, name)?["dependencies"]["warpscope"], expected.parse()?);
    }
    Ok(())
}

fn a_project_stays_out_of_a_workspace_around_it() -> Result<()> {
    let folder = Folder::new()?;
    fs::write(folder.path("Cargo.toml"), "[workspace]")?;
    folder.run("new inner", 0);
    let mut cargo = folder.program(env!("CARGO"));
    end(cargo.args(["locate-project", "--workspace"]).current_dir(folder.path("inner")), 0);
    assert!(manifest(&folder, "inner")?.contains_key("workspace"));
    Ok(())
}

//! Amended copies of two crates, which the wrapper compiles in the place of the real ones.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Context, Error, Result};
use crate::graph::Graph;
use crate::script::Script;
use crate::toolchain::Toolchain;
use crate::util;

const BIT_COUNTS: &str = include_str!("programs/bit_counts.rs");

pub(super) struct Amended {
    pub name: &'static str,
    /// The real crate's `src`.
    pub original: PathBuf,
    pub copy: PathBuf,
}

pub(super) fn amend(script: &Script, graph: &Graph) -> Result<Vec<Amended>> {
    let copy = |name: &'static str, original: PathBuf, edit: &dyn Fn(&Path, String) -> String| {
        let copy = script.shared_dir().join(format!("{name}-{}", util::key(&original)));
        copy_edited(&original, &copy, edit).map(|()| Amended { name, original, copy })
    };
    let library = Toolchain::query(&script.rustc)?.own_library().ok_or_else(|| {
        Error("`cuda_builder` needs rust-src: run `rustup component add rust-src`".into())
    })?;
    let (root, siblings) = (library.join("core/src/lib.rs"), util::text(&library)?);
    let siblings = format!("\"{}/", siblings.escape_debug());
    let core = copy("core", library.join("core/src"), &|path, text| {
        let text = count_bits_by_words(&text).replace("\"../../", &siblings);
        if path == root { text + "mod bit_counts;\n" } else { text }
    })?;
    util::write(&core.copy.join("bit_counts.rs"), BIT_COUNTS)?;

    // A program can have only one handler, and this crate's says nothing.
    let cuda_std = graph.named("cuda_std").take(1).map(|package| {
        copy("cuda_std", package.dir().join("src"), &|_, text| text.replace("#[panic_handler]", ""))
    });
    [Ok(core)].into_iter().chain(cuda_std).collect()
}

/// The back end gets these intrinsics right only for 32 bits, and `core` needs them to format a
/// float or check a string: <https://github.com/Rust-GPU/rust-cuda/issues/401>.
fn count_bits_by_words(source: &str) -> String {
    let mut text = source.to_owned();
    for name in ["ctpop", "ctlz", "cttz"] {
        let ours = format!("crate::bit_counts::{name}(");
        for call in [format!("{name}("), format!("{name}_nonzero(")] {
            text = text.replace(&format!(" intrinsics::{call}"), &format!(" {ours}"));
            text = text.replace(&format!("= {call}"), &format!("= {ours}"));
        }
    }
    text
}

fn copy_edited(from: &Path, to: &Path, edit: &dyn Fn(&Path, String) -> String) -> Result<()> {
    if !from.is_dir() {
        return util::write(to, &edit(from, util::read(from)?));
    }
    let attempt = format!("read {}", from.display());
    for entry in fs::read_dir(from).context(&attempt)? {
        let name = entry.context(&attempt)?.file_name();
        copy_edited(&from.join(&name), &to.join(&name), edit)?;
    }
    Ok(())
}

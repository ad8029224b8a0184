//! The driver, the GPUs, and the libcuda that the `cuda` feature links.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::driver::{Driver, Failure, Gpu};
use super::{Finding, Verdict};

/// The last check, which is made only if a GPU is usable.
pub const LINKING: &str = "libcuda";

/// The first with `cuGraphInstantiateWithFlags`.
const OLDEST_CUDA: (u32, u32) = (11, 4);
const OLDEST_GPU: (u32, u32) = (7, 5);
const INSTALL: &str = "to use an NVIDIA GPU, install its driver, 470 or later. No CUDA toolkit is \
                       needed.\nA container must be started with the GPU, as by `docker run --gpus all`";

pub fn check(driver: &Result<Driver, String>) -> Vec<Finding> {
    let driver = match driver {
        Ok(driver) => driver,
        Err(error) => {
            return vec![Finding::warning("driver", format!("not found: {error}"), INSTALL)];
        }
    };
    let place = driver.path.as_ref().map(|path| format!(", in {}", path.display()));
    let place = place.unwrap_or_default();
    let gpus = match &driver.gpus {
        Ok(gpus) => gpus,
        Err(failure) => return vec![does_not_start(failure, &place)],
    };
    let (major, minor) = driver.version;
    let found = format!("for CUDA {major}.{minor}{place}");
    if driver.version < OLDEST_CUDA {
        let remedy = "update the driver to 470 or later, for CUDA 11.4";
        return vec![Finding::problem("driver", format!("too old: {found}"), remedy)];
    }
    let mut findings = vec![Finding::fine("driver", found)];
    findings.extend(gpus.iter().enumerate().map(|(index, gpu)| describe(index, gpu)));
    if gpus.is_empty() {
        findings.push(no_gpu());
    } else if findings[1..].iter().any(|it| it.verdict == Verdict::Fine) {
        findings.push(linking(driver));
    }
    findings
}

fn does_not_start(Failure { code, text }: &Failure, place: &str) -> Finding {
    let failed = |remedy| Finding::problem("driver", format!("it does not start: {text}"), remedy);
    match code {
        34 => Finding::warning(
            "driver",
            format!("libcuda is a toolkit's stub, not a driver{place}"),
            format!("take the stub's folder off LD_LIBRARY_PATH;\n{INSTALL}"),
        ),
        100 => no_gpu(),
        803 | 804 => failed(
            "libcuda and the kernel's module are of different versions. Restart after an update,\n\
             and take any `compat` folder off LD_LIBRARY_PATH",
        ),
        802 => failed("start the service nvidia-fabricmanager"),
        _ => failed("see what `nvidia-smi` says. After a suspend, reload the module nvidia_uvm"),
    }
}

fn no_gpu() -> Finding {
    let remedy = match env::var("CUDA_VISIBLE_DEVICES") {
        Ok(value) => format!("CUDA_VISIBLE_DEVICES is {value:?}: unset it"),
        Err(_) => {
            "see whether `nvidia-smi` lists one, and whether you may open /dev/nvidia0".into()
        }
    };
    Finding::warning("GPU", "the driver finds none", remedy)
}

fn describe(index: usize, gpu: &Gpu) -> Finding {
    let Gpu { name, capability: (major, minor), memory, opens } = gpu;
    let gib = *memory as f64 / f64::from(1 << 30);
    let found = format!("cuda:{index} is {name}, sm_{major}{minor}, {gib:.0} GiB");
    let another = "choose another with WARPSCOPE_DEVICE, such as `cpu`";
    match opens {
        _ if gpu.capability < OLDEST_GPU => {
            Finding::warning("GPU", format!("{found}: older than Turing (sm_75)"), another)
        }
        Err(Failure { text, .. }) => Finding::warning(
            "GPU",
            format!("{found}: it cannot be opened: {text}"),
            format!("`nvidia-smi` shows what holds it or its memory;\nor {another}"),
        ),
        Ok(()) => Finding::fine("GPU", found),
    }
}

/// Looks where cust's build script does.
fn linking(driver: &Driver) -> Finding {
    let chosen = env::var_os("CUDA_LIBRARY_PATH").unwrap_or_default();
    let mut roots: Vec<_> = env::split_paths(&chosen).filter(|it| it != Path::new("")).collect();
    roots.extend(["/opt/cuda", "/usr/local/cuda"].map(PathBuf::from));
    let versions = fs::read_dir("/usr/local").into_iter().flatten().flatten();
    let is_toolkit =
        |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with("cuda-");
    roots.extend(versions.filter(is_toolkit).map(|entry| entry.path()));

    let folders = ["lib64", "lib64/stubs", "targets/x86_64-linux/lib/stubs"];
    let mut files =
        roots.iter().flat_map(|root| folders.map(|it| root.join(it).join("libcuda.so")));
    if let Some(file) = files.find(|file| file.is_file()) {
        return Finding::fine(LINKING, format!("the `cuda` feature links {}", file.display()));
    }
    let library = driver.path.as_deref().unwrap_or(Path::new("/path/to/libcuda.so.1"));
    // The file itself has the driver's version in its name, which an update changes.
    let stable = Some(library.with_file_name("libcuda.so.1")).filter(|link| link.exists());
    let remedy = format!(
        "link the driver's own, and keep the last line in your shell's profile:\n  \
         mkdir -p ~/.local/share/libcuda/lib64\n  \
         ln -sf '{}' ~/.local/share/libcuda/lib64/libcuda.so\n  \
         export CUDA_LIBRARY_PATH=~/.local/share/libcuda",
        stable.as_deref().unwrap_or(library).display()
    );
    Finding::problem(LINKING, "the `cuda` feature finds no libcuda.so to link", remedy)
}

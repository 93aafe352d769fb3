//! Makes a directory that tests and measures vulcl on a machine with only the two loaders.
//!
//! There `./xtask test`, `./xtask bench` and `./xtask conformance` use the bundled programs and the
//! machine's own Vulkan device.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{CommandExt, log_step};
use crate::project::{self, Artifact, Artifacts};
use crate::setup;

#[derive(clap::Args)]
pub struct Options {
    /// Where to put it [default: target/bundle]
    directory: Option<PathBuf>,
    /// The cargo profile to build with
    #[arg(long, default_value = "release")]
    profile: String,
    /// Include the validation layer, which the tests then run under; needs micromamba
    #[arg(long)]
    layer: bool,
}

pub fn run(options: &Options) -> Result<()> {
    setup::install_loaders()?;
    let bundle =
        options.directory.clone().map_or_else(|| project::create_target_directory("bundle"), Ok)?;
    fs::create_dir_all(&bundle)?;
    let manifest = bundle.join(project::BUNDLE_MANIFEST);
    let is_replaceable = manifest.exists() || bundle.read_dir()?.next().is_none();
    ensure!(is_replaceable, "{} is neither empty nor a bundle", bundle.display());
    fs::write(&manifest, "[]")?;
    let mut artifacts = Artifacts::build(&options.profile, "")?.0;
    artifacts.extend(Artifacts::build(&options.profile, project::BENCHMARK_PACKAGES)?.0);
    artifacts.extend(Artifacts::build(&options.profile, "--package vulcl-tests --tests")?.0);
    for artifact in &mut artifacts {
        let bundled_name = get_bundled_name(artifact);
        copy_stripped(&artifact.path, &bundle.join(&bundled_name))?;
        (artifact.path, artifact.directory) = (bundled_name, "tests".into());
    }
    fs::write(manifest, serde_json::to_vec_pretty(&artifacts)?)?;
    copy_stripped(&std::env::current_exe()?, &bundle.join("xtask"))?;
    replace_directory(&project::find_root()?.join("tests"), &bundle.join("tests"))?;
    if options.layer {
        let layer = bundle.join(setup::BUNDLED_LAYER);
        replace_directory(&setup::conda::install_layer()?, &layer)?;
        // Nine tenths of this library are debugging information.
        Command::new("strip").arg(layer.join("libstdc++.so.6")).run()?;
    }
    log_step(format_args!("The bundle is in {}", bundle.display()));
    Ok(())
}

fn get_bundled_name(artifact: &Artifact) -> PathBuf {
    if artifact.is_test {
        return format!("test-{}", artifact.name).into();
    }
    artifact.path.file_name().unwrap_or_default().into()
}

fn copy_stripped(from: &Path, to: &Path) -> Result<()> {
    Command::new("strip").arg(from).arg("-o").arg(to).run()
}

/// Replaces the directory `to` with a copy of `from`.
fn replace_directory(from: &Path, to: &Path) -> Result<()> {
    if to.exists() {
        fs::remove_dir_all(to)?;
    }
    Command::new("cp").arg("--recursive").arg(from).arg(to).run()
}

//! Finds the project's files and built programs: by building in a checkout, or prebuilt in a bundle.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::process::{CommandExt, log_step};

/// Lists the programs of a bundle, by paths relative to it.
pub const BUNDLE_MANIFEST: &str = "bundle.json";
/// Optimized, with debug assertions: the compiler verifies its IR between passes.
pub const CHECKED_PROFILE: &str = "checked";

pub const LIBRARY: &str = "vulcl_icd";
pub const BENCHMARK: &str = "vulcl-benches";
pub const BENCHMARK_PACKAGES: &str = "--package vulcl-benches --package vulcl-timing-layer";

/// The checkout that this program was built from, if cargo is running it.
pub fn find_checkout() -> Option<&'static Path> {
    std::env::var_os("CARGO").and(Path::new(env!("CARGO_MANIFEST_DIR")).parent())
}

/// The checkout, or else the directory of this program.
pub fn find_root() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    Ok(find_checkout().or(program.parent()).context("this program has no directory")?.to_owned())
}

/// A directory under `target/`, created if it is missing.
pub fn create_target_directory(name: &str) -> Result<PathBuf> {
    let directory = find_root()?.join("target").join(name);
    std::fs::create_dir_all(&directory)?;
    Ok(directory)
}

pub fn create_cargo_command(arguments: &str) -> Result<Command> {
    let mut command = Command::new("cargo");
    command.current_dir(find_checkout().context("this task requires `cargo xtask` in a checkout")?);
    command.args(arguments.split_whitespace());
    // Build scripts watch what `cargo run` set for this program, and would run again.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    Ok(command)
}

/// A library or program that cargo built.
#[derive(Clone, Serialize, Deserialize)]
pub struct Artifact {
    pub name: String,
    pub path: PathBuf,
    /// The directory of its package, where a test expects to run.
    pub directory: PathBuf,
    pub is_test: bool,
}

impl Artifact {
    /// Whether it is a test that reaches the driver through the loader.
    pub fn is_device_test(&self) -> bool {
        self.is_test && self.directory.ends_with("tests")
    }
}

pub struct Artifacts(pub Vec<Artifact>);

impl Artifacts {
    /// Builds the given packages and targets, or in a bundle loads its manifest.
    pub fn build(profile: &str, selection: &str) -> Result<Self> {
        if find_checkout().is_none() {
            return Self::load_from_bundle();
        }
        log_step(format_args!("Building with the {profile} profile"));
        let format = "--message-format json-render-diagnostics";
        let messages =
            create_cargo_command(&format!("build --profile {profile} {selection} {format}"))?
                .read()?;
        Ok(Self(messages.lines().filter_map(parse_artifact).collect()))
    }

    fn load_from_bundle() -> Result<Self> {
        let root = find_root()?;
        let manifest = std::fs::read(root.join(BUNDLE_MANIFEST))
            .context("run this as `cargo xtask`, or from a bundle")?;
        let mut artifacts: Vec<Artifact> = serde_json::from_slice(&manifest)?;
        for artifact in &mut artifacts {
            artifact.path = root.join(&artifact.path);
            artifact.directory = root.join(&artifact.directory);
        }
        Ok(Self(artifacts))
    }

    pub fn find_path(&self, name: &str) -> Result<&Path> {
        let found = self.0.iter().find(|artifact| artifact.name == name && !artifact.is_test);
        Ok(&found.with_context(|| format!("{name} was not built"))?.path)
    }
}

/// The program or shared library that one cargo message reports.
fn parse_artifact(message: &str) -> Option<Artifact> {
    let message: serde_json::Value = serde_json::from_str(message).ok()?;
    let library =
        message["filenames"][0].as_str().filter(|_| message["target"]["kind"][0] == "cdylib");
    Some(Artifact {
        name: message["target"]["name"].as_str()?.to_owned(),
        path: message["executable"].as_str().or(library)?.into(),
        directory: Path::new(message["manifest_path"].as_str()?).parent()?.to_owned(),
        is_test: message["profile"]["test"] == true || message["target"]["kind"][0] == "test",
    })
}

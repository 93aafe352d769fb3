//! A current lavapipe and validation layer, from conda-forge.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::environment::Environment;
use crate::process::CommandExt;

const VULKAN: &[&str] = &["mesa-lavapipe=26.2.3", "vulkan-validation-layers>=1.4.341"];

pub fn is_available() -> bool {
    Command::new("micromamba").arg("--version").output().is_ok()
}

/// A conda environment with the given packages.
pub fn create_prefix(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let directory = super::install_tool(name, packages, |directory| {
        Command::new("micromamba")
            .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
            .arg(directory.join("prefix"))
            .args(packages)
            .run()
            .context("this needs micromamba")
    })?;
    Ok(directory.join("prefix"))
}

/// The environment with lavapipe, the validation layer and the SPIR-V tools.
pub fn install_vulkan() -> Result<PathBuf> {
    create_prefix("lavapipe-26", VULKAN)
}

/// A directory of links to some of the environment's files.
fn link_files(name: &str, files: &[&str]) -> Result<PathBuf> {
    let prefix = install_vulkan()?;
    super::install_tool(name, &[files, VULKAN].concat(), |directory| {
        for file in files {
            let name = Path::new(file).file_name().unwrap_or_default();
            std::fs::hard_link(prefix.join(file).canonicalize()?, directory.join(name))?;
        }
        Ok(())
    })
}

/// A directory with the layer, its manifest, and the C++ runtime that it and lavapipe 26 need.
/// Put on the library path, it keeps the system's older runtime from being loaded first.
pub fn install_layer() -> Result<PathBuf> {
    let files = [
        "share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json",
        "lib/libVkLayer_khronos_validation.so",
        "lib/libstdc++.so.6",
        "lib/libgcc_s.so.1",
    ];
    link_files("validation-layer", &files)
}

pub fn add_lavapipe(environment: Environment) -> Result<Environment> {
    let manifest = format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
    // Programs such as ffmpeg load these before lavapipe does, and Debian 12's are too old for it.
    let newer =
        link_files("lavapipe-26-libraries", &["lib/libxcb-dri3.so.0", "lib/libxcb-present.so.0"])?;
    Ok(environment
        .with_vulkan_driver(&install_vulkan()?.join(manifest))
        .with_library_directory(&install_layer()?)
        .with_library_directory(&newer))
}

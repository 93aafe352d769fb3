//! Installs the dependencies of the tasks.
//!
//! Loaders and tools are installed as Debian packages. Vulkan drivers are only unpacked, under
//! `target/tools/`, so the system's own Mesa stays as it is.

pub mod conda;
pub mod debian;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::environment::Environment;
use crate::process::{CommandExt, log_step};
use crate::project;

/// Where a bundle keeps the validation layer.
pub const BUNDLED_LAYER: &str = "layer";

/// The OpenCL and Vulkan loaders, and the OpenCL headers.
pub fn install_loaders() -> Result<()> {
    debian::install_packages(&["ocl-icd-opencl-dev", "libvulkan1"])
}

/// What the tests of OpenGL sharing require: a software driver, EGL, GLX and an X server.
pub const OPENGL_PACKAGES: &[&str] =
    &["libegl-dev", "libgl1-mesa-dri", "libopengl-dev", "libx11-dev", "xvfb"];

/// The directory `target/tools/NAME`, which `fill` recreates whenever `contents` change.
pub fn install_tool(
    name: &str,
    contents: &[&str],
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let directory = project::create_target_directory("tools")?.join(name);
    let complete = directory.join(".complete");
    let contents = contents.join("\n");
    if std::fs::read_to_string(&complete).ok().as_ref() != Some(&contents) {
        log_step(format_args!("Setting up {}", directory.display()));
        if directory.exists() {
            std::fs::remove_dir_all(&directory)?;
        }
        std::fs::create_dir(&directory)?;
        fill(&directory)?;
        std::fs::write(complete, contents)?;
    }
    Ok(directory)
}

/// The interpreter of a virtual environment with these packages.
pub fn create_python_environment(name: &str, packages: &[&str]) -> Result<PathBuf> {
    debian::install_packages(&["python3-venv"])?;
    let directory = install_tool(&format!("python-{name}"), packages, |directory| {
        Command::new("python3").args(["-m", "venv"]).arg(directory).run()?;
        Command::new(directory.join("bin/pip"))
            .args(["install", "--quiet", "--disable-pip-version-check"])
            .args(packages)
            // Or pyvkfft would look for CUDA too.
            .env("VKFFT_BACKEND", "opencl")
            .run()
    })?;
    Ok(directory.join("bin/python"))
}

/// Turns on the validation layer with its synchronization checks: the newest one available.
/// The layer also runs spirv-val on every module, for the device's Vulkan version.
pub fn enable_validation(mut environment: Environment) -> Result<Environment> {
    /// Some Vulkan loaders query each device for an instance-level function.
    const LOADER_WARNING: &str = "WARNING-vkGetDeviceProcAddr-device";
    let directory = match project::find_checkout() {
        None => Some(project::find_root()?.join(BUNDLED_LAYER)).filter(|layer| layer.exists()),
        Some(_) if conda::is_available() => Some(conda::install_layer()?),
        Some(_) => debian::install_packages(&["vulkan-validationlayers"]).map(|()| None)?,
    };
    let mut ignored_messages = vec![LOADER_WARNING];
    match directory {
        Some(directory) => {
            environment =
                environment.with_library_directory(&directory).set("VK_LAYER_PATH", directory);
        }
        None => ignored_messages.extend(list_old_layer_false_positives()),
    }
    let environment = environment
        .set("VK_LAYER_MESSAGE_ID_FILTER", ignored_messages.join(":"))
        .set("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
        .set("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true");
    // The loader silently skips a layer that it cannot load, and then nothing would be checked.
    let log = environment.clone().set("VK_LOADER_DEBUG", "layer").probe_device()?.output;
    let is_loaded =
        |line: &str| line.contains("Insert instance layer") && line.contains("validation");
    ensure!(log.lines().any(is_loaded), "the Vulkan validation layer does not load:\n{log}");
    Ok(environment)
}

/// A layer reports extensions that are newer than itself as errors. Debian 12's is older than
/// `VK_KHR_shader_maximal_reconvergence`, so its checks for unknown structures and SPIR-V are
/// turned off.
fn list_old_layer_false_positives() -> Vec<&'static str> {
    const FIRST_REVISION_WITH_RECONVERGENCE: u32 = 276;
    const UNKNOWN_STRUCTURE: &str = "VUID-VkDeviceCreateInfo-pNext-pNext";
    const UNKNOWN_SPIRV: &str = "VUID-VkShaderModuleCreateInfo-pCode-04146:UNASSIGNED-CoreValidation-Shader-InconsistentSpirv";
    if read_system_layer_revision()
        .is_none_or(|revision| revision >= FIRST_REVISION_WITH_RECONVERGENCE)
    {
        return Vec::new();
    }
    log_step("The system's validation layer is too old to check SPIR-V or synchronization");
    vec![UNKNOWN_STRUCTURE, UNKNOWN_SPIRV]
}

/// The last part of the layer's Vulkan version, which increases across releases.
fn read_system_layer_revision() -> Option<u32> {
    let manifest = "/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json";
    let manifest: serde_json::Value =
        serde_json::from_slice(&std::fs::read(manifest).ok()?).ok()?;
    manifest["layer"]["api_version"].as_str()?.rsplit('.').next()?.parse().ok()
}

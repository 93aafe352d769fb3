//! Runs programs on Mesa's hardware drivers without the hardware.
//!
//! Each driver runs over a stub of its kernel driver, which allocates memory and executes nothing.
//! Mesa comes from Debian 13's backports with its own C library, so programs start through that
//! library's dynamic linker.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::environment::Environment;
use crate::process::CommandExt;
use crate::setup::{self, debian};

pub struct Gpu {
    pub name: &'static str,
    driver: Driver,
    /// The chip, as the kernel driver's stub identifies it.
    chip: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Driver {
    Radv,
    Anv,
    Nvk,
    Turnip,
    Honeykrisp,
    V3dv,
    PanVk,
}

const fn define_gpu(name: &'static str, driver: Driver, chip: &'static str) -> Gpu {
    Gpu { name, driver, chip }
}

/// A GPU whose driver exists only for arm64 has the name of its device profile.
pub const GPUS: &[Gpu] = &[
    define_gpu("amd-gcn4", Driver::Radv, "polaris10"),
    define_gpu("amd-gcn5", Driver::Radv, "renoir"),
    define_gpu("amd-rdna1", Driver::Radv, "navi10"),
    define_gpu("amd-rdna2", Driver::Radv, "navi21"),
    define_gpu("amd-rdna3", Driver::Radv, "navi31"),
    define_gpu("amd-rdna4", Driver::Radv, "gfx1201"),
    define_gpu("intel-skylake", Driver::Anv, "0x1912"),
    define_gpu("intel-iris-xe", Driver::Anv, "0x9a49"),
    define_gpu("intel-arc", Driver::Anv, "0x56a0"),
    define_gpu("intel-meteor-lake", Driver::Anv, "0x7d55"),
    define_gpu("nvk-maxwell", Driver::Nvk, "124"),
    define_gpu("nvk-ada", Driver::Nvk, "192"),
    define_gpu("adreno-618", Driver::Turnip, "618"),
    define_gpu("adreno-750", Driver::Turnip, "750"),
    define_gpu("adreno-830", Driver::Turnip, "830"),
    define_gpu("apple-m1", Driver::Honeykrisp, "m1"),
    define_gpu("raspberry-pi-4", Driver::V3dv, "42"),
    define_gpu("raspberry-pi-5", Driver::V3dv, "71"),
    define_gpu("mali-g52", Driver::PanVk, "7212"),
];

/// A GPU's driver, unpacked and ready to run.
pub struct Installation {
    gpu: &'static Gpu,
    root: PathBuf,
    environment: Environment,
}

impl Gpu {
    /// Whether its driver runs under qemu, where there is no build of vulcl.
    pub fn is_emulated(&self) -> bool {
        matches!(self.driver, Driver::V3dv | Driver::PanVk)
    }

    /// `environment` enables the validation layer.
    pub fn install(&'static self, environment: &Environment) -> Result<Installation> {
        let (architecture, name, source, compiler, flags) = match self.is_emulated() {
            true => {
                debian::install_packages(&[
                    "gcc-aarch64-linux-gnu",
                    "libc6-dev-arm64-cross",
                    "qemu-user",
                ])?;
                (
                    "arm64",
                    "compile_spirv",
                    include_str!("compile_spirv.c"),
                    "aarch64-linux-gnu-gcc",
                    &[][..],
                )
            }
            false => {
                ("amd64", "i915_stub", include_str!("i915_stub.c"), "cc", &["-shared", "-fPIC"][..])
            }
        };
        let packages = ["mesa-vulkan-drivers", "mesa-drm-shim", "libvulkan-dev", "libdrm-dev"];
        let root = setup::install_tool(
            &format!("mesa-{architecture}"),
            &[&packages[..], &[source]].concat(),
            |root| {
                debian::unpack_debian_13_backports(architecture, &packages, root)?;
                let source_path = root.join(name).with_extension("c");
                std::fs::write(&source_path, source)?;
                let mut command = Command::new(compiler);
                for directory in ["usr/include", "usr/include/libdrm"] {
                    command.arg("-idirafter").arg(root.join(directory));
                }
                command.args(flags).arg(source_path).arg("-o").arg(root.join(name)).run()
            },
        )?;
        Ok(Installation { gpu: self, root, environment: environment.clone() })
    }
}

impl Installation {
    /// The arm64 program that compiles SPIR-V files.
    pub fn get_spirv_compiler(&self) -> PathBuf {
        self.root.join("compile_spirv")
    }

    pub fn create_command(&self, program: &Path) -> Command {
        let (manifest, stub, chip_variable) = match self.gpu.driver {
            Driver::Radv => ("radeon", "amdgpu", "AMDGPU_GPU_ID"),
            Driver::Anv => ("intel", "", "I915_STUB_DEVICE_ID"),
            Driver::Nvk => ("nouveau", "nouveau", "NOUVEAU_CHIPSET"),
            Driver::Turnip => ("freedreno", "freedreno", "FD_GPU_ID"),
            Driver::Honeykrisp => ("asahi", "asahi", "AGX_GPU_ID"),
            Driver::V3dv => ("broadcom", "v3d", "V3D_GPU_ID"),
            Driver::PanVk => ("panfrost", "panfrost", "PAN_GPU_ID"),
        };
        let (libraries, mut command);
        let mut library_path = OsString::new();
        if self.gpu.is_emulated() {
            libraries = self.root.join("usr/lib/aarch64-linux-gnu");
            command = Command::new("qemu-aarch64");
            command.arg(libraries.join("ld-linux-aarch64.so.1"));
            library_path.push(&libraries);
        } else {
            libraries = self.root.join("usr/lib/x86_64-linux-gnu");
            command = self.environment.create_command(libraries.join("ld-linux-x86-64.so.2"));
            // The validation layer's directory is on the environment's path.
            let inherited = command.get_envs().find(|(name, _)| *name == "LD_LIBRARY_PATH");
            let inherited = inherited.and_then(|(_, value)| value).unwrap_or_default();
            library_path = [libraries.as_os_str(), inherited].join(":".as_ref());
        }
        let stub = match self.gpu.driver {
            Driver::Anv => self.root.join("i915_stub"),
            _ => libraries.join(format!("lib{stub}_noop_drm_shim.so")),
        };
        let forced_options = match self.gpu.driver {
            Driver::Radv | Driver::Anv | Driver::Nvk => "skip-self-test,desktop-float",
            _ => "skip-self-test",
        };
        command.arg("--library-path").arg(library_path).arg("--preload").args([&stub, program]);
        command
            .env(
                "VK_DRIVER_FILES",
                self.root.join(format!("usr/share/vulkan/icd.d/{manifest}_icd.json")),
            )
            .env(chip_variable, self.gpu.chip)
            .env("PAN_I_WANT_A_BROKEN_VULKAN_DRIVER", "1")
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .env("VULCL_FORCE", forced_options);
        command
    }
}

//! Chooses the Vulkan device that a task runs on.

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::environment::Environment;
use crate::process::log_step;
use crate::project::{self, Artifacts};
use crate::setup;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum VulkanDriver {
    /// The machine's own Vulkan drivers
    System,
    /// Mesa 25's CPU driver, from Debian
    #[value(name = "lavapipe-25")]
    Lavapipe25,
    /// Mesa 26's CPU driver, from conda-forge; needs micromamba
    #[value(name = "lavapipe-26")]
    Lavapipe26,
}

impl VulkanDriver {
    /// Adds this driver to `environment`, after fetching it if necessary.
    pub fn add_to_environment(self, environment: Environment) -> Result<Environment> {
        match self {
            Self::System => Ok(environment),
            Self::Lavapipe25 => setup::debian::add_lavapipe(environment),
            Self::Lavapipe26 => setup::conda::add_lavapipe(environment),
        }
    }
}

/// The options that select a build of vulcl and a Vulkan driver.
#[derive(clap::Args)]
pub struct DeviceOptions {
    /// The Vulkan driver [default: the system's if vulcl can use it, else lavapipe 25]
    #[arg(long)]
    pub device: Option<VulkanDriver>,
    /// A built libvulcl_icd.so to use, instead of building one
    #[arg(long)]
    pub library: Option<PathBuf>,
    /// The cargo profile to build with
    #[arg(long, default_value = "release")]
    pub profile: String,
}

/// A usable device.
pub struct Device {
    pub environment: Environment,
    pub library: PathBuf,
    pub name: String,
    /// Identifies the device in file names: the lavapipe version, or the GPU vendor.
    pub key: String,
}

impl DeviceOptions {
    pub fn open_device(&self) -> Result<Device> {
        setup::install_loaders()?;
        match &self.library {
            Some(library) => self.open_device_with_library(library),
            None => self.open_device_with_library(
                Artifacts::build(&self.profile, "")?.find_path(project::LIBRARY)?,
            ),
        }
    }

    fn open_device_with_library(&self, library: &Path) -> Result<Device> {
        let environment = Environment::new(library)?;
        let vulkan = match self.device {
            Some(vulkan) => vulkan,
            None if project::find_checkout().is_none()
                || environment.probe_device()?.succeeded() =>
            {
                VulkanDriver::System
            }
            None => {
                log_step("The system has no usable Vulkan device, so lavapipe is used");
                VulkanDriver::Lavapipe25
            }
        };
        let environment = vulkan.add_to_environment(environment)?;
        let name = query_device_name(&environment)?;
        let key = match vulkan {
            VulkanDriver::System => name.split(' ').next().map(str::to_lowercase),
            _ => vulkan.to_possible_value().map(|value| value.get_name().to_owned()),
        };
        Ok(Device {
            environment,
            library: library.canonicalize()?,
            name,
            key: key.unwrap_or_default(),
        })
    }
}

const NAME_LABEL: &str = "OpenCL device: ";

fn query_device_name(environment: &Environment) -> Result<String> {
    let output = environment.probe_device()?.output;
    let name = output.lines().find_map(|line| line.strip_prefix(NAME_LABEL));
    Ok(name.with_context(|| format!("vulcl found no device:\n{output}"))?.to_owned())
}

/// Opens the loader by name, because this program must start before the loader is installed.
pub fn print_device_name() -> Result<()> {
    type Handle = *mut c_void;
    type GetPlatforms = unsafe extern "C" fn(u32, *mut Handle, *mut u32) -> i32;
    type GetDevices = unsafe extern "C" fn(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
    type GetInfo = unsafe extern "C" fn(Handle, u32, usize, *mut u8, *mut usize) -> i32;
    const DEVICE_TYPE_ALL: u64 = 0xffff_ffff;
    const DEVICE_NAME: u32 = 0x102b;

    let (mut platform, mut device, mut name) = (null_mut(), null_mut(), [0; 512]);
    // SAFETY: the types are those of the OpenCL headers, and each output buffer has the given size.
    let found = unsafe {
        let loader = Box::leak(Box::new(libloading::Library::new("libOpenCL.so.1")?));
        let get_platforms = loader.get::<GetPlatforms>(b"clGetPlatformIDs")?;
        let get_devices = loader.get::<GetDevices>(b"clGetDeviceIDs")?;
        let get_info = loader.get::<GetInfo>(b"clGetDeviceInfo")?;
        get_platforms(1, &mut platform, null_mut()) == 0
            && get_devices(platform, DEVICE_TYPE_ALL, 1, &mut device, null_mut()) == 0
            && get_info(device, DEVICE_NAME, name.len(), name.as_mut_ptr(), null_mut()) == 0
    };
    ensure!(found, "the OpenCL loader offers no device");
    println!("{NAME_LABEL}{}", CStr::from_bytes_until_nul(&name)?.to_string_lossy());
    Ok(())
}

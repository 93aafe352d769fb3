//! Installs real OpenCL programs from their packages, and runs the checks in `tests/clients/`.

use anyhow::{Context, Result, ensure};

use crate::process::{CommandExt, log_step};
use crate::setup::{self, debian};
use crate::{device, project};

#[derive(clap::Args)]
pub struct Options {
    /// The program to run [default: all]
    #[arg(value_parser = CLIENTS.map(|client| client.name))]
    name: Option<String>,
    /// Run only its checks whose names contain one of these
    filters: Vec<String>,
    #[command(flatten)]
    device: device::DeviceOptions,
}

/// A program, checked by `tests/clients/check_NAME.py`.
struct Client {
    name: &'static str,
    debian: &'static [&'static str],
    python: &'static [&'static str],
}

const PYOPENCL: &str = "pyopencl==2026.1.*";

/// GROMACS needs sub-groups of 32, and the others take lavapipe minutes or gigabytes to compile.
const GPU_CLIENTS: [&str; 3] = ["gromacs", "luxcore", "xsuite"];

const CLIENTS: [Client; 22] = [
    Client { name: "boost", debian: &["g++", "libboost-dev"], python: &[] },
    Client { name: "clblast", debian: &["clblast-tests"], python: &[] },
    Client { name: "clfft", debian: &["clfft-client"], python: &[] },
    Client { name: "darktable", debian: &["darktable", "spirv-tools"], python: &[] },
    Client { name: "examples", debian: &[], python: &[PYOPENCL] },
    Client { name: "ffmpeg", debian: &["ffmpeg", "pocl-opencl-icd"], python: &[] },
    Client { name: "gromacs", debian: &[], python: &[] },
    Client { name: "halide", debian: &[], python: &["halide", "numpy"] },
    Client { name: "hashcat", debian: &["hashcat"], python: &["bcrypt", "passlib"] },
    Client { name: "hashcat_sources", debian: &["hashcat-data", "spirv-tools"], python: &[] },
    Client { name: "lightgbm", debian: &[], python: &["lightgbm"] },
    Client { name: "luxcore", debian: &[], python: &[PYOPENCL, "pyluxcore"] },
    Client { name: "ocl", debian: &[], python: &[] },
    Client { name: "opencv", debian: &[], python: &["opencv-python-headless"] },
    Client { name: "openmm", debian: &[], python: &["openmm"] },
    Client { name: "pyopencl", debian: &[], python: &[PYOPENCL, "mako", "pytest", "scipy"] },
    Client {
        name: "pyopengl",
        debian: &["g++", "libegl-dev", "libgl-dev", "libgl1-mesa-dri", "python3-dev"],
        // The wheels of pyopencl are built without OpenGL sharing.
        python: &[
            PYOPENCL,
            "--no-binary=pyopencl",
            "-Ccmake.define.PYOPENCL_ENABLE_GL=ON",
            "PyOpenGL",
        ],
    },
    Client { name: "pyvkfft", debian: &["g++", "python3-dev"], python: &[PYOPENCL, "pyvkfft"] },
    Client { name: "sycl", debian: &[], python: &[] },
    Client { name: "tinygrad", debian: &[], python: &["numpy", "tinygrad"] },
    Client { name: "viennacl", debian: &["g++", "libviennacl-dev"], python: &[] },
    Client {
        name: "xsuite",
        debian: &["gcc", "python3-dev"],
        python: &[PYOPENCL, "mako", "xpart", "xtrack"],
    },
];

impl Client {
    fn run(&self, device: &device::Device, filters: &[String]) -> Result<()> {
        debian::install_packages(&[self.debian, &["python3"]].concat())?;
        let interpreter = match self.python {
            [] => "python3".into(),
            packages => setup::create_python_environment(self.name, packages)
                .context("installing its Python packages")?,
        };
        let script = project::find_root()?.join(format!("tests/clients/check_{}.py", self.name));
        (device
            .environment
            .create_command(interpreter)
            .args(["-B", "-u"])
            .arg(script)
            .args(filters))
        .env("VULCL_COMMAND", device.library.with_file_name("vulcl"))
        .current_dir(project::create_target_directory(&format!("clients/{}", self.name))?)
        .run()
    }
}

pub fn run(options: &Options) -> Result<()> {
    let device = options.device.open_device()?;
    let mut failed = Vec::new();
    for client in &CLIENTS {
        if options.name.is_none()
            && device.name.contains("llvmpipe")
            && GPU_CLIENTS.contains(&client.name)
        {
            log_step(format_args!("{} is skipped, because it needs a GPU", client.name));
        } else if options.name.as_ref().is_none_or(|name| name == client.name) {
            log_step(format_args!("{} on {}", client.name, device.name));
            if let Err(error) = client.run(&device, &options.filters) {
                failed.push(format!("{}: {error:#}", client.name));
            }
        }
    }
    ensure!(failed.is_empty(), "these clients failed:\n  {}", failed.join("\n  "));
    Ok(())
}

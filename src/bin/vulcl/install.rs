//! `vulcl install` and `uninstall`: the `.icd` file by which loaders find the library.

use anyhow::{Context, Result};
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct InstallArguments {
    /// Use DIRECTORY/etc/OpenCL/vendors, as for a conda environment, and not the system's
    #[arg(long, value_name = "DIRECTORY")]
    prefix: Option<PathBuf>,
}

impl InstallArguments {
    fn get_vendor_directory(&self) -> PathBuf {
        self.prefix.as_deref().unwrap_or(Path::new("/")).join("etc/OpenCL/vendors")
    }

    fn get_icd_path(&self) -> PathBuf {
        self.get_vendor_directory().join(format!("{}.icd", vulcl::identity::get().name))
    }
}

pub fn install(arguments: &InstallArguments) -> Result<ExitCode> {
    let (library, file) = (crate::find_library()?, arguments.get_icd_path());
    let write = || {
        fs::create_dir_all(arguments.get_vendor_directory())?;
        fs::write(&file, [library.as_os_str().as_bytes(), b"\n"].concat())?;
        fs::set_permissions(&file, Permissions::from_mode(0o644))
    };
    add_error_context(write(), "write", &file)?;
    println!("{} now points to {}; do not move that library.", file.display(), library.display());
    if arguments.prefix.is_some() {
        let vendors = std::path::absolute(arguments.get_vendor_directory())?;
        println!("The system's loader finds it with OCL_ICD_VENDORS={}", vendors.display());
    }
    Ok(ExitCode::SUCCESS)
}

pub fn uninstall(arguments: &InstallArguments) -> Result<ExitCode> {
    let file = arguments.get_icd_path();
    match fs::remove_file(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            println!("{} does not exist.", file.display())
        }
        result => {
            add_error_context(result, "remove", &file)?;
            println!("Removed {}.", file.display());
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn add_error_context(result: io::Result<()>, verb: &str, file: &Path) -> Result<()> {
    let is_denied = result.as_ref().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
    let advice = if is_denied { " (run this as root, or pass --prefix)" } else { "" };
    result.with_context(|| format!("cannot {verb} {}{advice}", file.display()))
}

//! The environment variables that select the OpenCL driver, Vulkan driver and layers of a program.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::process::{CommandExt, ProcessOutput};

#[derive(Clone)]
pub struct Environment {
    variables: BTreeMap<&'static str, OsString>,
    /// Holds the loader's `.icd` file and the driver's disk cache.
    _directory: Arc<TempDir>,
}

impl Environment {
    /// `library` is the only OpenCL driver, and its disk cache starts empty.
    pub fn new(library: &Path) -> Result<Self> {
        let directory = Arc::new(TempDir::new()?);
        let (vendors, cache) = (directory.path().join("vendors"), directory.path().join("cache"));
        std::fs::create_dir(&vendors)?;
        let library = library.canonicalize().with_context(|| library.display().to_string())?;
        std::fs::write(vendors.join("vulcl.icd"), format!("{}\n", library.display()))?;
        let this = Self { variables: BTreeMap::new(), _directory: directory };
        Ok(this.set("OCL_ICD_VENDORS", vendors).set("VULCL_CACHE_DIR", cache))
    }

    pub fn set(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(name, value.as_ref().to_owned());
        self
    }

    /// Adds to a list of paths, which starts as `inherited`.
    fn append_path(mut self, name: &'static str, inherited: Option<OsString>, path: &Path) -> Self {
        let mut list = self.variables.remove(name).or(inherited).unwrap_or_default();
        if !list.is_empty() {
            list.push(":");
        }
        list.push(path);
        self.set(name, list)
    }

    /// Adds a Vulkan driver by its manifest. The first one hides the system's.
    pub fn with_vulkan_driver(self, manifest: &Path) -> Self {
        self.append_path("VK_DRIVER_FILES", None, manifest)
    }

    pub fn with_library_directory(self, directory: &Path) -> Self {
        self.append_path("LD_LIBRARY_PATH", std::env::var_os("LD_LIBRARY_PATH"), directory)
    }

    /// Looks for a device in a new process, since loaders read their variables once.
    pub fn probe_device(&self) -> Result<ProcessOutput> {
        self.create_command(std::env::current_exe()?)
            .arg("device-name")
            .capture(Duration::from_secs(120))
    }

    pub fn create_command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        // Khronos's loader puts the drivers that this names before all others.
        command.env_remove("OCL_ICD_FILENAMES").envs(&self.variables);
        command
    }
}

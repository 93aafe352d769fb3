//! Makes a Debian package, a tarball and a wheel in `target/dist/`.
//!
//! All three hold `bin/vulcl` and `lib/libvulcl_icd.so` under some prefix.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{CommandExt, log_step};
use crate::project::{self, Artifacts};
use crate::setup;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run() -> Result<()> {
    let artifacts = Artifacts::build("release", "")?;
    let (root, output_directory) =
        (project::find_root()?, project::create_target_directory("dist")?);
    let identity: serde_json::Value = serde_json::from_slice(&fs::read(root.join("icd.json"))?)?;
    let field =
        |key: &str| identity[key].as_str().with_context(|| format!("icd.json has no {key}"));
    let package =
        Package { name: field("name")?, library: field("library")?, artifacts, root: &root };
    package.build_debian_package(&output_directory)?;
    package.build_tarball(&output_directory)?;
    Command::new(setup::create_python_environment("packaging", &["pip"])?)
        .args(["-m", "pip", "wheel", "--quiet", "--disable-pip-version-check", "--wheel-dir"])
        .args([&output_directory, &root])
        .run()?;
    log_step(format_args!("The packages are in {}", output_directory.display()));
    Ok(())
}

struct Package<'a> {
    name: &'a str,
    library: &'a str,
    artifacts: Artifacts,
    root: &'a Path,
}

fn install_file(from: &Path, to: &Path, mode: &str) -> Result<()> {
    Command::new("install").args(["-D", "--mode", mode]).args([from, to]).run()
}

impl Package<'_> {
    fn install_into(&self, prefix: &Path) -> Result<()> {
        let Self { name, library, artifacts, root } = self;
        install_file(artifacts.find_path(name)?, &prefix.join("bin").join(name), "755")?;
        install_file(
            artifacts.find_path(project::LIBRARY)?,
            &prefix.join("lib").join(library),
            "644",
        )?;
        for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
            install_file(
                &root.join(file),
                &prefix.join(format!("share/doc/{name}/{file}")),
                "644",
            )?;
        }
        let manual = format!("{name}.1");
        install_file(
            &root.join("docs").join(&manual),
            &prefix.join("share/man/man1").join(manual),
            "644",
        )
    }

    fn build_debian_package(&self, output_directory: &Path) -> Result<()> {
        let temporary = tempfile::tempdir()?;
        let tree = temporary.path().join("tree");
        self.install_into(&tree.join("usr"))?;
        let (vendors, control) = (tree.join("etc/OpenCL/vendors"), tree.join("DEBIAN"));
        fs::create_dir_all(&vendors)?;
        fs::create_dir_all(&control)?;
        // Not a conffile, which would stay behind when the package is removed.
        fs::write(
            vendors.join(format!("{}.icd", self.name)),
            format!("/usr/lib/{}\n", self.library),
        )?;
        let architecture = Command::new("dpkg").arg("--print-architecture").read()?;
        let fields = fs::read_to_string(self.root.join("packaging/control"))?;
        fs::write(
            control.join("control"),
            format!("{fields}Version: {VERSION}\nArchitecture: {architecture}"),
        )?;
        Command::new("dpkg-deb")
            .args(["--build", "--root-owner-group"])
            .args([&tree, output_directory])
            .run()
    }

    fn build_tarball(&self, output_directory: &Path) -> Result<()> {
        let temporary = tempfile::tempdir()?;
        let stem = format!("{}-{VERSION}-{}-linux", self.name, std::env::consts::ARCH);
        self.install_into(&temporary.path().join(&stem))?;
        Command::new("tar")
            .current_dir(temporary.path())
            .args(["--create", "--gzip", "--owner=0", "--group=0", "--file"])
            .arg(output_directory.join(format!("{stem}.tar.gz")))
            .arg(&stem)
            .run()
    }
}

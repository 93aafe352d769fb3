//! Debian packages: installed on the system, or unpacked beside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::environment::Environment;
use crate::process::{CommandExt, log_step};
use crate::project;

/// Installs those of `packages` that are missing. A bundle installs nothing.
pub fn install_packages(packages: &[&str]) -> Result<()> {
    if project::find_checkout().is_none() {
        return Ok(());
    }
    let format = "--showformat=${db:Status-Status} ${Package}\n";
    let Ok(query) = Command::new("dpkg-query").args(["--show", format]).args(packages).output()
    else {
        log_step(format_args!("Assuming the equivalents of Debian's {}", packages.join(", ")));
        return Ok(());
    };
    let states = String::from_utf8_lossy(&query.stdout);
    let is_missing = |name: &&str| !states.lines().any(|line| line == format!("installed {name}"));
    let missing: Vec<_> = packages.iter().copied().filter(is_missing).collect();
    if missing.is_empty() {
        return Ok(());
    }
    log_step(format_args!("Installing {}", missing.join(", ")));
    let install = || {
        create_root_apt_command()?.arg("update").run()?;
        create_root_apt_command()?
            .args(["install", "--yes", "--no-install-recommends"])
            .args(&missing)
            .read()
    };
    let advice = format!("install these as root: apt-get install {}", missing.join(" "));
    install().context(advice).map(drop)
}

fn get_user_name() -> Result<String> {
    Ok(Command::new("id").arg("-un").read()?.trim().to_owned())
}

fn create_root_apt_command() -> Result<Command> {
    let mut command = Command::new("env");
    if get_user_name()? != "root" {
        command.args(["sudo", "--non-interactive"]);
    }
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    Ok(command)
}

/// The name of this release, and the mirror that the machine takes it from.
fn find_release_and_mirror() -> Result<(String, String)> {
    let system = fs::read_to_string("/etc/os-release")?;
    let release = system.lines().find_map(|line| line.strip_prefix("VERSION_CODENAME="));
    let release = release.context("this is not a Debian release")?;
    let format = ["--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"];
    let sources = Command::new("apt-get").arg("indextargets").args(format).read()?;
    let mirror = sources.lines().find_map(|line| line.strip_prefix(release)?.strip_prefix(' '));
    Ok((release.to_owned(), mirror.context("apt has no source for this release")?.to_owned()))
}

/// Runs an apt-get command that downloads packages, and gives each to `unpack`. apt works from
/// lists of its own, so this needs no privileges.
fn download_packages(arguments: &[&str], unpack: impl Fn(&Path) -> Result<()>) -> Result<()> {
    let (release, mirror) = find_release_and_mirror()?;
    // Debian 12's own lavapipe terminates long loops early.
    let suite = if release == "bookworm" { "bookworm-backports" } else { &release };
    download_from_suite(&mirror, [&release, suite], &[], arguments, unpack)
}

/// Unpacks `packages` with all their dependencies, the C library included, into `root`.
pub fn unpack_debian_13_backports(
    architecture: &str,
    packages: &[&str],
    root: &Path,
) -> Result<()> {
    let (_, mirror) = find_release_and_mirror()?;
    let settings = [
        format!("-oAPT::Architecture={architecture}"),
        format!("-oAPT::Architectures={architecture}"),
        "-oDir::State::status=/dev/null".to_owned(),
    ];
    let arguments =
        [&["install", "--yes", "--download-only", "--no-install-recommends"], packages].concat();
    download_from_suite(&mirror, ["trixie", "trixie-backports"], &settings, &arguments, |package| {
        Command::new("dpkg-deb").arg("--extract").args([package, root]).run()
    })
}

fn download_from_suite(
    mirror: &str,
    [release, suite]: [&str; 2],
    settings: &[String],
    arguments: &[&str],
    unpack: impl Fn(&Path) -> Result<()>,
) -> Result<()> {
    let state = tempfile::tempdir()?;
    let path = |name| state.path().join(name);
    for directory in ["lists/partial", "cache/archives/partial", "none"] {
        fs::create_dir_all(path(directory))?;
    }
    let mut sources = vec![release, suite];
    sources.dedup();
    let sources = sources.iter().map(|suite| {
        format!(
            "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} {suite} main\n"
        )
    });
    fs::write(path("sources.list"), String::from_iter(sources))?;
    let mut options = vec!["-qq".to_owned(), format!("-oAPT::Sandbox::User={}", get_user_name()?)];
    options.extend_from_slice(settings);
    for (key, name) in [
        ("Etc::sourcelist", "sources.list"),
        ("Etc::sourceparts", "none"),
        ("State::lists", "lists"),
        ("Cache", "cache"),
    ] {
        options.push(format!("-oDir::{key}={}", path(name).display()));
    }
    Command::new("apt-get").args(&options).arg("update").run()?;
    Command::new("apt-get")
        .current_dir(path("cache/archives"))
        .args(&options)
        .args(["-oDebug::NoLocking=true", "--target-release", suite])
        .args(arguments)
        .run()?;
    for entry in path("cache/archives").read_dir()? {
        let package = entry?.path();
        if package.extension().is_some_and(|extension| extension == "deb") {
            unpack(&package)?;
        }
    }
    Ok(())
}

/// Unpacks Mesa's Vulkan and OpenGL drivers, and the dependencies that the system lacks, into
/// `root`.
fn unpack_mesa(root: &Path) -> Result<()> {
    let install = ["install", "--yes", "--download-only", "--reinstall", "--no-install-recommends"];
    let packages = ["mesa-vulkan-drivers", "libegl-mesa0", "libglx-mesa0", "libgl1-mesa-dri"];
    download_packages(&[&install[..], &packages].concat(), |package| {
        Command::new("dpkg-deb").arg("--extract").args([package, root]).run()
    })
}

/// Unpacks the files of one package that match `patterns` into `root`.
pub fn unpack_matching_files(name: &str, patterns: &[&str], root: &Path) -> Result<()> {
    download_packages(&["download", name], |package| {
        let mut reader = Command::new("dpkg-deb");
        let mut reader =
            reader.arg("--fsys-tarfile").arg(package).stdout(Stdio::piped()).spawn()?;
        let archive = reader.stdout.take().context("dpkg-deb has no stdout pipe")?;
        let mut tar = Command::new("tar");
        let unpacked =
            tar.current_dir(root).args(["-x", "--wildcards"]).args(patterns).stdin(archive).run();
        drop(tar);
        ensure!(reader.wait()?.success(), "cannot read {}", package.display());
        unpacked
    })
}

pub fn get_library_directory(root: &Path) -> PathBuf {
    root.join(format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH))
}

fn write_manifest(manifest: &Path, library: &Path) -> Result<()> {
    let driver = serde_json::json!({ "library_path": library, "api_version": "1.4.305" });
    let contents = serde_json::json!({ "file_format_version": "1.0.0", "ICD": driver });
    Ok(fs::write(manifest, contents.to_string())?)
}

fn install_lavapipe() -> Result<PathBuf> {
    let root = super::install_tool("lavapipe-25", &[], |root| {
        unpack_mesa(root)?;
        // A second copy gives a second device.
        let libraries = get_library_directory(root);
        fs::copy(libraries.join("libvulkan_lvp.so"), libraries.join("libvulkan_lvp_second.so"))?;
        write_manifest(&root.join("first.json"), Path::new("libvulkan_lvp.so"))?;
        write_manifest(&root.join("second.json"), Path::new("libvulkan_lvp_second.so"))
    });
    root.context("cannot unpack lavapipe; install a Vulkan driver such as mesa-vulkan-drivers 25")
}

pub fn add_lavapipe(environment: Environment) -> Result<Environment> {
    let root = install_lavapipe()?;
    // Debian 12's packages keep some libraries, such as expat, outside `usr/`.
    let outside_usr = root.join(format!("lib/{}-linux-gnu", std::env::consts::ARCH));
    let environment = environment
        .with_library_directory(&get_library_directory(&root))
        .with_library_directory(&outside_usr);
    Ok(environment.with_vulkan_driver(&root.join("first.json")))
}

/// Adds another device like [`lavapipe`]'s.
pub fn add_second_lavapipe(environment: Environment) -> Result<Environment> {
    Ok(environment.with_vulkan_driver(&install_lavapipe()?.join("second.json")))
}

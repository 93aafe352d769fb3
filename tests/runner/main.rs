//! Runs every kernel case under `cases/`, optimized and with `-cl-opt-disable`.
//!
//! The argument filters cases by name. If it is a path, the cases there run instead.
//! `cases/README.md` describes their format.

mod case;
mod execute;
mod spirv;
mod values;
mod worker;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use libtest_mimic::{Arguments, Trial};

/// Each case runs once for each of these: a suffix for its name, and a build option.
const VARIANTS: [(&str, &str); 2] = [("optimized", ""), ("unoptimized", "-cl-opt-disable")];

fn main() -> Result<ExitCode> {
    if worker::is_worker() {
        return worker::serve().map(|()| ExitCode::SUCCESS);
    }
    let mut arguments = Arguments::from_args();
    let root =
        arguments.filter.take_if(|filter| filter.contains('/') && Path::new(filter).exists());
    let mut trials = Vec::new();
    for path in list_case_files(Path::new(root.as_deref().unwrap_or("cases")))? {
        let name = path.strip_prefix("cases").unwrap_or(&path).with_extension("");
        for (suffix, option) in VARIANTS {
            let path = path.clone();
            trials.push(Trial::ignorable_test(format!("{}:{suffix}", name.display()), move || {
                worker::run_case(&path, option).map_err(|error| format!("{error:#}").into())
            }));
        }
    }
    let conclusion = libtest_mimic::run(&arguments, trials);
    worker::stop_all();
    Ok(conclusion.exit_code())
}

fn list_case_files(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_file() {
        let is_case =
            path.extension().is_some_and(|extension| extension == "cl" || extension == "spvasm");
        return Ok(is_case.then(|| path.to_owned()).into_iter().collect());
    }
    let mut files = Vec::new();
    for entry in path.read_dir().with_context(|| format!("reading {}", path.display()))? {
        files.extend(list_case_files(&entry?.path())?);
    }
    files.sort();
    Ok(files)
}

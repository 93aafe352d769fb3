//! `vulcl cache`: shows or clears the disk cache.

use crate::format_mebibytes;
use anyhow::{Context, Result};
use std::io::Write;
use std::process::ExitCode;
use vulcl::cache::CacheDirectory;

#[derive(clap::Args)]
pub struct CacheArguments {
    /// What to do
    #[arg(default_value = "show")]
    action: Action,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Action {
    /// Print the cache's path and size
    Show,
    /// Remove every entry
    Clear,
}

pub fn run(arguments: &CacheArguments) -> Result<ExitCode> {
    let mut stdout = std::io::stdout();
    let Some(cache) = CacheDirectory::from_settings() else {
        writeln!(
            stdout,
            "The disk cache is disabled: VULCL_CACHE is 0, or there is no home directory."
        )?;
        return Ok(ExitCode::SUCCESS);
    };
    let path = cache.path.display();
    if arguments.action == Action::Clear {
        cache.clear().with_context(|| format!("cannot clear {path}"))?;
    }
    let usage = cache.measure_usage();
    let (used, limit) = (format_mebibytes(usage.bytes), format_mebibytes(cache.limit));
    writeln!(stdout, "{path}: {} entries, {used} of at most {limit}", usage.entries)?;
    Ok(ExitCode::SUCCESS)
}

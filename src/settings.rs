//! The `VULCL_*` environment variables, read once. `docs/settings.md` describes them.

use log::LevelFilter;
use once_cell::sync::Lazy;
use std::path::PathBuf;

const DEFAULT_CACHE_MIB: u64 = 1024;

#[derive(Debug)]
pub struct Settings {
    pub log: LevelFilter,
    /// The index of the one Vulkan device to offer, or a part of the names of those to offer.
    pub device: Option<String>,
    /// Whether every device reports the GPU type.
    pub report_gpu: bool,
    /// The vendor that every device reports.
    pub vendor: Option<String>,
    /// Whether a device without doubles gets them in software.
    pub emulates_double: bool,
    /// Whether an NVIDIA GPU that is in use may be kept at its full clock.
    pub holds_clock: bool,
    /// The comma-separated options of `VULCL_FORCE`.
    forced_options: Option<String>,
    /// The fault to inject: a Vulkan call that fails, or operations that return wrong results.
    pub fault: Option<String>,
    /// Whether kernels check their memory accesses.
    pub check: bool,
    /// A file that also receives checked mode's reports.
    pub check_log: Option<PathBuf>,
    /// Where to write a timeline.
    pub trace: Option<PathBuf>,
    /// `None` turns the disk cache off.
    pub cache_directory: Option<PathBuf>,
    pub cache_bytes: u64,
}

/// The first call also starts the log.
pub fn get() -> &'static Settings {
    static SETTINGS: Lazy<Settings> = Lazy::new(|| {
        let settings = Settings::read(|name| std::env::var_os(name).map(PathBuf::from));
        crate::logger::start(settings.log);
        settings
    });
    &SETTINGS
}

impl Settings {
    /// Whether to offer the Vulkan device with this index and name.
    pub fn selects_device(&self, index: usize, name: &str) -> bool {
        self.device.as_ref().is_none_or(|choice| match choice.parse::<usize>() {
            Ok(selected) => selected == index,
            Err(_) => name.to_lowercase().contains(choice),
        })
    }

    /// Whether `VULCL_FORCE` lists `option`.
    pub fn is_forced(&self, option: &str) -> bool {
        self.forced_options
            .iter()
            .flat_map(|list| list.split(','))
            .any(|item| item.trim() == option)
    }

    fn read(variable: impl Fn(&str) -> Option<PathBuf>) -> Settings {
        let path = |name| variable(name).filter(|value| !value.as_os_str().is_empty());
        let text = |name| path(name).map(|value| value.to_string_lossy().trim().to_lowercase());
        let switch = |name| text(name).map(|text| !matches!(&*text, "0" | "off" | "no" | "false"));
        let user_cache = path("XDG_CACHE_HOME")
            .filter(|directory| directory.is_absolute())
            .or_else(|| Some(path("HOME")?.join(".cache")));
        let cache_mib = text("VULCL_CACHE_SIZE").and_then(|size| size.parse().ok());
        Settings {
            log: match switch("VULCL_LOG") {
                Some(true) => text("VULCL_LOG")
                    .and_then(|level| level.parse().ok())
                    .unwrap_or(LevelFilter::Warn),
                _ => LevelFilter::Off,
            },
            device: text("VULCL_DEVICE"),
            vendor: text("VULCL_VENDOR"),
            report_gpu: text("VULCL_DEVICE_TYPE").is_some_and(|kind| kind == "gpu"),
            emulates_double: text("VULCL_FP64").is_some_and(|mode| mode == "emulate"),
            holds_clock: switch("VULCL_HOLD_CLOCK").unwrap_or(true),
            forced_options: text("VULCL_FORCE"),
            fault: text("VULCL_FAULT"),
            check: switch("VULCL_CHECK").unwrap_or(false),
            check_log: path("VULCL_CHECK_LOG"),
            trace: path("VULCL_TRACE"),
            cache_directory: path("VULCL_CACHE_DIR")
                .or_else(|| Some(user_cache?.join(crate::identity::get().name)))
                .filter(|_| switch("VULCL_CACHE").unwrap_or(true)),
            cache_bytes: cache_mib.unwrap_or(DEFAULT_CACHE_MIB).saturating_mul(1 << 20),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> Settings {
        Settings::read(|name| variables.iter().find(|v| v.0 == name).map(|v| v.1.into()))
    }

    #[test]
    fn cache_directory_follows_xdg_variables() {
        let directory = |variables| read(variables).cache_directory;
        assert_eq!(directory(&[("HOME", "/h")]), Some("/h/.cache/vulcl".into()));
        assert_eq!(directory(&[("HOME", "/h"), ("XDG_CACHE_HOME", "/x")]), Some("/x/vulcl".into()));
        assert_eq!(directory(&[("HOME", "/h"), ("VULCL_CACHE", "0")]), None);
        assert_eq!(directory(&[]), None);
    }

    #[test]
    fn a_device_is_chosen_by_index_or_name() {
        assert!(read(&[("VULCL_DEVICE", "1")]).selects_device(1, "A"));
        assert!(!read(&[("VULCL_DEVICE", "1")]).selects_device(0, "H100"));
        assert!(read(&[("VULCL_DEVICE", "LLVMpipe")]).selects_device(3, "llvmpipe (LLVM 15)"));
    }

    #[test]
    fn the_log_takes_a_switch_or_a_level() {
        assert_eq!(read(&[]).log, LevelFilter::Off);
        assert_eq!(read(&[("VULCL_LOG", "1")]).log, LevelFilter::Warn);
        assert_eq!(read(&[("VULCL_LOG", "debug")]).log, LevelFilter::Debug);
    }
}

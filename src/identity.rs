//! The driver's name and version. `icd.json` is the one source of the names.

use once_cell::sync::Lazy;
use serde::Deserialize;

/// The release, as `major.minor.patch`.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Deserialize)]
pub struct Identity {
    /// `CL_PLATFORM_NAME`, and the stem of the `.icd` file.
    pub name: &'static str,
    pub vendor: &'static str,
    /// `CL_PLATFORM_ICD_SUFFIX_KHR`.
    pub icd_suffix: &'static str,
    /// The file name of the shared library.
    pub library: &'static str,
}

pub fn get() -> &'static Identity {
    static IDENTITY: Lazy<Identity> = Lazy::new(|| {
        serde_json::from_str(include_str!("../icd.json")).expect("icd.json is well formed")
    });
    &IDENTITY
}

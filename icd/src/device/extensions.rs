//! The extension and feature lists, as the device queries return them.

use opencl_sys::{cl_version, make_version};
use vulcl::Device;
use vulcl::compiler::{Feature, Features};

pub type NameVersion = (&'static str, cl_version);

/// Returns the extensions of all devices. Loaders query this in every process, so it opens none.
pub fn get_platform_extensions() -> Vec<NameVersion> {
    sort_extensions(vulcl::list_common_api_extensions().chain(Features::platform_extensions()))
}

pub fn get_device_extensions(device: &Device) -> Vec<NameVersion> {
    let features = Features::for_target(device.untested_target());
    sort_extensions(device.properties().list_api_extensions().chain(features.extensions()))
}

fn sort_extensions(extensions: impl Iterator<Item = Feature>) -> Vec<NameVersion> {
    let mut sorted: Vec<_> = extensions.map(to_name_version).collect();
    sorted.sort_unstable();
    sorted
}

pub fn get_language_features(device: &Device) -> Vec<NameVersion> {
    Features::for_target(device.untested_target())
        .optional_features()
        .map(to_name_version)
        .collect()
}

fn to_name_version(Feature { name, version: [major, minor, patch] }: Feature) -> NameVersion {
    (name, make_version(major, minor, patch))
}

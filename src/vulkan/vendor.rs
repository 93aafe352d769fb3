//! The vendor that a device reports, from which applications infer a dialect of OpenCL.
//!
//! By default it is the hardware's only for NVIDIA, whose dialect is the one that is implemented.

use super::physical::Physical;
use crate::{identity, settings};
use ash::{amd, vk};

/// `VK_VENDOR_ID_KHRONOS`. Smaller ids are PCI's, and identify the makers of hardware.
const KHRONOS_VENDOR_ID: u32 = 0x1_0000;

/// The sub-group size that code for NVIDIA assumes.
const WARP_SIZE: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Nvidia,
    Amd,
    Intel,
}

/// Each vendor with its value of `VULCL_VENDOR`, its `CL_DEVICE_VENDOR` and its PCI id.
const VENDORS: [(Vendor, &str, &str, u32); 3] = [
    (Vendor::Nvidia, "nvidia", "NVIDIA Corporation", 0x10de),
    (Vendor::Amd, "amd", "Advanced Micro Devices, Inc.", 0x1002),
    (Vendor::Intel, "intel", "Intel(R) Corporation", 0x8086),
];

#[derive(Clone, Debug)]
pub struct VendorInfo {
    /// `CL_DEVICE_VENDOR`.
    pub name: &'static str,
    /// `CL_DEVICE_VENDOR_ID`.
    pub id: u32,
    /// The vendor that `name` and `id` stand for.
    pub reported: Option<Vendor>,
    pub hardware: Option<Vendor>,
    pub pci_device_id: u32,
    /// From `VK_AMD_shader_core_properties`.
    pub simds_per_compute_unit: Option<u32>,
    pub has_watchdog: bool,
}

impl Physical {
    pub(super) fn find_hardware_vendor(&self) -> Option<Vendor> {
        VENDORS.into_iter().find(|entry| entry.3 == self.core.vendor_id).map(|entry| entry.0)
    }

    pub(super) fn describe_vendor(&self, subgroup_size: Option<u32>) -> VendorInfo {
        let setting = settings::get().vendor.as_deref();
        let (name, id, reported) = select_identity(self.core.vendor_id, subgroup_size, setting);
        let core = self.query_extension::<vk::PhysicalDeviceShaderCorePropertiesAMD>(
            amd::shader_core_properties::NAME,
        );
        VendorInfo {
            name,
            id,
            reported,
            hardware: self.find_hardware_vendor(),
            pci_device_id: self.core.device_id,
            simds_per_compute_unit: core.map(|core| core.simd_per_compute_unit),
            has_watchdog: self.policy.has_watchdog,
        }
    }
}

/// `setting` is `VULCL_VENDOR`.
fn select_identity(
    hardware_id: u32,
    subgroup_size: Option<u32>,
    setting: Option<&str>,
) -> (&'static str, u32, Option<Vendor>) {
    let selected = VENDORS.into_iter().find(|&(vendor, keyword, _, id)| match setting {
        Some(setting) => setting == keyword,
        None => vendor == Vendor::Nvidia && id == hardware_id && subgroup_size == Some(WARP_SIZE),
    });
    match selected {
        Some((vendor, _, name, id)) => (name, id, Some(vendor)),
        None => (identity::get().vendor, hardware_id.max(KHRONOS_VENDOR_ID), None),
    }
}

#[test]
fn only_nvidia_with_warps_reports_its_vendor_by_default() {
    let neutral = (identity::get().vendor, KHRONOS_VENDOR_ID, None);
    let nvidia = ("NVIDIA Corporation", 0x10de, Some(Vendor::Nvidia));
    for (vendor, .., hardware_id) in VENDORS {
        let expected = if vendor == Vendor::Nvidia { nvidia } else { neutral };
        assert_eq!(select_identity(hardware_id, Some(32), None), expected);
        assert_eq!(select_identity(hardware_id, None, None), neutral);
        assert_eq!(select_identity(hardware_id, Some(32), Some("vulcl")), neutral);
        assert_eq!(select_identity(hardware_id, None, Some("nvidia")), nvidia);
    }
}

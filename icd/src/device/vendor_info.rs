//! The device attribute queries of NVIDIA, AMD and Intel.
//!
//! Vulkan answers only some of AMD's and Intel's, so their extensions are not listed.

use crate::ffi::*;
use opencl_sys::*;
use vulcl::{Device, DeviceKind, Vendor};

/// Applications select PTX instructions by the compute capability. This is the highest whose
/// instruction set inline PTX implements, on any hardware: 7.0 adds the matrix instructions.
const COMPUTE_CAPABILITY: [cl_uint; 2] = [6, 1];
/// The same on all of NVIDIA's hardware that has a Vulkan 1.2 driver.
const REGISTERS_PER_BLOCK: cl_uint = 1 << 16;

// NVIDIA's driver answers these beyond its specification, and applications rely on that.
const ASYNC_ENGINE_COUNT_NV: cl_uint = 0x4007;
const PCI_BUS_ID_NV: cl_uint = 0x4008;
const PCI_SLOT_ID_NV: cl_uint = 0x4009;
const PCI_DOMAIN_ID_NV: cl_uint = 0x400a;
const TOPOLOGY_TYPE_PCIE_AMD: u8 = 1;

pub fn query_vendor_info(device: &Device, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let properties = device.properties();
    let (vendor, pci_address) = (&properties.vendor, properties.pci_address);
    let [domain, bus, slot, function] = pci_address.unwrap_or_default();
    let value = match (vendor.reported.or(vendor.hardware), param_name) {
        (Some(Vendor::Nvidia), _) => match param_name {
            CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => COMPUTE_CAPABILITY[0],
            CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => COMPUTE_CAPABILITY[1],
            CL_DEVICE_REGISTERS_PER_BLOCK_NV => REGISTERS_PER_BLOCK,
            CL_DEVICE_WARP_SIZE_NV => properties.simd_width,
            CL_DEVICE_GPU_OVERLAP_NV | ASYNC_ENGINE_COUNT_NV => (!properties.unified_memory).into(),
            CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV => vendor.has_watchdog.into(),
            CL_DEVICE_INTEGRATED_MEMORY_NV => (properties.kind != DeviceKind::DiscreteGpu).into(),
            PCI_BUS_ID_NV => bus,
            PCI_SLOT_ID_NV => slot << 3 | function,
            PCI_DOMAIN_ID_NV => domain,
            _ => return info.reject_query(param_name),
        },
        (Some(Vendor::Amd), CL_DEVICE_BOARD_NAME_AMD) => {
            return info.write_string(&properties.name);
        }
        (Some(Vendor::Amd), CL_DEVICE_TOPOLOGY_AMD) if pci_address.is_some() => {
            let mut topology = [0; 24];
            topology[0] = TOPOLOGY_TYPE_PCIE_AMD;
            topology[21..].copy_from_slice(&[bus, slot, function].map(|part| part as u8));
            return info.write_slice::<u8>(&topology);
        }
        (Some(Vendor::Amd), CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD) => {
            return info.write_value::<usize>(properties.max_work_group_size as usize);
        }
        (Some(Vendor::Amd), CL_DEVICE_WAVEFRONT_WIDTH_AMD) => properties.simd_width,
        (Some(Vendor::Amd), CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD)
            if let Some(count) = vendor.simds_per_compute_unit =>
        {
            count
        }
        (Some(Vendor::Amd), CL_DEVICE_PCIE_ID_AMD) | (Some(Vendor::Intel), CL_DEVICE_ID_INTEL) => {
            vendor.pci_device_id
        }
        _ => return info.reject_query(param_name),
    };
    info.write_value::<cl_uint>(value)
}

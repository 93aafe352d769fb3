//! A device's limits and capabilities, as plain data.

use crate::ImageFormat;
use crate::layout::FormatSupport;
use vulcl_compiler::ir::ImageDim;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    DiscreteGpu,
    IntegratedGpu,
    Cpu,
}

/// The values for `clGetDeviceInfo`. The language features are in [`crate::Device::target`].
#[derive(Clone, Debug)]
pub struct Properties {
    /// The model, as Vulkan names it.
    pub name: String,
    /// Its index among all Vulkan devices, by which `VULCL_DEVICE` selects it.
    pub vulkan_index: usize,
    pub kind: DeviceKind,
    pub vendor: super::VendorInfo,
    /// The Vulkan driver's name and version.
    pub driver: String,
    pub vulkan_version: [u32; 3],
    pub device_uuid: [u8; 16],
    pub driver_uuid: [u8; 16],
    /// The LUID and its node mask.
    pub luid: Option<([u8; 8], u32)>,
    /// Domain, bus, device and function.
    pub pci_address: Option<[u32; 4]>,
    pub compute_units: u32,
    pub max_work_group_size: u32,
    pub max_local_size: [u32; 3],
    /// The preferred multiple of the work-group size.
    pub simd_width: u32,
    pub local_memory_bytes: u64,
    pub global_memory_bytes: u64,
    /// The limit of a `constant` buffer and a program-scope variable too.
    pub max_allocation_bytes: u64,
    /// Whether the host accesses buffers without a copy.
    pub unified_memory: bool,
    /// Whether [`crate::SvmKind::Coarse`] and [`crate::SvmKind::Device`] allocations work.
    pub coarse_grain_svm: bool,
    /// Whether every [`crate::SvmKind`] is supported.
    pub fine_grain_svm: bool,
    pub timer_resolution_ns: u64,
    pub images: Option<ImageLimits>,
    pub external_handles: super::ExternalHandleSupport,
}

impl Properties {
    /// The alignment of every buffer and sub-buffer, in bytes.
    pub const BUFFER_ALIGNMENT: u64 = 128;
    /// The maximum total size of a kernel's arguments.
    pub const MAX_ARGUMENT_BYTES: u64 = 4096;

    pub(crate) fn meets_full_profile(&self) -> bool {
        let images_are_full = |limits: &ImageLimits| {
            limits.max_height_2d >= ImageLimits::FULL_PROFILE_SIDE
                && limits.max_size_3d.min(limits.max_layers) >= 2048
                && limits.max_buffer_pixels >= 65536
        };
        self.local_memory_bytes >= 32 << 10 && self.images.as_ref().is_none_or(images_are_full)
    }
}

/// Sizes are in pixels.
#[derive(Clone, Debug)]
pub struct ImageLimits {
    /// Of 1D and 2D images.
    pub max_width: u32,
    /// No more than the width.
    pub max_height_2d: u32,
    pub max_size_3d: u32,
    pub max_layers: u32,
    pub max_buffer_pixels: u32,
    /// The read-only and the writable image arguments of a kernel.
    pub max_arguments: [u32; 2],
    /// `CL_DEVICE_IMAGE_PITCH_ALIGNMENT` and `CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT`.
    pub buffer_alignment: u32,
    pub(crate) formats: Vec<(ImageFormat, FormatSupport)>,
}

impl ImageLimits {
    pub(crate) const FULL_PROFILE_SIDE: u32 = 16384;

    /// The largest [`crate::ImageShape::size`] of this type of image.
    pub fn max_extent(&self, dim: ImageDim) -> [u64; 3] {
        let (width, height, layers) = (self.max_width, self.max_height_2d, self.max_layers);
        let largest = match dim {
            ImageDim::Buffer => [self.max_buffer_pixels, 1, 1],
            ImageDim::D1 => [width, 1, 1],
            ImageDim::D1Array => [width, layers, 1],
            ImageDim::D2 => [width, height, 1],
            ImageDim::D2Array => [width, height, layers],
            ImageDim::D3 => [self.max_size_3d; 3],
        };
        largest.map(u64::from)
    }

    pub(crate) fn get_format_support(&self, format: ImageFormat) -> FormatSupport {
        let entry = self.formats.iter().find(|entry| entry.0 == format);
        entry.map(|entry| entry.1).unwrap_or_default()
    }
}

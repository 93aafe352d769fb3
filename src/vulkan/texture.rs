//! An image on one device: a Vulkan image in the general layout, or a view of a buffer.

use super::descriptors::TextureView;
use super::formats::{image_usage, supports_linear_tiling, swizzle, vulkan_format};
use super::{AllocationRef, Gpu, MemoryUsage, ResourceAccess, call};
use crate::error::Result;
use crate::host::HostPtr;
use crate::layout::{FormatSupport, ImageShape, Pitches};
use crate::os;
use ash::vk::{self, ImageUsageFlags as Usage};
use vulcl_compiler::ir::ImageDim;

pub(super) const ALL_SUBRESOURCES: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

pub struct Texture {
    gpu: &'static Gpu,
    pub shape: ImageShape,
    pub(super) image: vk::Image,
    // These three are `None` only during construction.
    memory: Option<AllocationRef>,
    view: Option<TextureView>,
    index: Option<u16>,
    mapping: Option<(HostPtr, Pitches)>,
}

/// A region of pixels in Vulkan's terms.
pub(super) struct TextureRegion {
    pub layers: vk::ImageSubresourceLayers,
    pub offset: vk::Offset3D,
    pub extent: vk::Extent3D,
}

/// The offset of the first pixel, and the pitches. The layers of a 1D array are its rows.
///
/// # Safety
/// `image` belongs to `gpu`, and has linear tiling.
pub(super) unsafe fn query_linear_layout(
    gpu: &Gpu,
    image: vk::Image,
    dim: ImageDim,
) -> (u64, Pitches) {
    let first = vk::ImageSubresource::default().aspect_mask(ALL_SUBRESOURCES.aspect_mask);
    // SAFETY: guaranteed by the caller.
    let layout = unsafe { gpu.device.get_image_subresource_layout(image, first) };
    let (row, slice) = match dim {
        ImageDim::D1Array => (layout.array_pitch, 0),
        ImageDim::D2Array => (layout.row_pitch, layout.array_pitch),
        ImageDim::D3 => (layout.row_pitch, layout.depth_pitch),
        _ => (layout.row_pitch, 0),
    };
    (layout.offset, Pitches { row, slice })
}

impl Texture {
    /// [`super::Encoder::initialize_layout`] must precede any other use.
    pub fn new(gpu: &'static Gpu, shape: ImageShape) -> Result<Texture> {
        // A CPU gains nothing from tiling, and its driver copies on one thread.
        let is_linear = gpu.adapter.policy().tunes_for_cpu
            && gpu.adapter.properties.unified_memory
            && supports_linear_tiling(&gpu.adapter.physical, shape.format);
        let (tiling, get_usage): (_, fn(_) -> _) = match is_linear {
            true => (vk::ImageTiling::LINEAR, MemoryUsage::LinearImages),
            false => (vk::ImageTiling::OPTIMAL, MemoryUsage::Images),
        };
        let create_image = |info: vk::ImageCreateInfo| {
            // SAFETY: the format, tiling and sizes are within what the device reports.
            call(|| unsafe { gpu.device.create_image(&info.tiling(tiling), None) })
        };
        let mut texture = Texture::new_with(gpu, shape, create_image, |_, requirements| {
            let usage = get_usage(requirements.memory_type_bits);
            gpu.allocate(usage, requirements.size, requirements.alignment)
        })?;
        texture.mapping = texture.get_allocation().get_host_pointer().map(|start| {
            // SAFETY: only linear images are in mapped memory.
            let (offset, pitches) = unsafe { query_linear_layout(gpu, texture.image, shape.dim) };
            (start.add(offset), pitches)
        });
        Ok(texture)
    }

    /// The host address of the pixel at `origin`, if the image is linear and mapped.
    pub fn get_host_region(&self, [x, y, z]: [u64; 3]) -> Option<(HostPtr, Pitches)> {
        let (start, pitches) = self.mapping?;
        Some((start.add(pitches.get_offset([x * self.shape.format.pixel_bytes(), y, z])), pitches))
    }

    /// The device address and row pitch of a linear 2D image whose offsets fit in 31 bits.
    pub fn get_device_region(&self) -> Option<(u64, u64)> {
        let ((start, pitches), allocation) = (self.mapping?, self.get_allocation());
        let offset = start.address() - allocation.get_mapped_pointer().address();
        (self.shape.dim == ImageDim::D2 && pitches.row * self.shape.size[1] < 1 << 31)
            .then(|| (allocation.get_device_address() + offset, pitches.row))
    }

    pub(super) fn new_with(
        gpu: &'static Gpu,
        shape: ImageShape,
        create_image: impl FnOnce(vk::ImageCreateInfo) -> Result<vk::Image>,
        allocate: impl FnOnce(vk::Image, vk::MemoryRequirements) -> Result<AllocationRef>,
    ) -> Result<Texture> {
        let mut texture = Texture::new_empty(gpu, shape);
        let writable = texture.get_format_support().write;
        let (image_type, view_type) = match shape.dim {
            ImageDim::Buffer | ImageDim::D1 => (vk::ImageType::TYPE_1D, vk::ImageViewType::TYPE_1D),
            ImageDim::D1Array => (vk::ImageType::TYPE_1D, vk::ImageViewType::TYPE_1D_ARRAY),
            ImageDim::D2 => (vk::ImageType::TYPE_2D, vk::ImageViewType::TYPE_2D),
            ImageDim::D2Array => (vk::ImageType::TYPE_2D, vk::ImageViewType::TYPE_2D_ARRAY),
            ImageDim::D3 => (vk::ImageType::TYPE_3D, vk::ImageViewType::TYPE_3D),
        };
        texture.image = create_image(texture.describe_image(image_type, writable))?;
        texture.bind_memory(allocate)?;
        let sampled =
            texture.create_view(view_type, Usage::SAMPLED, swizzle(shape.format.order))?;
        let mut storage = vk::ImageView::null();
        texture.view = Some(TextureView::Image { sampled, storage });
        if writable {
            storage = texture.create_view(view_type, Usage::STORAGE, Default::default())?;
        }
        texture.write_descriptor(TextureView::Image { sampled, storage }, writable)
    }

    /// Whether [`Self::from_buffer`] accepts `allocation`. The start of a new allocation always
    /// qualifies.
    pub fn is_view_aligned(gpu: &Gpu, allocation: &AllocationRef) -> bool {
        allocation
            .offset
            .is_multiple_of(gpu.adapter.physical.core.limits.min_texel_buffer_offset_alignment)
    }

    /// A 1D buffer image of the bytes from `allocation`.
    pub fn from_buffer(
        gpu: &'static Gpu,
        shape: ImageShape,
        allocation: AllocationRef,
    ) -> Result<Texture> {
        assert!(Texture::is_view_aligned(gpu, &allocation));
        let info = vk::BufferViewCreateInfo::default()
            .buffer(allocation.get_buffer())
            .format(vulkan_format(shape.format))
            .offset(allocation.offset)
            .range(shape.size[0] * shape.format.pixel_bytes());
        // SAFETY: the range is aligned and inside the buffer, and the format is a listed one.
        let view = call(|| unsafe { gpu.device.create_buffer_view(&info, None) })?;
        let mut texture = Texture::new_empty(gpu, shape);
        texture.memory = Some(allocation);
        let writable = texture.get_format_support().buffer_write;
        texture.write_descriptor(TextureView::Buffer(view), writable)
    }

    /// Its index in the descriptor arrays.
    pub fn get_descriptor_index(&self) -> u16 {
        self.index.expect("a texture has a descriptor")
    }

    pub fn access_all(&self, writes: bool) -> ResourceAccess {
        self.get_allocation().access_all(writes)
    }

    pub(super) fn get_allocation(&self) -> &AllocationRef {
        self.memory.as_ref().expect("a texture has memory")
    }

    /// Whether Vulkan can copy between it and a buffer region with this start and these `pitches`.
    pub fn can_copy_directly(&self, allocation: &AllocationRef, pitches: Pitches) -> bool {
        (allocation.offset | pitches.row).is_multiple_of(self.shape.format.pixel_bytes())
            && pitches.slice.is_multiple_of(pitches.row)
            && pitches.row < 1 << 31
    }

    pub(super) fn map_region(&self, mut origin: [u64; 3], mut extent: [u64; 3]) -> TextureRegion {
        let mut layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(ALL_SUBRESOURCES.aspect_mask)
            .layer_count(1);
        if matches!(self.shape.dim, ImageDim::D1Array | ImageDim::D2Array) {
            let axis = self.shape.dim.coordinate_count() - 1;
            layers.base_array_layer = std::mem::replace(&mut origin[axis], 0) as u32;
            layers.layer_count = std::mem::replace(&mut extent[axis], 1) as u32;
        }
        let ([x, y, z], [width, height, depth]) =
            (origin.map(|n| n as i32), extent.map(|n| n as u32));
        TextureRegion {
            layers,
            offset: vk::Offset3D { x, y, z },
            extent: vk::Extent3D { width, height, depth },
        }
    }

    fn new_empty(gpu: &'static Gpu, shape: ImageShape) -> Texture {
        let image = vk::Image::null();
        Texture { gpu, shape, image, memory: None, view: None, index: None, mapping: None }
    }

    fn get_format_support(&self) -> FormatSupport {
        let images = self.gpu.adapter.properties.images.as_ref();
        images.map(|images| images.get_format_support(self.shape.format)).unwrap_or_default()
    }

    fn describe_image(
        &self,
        image_type: vk::ImageType,
        writable: bool,
    ) -> vk::ImageCreateInfo<'static> {
        let region = self.map_region([0; 3], self.shape.size);
        vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(vulkan_format(self.shape.format))
            .extent(region.extent)
            .mip_levels(1)
            .array_layers(region.layers.layer_count)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(image_usage(writable))
    }

    fn bind_memory(
        &mut self,
        allocate: impl FnOnce(vk::Image, vk::MemoryRequirements) -> Result<AllocationRef>,
    ) -> Result<()> {
        let device = &self.gpu.device;
        // SAFETY: the image belongs to the device.
        let requirements = unsafe { device.get_image_memory_requirements(self.image) };
        let allocation = self.memory.insert(allocate(self.image, requirements)?);
        // SAFETY: the memory meets the image's requirements.
        call(|| unsafe {
            device.bind_image_memory(self.image, allocation.get_memory(), allocation.offset)
        })
    }

    fn create_view(
        &self,
        view_type: vk::ImageViewType,
        usage: Usage,
        components: vk::ComponentMapping,
    ) -> Result<vk::ImageView> {
        let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
        let info = vk::ImageViewCreateInfo::default()
            .image(self.image)
            .view_type(view_type)
            .format(vulkan_format(self.shape.format))
            .components(components)
            .subresource_range(ALL_SUBRESOURCES)
            .push_next(&mut usage);
        // SAFETY: the image is bound, and the view has its type and format and one of its usages.
        call(|| unsafe { self.gpu.device.create_image_view(&info, None) })
    }

    fn write_descriptor(mut self, view: TextureView, writable: bool) -> Result<Texture> {
        self.view = Some(view);
        self.index = Some(self.gpu.get_descriptors()?.insert(view, writable)?);
        Ok(self)
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        if !os::is_running() {
            return;
        }
        let device = &self.gpu.device;
        // SAFETY: no pending command uses the texture. Null handles are allowed.
        unsafe {
            match self.view {
                Some(TextureView::Image { sampled, storage }) => {
                    device.destroy_image_view(sampled, None);
                    device.destroy_image_view(storage, None);
                }
                Some(TextureView::Buffer(view)) => device.destroy_buffer_view(view, None),
                None => {}
            }
            device.destroy_image(self.image, None);
        }
        if let Some(index) = self.index
            && let Ok(descriptors) = self.gpu.get_descriptors()
        {
            descriptors.remove(index);
        }
    }
}

//! The one descriptor set, through which kernels access all images and samplers.
//!
//! An image has the same index in each array that holds it. Without descriptor indexing there is no
//! set, and the index names a view for [`super::image_sets`].

use super::gpu::create_pipeline_layout;
use super::physical::Physical;
use super::{DeviceKind, Gpu, call};
use crate::error::{Error, Result};
use ash::vk::{self, DescriptorType as Type};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use vulcl_compiler::ir::binding;

/// A sampler's index is its normalized and addressing bits, plus 16 for the linear filter.
const SAMPLER_COUNT: u32 = 26;
const IMAGE_ARRAYS: [(u32, Type); 4] = [
    (binding::SAMPLED_IMAGES, Type::SAMPLED_IMAGE),
    (binding::STORAGE_IMAGES, Type::STORAGE_IMAGE),
    (binding::UNIFORM_TEXEL_BUFFERS, Type::UNIFORM_TEXEL_BUFFER),
    (binding::STORAGE_TEXEL_BUFFERS, Type::STORAGE_TEXEL_BUFFER),
];

pub struct Descriptors {
    gpu: &'static Gpu,
    samplers: Vec<vk::Sampler>,
    set_layout: vk::DescriptorSetLayout,
    pool: vk::DescriptorPool,
    pub layout: vk::PipelineLayout,
    pub set: vk::DescriptorSet,
    /// The unused indices. The lock also guards updates of the set.
    free_indices: Mutex<Vec<u16>>,
    capacity: u32,
    /// By index, on a device without descriptor indexing.
    views: Mutex<FxHashMap<u16, TextureView>>,
}

#[derive(Clone, Copy)]
pub enum TextureView {
    /// Only a sampled view may reorder channels. `storage` is null where the format has none.
    Image {
        sampled: vk::ImageView,
        storage: vk::ImageView,
    },
    Buffer(vk::BufferView),
}

impl Descriptors {
    pub fn new(gpu: &'static Gpu) -> Result<Descriptors> {
        let (samplers, set_layout, pool, layout, set, free_indices, views) = Default::default();
        let mut this = Descriptors {
            gpu,
            samplers,
            set_layout,
            pool,
            layout,
            set,
            free_indices,
            capacity: 1 << 16,
            views,
        };
        if gpu.adapter.target().features.descriptor_indexing {
            for index in 0..SAMPLER_COUNT {
                this.samplers.push(create_sampler(gpu, index)?);
            }
            gpu.ensure_address_space(0)?;
            this.capacity = this.create_set_layout()?;
            this.layout = create_pipeline_layout(&gpu.device, gpu.adapter, &[this.set_layout])?;
            this.allocate_set(this.capacity)?;
        }
        this.free_indices.get_mut().extend((0..this.capacity).rev().map(|index| index as u16));
        Ok(this)
    }

    /// Returns its capacity in images. A driver may reject a large layout within its limits.
    fn create_set_layout(&mut self) -> Result<u32> {
        use vk::DescriptorBindingFlags as Flags;
        let flags = [Flags::UPDATE_AFTER_BIND
            | Flags::UPDATE_UNUSED_WHILE_PENDING
            | Flags::PARTIALLY_BOUND; IMAGE_ARRAYS.len() + 1];
        let (device, mut capacity) =
            (&self.gpu.device, get_max_image_count(&self.gpu.adapter.physical));
        while capacity > 0 {
            let bindings = describe_bindings(capacity, &self.samplers);
            let mut flags =
                vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
            let info = vk::DescriptorSetLayoutCreateInfo::default()
                .flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
                .bindings(&bindings)
                .push_next(&mut flags);
            let mut support = vk::DescriptorSetLayoutSupport::default();
            // SAFETY: a device with images has these binding flags enabled.
            unsafe { device.get_descriptor_set_layout_support(&info, &mut support) };
            if support.supported == vk::TRUE {
                // SAFETY: the device supports it.
                self.set_layout =
                    call(|| unsafe { device.create_descriptor_set_layout(&info, None) })?;
                return Ok(capacity);
            }
            capacity /= 2;
        }
        Err(Error::OutOfResources(
            "the device supports no descriptor set layout with images".into(),
        ))
    }

    fn allocate_set(&mut self, capacity: u32) -> Result<()> {
        let size = |binding: &vk::DescriptorSetLayoutBinding| vk::DescriptorPoolSize {
            ty: binding.descriptor_type,
            descriptor_count: binding.descriptor_count,
        };
        let sizes: Vec<_> = describe_bindings(capacity, &self.samplers).iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default()
            .flags(vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)
            .max_sets(1)
            .pool_sizes(&sizes);
        let (device, layouts) = (&self.gpu.device, [self.set_layout]);
        // SAFETY: `info` is complete.
        self.pool = call(|| unsafe { device.create_descriptor_pool(&info, None) })?;
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.pool)
            .set_layouts(&layouts);
        // SAFETY: the pool was sized for this layout, and no other thread has it.
        self.set = call(|| unsafe { device.allocate_descriptor_sets(&info) })?[0];
        Ok(())
    }

    /// Adds a view for reading, and if `writable` for writing, and returns its index.
    pub fn insert(&self, view: TextureView, writable: bool) -> Result<u16> {
        let mut free_indices = self.free_indices.lock();
        let index = free_indices.pop().ok_or_else(|| {
            Error::OutOfResources(format!(
                "all {} image descriptors of the device are in use",
                self.capacity
            ))
        })?;
        if self.set == vk::DescriptorSet::null() {
            self.views.lock().insert(index, view);
            return Ok(index);
        }
        let arrays = if let TextureView::Image { .. } = view {
            &IMAGE_ARRAYS[..2]
        } else {
            &IMAGE_ARRAYS[2..]
        };
        for &(binding, ty) in &arrays[..1 + usize::from(writable)] {
            // SAFETY: the set is locked, and no pending command uses a free index.
            unsafe { write_descriptor(self.gpu, self.set, [binding, index.into()], ty, view) };
        }
        Ok(index)
    }

    /// The view of a live texture, on a device without descriptor indexing.
    pub fn get_view(&self, index: u16) -> TextureView {
        self.views.lock()[&index]
    }

    pub fn remove(&self, index: u16) {
        self.free_indices.lock().push(index);
    }
}

pub fn get_descriptor_type(array: u32) -> Type {
    IMAGE_ARRAYS
        .iter()
        .find(|entry| entry.0 == array)
        .expect("IMAGE_ARRAYS lists every image binding")
        .1
}

/// # Safety
/// No other thread may access `set`, and no pending command may use the descriptor.
pub unsafe fn write_descriptor(
    gpu: &Gpu,
    set: vk::DescriptorSet,
    [binding, element]: [u32; 2],
    ty: Type,
    view: TextureView,
) {
    let (images, buffers);
    let write = vk::WriteDescriptorSet::default()
        .dst_set(set)
        .dst_binding(binding)
        .dst_array_element(element)
        .descriptor_type(ty);
    let write = match view {
        TextureView::Image { sampled, storage } => {
            let view = if ty == Type::SAMPLED_IMAGE { sampled } else { storage };
            images = [vk::DescriptorImageInfo::default()
                .image_view(view)
                .image_layout(vk::ImageLayout::GENERAL)];
            write.image_info(&images)
        }
        TextureView::Buffer(view) => {
            buffers = [view];
            write.texel_buffer_view(&buffers)
        }
    };
    // SAFETY: by the caller's contract.
    unsafe { gpu.device.update_descriptor_sets(&[write], &[]) };
}

fn create_sampler(gpu: &Gpu, index: u32) -> Result<vk::Sampler> {
    use vk::SamplerAddressMode as Mode;
    let normalized = index & 1 != 0;
    let filter = if index & 16 != 0 { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
    let mode = match index & 14 {
        4 => Mode::CLAMP_TO_BORDER,
        6 if normalized => Mode::REPEAT,
        8 if normalized => Mode::MIRRORED_REPEAT,
        _ => Mode::CLAMP_TO_EDGE,
    };
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .address_mode_u(mode)
        .address_mode_v(mode)
        .address_mode_w(mode)
        .border_color(vk::BorderColor::FLOAT_TRANSPARENT_BLACK)
        .unnormalized_coordinates(!normalized);
    // SAFETY: an unnormalized sampler clamps, and has one filter and no mipmaps.
    call(|| unsafe { gpu.device.create_sampler(&info, None) })
}

/// The maximum number of images that the device's limits allow. Each counts in two arrays of either kind.
fn get_max_image_count(device: &Physical) -> u32 {
    // An index has 16 bits. A CPU pays for descriptors in host memory.
    let max_count = if device.kind() == DeviceKind::Cpu { 1 << 14 } else { 1 << 16 };
    let v12 = &device.v12;
    let per_type_limits = [
        v12.max_per_stage_descriptor_update_after_bind_sampled_images,
        v12.max_per_stage_descriptor_update_after_bind_storage_images,
        v12.max_descriptor_set_update_after_bind_sampled_images,
        v12.max_descriptor_set_update_after_bind_storage_images,
    ];
    let total_limit = v12
        .max_per_stage_update_after_bind_resources
        .min(v12.max_update_after_bind_descriptors_in_all_pools);
    per_type_limits
        .into_iter()
        .fold(max_count.min(total_limit.saturating_sub(SAMPLER_COUNT) / 4), |count, limit| {
            count.min(limit / 2)
        })
}

fn describe_bindings(
    capacity: u32,
    samplers: &[vk::Sampler],
) -> Vec<vk::DescriptorSetLayoutBinding<'_>> {
    let array = |(binding, ty)| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(binding)
            .descriptor_type(ty)
            .descriptor_count(capacity)
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
    };
    let samplers = array((binding::SAMPLERS, Type::SAMPLER)).immutable_samplers(samplers);
    let mut bindings: Vec<_> = IMAGE_ARRAYS.map(array).into_iter().chain([samplers]).collect();
    // Turnip crashes on bindings that are not in ascending order.
    bindings.sort_by_key(|binding| binding.binding);
    bindings
}

/// It is dropped only if its construction fails.
impl Drop for Descriptors {
    fn drop(&mut self) {
        let device = &self.gpu.device;
        // SAFETY: nothing has used them. Null handles are allowed.
        unsafe {
            device.destroy_descriptor_pool(self.pool, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
            self.samplers.iter().for_each(|&sampler| device.destroy_sampler(sampler, None));
        }
    }
}

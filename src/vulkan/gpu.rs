//! The logical device.

use super::descriptors::Descriptors;
use super::heap::Heap;
use super::import_probe::ImportProbe;
use super::queue::{QueueAssignment, assign_queues};
use super::{Adapter, DeviceKind, MemoryUsage, call};
use crate::error::Result;
use crate::os::UnusedAddressRange;
use ash::vk;
use once_cell::sync::OnceCell;
use parking_lot::{Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// It is never destroyed.
pub struct Gpu {
    pub adapter: &'static Adapter,
    /// One for each timeline. The first is a compute queue.
    pub queue_assignments: Vec<QueueAssignment>,
    pub(super) device: ash::Device,
    pub(super) heap: Heap,
    pub(super) import_probe: ImportProbe,
    /// The layout of pipelines that use no images.
    pub(super) plain_layout: vk::PipelineLayout,
    /// By family and index in the family.
    queues: BTreeMap<(u32, u32), Mutex<vk::Queue>>,
    descriptors: OnceCell<Descriptors>,
    svm_address_offset: OnceCell<u64>,
    is_lost: AtomicBool,
}

impl Gpu {
    pub fn open(adapter: &'static Adapter) -> Result<Gpu> {
        let (physical, selection) = (&adapter.physical, &adapter.selection);
        let queue_assignments = assign_queues(adapter);
        let queue_counts: BTreeMap<u32, u32> = queue_assignments
            .iter()
            .map(|queue| (queue.family, queue.index_in_family + 1))
            .collect();
        let priorities = vec![1.0; queue_assignments.len()];
        let describe_family = |(&family, &count): (&u32, &u32)| {
            vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&priorities[..count as usize])
        };
        let queue_infos: Vec<_> = queue_counts.iter().map(describe_family).collect();
        let extensions: Vec<_> = selection.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut features = selection.features;
        let mut features = features.chain(|name| selection.extensions.contains(&name));
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queue_infos)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: `info` requests only what the device supports.
        let device =
            call(|| unsafe { physical.instance.create_device(physical.handle, &info, None) })?;

        let plain_layout = create_pipeline_layout(&device, adapter, &[])
            // SAFETY: the device has no child objects.
            .inspect_err(|_| unsafe { device.destroy_device(None) })?;
        let get_queue = |&QueueAssignment { family, index_in_family, .. }| {
            // SAFETY: the device was created with this queue.
            let queue = unsafe { device.get_device_queue(family, index_in_family) };
            ((family, index_in_family), Mutex::new(queue))
        };
        Ok(Gpu {
            adapter,
            queues: queue_assignments.iter().map(get_queue).collect(),
            queue_assignments,
            plain_layout,
            device,
            heap: Heap::default(),
            import_probe: ImportProbe::default(),
            descriptors: OnceCell::new(),
            svm_address_offset: OnceCell::new(),
            is_lost: AtomicBool::new(false),
        })
    }

    pub(super) fn lock_queue(&self, queue: QueueAssignment) -> MutexGuard<'_, vk::Queue> {
        self.queues[&(queue.family, queue.index_in_family)].lock()
    }

    /// The distinct families of the queues. Buffers are shared among them.
    pub(super) fn list_queue_families(&self) -> Vec<u32> {
        let mut families: Vec<_> = self.queues.keys().map(|&(family, _)| family).collect();
        families.dedup();
        families
    }

    pub(super) fn get_descriptors(&'static self) -> Result<&'static Descriptors> {
        self.descriptors.get_or_try_init(|| Descriptors::new(self))
    }

    /// The value that is added to a device address to form the pointer that applications see.
    ///
    /// It moves device addresses into an unused range of the host address space, so that an SVM
    /// allocation can be mapped at the address that kernels use.
    pub fn get_svm_address_offset(&'static self) -> Result<u64> {
        let Some(UnusedAddressRange { start, window_bytes }) =
            self.adapter.policy().svm_address_range
        else {
            return Ok(0);
        };
        let device_index = self.adapter.properties.vulkan_index as u64;
        let range_start = start + 4 * window_bytes * device_index;
        let compute_offset = || {
            let sample = self.allocate(MemoryUsage::Host, 1, 1)?;
            let address = sample.get_device_address();
            let is_host_address = self.adapter.properties.kind == DeviceKind::Cpu
                && sample.get_mapped_pointer().address() == address;
            Ok(match is_host_address {
                true if !self.adapter.properties.unified_memory => range_start.wrapping_neg(),
                true => 0,
                false => range_start.wrapping_sub(address / window_bytes * window_bytes),
            })
        };
        self.svm_address_offset.get_or_try_init(compute_offset).copied()
    }

    /// Returns when the lost device no longer uses any object.
    pub fn mark_lost(&self) {
        for queue in self.queues.values() {
            let queue = queue.lock();
            // SAFETY: the queue is locked.
            let _ = unsafe { self.device.queue_wait_idle(*queue) };
        }
        self.is_lost.store(true, Relaxed);
    }

    pub(super) fn is_lost(&self) -> bool {
        self.is_lost.load(Relaxed)
    }
}

pub(super) fn create_pipeline_layout(
    device: &ash::Device,
    adapter: &Adapter,
    set_layouts: &[vk::DescriptorSetLayout],
) -> Result<vk::PipelineLayout> {
    let ranges = [vk::PushConstantRange::default()
        .stage_flags(vk::ShaderStageFlags::COMPUTE)
        .size(adapter.target().features.push_constant_bytes)];
    let info = vk::PipelineLayoutCreateInfo::default()
        .set_layouts(set_layouts)
        .push_constant_ranges(&ranges);
    // SAFETY: the set layouts belong to the device.
    call(|| unsafe { device.create_pipeline_layout(&info, None) })
}

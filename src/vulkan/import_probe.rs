//! Tries a memory import on a spare logical device, for `FAILED_IMPORT_BREAKS_DEVICE`.

use super::{Adapter, call};
use crate::error::Result;
use crate::os;
use ash::vk;
use parking_lot::Mutex;
use std::os::fd::BorrowedFd;

/// The spare device exists from the first import until one fails.
#[derive(Default)]
pub(super) struct ImportProbe(Mutex<Option<ash::Device>>);

impl ImportProbe {
    pub fn check_import(
        &self,
        adapter: &Adapter,
        (handle_type, fd): (vk::ExternalMemoryHandleTypeFlags, BorrowedFd),
        info: vk::MemoryAllocateInfo,
    ) -> Result<()> {
        let mut spare_device = self.0.lock();
        os::transfer_fd_duplicate(fd, |fd| {
            let device = spare_device.take().map_or_else(|| create_device(adapter), Ok)?;
            let mut import = vk::ImportMemoryFdInfoKHR::default().handle_type(handle_type).fd(fd);
            // SAFETY: Vulkan validates the descriptor, and the device has no other child object.
            unsafe {
                let memory = call(|| device.allocate_memory(&info.push_next(&mut import), None))
                    .inspect_err(|_| device.destroy_device(None))?;
                device.free_memory(memory, None);
            }
            *spare_device = Some(device);
            Ok(())
        })
    }
}

fn create_device(adapter: &Adapter) -> Result<ash::Device> {
    log::debug!("opening a spare device to try imports");
    let physical = &adapter.physical;
    let extensions = Vec::from_iter(physical.list_external_handle_extensions().map(|e| e.as_ptr()));
    let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(adapter.queue_family);
    let queues = [queue.queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions);
    // SAFETY: `info` requests only what the device supports.
    call(|| unsafe { physical.instance.create_device(physical.handle, &info, None) })
}

//! Behavior that must not depend on Vulkan's limits. The `limits` configuration minimizes them.

use crate::images::UINT_FORMAT;
use crate::support::*;

#[test]
fn max_allocation_size_is_proportional_to_global_memory() -> Result {
    let device = Session::new()?.device;
    let [largest, all] = [CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE];
    assert!(device.get_info::<u64>(largest)? >= (device.get_info::<u64>(all)? / 4).min(1 << 30));
    Ok(())
}

#[test]
fn host_backed_buffer_count_can_exceed_vulkan_allocation_limit() -> Result {
    let (s, mut values) = (Session::new()?, vec![0u128; 4200]);
    // SAFETY: the queue is finished, and the buffers are released, before the values are dropped.
    let wrap = |value: &mut u128| unsafe {
        s.context.create_buffer_with(
            CL_MEM_USE_HOST_PTR,
            4,
            std::ptr::from_mut(value).cast::<u32>(),
        )
    };
    let mut buffers = values.iter_mut().map(wrap).collect::<Result<Vec<_>>>()?;
    buffers.push(s.context.create_buffer::<u32>(10 << 20)?);
    for index in [0, 4199, 4200] {
        let mut actual = [0; 4];
        s.queue.write_buffer(&buffers[index], 0, &[1; 4])?;
        s.queue.launch_kernel(&create_add_kernel(&s.context, &buffers[index], 2)?, 3)?;
        s.queue.read_buffer_into(&buffers[index], 0, &mut actual)?;
        assert_eq!(actual, [3, 3, 3, 1]);
    }
    s.queue.finish()
}

/// Doubles two pixels through two images on the buffer, between commands on the buffer itself.
fn double_through_images(s: &Session, buffer: &Buffer<u32>) -> Result {
    let source = "kernel void k(read_only image1d_buffer_t from, write_only image1d_buffer_t to) {
        write_imageui(to, get_global_id(0) + 2, 2 * read_imageui(from, get_global_id(0)));
    }";
    let shape = ImageShape { kind: CL_MEM_OBJECT_IMAGE1D_BUFFER, region: [4, 1, 1] };
    let descriptor = &cl_image_desc { buffer: buffer.raw(), ..shape.to_descriptor() };
    let image =
        || create!(Memory: clCreateImage, s.context.raw(), 0, UINT_FORMAT, descriptor, NULL);
    let (kernel, from, to) = (s.build_kernel(source, "k")?, image()?, image()?);
    kernel.set_arguments(&[&from, &to])?;
    s.queue.write_buffer(buffer, 0, &[1, 2, 0, 0, 9])?;
    s.queue.launch_kernel(&kernel, 2)?;
    assert_eq!(s.queue.read_buffer(buffer)?, [1, 2, 2, 4, 9]);
    Ok(())
}

#[test]
fn buffer_image_supports_any_buffer_alignment() -> Result {
    let s = require_images!();
    let start = s.device.get_info::<u32>(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 32;
    double_through_images(
        &s,
        &s.context.create_buffer::<u32>(1024)?.create_sub_buffer(0, start..start + 5)?,
    )?;
    // SAFETY: the allocation is large enough, and lives as long as the context.
    let svm_offset = unsafe {
        let shared = clSVMAlloc(s.context.raw(), 0, 64, 0).cast::<u32>();
        s.context.create_buffer_with(CL_MEM_USE_HOST_PTR, 5, shared.add(1))?
    };
    double_through_images(&s, &svm_offset)
}

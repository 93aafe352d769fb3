//! `cl_khr_external_memory`. Each test runs in a subprocess, which owns a second Vulkan device.

use super::vulkan::{ExportedMemory, VulkanExporter};
use super::{NO_CLOCK_HOLD, check_no_fd_leak};
use crate::support::*;
use ash::vk::ExternalMemoryHandleTypeFlags as HandleType;
use std::os::fd::AsRawFd;

const OPAQUE_FD: u64 = ext::CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR as u64;
const DMA_BUF: u64 = ext::CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR as u64;
const LENGTH: usize = 1 << 14;

fn import_buffer(context: &Context, properties: &[u64], flags: u64) -> Result<Memory> {
    let properties = [properties, &[0]].concat();
    create!(Memory: clCreateBufferWithProperties, context.raw(), properties.as_ptr(), flags, 4 * LENGTH, NULL)
}

/// Launches `kernel` between an acquire and a release of `memory`, and waits.
fn launch_acquired(
    queue: &Queue,
    memory: &Memory,
    kernel: &Kernel,
    range: impl Into<NdRange>,
) -> Result {
    enqueue!(
        queue,
        [],
        get_extension!(clEnqueueAcquireExternalMemObjectsKHR_t),
        1,
        &[memory.raw()]
    )?;
    queue.launch_kernel(kernel, range)?;
    enqueue!(
        queue,
        [],
        get_extension!(clEnqueueReleaseExternalMemObjectsKHR_t),
        1,
        &[memory.raw()]
    )?
    .wait()
}

/// Alternates writes through the exporter's mapping with kernels on each device.
fn check_shared_buffer(handle_type: u64, ExportedMemory { fd, words }: ExportedMemory) -> Result {
    let devices = Platform::find_under_test()?.get_devices()?;
    let uuid = devices[0].get_info_list::<u8>(ext::CL_DEVICE_UUID)?;
    let is_same_device =
        |device: &Device| device.get_info_list::<u8>(ext::CL_DEVICE_UUID).unwrap() == uuid;
    let devices = Vec::from_iter(devices.into_iter().filter(is_same_device));
    let context = Context::new(&devices)?;
    let memory = import_buffer(&context, &[handle_type, fd as u64], 0)?;
    let kernel = context.build_program(ADD_SOURCE, "")?.create_kernel("add")?;
    kernel.set_arguments(&[&memory, &5u32])?;
    for (round, &device) in (0..3).zip(devices.iter().cycle()) {
        let queue = context.create_queue(device, 0)?;

        words.fill(round);
        launch_acquired(&queue, &memory, &kernel, LENGTH)?;
        assert!(words[..LENGTH].iter().all(|&word| word == round + 5), "round {round}");
        let mut actual = 0u32;
        enqueue!(queue, [], clEnqueueReadBuffer, memory.raw(), 1, 0, 4, &raw mut actual)?;
        assert_eq!(actual, round + 5, "after the release");
    }
    Ok(())
}

#[test]
fn opaque_fd_buffer_aliases_vulkan_memory() {
    let subprocess = Subprocess::new(|| {
        let exporter = VulkanExporter::new(Session::new()?.device)?;
        check_shared_buffer(
            OPAQUE_FD,
            exporter.export_buffer(4 * LENGTH as u64, HandleType::OPAQUE_FD).unwrap(),
        )
    });
    subprocess.run(&[]);
}

/// Lavapipe imports a dma-buf by mapping it, so it accepts a memory file where none can be
/// allocated.
fn create_mapped_memory_file() -> ExportedMemory {
    // SAFETY: the file has the size of the mapping, which is never unmapped.
    unsafe {
        let fd = libc::memfd_create(c"dma-buf".as_ptr(), 0);
        libc::ftruncate(fd, 4 * LENGTH as i64);
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let mapping =
            libc::mmap(std::ptr::null_mut(), 4 * LENGTH, protection, libc::MAP_SHARED, fd, 0);
        ExportedMemory { fd, words: std::slice::from_raw_parts_mut(mapping.cast(), LENGTH) }
    }
}

#[test]
fn dma_buf_is_imported_if_and_only_if_advertised() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        if !s.device.supports("cl_khr_external_memory_dma_buf")? {
            assert_eq!(import_buffer(&s.context, &[DMA_BUF, 0], 0).code(), CL_INVALID_DEVICE);
            return Ok(());
        }
        let exported = VulkanExporter::new(s.device)?
            .export_buffer(4 * LENGTH as u64, HandleType::DMA_BUF_EXT);
        check_shared_buffer(DMA_BUF, exported.unwrap_or_else(create_mapped_memory_file))
    });
    subprocess.run(&[]);
}

#[test]
fn linear_image_aliases_vulkan_memory() {
    let subprocess = Subprocess::new(|| {
        let s = require_images!();
        let (exporter, shape) = (VulkanExporter::new(s.device)?, ImageShape::new_2d(19, 5));
        let kernel = s.build_kernel(
            "kernel void k(write_only image2d_t image) {
                int x = get_global_id(0), y = get_global_id(1);
                if (x != y) write_imageui(image, (int2)(x, y), 100 * y + x);
            }",
            "k",
        )?;
        // No linear Vulkan image has the last pitch, so kernels use a copy of that image.
        for pitch_factor in [0, 1, 2] {
            let (ExportedMemory { fd, words }, pitch) =
                exporter.export_image(19, 5 * pitch_factor.max(1) as u32);
            eprintln!("factor {pitch_factor}");
            words.fill(7);
            let descriptor =
                &cl_image_desc { image_row_pitch: pitch_factor * pitch, ..shape.to_descriptor() };
            let (context, format) = (s.context.raw(), crate::images::UINT_FORMAT);
            let properties = &[OPAQUE_FD, fd as u64, 0];
            let image = create!(Memory: clCreateImageWithProperties, context, properties, 0, format, descriptor, NULL)?;
            kernel.set_argument(0, &image)?;
            launch_acquired(&s.queue, &image, &kernel, [19, 5])?;
            for (y, row) in words.chunks(pitch_factor.max(1) * pitch / 4).take(5).enumerate() {
                let expected =
                    Vec::from_iter((0..19).map(|x| if x == y { 7 } else { (100 * y + x) as u32 }));
                assert_eq!(row[..19], expected, "row {y} with pitch factor {pitch_factor}");
            }
        }
        Ok(())
    });
    let log = subprocess.run(&[("VULCL_LOG", "debug")]);
    assert!(!log.split("factor 2").next().unwrap().contains("kernels use a copy"), "{log}");
}

#[test]
fn invalid_imports_fail_and_no_descriptor_leaks() {
    let subprocess = Subprocess::new(|| {
        const DEVICE_LIST: u64 = ext::CL_MEM_DEVICE_HANDLE_LIST_KHR;
        let s = Session::new()?;
        let exporter = VulkanExporter::new(s.device)?;
        let fd = exporter.export_buffer(4 * LENGTH as u64, HandleType::OPAQUE_FD).unwrap().fd;
        let (file, pipe) = (std::fs::File::open("/dev/null").unwrap(), std::io::pipe().unwrap());
        let device = s.device.raw() as u64;
        let [valid, file, pipe] = [fd, file.as_raw_fd(), pipe.0.as_raw_fd()].map(|fd| fd as u64);
        let cases: [(&[u64], u64, i32); 8] = [
            (&[OPAQUE_FD, -64i64 as u64], 0, CL_INVALID_VALUE),
            (&[OPAQUE_FD, 1 << 20], 0, CL_INVALID_VALUE),
            (&[OPAQUE_FD, file], 0, CL_INVALID_VALUE),
            (&[OPAQUE_FD, pipe], 0, CL_INVALID_VALUE),
            (&[OPAQUE_FD, valid], CL_MEM_ALLOC_HOST_PTR, CL_INVALID_VALUE),
            (&[OPAQUE_FD, valid, DMA_BUF, valid], 0, CL_INVALID_PROPERTY),
            (&[DEVICE_LIST, device, 0], 0, CL_INVALID_PROPERTY),
            (&[DEVICE_LIST, device, 8, 0, OPAQUE_FD, valid], 0, CL_INVALID_DEVICE),
        ];
        let acquire = get_extension!(clEnqueueAcquireExternalMemObjectsKHR_t);
        let ordinary = s.context.create_buffer::<u8>(1)?;
        assert_eq!(
            enqueue!(s.queue, [], acquire, 1, &[ordinary.raw()]).code(),
            CL_INVALID_MEM_OBJECT
        );
        enqueue!(s.queue, [], acquire, 0, NULL)?.wait()?;
        check_no_fd_leak(|| {
            for (properties, flags, expected) in cases {
                assert_eq!(
                    import_buffer(&s.context, properties, flags).code(),
                    expected,
                    "{properties:x?}"
                );
            }
            // SAFETY: `fd` is still open, since no import of it has succeeded.
            let duplicate = unsafe { libc::dup(fd) } as u64;
            import_buffer(&s.context, &[DEVICE_LIST, device, 0, OPAQUE_FD, duplicate], 0).map(drop)
        })
    });
    subprocess.run(&[NO_CLOCK_HOLD]);
    let log = subprocess.run(&[NO_CLOCK_HOLD, ("VULCL_FORCE", "discrete"), ("VULCL_LOG", "debug")]);
    assert!(log.matches("opening a spare device").count() > 1, "a failed import closes it: {log}");
}

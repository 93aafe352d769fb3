//! The platform, its devices, contexts of several devices, and the settings.

use crate::support::*;
use std::path::Path;

#[test]
fn dispatch_table_has_no_null_entry() -> Result {
    const SLOTS: usize = size_of::<ext::cl_icd::cl_icd_dispatch>() / size_of::<usize>();
    // SAFETY: every handle starts with a pointer to the table.
    let table = unsafe { **Platform::find_under_test()?.raw().cast::<*const [usize; SLOTS]>() };
    assert_eq!(table.iter().position(|&slot| slot == 0), None);
    Ok(())
}

#[test]
fn devices_support_all_platform_extensions() -> Result {
    let platform = Platform::find_under_test()?;

    for device in platform.get_devices()? {
        for extension in platform.get_info_string(CL_PLATFORM_EXTENSIONS)?.split(' ') {
            assert!(device.supports(extension)?, "{extension}");
        }

        assert_eq!(device.get_info_list::<u8>(ext::CL_DEVICE_UUID)?.len(), 16);
    }

    assert!(
        platform.get_info_string(CL_PLATFORM_EXTENSIONS)?.contains("cl_khr_byte_addressable_store")
    );
    Ok(())
}

/// With only one device, both queues use it.
#[test]
fn buffers_and_images_migrate_between_devices() -> Result {
    let devices = Platform::find_under_test()?.get_devices()?;
    let context = Context::new(&devices)?;
    let queues = [
        context.create_queue(devices[0], 0)?,
        context.create_queue(devices[devices.len() - 1], 0)?,
    ];
    let (buffer, shape) = (context.create_buffer_from(&[0u32; 64])?, ImageShape::new_2d(8, 8));
    let half = buffer.create_sub_buffer(0, 32..64)?;
    let kernels = [
        (create_add_kernel(&context, &buffer, 1)?, 64),
        (create_add_kernel(&context, &half, 10)?, 32),
    ];
    let mut last = queues[0].enqueue_marker(&[])?;
    for iteration in 0..6 {
        let (kernel, items) = &kernels[iteration % 2];
        last = queues[iteration % 2].launch_kernel_after(&[&last], kernel, *items)?;
    }
    let (raw, expected) = (buffer.raw(), [[3; 32], [33; 32]].concat());
    let moved = enqueue!(queues[0], [&last], clEnqueueMigrateMemObjects, 1, &[raw], 0)?;
    assert_eq!(queues[0].read_buffer(&buffer)?, expected);

    require_images!();
    let image = context.create_image(0, (CL_R, CL_UNSIGNED_INT32), shape)?;
    let copy = clEnqueueCopyBufferToImage;
    enqueue!(queues[0], [&moved], copy, raw, image.raw(), 0, ORIGIN, &shape.region)?.wait()?;
    assert_eq!(queues[1].read_image::<u32>(&image, shape.region)?, expected);
    Ok(())
}

#[test]
fn objects_retain_their_context() -> Result {
    let (s, reports) = (Session::new()?, CallbackRecorder::new());
    let (buffer, callback) =
        (s.context.create_buffer::<u8>(1)?, Some(record_callback as unsafe extern "C" fn(_, _)));
    call!(clSetContextDestructorCallback, s.context.raw(), callback, reports.create_user_data(1))?;
    drop(s);
    let context: usize = buffer.get_info(CL_MEM_CONTEXT)?;
    assert_eq!(get_info!(u32, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES)?, [1]);
    assert!(reports.is_empty());
    drop(buffer);
    assert_eq!(reports.receive_value(), 1);
    Ok(())
}

#[test]
fn errors_are_logged_only_when_enabled() {
    let subprocess = Subprocess::new(|| {
        let kernel = Session::new()?.build_kernel("kernel void k(short n) {}", "k")?;
        assert_eq!(kernel.set_argument(0, &0u64).code(), CL_INVALID_ARG_SIZE);
        Ok(())
    });
    let line = "clSetKernelArg: CL_INVALID_ARG_SIZE: arg_size is 8, but argument 0 (short n)";
    assert!(subprocess.run(&[("VULCL_LOG", "1")]).contains(line));
    assert_eq!(subprocess.run(&[("VULCL_LOG", "")]), "");
}

#[test]
fn settings_select_device_and_override_its_type() -> Result {
    let subprocess = Subprocess::new(|| {
        for device in Platform::find_under_test()?.get_devices()? {
            assert_eq!(device.get_info::<u64>(CL_DEVICE_TYPE)?, CL_DEVICE_TYPE_GPU);
            eprintln!("{}", device.get_info_string(CL_DEVICE_NAME)?);
        }
        Ok(())
    });
    let name = Platform::find_under_test()?
        .get_devices()?
        .last()
        .unwrap()
        .get_info_string(CL_DEVICE_NAME)?;
    let listed = subprocess.run(&[("VULCL_DEVICE", &name), ("VULCL_DEVICE_TYPE", "gpu")]);
    assert!(!listed.is_empty() && listed.lines().all(|line| line == name), "{listed}");
    Ok(())
}

#[test]
fn missing_device_is_explained_in_one_line() {
    let subprocess = Subprocess::new(|| {
        let platform = Platform::find_under_test()?;
        assert_eq!(
            [platform.get_devices().code(), platform.get_devices().code()],
            [CL_DEVICE_NOT_FOUND; 2]
        );
        Ok(())
    });
    let stderr = subprocess.run(&[("VULCL_DEVICE", "no such device")]);
    assert!(stderr.starts_with("vulcl") && stderr.lines().count() == 1, "{stderr}");
}

#[test]
fn device_profile_matches_language_macros() -> Result {
    let s = Session::new()?;
    let source = "kernel void k(global uint* p) {
        *p = 0;
    #if __EMBEDDED_PROFILE__ && defined cles_khr_int64
        *p = 1;
    #endif
    }";
    let is_embedded = s.device.get_info_string(CL_DEVICE_PROFILE)? == "EMBEDDED_PROFILE";
    assert_eq!(s.device.supports("cles_khr_int64")?, is_embedded);
    assert_eq!(
        crate::programs::run_and_read_result(&s, &s.context.build_program(source, "")?)?,
        u32::from(is_embedded)
    );
    Ok(())
}

/// Adds a second Vulkan driver whose devices have the opposite type, before and after the first.
#[test]
fn gpus_are_listed_before_cpus() {
    let subprocess = Subprocess::new(|| {
        for device in Platform::find_under_test()?.get_devices()? {
            eprintln!("is_cpu {}", device.get_info::<u64>(CL_DEVICE_TYPE)? == CL_DEVICE_TYPE_CPU);
        }
        Ok(())
    });
    let check_order = |variables: &[(&str, &str)]| {
        let stderr = subprocess.run(variables);
        let are_cpus =
            Vec::from_iter(stderr.lines().filter_map(|line| line.strip_prefix("is_cpu ")));
        assert!(are_cpus.is_sorted(), "{stderr}");
        are_cpus.first() != are_cpus.last()
    };
    check_order(&[]);
    let Ok(manifests) = std::env::var("VK_DRIVER_FILES") else { return };
    let manifest = manifests.split(':').next().unwrap();
    let directory = tempfile::tempdir().unwrap();
    let inverted = build_inverted_driver(Path::new(manifest), directory.path());
    for drivers in [format!("{manifest}:{inverted}"), format!("{inverted}:{manifest}")] {
        // The Vulkan loader would otherwise sort the devices itself.
        let variables = [("VK_DRIVER_FILES", &*drivers), ("VK_LOADER_DISABLE_SELECT", "1")];
        assert!(check_order(&variables), "{drivers} must provide both a GPU and a CPU");
    }
}

/// Builds `inverted_device_type.c` around the driver of `manifest`, and returns the new manifest.
fn build_inverted_driver(manifest: &Path, output_directory: &Path) -> String {
    let text = std::fs::read_to_string(manifest).unwrap();
    let library = text.split_once("library_path").unwrap().1.split('"').nth(2).unwrap();
    let library_path =
        if library.contains('/') { manifest.with_file_name(library) } else { library.into() };
    let [wrapper, new_manifest] =
        ["driver.so", "driver.json"].map(|name| output_directory.join(name));
    let definition = format!("-DDRIVER={library_path:?}");
    build_c_library(include_str!("inverted_device_type.c"), &definition, &wrapper);
    std::fs::write(&new_manifest, text.replace(library, wrapper.to_str().unwrap())).unwrap();
    new_manifest.display().to_string()
}

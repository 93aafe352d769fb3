//! The vendor that a device reports, and what applications infer from it.

use crate::support::*;

const COMPUTE_CAPABILITY_MAJOR_NV: u32 = 0x4000;
const WARP_SIZE_NV: u32 = 0x4003;
const BOARD_NAME_AMD: u32 = 0x4038;
const DEVICE_ID_INTEL: u32 = 0x4251;

/// Builds a program that fails if a listed extension has no macro, or an unlisted one has.
fn check_extension_macros(s: &Session) -> Result {
    let extensions = s.device.get_info_string(CL_DEVICE_EXTENSIONS)?;
    let require = |name| format!("#ifndef {name}\n#error {name} has no macro\n#endif\n");
    let mut source: String = extensions.split(' ').map(require).collect();
    for name in ["cl_nv_pragma_unroll", "cl_khr_subgroups", "cl_intel_subgroups"] {
        if !s.device.supports(name)? {
            source += &format!("#ifdef {name}\n#error {name} is not listed\n#endif\n");
        }
    }
    source += "#if defined(__NV_CL_C_VERSION) != defined(cl_nv_compiler_options)\n#error\n#endif\n";
    s.context.build_program(source, "").map(drop)
}

#[test]
fn vendor_setting_selects_one_consistent_identity() {
    let subprocess = subprocess!({
        let s = Session::new()?;
        let (name, id) = (
            s.device.get_info_string(CL_DEVICE_VENDOR)?,
            s.device.get_info::<u32>(CL_DEVICE_VENDOR_ID)?,
        );
        eprintln!("{name} {:#x}", id.min(0x1_0000));
        assert_eq!(s.platform.get_info_string(CL_PLATFORM_VENDOR)?, "The vulcl project");
        for extension in
            ["cl_nv_compiler_options", "cl_nv_device_attribute_query", "cl_nv_pragma_unroll"]
        {
            assert_eq!(s.device.supports(extension)?, id == 0x10de, "{extension}");
        }
        match id {
            0x10de => {
                assert_eq!(s.device.get_info::<u32>(COMPUTE_CAPABILITY_MAJOR_NV)?, 6);
                assert!(s.device.get_info::<u32>(WARP_SIZE_NV)?.is_power_of_two());
            }
            0x1002 => assert_eq!(
                s.device.get_info_string(BOARD_NAME_AMD)?,
                s.device.get_info_string(CL_DEVICE_NAME)?
            ),
            0x8086 => assert!(s.device.get_info::<u32>(DEVICE_ID_INTEL)? <= 0xffff),
            _ => {}
        }
        check_extension_macros(&s)
    });
    let identities = [
        ("vulcl", "The vulcl project 0x10000"),
        ("nvidia", "NVIDIA Corporation 0x10de"),
        ("amd", "Advanced Micro Devices, Inc. 0x1002"),
        ("intel", "Intel(R) Corporation 0x8086"),
    ];
    for (setting, expected) in identities {
        let log = subprocess.run(&[("VULCL_VENDOR", setting)]);
        assert!(log.contains(expected), "{setting}: {log}");
    }
}

#[test]
fn every_listed_extension_has_a_macro() -> Result {
    check_extension_macros(&Session::new()?)
}

#[test]
fn driver_version_fits_in_16_bytes() -> Result {
    assert!(Session::new()?.device.get_info_list::<u8>(CL_DRIVER_VERSION)?.len() <= 16);
    Ok(())
}

#[test]
fn every_listed_sub_group_size_can_be_required() -> Result {
    const SUB_GROUP_SIZES_INTEL: u32 = 0x4108;
    let s = Session::new()?;
    let build = |size: usize| {
        let source = format!(
            "__attribute__((intel_reqd_sub_group_size({size}))) kernel void k(global uint *out) {{
                out[get_global_id(0)] = sub_group_reduce_add(1) + 256 * get_max_sub_group_size();
            }}"
        );
        s.build_kernel(&source, "k")
    };
    assert_eq!(build(3).code(), CL_BUILD_PROGRAM_FAILURE);
    for size in s.device.get_info_list::<usize>(SUB_GROUP_SIZES_INTEL)? {
        let (kernel, out) = (build(size)?, s.context.create_buffer::<u32>(128)?);
        kernel.set_arguments(&[&out])?;
        s.queue.launch_kernel(&kernel, NdRange::new(&[128]).with_local_size(&[128]))?;
        assert_eq!(s.queue.read_buffer(&out)?, [257 * size as u32; 128]);
        let reported = get_info!(
            usize,
            clGetKernelSubGroupInfo,
            kernel.raw(),
            s.device.raw(),
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
            8,
            &128_usize as *const usize
        )?;
        assert_eq!(reported, [size]);
    }
    Ok(())
}

//! Kernel arguments are validated against the declaration, regardless of use or size.

use crate::support::*;

const UNUSED: &str = "
    typedef struct { char c; long l; } Pair;
    kernel void none(void) {}
    kernel void unused(global const int* restrict p, short s, sampler_t sampler,
                       read_only image2d_t image, local float4* scratch, Pair pair, float3 v) {}
    kernel void hidden(int unused) { printf(\"%d\", (int)get_global_offset(0)); }";

fn get_argument_counts(program: &Program) -> Result<Vec<u32>> {
    let count = |name| program.create_kernel(name)?.get_info(CL_KERNEL_NUM_ARGS);
    ["none", "unused", "hidden"].into_iter().map(count).collect()
}

#[test]
fn argument_count_matches_declaration_for_every_program_origin() -> Result {
    let s = Session::new()?;
    let built = s.context.build_program(UNUSED, "")?;
    assert_eq!(get_argument_counts(&built)?, [0, 7, 1]);

    let restored = s.context.create_program_from_binary(s.device, &built.get_binaries()?[0])?;
    restored.build("")?;
    assert_eq!(get_argument_counts(&restored)?, [0, 7, 1]);

    let compiled = crate::programs::compile(&s, UNUSED)?;
    assert_eq!(get_argument_counts(&crate::programs::link(&s, &[&compiled], c"")?)?, [0, 7, 1]);
    Ok(())
}

#[test]
fn argument_size_must_match_declared_type() -> Result {
    let s = require_images!();
    let kernel = s.build_kernel(UNUSED, "unused")?;
    let sampler = s.context.create_sampler(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST)?;
    kernel.set_argument(2, &sampler)?;
    assert_eq!(kernel.set_argument(1, &sampler).code(), CL_INVALID_ARG_SIZE);
    assert_eq!(kernel.set_argument(1, &7u64).code(), CL_INVALID_ARG_SIZE);
    assert_eq!(kernel.set_argument(2, &7u32).code(), CL_INVALID_ARG_SIZE);
    assert_eq!(kernel.set_argument(5, &[0u8; 9]).code(), CL_INVALID_ARG_SIZE);
    assert_eq!(kernel.set_argument(6, &[0f32; 3]).code(), CL_INVALID_ARG_SIZE);
    assert_eq!(kernel.set_argument(1, &Local(2)).code(), CL_INVALID_ARG_VALUE);
    assert_eq!(kernel.set_argument(4, &[0f32; 4]).code(), CL_INVALID_ARG_VALUE);
    assert_eq!(kernel.set_argument(7, &0u32).code(), CL_INVALID_ARG_INDEX);
    Ok(())
}

#[test]
fn null_buffer_argument_accepts_size_zero() -> Result {
    let s = Session::new()?;
    let kernel =
        s.build_kernel("kernel void k(global uint* p, constant uint* q) { *p = !q; }", "k")?;
    let actual = s.context.create_buffer::<u32>(1)?;
    for size in [0, size_of::<cl_mem>()] {
        kernel.set_arguments(&[&actual, &actual])?;
        kernel.set_argument(1, &Local(size))?;
        s.queue.launch_kernel(&kernel, 1)?;
        assert_eq!(s.queue.read_buffer(&actual)?, [1]);
    }
    Ok(())
}

#[test]
fn invalid_handles_are_rejected_without_dereference() -> Result {
    let s = require_images!();
    let kernel = s.build_kernel(UNUSED, "unused")?;
    let sampler = || s.context.create_sampler(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
    let (live_sampler, live_buffer) = (sampler()?, s.context.create_buffer::<u8>(1)?);
    let released_sampler = sampler()?.raw() as u64;
    let released_buffer = s.context.create_buffer::<u8>(1)?.raw() as u64;
    let _newer = (sampler()?, s.context.create_buffer::<u8>(1)?);
    let [sampler, buffer] = [live_sampler.raw() as u64, live_buffer.raw() as u64];

    for bad in [0, 8, u64::MAX, released_sampler, sampler + 8, buffer] {
        assert_eq!(kernel.set_argument(2, &bad).code(), CL_INVALID_SAMPLER, "{bad:#x}");
    }
    for bad in [8, u64::MAX, released_buffer, buffer + 8, sampler] {
        assert_eq!(kernel.set_argument(0, &bad).code(), CL_INVALID_MEM_OBJECT, "{bad:#x}");
    }
    for bad in [0, released_buffer, buffer, sampler] {
        assert_eq!(kernel.set_argument(3, &bad).code(), CL_INVALID_MEM_OBJECT, "{bad:#x}");
    }
    Ok(())
}

#[test]
fn unset_argument_fails_launch_even_if_unused() -> Result {
    let s = require_images!();
    let program = s.context.build_program(UNUSED, "")?;
    let sampler = s.context.create_sampler(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST)?;
    let image =
        s.context.create_image(CL_MEM_READ_ONLY, (CL_RGBA, CL_FLOAT), ImageShape::new_2d(1, 1))?;
    let values: [&dyn Argument; 7] =
        [&0u64, &1i16, &sampler, &image, &Local(16), &[0u64; 2], &[0f32; 4]];
    for unset in 0..values.len() {
        let kernel = program.create_kernel("unused")?;
        for index in (0..values.len()).filter(|&index| index != unset) {
            kernel.set_argument(index as u32, values[index])?;
        }
        assert_eq!(s.queue.launch_kernel(&kernel, 1).code(), CL_INVALID_KERNEL_ARGS, "{unset}");
        kernel.set_argument(unset as u32, values[unset])?;
        s.queue.launch_kernel(&kernel, 1)?;
    }
    s.queue.finish()
}

#[test]
fn argument_info_requires_no_build_option() -> Result {
    let s = Session::new()?;
    let kernel = s.build_kernel(UNUSED, "unused")?;
    let text = |index: u32, name| get_info!(u8, clGetKernelArgInfo, kernel.raw(), index, name);
    assert_eq!(text(0, CL_KERNEL_ARG_NAME)?, b"p\0");
    assert_eq!(text(0, CL_KERNEL_ARG_TYPE_NAME)?, b"int*\0");
    assert_eq!(text(5, CL_KERNEL_ARG_TYPE_NAME)?, b"Pair\0");
    let qualifiers =
        get_info!(u64, clGetKernelArgInfo, kernel.raw(), 0, CL_KERNEL_ARG_TYPE_QUALIFIER)?;
    assert_eq!(qualifiers, [CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT]);
    let space =
        get_info!(u32, clGetKernelArgInfo, kernel.raw(), 4, CL_KERNEL_ARG_ADDRESS_QUALIFIER)?;
    assert_eq!(space, [CL_KERNEL_ARG_ADDRESS_LOCAL]);
    Ok(())
}

#[test]
fn clones_and_launches_snapshot_arguments() -> Result {
    let s = Session::new()?;
    let buffer = s.context.create_buffer_from(&[0u32])?;
    let kernel = create_add_kernel(&s.context, &buffer, 1)?;
    let clone = create!(Kernel: clCloneKernel, kernel.raw())?;
    kernel.set_argument(1, &10u32)?;
    let user_event = s.context.create_user_event()?;
    s.queue.launch_kernel_after(&[&user_event], &kernel, 1)?;
    kernel.set_argument(1, &100u32)?;
    s.queue.launch_kernel(&clone, 1)?;
    user_event.set_status(CL_COMPLETE)?;
    assert_eq!(s.queue.read_buffer(&buffer)?, [11]);
    Ok(())
}

#[test]
fn work_group_queries_match_kernel_built_ins() -> Result {
    let s = Session::new()?;
    let source = "kernel void sizes(global uint* p, local int* more) {
        local int own[100];
        own[get_local_id(0) % 100] = more[0] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        p[0] = get_local_size(0) + own[0];
    #ifdef __opencl_c_subgroups
        p[1] = get_max_sub_group_size();
        p[2] = get_num_sub_groups();
    #endif
    }";
    let kernel = s.context.build_program(source, "-cl-std=CL3.0")?.create_kernel("sizes")?;
    let (actual, raw, device) = (s.context.create_buffer::<u32>(3)?, kernel.raw(), s.device.raw());
    kernel.set_arguments(&[&actual, &Local(64)])?;
    let local = get_info!(u64, clGetKernelWorkGroupInfo, raw, device, CL_KERNEL_LOCAL_MEM_SIZE)?[0];
    assert!((464..528).contains(&local), "{local}");

    let largest =
        get_info!(usize, clGetKernelWorkGroupInfo, raw, NULL, CL_KERNEL_WORK_GROUP_SIZE)?[0];
    let too_large = NdRange::new(&[largest, 2]).with_local_size(&[largest, 2]);
    assert_eq!(s.queue.launch_kernel(&kernel, too_large).code(), CL_INVALID_WORK_GROUP_SIZE);
    s.queue.launch_kernel(&kernel, NdRange::new(&[largest]).with_local_size(&[largest]))?;
    let values = s.queue.read_buffer(&actual)?;
    assert_eq!(values[0] as usize, largest);
    if s.device.supports("__opencl_c_subgroups")? {
        let input = &raw const largest;
        let of = |name| get_info!(usize, clGetKernelSubGroupInfo, raw, device, name, 8, input);
        assert_eq!(of(ext::CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE)?, [values[1] as usize]);
        assert_eq!(of(ext::CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)?, [values[2] as usize]);
    }

    let (suggest, mut suggested) = (get_extension!(clGetKernelSuggestedLocalWorkSizeKHR_t), 0usize);
    call!(suggest, s.queue.raw(), raw, 1, NULL, &[4096usize], &raw mut suggested)?;
    s.queue.launch_kernel(&kernel, 4096)?;
    assert_eq!(s.queue.read_buffer(&actual)?[0] as usize, suggested);
    Ok(())
}

#[test]
fn max_parameter_size_is_an_exact_limit() -> Result {
    let s = Session::new()?;
    let source = "typedef struct { uint words[N]; } Big;
        kernel void k(global uint* p, Big big) { *p = big.words[*p]; }";
    let words = s.device.get_info::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE)? / 4 - 2;
    let build = |words: usize| s.context.build_program(source, &format!("-DN={words}"));
    assert!(build(words + 1).unwrap_err().detail.contains("bytes of arguments"));
    let (kernel, place) =
        (build(words)?.create_kernel("k")?, s.context.create_buffer_from(&[1u32])?);
    kernel.set_arguments(&[&place, &make_sequence(words).into_iter().rev().collect::<Vec<_>>()])?;
    s.queue.launch_kernel(&kernel, 1)?;
    assert_eq!(s.queue.read_buffer(&place)?, [words as u32 - 2]);
    Ok(())
}

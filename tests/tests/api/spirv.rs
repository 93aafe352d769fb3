//! Programs from SPIR-V: specialization constants, links with source, and OpenCL 3.1.

use crate::programs::{compile, link, run_and_read_result};
use crate::support::*;

const SPEC_ID: u32 = 7;

fn encode_string(name: &str) -> Vec<u32> {
    let mut bytes = name.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect()
}

/// ```c
/// uint twice(uint);
/// kernel void k(global uint* p) { *p = twice(SPECIALIZATION_CONSTANT(21)); }
/// SUBGROUPS_PER_WORKGROUP(2) kernel void idle(uint unused) {}
/// ```
fn assemble_module() -> Vec<u8> {
    let [void, uint, pointer, k_type, twice_type, idle_type, constant, twice, k, idle, p, result] =
        std::array::from_fn(|index| index as u32 + 1);
    let instructions: &[(u32, &[u32])] = &[
        (17, &[4]),                                                        // Capability Addresses
        (17, &[5]),                                                        // Capability Linkage
        (17, &[6]),                                                        // Capability Kernel
        (14, &[2, 2]),                                                     // MemoryModel
        (15, &[&[6, k], &encode_string("k")[..]].concat()),                // EntryPoint
        (15, &[&[6, idle], &encode_string("idle")[..]].concat()),          // EntryPoint
        (16, &[idle, 36, 2]),                                              // ExecutionMode
        (71, &[constant, 1, SPEC_ID]),                                     // Decorate SpecId
        (71, &[&[twice, 41], &encode_string("twice")[..], &[1]].concat()), // Decorate Import
        (19, &[void]),                                                     // TypeVoid
        (21, &[uint, 32, 0]),                                              // TypeInt
        (32, &[pointer, 5, uint]),                                         // TypePointer
        (33, &[k_type, void, pointer]),                                    // TypeFunction
        (33, &[twice_type, uint, uint]),                                   // TypeFunction
        (33, &[idle_type, void, uint]),                                    // TypeFunction
        (50, &[uint, constant, 21]),                                       // SpecConstant
        (54, &[uint, twice, 0, twice_type]),                               // Function
        (55, &[uint, 20]),                                                 // FunctionParameter
        (56, &[]),                                                         // FunctionEnd
        (54, &[void, k, 0, k_type]),                                       // Function
        (55, &[pointer, p]),                                               // FunctionParameter
        (248, &[21]),                                                      // Label
        (57, &[uint, result, twice, constant]),                            // FunctionCall
        (62, &[p, result]),                                                // Store
        (253, &[]),                                                        // Return
        (56, &[]),                                                         // FunctionEnd
        (54, &[void, idle, 0, idle_type]),                                 // Function
        (55, &[uint, 22]),                                                 // FunctionParameter
        (248, &[23]),                                                      // Label
        (253, &[]),                                                        // Return
        (56, &[]),                                                         // FunctionEnd
    ];
    let mut words = vec![0x0723_0203, 0x0001_0200, 0, 24, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(*operands);
    }
    bytemuck::cast_slice(&words).to_vec()
}

#[test]
fn module_can_be_specialized_and_linked_with_source() -> Result {
    let s = Session::new()?;
    let (program, source) = (
        s.context.create_program_from_il(&assemble_module())?,
        "uint twice(uint n) { return 2 * n; }",
    );
    let specialize = |id: u32, size: usize| {
        call!(clSetProgramSpecializationConstant, program.raw(), id, size, [50u32, 0].as_ptr())
    };
    let linked = || {
        call!(clCompileProgram, program.raw(), 0, NULL, NULL, 0, NULL, NULL, None, NULL)?;
        link(&s, &[&program, &compile(&s, source)?], c"")
    };
    assert_eq!(program.get_info_list::<u8>(ext::CL_PROGRAM_IL)?, assemble_module());
    assert_eq!(run_and_read_result(&s, &linked()?)?, 42);
    assert_eq!(specialize(SPEC_ID + 1, 4).code(), ext::CL_INVALID_SPEC_ID);
    assert_eq!(specialize(SPEC_ID, 8).code(), CL_INVALID_VALUE);
    specialize(SPEC_ID, 4)?;

    let restored = s.context.create_program_from_binary(s.device, &linked()?.get_binaries()?[0])?;
    restored.build("")?;
    assert_eq!(run_and_read_result(&s, &restored)?, 100);
    assert_eq!(restored.create_kernel("idle")?.get_info::<u32>(CL_KERNEL_NUM_ARGS)?, 1);
    Ok(())
}

#[test]
fn module_ignores_headers_and_can_require_sub_group_count() -> Result {
    let s = Session::new()?;
    let program = s.context.create_program_from_il(&assemble_module())?;
    call!(clCompileProgram, program.raw(), 0, NULL, NULL, 3, NULL, NULL, None, NULL)?;
    let linked = link(&s, &[&program, &compile(&s, "uint twice(uint n) { return n; }")?], c"")?;
    let kernel = linked.create_kernel("idle")?;
    kernel.set_argument(0, &0u32)?;
    if s.device.get_info::<u32>(ext::CL_DEVICE_MAX_NUM_SUB_GROUPS)? > 0 {
        let (name, size) = (ext::CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 128usize);
        let width = get_info!(
            usize,
            clGetKernelSubGroupInfo,
            kernel.raw(),
            NULL,
            name,
            8,
            &raw const size
        )?[0];
        let name = ext::CL_KERNEL_COMPILE_NUM_SUB_GROUPS;
        assert_eq!(
            get_info!(usize, clGetKernelSubGroupInfo, kernel.raw(), NULL, name, 0, NULL)?,
            [2]
        );
        let launch = |groups: usize| {
            s.queue.launch_kernel(
                &kernel,
                NdRange::new(&[6 * width]).with_local_size(&[groups * width]),
            )
        };
        assert_eq!([1, 3].map(|groups| launch(groups).code()), [CL_INVALID_WORK_GROUP_SIZE; 2]);
        launch(2)?;
        let (suggest, mut local) = (get_extension!(clGetKernelSuggestedLocalWorkSizeKHR_t), 0usize);
        call!(suggest, s.queue.raw(), kernel.raw(), 1, NULL, &[6 * width], &raw mut local)?;
        assert_eq!(local, 2 * width);
    }
    s.queue.finish()
}

#[test]
fn truncated_module_is_rejected() -> Result {
    let (s, module) = (Session::new()?, assemble_module());
    for length in module.len() / 2..module.len() {
        let built = s
            .context
            .create_program_from_il(&module[..length])
            .and_then(|program| program.build(""));
        let error = built.unwrap_err();
        let has_log = error.code == CL_BUILD_PROGRAM_FAILURE && !error.detail.is_empty();
        assert!(error.code == CL_INVALID_VALUE || has_log, "{length}: {error}");
    }
    Ok(())
}

#[test]
fn device_with_sub_groups_reports_opencl_3_1() -> Result {
    let s = Session::new()?;
    let (name, number) = match s.device.supports("__opencl_c_subgroups")? {
        true => ("3.1", 310),
        false => ("3.0", 300),
    };
    assert!(s.platform.get_info_string(CL_PLATFORM_VERSION)?.starts_with("OpenCL 3.1 "));
    assert!(s.device.get_info_string(CL_DEVICE_VERSION)?.starts_with(&format!("OpenCL {name} ")));
    assert!(s.device.get_info_string(ext::CL_DEVICE_IL_VERSION)?.contains("SPIR-V_1.4"));
    let source = "kernel void k(global uint* p) { *p = __OPENCL_VERSION__; }";
    assert_eq!(
        run_and_read_result(&s, &s.context.build_program(source, &format!("-cl-std=CL{name}"))?)?,
        number
    );
    Ok(())
}

//! Programs: compiling, linking, libraries, headers, callbacks, binaries and logs.

use crate::support::*;
use std::ffi::CStr;

const CALLER: &str = "uint answer(void); kernel void k(global uint* p) { *p = answer(); }";

pub fn compile(s: &Session, source: &str) -> Result<Program> {
    let program = s.context.create_program(source)?;
    call!(clCompileProgram, program.raw(), 0, NULL, NULL, 0, NULL, NULL, None, NULL)?;
    Ok(program)
}

pub fn link(s: &Session, inputs: &[&Program], options: &CStr) -> Result<Program> {
    let inputs: Vec<_> = inputs.iter().map(|input| input.raw()).collect();
    let (context, options) = (s.context.raw(), options.as_ptr());
    create!(Program: clLinkProgram, context, 0, NULL, options, inputs.len(), inputs.as_ptr(), None, NULL)
}

/// Runs kernel `k` and returns the value that it stores.
pub fn run_and_read_result(s: &Session, program: &Program) -> Result<u32> {
    let (kernel, result) = (program.create_kernel("k")?, s.context.create_buffer::<u32>(1)?);
    kernel.set_argument(0, &result)?;
    s.queue.launch_kernel(&kernel, 1)?;
    Ok(s.queue.read_buffer(&result)?[0])
}

fn get_build_info(s: &Session, program: &Program, name: u32) -> Result<i32> {
    Ok(get_info!(i32, clGetProgramBuildInfo, program.raw(), s.device.raw(), name)?[0])
}

#[test]
fn objects_and_libraries_link_from_their_binaries() -> Result {
    let s = Session::new()?;
    let reload = |program: Program| {
        s.context.create_program_from_binary(s.device, &program.get_binaries()?[0])
    };
    let first = compile(&s, "extern constant uint six; uint answer(void) { return six * 7; }")?;
    let second = compile(&s, "constant uint six = 6;")?;
    let library = reload(link(&s, &[&first, &second], c"-create-library")?)?;
    let kind = get_build_info(&s, &library, CL_PROGRAM_BINARY_TYPE)?;
    assert_eq!(kind as u32, ext::CL_PROGRAM_BINARY_TYPE_LIBRARY);
    assert_eq!(library.create_kernel("k").code(), CL_INVALID_PROGRAM_EXECUTABLE);

    let linked = link(&s, &[&reload(compile(&s, CALLER)?)?, &library], c"")?;
    assert_eq!(run_and_read_result(&s, &linked)?, 42);
    let executable = reload(linked)?;
    // The executable binary runs without `clBuildProgram`.
    assert_eq!(run_and_read_result(&s, &executable)?, 42);
    Ok(())
}

/// Each file in `binaries/` links a source and a SPIR-V module, and is never written again.
#[test]
fn stored_binaries_of_each_format_run() -> Result {
    let s = Session::new()?;
    let stored = include_bytes!("../../binaries/format-1.bin");
    assert_eq!(
        run_and_read_result(&s, &s.context.create_program_from_binary(s.device, stored)?)?,
        42
    );
    Ok(())
}

#[test]
fn failed_link_returns_program_with_log() -> Result {
    let s = Session::new()?;
    let (input, mut status) = (compile(&s, CALLER)?, 0);
    let (none, context) = (std::ptr::null(), s.context.raw());
    // SAFETY: the list has one program, and the result has one reference.
    let failed = unsafe {
        let data = std::ptr::null_mut();
        Program::from_raw(clLinkProgram(
            context,
            0,
            none,
            c"".as_ptr(),
            1,
            &input.raw(),
            None,
            data,
            &mut status,
        ))
    };
    assert_eq!(status, CL_LINK_PROGRAM_FAILURE);
    assert!(failed.get_build_log()?.contains("answer"));
    assert_eq!(link(&s, &[&input], c"-nonsense").code(), CL_INVALID_LINKER_OPTIONS);
    assert_eq!(link(&s, &[&s.context.create_program(CALLER)?], c"").code(), CL_INVALID_OPERATION);
    Ok(())
}

#[test]
fn embedded_headers_are_included() -> Result {
    let s = Session::new()?;
    let program = s
        .context
        .create_program("#include \"a/b.h\"\nkernel void k(global uint* p) { *p = N; }")?;
    let (outer, inner) =
        (s.context.create_program("#include <c.h>")?, s.context.create_program("#define N 5")?);
    let (headers, names) = ([outer.raw(), inner.raw()], [c"a/b.h".as_ptr(), c"c.h".as_ptr()]);
    call!(clCompileProgram, program.raw(), 0, NULL, NULL, 2, &headers, names.as_ptr(), None, NULL)?;
    assert_eq!(run_and_read_result(&s, &link(&s, &[&program], c"")?)?, 5);
    Ok(())
}

#[test]
fn program_can_be_rebuilt_with_different_options() -> Result {
    let (s, reports) = (Session::new()?, CallbackRecorder::new());
    let program = s.context.create_program("kernel void k(global uint* p) {\n  *p = VALUE;\n}")?;
    let (callback, user_data) =
        (Some(record_callback as DestructorCallback), reports.create_user_data(1));
    let failed = call!(clBuildProgram, program.raw(), 0, NULL, NULL, callback, user_data);
    assert_eq!((failed.code(), reports.receive_value()), (CL_BUILD_PROGRAM_FAILURE, 1));
    assert_eq!(get_build_info(&s, &program, CL_PROGRAM_BUILD_STATUS)?, CL_BUILD_ERROR);
    assert!(
        program.get_build_log()?.contains(":2:8")
            && program.get_build_log()?.contains("*p = VALUE;")
    );
    assert_eq!(program.build("-no-such-option").code(), CL_INVALID_BUILD_OPTIONS);
    for value in [1, 2] {
        program.build(&format!("-DVALUE={value}"))?;
        assert_eq!(run_and_read_result(&s, &program)?, value);
    }
    let _kernel = program.create_kernel("k")?;
    assert_eq!(program.build("-DVALUE=3").code(), CL_INVALID_OPERATION);
    Ok(())
}

#[test]
fn corrupt_and_foreign_binaries_are_rejected() -> Result {
    let s = Session::new()?;
    let binary = s.context.build_program(ADD_SOURCE, "")?.get_binaries()?.remove(0);
    let mut changed = binary.clone();
    *changed.last_mut().unwrap() ^= 1;
    for bad in [&changed, &binary[..binary.len() / 2], b"\x7fELF of another driver"] {
        assert_eq!(s.context.create_program_from_binary(s.device, bad).code(), CL_INVALID_BINARY);
    }
    Ok(())
}

#[test]
fn source_strings_are_concatenated_for_any_lengths() -> Result {
    let s = Session::new()?;
    let strings =
        [c"kernel void k(global uint* p)".as_ptr(), c"{ *p = 789".as_ptr(), c"; }".as_ptr()];
    let lengths = &[30usize, 8, 0];
    let program =
        create!(Program: clCreateProgramWithSource, s.context.raw(), 3, &strings, lengths)?;
    program.build("")?;
    assert_eq!(run_and_read_result(&s, &program)?, 7);
    assert_eq!(program.get_info_string(CL_PROGRAM_KERNEL_NAMES)?, "k");
    Ok(())
}

#[test]
fn source_query_omits_nul_bytes() -> Result {
    let s = Session::new()?;
    assert_eq!(
        s.context.create_program("a\0b\0")?.get_info_list::<u8>(CL_PROGRAM_SOURCE)?,
        b"ab\0"
    );
    Ok(())
}

#[test]
fn only_kernels_from_source_report_attributes() -> Result {
    let s = Session::new()?;
    let built = s
        .context
        .build_program("__attribute__((vec_type_hint(int))) kernel void k(void) {}", "")?;
    let restored = s.context.create_program_from_binary(s.device, &built.get_binaries()?[0])?;
    restored.build("")?;
    assert_eq!(
        built.create_kernel("k")?.get_info_string(CL_KERNEL_ATTRIBUTES)?,
        "vec_type_hint(int)"
    );
    assert_eq!(restored.create_kernel("k")?.get_info_string(CL_KERNEL_ATTRIBUTES)?, "");
    Ok(())
}

#[test]
fn length_overflowing_address_space_is_rejected() -> Result {
    let s = Session::new()?;
    let (context, text, length) = (s.context.raw(), c"kernel".as_ptr(), usize::MAX);
    let (texts, devices) = (&raw const text, &[s.device.raw()]);
    let codes = [
        create!(clCreateProgramWithSource, context, 1, texts, &[length]).code(),
        create!(clCreateProgramWithIL, context, text, length).code(),
        create!(clCreateProgramWithBinary, context, 1, devices, &[length], texts, NULL).code(),
    ];
    assert_eq!(codes, [CL_INVALID_VALUE; 3]);
    Ok(())
}

#[test]
fn unsupported_sub_group_size_fails_the_build() -> Result {
    let s = Session::new()?;
    let source = "__attribute__((intel_reqd_sub_group_size(SIZE))) kernel void k(void) {}";
    for size in s.device.get_info_list::<usize>(ext::CL_DEVICE_SUB_GROUP_SIZES_INTEL)? {
        s.context.build_program(source, &format!("-DSIZE={size}"))?;
    }
    assert!(
        s.context
            .build_program(source, "-DSIZE=512")
            .unwrap_err()
            .detail
            .contains("sub-group size of 512")
    );
    Ok(())
}

#[test]
fn a_program_that_is_built_again_shares_pipelines_but_not_variables() {
    let subprocess = Subprocess::new(|| {
        let source = "global uint count = 5; kernel void k(global uint* p) { *p = ++count; }";
        let mut binary: Option<Vec<u8>> = None;
        for is_from_binary in [false, false, true] {
            let s = Session::new()?;
            let program = match binary.filter(|_| is_from_binary) {
                Some(binary) => s.context.create_program_from_binary(s.device, &binary)?,
                None => s.context.create_program(source)?,
            };
            program.build("-cl-std=CL3.0")?;
            let (kernel, output) = (program.create_kernel("k")?, s.context.create_buffer(1)?);
            kernel.set_arguments(&[&output])?;
            s.queue.launch_kernel(&kernel, 1)?;
            assert_eq!(s.queue.read_buffer::<u32>(&output)?, [6]);
            binary = program.get_binaries()?.pop();
        }
        Ok(())
    });
    let log = subprocess.run(&[("VULCL_LOG", "debug")]);
    assert_eq!(log.matches("compiled kernel k ").count(), 1, "{log}");
}

//! Checked mode: its reports, and that an invalid access corrupts nothing.

use crate::support::*;
use std::ffi::{CStr, c_char};
use std::sync::Mutex;

/// The statements of a kernel, and a substring of the single expected report.
const INVALID_ACCESSES: &[(&str, &str)] = &[
    ("p[32] = 1;", "write of 4 bytes at offset 128 of argument 0 'p', which has 128 bytes"),
    ("p[-one] = 1;", "write of 4 bytes at offset -4 of argument 0 'p'"),
    ("p[0] = p[31 + one];", "read of 4 bytes at offset 128"),
    (
        "int4 v = vload4(one, p + 25); p[0] = v.x | v.y | v.z | v.w;",
        "read of 16 bytes at offset 116",
    ),
    ("p[0] = atomic_or(p - one, 2);", "atomic read and write of 4 bytes at offset -4"),
    ("p[one << 63] = 1;", "at a huge offset"),
    ("p[1ul << 62] = 1;", "at a huge offset"),
    ("p[0] = vload4(one << 62, p).x;", "at a huge offset"),
    ("vstore4((int4)1, one, p + 25);", "write of 16 bytes at offset 116"),
    ("atomic_inc(p + 32);", "atomic read and write of 4 bytes at offset 128"),
    ("for (global int* q = p; q <= p + 32 * one; q++) *q = 0;", "at offset 128 of argument 0"),
    ("*(one ? null : p) = 1;", "at offset 0 of argument 2 'null', which is null or freed"),
    ("*(global int*)(one - 1) = 1;", "at offset 0 from a null pointer"),
    ("*(global int*)(one << 40) = 1;", "address 0x10000000000, which is in no live allocation"),
    ("p[0] = table[2];", "at offset 8 of constant variable 'table', which has 8 bytes"),
    ("int a[2] = {1, 2}; p[0] = a[2];", "at offset 8 of private variable 'a'"),
    ("int a[2] = {1, 2}; p[0] = a[one << 32];", "at offset 17179869184 of private variable 'a'"),
    ("int a[2], *volatile q = a; q[4096 * one] = 1;", "in no live allocation"),
    ("local int tile[4]; tile[4 * one] = 1;", "at offset 16 of local variable 'tile'"),
    ("shared[2 * one] = 1;", "at offset 8 of argument 3 'shared', which has 8 bytes"),
    ("int a[2]; int* q = one ? (int*)p : a; q[40] = 1;", "at offset 160 of argument 0"),
    (
        "local int t[4]; event_t e = async_work_group_copy(t, p, 5, 0); wait_group_events(1, &e);",
        "'t'",
    ),
    ("store(p + 30);", "at offset 128 of argument 0 'p'"),
];

/// These leave zeros, and cause no report.
const VALID_ACCESSES: &[&str] = &[
    "int a[9]; local int tile[9]; p[0] = a[one] | tile[one] | shared[one];",
    "int a[2] = {1, 0}, *volatile q = a + 2; p[0] = q[-one];",
    "local int tile[2]; int* volatile q = tile; p[0] = q[one];",
    "global int* volatile q = p - 1; q[one] = 0;",
];

fn make_source(statements: &str) -> String {
    format!(
        "constant int table[2] = {{1, 2}}; __attribute__((noinline)) void store(global int* q) {{ q[2] = 1; }} \
         kernel void k(global int* p, ulong one, global int* null, local int* shared) {{ {statements} }}"
    )
}

pub static REPORTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

extern "C" fn collect_report(text: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
    // SAFETY: the driver passes a C string.
    REPORTS.lock().unwrap().push(unsafe { CStr::from_ptr(text) }.to_string_lossy().into());
}

pub fn create_reporting_session() -> Result<Session> {
    let Session { device, platform, .. } = Session::new()?;
    let devices = [device.raw()];
    let context = create!(Context: clCreateContext, NULL, 1, &devices, Some(collect_report as extern "C" fn(_, _, _, _)), NULL)?;
    Ok(Session { queue: context.create_queue(device, 0)?, context, device, platform })
}

/// Runs `statements` on zeros between guard values, checks that none changed, and returns the
/// reports.
fn run_and_get_reports(s: &Session, statements: &str) -> Result<Vec<String>> {
    let kernel =
        s.context.build_program(make_source(statements), "-cl-std=CL3.0")?.create_kernel("k")?;
    let values = [[77u32; 32], [0; 32], [77; 32]].concat();
    let whole = s.context.create_buffer_from(&values)?;
    let middle = whole.create_sub_buffer(0, 32..64)?;
    kernel.set_arguments(&[&middle, &1u64, &Local(8), &Local(8)])?;
    s.queue.launch_kernel(&kernel, NdRange::new(&[1]).with_offset(&[7]))?;
    assert_eq!(s.queue.read_buffer(&whole)?, values, "{statements}");
    Ok(std::mem::take(&mut REPORTS.lock().unwrap()))
}

#[test]
fn invalid_accesses_are_reported_and_skipped() {
    let subprocess = Subprocess::new(|| {
        let s = create_reporting_session()?;
        for (statements, expected) in INVALID_ACCESSES {
            let reports = run_and_get_reports(&s, statements)?;
            let is_right = |report: &str| {
                report.starts_with("<source>:1:")
                    && report.contains(expected)
                    && report.ends_with("in kernel 'k', work-item (7, 0, 0)")
            };
            assert!(
                matches!(&reports[..], [report] if is_right(report)),
                "{statements}\n{reports:#?}"
            );
        }
        for statements in VALID_ACCESSES {
            assert_eq!(run_and_get_reports(&s, statements)?, [""; 0], "{statements}");
        }
        Ok(())
    });
    assert_eq!(
        subprocess.run(&[("VULCL_CHECK", "1")]).matches(": invalid ").count(),
        INVALID_ACCESSES.len()
    );
}

#[test]
fn stored_svm_pointer_is_valid_until_freed() {
    let subprocess = Subprocess::new(|| {
        let s = create_reporting_session()?;
        // SAFETY: the context is live.
        let shared = unsafe { clSVMAlloc(s.context.raw(), CL_MEM_READ_WRITE as _, 64, 0) };
        let kernel =
            s.build_kernel("kernel void k(global ulong* p) { ((global int*)*p)[15] = 1; }", "k")?;
        let pointers = s.context.create_buffer_from(&[shared.addr() as u64])?;
        kernel.set_argument(0, &pointers)?;
        for reports in 0..2 {
            s.queue.launch_kernel(&kernel, 1)?;
            s.queue.finish()?;
            assert_eq!(REPORTS.lock().unwrap().len(), reports);
            if reports == 0 {
                // SAFETY: the allocation is the context's, and no command uses it.
                unsafe { clSVMFree(s.context.raw(), shared) };
            }
        }
        Ok(())
    });
    assert!(subprocess.run(&[("VULCL_CHECK", "1")]).contains("which is in no live allocation"));
}

#[test]
fn stored_buffer_pointer_is_valid_until_release() {
    let subprocess = Subprocess::new(|| {
        let s = create_reporting_session()?;
        let source = "global int* global kept;
            kernel void keep(global int* p) { kept = p; } kernel void use(void) { kept[3] = 1; }";
        let (program, buffer) =
            (s.context.build_program(source, "-cl-std=CL3.0")?, s.context.create_buffer::<u32>(4)?);
        let (keep, using) = (program.create_kernel("keep")?, program.create_kernel("use")?);
        keep.set_argument(0, &buffer)?;
        [&keep, &using].into_iter().try_for_each(|kernel| s.queue.launch_kernel(kernel, 1))?;
        assert_eq!(s.queue.read_buffer(&buffer)?, [0, 0, 0, 1]);
        let reports = CallbackRecorder::new();
        call!(
            clSetMemObjectDestructorCallback,
            buffer.raw(),
            Some(record_callback as DestructorCallback),
            reports.create_user_data(0)
        )?;
        drop((keep, buffer));
        reports.receive_value();
        s.queue.launch_kernel(&using, 1)?;
        s.queue.finish()
    });
    let errors = subprocess.run(&[("VULCL_CHECK", "1")]);
    assert_eq!(errors.matches("which is in no live allocation").count(), 1, "{errors}");
}

#[test]
fn reused_memory_is_zero_initialized() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let source = "kernel void k(global uint* p, local uint* given) {
            local uint tile[8];
            uint i = get_local_id(0), own[8];
            for (int iteration = 0; iteration < 2; iteration++) {
                p[get_global_id(0)] += tile[i] + given[i] + own[i];
                tile[i] = given[i] = own[i] = 1;
            }
        }";
        let kernel = s.build_kernel(source, "k")?;
        for _ in 0..3 {
            let buffer = s.context.create_buffer::<u32>(512)?;
            kernel.set_arguments(&[&buffer, &Local(32)])?;
            s.queue.launch_kernel(&kernel, NdRange::new(&[512]).with_local_size(&[8]))?;
            assert_eq!(s.queue.read_buffer(&buffer)?, [3; 512]);
        }
        Ok(())
    });
    assert_eq!(subprocess.run(&[("VULCL_CHECK", "1")]), "");
}

#[test]
fn run_command_reports_first_locations_and_fails() -> Result {
    let subprocess = Subprocess::new(|| {
        let (s, stores) = (Session::new()?, "  p[get_global_id(0) + n++] = 1;\n".repeat(12));
        let source =
            format!("kernel void k(global int* p, int n) {{\n#line 40 \"blur.cl\"\n{stores}}}");
        let (kernel, buffer) = (s.build_kernel(&source, "k")?, s.context.create_buffer::<u32>(64)?);
        kernel.set_arguments(&[
            &buffer,
            &std::env::var("VULCL_TEST_START").unwrap().parse::<i32>().unwrap(),
        ])?;
        s.queue.launch_kernel(&kernel, 32)?;
        s.queue.finish()
    });
    let command = get_library_path()?.with_file_name("vulcl");
    let run = |start| {
        let program = subprocess.build_command(&[("VULCL_TEST_START", start)]);
        let mut command = std::process::Command::new(&command);
        command.args(["run", "--check", "--"]).arg(program.get_program()).args(program.get_args());
        command.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
    };
    assert_eq!(run("0"), (Some(0), String::new()));
    let (code, errors) = run("64");
    let places: Vec<_> =
        errors.lines().filter_map(|line| Some(line.split_once(": invalid ")?.0)).collect();
    assert_eq!(places, (40..48).map(|line| format!("vulcl: blur.cl:{line}:4")).collect::<Vec<_>>());
    assert_eq!(code, Some(1));
    Ok(())
}

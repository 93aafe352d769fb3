//! The device's self-test, with faults injected into the operations that the compiler emits.

use crate::support::*;
use std::path::Path;

/// Runs `vulcl devices --test` with faults in `operations`. Returns its success and its output.
fn run_devices_test(operations: &str, cache: &Path) -> Result<(bool, String)> {
    let mut command = std::process::Command::new(get_library_path()?.with_file_name("vulcl"));
    command.args(["devices", "--test"]).env("VULCL_CACHE_DIR", cache);
    let output = command.env("VULCL_FAULT", format!("operation:{operations}")).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(!text.contains("Validation"), "{text}");
    Ok((output.status.success(), text))
}

/// Prints `floor(2.5)` and the population count of 7, as the device computes them.
fn print_results() -> Result {
    let s = Session::new()?;
    let source =
        "kernel void k(global float *p) { p[0] = floor(p[0]); p[1] = popcount((int)p[1]); }";
    let (kernel, buffer) =
        (s.build_kernel(source, "k")?, s.context.create_buffer_from(&[2.5f32, 7.0])?);
    kernel.set_arguments(&[&buffer])?;
    s.queue.launch_kernel(&kernel, 1)?;
    eprintln!("results {:?}", s.queue.read_buffer(&buffer)?);
    Ok(())
}

#[test]
fn failing_operations_are_replaced_and_only_used_types_are_tested_once() {
    let (process, cache) = (subprocess!(print_results()), tempfile::tempdir().unwrap());
    let forced = std::env::var("VULCL_FORCE").unwrap_or_default();
    let run = |force: &str| {
        process.run(&[
            ("VULCL_FAULT", "operation:Floor.F32,PopCount.I32"),
            ("VULCL_FORCE", &format!("{forced},{force}")),
            ("VULCL_CACHE_DIR", cache.path().to_str().unwrap()),
            ("VULCL_LOG", "debug"),
        ])
    };
    let skipped = run("skip-self-test");
    assert!(skipped.contains("results [3.0, 2.0]") && !skipped.contains("self-test"), "{skipped}");

    let cold = run("");
    for text in ["results [2.0, 3.0]", "Floor.F32(", "PopCount.I32(", "self-test of F32"] {
        assert!(cold.contains(text), "{text} is missing from: {cold}");
    }
    assert!(!cold.contains("self-test of F64") && !cold.contains("self-test of I8"), "{cold}");

    let warm = run("");
    assert!(warm.contains("results [2.0, 3.0]") && !warm.contains("self-test"), "{warm}");
}

/// No replacement in a group uses another operation of that group cyclically.
#[test]
fn every_replacement_passes_the_self_test() -> Result {
    let groups = [
        "FAdd.*,FSub.*,FMul.*,FDiv.*,FNeg.*,FAbs.*,Fma.*,FMin.*,FMax.*,Floor.*,Ceil.*,RoundToZero.*,\
         RoundToEven.*,Sqrt.*,Rsqrt.*,FEq.*,FNe.*,FLt.*,FLe.*,FToU.*.*,FToS.*.*,UToF.*.*,SToF.*.*,\
         FConvert.*.*",
        "Exp2.*,Log2.*,Sin.*,Cos.*,Sub.*,Mul.*,UDiv.*,SDiv.*,URem.*,UMulHi.*,SMulHi.*,UMin.*,UMax.*,\
         SMin.*,SMax.*,AShr.*,PopCount.*,HighestBit.*,BitReverse.*,ULt.*,ULe.*,SLt.*,SLe.*",
    ];
    for group in groups {
        let (passed, output) = run_devices_test(group, tempfile::tempdir().unwrap().path())?;
        assert!(passed && !output.contains("Withdrawn"), "{output}");
        let has_several_float_types = output.matches("Measured").count() > 1;
        let ops = group.split(',').map(|pattern| pattern.split('.').next().unwrap());
        for op in ops.filter(|&op| op != "FConvert" || has_several_float_types) {
            let is_listed =
                |line: &str| line.contains("Replaced") && line.contains(&format!(" {op}."));
            assert!(output.lines().any(is_listed), "{op} is not replaced: {output}");
        }
    }
    Ok(())
}

#[test]
fn a_type_without_a_correct_replacement_is_withdrawn() -> Result {
    let process = subprocess!({
        let s = Session::new()?;
        if s.device.supports("cl_khr_fp64")? {
            let source =
                "kernel void k(global double *p) { p[0] = as_double(as_long(p[0] * 3) + 1); }";
            let (kernel, buffer) =
                (s.build_kernel(source, "k")?, s.context.create_buffer_from(&[1.0])?);
            kernel.set_arguments(&[&buffer])?;
            eprintln!("launch status {}", s.queue.launch_kernel(&kernel, 1).code());
        }
        Ok(())
    });
    if !Session::new()?.device.supports("cl_khr_fp64")? {
        return Ok(());
    }
    let cache = tempfile::tempdir().unwrap();
    let variables = [
        ("VULCL_FAULT", "operation:Bitcast.F64.I64"),
        ("VULCL_CACHE_DIR", cache.path().to_str().unwrap()),
        ("VULCL_LOG", "1"),
    ];
    let first = process.run(&variables);
    assert!(first.contains(&format!("launch status {CL_OUT_OF_RESOURCES}")), "{first}");
    assert!(first.contains("the device failed its self-test: "), "{first}");
    assert_eq!(process.run(&variables), "", "the second process offers no doubles");
    let (_, output) = run_devices_test("Bitcast.F64.I64", cache.path())?;
    assert!(output.contains("Withdrawn    F64: "), "{output}");
    Ok(())
}

#[test]
fn a_device_without_correct_floats_is_withdrawn() -> Result {
    let cache = tempfile::tempdir().unwrap();
    let (passed, output) = run_devices_test("Bitcast.I32.F32", cache.path())?;
    assert!(!passed && output.contains("Withdrawn    F32: Bitcast.I32.F32("), "{output}");
    let (passed, output) = run_devices_test("Bitcast.I32.F32", cache.path())?;
    assert!(
        !passed && output.contains("Unusable") && output.contains("self-test failed"),
        "{output}"
    );
    Ok(())
}

#[test]
fn native_functions_keep_denormals() -> Result {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        if s.device.get_info::<u64>(CL_DEVICE_SINGLE_FP_CONFIG)? & CL_FP_DENORM == 0 {
            return Ok(());
        }
        let power = |exponent| 2f64.powi(exponent) as f32;
        let cases = [
            ("x / y", [power(-140), power(-145)], 32.0),
            ("x / y", [power(-100), power(40)], power(-140)),
            ("x / y", [1.0, power(127)], power(-127)),
            ("x / y", [power(110), power(-149)], f32::INFINITY),
            ("sqrt(x)", [power(-148), 0.0], power(-74)),
            ("rsqrt(x)", [power(-148), 0.0], power(74)),
            ("exp2(x)", [-149.0, 0.0], power(-149)),
            ("exp(x)", [-100.0, 0.0], 27.0 * power(-149)),
            ("exp10(x)", [-44.0, 0.0], 7.0 * power(-149)),
            ("isnan(log(x))", [-power(-140), 0.0], 1.0),
        ];
        for (expression, operands, expected) in cases {
            let source = format!(
                "kernel void k(global float* p) {{ float x = p[0], y = p[1]; *p = {expression}; }}"
            );
            let kernel = s.build_kernel(&source, "k")?;
            let buffer = s.context.create_buffer_from(&operands)?;
            kernel.set_arguments(&[&buffer])?;
            s.queue.launch_kernel(&kernel, 1)?;
            assert_eq!(s.queue.read_buffer(&buffer)?[0], expected, "{expression} of {operands:?}");
        }
        Ok(())
    });
    let is_cpu = Session::new()?.device.get_info::<u64>(CL_DEVICE_TYPE)? == CL_DEVICE_TYPE_CPU;
    subprocess.run(&[("VULCL_FORCE", if is_cpu { "desktop-float" } else { "" })]);
    Ok(())
}

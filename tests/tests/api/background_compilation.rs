//! Launches that need no compilation on the calling thread.

use crate::support::*;

/// The `VULCL_LOG=debug` lines that report a compilation of `kernel_name`.
fn count_compilations(log: &str, kernel_name: &str) -> usize {
    log.lines().filter(|line| line.contains(&format!("compiled kernel {kernel_name} "))).count()
}

#[test]
fn new_local_argument_sizes_share_one_variant() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let source =
            "kernel void reverse(global uint* p, local uint* a, local uint* b, uint last) {
            uint i = get_local_id(0);
            a[last - i] = i; b[i] = last;
            barrier(CLK_LOCAL_MEM_FENCE);
            p[i] = a[last - 15 + i] + b[15 - i]; }";
        let (kernel, buffer) =
            (s.build_kernel(source, "reverse")?, s.context.create_buffer::<u32>(16)?);
        for last in (1..=40).map(|step| 32 * step - 1u32) {
            kernel.set_arguments(&[&buffer])?;
            call!(clSetKernelArg, kernel.raw(), 1, 4 * (last + 1), NULL)?;
            call!(clSetKernelArg, kernel.raw(), 2, 64 + last, NULL)?;
            call!(clSetKernelArg, kernel.raw(), 3, 4, &raw const last)?;
            s.queue.launch_kernel(&kernel, NdRange::from(16).with_local_size(&[16]))?;
            assert_eq!(s.queue.read_buffer(&buffer)?, Vec::from_iter((last..last + 16).rev()));
        }
        Ok(())
    });
    let count = count_compilations(&subprocess.run(&[("VULCL_LOG", "debug")]), "reverse");
    assert!((1..=2).contains(&count), "40 sizes took {count} compilations");
}

#[test]
fn the_first_launch_of_a_program_compiles_its_other_kernels() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let source =
            format!("{ADD_SOURCE} kernel void other(global uint* p) {{ p[get_local_id(0)] = 1; }}");
        let (program, buffer) =
            (s.context.build_program(source, "")?, s.context.create_buffer::<u32>(64)?);
        let (add, _other) = (program.create_kernel("add")?, program.create_kernel("other")?);
        add.set_arguments(&[&buffer, &1u32])?;
        s.queue.launch_kernel(&add, 64)?;
        // The parent closes stdin when it has seen the compilation.
        std::io::stdin().lines().count();
        Ok(())
    });
    if std::thread::available_parallelism().unwrap().get() == 1 {
        return;
    }
    let mut command = subprocess.build_command(&[("VULCL_LOG", "debug")]);
    let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut log = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
    assert!(log.any(|line| count_compilations(&line.unwrap(), "other") > 0));
    drop(child.stdin.take());
    assert!(child.wait().unwrap().success());
}

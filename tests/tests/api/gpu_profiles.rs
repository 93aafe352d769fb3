//! What vulcl does for GPUs other than the one under test, which a device profile imitates.

use crate::support::*;

#[test]
fn narrow_stores_preserve_neighboring_bytes_without_narrow_storage() {
    let subprocess = subprocess!({
        let s = Session::new()?;
        // Work-items that share a word are in different groups, and every fourth byte is not written.
        let source = "kernel void k(global uchar *p) {
            uint i = get_local_id(0) * get_num_groups(0) + get_group_id(0);
            if (i % 4 != 3) p[i] += i;
        }";
        let (kernel, buffer) =
            (s.build_kernel(source, "k")?, s.context.create_buffer_from(&[7u8; 1 << 16])?);
        kernel.set_arguments(&[&buffer])?;
        s.queue.launch_kernel(&kernel, NdRange::new(&[1 << 16]).with_local_size(&[64]))?;
        let expected = (0..1 << 16).map(|i: u32| if i % 4 == 3 { 7 } else { (7 + i) as u8 });
        assert!(s.queue.read_buffer(&buffer)?.into_iter().eq(expected));
        Ok(())
    });
    subprocess.run(&[("VULCL_FORCE", "adreno-618")]);
}

#[test]
fn doubles_are_emulated_only_on_request() {
    let subprocess = subprocess!({
        let s = Session::new()?;
        let program =
            s.context.create_program("kernel void k(global double *p) { *p = sqrt(*p); }")?;
        if program.build("").is_err() {
            eprintln!("{}", program.get_build_log()?);
            return Ok(());
        }
        let (kernel, buffer) = (program.create_kernel("k")?, s.context.create_buffer_from(&[2.0])?);
        kernel.set_arguments(&[&buffer])?;
        s.queue.launch_kernel(&kernel, 1)?;
        assert_eq!(s.queue.read_buffer(&buffer)?, [std::f64::consts::SQRT_2]);
        Ok(())
    });
    let run = |mode| subprocess.run(&[("VULCL_FORCE", "raspberry-pi-4"), ("VULCL_FP64", mode)]);
    assert!(run("").contains("VULCL_FP64=emulate"));
    assert_eq!(run("emulate"), "");
}

#[test]
fn first_launch_is_sliced_on_a_device_with_a_watchdog() {
    let subprocess = subprocess!({
        let s = Session::new()?;
        let source =
            "kernel void k(global uint *p) { p[get_global_id(0)] += get_group_id(0) + 1; }";
        let (kernel, buffer) =
            (s.build_kernel(source, "k")?, s.context.create_buffer_from(&[0u32; 1 << 16])?);
        kernel.set_arguments(&[&buffer])?;
        s.queue.launch_kernel(&kernel, NdRange::new(&[1 << 16]).with_local_size(&[32]))?;
        assert!(s.queue.read_buffer(&buffer)?.into_iter().eq((0..1 << 16).map(|i| i / 32 + 1)));
        Ok(())
    });
    let log = subprocess.run(&[("VULCL_FORCE", "mali-g52"), ("VULCL_LOG", "debug")]);
    assert!(log.contains("submitting a slice"), "{log}");
}

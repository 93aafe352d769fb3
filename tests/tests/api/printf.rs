//! The capacity of the `printf` buffer.

use crate::checked::{REPORTS, create_reporting_session};
use crate::support::*;

#[test]
fn short_lines_fill_the_reported_size_and_overflow_is_reported_once() {
    let subprocess = subprocess!({
        let s = create_reporting_session()?;
        let capacity = s.device.get_info::<usize>(CL_DEVICE_PRINTF_BUFFER_SIZE)?;
        let source = r#"kernel void k(global uint *dropped_count, uint line_count) {
            for (uint i = get_global_id(0); i < line_count; i += get_global_size(0))
                if (printf("%lu\n", (ulong)i & 7)) atomic_inc(dropped_count);
        }"#;
        let (kernel, dropped_count) =
            (s.build_kernel(source, "k")?, s.context.create_buffer_from(&[0u32])?);
        let line_count = (capacity / 2 + 1000) as u32;
        kernel.set_arguments(&[&dropped_count, &line_count])?;
        s.queue.launch_kernel(&kernel, 256)?;
        assert_eq!(s.queue.read_buffer(&dropped_count)?, [1000]);
        s.queue.finish()?;
        assert!(
            matches!(&REPORTS.lock().unwrap()[..], [report] if report.contains("kernel 'k' is truncated"))
        );
        eprintln!("capacity {capacity}");
        Ok(())
    });
    let output = subprocess.build_command(&[]).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{stderr}");
    assert_eq!(stderr.matches("is truncated").count(), 1, "{stderr}");
    let line_count =
        stdout.lines().filter(|line| line.ends_with(|c: char| c.is_ascii_digit())).count();
    assert!(
        stderr.contains(&format!("capacity {}\n", 2 * line_count)),
        "{line_count} lines, {stderr}"
    );
}

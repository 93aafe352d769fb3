//! Launches that are submitted ahead run exactly once, and only if the application enqueues them.

use crate::support::*;
use std::io::Read;
use std::time::Duration;

const LENGTH: usize = 100;

/// Mirrors on the host a loop that waits for each launch, and sometimes breaks its pattern.
fn run_round_trips() -> Result {
    let s = Session::new()?;
    let source = "kernel void mix(global uint *words, uint n) {
        words[get_global_id(0)] = words[get_global_id(0)] * 31 + n;
    }";
    let (mut expected, mut random) = (make_sequence(LENGTH), Random(1));
    let (buffer, kernel) =
        (s.context.create_buffer_from(&expected)?, s.build_kernel(source, "mix")?);
    // The gate compiles in the background, so the loop lasts until the test has seen it work.
    let stdin_reader = std::thread::spawn(|| std::io::stdin().read(&mut [0]));
    for step in (0u32..).take_while(|&step| step < 3000 || !stdin_reader.is_finished()) {
        let (mut n, mut length) = (if step % 2 == 0 { step } else { 7 }, LENGTH);
        match random.next_below(300) {
            0 => n = 12345,
            1 => length = LENGTH / 2,
            2 => std::thread::sleep(Duration::from_millis(40)),
            3 => assert_eq!(s.queue.read_buffer(&buffer)?, expected, "before step {step}"),
            4..10 => {
                expected[5] = step;
                s.queue.write_buffer(&buffer, 5, &[step])?;
            }
            _ => {}
        }
        kernel.set_arguments(&[&buffer, &n])?;
        s.queue.launch_kernel(&kernel, length)?;
        s.queue.finish()?;
        expected[..length]
            .iter_mut()
            .for_each(|word| *word = word.wrapping_mul(31).wrapping_add(n));
    }
    assert_eq!(s.queue.read_buffer(&buffer)?, expected);
    Ok(())
}

#[test]
fn predicted_launches_run_exactly_once() {
    let subprocess = subprocess!(run_round_trips());
    subprocess.run_until_logged(
        &[("VULCL_FORCE", "discrete")],
        "16 launches have run that were submitted ahead",
    );
}

//! Seeded sequences of calls with null, stale, foreign and wrong-type handles, and sizes that
//! overflow.
//!
//! Each call must return a code that the specification lists for it, and must fail if a handle is
//! certainly invalid. At the end of a sequence its contexts must be destroyed, which shows that no
//! object leaked. `VULCL_TEST_SEQUENCES` sets their number.

mod commands;
mod objects;
mod sequence;

use crate::support::*;
use sequence::Sequence;

const CALLS: usize = 3000;

fn run_random_call(sequence: &mut Sequence) -> Result {
    match sequence.next_below(64) {
        0..3 => sequence.create_buffer(),
        3..6 => sequence.create_image(),
        6..11 => sequence.create_other_object(),
        11..13 => sequence.create_program(),
        13..15 => sequence.build_program(),
        15 => sequence.allocate_svm(),
        16..20 => sequence.retain_or_release(),
        20..30 => sequence.set_argument(),
        30..34 => sequence.query_info(),
        34 => sequence.create_user_event()?,
        35..37 => sequence.complete_user_event()?,
        37..43 => sequence.enqueue_buffer_command(),
        43..49 => sequence.enqueue_image_command(),
        49..52 => sequence.enqueue_svm_command(),
        52..55 => sequence.enqueue_map(),
        55..60 => sequence.enqueue_launch(),
        _ => sequence.synchronize(),
    }
    Ok(())
}

#[test]
fn invalid_calls_return_specified_errors_and_leak_nothing() {
    let subprocess = Subprocess::new(|| {
        let count = std::env::var("VULCL_TEST_SEQUENCES").map_or(8, |text| text.parse().unwrap());
        for seed in 0..count {
            eprintln!("seed {seed}");
            let mut sequence = Sequence::new(seed)?;
            (0..CALLS).try_for_each(|_| run_random_call(&mut sequence))?;
            let successes = sequence.release_all()?;
            assert!(successes > CALLS / 10, "only {successes} of {CALLS} calls succeeded");
        }
        Ok(())
    });
    subprocess.run(&[]);
}

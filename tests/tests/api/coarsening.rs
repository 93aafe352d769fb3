//! Thread coarsening: large launches are coarsened, and match the results of unoptimized code.

use crate::support::*;

const SOURCE: &str = include_str!("coarsening.cl");
const ITEM_COUNT: usize = 2200 * 1024;

fn compare_with_unoptimized(names: &[&str], ranges: &[NdRange]) -> Result {
    let s = Session::new()?;
    let mut random = Random(5);
    let input: Vec<_> = (0..1 << 16).map(|_| random.next_below(1 << 30) as u32).collect();
    let input = s.context.create_buffer_from(&input)?;
    let programs =
        [s.context.build_program(SOURCE, "")?, s.context.build_program(SOURCE, "-cl-opt-disable")?];
    for (name, &range) in names.iter().flat_map(|name| ranges.iter().map(move |at| (name, at))) {
        let run_kernel = |program: &Program| {
            let (kernel, out) = (
                program.create_kernel(name)?,
                s.context.create_buffer_from(&vec![0u32; ITEM_COUNT])?,
            );
            kernel.set_arguments(&[&out, &input, &3u32])?;
            s.queue.launch_kernel(&kernel, range)?;
            s.queue.read_buffer(&out)
        };
        let (actual, expected) = (run_kernel(&programs[0])?, run_kernel(&programs[1])?);
        assert_ne!(expected[ITEM_COUNT / 2], 0, "{name}");
        assert_eq!(actual.iter().zip(&expected).position(|(a, b)| a != b), None, "{name}");
    }
    Ok(())
}

/// Returns the coarsening factors along x and y of each variant of `name` in a debug log.
fn parse_coarsening_factors(log: &str, name: &str) -> Vec<[u32; 2]> {
    let lines = log.lines().filter(|line| line.split([' ', '\'']).any(|word| word == name));
    let factors = lines.filter_map(|line| line.split(['[', ']']).nth(3)?.split_once(", "));
    factors.map(|(x, y)| [x, y].map(|factor| factor.parse().unwrap())).collect()
}

/// Runs `subprocess`, and checks that each kernel was coarsened along `axis_count` axes.
fn check_coarsened(subprocess: &Subprocess, names: &[&str], axis_count: usize) {
    let log = subprocess.run(&[("VULCL_LOG", "debug")]);
    for name in names {
        let count_axes = |factors: [u32; 2]| factors.iter().filter(|&&factor| factor > 1).count();
        let max_axis_count = parse_coarsening_factors(&log, name).into_iter().map(count_axes).max();
        assert!(max_axis_count >= Some(axis_count), "{name} is not coarsened:\n{log}");
    }
}

#[test]
fn tiled_kernel_is_coarsened_on_two_axes() {
    let range = NdRange::new(&[2048, 1024]).with_local_size(&[8, 8]).with_offset(&[5, 9]);
    check_coarsened(&subprocess!(compare_with_unoptimized(&["tiles"], &[range])), &["tiles"], 2);
}

#[test]
fn coarsening_handles_remainders_and_divergent_branches() {
    let names = ["products", "bounded", "divergent_trip_counts", "nested_branches"];
    let ranges =
        [NdRange::new(&[2051, 1027]), NdRange::new(&[1024, 1024, 2]).with_offset(&[1, 2, 0])];
    check_coarsened(&subprocess!(compare_with_unoptimized(&names, &ranges)), &names, 1);
}

#[test]
fn many_small_groups_share_a_group_of_the_shader() {
    const LENGTH: usize = 4096;
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let source = "kernel void number(global uint *out) {
            out[get_global_id(0)] = 2 * get_group_id(0) + get_local_id(0);
        }";
        let (kernel, out) =
            (s.build_kernel(source, "number")?, s.context.create_buffer::<u32>(LENGTH)?);
        kernel.set_arguments(&[&out])?;
        s.queue.launch_kernel(&kernel, NdRange::from(LENGTH).with_local_size(&[2]))?;
        assert_eq!(s.queue.read_buffer(&out)?, Vec::from_iter(0..LENGTH as u32));
        Ok(())
    });
    let log = subprocess.run(&[("VULCL_LOG", "debug")]);
    assert!(log.contains("kernel number with local size [64, 1, 1]"), "{log}");
    assert!(!log.contains("kernel number with local size [2, 1, 1]"), "{log}");
}

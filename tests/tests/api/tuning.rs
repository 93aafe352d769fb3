//! A hot kernel's variants are measured on its launches, give the same bits, and are measured once.

use crate::support::*;
use std::io::Read;

const SOURCE: &str = "
    kernel void k(global float* out, global const float* in, int n) {
        size_t x = get_global_id(0), y = get_global_id(1);
        float sum = 0;
        for (int i = 0; i < n; i++) sum += in[y + i] * in[x + 2 * i] + 0.1f;
        out[y * get_global_size(0) + x] = sum;
    }";
const SIZE: [usize; 2] = [131, 37];

#[test]
fn variants_of_a_hot_kernel_are_measured_once() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let input = Vec::from_iter((1..300).map(|index| 1.0 / index as f32));
        let input = s.context.create_buffer_from(&input)?;
        let output = s.context.create_buffer::<u32>(SIZE[0] * SIZE[1])?;
        let kernel = s.build_kernel(SOURCE, "k")?;
        kernel.set_arguments(&[&output, &input, &43])?;
        let run_kernel = || {
            s.queue.fill_buffer(&output, 0)?;
            s.queue.launch_kernel(&kernel, SIZE)?;
            s.queue.read_buffer(&output)
        };
        let expected = run_kernel()?;
        let stdin_reader = std::thread::spawn(|| std::io::stdin().read(&mut [0]));
        while !stdin_reader.is_finished() {
            assert!(run_kernel()? == expected);
        }
        Ok(())
    });
    let cache = tempfile::tempdir().unwrap();
    let variables = [
        ("VULCL_FORCE", "discrete,steady"),
        ("VULCL_CACHE", "1"),
        ("VULCL_CACHE_DIR", cache.path().to_str().unwrap()),
    ];
    let report = subprocess.run_until_logged(&variables, "variants of kernel k");
    let variant_count: u32 = report.split(' ').nth(2).unwrap().parse().unwrap();
    assert!(variant_count >= 6, "{report}");
    subprocess.run_until_logged(&variables, "the disk cache has the fastest variant of kernel k");
}

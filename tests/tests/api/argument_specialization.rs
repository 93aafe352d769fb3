//! Kernel variants that are specialized on stable arguments: they are compiled, and return the
//! same bits as the general variant.

use crate::support::*;
use std::io::Read;

/// With `n` and `width` known, every approximate operation here could be done on constants.
const SOURCE: &str = "
    constant float table[4] = { 3.0f, 7.0f, 11.0f, 0.3f };
    kernel void k(global float* out, int n, uint width, int step) {
        uint id = get_global_id(0);
        float x = 1.0f + id * 0.37f, growing = 3.0f, own[16];
        float a = 3.0f, b = 7.0f, *either[2] = { &a, &b };
        for (int i = 0; i < 16; i++) own[i] = 0.7f;
        own[n] = x;
        out += 128 * id;
        for (int i = 0; i < n; i++) {
            *out++ = x / (i + 3);
            *out++ = x / growing;
            *out++ = x / table[i & 3];
            *out++ = x / own[i];
            *out++ = pow(growing, x) + native_sin((float)i) + native_rsqrt(growing);
            *out++ = x / *either[i & 1];
            growing *= 1.1f;
        }
        *out++ = x / n;
        *out++ = x / (n > 2 ? 7.0f : 9.0f);
        *out++ = id / width + id % width + step;
    }";

fn run_kernel(s: &Session, kernel: &Kernel, n: i32, width: u32) -> Result<Vec<u32>> {
    let out = s.context.create_buffer_from(&[0u32; 128 * 64])?;
    kernel.set_arguments(&[&out, &n, &width, &0])?;
    s.queue.launch_kernel(kernel, 64)?;
    s.queue.read_buffer(&out)
}

#[test]
fn specialized_variant_is_bit_identical() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let kernel = s.build_kernel(SOURCE, "k")?;
        for n in [0, 1, 5, 12] {
            eprintln!("bits {:?}", run_kernel(&s, &kernel, n, 7)?);
        }
        Ok(())
    });
    let forced = std::env::var("VULCL_FORCE").unwrap_or_default() + ",steady";
    let (general, specialized) =
        (subprocess.run(&[]), subprocess.run(&[("VULCL_FORCE", &forced), ("VULCL_LOG", "debug")]));
    assert!(specialized.contains("arguments [(1, 12), (2, 7)]"), "{specialized}");
    let get_bits = |log: &str| {
        Vec::from_iter(log.lines().filter(|line| line.starts_with("bits")).map(str::to_owned))
    };
    assert_eq!(get_bits(&general).len(), 4);
    assert!(get_bits(&general) == get_bits(&specialized));
}

/// The subprocess repeats one launch until the log shows its specialized variant.
#[test]
fn stable_arguments_are_specialized_and_can_change_afterwards() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let kernel = s.build_kernel(SOURCE, "k")?;
        let expected = (run_kernel(&s, &kernel, 5, 7)?, run_kernel(&s, &kernel, 6, 9)?);
        let stdin_reader = std::thread::spawn(|| std::io::stdin().read(&mut [0]));
        while !stdin_reader.is_finished() {
            assert!(run_kernel(&s, &kernel, 5, 7)? == expected.0);
        }
        for _ in 0..20 {
            assert!(run_kernel(&s, &kernel, 5, 7)? == expected.0);
            assert!(run_kernel(&s, &kernel, 6, 9)? == expected.1);
        }
        Ok(())
    });
    subprocess.run_until_logged(&[], "(2, 7)]");
}

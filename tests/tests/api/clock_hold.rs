//! A CUDA context keeps an NVIDIA GPU's clock high only while the GPU is in use.

use crate::support::*;
use std::io::Read;
use std::time::Duration;

#[test]
fn a_cuda_context_exists_until_the_device_is_idle() -> Result {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let buffer = s.context.create_buffer_from(&[0])?;
        let kernel = create_add_kernel(&s.context, &buffer, 1)?;
        let stdin_reader = std::thread::spawn(|| std::io::stdin().read(&mut [0]));
        while !stdin_reader.is_finished() {
            s.queue.launch_kernel(&kernel, 1)?;
            s.queue.finish()?;
            // The simulated GPU counts as idle after at most 0.4 s.
            std::thread::sleep(Duration::from_millis(600));
        }
        Ok(())
    });
    let uuid = Session::new()?.device.get_info_list::<u8>(ext::CL_DEVICE_UUID)?;
    let directory = tempfile::tempdir().unwrap();
    let definition = format!("-DUUID={}", Vec::from_iter(uuid.iter().map(u8::to_string)).join(","));
    build_c_library(
        include_str!("mock_cuda.c"),
        &definition,
        &directory.path().join("libcuda.so.1"),
    );
    let inherited = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
    let search_path = format!("{}:{inherited}", directory.path().display());
    let variables = [("VULCL_FORCE", "discrete"), ("LD_LIBRARY_PATH", &search_path)];
    subprocess.run_until_logged(&variables, "destroyed the context of CUDA device 101");
    Ok(())
}

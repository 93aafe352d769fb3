//! An empty CUDA context, whose only effect is that NVIDIA's driver keeps the GPU's clock high.

use crate::os::{self, define_library};

define_library!(Cuda = "libcuda.so.1" {
    fn cuInit(u32) -> i32;
    fn cuDeviceGetCount(&mut i32) -> i32;
    fn cuDeviceGet(&mut i32, i32) -> i32;
    fn cuDeviceGetUuid(&mut [u8; 16], i32) -> i32;
    fn cuCtxCreate_v2(&mut usize, u32, i32) -> i32;
    fn cuCtxPopCurrent_v2(&mut usize) -> i32;
    fn cuCtxDestroy_v2(usize) -> i32;
});

/// It is current on no thread, and is not the primary context that the application may use.
pub struct CudaContext {
    cuda: &'static Cuda,
    handle: usize,
}

impl CudaContext {
    pub fn new(device_uuid: [u8; 16]) -> Result<CudaContext, String> {
        let cuda = Cuda::get()?;
        let (mut device_count, mut device, mut uuid, mut handle) = (0, 0, [0; 16], 0);
        // SAFETY: each output has the type that `cuda.h` declares.
        unsafe {
            let status = (cuda.cuInit)(0);
            // The library has registered exit handlers, which must not run while it is in use.
            os::renew_shutdown_handler();
            check_status(status)?;
            check_status((cuda.cuDeviceGetCount)(&mut device_count))?;
            for ordinal in 0..device_count {
                check_status((cuda.cuDeviceGet)(&mut device, ordinal))?;
                check_status((cuda.cuDeviceGetUuid)(&mut uuid, device))?;
                if uuid == device_uuid {
                    check_status((cuda.cuCtxCreate_v2)(&mut handle, 0, device))?;
                    (cuda.cuCtxPopCurrent_v2)(&mut 0);
                    return Ok(CudaContext { cuda, handle });
                }
            }
        }
        Err(format!("none of {device_count} CUDA devices has the UUID {device_uuid:02x?}"))
    }
}

fn check_status(status: i32) -> Result<(), String> {
    if status == 0 { Ok(()) } else { Err(format!("CUDA returned error {status}")) }
}

impl Drop for CudaContext {
    fn drop(&mut self) {
        if os::is_running() {
            // SAFETY: nothing else refers to the context.
            unsafe { (self.cuda.cuCtxDestroy_v2)(self.handle) };
        }
    }
}

//! Computes y = a x + y on the first OpenCL device, and checks the result.

use std::error::Error;
use std::ptr::null_mut;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const COUNT: usize = 100_000;
const SOURCE: &str = "
    kernel void saxpy(global float *y, global const float *x, float a) {
        size_t i = get_global_id(0);
        y[i] += a * x[i];
    }";

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("no device")?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, "saxpy")?;

    let mut values: Vec<f32> = (0..COUNT).map(|index| index as f32).collect();
    // SAFETY: the transfers block, and the arguments have the kernel's types and lengths.
    unsafe {
        let mut x = Buffer::<f32>::create(&context, CL_MEM_READ_WRITE, COUNT, null_mut())?;
        let mut y = Buffer::<f32>::create(&context, CL_MEM_READ_WRITE, COUNT, null_mut())?;
        queue.enqueue_write_buffer(&mut x, CL_BLOCKING, 0, &values, &[])?;
        queue.enqueue_fill_buffer(&mut y, &[1.0], 0, size_of_val(&values[..]), &[])?;
        let mut launch = ExecuteKernel::new(&kernel);
        launch.set_arg(&y).set_arg(&x).set_arg(&2f32).set_global_work_size(COUNT);
        launch.enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&y, CL_BLOCKING, 0, &mut values, &[])?;
    }

    assert!(values.iter().enumerate().all(|(index, &y)| y == 2.0 * index as f32 + 1.0));
    println!("Computed {COUNT} values correctly on {}", device.name()?);
    Ok(())
}

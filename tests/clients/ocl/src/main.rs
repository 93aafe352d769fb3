//! Uses buffers, events, a global offset and an image through the `ocl` crate.

use ocl::enums::{ImageChannelDataType, ImageChannelOrder, MemObjectType};
use ocl::prm::Float2;
use ocl::{Event, Image, ProQue};

const SIDE: usize = 32;
const COUNT: usize = SIDE * SIDE;
const SOURCE: &str = "
    kernel void line(global float *out, float2 factors) {
        out[get_global_id(0)] = factors.x * get_global_id(0) + factors.y;
    }
    kernel void paint(write_only image2d_t out, global const float *in) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, at, in[at.y * get_image_width(out) + at.x]);
    }";

fn main() -> ocl::Result<()> {
    let session = ProQue::builder().src(SOURCE).dims(COUNT).build()?;
    let buffer = session.buffer_builder().fill_val(-1f32).build()?;
    let line = session.kernel_builder("line").arg(&buffer).arg(Float2::new(0.5, 3.0)).build()?;
    assert!(line.set_arg(1, 7i32).is_err(), "the crate should see that the type is wrong");

    let image = Image::<f32>::builder()
        .channel_order(ImageChannelOrder::Rgba)
        .channel_data_type(ImageChannelDataType::Float)
        .image_type(MemObjectType::Image2d)
        .dims((SIDE, SIDE))
        .queue(session.queue().clone())
        .build()?;
    let paint = session.kernel_builder("paint").arg(&image).arg(&buffer).build()?;
    let mut drawn = Event::empty();
    // SAFETY: both kernels stay within their arguments.
    unsafe {
        line.cmd().global_work_offset(8).global_work_size(COUNT - 8).enew(&mut drawn).enq()?;
        paint.cmd().global_work_size((SIDE, SIDE)).ewait(&drawn).enq()?;
    }

    let mut pixels = vec![0.0; 4 * COUNT];
    image.read(&mut pixels).enq()?;
    for (index, pixel) in pixels.chunks(4).enumerate() {
        assert_eq!(pixel, [if index < 8 { -1.0 } else { 0.5 * index as f32 + 3.0 }; 4]);
    }
    Ok(())
}

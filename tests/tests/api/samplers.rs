//! Each sampler on each type of image, against the specification's formulas.

use crate::images::SHAPES;
use crate::support::*;
use vulcl_tests::bytemuck::Pod;

const SOURCE: &str = "
    kernel void given(read_only IMAGE image, global const float4* at, global float4* seen, sampler_t s) {
        seen[get_global_id(0)] = read_imagef(image, s, at[get_global_id(0)].AXES);
    }
    #ifdef SAMPLER
    constant sampler_t fixed = SAMPLER;
    kernel void own(read_only IMAGE image, global const float4* at, global float4* seen) {
        seen[get_global_id(0)] = read_imagef(image, fixed, at[get_global_id(0)].AXES);
    }
    #endif";

#[derive(Clone, Copy, Debug)]
struct Mode {
    normalized: bool,
    addressing: (u32, &'static str),
    linear: bool,
}

fn enumerate_modes() -> impl Iterator<Item = Mode> {
    let addressings = [
        (CL_ADDRESS_NONE, "NONE"),
        (CL_ADDRESS_CLAMP_TO_EDGE, "CLAMP_TO_EDGE"),
        (CL_ADDRESS_CLAMP, "CLAMP"),
        (CL_ADDRESS_REPEAT, "REPEAT"),
        (CL_ADDRESS_MIRRORED_REPEAT, "MIRRORED_REPEAT"),
    ];
    let mode = move |n: usize| Mode {
        normalized: n & 1 == 1,
        linear: n & 2 == 2,
        addressing: addressings[n / 4],
    };
    (0..20).map(mode).filter(|mode| mode.normalized || mode.addressing.0 < CL_ADDRESS_REPEAT)
}

impl Mode {
    fn create_sampler(self, s: &Session) -> Result<Sampler> {
        let filter = if self.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
        s.context.create_sampler(self.normalized, self.addressing.0, filter)
    }

    fn to_source(self) -> String {
        let coordinates = if self.normalized { "TRUE" } else { "FALSE" };
        let filter = if self.linear { "LINEAR" } else { "NEAREST" };
        format!(
            "CLK_NORMALIZED_COORDS_{coordinates}|CLK_ADDRESS_{}|CLK_FILTER_{filter}",
            self.addressing.1
        )
    }

    /// The texels around `coordinate` on one axis, with their weights. `None` is the border.
    fn compute_taps(self, coordinate: f32, size: i32) -> Vec<(Option<i32>, f32)> {
        let address = |texel: i32| match self.addressing.0 {
            CL_ADDRESS_CLAMP => (0..size).contains(&texel).then_some(texel),
            CL_ADDRESS_REPEAT => Some(texel.rem_euclid(size)),
            CL_ADDRESS_MIRRORED_REPEAT => {
                let folded = texel.rem_euclid(2 * size);
                Some(folded.min(2 * size - 1 - folded))
            }
            _ => Some(texel.clamp(0, size - 1)),
        };
        let start = if self.linear { coordinate - 0.5 } else { coordinate.floor() };
        let (low, weight) = (start.floor() as i32, start - start.floor());
        vec![(address(low), 1.0 - weight), (address(low + 1), weight)]
    }
}

/// Returns a random coordinate and its expected red and alpha. Texel values start at one.
fn generate_sample(shape: ImageShape, mode: Mode, random: &mut Random) -> ([f32; 4], [f32; 2]) {
    let layer_axis = match shape.kind {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => 1,
        CL_MEM_OBJECT_IMAGE2D_ARRAY => 2,
        _ => 3,
    };
    let (mut at, mut taps, mut stride) = ([0.0; 4], vec![(Some(0), 1.0)], 1);
    for (axis, size) in shape.region.map(|size| size as i32).into_iter().enumerate() {
        let coordinate = match mode.addressing.0 {
            CL_ADDRESS_NONE => 0.75 + 0.5 * random.next_below(2 * size as usize - 2) as f32,
            _ => 0.25 + 0.5 * random.next_below(8 * size as usize) as f32 - 1.5 * size as f32,
        };
        let is_scaled = mode.normalized && axis != layer_axis;
        at[axis] = if is_scaled { coordinate / size as f32 } else { coordinate };
        let own = match size {
            1 => continue,
            _ if axis == layer_axis => {
                vec![(Some((coordinate.round() as i32).clamp(0, size - 1)), 1.0)]
            }
            _ => mode.compute_taps(coordinate, size),
        };
        let join = |&(index, weight): &(Option<i32>, f32)| {
            own.iter()
                .map(move |tap| (index.zip(tap.0).map(|(a, b)| a + b * stride), weight * tap.1))
        };
        taps = taps.iter().flat_map(join).collect();
        stride *= size;
    }
    let inside = taps.iter().filter_map(|&(index, weight)| Some((index? as f32 + 1.0, weight)));
    (at, inside.fold([0.0; 2], |sum, (texel, weight)| [sum[0] + texel * weight, sum[1] + weight]))
}

/// The border's alpha is 0 where the image has that channel, and 1 where it does not.
fn check_reads(s: &Session, kernel: &Kernel, shape: ImageShape, mode: Mode) -> Result {
    let mut random = Random(7);
    let (at, expected): (Vec<_>, Vec<_>) =
        (0..64).map(|_| generate_sample(shape, mode, &mut random)).unzip();
    let (at_buffer, actual) =
        (s.context.create_buffer_from(&at)?, s.context.create_buffer::<[f32; 4]>(at.len())?);
    for (order, channels) in [(CL_RGBA, 4), (CL_R, 1)] {
        let image = s.context.create_image(CL_MEM_READ_ONLY, (order, CL_FLOAT), shape)?;
        let texels =
            (1..=shape.region.iter().product::<usize>()).map(|n| [n as f32, 0.0, 0.0, 1.0]);
        let texels: Vec<_> = texels.flat_map(|texel| texel.into_iter().take(channels)).collect();
        s.queue.write_image(&image, shape.region, &texels)?;
        kernel.set_arguments(&[&image, &at_buffer, &actual])?;
        s.queue.launch_kernel(kernel, at.len())?;
        for ((actual, [red, alpha]), at) in
            s.queue.read_buffer(&actual)?.iter().zip(&expected).zip(&at)
        {
            let alpha = if order == CL_R { 1.0 } else { *alpha };
            let is_close = (actual[0] - red).abs() < 0.05 && (actual[3] - alpha).abs() < 0.01;
            assert!(is_close, "{mode:?} on {shape:?} at {at:?}: {actual:?}, not {red} and {alpha}");
        }
    }
    Ok(())
}

#[test]
fn sampler_arguments_match_reference() -> Result {
    let s = require_images!();
    for (shape, name, axes) in SHAPES {
        let kernel = s
            .context
            .build_program(SOURCE, &format!("-DIMAGE={name} -DAXES={axes}"))?
            .create_kernel("given")?;
        for mode in enumerate_modes() {
            kernel.set_argument(3, &mode.create_sampler(&s)?)?;
            check_reads(&s, &kernel, shape, mode)?;
        }
    }
    Ok(())
}

#[test]
fn constant_samplers_match_reference() -> Result {
    let s = require_images!();
    for mode in enumerate_modes() {
        let options = format!("-DIMAGE=image2d_t -DAXES=xy -DSAMPLER={}", mode.to_source());
        check_reads(
            &s,
            &s.context.build_program(SOURCE, &options)?.create_kernel("own")?,
            ImageShape::new_2d(4, 2),
            mode,
        )?;
    }
    Ok(())
}

/// Samples the red channel at one coordinate of an image of two by two pixels.
fn sample_red_channel<T: Pod>(
    format: (u32, u32),
    pixels: [T; 4],
    filter: u32,
    coordinate: f32,
) -> Result<f32> {
    let s = Session::new()?;
    let kernel =
        s.context.build_program(SOURCE, "-DIMAGE=image2d_t -DAXES=xy")?.create_kernel("given")?;
    let shape = ImageShape::new_2d(2, 2);
    let image = s.context.create_image(CL_MEM_READ_ONLY, format, shape)?;
    s.queue.write_image(&image, shape.region, &pixels)?;
    let (at, actual) =
        (s.context.create_buffer_from(&[coordinate; 4])?, s.context.create_buffer::<f32>(4)?);
    let sampler = s.context.create_sampler(false, CL_ADDRESS_CLAMP_TO_EDGE, filter)?;
    kernel.set_arguments(&[&image, &at, &actual, &sampler])?;
    s.queue.launch_kernel(&kernel, 1)?;
    Ok(s.queue.read_buffer(&actual)?[0])
}

#[test]
fn narrow_formats_are_sampled_precisely() -> Result {
    require_images!();
    let signed =
        sample_red_channel((CL_R, CL_SNORM_INT8), [-127i8, 127, 127, -127], CL_FILTER_LINEAR, 0.9)?;
    assert!((signed + 0.04).abs() < 1e-5, "{signed}");
    let srgb =
        sample_red_channel((CL_sRGBA, CL_UNORM_INT8), [0u32, 255, 255, 0], CL_FILTER_LINEAR, 0.9)?;
    assert!((srgb - 0.48).abs() < 1e-4, "{srgb}");
    let packed =
        sample_red_channel((CL_RGB, CL_UNORM_SHORT_565), [5u16 << 11; 4], CL_FILTER_NEAREST, 0.5)?;
    assert!((packed - 5.0 / 31.0).abs() < 1e-6, "{packed}");
    Ok(())
}

#[test]
fn linear_filtering_is_as_precise_in_3d_as_in_2d() -> Result {
    let s = require_images!();
    let kernel =
        s.context.build_program(SOURCE, "-DIMAGE=image3d_t -DAXES=xyzw")?.create_kernel("given")?;
    let shape = ImageShape { kind: CL_MEM_OBJECT_IMAGE3D, region: [2; 3] };
    let image = s.context.create_image(CL_MEM_READ_ONLY, (CL_R, CL_FLOAT), shape)?;
    s.queue.write_image(&image, shape.region, &[0.0f32, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0])?;
    let mut random = Random(3);
    let mut coordinate = || 0.5 + random.next_below(256) as f32 / 256.0;
    let at: Vec<_> = (0..1024).map(|_| [0.5, coordinate(), coordinate(), 0.0]).collect();
    let (at_buffer, actual) =
        (s.context.create_buffer_from(&at)?, s.context.create_buffer::<[f32; 4]>(at.len())?);
    let sampler = s.context.create_sampler(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR)?;
    kernel.set_arguments(&[&image, &at_buffer, &actual, &sampler])?;
    s.queue.launch_kernel(&kernel, at.len())?;
    for (actual, at) in s.queue.read_buffer(&actual)?.iter().zip(&at) {
        assert!((actual[0] - (at[1] - 0.5)).abs() < 1e-3, "{actual:?} at {at:?}");
    }
    Ok(())
}

#[test]
fn sampler_count_can_exceed_vulkan_limit() -> Result {
    // In a subprocess: so many releases would recycle the stale handles that other tests use.
    let subprocess = Subprocess::new(|| {
        let (s, mode) = (require_images!(), enumerate_modes().last().unwrap());
        let samplers = (0..50_000).map(|_| mode.create_sampler(&s)).collect::<Result<Vec<_>>>()?;
        let kernel = s
            .context
            .build_program(SOURCE, "-DIMAGE=image2d_t -DAXES=xy")?
            .create_kernel("given")?;
        kernel.set_argument(3, samplers.last().unwrap())?;
        check_reads(&s, &kernel, ImageShape::new_2d(4, 2), mode)
    });
    subprocess.run(&[]);
    Ok(())
}

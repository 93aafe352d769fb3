//! Images: types, formats, pitches, copies, fills, maps and images on buffers.

use crate::support::*;

const UINT: (u32, u32) = (CL_R, CL_UNSIGNED_INT32);
pub const UINT_FORMAT: &cl_image_format =
    &cl_image_format { image_channel_order: UINT.0, image_channel_data_type: UINT.1 };

/// With its type in OpenCL C, and the coordinates of a work-item in it.
pub const SHAPES: [(ImageShape, &str, &str); 5] = [
    (ImageShape { kind: CL_MEM_OBJECT_IMAGE1D, region: [4, 1, 1] }, "image1d_t", "x"),
    (ImageShape { kind: CL_MEM_OBJECT_IMAGE1D_ARRAY, region: [4, 2, 1] }, "image1d_array_t", "xy"),
    (ImageShape { kind: CL_MEM_OBJECT_IMAGE2D, region: [4, 2, 1] }, "image2d_t", "xy"),
    (
        ImageShape { kind: CL_MEM_OBJECT_IMAGE2D_ARRAY, region: [4, 2, 2] },
        "image2d_array_t",
        "xyzw",
    ),
    (ImageShape { kind: CL_MEM_OBJECT_IMAGE3D, region: [4, 2, 2] }, "image3d_t", "xyzw"),
];

fn count_pixels(shape: ImageShape) -> usize {
    shape.region.iter().product()
}

fn get_supported_formats(s: &Session, flags: u64, kind: u32) -> Result<Vec<(u32, u32)>> {
    let (mut list, mut count) = ([[0u32; 2]; 256], 0u32);
    let (context, capacity) = (s.context.raw(), list.as_mut_ptr());
    call!(clGetSupportedImageFormats, context, flags, kind, 256, capacity, &raw mut count)?;
    Ok(list[..count as usize].iter().map(|&[order, channel]| (order, channel)).collect())
}

#[test]
fn required_formats_are_supported_and_all_formats_round_trip() -> Result {
    let s = require_images!();
    let integers = CL_SIGNED_INT8..=CL_UNSIGNED_INT32;
    let channels =
        [CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT].into_iter().chain(integers);
    let required = channels.map(|channel| (CL_RGBA, channel)).chain([(CL_BGRA, CL_UNORM_INT8)]);
    for (shape, ..) in SHAPES {
        let listed = get_supported_formats(&s, CL_MEM_READ_WRITE, shape.kind)?;
        required.clone().for_each(|format| assert!(listed.contains(&format), "{format:x?}"));
    }
    let shape = ImageShape::new_2d(3, 2);
    for format in get_supported_formats(&s, CL_MEM_READ_ONLY, shape.kind)? {
        let image = s.context.create_image(CL_MEM_READ_ONLY, format, shape)?;
        let bytes: Vec<u8> = (1..=6 * image.get_image_info(CL_IMAGE_ELEMENT_SIZE)? as u8).collect();
        s.queue.write_image(&image, shape.region, &bytes)?;
        assert_eq!(s.queue.read_image::<u8>(&image, shape.region)?, bytes, "{format:x?}");
    }
    Ok(())
}

#[test]
fn images_are_sampled_without_descriptor_indexing() {
    let subprocess = subprocess!(packed_formats_have_red_in_high_bits_and_opaque_alpha());
    subprocess.run(&[("VULCL_FORCE", "raspberry-pi-4")]);
}

#[test]
fn packed_formats_have_red_in_high_bits_and_opaque_alpha() -> Result {
    let s = require_images!();
    let source = "kernel void read(read_only image2d_t image, global float4* colors) {
            const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            colors[0] = read_imagef(image, (int2)0);
            colors[1] = read_imagef(image, border, (float2)(-1.0f));
        }";
    let (program, shape) = (s.context.build_program(source, "")?, ImageShape::new_2d(1, 1));
    let layouts = [
        (CL_UNORM_SHORT_565, 0xf800),
        (CL_UNORM_SHORT_555, 0x7c00),
        (CL_UNORM_INT_101010, 0x3ff0_0000),
    ];
    for (channel, red) in layouts {
        let image = s.context.create_image(CL_MEM_READ_ONLY, (CL_RGB, channel), shape)?;
        let color = [1f32, 0.0, 0.0, 0.0];
        enqueue!(
            s.queue,
            [],
            clEnqueueFillImage,
            image.raw(),
            color.as_ptr(),
            ORIGIN,
            &shape.region
        )?;
        let bytes = s.queue.read_image::<u8>(&image, shape.region)?;
        assert_eq!(bytes, u32::to_le_bytes(red)[..bytes.len()]);
        let (kernel, colors) =
            (program.create_kernel("read")?, s.context.create_buffer::<[f32; 4]>(2)?);
        kernel.set_arguments(&[&image, &colors])?;
        s.queue.launch_kernel(&kernel, 1)?;
        assert_eq!(s.queue.read_buffer(&colors)?, [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]]);
    }
    Ok(())
}

#[test]
fn invalid_descriptors_return_specified_errors() -> Result {
    let s = require_images!();
    let new = |format, shape| s.context.create_image(CL_MEM_READ_ONLY, format, shape).code();
    let (small, widest) =
        (ImageShape::new_2d(1, 1), s.device.get_info::<usize>(CL_DEVICE_IMAGE2D_MAX_WIDTH)?);
    assert_eq!(new((CL_RGBA, 0), small), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    assert_eq!(new((CL_sRGB, CL_UNORM_INT8), small), CL_IMAGE_FORMAT_NOT_SUPPORTED);
    assert_eq!(new(UINT, ImageShape::new_2d(widest + 1, 1)), CL_INVALID_IMAGE_SIZE);
    assert_eq!(
        new(UINT, ImageShape { kind: CL_MEM_OBJECT_BUFFER, ..small }),
        CL_INVALID_IMAGE_DESCRIPTOR
    );
    Ok(())
}

#[test]
fn kernels_read_and_write_every_type() -> Result {
    let s = require_images!();
    let source = "#define AT (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0).AXES
        kernel void twice(read_only IMAGE from, write_only IMAGE to) {
            write_imageui(to, AT, 2 * read_imageui(from, AT));
        }
        #ifdef __opencl_c_read_write_images
        kernel void next(read_write IMAGE image) { write_imageui(image, AT, read_imageui(image, AT) + 1); }
        #endif";
    let create_host_backed_buffer = s.device.supports("__opencl_c_read_write_images")?;
    for (shape, name, axes) in SHAPES {
        let program = s
            .context
            .build_program(source, &format!("-cl-std=CL3.0 -DIMAGE={name} -DAXES={axes}"))?;
        let (from, to) =
            (s.context.create_image(0, UINT, shape)?, s.context.create_image(0, UINT, shape)?);
        s.queue.write_image(&from, shape.region, &make_sequence(count_pixels(shape)))?;
        let kernel = program.create_kernel("twice")?;
        kernel.set_arguments(&[&from, &to])?;
        s.queue.launch_kernel(&kernel, shape.region)?;
        if create_host_backed_buffer {
            let kernel = program.create_kernel("next")?;
            kernel.set_argument(0, &to)?;
            s.queue.launch_kernel(&kernel, shape.region)?;
        }
        let expected = make_sequence(count_pixels(shape))
            .into_iter()
            .map(|n| 2 * n + u32::from(create_host_backed_buffer));
        assert_eq!(
            s.queue.read_image::<u32>(&to, shape.region)?,
            expected.collect::<Vec<_>>(),
            "{name}"
        );
    }
    Ok(())
}

/// On a CPU, kernels access these 2D images as memory, and the arrays through the driver.
#[test]
fn plain_images_and_arrays_convert_channels_alike() -> Result {
    let s = require_images!();
    let source = "#define X (int)get_global_id(0)
        #define Y (int)get_global_id(1)
        kernel void store(write_only IMAGE image) {
            float4 color = (float4)(0.11f * X - 0.2f, 0.3f * Y + 0.01f, 1.2f - 0.17f * X, X ? 0.6f : NAN);
            write_imagef(image, (int4)(X, Y, 0, 0).AXES, color);
        }
        kernel void load(read_only IMAGE image, global float4 *out) {
            const sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            out[2 * (Y * 9 + X)] = read_imagef(image, (int4)(X, Y, 0, 0).AXES);
            out[2 * (Y * 9 + X) + 1] = read_imagef(image, sampler, (int4)(X + 1, Y - 1, 0, 0).AXES);
        }";
    let mut results = Vec::new();
    for (shape, name, axes) in &SHAPES[2..4] {
        let program = s.context.build_program(source, &format!("-DIMAGE={name} -DAXES={axes}"))?;
        let (store, load) = (program.create_kernel("store")?, program.create_kernel("load")?);
        let (shape, out) =
            (ImageShape { region: [9, 3, 1], ..*shape }, s.context.create_buffer::<f32>(216)?);
        let formats = [CL_R, CL_RG, CL_RGBA]
            .into_iter()
            .flat_map(|order| [(order, CL_UNORM_INT8), (order, CL_FLOAT)]);
        let mut values = Vec::new();
        for format in formats.chain([(CL_BGRA, CL_UNORM_INT8)]) {
            let image = s.context.create_image(0, format, shape)?;
            store.set_arguments(&[&image])?;
            load.set_arguments(&[&image, &out])?;
            s.queue.launch_kernel(&store, [9, 3])?;
            s.queue.launch_kernel(&load, [9, 3])?;
            let colors = s.queue.read_buffer(&out)?.into_iter().map(|x| (x * 1e4).round() as i32);
            values.push((
                format,
                s.queue.read_image::<u8>(&image, shape.region)?,
                Vec::from_iter(colors),
            ));
        }
        results.push(values);
    }
    results[0].iter().zip(&results[1]).for_each(|(actual, expected)| assert_eq!(actual, expected));
    Ok(())
}

#[test]
fn every_type_is_filled_copied_and_mapped() -> Result {
    let s = require_images!();
    for (shape, name, _) in SHAPES {
        let (first, second) =
            (s.context.create_image(0, UINT, shape)?, s.context.create_image(0, UINT, shape)?);
        let (buffer, whole) =
            (s.context.create_buffer_from(&make_sequence(count_pixels(shape)))?, &shape.region);
        let [buffer_raw, first, second] = [buffer.raw(), first.raw(), second.raw()];
        let (last, pair) = (&[2, whole[1] - 1, whole[2] - 1], &[2usize, 1, 1]);
        enqueue!(s.queue, [], clEnqueueCopyBufferToImage, buffer_raw, first, 0, ORIGIN, whole)?;
        enqueue!(s.queue, [], clEnqueueFillImage, second, [99u32; 4].as_ptr(), ORIGIN, whole)?;
        enqueue!(s.queue, [], clEnqueueCopyImage, first, second, last, ORIGIN, pair)?;

        let (map, queue, access) = (clEnqueueMapImage, s.queue.raw(), CL_MAP_READ | CL_MAP_WRITE);
        let (mut row, mut slice) = (0usize, 0usize);
        let (row, slice) = (&raw mut row, &raw mut slice);
        let mapped =
            create!(map, queue, second, CL_TRUE, access, last, pair, row, slice, 0, NULL, NULL)?;
        // SAFETY: two pixels are mapped.
        unsafe { *mapped.cast::<u32>().add(1) += 1 };
        enqueue!(s.queue, [], clEnqueueUnmapMemObject, second, mapped)?;

        enqueue!(s.queue, [], clEnqueueCopyImageToBuffer, second, buffer_raw, ORIGIN, whole, 0)?;
        let (mut expected, count) = (vec![99; count_pixels(shape)], count_pixels(shape));
        (expected[0], expected[1], expected[count - 1]) = (count as u32 - 2, count as u32 - 1, 100);
        assert_eq!(s.queue.read_buffer(&buffer)?, expected, "{name}");
    }
    Ok(())
}

#[test]
fn overlapping_image_write_mappings_are_rejected() -> Result {
    let s = require_images!();
    for (shape, name, _) in SHAPES {
        let (image, [_, height, depth]) = (s.context.create_image(0, UINT, shape)?, shape.region);
        let map = |origin: &[usize; 3], region: &[usize; 3]| {
            let (map, queue, raw, mut pitch) =
                (clEnqueueMapImage, s.queue.raw(), image.raw(), 0usize);
            let (flags, pitch) = (CL_MAP_WRITE, &raw mut pitch);
            create!(map, queue, raw, CL_TRUE, flags, origin, region, pitch, pitch, 0, NULL, NULL)
        };
        map(ORIGIN, &[2, height, depth])?;
        map(&[2, 0, 0], &[2, height, depth])?;
        let last = map(&[3, height - 1, depth - 1], &[1; 3]);
        assert_eq!(last.code(), CL_INVALID_OPERATION, "{name}");
    }
    Ok(())
}

#[test]
fn host_pitches_may_include_padding() -> Result {
    let s = require_images!();
    let shape = ImageShape { kind: CL_MEM_OBJECT_IMAGE3D, region: [2, 2, 2] };
    let descriptor =
        &cl_image_desc { image_row_pitch: 12, image_slice_pitch: 36, ..shape.to_descriptor() };
    for flags in [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR] {
        let (mut values, mut back) = (make_sequence(18), [0u32; 16]);
        let (source, target) = (values.as_mut_ptr(), back.as_mut_ptr());
        let image = create!(Memory: clCreateImage, s.context.raw(), flags, UINT_FORMAT, descriptor, source)?;
        let (raw, whole) = (image.raw(), &shape.region);
        enqueue!(s.queue, [], clEnqueueReadImage, raw, CL_TRUE, ORIGIN, whole, 16, 32, target)?;
        assert_eq!(back, [0, 1, 0, 0, 3, 4, 0, 0, 9, 10, 0, 0, 12, 13, 0, 0]);
    }
    let (non_uniform, values) =
        (&cl_image_desc { image_slice_pitch: 28, ..*descriptor }, make_sequence(14));
    let (context, flags) = (s.context.raw(), CL_MEM_COPY_HOST_PTR);
    let rejected =
        create!(clCreateImage, context, flags, UINT_FORMAT, non_uniform, values.as_ptr());
    assert_eq!(rejected.code(), CL_INVALID_IMAGE_DESCRIPTOR);
    Ok(())
}

#[test]
fn large_transfers_accept_any_host_address_and_pitch() -> Result {
    let s = require_images!();
    let log = subprocess!(check_large_transfers()).run(&[("VULCL_LOG", "debug")]);
    assert_host_copy_count(&s, &log, 500 * 4 * 700, 6)
}

fn check_large_transfers() -> Result {
    const WIDTH: usize = 700;
    const ROW_BYTES: usize = 4 * WIDTH;
    let s = Session::new()?;
    let shape = ImageShape { kind: CL_MEM_OBJECT_IMAGE2D, region: [WIDTH, 500, 1] };
    let image = s.context.create_image(CL_MEM_READ_WRITE, UINT, shape)?;
    let (raw, whole) = (image.raw(), &shape.region);
    for (offset, pitch) in [(0, ROW_BYTES), (4, ROW_BYTES + 8), (1, ROW_BYTES + 3)] {
        let size = offset + 500 * pitch;
        let is_pixel = |i: usize| i >= offset && (i - offset) % pitch < ROW_BYTES;
        let bytes: Vec<u8> = (0..size).map(|i| (i % 251 + 1) as u8).collect();
        let mut actual = vec![0u8; size];
        let (source, target) = (bytes[offset..].as_ptr(), actual[offset..].as_mut_ptr());
        enqueue!(s.queue, [], clEnqueueWriteImage, raw, CL_FALSE, ORIGIN, whole, pitch, 0, source)?;
        enqueue!(s.queue, [], clEnqueueReadImage, raw, CL_TRUE, ORIGIN, whole, pitch, 0, target)?;
        let mismatch = (0..size).find(|&i| actual[i] != if is_pixel(i) { bytes[i] } else { 0 });
        assert_eq!(mismatch, None, "offset {offset}, pitch {pitch}");
    }
    Ok(())
}

#[test]
fn image_from_buffer_aliases_its_parent() -> Result {
    let s = require_images!();
    let source = "kernel void row(read_only image1d_buffer_t from, write_only image2d_t to) {
        int x = get_global_id(0);
        write_imageui(to, (int2)(x, 1), read_imageui(from, x));
    }";
    let pitch = 4 * s.device.get_info::<u32>(ext::CL_DEVICE_IMAGE_PITCH_ALIGNMENT)? as usize;
    let (from, to) = (
        s.context.create_buffer_from(&make_sequence(3))?,
        s.context.create_buffer_from(&vec![0u32; 2 * pitch])?,
    );
    let on = |buffer: &Memory, shape: ImageShape, image_row_pitch| {
        let descriptor =
            &cl_image_desc { buffer: buffer.raw(), image_row_pitch, ..shape.to_descriptor() };
        create!(Memory: clCreateImage, s.context.raw(), 0, UINT_FORMAT, descriptor, NULL)
    };
    let line = on(&from, ImageShape { kind: CL_MEM_OBJECT_IMAGE1D_BUFFER, region: [3, 1, 1] }, 0)?;
    let plane = on(&to, ImageShape::new_2d(3, 2), 4 * pitch)?;
    assert_eq!(on(&from, ImageShape::new_2d(3, 2), 4 * pitch).code(), CL_INVALID_IMAGE_SIZE);
    let mut bytes = [0u32; 2];
    // SAFETY: no command uses the bytes.
    let odd = unsafe {
        s.context.create_buffer_with(
            CL_MEM_USE_HOST_PTR,
            4,
            bytes.as_mut_ptr().cast::<u8>().add(1),
        )?
    };
    assert_eq!(on(&odd, ImageShape::new_2d(1, 1), 0).code(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);

    let kernel = s.build_kernel(source, "row")?;
    kernel.set_arguments(&[&line, &plane])?;
    s.queue.launch_kernel(&create_add_kernel(&s.context, &from, 10)?, 3)?;
    s.queue.launch_kernel(&kernel, 3)?;
    assert_eq!(s.queue.read_buffer(&to)?[pitch - 1..pitch + 4], [0, 10, 11, 12, 0]);
    Ok(())
}

#[test]
fn overlapping_copy_between_buffer_views_is_rejected() -> Result {
    let s = require_images!();
    let buffer = s.context.create_buffer_from(&make_sequence(64))?;
    let upper = buffer.create_sub_buffer(0, 32..64)?;
    let on = |buffer: &Memory, height| {
        let descriptor = &cl_image_desc {
            buffer: buffer.raw(),
            ..ImageShape::new_2d(32, height).to_descriptor()
        };
        create!(Memory: clCreateImage, s.context.raw(), 0, UINT_FORMAT, descriptor, NULL)
    };
    let (rows, second_row, pair) = (on(&buffer, 2)?, on(&upper, 1)?, &[2usize, 1, 1]);
    let (rows, row) = (rows.raw(), second_row.raw());
    let to_image = |origin: &[usize; 3]| {
        enqueue!(s.queue, [], clEnqueueCopyImage, rows, row, origin, ORIGIN, pair)
    };
    let to_buffer = |offset: usize| {
        enqueue!(s.queue, [], clEnqueueCopyImageToBuffer, row, buffer.raw(), ORIGIN, pair, offset)
    };
    assert_eq!(to_image(&[1, 1, 0]).code(), CL_MEM_COPY_OVERLAP);
    assert_eq!(to_buffer(124).code(), CL_INVALID_MEM_OBJECT);
    to_image(&[2, 1, 0])?;
    to_buffer(120)?;
    assert_eq!(s.queue.read_buffer(&buffer)?[29..35], [29, 34, 35, 34, 35, 34]);
    Ok(())
}

#[test]
fn image_from_image_aliases_its_parent() -> Result {
    let s = require_images!();
    let shape = ImageShape::new_2d(1, 1);
    let linear = s.context.create_image(0, (CL_RGBA, CL_UNORM_INT8), shape)?;
    let on = |image_channel_order| {
        let format =
            &cl_image_format { image_channel_order, image_channel_data_type: CL_UNORM_INT8 };
        let descriptor = &cl_image_desc { buffer: linear.raw(), ..shape.to_descriptor() };
        create!(Memory: clCreateImage, s.context.raw(), CL_MEM_READ_ONLY, format, descriptor, NULL)
    };
    assert_eq!(on(CL_BGRA).code(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    let source = "kernel void k(read_only image2d_t image, global float* p) { *p = read_imagef(image, (int2)0).x; }";
    let (kernel, curved, actual) =
        (s.build_kernel(source, "k")?, on(ext::CL_sRGBA)?, s.context.create_buffer::<f32>(1)?);
    kernel.set_arguments(&[&curved, &actual])?;
    for (byte, expected) in [(255u8, 1.0), (188, 0.5)] {
        s.queue.write_image(&linear, shape.region, &[byte; 4])?;
        s.queue.launch_kernel(&kernel, 1)?;
        assert!((s.queue.read_buffer(&actual)?[0] - expected).abs() < 0.01);
    }
    Ok(())
}

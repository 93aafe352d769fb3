//! `cl_vulcl_image_handles` and `SPV_INTEL_bindless_images`: image handles stored in buffers.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::images::UINT_FORMAT;
use crate::support::*;

const SOURCE: &str = "
    kernel void fetch(global const ulong* global const* tables, global float* seen) {
        size_t i = get_global_id(0);
        seen[i] = read_imagef(vulcl_read_only_image2d(*tables[i]), (int2)(1, 0)).x;
    }
    kernel void sample(global const ulong* global const* tables, global float* seen) {
        size_t i = get_global_id(0);
        ulong handle = *tables[i];
        seen[i] = read_imagef(vulcl_read_only_image2d(handle), vulcl_sampler(handle), (float2)(1.25f, 0.5f)).x;
    }
    kernel void store(global const ulong* global const* tables) {
        size_t i = get_global_id(0);
        write_imagef(vulcl_write_only_image2d(*tables[i]), (int2)(1, 0), (float4)(100 + i));
    }";

const COUNT: usize = 20;
const REGION: [usize; 3] = [2, 1, 1];

type GetImageHandle = unsafe extern "C" fn(cl_device_id, cl_mem, cl_sampler, *mut u64) -> cl_int;

fn build_from_source(s: &Session) -> Result<Program> {
    s.context.build_program(SOURCE, "-cl-std=CL3.0")
}

/// The kernels of [`SOURCE`], and `sample_in_parts`.
fn build_from_spirv(s: &Session) -> Result<Program> {
    let mut command = Command::new("spirv-as");
    command.args(["--target-env", "spv1.4", "-o", "-", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("spirv-as");
    let assembly = include_str!("image_handles.spvasm");
    child.stdin.take().unwrap().write_all(assembly.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    let program = s.context.create_program_from_il(&output.stdout)?;
    program.build("").map(|()| program)
}

fn get_image_handle(s: &Session, image: &Memory, sampler: Option<&Sampler>) -> Result<u64> {
    // SAFETY: this is the function's type.
    let get =
        unsafe { s.platform.get_extension_function::<GetImageHandle>(c"clGetImageHandleVULCL") };
    let (sampler, mut handle) = (sampler.map_or(NULL, |sampler| sampler.raw().addr()), 0u64);
    call!(get, s.device.raw(), image.raw(), sampler, &raw mut handle).map(|()| handle)
}

/// Images whose two texels are 0 and four times their index, behind two levels of pointers.
struct ImageTable {
    images: Vec<Memory>,
    tables: Buffer<u64>,
    _handles: Memory,
}

impl ImageTable {
    /// Assigns `samplers` to the images round-robin.
    fn new(s: &Session, samplers: &[Option<&Sampler>]) -> Result<ImageTable> {
        let (mut images, mut handles) = (Vec::new(), Vec::new());
        for index in 0..COUNT {
            let image = s.context.create_image(0, (CL_R, CL_FLOAT), ImageShape::new_2d(2, 1))?;
            s.queue.write_image(&image, REGION, &[0.0, 4.0 * index as f32])?;
            handles.push(get_image_handle(s, &image, samplers[index % samplers.len()])?);
            images.push(image);
        }
        let (addressed, flags) =
            (&[ext::CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0], CL_MEM_COPY_HOST_PTR);
        let (context, values) = (s.context.raw(), handles.as_ptr());
        let handles = create!(Memory: clCreateBufferWithProperties, context, addressed, flags, 8 * COUNT, values)?;
        let start: u64 = handles.get_info(ext::CL_MEM_DEVICE_ADDRESS_EXT)?;
        let tables: Vec<_> = (0..COUNT as u64).map(|index| start + 8 * index).collect();
        Ok(ImageTable { images, tables: s.context.create_buffer_from(&tables)?, _handles: handles })
    }

    fn run_kernel(&self, s: &Session, program: &Program, name: &str) -> Result<Vec<f32>> {
        let (kernel, actual) =
            (program.create_kernel(name)?, s.context.create_buffer::<f32>(COUNT)?);
        kernel.set_arguments(&[&self.tables, &actual])?;
        s.queue.launch_kernel(&kernel, COUNT)?;
        s.queue.read_buffer(&actual)
    }
}

fn generate_by_index(value: impl Fn(usize) -> usize) -> Vec<f32> {
    (0..COUNT).map(|index| value(index) as f32).collect()
}

#[test]
fn each_work_item_samples_its_own_image_with_its_own_sampler() -> Result {
    check_sampling(build_from_source, "sample")
}

#[test]
fn spirv_converts_handle_to_sampled_image() -> Result {
    check_sampling(build_from_spirv, "sample")
}

#[test]
fn spirv_converts_handle_to_image_and_sampler() -> Result {
    check_sampling(build_from_spirv, "sample_in_parts")
}

fn check_sampling(build: fn(&Session) -> Result<Program>, name: &str) -> Result {
    let s = require_images!();
    let sampler = |filter| s.context.create_sampler(false, CL_ADDRESS_CLAMP_TO_EDGE, filter);
    let (nearest, linear) = (sampler(CL_FILTER_NEAREST)?, sampler(CL_FILTER_LINEAR)?);
    let image_table = ImageTable::new(&s, &[Some(&nearest), Some(&linear)])?;
    assert_eq!(
        image_table.run_kernel(&s, &build(&s)?, name)?,
        generate_by_index(|index| index * (4 - index % 2))
    );
    Ok(())
}

#[test]
fn reads_and_writes_are_ordered_with_other_commands() -> Result {
    check_reads_and_writes(build_from_source)
}

#[test]
fn spirv_reads_and_writes_through_handles() -> Result {
    check_reads_and_writes(build_from_spirv)
}

fn check_reads_and_writes(build: fn(&Session) -> Result<Program>) -> Result {
    let s = require_images!();
    assert!(s.device.supports("cl_vulcl_image_handles")?);
    let program = build(&s)?;
    let (image_table, store) = (ImageTable::new(&s, &[None])?, program.create_kernel("store")?);
    assert_eq!(
        image_table.run_kernel(&s, &program, "fetch")?,
        generate_by_index(|index| 4 * index)
    );
    store.set_argument(0, &image_table.tables)?;
    s.queue.launch_kernel(&store, COUNT)?;
    let (first, color_value) = (image_table.images[0].raw(), [7f32; 4]);
    enqueue!(s.queue, [], clEnqueueFillImage, first, color_value.as_ptr(), ORIGIN, &REGION)?;
    assert_eq!(s.queue.read_image::<f32>(&image_table.images[3], REGION)?, [0.0, 103.0]);
    assert_eq!(
        image_table.run_kernel(&s, &program, "fetch")?,
        generate_by_index(|index| if index == 0 { 7 } else { 100 + index })
    );
    assert_eq!(get_image_handle(&s, &image_table.tables, None).code(), CL_INVALID_MEM_OBJECT);
    Ok(())
}

#[test]
fn image_handle_does_not_overwrite_parent_buffer() -> Result {
    let s = require_images!();
    let (image_table, pixels) =
        (ImageTable::new(&s, &[None])?, s.context.create_buffer_from(&[0u32; 2])?);
    let descriptor =
        &cl_image_desc { buffer: pixels.raw(), ..ImageShape::new_2d(2, 1).to_descriptor() };
    let image = create!(Memory: clCreateImage, s.context.raw(), 0, UINT_FORMAT, descriptor, NULL)?;
    get_image_handle(&s, &image, None)?;
    let source = "kernel void both(global const ulong* global const* tables, global uint* pixels) {
        write_imagef(vulcl_write_only_image2d(**tables), (int2)0, (float4)1);
        pixels[1] = 42;
    }";
    let kernel = s.context.build_program(source, "-cl-std=CL3.0")?.create_kernel("both")?;
    kernel.set_arguments(&[&image_table.tables, &pixels])?;
    s.queue.launch_kernel(&kernel, 1)?;
    assert_eq!(s.queue.read_buffer(&pixels)?, [0, 42]);
    Ok(())
}

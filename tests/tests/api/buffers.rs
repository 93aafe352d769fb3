//! Buffers: flags, host pointers, sub-buffers, maps, rectangles, fills and lifetimes.

use crate::support::*;

/// Creates a `CL_MEM_USE_HOST_PTR` buffer. `values` must outlive the commands that use it.
fn create_host_backed_buffer<T: Pod>(s: &Session, values: &mut [T]) -> Result<Buffer<T>> {
    // SAFETY: the callers finish their queue before they drop the values.
    unsafe { s.context.create_buffer_with(CL_MEM_USE_HOST_PTR, values.len(), values.as_mut_ptr()) }
}

#[test]
fn flags_are_validated_and_inherited() -> Result {
    let s = Session::new()?;
    let new = |flags: u64, size: usize| create!(Memory: clCreateBuffer, s.context.raw(), flags, size, NULL);
    assert_eq!(new(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4).code(), CL_INVALID_VALUE);
    assert_eq!(new(CL_MEM_COPY_HOST_PTR, 4).code(), CL_INVALID_HOST_PTR);
    assert_eq!(new(0, 0).code(), CL_INVALID_BUFFER_SIZE);
    let largest: usize = s.device.get_info(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
    assert_eq!(new(0, largest + 1).code(), CL_INVALID_BUFFER_SIZE);

    let flags = CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR;
    // SAFETY: there is no host pointer.
    let parent = unsafe { s.context.create_buffer_with::<u8>(flags, 512, std::ptr::null_mut())? };
    let subprocess = parent.create_sub_buffer(0, 128..256)?;
    assert_eq!(subprocess.get_info::<u64>(CL_MEM_FLAGS)?, flags);
    assert_eq!(s.queue.read_buffer(&subprocess).code(), CL_INVALID_OPERATION);
    assert_eq!(parent.create_sub_buffer(CL_MEM_READ_WRITE, 0..4).code(), CL_INVALID_VALUE);
    assert_eq!(parent.create_sub_buffer(0, 4..8).code(), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    s.queue.write_buffer(&subprocess, 0, &[1])
}

#[test]
fn max_size_buffer_is_accessible_to_its_last_byte() -> Result {
    let s = Session::new()?;
    let length = s.device.get_info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)? / 4;
    let buffer = s.context.create_buffer::<u32>(length)?;
    s.queue.write_buffer(&buffer, length - 1, &[40])?;
    s.queue.launch_kernel(
        &create_add_kernel(&s.context, &buffer, 2)?,
        NdRange::new(&[1]).with_offset(&[length - 1]),
    )?;
    let mut last = [0];
    s.queue.read_buffer_into(&buffer, length - 1, &mut last)?;
    assert_eq!(last, [42]);
    Ok(())
}

#[test]
fn host_pointers_work_at_any_alignment() -> Result {
    let s = Session::new()?;
    let kernel = s.context.build_program(ADD_SOURCE, "")?.create_kernel("add")?;
    kernel.set_argument(1, &0x0101_0101u32)?;
    for misalignment in [0, 1, 2, 4, 20, 128, 4095] {
        let mut memory = vec![7u8; 5 * 4096];
        let start = memory.as_ptr().align_offset(4096) + misalignment;
        let range = start..start + 8192;
        let address = memory[range.clone()].as_ptr();
        let buffer = create_host_backed_buffer(&s, &mut memory[range.clone()])?;
        kernel.set_argument(0, &*buffer)?;
        s.queue.launch_kernel(&kernel, 2048)?;
        s.queue.map_buffer(&buffer, CL_MAP_READ | CL_MAP_WRITE, |bytes| {
            assert_eq!(bytes.as_ptr(), address);
            assert!(bytes.iter().all(|&byte| byte == 8), "{misalignment}");
            bytes.fill(20);
        })?;
        s.queue.launch_kernel(&kernel, 2048)?;
        s.queue.map_buffer(&buffer, CL_MAP_READ, |_| ())?;
        s.queue.finish()?;
        let expected = |index| if range.contains(&index) { 21 } else { 7 };
        assert!(memory.iter().enumerate().all(|(index, &byte)| byte == expected(index)));
    }
    Ok(())
}

/// A stable sort by four bits at a time. Each work-item takes one run of keys.
const RADIX_SORT: &str = "
    #define DIGIT(key) ((key) >> shift & 15)
    kernel void count(global const uint* keys, global uint* places, uint shift, uint run) {
        uint item = get_global_id(0), counts[16] = {0};
        for (uint i = 0; i < run; i++) counts[DIGIT(keys[item * run + i])]++;
        for (uint d = 0; d < 16; d++) places[d * get_global_size(0) + item] = counts[d];
    }
    kernel void scan(global uint* places, local uint* totals, uint run) {
        uint item = get_local_id(0), sum = 0;
        for (uint i = 0; i < run; i++) sum += places[item * run + i];
        totals[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum = 0;
        for (uint i = 0; i < item; i++) sum += totals[i];
        for (uint i = item * run; i < (item + 1) * run; i++) {
            uint count = places[i];
            places[i] = sum;
            sum += count;
        }
    }
    kernel void move(global const uint* keys, global uint* places, uint shift, uint run,
                     global uint* sorted) {
        uint item = get_global_id(0);
        for (uint i = 0; i < run; i++) {
            uint key = keys[item * run + i];
            sorted[places[DIGIT(key) * get_global_size(0) + item]++] = key;
        }
    }";

#[test]
fn radix_sort_works_on_use_host_ptr_buffers() -> Result {
    const ITEMS: usize = 256;
    const RUN: u32 = 100;
    let (s, mut random) = (Session::new()?, Random(1));
    let program = s.context.build_program(RADIX_SORT, "")?;
    let (count, scan, scatter) = (
        program.create_kernel("count")?,
        program.create_kernel("scan")?,
        program.create_kernel("move")?,
    );
    let mut keys: Vec<_> = (0..ITEMS * RUN as usize).map(|_| random.next_u64() as u32).collect();
    let (mut spare, mut places, mut expected) =
        (keys.clone(), vec![0u32; 16 * ITEMS], keys.clone());
    expected.sort_unstable();
    let (mut from, mut to) =
        (create_host_backed_buffer(&s, &mut keys)?, create_host_backed_buffer(&s, &mut spare)?);
    let places_buffer = create_host_backed_buffer(&s, &mut places)?;
    for shift in (0..32u32).step_by(4) {
        count.set_arguments(&[&from, &places_buffer, &shift, &RUN])?;
        s.queue.launch_kernel(&count, ITEMS)?;
        scan.set_arguments(&[&places_buffer, &Local(64 * 4), &(16 * ITEMS as u32 / 64)])?;
        s.queue.launch_kernel(&scan, NdRange::new(&[64]).with_local_size(&[64]))?;
        scatter.set_arguments(&[&from, &places_buffer, &shift, &RUN, &to])?;
        s.queue.launch_kernel(&scatter, ITEMS)?;
        std::mem::swap(&mut from, &mut to);
    }
    s.queue.map_buffer(&from, CL_MAP_READ, |sorted| assert!(sorted == expected))?;
    s.queue.finish()
}

#[test]
fn sub_buffers_are_ordered_with_their_parent() -> Result {
    let s = Session::new()?;
    let parent = s.context.create_buffer::<u32>(128)?;
    let (low, high) = (parent.create_sub_buffer(0, 0..96)?, parent.create_sub_buffer(0, 64..128)?);
    s.queue.fill_buffer(&parent, 1)?;
    s.queue.launch_kernel(&create_add_kernel(&s.context, &low, 10)?, 96)?;
    s.queue.launch_kernel(&create_add_kernel(&s.context, &high, 100)?, 64)?;
    assert_eq!(s.queue.read_buffer(&parent)?, [[11; 32], [11; 32], [111; 32], [101; 32]].concat());
    let overlapping = enqueue!(s.queue, [], clEnqueueCopyBuffer, low.raw(), high.raw(), 256, 0, 8);
    assert_eq!(overlapping.code(), CL_MEM_COPY_OVERLAP);
    enqueue!(s.queue, [], clEnqueueCopyBuffer, low.raw(), high.raw(), 256, 0, 0)?.wait()
}

#[test]
fn unmap_writes_back_only_the_mapped_region() -> Result {
    let s = Session::new()?;
    let buffer = s.context.create_buffer_from(&make_sequence(8))?;
    let (queue, raw, flags) = (s.queue.raw(), buffer.raw(), CL_MAP_WRITE_INVALIDATE_REGION);
    let mapped = create!(clEnqueueMapBuffer, queue, raw, CL_TRUE, flags, 8, 8, 0, NULL, NULL)?;
    assert_eq!(buffer.get_info::<u32>(CL_MEM_MAP_COUNT)?, 1);
    // SAFETY: eight bytes are mapped.
    unsafe { mapped.cast::<[u32; 2]>().write([20, 30]) };
    enqueue!(s.queue, [], clEnqueueUnmapMemObject, raw, mapped)?;
    assert_eq!(
        enqueue!(s.queue, [], clEnqueueUnmapMemObject, raw, mapped).code(),
        CL_INVALID_VALUE
    );
    assert_eq!(s.queue.read_buffer(&buffer)?, [0, 1, 20, 30, 4, 5, 6, 7]);
    Ok(())
}

#[test]
fn overlapping_buffer_write_mappings_are_rejected() -> Result {
    let s = Session::new()?;
    let whole = s.context.create_buffer::<u8>(256)?;
    let upper = whole.create_sub_buffer(0, 128..256)?;
    let map = |buffer: &Memory, flags: u64, offset: usize| {
        let (queue, raw) = (s.queue.raw(), buffer.raw());
        create!(clEnqueueMapBuffer, queue, raw, CL_TRUE, flags, offset, 8, 0, NULL, NULL)
    };
    let first = map(&whole, CL_MAP_WRITE, 124)?;
    assert_eq!(map(&whole, CL_MAP_WRITE_INVALIDATE_REGION, 117).code(), CL_INVALID_OPERATION);
    assert_eq!(map(&upper, CL_MAP_WRITE, 3).code(), CL_INVALID_OPERATION);
    map(&upper, CL_MAP_WRITE, 4)?;
    enqueue!(s.queue, [], clEnqueueUnmapMemObject, whole.raw(), first)?;
    map(&whole, CL_MAP_WRITE, 117)?;
    assert_eq!(map(&whole, CL_MAP_READ, 0)?, map(&whole, CL_MAP_READ, 0)?);

    assert_eq!(map(&whole, CL_MAP_WRITE, 132).code(), CL_INVALID_OPERATION);
    drop(upper);
    map(&whole, CL_MAP_WRITE, 132)?;
    s.queue.finish()
}

#[test]
fn rectangles_are_written_copied_and_read() -> Result {
    let s = Session::new()?;
    // Two slices of four rows of eight bytes.
    let buffer = s.context.create_buffer_from(&[0u8; 64])?;
    let (raw, region) = (buffer.raw(), &[3usize, 2, 2]);
    let (first, second) = (&[1usize, 1, 0], &[5usize, 2, 0]);
    let (values, mut back) = ((1..=12).collect::<Vec<u8>>(), [0u8; 16]);
    let (write, read) = (clEnqueueWriteBufferRect, clEnqueueReadBufferRect);
    let (source, target) = (values.as_ptr(), back.as_mut_ptr());
    enqueue!(s.queue, [], write, raw, CL_TRUE, first, ORIGIN, region, 8, 32, 0, 0, source)?;
    let copy = |to: &[usize; 3]| {
        enqueue!(s.queue, [], clEnqueueCopyBufferRect, raw, raw, first, to, region, 8, 32, 8, 32)
    };
    assert_eq!(copy(&[3, 2, 0]).code(), CL_MEM_COPY_OVERLAP);
    assert_eq!(copy(&[5, 3, 1]).code(), CL_INVALID_VALUE);
    copy(second)?;
    enqueue!(s.queue, [], read, raw, CL_TRUE, second, ORIGIN, region, 8, 32, 4, 0, target)?;
    assert_eq!(back, [1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0, 10, 11, 12, 0]);
    assert_eq!(s.queue.read_buffer(&buffer)?[16..24], [0, 4, 5, 6, 0, 1, 2, 3]);
    Ok(())
}

#[test]
fn fill_supports_every_pattern_size() -> Result {
    let s = Session::new()?;
    let pattern: Vec<u8> = (1..=128).collect();
    for size in (0..8).map(|power| 1usize << power) {
        let buffer = s.context.create_buffer_from(&vec![0u8; 5 * size])?;
        let bytes = pattern.as_ptr();
        enqueue!(s.queue, [], clEnqueueFillBuffer, buffer.raw(), bytes, size, size, 3 * size)?;
        let expected = [vec![0; size], pattern[..size].repeat(3), vec![0; size]].concat();
        assert_eq!(s.queue.read_buffer(&buffer)?, expected);
    }
    Ok(())
}

#[test]
fn released_objects_are_retained_until_commands_complete() -> Result {
    let (s, reports) = (Session::new()?, CallbackRecorder::new());
    let (buffer, result) =
        (s.context.create_buffer_from(&[1u32])?, s.context.create_buffer::<u32>(1)?);
    for order in [2, 1] {
        let (callback, user_data) =
            (Some(record_callback as DestructorCallback), reports.create_user_data(order));
        call!(clSetMemObjectDestructorCallback, buffer.raw(), callback, user_data)?;
    }
    let (user_event, kernel) =
        (s.context.create_user_event()?, create_add_kernel(&s.context, &buffer, 2)?);
    let queue = s.context.create_queue(s.device, 0)?;
    queue.launch_kernel_after(&[&user_event], &kernel, 1)?;
    let copied = enqueue!(queue, [], clEnqueueCopyBuffer, buffer.raw(), result.raw(), 0, 0, 4)?;
    drop((buffer, queue));
    assert!(reports.is_empty());
    user_event.set_status(CL_COMPLETE)?;
    copied.wait()?;
    assert_eq!(s.queue.read_buffer(&result)?, [3]);
    // The kernel still references the buffer, without retaining it.
    assert_eq!([reports.receive_value(), reports.receive_value()], [1, 2]);
    Ok(())
}

#[test]
fn device_addresses_work_as_arguments_and_indirect_pointers() -> Result {
    let s = Session::new()?;
    let (properties, initial) = (&[ext::CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0], [5u32, 6]);
    let (context, flags) = (s.context.raw(), CL_MEM_COPY_HOST_PTR);
    let target = create!(Memory: clCreateBufferWithProperties, context, properties, flags, 8, initial.as_ptr())?;
    let neither = &[properties[0], 2, 0];
    let rejected = create!(clCreateBufferWithProperties, context, neither, 0, 8, NULL);
    assert_eq!(rejected.code(), CL_INVALID_PROPERTY);
    let address: u64 = target.get_info(ext::CL_MEM_DEVICE_ADDRESS_EXT)?;
    let table = s.context.create_buffer_from(&[address])?;
    assert_eq!(table.get_info::<u64>(ext::CL_MEM_DEVICE_ADDRESS_EXT).code(), CL_INVALID_OPERATION);

    let source = "kernel void k(global ulong* table, global uint* second) {
        table[0] = *(global uint*)table[0] * 10 + *second;
    }";
    let kernel = s.build_kernel(source, "k")?;
    kernel.set_argument(0, &table)?;
    call!(get_extension!(clSetKernelArgDevicePointerEXT_t), kernel.raw(), 1, address + 4)?;
    let name = ext::CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT;
    call!(clSetKernelExecInfo, kernel.raw(), name, 8, &raw const address)?;
    s.queue.launch_kernel(&kernel, 1)?;
    assert_eq!(s.queue.read_buffer(&table)?, [56]);

    let kernel = s.build_kernel("kernel void k(constant uint* p) {}", "k")?;
    let rejected =
        call!(get_extension!(clSetKernelArgDevicePointerEXT_t), kernel.raw(), 0, address);
    assert_eq!(rejected.code(), CL_INVALID_ARG_INDEX);
    Ok(())
}

#[test]
fn kernel_read_and_write_flag_is_valid_only_in_format_queries() -> Result {
    let s = Session::new()?;
    let (context, flags) = (s.context.raw(), CL_MEM_KERNEL_READ_AND_WRITE);
    assert_eq!(create!(clCreateBuffer, context, flags, 4, NULL).code(), CL_INVALID_VALUE);
    let buffer = create!(clCreateBufferWithProperties, context, NULL, flags, 4, NULL);
    assert_eq!(buffer.code(), CL_INVALID_VALUE);
    let sub_buffer = s.context.create_buffer::<u8>(4)?.create_sub_buffer(flags, 0..4);
    assert_eq!(sub_buffer.code(), CL_INVALID_VALUE);
    let image = s.context.create_image(flags, (CL_RGBA, CL_FLOAT), ImageShape::new_2d(1, 1));
    assert_eq!(image.code(), CL_INVALID_VALUE);
    call!(clGetSupportedImageFormats, context, flags, CL_MEM_OBJECT_IMAGE2D, 0, NULL, NULL)
}

/// Write mappings are indexed by size class, and must conflict across classes.
#[test]
fn write_mappings_of_different_sizes_conflict_only_where_they_overlap() -> Result {
    let s = Session::new()?;
    let (buffer, mut random) = (s.context.create_buffer::<u8>(1 << 16)?, Random(3));
    let mut mappings: Vec<(std::ops::Range<usize>, *mut c_void)> = Vec::new();
    for _ in 0..2000 {
        let max_size = 1 << random.next_below(13);
        let (start, size) = (random.next_below(15 << 12), 1 + random.next_below(max_size));
        let (queue, memory, flags) = (s.queue.raw(), buffer.raw(), CL_MAP_WRITE);
        let result = create!(clEnqueueMapBuffer, queue, memory, 0, flags, start, size, 0, 0, 0);
        let overlaps = mappings.iter().any(|(old, _)| old.start < start + size && start < old.end);
        assert_eq!(result.code(), if overlaps { CL_INVALID_OPERATION } else { CL_SUCCESS });
        mappings.extend(result.map(|pointer| (start..start + size, pointer)));
        if mappings.len() > 40 {
            let (_, pointer) = mappings.swap_remove(random.next_below(40));
            enqueue!(s.queue, [], clEnqueueUnmapMemObject, memory, pointer)?;
        }
    }
    assert_eq!(buffer.get_info::<u32>(CL_MEM_MAP_COUNT)? as usize, mappings.len());
    s.queue.finish()
}

#[test]
fn a_cpu_copies_large_idle_buffers_on_the_host() -> Result {
    let copy_large_buffer = Subprocess::new(|| {
        let s = Session::new()?;
        let (values, size) = (make_sequence(1 << 20), 4 << 20);
        let source = s.context.create_buffer_from(&values)?;
        let destination = s.context.create_buffer_from(&vec![0u32; values.len()])?;
        let (from, to) = (source.raw(), destination.raw());
        enqueue!(s.queue, [], clEnqueueCopyBuffer, from, to, 4, 0, size - 4)?;
        assert!(s.queue.read_buffer(&destination)?.into_iter().eq((1..1 << 20).chain([0])));
        Ok(())
    });
    let log = copy_large_buffer.run(&[("VULCL_LOG", "debug")]);
    assert_host_copy_count(&Session::new()?, &log, (4 << 20) - 4, 1)
}

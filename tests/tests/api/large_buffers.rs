//! Buffers above Vulkan's allocation limit, and offsets above 2^32.

use crate::support::*;

/// Uses the words on both sides of each GiB boundary, and the last ones.
fn use_large_buffer() -> Result {
    let s = Session::new()?;
    let size = s.device.get_info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?.min(9 << 30) as usize;
    let is_cpu = s.device.get_info::<u64>(CL_DEVICE_TYPE)? == CL_DEVICE_TYPE_CPU;
    let word_count = if is_cpu { size.min(1100 << 20) } else { size } / 4;
    eprintln!("{} MiB", word_count >> 18);
    let buffer = s.context.create_buffer::<u32>(word_count)?;
    let source = "kernel void add(global uint* p, ulong start, uint n) {
        p[start + get_global_id(0)] += 1;
        p[(uint)start + (uint)get_global_id(0)] += n; }";
    let kernel = s.build_kernel(source, "add")?;
    // Lavapipe commits pages on first use, so only a GPU fills the whole buffer.
    if !is_cpu {
        s.queue.fill_buffer(&buffer, 9)?;
        let mut last = [0];
        s.queue.read_buffer_into(&buffer, word_count - 1, &mut last)?;
        assert_eq!(last, [9]);
    }
    for end in (1 << 28..word_count).step_by(1 << 28).map(|index| index + 500).chain([word_count]) {
        let (start, raw) = (end - 1000, buffer.raw());
        s.queue.write_buffer(&buffer, start, &make_sequence(1000))?;
        enqueue!(s.queue, [], clEnqueueFillBuffer, raw, &raw const end, 4, 4 * start, 4)?;
        kernel.set_arguments(&[&buffer, &(start as u64), &2u32])?;
        s.queue.launch_kernel(&kernel, 1000)?;
        enqueue!(s.queue, [], clEnqueueCopyBuffer, raw, raw, 4 * start, 0, 4000)?;
        let expected = Vec::from_iter([end as u32 + 3].into_iter().chain(4..1003));
        for offset in [start, 0] {
            let mut actual = vec![0; 1000];
            s.queue.read_buffer_into(&buffer, offset, &mut actual)?;
            assert_eq!(actual, expected, "at word {offset}");
        }
    }
    Ok(())
}

#[test]
fn the_largest_buffer_is_usable_throughout() {
    let subprocess = subprocess!(use_large_buffer());
    subprocess.run(&[]);
    // These options limit a Vulkan allocation to 1 GiB.
    let log = subprocess.run(&[("VULCL_FORCE", "discrete,limits")]);
    let mebibytes = log.lines().find_map(|line| line.strip_suffix(" MiB")?.parse::<u32>().ok());
    assert!(mebibytes > Some(1024), "{log}");
}

#[test]
fn allocation_is_deferred_until_the_device_needs_the_memory() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let [unused, used] =
            [17 << 20, 16 << 20].map(|count| s.context.create_buffer(count).unwrap());
        let read_words = |buffer: &Buffer<u32>| {
            let mut words = [0; 5];
            s.queue.read_buffer_into(buffer, 99, &mut words).map(|()| words)
        };
        for buffer in [&unused, &used] {
            s.queue.write_buffer(buffer, 98, &[1, 2, 3, 4])?;
            s.queue.write_buffer(buffer, 101, &[5, 6, 7, 8])?;
            assert_eq!(read_words(buffer)?, [2, 3, 5, 6, 7]);
        }
        s.queue.launch_kernel(&create_add_kernel(&s.context, &used, 10)?, 102)?;
        assert_eq!(read_words(&used)?, [12, 13, 15, 6, 7]);
        Ok(())
    });
    let log = subprocess.run(&[("VULCL_FORCE", "discrete"), ("VULCL_LOG", "debug")]);
    let allocations = Vec::from_iter(log.lines().filter(|line| line.contains("deferred buffer")));
    assert_eq!(
        allocations,
        ["vulcl: allocating a deferred buffer of 67108864 bytes after 2 writes"]
    );
}

//! SharedState virtual memory and unified shared memory.

use crate::images::UINT_FORMAT;
use crate::support::*;
use std::ptr::null_mut;
use std::sync::Barrier;

const LIST: &str = "
    typedef struct Node { global struct Node* next; ulong value; } Node;
    kernel void reverse(global Node* head) {
        global Node* done = 0;
        for (global Node* node = head->next; node;) {
            global Node* next = node->next;
            node->next = done;
            node->value *= 10;
            done = node;
            node = next;
        }
        head->next = done;
    }";

#[repr(C)]
struct Node {
    next: *mut Node,
    value: u64,
}

/// # Safety
/// The host may write the nodes.
unsafe fn link_nodes(nodes: &[*mut Node]) {
    for (index, &node) in nodes.iter().enumerate() {
        let next = nodes.get(index + 1).copied().unwrap_or(null_mut());
        // SAFETY: guaranteed by the caller.
        unsafe { node.write(Node { next, value: index as u64 }) };
    }
}

/// # Safety
/// The host may read the nodes.
unsafe fn read_values(head: *mut Node) -> Vec<u64> {
    // SAFETY: guaranteed by the caller.
    let nodes = unsafe { std::iter::successors(head.as_ref(), |node| node.next.as_ref()) };
    nodes.map(|node| node.value).collect()
}

fn allocate_svm(s: &Session, flags: u64, size: usize) -> *mut c_void {
    // SAFETY: the context is live.
    let pointer = unsafe { clSVMAlloc(s.context.raw(), flags, size, 0) };
    assert!(!pointer.is_null() && pointer.addr().is_multiple_of(128));
    pointer
}

fn reverse(s: &Session, head: *mut Node, all: &[*mut Node]) -> Result {
    let kernel = s.build_kernel(LIST, "reverse")?;
    call!(clSetKernelArgSVMPointer, kernel.raw(), 0, head)?;
    let name = ext::CL_KERNEL_EXEC_INFO_SVM_PTRS;
    call!(clSetKernelExecInfo, kernel.raw(), name, size_of_val(all), all.as_ptr())?;
    s.queue.launch_kernel(&kernel, 1)
}

#[test]
fn linked_list_across_coarse_allocations_is_valid_on_host_and_device() -> Result {
    let s = Session::new()?;
    let nodes =
        [(); 4].map(|()| allocate_svm(&s, CL_MEM_READ_WRITE, size_of::<Node>()).cast::<Node>());
    let map_all = |flags: u64| {
        let map =
            |node: &*mut Node| enqueue!(s.queue, [], clEnqueueSVMMap, CL_TRUE, flags, *node, 16);
        nodes.iter().try_for_each(|node| map(node).map(drop))
    };
    let unmap_all = || {
        nodes.iter().try_for_each(|&node| enqueue!(s.queue, [], clEnqueueSVMUnmap, node).map(drop))
    };
    map_all(CL_MAP_WRITE)?;
    // SAFETY: the nodes are mapped.
    unsafe { link_nodes(&nodes) };
    unmap_all()?;
    reverse(&s, nodes[0], &nodes)?;
    map_all(CL_MAP_READ)?;
    // SAFETY: the nodes are mapped.
    assert_eq!(unsafe { read_values(nodes[0]) }, [0, 30, 20, 10]);
    unmap_all()?;
    enqueue!(s.queue, [], clEnqueueSVMFree, 4, nodes.as_ptr(), None, NULL)?.wait()?;
    assert_eq!(map_all(CL_MAP_READ).code(), CL_INVALID_VALUE);
    Ok(())
}

#[test]
fn fine_grained_allocations_require_no_map() -> Result {
    let (s, flags) = (Session::new()?, ext::CL_MEM_SVM_FINE_GRAIN_BUFFER);
    if s.device.get_info::<u64>(ext::CL_DEVICE_SVM_CAPABILITIES)?
        & ext::CL_DEVICE_SVM_FINE_GRAIN_BUFFER
        == 0
    {
        // SAFETY: the context is live.
        assert!(unsafe { clSVMAlloc(s.context.raw(), flags, 64, 0) }.is_null());
        return Ok(());
    }
    let block = allocate_svm(&s, flags, 64).cast::<Node>();
    let nodes = [2, 0, 3].map(|index| block.wrapping_add(index));
    // SAFETY: no command uses the block.
    unsafe { link_nodes(&nodes) };
    reverse(&s, nodes[0], &[block])?;
    s.queue.finish()?;
    // SAFETY: the launch has ended.
    assert_eq!(unsafe { read_values(nodes[0]) }, [0, 20, 10]);
    Ok(())
}

#[test]
fn svm_supports_fill_copy_and_use_host_ptr() -> Result {
    let s = Session::new()?;
    let shared = allocate_svm(&s, 0, 16).cast::<u32>();
    enqueue!(s.queue, [], clEnqueueSVMMemFill, shared, [7u32].as_ptr(), 4, 16)?;
    let copy = |to: *mut u32, from: *const u32, size: usize| {
        enqueue!(s.queue, [], clEnqueueSVMMemcpy, CL_TRUE, to, from, size)
    };
    copy(shared.wrapping_add(1), [1, 2].as_ptr(), 8)?;
    assert_eq!(copy(shared.wrapping_add(1), shared, 8).code(), CL_MEM_COPY_OVERLAP);
    // SAFETY: the allocation lives as long as the context.
    let buffer = unsafe { s.context.create_buffer_with(CL_MEM_USE_HOST_PTR, 4, shared)? };
    assert_eq!(buffer.get_info::<u32>(ext::CL_MEM_USES_SVM_POINTER)?, CL_TRUE);
    for flags in [CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR] {
        let longer = create!(clCreateBuffer, s.context.raw(), flags, 17, shared);
        assert_eq!(longer.code(), CL_INVALID_BUFFER_SIZE);
    }
    if has_images(&s)? {
        let descriptor =
            &cl_image_desc { buffer: buffer.raw(), ..ImageShape::new_2d(2, 2).to_descriptor() };
        let image =
            create!(Memory: clCreateImage, s.context.raw(), 0, UINT_FORMAT, descriptor, NULL)?;
        assert_eq!(image.get_info::<u32>(ext::CL_MEM_USES_SVM_POINTER)?, CL_FALSE);
    }
    s.queue.launch_kernel(&create_add_kernel(&s.context, &buffer, 10)?, 4)?;
    let mut back = [0; 4];
    copy(back.as_mut_ptr(), shared, 16)?;
    assert_eq!(back, [17, 11, 12, 17]);
    Ok(())
}

#[test]
fn each_usm_type_works_and_is_reported() -> Result {
    let s = Session::new()?;
    let (context, device) = (s.context.raw(), s.device.raw());
    let on_device = create!(get_extension!(clDeviceMemAllocINTEL_t), context, device, NULL, 16, 0)?;
    let mut allocations = vec![(on_device, ext::CL_MEM_TYPE_DEVICE_INTEL)];
    if s.device.get_info::<u64>(ext::CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL)? != 0 {
        let on_host = create!(get_extension!(clHostMemAllocINTEL_t), context, NULL, 16, 0)?;
        let shared =
            create!(get_extension!(clSharedMemAllocINTEL_t), context, device, NULL, 16, 0)?;
        allocations.extend([
            (on_host, ext::CL_MEM_TYPE_HOST_INTEL),
            (shared, ext::CL_MEM_TYPE_SHARED_INTEL),
        ]);
    }
    let (kernel, info) =
        (s.build_kernel(ADD_SOURCE, "add")?, get_extension!(clGetMemAllocInfoINTEL_t));
    for (pointer, kind) in allocations {
        let (inner, mut back) = (pointer.wrapping_byte_add(4), [0u32; 4]);
        assert_eq!(get_info!(u32, info, context, inner, ext::CL_MEM_ALLOC_TYPE_INTEL)?, [kind]);
        assert_eq!(
            get_info!(usize, info, context, inner, ext::CL_MEM_ALLOC_BASE_PTR_INTEL)?,
            [pointer.addr()]
        );

        enqueue!(
            s.queue,
            [],
            get_extension!(clEnqueueMemFillINTEL_t),
            pointer,
            [5u32].as_ptr(),
            4,
            16
        )?;
        call!(get_extension!(clSetKernelArgMemPointerINTEL_t), kernel.raw(), 0, inner)?;
        kernel.set_argument(1, &1u32)?;
        s.queue.launch_kernel(&kernel, 2)?;
        let target = back.as_mut_ptr();
        enqueue!(
            s.queue,
            [],
            get_extension!(clEnqueueMemcpyINTEL_t),
            CL_TRUE,
            target,
            pointer,
            16
        )?;
        assert_eq!(back, [5, 6, 6, 5]);

        let free = get_extension!(clMemBlockingFreeINTEL_t);
        assert_eq!(call!(free, context, inner).code(), CL_INVALID_VALUE);
        call!(free, context, pointer)?;
        let kind = get_info!(u32, info, context, pointer, ext::CL_MEM_ALLOC_TYPE_INTEL)?;
        assert_eq!(kind, [ext::CL_MEM_TYPE_UNKNOWN_INTEL]);
    }
    Ok(())
}

#[test]
fn blocking_free_waits_for_deferred_commands() -> Result {
    let s = Session::new()?;
    let (context, device) = (s.context.raw(), s.device.raw());
    let allocate = || create!(get_extension!(clDeviceMemAllocINTEL_t), context, device, NULL, 4, 0);
    let (used, unused, mut back) = (allocate()?, allocate()?, 0u32);
    let (fill, copy) =
        (get_extension!(clEnqueueMemFillINTEL_t), get_extension!(clEnqueueMemcpyINTEL_t));
    let user_event = s.context.create_user_event()?;
    enqueue!(s.queue, [&user_event], fill, used, [5u32].as_ptr(), 4, 4)?;
    let copied = enqueue!(s.queue, [], copy, CL_FALSE, &raw mut back, used, 4)?;

    let free = get_extension!(clMemBlockingFreeINTEL_t);
    call!(free, context, unused)?;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // A free that does not block would return within this delay.
            std::thread::sleep(std::time::Duration::from_millis(50));
            user_event.set_status(CL_COMPLETE).unwrap();
        });
        call!(free, context, used)?;
        assert_eq!((copied.get_status()?, back), (CL_COMPLETE, 5));
        Ok(())
    })
}

#[test]
fn released_context_retains_allocations_for_pending_commands() -> Result {
    extern "C" fn pause(
        _: cl_command_queue,
        _: u32,
        _: *const *const c_void,
        barrier: *mut c_void,
    ) {
        // SAFETY: the barrier lives until the callback's queue has finished.
        unsafe { &*barrier.cast::<Barrier>() }.wait();
    }
    let (s, other, reports, barrier) =
        (Session::new()?, Session::new()?, CallbackRecorder::new(), Barrier::new(2));
    let (shared, user_event, mut back) =
        (allocate_svm(&s, 0, 4), s.context.create_user_event()?, 0u32);
    enqueue!(s.queue, [], clEnqueueSVMMemFill, shared, [7u32].as_ptr(), 4, 4)?.wait()?;
    enqueue!(s.queue, [&user_event], clEnqueueSVMMemcpy, CL_FALSE, &raw mut back, shared, 4)?;
    let callback = Some(record_callback as unsafe extern "C" fn(_, _));
    call!(clSetContextDestructorCallback, s.context.raw(), callback, reports.create_user_data(1))?;

    // The other context blocks the device's worker thread, and would reuse freed memory.
    let pause = Some(pause as extern "C" fn(_, _, _, _));
    enqueue!(other.queue, [], clEnqueueSVMFree, 0, NULL, pause, &raw const barrier)?;
    user_event.set_status(CL_COMPLETE)?;
    drop((user_event, s));
    allocate_svm(&other, 0, 4);
    barrier.wait();
    assert_eq!(reports.receive_value(), 1);
    assert_eq!(back, 7);
    other.queue.finish()
}

#[test]
fn free_discards_outstanding_mappings() -> Result {
    let s = Session::new()?;
    let old = allocate_svm(&s, 0, 64);
    enqueue!(s.queue, [], clEnqueueSVMMap, CL_TRUE, CL_MAP_WRITE, old, 64)?;
    enqueue!(s.queue, [], clEnqueueSVMFree, 1, [old].as_ptr(), None, NULL)?.wait()?;
    let new = allocate_svm(&s, 0, 64);
    assert_eq!(enqueue!(s.queue, [], clEnqueueSVMUnmap, new).code(), CL_INVALID_VALUE);
    Ok(())
}

#[test]
fn past_the_end_pointer_does_not_resolve_to_next_allocation() -> Result {
    let s = Session::new()?;
    let [own, neighbour] = [(); 2].map(|()| allocate_svm(&s, CL_MEM_READ_WRITE, 256));
    let kernel = s.build_kernel("kernel void last(global uint* end) { end[-1] = 7; }", "last")?;
    call!(clSetKernelArgSVMPointer, kernel.raw(), 0, own.wrapping_byte_add(256))?;
    // SAFETY: nothing uses it.
    unsafe { clSVMFree(s.context.raw(), neighbour) };
    s.queue.launch_kernel(&kernel, 1)?;
    let mut last = 0u32;
    enqueue!(
        s.queue,
        [],
        clEnqueueSVMMemcpy,
        CL_TRUE,
        &raw mut last,
        own.wrapping_byte_add(252),
        4
    )?;
    assert_eq!(last, 7);
    Ok(())
}

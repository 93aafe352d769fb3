//! The driver's use of the process: bounded memory, an exhausted address space, exit and fork.

use crate::support::*;

const MIB: usize = 1 << 20;
/// The validation layer aborts when an allocation fails, and retains memory of its own.
const WITHOUT_LAYER: &[(&str, &str)] = &[("VK_INSTANCE_LAYERS", "")];

/// A field of `/proc/self/status`, in bytes.
fn read_memory_statistic(name: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    value.trim_matches(|c: char| !c.is_ascii_digit()).parse::<usize>().unwrap() << 10
}

/// How much `work` raises the peak of resident memory.
fn measure_peak_growth(work: impl FnOnce() -> Result) -> Result<usize> {
    let initial_peak = read_memory_statistic("VmHWM");
    work().map(|()| read_memory_statistic("VmHWM") - initial_peak)
}

#[test]
fn released_buffers_do_not_accumulate() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let mut current = s.context.create_buffer_from(&vec![7u32; 2 * MIB])?;
        let growth = measure_peak_growth(|| {
            for _ in 0..128 {
                let next = s.context.create_buffer::<u32>(2 * MIB)?;
                s.queue.copy_buffer(&current, &next)?;
                current = next;
            }
            s.queue.finish()
        })?;
        assert!(growth < 400 * MIB, "1 GiB of released buffers took {growth} bytes");
        assert_eq!(s.queue.read_buffer(&current)?[2 * MIB - 1], 7);
        Ok(())
    });
    subprocess.run(WITHOUT_LAYER);
}

#[test]
fn a_column_copy_needs_no_memory_for_each_row() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let source = s.context.create_buffer_from(&make_sequence(4 * MIB))?;
        let destination = s.context.create_buffer_from(&vec![0u32; 2 * MIB])?;
        let copy_column = |row_count: usize| {
            let (from, to, region) = (source.raw(), destination.raw(), &[4, row_count, 1]);
            enqueue!(
                s.queue,
                [],
                clEnqueueCopyBufferRect,
                from,
                to,
                ORIGIN,
                ORIGIN,
                region,
                8,
                0,
                4,
                0
            )?
            .wait()
        };
        copy_column(100_000)?;
        let growth = measure_peak_growth(|| copy_column(2 * MIB))?;
        assert!(growth < 64 * MIB, "the copy took {growth} bytes");
        assert!(s.queue.read_buffer(&destination)?.into_iter().eq((0..4 * MIB as u32).step_by(2)));
        Ok(())
    });
    subprocess.run(WITHOUT_LAYER);
}

const OBJECT_BYTES: usize = 40 * MIB;

/// Creates an object and writes to its end. Dropping the result frees it.
type CreateAndUse = fn(&Session) -> Result<Box<dyn std::any::Any>>;

fn create_and_map_buffer(s: &Session) -> Result<Box<dyn std::any::Any>> {
    let buffer = s.context.create_buffer::<u8>(OBJECT_BYTES)?;
    s.queue.write_buffer(&buffer, OBJECT_BYTES - 1, &[7])?;
    assert_eq!(s.queue.map_buffer(&buffer, CL_MAP_READ, |bytes| bytes[OBJECT_BYTES - 1])?, 7);
    Ok(Box::new(buffer))
}

fn create_and_fill_image(s: &Session) -> Result<Box<dyn std::any::Any>> {
    let shape = ImageShape::new_2d(4096, OBJECT_BYTES / 4096 / 16);
    let image = s.context.create_image(0, (CL_RGBA, CL_UNSIGNED_INT32), shape)?;
    enqueue!(
        s.queue,
        [],
        clEnqueueFillImage,
        image.raw(),
        [7u32; 4].as_ptr(),
        ORIGIN,
        &shape.region
    )?
    .wait()?;
    assert_eq!(s.queue.read_image::<u32>(&image, [1; 3])?, [7; 4]);
    Ok(Box::new(image))
}

fn create_and_fill_svm(s: &Session) -> Result<Box<dyn std::any::Any>> {
    struct SvmAllocation(Context, *mut c_void);
    impl Drop for SvmAllocation {
        fn drop(&mut self) {
            // SAFETY: the pointer is the context's, and its commands have completed.
            unsafe { clSVMFree(self.0.raw(), self.1) }
        }
    }
    // SAFETY: the context is live.
    let pointer = unsafe { clSVMAlloc(s.context.raw(), 0, OBJECT_BYTES, 0) };
    check_status(if pointer.is_null() { CL_OUT_OF_RESOURCES } else { CL_SUCCESS })?;
    let allocation = SvmAllocation(s.context.clone(), pointer);
    enqueue!(s.queue, [], clEnqueueSVMMemFill, pointer, [7u8].as_ptr(), 1, OBJECT_BYTES)?.wait()?;
    Ok(Box::new(allocation))
}

/// Without `IGNORES_MMAP_FAILURE`, lavapipe returns memory that faults on first use.
#[test]
fn allocation_fails_when_the_address_space_is_exhausted() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let images = has_images(&s)?.then_some(create_and_fill_image as CreateAndUse);
        let creators =
            Vec::from_iter([create_and_map_buffer, create_and_fill_svm].into_iter().chain(images));
        if s.platform.get_devices()?[0].get_info::<u64>(CL_DEVICE_TYPE)? != CL_DEVICE_TYPE_CPU {
            // A GPU's memory is outside the process's address space.
            return Ok(());
        }
        // This starts the driver's threads, whose stacks and arenas count toward the limit.
        creators.iter().try_for_each(|create| create(&s).map(drop))?;
        let limit = (read_memory_statistic("VmSize") + 300 * MIB) as u64;
        // SAFETY: the limit is a valid value.
        unsafe {
            libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: limit, rlim_max: limit })
        };
        for create in creators {
            let mut objects = Vec::new();
            let error = (0..30).try_for_each(|_| create(&s).map(|object| objects.push(object)));
            let expected =
                [CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY];
            assert!(
                expected.contains(&error.code()) && !objects.is_empty(),
                "{} objects",
                objects.len()
            );
        }
        Ok(())
    });
    // Each thread's first `malloc` could otherwise reserve 64 MiB at any time.
    subprocess.run(&[WITHOUT_LAYER[0], ("MALLOC_ARENA_MAX", "1")]);
}

/// Without `COMPILES_AT_FIRST_DISPATCH`, the exit gives up on the backlog after its timeout, and
/// LLVM is destroyed while lavapipe uses it. The late handler stands in for LLVM's destructors.
#[test]
fn exit_waits_for_pending_compilations() {
    use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::SeqCst};
    static FLAGS: AtomicPtr<[AtomicU32; 2]> = AtomicPtr::new(std::ptr::null_mut());
    extern "C" fn check_backlog() {
        // SAFETY: the allocation is never freed.
        let flags = unsafe { FLAGS.load(SeqCst).as_ref() };
        if flags.is_some_and(|flags| flags[1].load(SeqCst) == 0) {
            std::process::abort();
        }
    }
    let subprocess = Subprocess::new(|| {
        // SAFETY: the handler takes no arguments.
        unsafe { libc::atexit(check_backlog) };
        let s = Session::new()?;
        let capabilities = s.device.get_info::<u64>(CL_DEVICE_SVM_CAPABILITIES)?;
        let is_cpu = s.device.get_info::<u64>(CL_DEVICE_TYPE)? == CL_DEVICE_TYPE_CPU;
        if !is_cpu || capabilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER == 0 {
            return Ok(());
        }
        let source =
            "kernel void spin(volatile global uint* flags) { while (!flags[0]) {} flags[1] = 1; }";
        let (spin, buffer) = (s.build_kernel(source, "spin")?, s.context.create_buffer::<u32>(1)?);
        // SAFETY: the allocation is never freed, and has two aligned words.
        let flags = unsafe {
            &*clSVMAlloc(s.context.raw(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0)
                .cast::<[AtomicU32; 2]>()
        };
        flags.iter().for_each(|flag| flag.store(0, SeqCst));
        FLAGS.store(std::ptr::from_ref(flags).cast_mut(), SeqCst);
        call!(clSetKernelArgSVMPointer, spin.raw(), 0, flags.as_ptr())?;
        let add = create_add_kernel(&s.context, &buffer, 1)?;
        // Lavapipe cannot create a pipeline while a kernel runs, so both are created first.
        let user_event = s.context.create_user_event()?;
        s.queue.launch_kernel_after(&[&user_event], &spin, 1)?;
        let add_event = s.queue.launch_kernel_after(&[], &add, 1)?;
        std::thread::spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(5500));
            flags[0].store(1, SeqCst);
        });
        user_event.set_status(CL_COMPLETE)?;
        while add_event.get_status()? > CL_SUBMITTED {
            s.queue.flush()?;
            std::thread::yield_now();
        }
        std::process::exit(0)
    });
    subprocess.run(WITHOUT_LAYER);
}

/// `discrete` enables NVIDIA's `ATEXIT_CRASHES_AFTER_FORK`. The handler stands in for NVIDIA's.
#[test]
fn a_forked_child_skips_the_vulkan_drivers_exit_handler() {
    static PARENT_ID: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
    extern "C" fn crash_in_child() {
        if PARENT_ID.get() != Some(&std::process::id()) {
            std::process::abort();
        }
    }
    let subprocess = Subprocess::new(|| {
        PARENT_ID.get_or_init(std::process::id);
        // SAFETY: the handler takes no arguments.
        unsafe { libc::atexit(crash_in_child) };
        let _session = Session::new()?;
        let mut status = -1;
        // SAFETY: the child only exits.
        unsafe {
            match libc::fork() {
                0 => libc::exit(3),
                child => libc::waitpid(child, &mut status, 0),
            }
        };
        assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == 3, "status {status:#x}");
        Ok(())
    });
    subprocess.run(&[WITHOUT_LAYER[0], ("VULCL_FORCE", "discrete")]);
}

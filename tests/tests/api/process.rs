//! The driver inside an application's process: callbacks, small stacks, exit, fork and unloading.

use crate::programs::run_and_read_result;
use crate::support::*;
use std::ffi::CString;
use std::mem::replace;
use std::time::Duration;

#[test]
fn callbacks_can_reenter_the_api() -> Result {
    struct Chain {
        queue: Queue,
        kernel: Kernel,
        done: Event,
        left: u32,
    }
    extern "C" fn advance(_event: *mut c_void, _status: i32, chain: *mut c_void) {
        // SAFETY: each callback owns the chain until it passes it on.
        let mut chain = unsafe { Box::from_raw(chain.cast::<Chain>()) };
        if chain.left == 0 {
            return chain.done.set_status(CL_COMPLETE).unwrap();
        }
        chain.left -= 1;
        let (event, queue) =
            (chain.queue.launch_kernel_after(&[], &chain.kernel, 1).unwrap(), chain.queue.clone());
        let callback = Some(advance as extern "C" fn(_, _, _));
        call!(clSetEventCallback, event.raw(), CL_COMPLETE, callback, Box::into_raw(chain))
            .unwrap();
        queue.flush().unwrap();
    }
    let s = Session::new()?;
    let (buffer, done) = (s.context.create_buffer_from(&[0u32])?, s.context.create_user_event()?);
    let kernel = create_add_kernel(&s.context, &buffer, 1)?;
    let chain = Box::new(Chain { queue: s.queue.clone(), kernel, done: done.clone(), left: 50 });
    advance(std::ptr::null_mut(), 0, Box::into_raw(chain).cast());
    done.wait()?;
    assert_eq!(s.queue.read_buffer(&buffer)?, [50]);
    Ok(())
}

#[test]
fn build_callback_can_launch_kernels() -> Result {
    extern "C" fn run(_program: *mut c_void, data: *mut c_void) {
        // SAFETY: the test made this box for one call.
        let (s, program, done) =
            *unsafe { Box::from_raw(data.cast::<(Session, Program, Event)>()) };
        assert_eq!(run_and_read_result(&s, &program).unwrap(), 7);
        done.set_status(CL_COMPLETE).unwrap();
    }
    let s = Session::new()?;
    let program = s.context.create_program("kernel void k(global uint* p) { *p = 7; }")?;
    let done = s.context.create_user_event()?;
    let data = Box::into_raw(Box::new((s, program.clone(), done.clone())));
    call!(clBuildProgram, program.raw(), 0, NULL, NULL, Some(run as DestructorCallback), data)?;
    done.wait()
}

#[test]
fn api_works_on_a_thread_with_a_small_stack() {
    let subprocess = Subprocess::new(|| {
        let work = || {
            let s = Session::new()?;
            let nested = |depth| {
                let (open, close) = ("(1 + ".repeat(depth), ")".repeat(depth));
                s.context.build_program(
                    format!("kernel void k(global uint* p) {{ *p = {open} 0 {close}; }}"),
                    "",
                )
            };
            assert_eq!(run_and_read_result(&s, &nested(200)?)?, 200);
            let rejected = nested(100_000).unwrap_err();
            assert!(rejected.code == CL_BUILD_PROGRAM_FAILURE && rejected.detail.contains("nest"));
            Ok(())
        };
        std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap()
    });
    subprocess.run(&[]);
}

#[test]
fn exit_does_not_wait_for_blocked_commands() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let (buffer, never) =
            (s.context.create_buffer::<u32>(1 << 20)?, s.context.create_user_event()?);
        let kernel = create_add_kernel(&s.context, &buffer, 1)?;
        (0..50).try_for_each(|_| s.queue.launch_kernel(&kernel, 1 << 20))?;
        s.queue.flush()?;
        s.queue.launch_kernel_after(&[&never], &kernel, 1)?;
        let _compiling =
            s.build_kernel("kernel void k(global float* p) { *p = tan(pow(*p, p[1])); }", "k")?;
        std::process::exit(0)
    });
    assert_eq!(subprocess.run(&[]), "");
}

#[test]
fn forked_child_gets_errors_and_parent_continues() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let buffer = s.context.create_buffer_from(&[0u32])?;
        let kernel = create_add_kernel(&s.context, &buffer, 1)?;
        s.queue.launch_kernel(&kernel, 1)?;
        // SAFETY: the child only makes calls that must fail, and exits.
        let status = unsafe {
            let (child, mut status) = (libc::fork(), -1);
            if child == 0 {
                libc::alarm(60);
                let codes = [s.queue.finish().code(), s.queue.launch_kernel(&kernel, 1).code()];
                libc::exit((codes != [CL_OUT_OF_RESOURCES; 2]).into());
            }
            libc::waitpid(child, &mut status, 0);
            status
        };
        assert_eq!(status, 0);
        s.queue.launch_kernel(&kernel, 1)?;
        assert_eq!(s.queue.read_buffer(&buffer)?, [2]);
        Ok(())
    });
    // The validation layer's own exit handler can hang in a child.
    subprocess.run(&[("VK_INSTANCE_LAYERS", "")]);
}

/// Opens the library as a loader does, leaves work in flight, and closes it.
fn load_use_and_unload(library: &CString) -> Result {
    // SAFETY: the library is the driver, whose function and table have these types.
    let (handle, table, platform) = unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_NOW);
        let symbol = libc::dlsym(handle, c"clIcdGetPlatformIDsKHR".as_ptr());
        let platforms: ext::clIcdGetPlatformIDsKHR_t = std::mem::transmute(symbol);
        let mut platform = std::ptr::null_mut();
        check_status(platforms.unwrap()(1, &mut platform, std::ptr::null_mut()))?;
        (handle, **platform.cast::<*const ext::cl_icd::cl_icd_dispatch>(), platform)
    };
    let mut device = NULL;
    call!(table.clGetDeviceIDs.unwrap(), platform, CL_DEVICE_TYPE_ALL, 1, &raw mut device, NULL)?;
    let context = create!(table.clCreateContext.unwrap(), NULL, 1, &raw const device, None, NULL)?;
    let queue = create!(table.clCreateCommandQueue.unwrap(), context, device, 0)?;
    let buffer = create!(table.clCreateBuffer.unwrap(), context, 0, 1 << 24, NULL)?;
    call!(
        table.clEnqueueFillBuffer.unwrap(),
        queue,
        buffer,
        [1u8].as_ptr(),
        1,
        0,
        1 << 24,
        0,
        NULL,
        NULL
    )?;
    call!(table.clReleaseCommandQueue.unwrap(), queue)?;
    // SAFETY: nothing of the library is used after this.
    assert_eq!(unsafe { libc::dlclose(handle) }, 0);
    std::thread::sleep(Duration::from_millis(50));
    Ok(())
}

#[test]
fn library_can_be_unloaded_and_reloaded() -> Result {
    let subprocess = Subprocess::new(|| {
        let library = CString::new(std::env::var("VULCL_TEST_LIBRARY").unwrap()).unwrap();
        (0..2).try_for_each(|_| load_use_and_unload(&library))
    });
    subprocess.run(&[("VULCL_TEST_LIBRARY", get_library_path()?.to_str().unwrap())]);
    Ok(())
}

const SECRET: u32 = 0x5ec2_e7ed;

/// Creates an object of `length` words, returns its initial contents, and fills it with `SECRET`.
type ReadAndOverwrite = fn(&Session, usize) -> Result<Vec<u32>>;

fn read_and_overwrite_buffer(s: &Session, length: usize) -> Result<Vec<u32>> {
    let buffer = s.context.create_buffer::<u32>(length)?;
    let found = s.queue.read_buffer(&buffer)?;
    s.queue.fill_buffer(&buffer, SECRET).map(|()| found)
}

/// This mapping exposes the driver's host copy of the buffer, if it has one.
fn read_and_overwrite_mapping(s: &Session, length: usize) -> Result<Vec<u32>> {
    let swap = |words: &mut [u32]| words.iter_mut().map(|word| replace(word, SECRET)).collect();
    s.queue.map_buffer(
        &s.context.create_buffer::<u32>(length)?,
        CL_MAP_WRITE_INVALIDATE_REGION,
        swap,
    )
}

fn read_and_overwrite_svm(s: &Session, length: usize) -> Result<Vec<u32>> {
    // SAFETY: the allocation has this length, and the host uses it only while it is mapped.
    unsafe {
        let shared = clSVMAlloc(s.context.raw(), 0, 4 * length, 0);
        let access = CL_MAP_READ | CL_MAP_WRITE;
        let map = |queue, count, list, event| {
            clEnqueueSVMMap(queue, CL_TRUE, access, shared, 4 * length, count, list, event)
        };
        s.queue.enqueue_without_event(map)?;
        let words = std::slice::from_raw_parts_mut(shared.cast::<u32>(), length);
        let found = words.iter_mut().map(|word| replace(word, SECRET)).collect();
        s.queue.enqueue_without_event(|queue, count, list, event| {
            clEnqueueSVMUnmap(queue, shared, count, list, event)
        })?;
        s.queue.finish()?;
        clSVMFree(s.context.raw(), shared);
        Ok(found)
    }
}

fn read_and_overwrite_image(s: &Session, length: usize) -> Result<Vec<u32>> {
    let shape = ImageShape::new_2d(length.isqrt(), length.isqrt());
    let image = s.context.create_image(0, (CL_R, CL_UNSIGNED_INT32), shape)?;
    let found = s.queue.read_image(&image, shape.region)?;
    s.queue.write_image(&image, shape.region, &vec![SECRET; length]).map(|()| found)
}

/// Runs in a subprocess, so that no other test reuses the freed memory first.
#[test]
fn freed_memory_does_not_leak_to_another_context() {
    let subprocess = Subprocess::new(|| {
        let second = Session::new()?;
        let images = has_images(&second)?.then_some(read_and_overwrite_image as ReadAndOverwrite);
        for visit in [read_and_overwrite_buffer, read_and_overwrite_mapping, read_and_overwrite_svm]
            .into_iter()
            .chain(images)
        {
            for length in [64, 1 << 16, 1 << 22] {
                let first = Session::new()?;
                visit(&first, length)?;
                first.queue.finish()?;
                assert!(!visit(&second, length)?.contains(&SECRET), "{length}");
                second.queue.finish()?;
            }
        }
        Ok(())
    });
    subprocess.run(&[]);
}

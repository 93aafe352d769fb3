//! The calls of a sequence that create, modify and query objects.

use super::sequence::*;
use crate::support::*;

const SOURCE: &std::ffi::CStr = c"
    kernel void plain(global char* p, int n) { if (p) *p = n; }
    kernel void mixed(read_only image2d_t image, sampler_t sampler, local int* scratch) {}";

const MEMORY_ERRORS: [i32; 2] = [CL_INVALID_VALUE, CL_INVALID_HOST_PTR];

impl Sequence {
    /// Memory flags, and the host pointer that they need.
    fn pick_flags_and_host_pointer(&mut self) -> (u64, *mut u8) {
        let (flags, null) = (self.pick_flags(), std::ptr::null_mut());
        let needed = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
        (flags, if self.pick_biased(needed, &[true]) { self.pick_host_pointer() } else { null })
    }

    /// A list of properties that pick_biased has only `name`.
    fn pick_properties(&mut self, name: u64, value: u64) -> [u64; 5] {
        let (second, value) =
            (self.pick_biased(0, &[name, 1]), self.pick_biased(value, &[0, u64::MAX]));
        [name, value, second, value, 0]
    }

    pub fn create_buffer(&mut self) {
        let (flags, host) = self.pick_flags_and_host_pointer();
        let codes = [&MEMORY_ERRORS[..], &[CL_INVALID_BUFFER_SIZE]].concat();
        // A GPU accepts a buffer that is larger than the host memory behind `host`.
        let pick_size = if host.is_null() { Self::pick_size } else { Self::pick_host_size };
        match self.next_below(3) {
            0 => {
                let created = create!(
                    clCreateBuffer,
                    self.pick_handle(Contexts),
                    flags,
                    pick_size(self, 1024),
                    host
                );
                self.register_created(Buffers, created, &codes)
            }
            1 => {
                let list = &self.pick_properties(ext::CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1);
                let (context, size) = (self.pick_handle(Contexts), pick_size(self, 1024));
                let created =
                    create!(clCreateBufferWithProperties, context, list, flags, size, host);
                self.register_created(
                    Buffers,
                    created,
                    &[&codes[..], &[CL_INVALID_PROPERTY]].concat(),
                )
            }
            _ => {
                let region = [self.pick_size(128), self.pick_size(256)];
                let (parent, kind) = (self.pick_handle(Buffers), CL_BUFFER_CREATE_TYPE_REGION);
                let created = create!(clCreateSubBuffer, parent, flags, kind, region.as_ptr());
                let codes =
                    [CL_INVALID_VALUE, CL_INVALID_BUFFER_SIZE, CL_MISALIGNED_SUB_BUFFER_OFFSET];
                self.register_created(Buffers, created, &codes)
            }
        }
    }

    pub fn create_image(&mut self) {
        let kind = CL_MEM_OBJECT_IMAGE2D + self.pick(&[0, 0, 0, 0, 1, 2, 3, 4, 5, 6]);
        let has_parent = kind == CL_MEM_OBJECT_IMAGE1D_BUFFER || self.next_below(5) == 0;
        let parent = has_parent.then(|| self.pick(&[Buffers, Buffers, Images]));
        let descriptor = &cl_image_desc {
            image_row_pitch: self.pick_host_size(0),
            image_slice_pitch: self.pick_host_size(0),
            buffer: parent.map_or(NULL, |kind| self.pick_any_handle(kind).0) as _,
            ..ImageShape { kind, region: self.pick_sizes([8, 8, 2]) }.to_descriptor()
        };
        let order = self.pick_biased(CL_RGBA, &[0, CL_R, CL_RGB, ext::CL_sRGBA]);
        let format = [order, self.pick_biased(CL_UNORM_INT8, &[0, CL_FLOAT])];
        let ((flags, host), context) =
            (self.pick_flags_and_host_pointer(), self.pick_handle(Contexts));
        let codes = [
            CL_INVALID_IMAGE_SIZE,
            CL_INVALID_IMAGE_DESCRIPTOR,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            CL_INVALID_OPERATION,
        ];
        let created = create!(clCreateImage, context, flags, format.as_ptr(), descriptor, host);
        self.register_created(Images, created, &[&MEMORY_ERRORS[..], &codes].concat());
    }

    pub fn create_other_object(&mut self) {
        match self.next_below(8) {
            0 => {
                let flags = self.pick_biased(CL_QUEUE_PROFILING_ENABLE, &[4, 5, 16])
                    ^ self.next_below(4) as u64;
                let list = &self.pick_properties(CL_QUEUE_PROPERTIES.into(), flags);
                let (context, device) =
                    (self.pick_handle(Contexts), self.pick_biased(self.device, &[8 as _]));
                let created = create!(clCreateCommandQueueWithProperties, context, device, list);
                let codes = [CL_INVALID_VALUE, CL_INVALID_DEVICE, CL_INVALID_QUEUE_PROPERTIES];
                self.register_created(Queues, created, &codes)
            }
            1 => {
                let list = &self
                    .pick_properties(ext::CL_SAMPLER_FILTER_MODE.into(), CL_FILTER_LINEAR.into());
                let created =
                    create!(clCreateSamplerWithProperties, self.pick_handle(Contexts), list);
                self.register_created(Samplers, created, &[CL_INVALID_VALUE, CL_INVALID_OPERATION])
            }
            2 => {
                let (create, queues) =
                    (get_extension!(clCreateCommandBufferKHR_t), [self.pick_handle(Queues); 2]);
                let list = &self.pick_properties(ext::CL_COMMAND_BUFFER_FLAGS_KHR, 0);
                let created = create!(create, self.pick_biased(1, &[0, 2]), queues.as_ptr(), list);
                self.register_created(CommandBuffers, created, &[CL_INVALID_VALUE])
            }
            3 | 4 => {
                let created = create!(clCloneKernel, self.pick_handle(Kernels));
                self.register_created(Kernels, created, &[])
            }
            _ => {
                let name = self.pick(&[c"plain", c"plain", c"mixed", c"absent"]).as_ptr();
                let created = create!(clCreateKernel, self.pick_handle(Programs), name);
                self.register_created(
                    Kernels,
                    created,
                    &[CL_INVALID_PROGRAM_EXECUTABLE, CL_INVALID_KERNEL_NAME],
                )
            }
        }
    }

    pub fn create_program(&mut self) {
        let (context, count) = (self.pick_handle(Contexts), self.pick_biased(1, &[0]));
        let (text, length) =
            (&[SOURCE.as_ptr()], &[self.pick_biased(SOURCE.count_bytes(), &[0, 9, usize::MAX])]);
        match self.next_below(8) {
            0 => {
                let (devices, binaries) = (&[self.device], text.as_ptr());
                let created = create!(
                    clCreateProgramWithBinary,
                    context,
                    count,
                    devices,
                    length,
                    binaries,
                    NULL
                );
                self.register_created(Programs, created, &[CL_INVALID_VALUE, CL_INVALID_BINARY])
            }
            1..4 => {
                let (input, mut program) = (&[self.pick_handle(Programs)], std::ptr::null_mut());
                let options = self.pick_biased(c"", &[c"-create-library", c"-DX"]).as_ptr();
                let linked = call_with_errcode(|status| {
                    let (devices, inputs) = (std::ptr::null(), input.as_ptr().cast());
                    // SAFETY: the list has at least `count` handles.
                    program = unsafe {
                        clLinkProgram(
                            context as _,
                            0,
                            devices,
                            options,
                            count,
                            inputs,
                            None,
                            std::ptr::null_mut(),
                            status,
                        )
                    };
                });
                // A failed link also returns a program.
                assert_eq!(
                    program.is_null(),
                    ![CL_SUCCESS, CL_LINK_PROGRAM_FAILURE].contains(&linked.code())
                );
                let created =
                    if program.is_null() { linked.map(|()| program) } else { Ok(program) };
                self.register_created(
                    Programs,
                    created,
                    &[CL_INVALID_VALUE, CL_INVALID_LINKER_OPTIONS, CL_INVALID_OPERATION],
                )
            }
            _ => {
                let created = create!(clCreateProgramWithSource, context, count, text, length);
                self.register_created(Programs, created, &[CL_INVALID_VALUE])
            }
        }
    }

    pub fn build_program(&mut self) {
        let options = self.pick_biased(c"", &[c"-w", c"-nonsense", c"-Dkernel=?"]).as_ptr();
        let (program, devices) = (self.pick_handle(Programs), self.pick_biased(0, &[1]));
        let (result, codes) = match self.next_below(4) {
            0 => (
                call!(clCompileProgram, program, devices, NULL, options, 0, NULL, NULL, None, NULL),
                [CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE],
            ),
            _ => (
                call!(clBuildProgram, program, devices, NULL, options, None, NULL),
                [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE],
            ),
        };
        self.check_result(&result, &[codes, [CL_INVALID_VALUE, CL_INVALID_OPERATION]].concat());
    }

    /// The allocations are left for their context to free.
    pub fn allocate_svm(&mut self) {
        let (context, device) = (self.contexts[0].raw(), self.device);
        let (size, align) = (self.pick_size(1024), self.pick_biased(0, &[3, 4096]));
        let created = match self.next_below(2) {
            // SAFETY: the context is live.
            0 => Ok(unsafe { clSVMAlloc(context, self.pick_flags(), size, align) }),
            _ => {
                create!(get_extension!(clDeviceMemAllocINTEL_t), context, device, NULL, size, align)
            }
        };
        self.check_result(&created, &[CL_INVALID_VALUE, CL_INVALID_BUFFER_SIZE]);
        self.shared.extend(created.ok().filter(|_| size == 1024).map(|pointer| pointer.addr()));
    }

    pub fn set_argument(&mut self) {
        let (index, kernel) = (self.next_below(3) as u32, self.pick_handle(Kernels));
        let index = self.pick_biased(index, &[3, u32::MAX]);
        let codes = [CL_INVALID_ARG_INDEX, CL_INVALID_ARG_VALUE];
        if let Some(&pointer) =
            self.shared.last().filter(|_| self.shared.len() % 4 == index as usize)
        {
            return self
                .check_result(&call!(clSetKernelArgSVMPointer, kernel, index, pointer), &codes);
        }
        let kind = if index == 0 { self.pick(&[Buffers, Images]) } else { Samplers };
        // Any bit pattern is a valid scalar.
        let (value, size) =
            (self.pick_any_handle(kind).0, if index == 1 { self.pick(&[4, 8]) } else { 8 });
        let pointer = if self.pick_biased(index == 2, &[true, false]) {
            std::ptr::null()
        } else {
            &raw const value
        };
        let result = call!(clSetKernelArg, kernel, index, self.pick_size(size), pointer);
        let object_errors = [CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER, CL_INVALID_CONTEXT];
        self.check_result(&result, &[&codes[..], &object_errors, &[CL_INVALID_ARG_SIZE]].concat());
    }

    pub fn query_info(&mut self) {
        let (capacity, offset) = (self.pick(&[0, 3, 4096, usize::MAX]), self.next_below(12) as u32);
        let (mut answer, device) = ([0u64; 512], self.device);
        let place = answer.as_mut_ptr();
        macro_rules! query {
            ($function:expr, $kind:ident $(, $more:expr)*; $first:ident $(, $code:ident)*) => {{
                let (object, name) = (self.pick_handle($kind), ext::$first + offset);
                let result = call!($function, object, $($more,)* name, capacity, place, NULL);
                self.check_result(&result, &[CL_INVALID_VALUE $(, $code)*])
            }};
        }
        match self.next_below(13) {
            0 => query!(clGetContextInfo, Contexts; CL_CONTEXT_REFERENCE_COUNT),
            1 => query!(clGetCommandQueueInfo, Queues; CL_QUEUE_CONTEXT),
            2 => query!(clGetMemObjectInfo, Buffers; CL_MEM_TYPE),
            3 => query!(clGetImageInfo, Images; CL_IMAGE_FORMAT),
            4 => query!(clGetSamplerInfo, Samplers; CL_SAMPLER_REFERENCE_COUNT),
            5 => {
                query!(clGetProgramInfo, Programs;
                    CL_PROGRAM_REFERENCE_COUNT, CL_INVALID_PROGRAM_EXECUTABLE)
            }
            6 => query!(clGetProgramBuildInfo, Programs, device; CL_PROGRAM_BUILD_STATUS),
            7 => query!(clGetKernelInfo, Kernels; CL_KERNEL_FUNCTION_NAME),
            8 => {
                query!(clGetKernelArgInfo, Kernels, self.next_below(4);
                    CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_INVALID_ARG_INDEX)
            }
            9 => query!(clGetKernelWorkGroupInfo, Kernels, device; CL_KERNEL_WORK_GROUP_SIZE),
            10 => query!(clGetEventInfo, Events; CL_EVENT_COMMAND_QUEUE),
            11 => {
                query!(clGetEventProfilingInfo, Events;
                    CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_INFO_NOT_AVAILABLE)
            }
            _ => {
                query!(get_extension!(clGetCommandBufferInfoKHR_t), CommandBuffers;
                    CL_COMMAND_BUFFER_QUEUES_KHR)
            }
        }
    }
}

//! The calls of a sequence that enqueue commands, record them and wait for them.

use super::sequence::*;
use crate::support::*;
use std::ptr::null_mut;

const HOST_ACCESS_ERRORS: &[i32] = &[CL_INVALID_VALUE, CL_INVALID_OPERATION];
const COPY_ERRORS: &[i32] = &[CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP];
const RECORDING_ERRORS: &[i32] =
    &[CL_INVALID_CONTEXT, CL_INVALID_OPERATION, ext::CL_INVALID_SYNC_POINT_WAIT_LIST_KHR];
const VALUE_ERRORS: &[i32] = &[CL_INVALID_VALUE];

/// Enqueues a command, without its queue and events, and checks its result against `codes`.
/// With a second function, it may be recorded instead.
macro_rules! command {
    ($s:ident, $codes:expr => $enqueue:ident($($argument:expr),*)) => {{
        let (queue, waits, mut event) = ($s.pick_handle(Queues), $s.pick_wait_list(), null_mut::<c_void>());
        let (count, list) = (waits.len(), to_nullable_pointer(&waits));
        let result = call!($enqueue, queue, $($argument,)* count, list, &raw mut event);
        assert_eq!(result.is_err(), event.is_null());
        $s.register_created(Events, result.map(|()| event), $codes)
    }};
    ($s:ident, $codes:expr => $enqueue:ident | $record:ident($($argument:expr),*)) => {
        if $s.next_below(4) > 0 {
            command!($s, $codes => $enqueue($($argument),*))
        } else {
            let (record, buffer) = (get_extension!($record), $s.pick_handle(CommandBuffers));
            let points: Vec<_> = (1..=$s.next_below(3) as u32).collect();
            let (count, list) = (points.len(), to_nullable_pointer(&points));
            let result = call!(record, buffer, NULL, NULL, $($argument,)* count, list, NULL, NULL);
            $s.check_result(&result, &[&$codes[..], RECORDING_ERRORS].concat())
        }
    };
}

impl Sequence {
    pub fn enqueue_buffer_command(&mut self) {
        let (s, null) = (self, std::ptr::null::<u8>());
        let (buffer, host, offset, size) =
            (s.pick_handle(Buffers), s.pick_host_pointer(), s.pick_size(4), s.pick_size(64));
        let (origin, region, row, slice) =
            (&s.pick_sizes([1, 1, 0]), &s.pick_sizes([2, 2, 1]), s.pick_size(0), s.pick_size(0));
        let (host_origin, host_row) =
            (&[s.pick_host_size(0), s.pick_host_size(0), 0], s.pick_host_size(0));
        match s.next_below(8) {
            0 => command!(s, HOST_ACCESS_ERRORS => clEnqueueReadBuffer(
                buffer, s.pick_blocking(), offset, size, host
            )),
            1 => command!(s, HOST_ACCESS_ERRORS => clEnqueueWriteBuffer(
                buffer, s.pick_blocking(), offset, size, host
            )),
            2 => command!(s, HOST_ACCESS_ERRORS => clEnqueueReadBufferRect(
                buffer, s.pick_blocking(), origin, host_origin, region, row, slice, host_row, 0, host
            )),
            3 => command!(s, HOST_ACCESS_ERRORS => clEnqueueWriteBufferRect(
                buffer, s.pick_blocking(), origin, host_origin, region, row, slice, host_row, 0, host
            )),
            4 => command!(s, COPY_ERRORS => clEnqueueCopyBuffer | clCommandCopyBufferKHR_t(
                buffer, s.pick_handle(Buffers), offset, s.pick_size(128), size
            )),
            5 => command!(s, COPY_ERRORS => clEnqueueCopyBufferRect | clCommandCopyBufferRectKHR_t(
                buffer, s.pick_handle(Buffers), origin, ORIGIN, region, row, slice, s.pick_size(0), 0
            )),
            6 => command!(s, VALUE_ERRORS => clEnqueueFillBuffer | clCommandFillBufferKHR_t(
                buffer, host, s.pick_size(4), offset, size
            )),
            _ => {
                let list = s.pick_biased((&raw const buffer).cast(), &[null]);
                command!(s, VALUE_ERRORS => clEnqueueMigrateMemObjects(
                    s.pick_biased(1, &[0]), list, s.pick_flags()
                ))
            }
        }
    }

    pub fn enqueue_image_command(&mut self) {
        let s = self;
        let (image, host) = (s.pick_handle(Images), s.pick_host_pointer());
        let (origin, region) = (&s.pick_sizes([2, 0, 0]), &s.pick_sizes([2, 1, 1]));
        let (row, slice) = (s.pick_host_size(0), s.pick_host_size(0));
        let (codes, copy_errors) =
            (VALUE_ERRORS, &[COPY_ERRORS, &[CL_IMAGE_FORMAT_MISMATCH]].concat());
        match s.next_below(6) {
            0 => command!(s, HOST_ACCESS_ERRORS => clEnqueueReadImage(
                image, s.pick_blocking(), origin, region, row, slice, host
            )),
            1 => command!(s, HOST_ACCESS_ERRORS => clEnqueueWriteImage(
                image, s.pick_blocking(), origin, region, row, slice, host
            )),
            2 => command!(s, copy_errors => clEnqueueCopyImage | clCommandCopyImageKHR_t(
                image, s.pick_handle(Images), origin, ORIGIN, region
            )),
            3 => command!(s, codes => clEnqueueCopyImageToBuffer | clCommandCopyImageToBufferKHR_t(
                image, s.pick_handle(Buffers), origin, region, s.pick_size(4)
            )),
            4 => command!(s, codes => clEnqueueCopyBufferToImage | clCommandCopyBufferToImageKHR_t(
                s.pick_handle(Buffers), image, s.pick_size(4), origin, region
            )),
            _ => command!(s, codes => clEnqueueFillImage | clCommandFillImageKHR_t(
                image, host, origin, region
            )),
        }
    }

    pub fn enqueue_svm_command(&mut self) {
        let s = self;
        let choices = [&[NULL], &s.shared[..]].concat();
        let (pointer, host, size) = (s.pick(&choices), s.pick_host_pointer(), s.pick_host_size(64));
        match s.next_below(5) {
            0 => {
                command!(s, COPY_ERRORS => clEnqueueSVMMemcpy(s.pick_blocking(), pointer, host, size))
            }
            1 => {
                command!(s, COPY_ERRORS => clEnqueueSVMMemcpy(s.pick_blocking(), host, pointer, size))
            }
            2 => command!(s, VALUE_ERRORS => clEnqueueSVMMemFill | clCommandSVMMemFillKHR_t(
                pointer, host, s.pick_size(4), size
            )),
            3 => command!(s, VALUE_ERRORS => clEnqueueSVMMap(
                s.pick_blocking(), s.next_below(6), pointer, s.pick_size(64)
            )),
            _ => command!(s, VALUE_ERRORS => clEnqueueSVMUnmap(pointer)),
        }
    }

    pub fn enqueue_map(&mut self) {
        let s = self;
        if !s.mapped.is_empty() && s.next_below(3) == 0 {
            let (object, address) = s.pick(&s.mapped.clone());
            let codes = &[CL_INVALID_VALUE, CL_INVALID_MEM_OBJECT];
            return command!(s, codes => clEnqueueUnmapMemObject(object, address));
        }
        let (queue, waits, kind) =
            (s.pick_handle(Queues), s.pick_wait_list(), s.pick(&[Buffers, Images]));
        let (object, blocking, flags) = (s.pick_handle(kind), s.pick_blocking(), s.next_below(6));
        let (count, list) = (waits.len(), to_nullable_pointer(&waits));
        macro_rules! map {
            ($function:ident $(, $argument:expr)*) => {
                create!($function, queue, object, blocking, flags, $($argument,)* count, list, NULL)
            };
        }
        let mapped = if kind == Buffers {
            map!(clEnqueueMapBuffer, s.pick_size(4), s.pick_size(64))
        } else {
            let (origin, region, mut pitch) =
                (&s.pick_sizes([2, 0, 0]), &s.pick_sizes([2, 1, 1]), 0usize);
            let (row, slice) = (&raw mut pitch, s.pick_biased(&raw mut pitch, &[null_mut()]));
            map!(clEnqueueMapImage, origin, region, row, slice)
        };
        s.check_result(&mapped, HOST_ACCESS_ERRORS);
        s.mapped.extend(mapped.map(|address| (object, address.addr())));
    }

    pub fn enqueue_launch(&mut self) {
        let s = self;
        let global = [s.pick_host_size(64), 1, 1];
        // Without its overflowing offset, a huge range would be valid and never complete.
        let offset = [if global[0] >= 1 << 63 { 1 << 63 } else { s.pick_size(4) }, 0, 0];
        let (local, axes) = (s.pick_sizes([4, 1, 1]), s.pick_biased(1, &[0, 3, 4]));
        let codes = &[
            CL_INVALID_KERNEL_ARGS,
            CL_INVALID_WORK_DIMENSION,
            CL_INVALID_GLOBAL_OFFSET,
            CL_INVALID_WORK_GROUP_SIZE,
            CL_INVALID_WORK_ITEM_SIZE,
            CL_OUT_OF_RESOURCES,
        ];
        command!(s, codes => clEnqueueNDRangeKernel | clCommandNDRangeKernelKHR_t(
            s.pick_handle(Kernels), axes, &offset, &global, &local
        ))
    }

    pub fn synchronize(&mut self) {
        let s = self;
        match s.next_below(8) {
            0 => command!(s, &[] => clEnqueueMarkerWithWaitList()),
            1 => command!(s, &[0; 0] =>
                clEnqueueBarrierWithWaitList | clCommandBarrierWithWaitListKHR_t()
            ),
            2 => {
                let result = call!(
                    get_extension!(clFinalizeCommandBufferKHR_t),
                    s.pick_handle(CommandBuffers)
                );
                s.check_result(&result, &[CL_INVALID_OPERATION])
            }
            3 | 4 => {
                let (queues, buffer) = ([s.pick_handle(Queues)], s.pick_handle(CommandBuffers));
                let (replay, waits) =
                    (get_extension!(clEnqueueCommandBufferKHR_t), s.pick_wait_list());
                let result = call!(
                    replay,
                    1,
                    queues.as_ptr(),
                    buffer,
                    waits.len(),
                    to_nullable_pointer(&waits),
                    NULL
                );
                s.check_result(&result, &[CL_INVALID_OPERATION])
            }
            5 if s.pick_blocking() => {
                let result = call!(
                    clWaitForEvents,
                    2,
                    [s.pick_handle(Events), s.pick_handle(Events)].as_ptr()
                );
                s.check_result(&result, &[CL_INVALID_CONTEXT])
            }
            _ => {
                let function = if s.pick_blocking() { clFinish } else { clFlush };
                let result = call!(function, s.pick_handle(Queues));
                s.check_result(&result, &[])
            }
        }
    }
}

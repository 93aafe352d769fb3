//! Buffers, images and samplers.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::ptr::null_mut;

use bytemuck::Pod;

use crate::object::define_object;
use crate::sys::{self, cl_image_format, cl_mem_flags};
use crate::{Context, Result, call_with_errcode};

define_object!(
    /// An image, or a buffer without its element type.
    Memory,
    clGetMemObjectInfo,
    clRetainMemObject,
    clReleaseMemObject
);
define_object!(Sampler, clGetSamplerInfo, clRetainSampler, clReleaseSampler);

/// A buffer whose offsets and lengths count elements of `T`.
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    memory: Memory,
    pub(crate) length: usize,
    element: PhantomData<T>,
}

impl<T> Deref for Buffer<T> {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.memory
    }
}

impl<T> Buffer<T> {
    #[track_caller]
    pub fn create_sub_buffer(&self, flags: cl_mem_flags, range: Range<usize>) -> Result<Self> {
        let region = [range.start, range.len()].map(|count| count * size_of::<T>());
        let kind = sys::CL_BUFFER_CREATE_TYPE_REGION;
        // SAFETY: `region` is laid out as a `cl_buffer_region`.
        let handle = call_with_errcode(|status| unsafe {
            sys::clCreateSubBuffer(self.memory.0, flags, kind, region.as_ptr().cast(), status)
        })?;
        Ok(Self { memory: Memory(handle), length: range.len(), element: PhantomData })
    }
}

/// The type and size of an image.
#[derive(Clone, Copy, Debug)]
pub struct ImageShape {
    pub kind: sys::cl_mem_object_type,
    /// The whole image as a region: an array's length follows its last dimension, and the others
    /// are 1.
    pub region: [usize; 3],
}

impl ImageShape {
    pub fn new_2d(width: usize, height: usize) -> Self {
        Self { kind: sys::CL_MEM_OBJECT_IMAGE2D, region: [width, height, 1] }
    }

    pub fn to_descriptor(self) -> sys::cl_image_desc {
        let [width, height, depth] = self.region;
        let is_row_array = self.kind == sys::CL_MEM_OBJECT_IMAGE1D_ARRAY;
        sys::cl_image_desc {
            image_type: self.kind,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: if is_row_array { height } else { depth },
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        }
    }
}

impl Context {
    /// A buffer of `length` elements with undefined contents.
    #[track_caller]
    pub fn create_buffer<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        // SAFETY: there is no host pointer.
        unsafe { self.create_buffer_with(sys::CL_MEM_READ_WRITE, length, null_mut()) }
    }

    #[track_caller]
    pub fn create_buffer_from<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let flags = sys::CL_MEM_READ_WRITE | sys::CL_MEM_COPY_HOST_PTR;
        // SAFETY: the values are only read, during the call.
        unsafe { self.create_buffer_with(flags, values.len(), values.as_ptr().cast_mut()) }
    }

    /// # Safety
    /// `host` is null, or has `length` elements for as long as `flags` require.
    #[track_caller]
    pub unsafe fn create_buffer_with<T: Pod>(
        &self,
        flags: cl_mem_flags,
        length: usize,
        host: *mut T,
    ) -> Result<Buffer<T>> {
        let size = length * size_of::<T>();
        // SAFETY: the caller guarantees that `host` is valid.
        let handle = call_with_errcode(|status| unsafe {
            sys::clCreateBuffer(self.0, flags, size, host.cast::<c_void>(), status)
        })?;
        Ok(Buffer { memory: Memory(handle), length, element: PhantomData })
    }

    /// An image with undefined contents, in the format `(channel order, channel type)`.
    #[track_caller]
    pub fn create_image(
        &self,
        flags: cl_mem_flags,
        (order, channel): (u32, u32),
        shape: ImageShape,
    ) -> Result<Memory> {
        let format =
            cl_image_format { image_channel_order: order, image_channel_data_type: channel };
        // SAFETY: there is no host pointer.
        call_with_errcode(|status| unsafe {
            sys::clCreateImage(self.0, flags, &format, &shape.to_descriptor(), null_mut(), status)
        })
        .map(Memory)
    }

    #[track_caller]
    pub fn create_sampler(
        &self,
        normalized: bool,
        addressing: u32,
        filter: u32,
    ) -> Result<Sampler> {
        // SAFETY: the context is live.
        call_with_errcode(|status| unsafe {
            sys::clCreateSampler(self.0, normalized.into(), addressing, filter, status)
        })
        .map(Sampler)
    }
}

impl Memory {
    /// A `clGetImageInfo` property that is a `size_t`.
    #[track_caller]
    pub fn get_image_info(&self, name: u32) -> Result<usize> {
        // SAFETY: `query_info` passes a buffer of `size` bytes.
        let values = crate::query_info(|size, value, ret| unsafe {
            sys::clGetImageInfo(self.0, name, size, value, ret)
        })?;
        Ok(values[0])
    }
}

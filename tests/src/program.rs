//! Programs, kernels and kernel arguments.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use bytemuck::Pod;

use crate::object::{decode_c_string, define_object};
use crate::{Buffer, Context, Device, Error, Memory, Object, Result, Sampler};
use crate::{call_with_errcode, check_status, query_info, sys};

define_object!(Program, clGetProgramInfo, clRetainProgram, clReleaseProgram);
define_object!(Kernel, clGetKernelInfo, clRetainKernel, clReleaseKernel);

fn to_c_string(text: &str) -> CString {
    CString::new(text).expect("the string contains a NUL byte")
}

impl Context {
    /// A program that is not built yet.
    #[track_caller]
    pub fn create_program(&self, source: impl AsRef<[u8]>) -> Result<Program> {
        let source = source.as_ref();
        // A length of zero means that the string is terminated.
        let start = if source.is_empty() { c"".as_ptr() } else { source.as_ptr().cast() };
        // SAFETY: there is one string, of that length.
        call_with_errcode(|status| unsafe {
            sys::clCreateProgramWithSource(self.0, 1, &start, &source.len(), status)
        })
        .map(Program)
    }

    #[track_caller]
    pub fn create_program_from_il(&self, module: &[u8]) -> Result<Program> {
        // SAFETY: the module has that length.
        call_with_errcode(|status| unsafe {
            sys::clCreateProgramWithIL(self.0, module.as_ptr().cast(), module.len(), status)
        })
        .map(Program)
    }

    #[track_caller]
    pub fn create_program_from_binary(&self, device: Device, binary: &[u8]) -> Result<Program> {
        let (start, size) = (binary.as_ptr(), binary.len());
        // SAFETY: there is one device and one binary, of that size.
        call_with_errcode(|status| unsafe {
            sys::clCreateProgramWithBinary(self.0, 1, &device.0, &size, &start, null_mut(), status)
        })
        .map(Program)
    }

    /// A program built from source. The error of a failed build holds the log.
    #[track_caller]
    pub fn build_program(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Program> {
        let program = self.create_program(source)?;
        program.build(options)?;
        Ok(program)
    }
}

impl Program {
    #[track_caller]
    pub fn build(&self, options: &str) -> Result {
        let options = to_c_string(options);
        // SAFETY: the options are a C string, and there is no callback.
        match unsafe { sys::clBuildProgram(self.0, 0, null(), options.as_ptr(), None, null_mut()) }
        {
            sys::CL_SUCCESS => Ok(()),
            code => Err(Error::new(code, self.get_build_log()?)),
        }
    }

    /// The build log for the first device.
    pub fn get_build_log(&self) -> Result<String> {
        let device = self.get_info_list::<usize>(sys::CL_PROGRAM_DEVICES)?[0] as sys::cl_device_id;
        // SAFETY: `query_info` passes a buffer of `size` bytes.
        let log = query_info(|size, value, ret| unsafe {
            sys::clGetProgramBuildInfo(self.0, device, sys::CL_PROGRAM_BUILD_LOG, size, value, ret)
        })?;
        Ok(decode_c_string(&log))
    }

    /// A binary for each device.
    pub fn get_binaries(&self) -> Result<Vec<Vec<u8>>> {
        let sizes = self.get_info_list::<usize>(sys::CL_PROGRAM_BINARY_SIZES)?;
        let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0; size]).collect();
        let mut starts: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        let (size, value) = (size_of_val(&starts[..]), starts.as_mut_ptr().cast());
        // SAFETY: each pointer has the capacity that the driver reported.
        check_status(unsafe {
            sys::clGetProgramInfo(self.0, sys::CL_PROGRAM_BINARIES, size, value, null_mut())
        })?;
        Ok(binaries)
    }

    #[track_caller]
    pub fn create_kernel(&self, name: &str) -> Result<Kernel> {
        let name = to_c_string(name);
        // SAFETY: the name is a C string.
        call_with_errcode(|status| unsafe { sys::clCreateKernel(self.0, name.as_ptr(), status) })
            .map(Kernel)
    }
}

impl Kernel {
    #[track_caller]
    pub fn set_argument(&self, index: u32, argument: &dyn Argument) -> Result {
        let (size, value) = argument.size_and_value();
        // SAFETY: an `Argument` points to that many bytes, or is null.
        check_status(unsafe { sys::clSetKernelArg(self.0, index, size, value.cast()) })
    }

    /// Sets the first arguments, in order.
    #[track_caller]
    pub fn set_arguments(&self, arguments: &[&dyn Argument]) -> Result {
        for (index, argument) in (0..).zip(arguments) {
            self.set_argument(index, *argument)?;
        }
        Ok(())
    }
}

/// What `clSetKernelArg` takes: a number, an array or `Vec` of numbers (for vectors and structs), a
/// memory object, a sampler or [`Local`].
///
/// # Safety
/// The pointer is null, or points to that many bytes for as long as `self` is borrowed.
pub unsafe trait Argument {
    fn size_and_value(&self) -> (usize, *const u8);
}

/// A size in bytes with no value: local memory, or with the size of a handle a null buffer.
pub struct Local(pub usize);

macro_rules! arguments {
    ($(impl$(<$($generic:ident),*>)? for $type:ty: |$this:ident| $parts:expr;)*) => {$(
        // SAFETY: each pointer below is null or made from a reference with its size.
        unsafe impl$(<$($generic: Pod),*>)? Argument for $type {
            fn size_and_value(&self) -> (usize, *const u8) {
                let $this = self;
                $parts
            }
        }
    )*};
    ($($number:ty),*) => { arguments!($(impl for $number: |number| to_raw_bytes(number);)*); };
}

fn to_raw_bytes<T: ?Sized>(value: &T) -> (usize, *const u8) {
    (size_of_val(value), std::ptr::from_ref(value).cast())
}

arguments!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);
arguments! {
    impl for Local: |local| (local.0, null());
    impl for Memory: |memory| to_raw_bytes(&memory.0);
    impl for Sampler: |sampler| to_raw_bytes(&sampler.0);
    impl<T> for Buffer<T>: |buffer| to_raw_bytes(&buffer.0);
    impl<T> for Vec<T>: |values| to_raw_bytes(&values[..]);
}

// SAFETY: the pointer is made from a reference with its size.
unsafe impl<T: Pod, const N: usize> Argument for [T; N] {
    fn size_and_value(&self) -> (usize, *const u8) {
        to_raw_bytes(self)
    }
}

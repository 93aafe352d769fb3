//! The output parameters of a `clGet*Info` query.

use super::error::{Result, ensure, error};
use super::{FromC, Out};
use opencl_sys::{CL_NAME_VERSION_MAX_NAME_SIZE, cl_bool, cl_name_version, cl_uint, cl_version};
use std::ffi::c_void;

/// `param_value_size`, `param_value` and `param_value_size_ret`.
pub struct InfoWriter {
    capacity: usize,
    output: *mut u8,
    size_ret: Out<usize>,
}

impl FromC for InfoWriter {
    type C = (usize, *mut c_void, *mut usize);

    unsafe fn from_c((capacity, output, size_ret): Self::C, _: &'static str) -> Result<Self> {
        // SAFETY: guaranteed by the caller.
        let size_ret = unsafe { Out::from_c(size_ret, "param_value_size_ret")? };
        Ok(InfoWriter { capacity, output: output.cast(), size_ret })
    }
}

impl InfoWriter {
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn has_output(&self) -> bool {
        !self.output.is_null() || !self.size_ret.is_null()
    }

    /// Callers spell out `T`, as the specification's tables do.
    pub fn write_value<T: Copy>(self, value: T) -> Result<()> {
        self.write_slice(&[value])
    }

    pub fn write_bool(self, value: bool) -> Result<()> {
        self.write_value::<cl_bool>(value.into())
    }

    pub fn write_string(self, text: impl AsRef<[u8]>) -> Result<()> {
        self.write_slice::<u8>(&[text.as_ref(), b"\0"].concat())
    }

    pub fn write_slice<T: Copy>(self, values: &[T]) -> Result<()> {
        if let Some(output) = self.reserve_output::<T>(values.len())? {
            // SAFETY: `output` has the capacity, and is application memory, disjoint from `values`.
            unsafe { output.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        }
        Ok(())
    }

    /// Reports the size of `count` values, and returns `param_value` unless it is null.
    pub fn reserve_output<T>(self, count: usize) -> Result<Option<*mut T>> {
        let size = count * size_of::<T>();
        ensure!(
            self.output.is_null() || self.capacity >= size,
            CL_INVALID_VALUE,
            "param_value_size is {}, but the result requires {size} bytes",
            self.capacity
        );
        self.size_ret.write(size);
        Ok((!self.output.is_null()).then_some(self.output.cast()))
    }

    /// Writes the names as one space-separated string.
    pub fn write_names(self, items: &[(&str, cl_version)]) -> Result<()> {
        self.write_string(items.iter().map(|item| item.0).collect::<Vec<_>>().join(" "))
    }

    pub fn write_name_versions(self, items: &[(&str, cl_version)]) -> Result<()> {
        let to_c = |&(text, version): &(&str, cl_version)| {
            let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
            name[..text.len()].copy_from_slice(text.as_bytes());
            cl_name_version { version, name }
        };
        self.write_slice(&items.iter().map(to_c).collect::<Vec<_>>())
    }

    pub fn reject_query(self, param_name: cl_uint) -> Result<()> {
        Err(error!(CL_INVALID_VALUE, "param_name {param_name:#x} is not a supported query"))
    }
}

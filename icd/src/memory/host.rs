//! Application memory that a command reads or writes.

use crate::ffi::*;
use std::marker::PhantomData;
use vulcl::HostPtr;

/// A non-null pointer parameter. `P` is its C type.
pub struct HostPointer<P> {
    pointer: HostPtr,
    name: &'static str,
    c_type: PhantomData<P>,
}

macro_rules! impl_from_c {
    ($($pointer:ty),*) => {$(
        impl FromC for HostPointer<$pointer> {
            type C = $pointer;

            unsafe fn from_c(pointer: $pointer, name: &'static str) -> Result<Self> {
                ensure!(!pointer.is_null(), CL_INVALID_VALUE, "{name} is NULL");
                // SAFETY: OpenCL requires the same of the application until the command completes.
                let pointer = unsafe { HostPtr::new(pointer.cast()) };
                Ok(HostPointer { pointer, name, c_type: PhantomData })
            }
        }
    )*};
}

impl_from_c!(*const c_void, *mut c_void);

pub type HostSource = HostPointer<*const c_void>;
pub type HostDestination = HostPointer<*mut c_void>;

impl<P> HostPointer<P> {
    pub fn address(&self) -> u64 {
        self.pointer.as_ptr().addr() as u64
    }

    /// Checks that a command can access `size` bytes at the pointer.
    pub fn to_memory(&self, size: u64) -> Result<vulcl::LinearMemory> {
        let (name, address) = (self.name, self.address());
        let fits = fits_in_address_space(address, size);
        ensure!(
            fits,
            CL_INVALID_VALUE,
            "{name} {address:#x} plus {size} bytes overflows the address space"
        );
        Ok(vulcl::LinearMemory::Host(self.pointer))
    }
}

//! Contexts. The module of each object type adds its own constructors.

use std::ptr::{null, null_mut};

use crate::object::define_object;
use crate::{Device, Object, Result, call_with_errcode, sys};

define_object!(Context, clGetContextInfo, clRetainContext, clReleaseContext);

impl Context {
    #[track_caller]
    pub fn new(devices: &[Device]) -> Result<Self> {
        let devices: Vec<_> = devices.iter().map(Device::raw).collect();
        let count = devices.len() as u32;
        // SAFETY: the list has `count` devices.
        call_with_errcode(|status| unsafe {
            sys::clCreateContext(null(), count, devices.as_ptr(), None, null_mut(), status)
        })
        .map(Self)
    }
}

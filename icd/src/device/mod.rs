//! Device enumeration and timers.

mod extensions;
mod info;
mod vendor_info;

pub use extensions::get_platform_extensions;
pub use info::clGetDeviceInfo;

use crate::ffi::*;
use crate::platform::{Platform, write_handles};
use once_cell::sync::Lazy;
use opencl_sys::*;
use vulcl::DeviceKind;

pub struct Device(pub &'static vulcl::Device);

impl_object!(Device, "device", CL_INVALID_DEVICE);

static DEVICES: Lazy<Vec<Ref<Device>>> =
    Lazy::new(|| vulcl::devices().iter().map(|device| Ref::new(Device(device))).collect());

pub fn get_handle(device: &vulcl::Device) -> Handle {
    DEVICES[device.index()].handle()
}

pub fn get_handles(devices: &[&vulcl::Device]) -> Vec<Handle> {
    devices.iter().map(|device| get_handle(device)).collect()
}

/// Resolves a `device` parameter, which must be one of `allowed`.
pub fn resolve_device(
    handle: Handle,
    allowed: &[&vulcl::Device],
) -> Result<&'static vulcl::Device> {
    let device = Ref::<Device>::from_handle(handle, "device")?.0;
    let name = &device.properties().name;
    ensure!(
        allowed.contains(&device),
        CL_INVALID_DEVICE,
        "device '{name}' is not associated with the context or program"
    );
    Ok(device)
}

/// Resolves `handles`, which must be among `allowed`. An empty list selects all of `allowed`.
pub fn resolve_devices(
    handles: &[Handle],
    allowed: &[&'static vulcl::Device],
) -> Result<Vec<&'static vulcl::Device>> {
    if handles.is_empty() {
        return Ok(allowed.to_vec());
    }
    handles.iter().map(|&handle| resolve_device(handle, allowed)).collect()
}

fn get_device_type(device: &vulcl::Device) -> cl_device_type {
    match device.properties().kind {
        DeviceKind::Cpu if !vulcl::settings::get().report_gpu => CL_DEVICE_TYPE_CPU,
        _ => CL_DEVICE_TYPE_GPU,
    }
}

/// Returns at least one device. The default device is the one with index 0.
pub fn find_devices_by_type(device_type: cl_device_type) -> Result<Vec<&'static vulcl::Device>> {
    const KNOWN: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
    // Some applications pass `CL_DEVICE_TYPE_ALL` through an `int`.
    let device_type =
        if device_type == cl_device_type::MAX { CL_DEVICE_TYPE_ALL } else { device_type };
    ensure!(
        device_type == CL_DEVICE_TYPE_ALL || device_type != 0 && device_type & !KNOWN == 0,
        CL_INVALID_DEVICE_TYPE,
        "device_type {device_type:#x} is invalid"
    );
    let matches = |device: &&vulcl::Device| {
        device_type & get_device_type(device) != 0
            || device_type & CL_DEVICE_TYPE_DEFAULT != 0 && device.index() == 0
    };
    let devices: Vec<_> = vulcl::devices().iter().filter(matches).collect();
    ensure!(
        !devices.is_empty(),
        CL_DEVICE_NOT_FOUND,
        "no device matches device_type {device_type:#x}"
    );
    Ok(devices)
}

#[apply(entry)]
fn clGetDeviceIDs(
    _platform: Option<Ref<Platform>>,
    device_type: cl_device_type,
    num_entries: cl_uint,
    array: *mut Handle,
    count: Out<cl_uint>,
) -> Result<()> {
    // SAFETY: the array is null or has the stated capacity.
    unsafe {
        write_handles(
            || Ok(get_handles(&find_devices_by_type(device_type)?)),
            (num_entries, array),
            count,
        )
    }
}

#[apply(entry)]
fn clRetainDevice(_device: Ref<Device>) -> Result<()> {
    Ok(())
}

#[apply(entry)]
fn clReleaseDevice(_device: Ref<Device>) -> Result<()> {
    Ok(())
}

#[apply(entry)]
fn clGetDeviceAndHostTimer(
    _device: Ref<Device>,
    device_timestamp: Out<cl_ulong>,
    host_timestamp: Out<cl_ulong>,
) -> Result<()> {
    device_timestamp.check_non_null()?;
    host_timestamp.check_non_null()?;
    let now = vulcl::now();
    device_timestamp.write(now);
    host_timestamp.write(now);
    Ok(())
}

#[apply(entry)]
fn clGetHostTimer(_device: Ref<Device>, host_timestamp: Out<cl_ulong>) -> Result<()> {
    host_timestamp.check_non_null()?;
    host_timestamp.write(vulcl::now());
    Ok(())
}

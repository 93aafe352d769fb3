//! Contexts.

use crate::device::{self, Device};
use crate::ffi::*;
use crate::interop::gl;
use crate::platform::PLATFORM;
use crate::svm::SvmAllocations;
use opencl_sys::*;
use std::ffi::{CString, c_char};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};
use vulcl::interop::{GlAliasCache, GlShareGroup};

pub struct Context {
    pub svm_allocations: SvmAllocations,
    pub gl_share_group: Option<Arc<GlShareGroup>>,
    pub gl_alias_cache: Arc<GlAliasCache>,
    /// Whether it has ever had a memory object that must be acquired.
    pub has_shared_objects: AtomicBool,
    pub runtime: Arc<vulcl::Context>,
    properties: PropertyList<cl_context_properties>,
}

impl_object!(Context, "context", CL_INVALID_CONTEXT);
impl_retain_release!(Context, clRetainContext, clReleaseContext);

type NotifyCallback =
    Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

impl Context {
    pub fn devices(&self) -> &[&'static vulcl::Device] {
        self.runtime.devices()
    }

    pub fn has_device_with(&self, predicate: impl Fn(&vulcl::Properties) -> bool) -> bool {
        self.devices().iter().any(|device| predicate(device.properties()))
    }

    pub fn check_has_images(&self) -> Result<()> {
        let has_images = self.has_device_with(|device| device.images.is_some());
        ensure!(
            has_images,
            CL_INVALID_OPERATION,
            "CL_DEVICE_IMAGE_SUPPORT is CL_FALSE for every device in context"
        );
        Ok(())
    }

    pub fn check_allocation_size(&self, size: u64) -> Result<()> {
        ensure!(
            size > 0 && self.has_device_with(|device| size <= device.max_allocation_bytes),
            CL_INVALID_BUFFER_SIZE,
            "size {size} is 0 or exceeds CL_DEVICE_MAX_MEM_ALLOC_SIZE"
        );
        Ok(())
    }

    /// Checks that `other`, the context of the parameter `name`, is this context.
    pub fn check_same_context(&self, other: &Context, name: &str) -> Result<()> {
        ensure!(
            std::ptr::eq(self, other),
            CL_INVALID_CONTEXT,
            "{name} belongs to a different context"
        );
        Ok(())
    }
}

/// Validates `properties`, and opens the OpenGL share group that it names. `invalid_property` is
/// the error for an invalid name.
pub fn parse_context_properties(
    properties: &PropertyList<cl_context_properties>,
    invalid_property: ErrorCode,
) -> Result<Option<Arc<GlShareGroup>>> {
    let core_names = [CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC];
    properties.check_names(&[&core_names[..], &gl::PROPERTY_NAMES].concat(), invalid_property)?;
    let [platform, user_sync] = properties.get_values(core_names);
    ensure!(
        platform.is_none_or(|platform| platform as usize == PLATFORM.handle().addr()),
        CL_INVALID_PLATFORM,
        "CL_CONTEXT_PLATFORM {:#x} is not the vulcl platform",
        platform.unwrap_or(0)
    );
    ensure!(
        matches!(user_sync, None | Some(0 | 1)),
        CL_INVALID_PROPERTY,
        "CL_CONTEXT_INTEROP_USER_SYNC is {}, expected CL_TRUE or CL_FALSE",
        user_sync.unwrap_or(0)
    );
    let gl_values = properties.get_values(gl::PROPERTY_NAMES);
    ensure!(
        user_sync.is_none() || gl_values.iter().all(Option::is_none),
        CL_INVALID_PROPERTY,
        "properties has both CL_CONTEXT_INTEROP_USER_SYNC and an OpenGL property"
    );
    gl::open_share_group(gl_values)
}

fn create_context(
    properties: PropertyList<cl_context_properties>,
    (pfn_notify, user_data): (NotifyCallback, UserData),
    devices: impl FnOnce() -> Result<Vec<&'static vulcl::Device>>,
) -> Result<Ref<Context>> {
    static FORK_HANDLER: Once = Once::new();
    let gl_share_group = parse_context_properties(&properties, error_code!(CL_INVALID_PROPERTY))?;
    user_data.check_has_callback(pfn_notify.is_some())?;
    let devices = devices()?;
    let runtime = vulcl::Context::new(&devices)?;
    if let Some(pfn_notify) = pfn_notify {
        runtime.set_error_callback(Arc::new(move |text| {
            let text = CString::new(text).unwrap_or_default();
            // SAFETY: the application registered the callback for these arguments.
            unsafe { pfn_notify(text.as_ptr(), std::ptr::null(), 0, user_data.as_ptr()) }
        }));
    }
    FORK_HANDLER.call_once(register_fork_handler);
    Ok(Ref::new(Context {
        svm_allocations: SvmAllocations::default(),
        gl_share_group,
        gl_alias_cache: Arc::default(),
        has_shared_objects: false.into(),
        runtime,
        properties,
    }))
}

#[apply(entry)]
fn clCreateContext(
    properties: PropertyList<cl_context_properties>,
    devices: List<Handle>,
    pfn_notify: NotifyCallback,
    user_data: UserData,
) -> Result<Ref<Context>> {
    create_context(properties, (pfn_notify, user_data), || {
        let mut distinct = Vec::new();
        for device in devices.to_objects::<Device>()? {
            let device = device.0;
            if !distinct.contains(&device) {
                distinct.push(device);
            }
        }
        Ok(distinct)
    })
}

#[apply(entry)]
fn clCreateContextFromType(
    properties: PropertyList<cl_context_properties>,
    device_type: cl_device_type,
    pfn_notify: NotifyCallback,
    user_data: UserData,
) -> Result<Ref<Context>> {
    create_context(properties, (pfn_notify, user_data), || {
        device::find_devices_by_type(device_type)
    })
}

#[apply(entry)]
fn clGetContextInfo(context: Ref<Context>, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    match param_name {
        CL_CONTEXT_REFERENCE_COUNT => info.write_value::<cl_uint>(context.reference_count()),
        CL_CONTEXT_NUM_DEVICES => info.write_value::<cl_uint>(context.devices().len() as cl_uint),
        CL_CONTEXT_DEVICES => {
            info.write_slice::<cl_device_id>(&device::get_handles(context.devices()))
        }
        CL_CONTEXT_PROPERTIES => {
            info.write_slice::<cl_context_properties>(context.properties.as_slice())
        }
        _ => info.reject_query(param_name),
    }
}

#[apply(entry)]
fn clSetContextDestructorCallback(
    context: Ref<Context>,
    pfn_notify: ObjectCallback,
    user_data: UserData,
) -> Result<()> {
    context.runtime.add_destructor_callback(bind_destructor_callback(
        context.handle(),
        pfn_notify,
        user_data,
    )?);
    Ok(())
}

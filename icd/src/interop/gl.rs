//! `cl_khr_gl_sharing` and `cl_khr_gl_event`.

use super::{SharedOrigin, SharedState, Transition};
use crate::context::{Context, parse_context_properties};
use crate::event::Event;
use crate::ffi::*;
use crate::memory::{Memory, MemoryFlags, Storage};
use crate::queue::{EventParameters, Queue};
use crate::{device, image};
use opencl_sys::*;
use std::sync::Arc;
use vulcl::compiler::ir::ImageDim;
use vulcl::interop::{GlDisplay, GlError, GlObject, GlShareGroup, GlSource, get_gl_image_dim};

impl From<GlError> for Error {
    fn from(error: GlError) -> Error {
        let code = match error {
            GlError::InvalidShareGroup(_) => error_code!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR),
            GlError::InvalidObject(_) => error_code!(CL_INVALID_GL_OBJECT),
            GlError::InvalidMipLevel(_) => error_code!(CL_INVALID_MIP_LEVEL),
            GlError::UnsupportedFormat(_) => error_code!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
            GlError::Multisampled(_) => error_code!(CL_INVALID_OPERATION),
            GlError::Runtime(error) => return error.into(),
        };
        Error::new(code, format_args!("{error}"))
    }
}

/// The context properties of this extension.
pub const PROPERTY_NAMES: [cl_context_properties; 5] = [
    CL_GL_CONTEXT_KHR,
    CL_EGL_DISPLAY_KHR,
    CL_GLX_DISPLAY_KHR,
    CL_WGL_HDC_KHR,
    CL_CGL_SHAREGROUP_KHR,
];

/// Opens the share group that the values of [`PROPERTY_NAMES`] specify, if any.
pub fn open_share_group(
    values: [Option<cl_context_properties>; 5],
) -> Result<Option<Arc<GlShareGroup>>> {
    let (context, display) = match values.map(|value| value.unwrap_or(0) as usize) {
        [0, _, _, _, 0] => return Ok(None),
        [context, 0, 0, 0, 0] => {
            return Err(error!(
                CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                "CL_GL_CONTEXT_KHR is {context:#x}, but properties has no display"
            ));
        }
        [context, display, 0, 0, 0] => (context, GlDisplay::Egl(display)),
        [context, 0, display, 0, 0] => (context, GlDisplay::Glx(display)),
        _ => {
            return Err(error!(
                CL_INVALID_OPERATION,
                "properties must have exactly one of CL_EGL_DISPLAY_KHR and CL_GLX_DISPLAY_KHR, \
                 and no WGL or CGL handle"
            ));
        }
    };
    // SAFETY: OpenCL requires the application to pass an open display.
    Ok(Some(unsafe { GlShareGroup::new(display, context)? }))
}

impl Context {
    fn get_gl_share_group(&self) -> Result<&Arc<GlShareGroup>> {
        self.gl_share_group.as_ref().ok_or_else(|| {
            error!(CL_INVALID_CONTEXT, "context was created without CL_GL_CONTEXT_KHR")
        })
    }
}

/// A device that supports sharing can share with any context. Those that share its memory come first.
#[apply(entry)]
fn clGetGLContextInfoKHR(
    properties: PropertyList<cl_context_properties>,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    let count = match param_name {
        CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR => 1,
        CL_DEVICES_FOR_GL_CONTEXT_KHR => usize::MAX,
        _ => return info.reject_query(param_name),
    };
    let group = parse_context_properties(&properties, error_code!(CL_INVALID_VALUE))?;
    let group = group.ok_or_else(|| {
        error!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "properties lacks CL_GL_CONTEXT_KHR")
    })?;
    let mut devices = Vec::from_iter(vulcl::devices());
    devices.sort_by_key(|device| !group.can_import_memory_of(device));
    devices.truncate(count);
    info.write_slice::<cl_device_id>(&device::get_handles(&devices))
}

fn create_from_gl(
    context: Ref<Context>,
    flags: cl_mem_flags,
    source: GlSource,
) -> Result<Ref<Memory>> {
    let group = context.get_gl_share_group()?;
    ensure!(
        matches!(flags, 0 | CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY),
        CL_INVALID_VALUE,
        "flags is {flags:#x}, expected CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY or CL_MEM_READ_ONLY"
    );
    if !matches!(source, GlSource::Buffer(_)) {
        context.check_has_images()?;
    }
    let object = GlObject::new(&context.runtime, group, &context.gl_alias_cache, source)?;
    let (storage, mut flags) = (Storage::from(object.storage.clone()), MemoryFlags(flags));
    if let Storage::Image(image, _) = &storage
        && let Err(error) = image::check_any_device_supports(&context, image.shape(), flags)
    {
        // OpenCL guarantees a mapping for sRGB, which kernels can only read.
        ensure!(flags.0 != CL_MEM_WRITE_ONLY, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{error}");
        flags = MemoryFlags(CL_MEM_READ_ONLY);
    }
    if flags.0 != CL_MEM_READ_ONLY {
        object.mark_writable();
    }
    let state = SharedState::new(SharedOrigin::Gl(object));
    Ok(Ref::new(Memory::new_shared(context, flags, storage, state)))
}

/// `is_allowed` restricts the image type, for the entry points of OpenCL 1.1.
fn create_from_texture(
    context: Ref<Context>,
    flags: cl_mem_flags,
    (target, level, name): (cl_GLenum, cl_GLint, cl_GLuint),
    is_allowed: fn(ImageDim) -> bool,
) -> Result<Ref<Memory>> {
    context.get_gl_share_group()?;
    let is_valid = get_gl_image_dim(target).is_some_and(is_allowed);
    ensure!(is_valid, CL_INVALID_VALUE, "texture_target {target:#x} is invalid");
    create_from_gl(context, flags, GlSource::Texture { name, target, level })
}

#[apply(entry)]
fn clCreateFromGLBuffer(
    context: Ref<Context>,
    flags: cl_mem_flags,
    bufobj: cl_GLuint,
) -> Result<Ref<Memory>> {
    create_from_gl(context, flags, GlSource::Buffer(bufobj))
}

#[apply(entry)]
fn clCreateFromGLRenderbuffer(
    context: Ref<Context>,
    flags: cl_mem_flags,
    renderbuffer: cl_GLuint,
) -> Result<Ref<Memory>> {
    create_from_gl(context, flags, GlSource::Renderbuffer(renderbuffer))
}

#[apply(entry)]
fn clCreateFromGLTexture(
    context: Ref<Context>,
    flags: cl_mem_flags,
    target: cl_GLenum,
    miplevel: cl_GLint,
    texture: cl_GLuint,
) -> Result<Ref<Memory>> {
    create_from_texture(context, flags, (target, miplevel, texture), |_| true)
}

#[apply(entry)]
fn clCreateFromGLTexture2D(
    context: Ref<Context>,
    flags: cl_mem_flags,
    target: cl_GLenum,
    miplevel: cl_GLint,
    texture: cl_GLuint,
) -> Result<Ref<Memory>> {
    create_from_texture(context, flags, (target, miplevel, texture), |dim| dim == ImageDim::D2)
}

#[apply(entry)]
fn clCreateFromGLTexture3D(
    context: Ref<Context>,
    flags: cl_mem_flags,
    target: cl_GLenum,
    miplevel: cl_GLint,
    texture: cl_GLuint,
) -> Result<Ref<Memory>> {
    create_from_texture(context, flags, (target, miplevel, texture), |dim| dim == ImageDim::D3)
}

fn get_gl_object(memory: &Ref<Memory>) -> Result<&Arc<GlObject>> {
    match memory.shared.as_deref() {
        Some(SharedState { origin: SharedOrigin::Gl(object), .. }) => Ok(object),
        _ => Err(error!(
            CL_INVALID_GL_OBJECT,
            "memory object {:?} was not created from an OpenGL object",
            memory.handle()
        )),
    }
}

#[apply(entry)]
fn clGetGLObjectInfo(
    memobj: Ref<Memory>,
    gl_object_type: Out<cl_gl_object_type>,
    gl_object_name: Out<cl_GLuint>,
) -> Result<()> {
    let source = get_gl_object(&memobj)?.source;
    gl_object_type.write(match source {
        GlSource::Buffer(_) => CL_GL_OBJECT_BUFFER,
        GlSource::Renderbuffer(_) => CL_GL_OBJECT_RENDERBUFFER,
        GlSource::Texture { .. } => match memobj.as_image()?.shape().dim {
            ImageDim::Buffer => CL_GL_OBJECT_TEXTURE_BUFFER,
            ImageDim::D1 => CL_GL_OBJECT_TEXTURE1D,
            ImageDim::D1Array => CL_GL_OBJECT_TEXTURE1D_ARRAY,
            ImageDim::D2 => CL_GL_OBJECT_TEXTURE2D,
            ImageDim::D2Array => CL_GL_OBJECT_TEXTURE2D_ARRAY,
            ImageDim::D3 => CL_GL_OBJECT_TEXTURE3D,
        },
    });
    gl_object_name.write(source.name());
    Ok(())
}

#[apply(entry)]
fn clGetGLTextureInfo(memobj: Ref<Memory>, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let source = get_gl_object(&memobj)?.source;
    let GlSource::Texture { target, level, .. } = source else {
        return Err(error!(
            CL_INVALID_GL_OBJECT,
            "memobj was created from {source:?}, not a texture"
        ));
    };
    ensure!(
        info.has_output(),
        CL_INVALID_VALUE,
        "param_value and param_value_size_ret are both NULL"
    );
    match param_name {
        CL_GL_TEXTURE_TARGET => info.write_value::<cl_GLenum>(target),
        CL_GL_MIPMAP_LEVEL => info.write_value::<cl_GLint>(level),
        _ => info.reject_query(param_name),
    }
}

fn enqueue_transition(
    queue: Ref<Queue>,
    mem_objects: List<Handle>,
    events: EventParameters,
    transition: Transition,
) -> Result<()> {
    let memories = mem_objects.to_optional_objects::<Memory>()?;
    let group = queue.context.get_gl_share_group()?.clone();
    let (mut states, mut objects) = (Vec::new(), Vec::new());
    for memory in &memories {
        objects.push(get_gl_object(memory)?.clone());
        queue.context.check_same_context(&memory.context, "an object in mem_objects")?;
        states.extend(memory.shared.clone());
    }
    let command_type = match transition {
        Transition::Acquire => CL_COMMAND_ACQUIRE_GL_OBJECTS,
        Transition::Release => CL_COMMAND_RELEASE_GL_OBJECTS,
    };
    queue.enqueue_with(command_type, events, |queue, wait_list| {
        transition.apply(&states, || {
            Ok(match transition {
                Transition::Acquire => {
                    GlObject::enqueue_acquire(queue, &group, objects, wait_list)?
                }
                Transition::Release => {
                    GlObject::enqueue_release(queue, &group, objects, wait_list)?
                }
            })
        })
    })
}

#[apply(entry)]
fn clEnqueueAcquireGLObjects(
    queue: Ref<Queue>,
    mem_objects: List<Handle>,
    events: EventParameters,
) -> Result<()> {
    enqueue_transition(queue, mem_objects, events, Transition::Acquire)
}

#[apply(entry)]
fn clEnqueueReleaseGLObjects(
    queue: Ref<Queue>,
    mem_objects: List<Handle>,
    events: EventParameters,
) -> Result<()> {
    enqueue_transition(queue, mem_objects, events, Transition::Release)
}

#[apply(entry)]
fn clCreateEventFromGLsyncKHR(context: Ref<Context>, sync: cl_GLsync) -> Result<Ref<Event>> {
    let event = context.get_gl_share_group()?.create_fence_event(sync.addr())?;
    Ok(Event::from_gl_fence(event, context))
}

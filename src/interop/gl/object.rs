//! An OpenCL memory object that mirrors an OpenGL object, and the copies between the two.

use super::alias::Alias;
use super::alias_cache::GlAliasCache;
use super::api::Gl;
use super::copy::Staging;
use super::description::{Description, GlSource};
use super::{GlError, GlResult, GlShareGroup, check_error};
use crate::error::{Error, Result};
use crate::interop::SharedStorage;
use crate::layout::{ImageShape, Pitches};
use crate::memory::{Buffer, Context, Image, InitialContents};
use crate::os::Pages;
use crate::scheduler::CommandContext;
use crate::transfer::{self, TransferEndpoint};
use crate::vulkan::{ExternalResource, Owner};
use std::iter::once_with;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use vulcl_compiler::ir::{ImageAccess, ImageDim};

pub struct GlObject {
    pub source: GlSource,
    description: Description,
    pub(super) transport: Transport,
    pub storage: SharedStorage,
    /// Whether an acquire command has executed since the last release command.
    pub(super) has_contents: AtomicBool,
    /// Whether releasing must copy the contents back.
    pub(super) may_be_modified: AtomicBool,
    /// Set once the transport is known to work.
    alias_cache: Weak<GlAliasCache>,
    group: Arc<GlShareGroup>,
}

/// How the contents travel between the two APIs.
pub(super) enum Transport {
    /// OpenGL copies into the OpenCL object's own memory.
    Direct(Arc<Alias>),
    /// OpenGL packs pixels into a buffer on the device, from which Vulkan copies them.
    PixelBuffer(Arc<Alias>),
    Host(Pages),
}

impl GlObject {
    pub fn new(
        context: &Arc<Context>,
        group: &Arc<GlShareGroup>,
        alias_cache: &Arc<GlAliasCache>,
        source: GlSource,
    ) -> GlResult<Arc<GlObject>> {
        let (description, cached_alias) = describe_source(group, alias_cache, source)?;
        check_device_support(context, &description)?;
        let create_object = |transport: Transport| {
            Ok(GlObject {
                storage: create_storage(context, &description, &transport)?,
                source,
                description,
                transport,
                has_contents: false.into(),
                may_be_modified: false.into(),
                alias_cache: Weak::new(),
                group: group.clone(),
            })
        };
        let try_transport = |transport: Result<Transport>| -> Result<GlObject> {
            let object = create_object(transport?)?;
            // A trial copy shows whether the OpenGL driver accepts this transport for the format.
            object.run_in_private_context(|gl| object.copy_in(gl))?;
            log::debug!("{source:?} is shared with the {} transport", object.transport.name());
            Ok(object)
        };
        let log_failure =
            |error: &Error| log::debug!("{source:?} needs a slower transport: {error}");
        let create_host_transport = || Pages::new(description.byte_size()).map(Transport::Host);
        let mut object = match cached_alias {
            Some(alias) => {
                log::debug!("{source:?} reuses its memory");
                create_object(Transport::Direct(alias))?
            }
            None => list_device_transports(context, group, description)
                .find_map(|transport| try_transport(transport).inspect_err(log_failure).ok())
                .map_or_else(|| try_transport(create_host_transport()), Ok)?,
        };
        object.alias_cache = Arc::downgrade(alias_cache);
        Ok(Arc::new(object))
    }

    /// Until this is called, releasing skips the copy back to OpenGL.
    pub fn mark_writable(&self) {
        self.may_be_modified.store(true, Relaxed);
    }

    /// Returns the application's context if it is current, and the transport leaves its state
    /// alone.
    pub(super) fn get_application_context(&self) -> Option<&Gl> {
        self.group
            .get_application_context()
            .filter(|_| matches!(self.transport, Transport::Direct(_)))
    }

    pub(super) fn run_gl_commands(&self, task: impl FnOnce(&Gl) + Send) -> Result<()> {
        match self.get_application_context() {
            Some(gl) => task(gl),
            None => self.run_in_private_context(task)?,
        }
        Ok(())
    }

    /// Runs `task` to completion, unless the application has deleted or redefined the object.
    pub(super) fn run_in_private_context(&self, task: impl FnOnce(&Gl) + Send) -> Result<()> {
        self.group.run_in_private_context(|gl| {
            let is_unchanged = self.source.describe(gl).ok() == Some(self.description);
            if !is_unchanged {
                let message = format!("{:?} was deleted or redefined while shared", self.source);
                return Err(Error::OutOfResources(message));
            }
            task(gl);
            gl.Finish();
            check_error(gl, "copying a shared object")
        })?
    }

    pub(super) fn copy_in(&self, gl: &Gl) {
        if !self.try_copy_with_shader(gl, Owner::Device) {
            // SAFETY: pixels are packed only in the private context, which checks the description.
            unsafe { self.description.read_into(gl, self.transport.get_staging()) }
        }
    }

    /// Returns whether the copy is known to have completed.
    pub(super) fn copy_out(&self, gl: &Gl) -> bool {
        let has_completed = self.try_copy_with_shader(gl, Owner::External);
        if !has_completed {
            // SAFETY: the staging memory was allocated for this description.
            unsafe { self.description.write_from(gl, self.transport.get_staging()) }
        }
        has_completed
    }

    /// Copies toward `owner` and waits, if the alias has a shader and it can run.
    fn try_copy_with_shader(&self, gl: &Gl, owner: Owner) -> bool {
        let shader = self.transport.as_alias().and_then(|alias| alias.copy_shader.as_ref());
        shader.is_some_and(|shader| shader.try_copy(gl, owner))
    }

    /// Copies between the staging memory, if there is any, and the OpenCL object, toward `owner`.
    pub(super) fn copy_staging(&self, commands: &mut CommandContext, owner: Owner) -> Result<()> {
        let extent = self.storage.extent();
        let staging = match &self.transport {
            Transport::Host(pages) => {
                TransferEndpoint::Host(pages.start(), Pitches::packed(extent))
            }
            Transport::PixelBuffer(alias)
                if let ExternalResource::Buffer(buffer) = &alias.resource =>
            {
                TransferEndpoint::Device(buffer.clone(), Pitches::packed(extent))
            }
            _ => return Ok(()),
        };

        let storage = self.storage.get_endpoint(commands.device, owner == Owner::Device)?;
        match owner {
            Owner::Device => transfer::copy_region(commands, &staging, &storage, extent),
            Owner::External => transfer::copy_region(commands, &storage, &staging, extent),
        }
    }
}

impl Drop for GlObject {
    fn drop(&mut self) {
        // The next acquire command expects OpenGL to own the alias.
        if let (Transport::Direct(alias), false) = (&self.transport, *self.has_contents.get_mut())
            && let Some(cache) = self.alias_cache.upgrade()
        {
            cache.insert_alias(self.description, alias);
        }
    }
}

impl Transport {
    fn name(&self) -> &'static str {
        match self {
            Transport::Direct(alias) if alias.copy_shader.is_some() => "shader-based direct",
            Transport::Direct(_) => "direct",
            Transport::PixelBuffer(_) => "pixel buffer",
            Transport::Host(_) => "host",
        }
    }

    pub(super) fn as_alias(&self) -> Option<&Alias> {
        match self {
            Transport::Direct(alias) | Transport::PixelBuffer(alias) => Some(alias),
            Transport::Host(_) => None,
        }
    }

    /// Returns where OpenGL copies the contents to.
    fn get_staging(&self) -> Staging {
        match self {
            Transport::Direct(alias) | Transport::PixelBuffer(alias) => alias.staging,
            Transport::Host(pages) => Staging::Host(pages.start()),
        }
    }
}

/// Also takes the object's alias from `alias_cache`, if there is one.
fn describe_source(
    group: &GlShareGroup,
    alias_cache: &GlAliasCache,
    source: GlSource,
) -> GlResult<(Description, Option<Arc<Alias>>)> {
    // Each use of the private context costs the GPU two switches.
    if group.capabilities.has_direct_state_access
        && alias_cache.has_aliases()
        && let Some(gl) = group.get_application_context()
        && let Some(description) = source.try_describe_unbound(gl)
        && let Some(alias) = alias_cache.take_alias(description)
    {
        return Ok((description, Some(alias)));
    }
    group.get_any_context().inspect(|gl| gl.Finish());
    let description = group.run_in_private_context(|gl| source.describe(gl))??;
    Ok((description, alias_cache.take_alias(description)))
}

/// Creates, on demand and the fastest first, the transports that keep the contents on the device.
fn list_device_transports(
    context: &Context,
    group: &Arc<GlShareGroup>,
    description: Description,
) -> impl Iterator<Item = Result<Transport>> {
    let scheduler = context.get_scheduler(context.devices()[0]);
    let create_buffer = move || Alias::new_buffer(group, scheduler, description.byte_size());
    let direct = once_with(move || {
        let alias = match description {
            Description::Bytes { .. } => create_buffer(),
            Description::Pixels(surface) => Alias::new_texture(group, scheduler, surface),
        };
        Ok(Transport::Direct(Arc::new(alias?.with_copy_shader(scheduler, description)?)))
    });
    let pixel_buffer = once_with(move || create_buffer().map(Arc::new).map(Transport::PixelBuffer));
    let shares_memory =
        !context.has_multiple_devices() && group.can_import_memory_of(scheduler.device);
    let has_pixels = matches!(description, Description::Pixels(_));
    let direct =
        (shares_memory && (!has_pixels || group.capabilities.has_copy_image)).then_some(direct);
    let pixel_buffer = (shares_memory && has_pixels).then_some(pixel_buffer);
    direct.into_iter().flatten().chain(pixel_buffer.into_iter().flatten())
}

/// Returns the shape of the image that `description` becomes, unless it becomes a buffer.
fn get_image_shape(description: &Description) -> Option<ImageShape> {
    match *description {
        Description::Pixels(surface) => Some(surface.shape),
        Description::Bytes { range, texel_format } => texel_format.map(|format| ImageShape {
            dim: ImageDim::Buffer,
            format,
            size: [range.size / format.pixel_bytes(), 1, 1],
        }),
    }
}

fn check_device_support(context: &Context, description: &Description) -> GlResult<()> {
    let Some(ImageShape { dim, format, size }) = get_image_shape(description) else {
        return Ok(());
    };
    if size.contains(&0) {
        return Err(GlError::InvalidObject("the buffer texture has no texels".into()));
    }
    let is_supported = |device: &&crate::device::Device| {
        device.image_formats(dim, ImageAccess::ReadOnly).contains(&format)
    };
    if !context.devices().iter().any(is_supported) {
        let message = format!("no device in context supports {format:?} for a {dim:?} image");
        return Err(GlError::UnsupportedFormat(message));
    }
    Ok(())
}

fn create_storage(
    context: &Arc<Context>,
    description: &Description,
    transport: &Transport,
) -> Result<SharedStorage> {
    let (device, size) = (context.devices()[0], description.byte_size());
    let buffer = match (transport, description) {
        (Transport::Direct(alias), _) => match &alias.resource {
            ExternalResource::Buffer(allocation) => {
                Buffer::from_allocation(context, device, allocation.clone(), size)
            }
            ExternalResource::Texture(texture) => {
                return Ok(SharedStorage::Image(Image::from_texture(
                    context,
                    device,
                    texture.clone(),
                )));
            }
        },
        (_, Description::Bytes { .. }) => Buffer::new(context, size, InitialContents::Undefined)?,
        (_, Description::Pixels(surface)) => {
            let (shape, contents) = (surface.shape, InitialContents::Undefined);
            let image = Image::new(context, shape, contents, shape.tight_pitches(shape.size));
            return image.map(SharedStorage::Image);
        }
    };
    match get_image_shape(description) {
        Some(shape) => Image::from_buffer(&buffer, shape, shape.tight_pitches(shape.size))
            .map(SharedStorage::Image),
        None => Ok(SharedStorage::Buffer(buffer)),
    }
}

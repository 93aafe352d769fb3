//! Images.
//!
//! An image created from a buffer or another image stores its pixels in that parent, and transfers
//! go there too. Kernels access a 1D buffer image through a view, if its offset is aligned for the
//! device. In all other cases they access a copy, which is updated before each launch and written
//! back afterwards.

use super::host_mapping::HostMapping;
use super::registry::Registration;
use super::replicas::Replicas;
use super::{Buffer, Context, InitialContents, MapStep, Sampler};
use crate::callback::{Callback, DestructorCallbacks};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::host::HostPtr;
use crate::layout::{ChannelOrder, ImageFormat, ImageShape, Pitches};
use crate::os;
use crate::scheduler::{CommandContext, ReleasedMemory, Scheduler};
use crate::transfer::{self, TransferEndpoint};
use crate::vulkan::{AllocationRef, MemoryUsage, ResourceAccess, Texture};
use once_cell::sync::OnceCell;
use std::sync::{Arc, Weak};
use vulcl_compiler::SOFTWARE_SAMPLING_BIT;
use vulcl_compiler::ir::{ImageAccess, ImageDim};

pub struct Image {
    // Fields drop in order: the memory before the callbacks, and the context last.
    handle_registration: OnceCell<Registration<Weak<Image>>>,
    shape: ImageShape,
    pitches: Pitches,
    replicas: Replicas<ImageReplica>,
    host_mapping: OnceCell<HostMapping>,
    released_memory: OnceCell<ReleasedMemory>,
    destructor_callbacks: DestructorCallbacks,
    parent: Option<ImageParent>,
    context: Arc<Context>,
}

/// The image on one device. It is initialized on first use.
struct ImageReplica {
    scheduler: &'static Scheduler,
    texture: Arc<Texture>,
    /// The memory behind a 1D buffer image whose buffer is misaligned for a view.
    aligned_copy: Option<AllocationRef>,
    initialization: OnceCell<()>,
}

enum ImageParent {
    Buffer(Arc<Buffer>),
    Image(Arc<Image>),
}

impl Image {
    /// `pitches` describes `contents`, and is ignored if they are undefined.
    pub fn new(
        context: &Arc<Context>,
        shape: ImageShape,
        contents: InitialContents,
        pitches: Pitches,
    ) -> Result<Arc<Image>> {
        let replica = ImageReplica::new_original(context, shape, None)?;
        if let Some(pointer) = contents.get_pointer() {
            let commands = &mut CommandContext::new(replica.scheduler);
            let source = TransferEndpoint::Host(pointer, shape.to_row_pitches(pitches));
            let destination =
                TransferEndpoint::Texture(replica.ensure_initialized(false)?.clone(), [0; 3]);
            transfer::copy_region(
                commands,
                &source,
                &destination,
                shape.to_byte_extent(shape.size),
            )?;
            commands.submit()?;
        }
        let mut image =
            Image::from_replica(context, replica, shape.tight_pitches(shape.size), None);
        if let InitialContents::Use(pointer) = contents {
            (image.host_mapping, image.pitches) = (HostMapping::Existing(pointer).into(), pitches);
        }
        Ok(Arc::new(image))
    }

    /// An image whose pixels are the bytes of `buffer`.
    pub fn from_buffer(
        buffer: &Arc<Buffer>,
        shape: ImageShape,
        pitches: Pitches,
    ) -> Result<Arc<Image>> {
        let replica = ImageReplica::new_original(&buffer.context, shape, Some(buffer))?;
        let parent = Some(ImageParent::Buffer(buffer.clone()));
        Ok(Arc::new(Image::from_replica(&buffer.context, replica, pitches, parent)))
    }

    /// Wraps a texture of `device` that is shared with another driver, and has its layout already.
    pub(crate) fn from_texture(
        context: &Arc<Context>,
        device: &Device,
        texture: Arc<Texture>,
    ) -> Arc<Image> {
        let (scheduler, shape) = (context.get_scheduler(device), texture.shape);
        let replica =
            ImageReplica { scheduler, texture, aligned_copy: None, initialization: ().into() };
        Arc::new(Image::from_replica(context, replica, shape.tight_pitches(shape.size), None))
    }

    /// This 2D image in another `format` with the same pixel size.
    pub fn reinterpret(self: &Arc<Self>, format: ImageFormat) -> Result<Arc<Image>> {
        let replica =
            ImageReplica::new_original(&self.context, ImageShape { format, ..self.shape }, None)?;
        let parent = Some(ImageParent::Image(self.clone()));
        Ok(Arc::new(Image::from_replica(&self.context, replica, self.pitches, parent)))
    }

    fn from_replica(
        context: &Arc<Context>,
        replica: ImageReplica,
        pitches: Pitches,
        parent: Option<ImageParent>,
    ) -> Image {
        Image {
            handle_registration: OnceCell::new(),
            shape: replica.texture.shape,
            pitches,
            replicas: Replicas::new(context, replica.scheduler.device, Some(replica)),
            host_mapping: OnceCell::new(),
            released_memory: OnceCell::new(),
            destructor_callbacks: DestructorCallbacks::default(),
            parent,
            context: context.clone(),
        }
    }

    pub fn shape(&self) -> &ImageShape {
        &self.shape
    }

    /// The pitches of the mapped image.
    pub fn pitches(&self) -> Pitches {
        self.pitches
    }

    /// The address of the first pixel in a map. It never changes.
    pub fn host_address(&self) -> Result<HostPtr> {
        match &self.parent {
            Some(ImageParent::Buffer(buffer)) => buffer.host_address(),
            Some(ImageParent::Image(image)) => image.host_address(),
            None => self.get_host_mapping().map(HostMapping::get_pointer),
        }
    }

    /// A value that kernels on `device` can convert to this image and `sampler`, while it lives.
    pub fn handle(self: &Arc<Self>, device: &Device, sampler: Option<Sampler>) -> Result<u64> {
        let texture = self.get_texture(device)?;
        self.handle_registration.get_or_init(|| {
            self.context.exported_images.insert(Arc::as_ptr(self) as u64, 1, Arc::downgrade(self))
        });
        Ok(encode_handle(texture, sampler))
    }

    /// Calls `callback` when the image is dropped, the latest first.
    pub fn add_destructor_callback(&self, callback: Callback) {
        self.destructor_callbacks.push(callback);
    }

    /// Declares that the application has released the image, so only commands still retain it.
    pub fn mark_released(&self) {
        let scheduler = self.context.get_scheduler(self.replicas.get_home_device(&self.context));
        let size = self.shape.count_bytes();
        self.released_memory.get_or_init(|| ReleasedMemory::new(scheduler, size));
    }

    pub(crate) fn get_parent_buffer(&self) -> Option<&Buffer> {
        match self.parent.as_ref()? {
            ImageParent::Buffer(buffer) => Some(buffer),
            ImageParent::Image(image) => image.get_parent_buffer(),
        }
    }

    /// The up-to-date pixels from `origin`, for a transfer.
    pub(crate) fn get_endpoint(
        &self,
        device: &Device,
        origin: [u64; 3],
        writes: bool,
    ) -> Result<TransferEndpoint> {
        match &self.parent {
            Some(ImageParent::Image(image)) => image.get_endpoint(device, origin, writes),
            Some(ImageParent::Buffer(buffer)) => {
                let offset = self.shape.offset_of(origin, self.pitches);
                buffer.get_endpoint(device, offset, self.shape.to_row_pitches(self.pitches), writes)
            }
            None => Ok(TransferEndpoint::Texture(
                self.migrate_to_device(device, writes)?.clone(),
                origin,
            )),
        }
    }

    pub(crate) fn execute_map_step(
        &self,
        commands: &mut CommandContext,
        step: MapStep,
        origin: [u64; 3],
        extent: [u64; 3],
    ) -> Result<()> {
        let location =
            (self.shape.offset_of(origin, self.pitches), self.shape.to_row_pitches(self.pitches));
        let byte_extent = self.shape.to_byte_extent(extent);
        match &self.parent {
            Some(ImageParent::Buffer(buffer)) => {
                buffer.execute_map_step(commands, step, location, byte_extent)
            }
            Some(ImageParent::Image(image)) => {
                image.execute_map_step(commands, step, origin, extent)
            }
            None => {
                let get_storage =
                    |device: &Device, writes| self.get_endpoint(device, origin, writes);
                self.get_host_mapping()?.execute_step(
                    commands,
                    step,
                    location,
                    byte_extent,
                    get_storage,
                )
            }
        }
    }

    /// The device address and row pitch, if kernels can access the pixels as memory.
    pub(crate) fn get_device_region(&self) -> Option<(u64, u64)> {
        let [device] = self.context.devices() else { return None };
        self.get_replica(device).ok()?.texture.get_device_region()
    }

    /// Updates the texture that a kernel uses. Returns its handle and the kernel's access.
    pub(crate) fn prepare_for_kernel(
        &self,
        commands: &mut CommandContext,
        writes: bool,
    ) -> Result<(u64, ResourceAccess)> {
        let device = commands.device;
        let texture = match &self.parent {
            None => self.migrate_to_device(device, writes)?,
            Some(_) => {
                let pixels = self.get_endpoint(device, [0; 3], writes)?;
                if let Some(copy) = self.get_kernel_copy(device)? {
                    transfer::copy_region(commands, &pixels, &copy, self.get_byte_extent())?;
                }
                self.get_texture(device)?
            }
        };
        Ok((encode_handle(texture, None), texture.access_all(writes)))
    }

    /// Follows a kernel that may have written the image.
    pub(crate) fn write_back(&self, commands: &mut CommandContext) -> Result<()> {
        let Some(copy) = self.get_kernel_copy(commands.device)? else { return Ok(()) };
        let pixels = self.get_endpoint(commands.device, [0; 3], true)?;
        transfer::copy_region(commands, &copy, &pixels, self.get_byte_extent())
    }

    /// The copy of the parent's pixels that kernels access, if they do not access the parent.
    fn get_kernel_copy(&self, device: &Device) -> Result<Option<TransferEndpoint>> {
        Ok(match self.shape.dim {
            _ if self.parent.is_none() => None,
            ImageDim::Buffer => {
                let copy = self.get_replica(device)?.aligned_copy.clone();
                copy.map(|allocation| TransferEndpoint::Device(allocation, self.pitches))
            }
            _ => Some(TransferEndpoint::Texture(self.get_texture(device)?.clone(), [0; 3])),
        })
    }

    fn get_byte_extent(&self) -> [u64; 3] {
        self.shape.to_byte_extent(self.shape.size)
    }

    fn get_replica(&self, device: &Device) -> Result<&ImageReplica> {
        self.replicas.get_or_create(&self.context, device, || {
            ImageReplica::new(
                self.context.get_scheduler(device),
                self.shape,
                self.get_parent_buffer(),
            )
        })
    }

    fn get_texture(&self, device: &Device) -> Result<&Arc<Texture>> {
        self.get_replica(device)?.ensure_initialized(self.context.should_zero_memory())
    }

    fn migrate_to_device(&self, device: &Device, writes: bool) -> Result<&Arc<Texture>> {
        // The original is a valid source even if its device has never used it.
        self.get_texture(self.replicas.get_home_device(&self.context))?;
        let texture = self.get_texture(device)?;
        let to_endpoint =
            |replica: &ImageReplica| TransferEndpoint::Texture(replica.texture.clone(), [0; 3]);
        self.replicas.migrate_to_device(
            &self.context,
            device,
            writes,
            self.get_byte_extent(),
            to_endpoint,
        )?;
        Ok(texture)
    }

    fn get_host_mapping(&self) -> Result<&HostMapping> {
        self.host_mapping
            .get_or_try_init(|| HostMapping::new(&self.context, self.shape.count_bytes(), false))
    }
}

fn supports_shape(device: &Device, shape: &ImageShape) -> bool {
    let Some(limits) = &device.properties().images else { return false };
    let max_extent = limits.max_extent(shape.dim);
    (0..3).all(|axis| shape.size[axis] <= max_extent[axis])
        && device.image_formats(shape.dim, ImageAccess::ReadOnly).contains(&shape.format)
}

impl ImageReplica {
    fn new_original(context: &Context, shape: ImageShape, buffer: Option<&Buffer>) -> Result<Self> {
        os::ensure_not_forked()?;
        let scheduler = context.choose_home(|device| supports_shape(device, &shape));
        scheduler.limit_released_memory(shape.count_bytes());
        ImageReplica::new(scheduler, shape, buffer)
    }

    fn new(
        scheduler: &'static Scheduler,
        shape: ImageShape,
        buffer: Option<&Buffer>,
    ) -> Result<Self> {
        let Scheduler { device, gpu, .. } = *scheduler;
        if !supports_shape(device, &shape) {
            let name = &device.properties().name;
            return Err(Error::OutOfResources(format!(
                "device '{name}' does not support the size or format of {shape:?}"
            )));
        }
        let mut aligned_copy = None;
        let (texture, initialization) = match buffer.filter(|_| shape.dim == ImageDim::Buffer) {
            Some(buffer) => {
                let mut allocation = buffer.get_allocation(device)?.offset_by(buffer.offset());
                if !Texture::is_view_aligned(gpu, &allocation) {
                    allocation = scheduler.allocate(MemoryUsage::Device, shape.count_bytes())?;
                    aligned_copy = Some(allocation.clone());
                }
                let create_view = || Texture::from_buffer(gpu, shape, allocation.clone());
                (scheduler.retry_after_reclaim(create_view)?, OnceCell::with_value(()))
            }
            None => (scheduler.retry_after_reclaim(|| Texture::new(gpu, shape))?, OnceCell::new()),
        };
        Ok(ImageReplica { scheduler, texture: Arc::new(texture), aligned_copy, initialization })
    }

    fn ensure_initialized(&self, should_clear: bool) -> Result<&Arc<Texture>> {
        let initialize = || {
            CommandContext::new(self.scheduler)
                .record(&[self.texture.access_all(true)], |recording| {
                    recording.initialize_texture(self.texture.clone(), should_clear)
                })
        };
        self.initialization.get_or_try_init(initialize).map(|()| &self.texture)
    }
}

/// `kernels/builtins/image/handle.h` defines the layout.
fn encode_handle(texture: &Texture, sampler: Option<Sampler>) -> u64 {
    let ImageShape { format, size: [width, height, _], .. } = texture.shape;
    let order = format.order as u64 - ChannelOrder::R as u64;
    let channel = u64::from(format.channel.to_index());
    let sampler = u64::from(sampler.map_or(0, Sampler::to_bits));
    u64::from(texture.get_descriptor_index())
        | order << 16
        | channel << 21
        | sampler << 25
        | if format.needs_software_sampling() { SOFTWARE_SAMPLING_BIT } else { 0 }
        | (width - 1) << 32
        | (height - 1) << 48
}

//! Memory objects: the state and entry points common to buffers and images.

mod flags;
mod host;
mod mapping;
mod pattern;
mod rectangle;

pub use flags::{HostAccess, MemoryFlags, MigrationFlags};
pub use host::{HostDestination, HostPointer, HostSource};
pub use mapping::{Mapping, Mappings, Region};
pub use pattern::Pattern;
pub use rectangle::Rectangle;

use crate::context::Context;
use crate::ffi::*;
use crate::image;
use crate::interop::SharedState;
use crate::queue::{EventParameters, Queue};
use opencl_sys::*;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use vulcl::interop::SharedStorage;
use vulcl::{Buffer, Command, Image, MapStep, Pitches};

pub struct Memory {
    /// For an object of another API, and for the objects derived from one.
    pub shared: Option<Arc<SharedState>>,
    /// Declared before the parent and context, so that its destructor callbacks run before theirs.
    pub storage: Storage,
    /// The object that a sub-buffer or an image was created from.
    pub parent: Option<Ref<Memory>>,
    pub context: Ref<Context>,
    pub flags: MemoryFlags,
    pub properties: PropertyList,
    /// The byte offset of a sub-buffer in its parent.
    pub offset: u64,
    /// With `CL_MEM_USE_HOST_PTR`, the application's `host_ptr`.
    pub host_pointer: UserData,
    /// Whether it has `CL_MEM_DEVICE_ADDRESS_EXT`.
    pub has_device_address: bool,
    pub mappings: Mappings,
}

pub enum Storage {
    Buffer(Arc<Buffer>),
    /// With the pitches that it was created with.
    Image(Arc<Image>, Pitches),
}

impl From<SharedStorage> for Storage {
    fn from(storage: SharedStorage) -> Storage {
        match storage {
            SharedStorage::Buffer(buffer) => Storage::Buffer(buffer),
            SharedStorage::Image(image) => Storage::Image(image.clone(), image.pitches()),
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        match self {
            Storage::Buffer(buffer) => buffer.mark_released(),
            Storage::Image(image, _) => image.mark_released(),
        }
    }
}

impl_object!(
    Memory,
    "memory object",
    CL_INVALID_MEM_OBJECT,
    fn check_acquired(&self, name: &str) -> Result<()> {
        self.shared.as_ref().map_or(Ok(()), |shared| shared.check_acquired(name))
    }
);
impl_retain_release!(Memory, clRetainMemObject, clReleaseMemObject);

impl Memory {
    /// An object that has no parent and no properties.
    pub fn new(
        context: Ref<Context>,
        flags: MemoryFlags,
        storage: Storage,
        pointer: Handle,
    ) -> Memory {
        let host_pointer =
            if flags.intersects(CL_MEM_USE_HOST_PTR) { pointer } else { std::ptr::null_mut() };
        Memory {
            shared: None,
            storage,
            parent: None,
            context,
            flags,
            properties: PropertyList::default(),
            offset: 0,
            host_pointer: UserData::new(host_pointer),
            has_device_address: false,
            mappings: Mappings::default(),
        }
    }

    pub fn new_shared(
        context: Ref<Context>,
        flags: MemoryFlags,
        storage: Storage,
        state: Arc<SharedState>,
    ) -> Memory {
        context.has_shared_objects.store(true, Relaxed);
        Memory { shared: Some(state), ..Memory::new(context, flags, storage, std::ptr::null_mut()) }
    }

    pub fn with_parent(self, parent: Option<Ref<Memory>>) -> Memory {
        Memory { shared: parent.as_ref().and_then(|parent| parent.shared.clone()), parent, ..self }
    }

    /// Precedes a transfer command, which may write an object that kernels can only read.
    pub fn mark_writable(&self) {
        if let Some(shared) = &self.shared {
            shared.mark_writable();
        }
    }

    pub fn as_buffer(&self) -> Result<&Arc<Buffer>> {
        match &self.storage {
            Storage::Buffer(buffer) => Ok(buffer),
            Storage::Image(..) => Err(error!(
                CL_INVALID_MEM_OBJECT,
                "expected a buffer, but the memory object is an image"
            )),
        }
    }

    pub fn as_image(&self) -> Result<&Arc<Image>> {
        match &self.storage {
            Storage::Image(image, _) => Ok(image),
            Storage::Buffer(_) => Err(error!(
                CL_INVALID_MEM_OBJECT,
                "expected an image, but the memory object is a buffer"
            )),
        }
    }

    /// Returns the ancestor that has no parent, and this object's offset in it.
    fn find_root(&self) -> (&Memory, u64) {
        let (root, offset) = self.parent.as_ref().map_or((self, 0), |parent| parent.find_root());
        (root, offset + self.offset)
    }

    /// Maps `region`, which occupies `bytes` of the object's host memory.
    pub fn map_region(
        &self,
        queue: Ref<Queue>,
        (region, bytes): (Region, Rectangle),
        access: HostAccess,
        events: EventParameters,
        blocking: bool,
    ) -> Result<Handle> {
        self.flags.check_host_access(access)?;
        let (root, offset) = self.find_root();
        let write_lock = access
            .writes()
            .then(|| root.mappings.lock_for_writing(bytes.with_offset(offset)))
            .transpose()?;
        let (command_type, base) = match &self.storage {
            Storage::Buffer(buffer) => (CL_COMMAND_MAP_BUFFER, buffer.host_address()),
            Storage::Image(image, _) => (CL_COMMAND_MAP_IMAGE, image.host_address()),
        };
        let base = base.map_err(Error::from_allocation)?;
        let command = self.make_map_command(region.clone(), access.to_map_step())?;
        queue.enqueue_blocking(command_type, command, events, blocking)?;
        let address = base.as_ptr().wrapping_add(bytes.start as usize).cast();
        self.mappings.insert(
            address,
            Mapping { region, unmap_step: access.to_unmap_step(), _write_lock: write_lock },
        );
        Ok(address)
    }

    fn make_map_command(&self, region: Region, step: MapStep) -> Result<Command> {
        Ok(match region {
            Region::Bytes(range) => Command::Map { buffer: self.as_buffer()?.clone(), range, step },
            Region::Pixels { origin, extent } => {
                Command::MapImage { image: self.as_image()?.clone(), origin, extent, step }
            }
        })
    }
}

/// Whether regions of two objects overlap, which requires a common root.
pub fn regions_overlap([first, second]: [(&Memory, Rectangle); 2]) -> bool {
    let (first_root, second_root) = (first.0.find_root(), second.0.find_root());
    std::ptr::eq(first_root.0, second_root.0)
        && first.1.with_offset(first_root.1).overlaps(&second.1.with_offset(second_root.1))
}

pub fn check_disjoint(regions: [(&Memory, Rectangle); 2]) -> Result<()> {
    let [source, destination] = regions.map(|(_, bytes)| bytes.start..bytes.end);
    ensure!(
        !regions_overlap(regions),
        CL_MEM_COPY_OVERLAP,
        "the source region at bytes {source:?} overlaps the destination at {destination:?}"
    );
    Ok(())
}

#[apply(entry)]
fn clGetMemObjectInfo(memobj: Ref<Memory>, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let (object_type, size) = match &memobj.storage {
        Storage::Buffer(buffer) => (CL_MEM_OBJECT_BUFFER, buffer.size()),
        Storage::Image(image, pitches) => {
            (image::to_image_type(image.shape().dim), image::get_byte_size(image.shape(), *pitches))
        }
    };
    match param_name {
        CL_MEM_TYPE => info.write_value::<cl_mem_object_type>(object_type),
        CL_MEM_FLAGS => info.write_value::<cl_mem_flags>(memobj.flags.0),
        CL_MEM_SIZE => info.write_value::<usize>(size as usize),
        CL_MEM_HOST_PTR => info.write_value::<*mut c_void>(memobj.host_pointer.as_ptr()),
        CL_MEM_MAP_COUNT => info.write_value::<cl_uint>(memobj.mappings.len() as cl_uint),
        CL_MEM_REFERENCE_COUNT => info.write_value::<cl_uint>(memobj.reference_count()),
        CL_MEM_CONTEXT => info.write_value::<cl_context>(memobj.context.handle()),
        CL_MEM_ASSOCIATED_MEMOBJECT => {
            info.write_value::<cl_mem>(Ref::to_nullable_handle(memobj.parent.as_ref()))
        }
        CL_MEM_OFFSET => info.write_value::<usize>(memobj.offset as usize),
        CL_MEM_USES_SVM_POINTER => {
            let address = memobj.host_pointer.as_ptr().addr() as u64;
            let is_svm = memobj.context.runtime.find_svm_allocation(address).is_some();
            info.write_bool(is_svm && object_type == CL_MEM_OBJECT_BUFFER)
        }
        CL_MEM_PROPERTIES => info.write_slice::<cl_mem_properties>(memobj.properties.as_slice()),
        CL_MEM_DEVICE_ADDRESS_EXT => {
            ensure!(
                memobj.has_device_address,
                CL_INVALID_OPERATION,
                "memobj was created without CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
            );
            let (buffer, devices) = (memobj.as_buffer()?, memobj.context.devices().iter());
            let addresses = devices.map(|device| buffer.device_address(device));
            info.write_slice::<cl_ulong>(&addresses.collect::<vulcl::Result<Vec<_>>>()?)
        }
        _ => info.reject_query(param_name),
    }
}

#[apply(entry)]
fn clSetMemObjectDestructorCallback(
    memobj: Ref<Memory>,
    pfn_notify: ObjectCallback,
    user_data: UserData,
) -> Result<()> {
    let callback = bind_destructor_callback(memobj.handle(), pfn_notify, user_data)?;
    match &memobj.storage {
        Storage::Buffer(buffer) => buffer.add_destructor_callback(callback),
        Storage::Image(image, _) => image.add_destructor_callback(callback),
    }
    Ok(())
}

#[apply(entry)]
fn clEnqueueUnmapMemObject(
    queue: Ref<Queue>,
    memobj: Ref<Memory>,
    mapped_ptr: *mut c_void,
    events: EventParameters,
) -> Result<()> {
    queue.context.check_same_context(&memobj.context, "memobj")?;
    memobj.mappings.remove_with(mapped_ptr, |region, step| {
        queue.enqueue(CL_COMMAND_UNMAP_MEM_OBJECT, memobj.make_map_command(region, step)?, events)
    })
}

#[apply(entry)]
fn clEnqueueMigrateMemObjects(
    queue: Ref<Queue>,
    mem_objects: List<Handle>,
    _flags: MigrationFlags,
    events: EventParameters,
) -> Result<()> {
    for memory in mem_objects.to_objects::<Memory>()? {
        queue.context.check_same_context(&memory.context, "an object in mem_objects")?;
    }
    queue.enqueue(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::Marker, events)
}

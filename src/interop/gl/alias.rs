//! An OpenGL object of the driver's own on exported Vulkan memory, and the semaphores that order
//! the two APIs' accesses to it.

use super::api::{self, Gl, NameType};
use super::copy::Staging;
use super::copy_shader::{CopyShader, MIN_SHADER_COPY_BYTES};
use super::description::{BufferRange, Description, Surface};
use super::{GlShareGroup, check_error};
use crate::error::{Error, Result};
use crate::interop::transfer_ownership;
use crate::layout::Pitches;
use crate::os;
use crate::scheduler::{CommandContext, Scheduler};
use crate::transfer::{self, TransferEndpoint};
use crate::vulkan::{
    BinarySemaphore, ExternalHandle, ExternalResource, Gpu, Owner, SemaphoreHandleType, Texture,
};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use vulcl_compiler::ir::ImageDim;

pub struct Alias {
    /// Declared first: OpenGL lets go of the memory before Vulkan frees it.
    names: OwnedNames,
    pub resource: ExternalResource,
    pub staging: Staging,
    /// `None` if either driver lacks opaque fd semaphores, so that the host must wait.
    pub semaphores: Option<Semaphores>,
    pub copy_shader: Option<CopyShader>,
}

/// A binary semaphore cannot be signaled again before its wait has run, so each step has its own.
pub struct Semaphores {
    /// OpenGL signals it when it has copied the application's object in.
    pub copied_in: SharedSemaphore,
    /// Vulkan signals it when the commands before the release have completed.
    pub released: SharedSemaphore,
    /// OpenGL signals it when it has copied the contents back.
    pub copied_out: SharedSemaphore,
}

pub struct SharedSemaphore {
    pub vulkan: BinarySemaphore,
    gl_name: u32,
}

/// OpenGL objects that are deleted on drop, the newest first.
struct OwnedNames {
    group: Arc<GlShareGroup>,
    names: Vec<(NameType, u32)>,
}

impl OwnedNames {
    /// Runs `task` in the private context, and fails if OpenGL reports an error.
    fn import<T: Send>(
        &mut self,
        task: impl FnOnce(&Gl, &mut dyn FnMut(NameType) -> u32) -> Result<T> + Send,
    ) -> Result<T> {
        let names = &mut self.names;
        self.group.run_in_private_context(|gl| {
            let result = task(gl, &mut |name_type| {
                let name = gl.create_name(name_type);
                names.push((name_type, name));
                name
            });
            gl.Finish();
            check_error(gl, "importing Vulkan memory").and(result)
        })?
    }
}

impl Drop for OwnedNames {
    fn drop(&mut self) {
        if os::is_running() && !self.names.is_empty() {
            let _ = self.group.run_in_private_context(|gl| {
                self.names.iter().rev().for_each(|&(ty, name)| gl.delete_name(ty, name));
            });
        }
    }
}

/// Gives OpenGL a duplicate of `fd`, which it owns if `import` raises no error.
fn import_fd(gl: &Gl, fd: OwnedFd, import: impl FnOnce(i32)) -> Result<()> {
    os::transfer_fd_duplicate(fd.as_fd(), |raw_fd| {
        import(raw_fd);
        check_error(gl, "importing a file descriptor")
    })
}

impl Alias {
    pub fn new_buffer(
        group: &Arc<GlShareGroup>,
        scheduler: &'static Scheduler,
        size: u64,
    ) -> Result<Alias> {
        /// Mesa's software driver imports a buffer only if its memory is 48 bytes larger.
        const PADDING: u64 = 64;
        let allocation = scheduler.gpu.allocate_external(size + PADDING, ExternalHandle::Export)?;
        Alias::new(
            group,
            scheduler,
            ExternalResource::Buffer(allocation),
            |gl, create_name, memory| {
                let (buffer, target) = (create_name(NameType::Buffer), api::COPY_WRITE_BUFFER);
                gl.BindBuffer(target, buffer);
                gl.BufferStorageMemEXT(target, size as isize, memory, 0);
                gl.BindBuffer(target, 0);
                Staging::Buffer(buffer)
            },
        )
    }

    /// Creates a texture of the shape and format of `model`.
    pub fn new_texture(
        group: &Arc<GlShareGroup>,
        scheduler: &'static Scheduler,
        model: Surface,
    ) -> Result<Alias> {
        let texture = Arc::new(Texture::new_exportable(scheduler.gpu, model.shape)?);
        let resource = ExternalResource::Texture(texture.clone());
        let commands = &mut CommandContext::new(scheduler);
        commands.record(&[resource.access_all()], |recording| {
            recording.initialize_texture(texture.clone(), false)
        })?;
        transfer_ownership(commands, &resource, Owner::External).and(commands.wait())?;

        let alias = Alias::new(group, scheduler, resource, |gl, create_name, memory| {
            let name = create_name(NameType::Texture);
            Staging::Texture(create_texture_storage(gl, name, memory, model))
        })?;
        alias.check_texture_layout(scheduler, texture)?;
        Ok(alias)
    }

    /// Adds a shader for the copies from and to `object`, if it is faster than OpenGL's commands.
    pub fn with_copy_shader(mut self, scheduler: &Scheduler, object: Description) -> Result<Alias> {
        let is_forced = scheduler.device.adapter.policy().simulates_discrete;
        let own = match (self.staging, object) {
            _ if object.byte_size() < MIN_SHADER_COPY_BYTES && !is_forced => return Ok(self),
            (Staging::Texture(surface), _) => Description::Pixels(surface),
            (Staging::Buffer(buffer), Description::Bytes { range, texel_format }) => {
                Description::Bytes {
                    range: BufferRange { buffer, offset: 0, ..range },
                    texel_format,
                }
            }
            _ => return Ok(self),
        };
        let (names, staging) = (&mut self.names.names, self.staging);
        self.copy_shader = self.names.group.run_in_private_context(|gl| {
            let shader = CopyShader::new(gl, [object, own])?;
            names.extend(shader.list_names());
            // SAFETY: a copy between two buffers or two textures accesses no host memory.
            let copy_by_command = || unsafe { object.read_into(gl, staging) };
            let is_useful = shader.try_copy(gl, Owner::Device)
                && (is_forced || shader.is_faster(gl, &copy_by_command));
            (is_useful && gl.take_error().is_ok()).then_some(shader)
        })?;
        Ok(self)
    }

    fn new(
        group: &Arc<GlShareGroup>,
        scheduler: &'static Scheduler,
        resource: ExternalResource,
        create_staging: impl FnOnce(&Gl, &mut dyn FnMut(NameType) -> u32, u32) -> Staging + Send,
    ) -> Result<Alias> {
        let (gpu, (fd, size)) = (scheduler.gpu, resource.export_fd()?);
        let handle_types = &scheduler.device.properties().external_handles.semaphore_types;
        let has_semaphores = group.capabilities.has_semaphores
            && handle_types.contains(&SemaphoreHandleType::OpaqueFd);
        let is_dedicated = matches!(resource, ExternalResource::Texture(_));
        let mut names = OwnedNames { group: group.clone(), names: Vec::new() };
        let (staging, semaphores) = names.import(|gl, create_name| {
            let memory = create_name(NameType::Memory);
            let handle_type = api::HANDLE_TYPE_OPAQUE_FD_EXT;
            gl.MemoryObjectParameterivEXT(
                memory,
                api::DEDICATED_MEMORY_OBJECT_EXT,
                &is_dedicated.into(),
            );
            // SAFETY: `fd` is an opaque fd of the same driver, for an allocation of this size.
            import_fd(gl, fd, |fd| unsafe { gl.ImportMemoryFdEXT(memory, size, handle_type, fd) })?;
            let staging = create_staging(gl, create_name, memory);
            let mut share = || SharedSemaphore::new(gl, gpu, create_name(NameType::Semaphore));
            let semaphores = has_semaphores.then(|| {
                Ok(Semaphores { copied_in: share()?, released: share()?, copied_out: share()? })
            });
            semaphores.transpose().map(|semaphores| (staging, semaphores))
        })?;
        Ok(Alias { names, resource, staging, semaphores, copy_shader: None })
    }

    /// Nothing guarantees that two drivers choose the same tiling for a texture. OpenGL writes a
    /// pattern to the last pixels, whose addresses depend on it most, and Vulkan must read it back.
    fn check_texture_layout(
        &self,
        scheduler: &'static Scheduler,
        texture: Arc<Texture>,
    ) -> Result<()> {
        let Staging::Texture(surface @ Surface { shape, .. }) = self.staging else { return Ok(()) };
        let extent = shape.size.map(|size| size.min(17));
        let origin = std::array::from_fn(|axis| shape.size[axis] - extent[axis]);
        let bytes = shape.to_byte_extent(extent);
        // In every format, these bytes are normal numbers that survive a conversion.
        let expected =
            Vec::from_iter((0..bytes.iter().product()).map(|i: u64| 16 + (i % 47) as u8));
        self.names.group.run_in_private_context(|gl| {
            // SAFETY: `expected` has `extent` pixels.
            unsafe { surface.write_texture(gl, origin, extent, expected.as_ptr()) };
            // A driver may hold the pixels back until the texture is used or handed over.
            self.semaphores.iter().for_each(|all| self.signal_in_gl(gl, &all.copied_in));
            gl.Finish();
        })?;

        let (commands, actual) =
            (&mut CommandContext::new(scheduler), os::Pages::new(expected.len() as u64)?);
        let host = TransferEndpoint::Host(actual.start(), Pitches::packed(bytes));
        self.acquire_in_vulkan(commands)
            .and_then(|()| {
                transfer::copy_region(
                    commands,
                    &TransferEndpoint::Texture(texture, origin),
                    &host,
                    bytes,
                )
            })
            .and_then(|()| transfer_ownership(commands, &self.resource, Owner::External))
            .and(commands.wait())?;
        match actual.start().with_bytes(expected.len() as u64, |actual| actual == expected) {
            true => Ok(()),
            false => Err(Error::OutOfResources("OpenGL and Vulkan disagree on the tiling".into())),
        }
    }

    /// Follows OpenGL's copy into it, and the signal of `copied_in` if there are semaphores.
    pub fn acquire_in_vulkan(&self, commands: &mut CommandContext) -> Result<()> {
        if let Some(semaphores) = &self.semaphores {
            let semaphore = semaphores.copied_in.vulkan.as_value();
            commands.wait_for_semaphore(semaphore, self.resource.access_all())?;
        }
        transfer_ownership(commands, &self.resource, Owner::Device)
    }

    pub fn signal_in_gl(&self, gl: &Gl, semaphore: &SharedSemaphore) {
        self.apply_semaphore(gl, semaphore, Gl::SignalSemaphoreEXT);
        gl.Flush();
    }

    pub fn wait_in_gl(&self, gl: &Gl, semaphore: &SharedSemaphore) {
        self.apply_semaphore(gl, semaphore, Gl::WaitSemaphoreEXT);
    }

    fn apply_semaphore(
        &self,
        gl: &Gl,
        semaphore: &SharedSemaphore,
        operation: unsafe fn(&Gl, u32, u32, *const u32, u32, *const u32, *const u32),
    ) {
        let (name, buffer_count, texture_count) = match self.staging {
            Staging::Buffer(buffer) => (buffer, 1, 0),
            Staging::Texture(texture) => (texture.name, 0, 1),
            Staging::Host(_) => unreachable!("an alias is an OpenGL object"),
        };
        let layout = api::LAYOUT_GENERAL_EXT;
        // SAFETY: no count exceeds one.
        unsafe {
            operation(gl, semaphore.gl_name, buffer_count, &name, texture_count, &name, &layout)
        };
    }
}

fn create_texture_storage(gl: &Gl, name: u32, memory: u32, model: Surface) -> Surface {
    let target = match model.shape.dim {
        ImageDim::D2 => api::TEXTURE_2D,
        _ => model.target,
    };
    let (format, [width, height, depth]) =
        (model.format.sized_format, model.shape.size.map(|size| size as i32));
    gl.bind_unfiltered_texture(target, name);
    match model.shape.dim.coordinate_count() {
        1 => gl.TexStorageMem1DEXT(target, 1, format, width, memory, 0),
        2 => gl.TexStorageMem2DEXT(target, 1, format, width, height, memory, 0),
        _ => gl.TexStorageMem3DEXT(target, 1, format, width, height, depth, memory, 0),
    }
    gl.BindTexture(target, 0);
    Surface { name, target, level: 0, internal_format: format, ..model }
}

impl SharedSemaphore {
    fn new(gl: &Gl, gpu: &'static Gpu, gl_name: u32) -> Result<SharedSemaphore> {
        let handle_type = SemaphoreHandleType::OpaqueFd;
        let vulkan = BinarySemaphore::new(gpu, Some(handle_type))?;
        let fd = vulkan.export_fd(handle_type)?.expect("only a sync fd can be -1");
        // SAFETY: `fd` is an opaque fd of the same driver.
        let import =
            |fd| unsafe { gl.ImportSemaphoreFdEXT(gl_name, api::HANDLE_TYPE_OPAQUE_FD_EXT, fd) };
        import_fd(gl, fd, import).map(|()| SharedSemaphore { vulkan, gl_name })
    }
}

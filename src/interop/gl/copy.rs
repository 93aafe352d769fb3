//! The OpenGL commands that copy out of and into an application's object.
//!
//! A copy between two buffers or two surfaces preserves all context state, so it may run in the
//! application's context. The others require the private context, and leave nothing bound in it.

use super::api::{self, Gl, NameType};
use super::description::{BufferRange, Description, Surface, get_bind_target};
use crate::host::HostPtr;
use vulcl_compiler::ir::ImageDim;

fn copy_buffer(gl: &Gl, from: BufferRange, to: BufferRange) {
    let targets @ [read_target, write_target] = [api::COPY_READ_BUFFER, api::COPY_WRITE_BUFFER];
    let bind = |[read_buffer, write_buffer]: [u32; 2]| {
        gl.BindBuffer(read_target, read_buffer);
        gl.BindBuffer(write_target, write_buffer);
    };
    let saved_bindings = targets.map(|target| gl.get_integer(target) as u32);
    bind([from.buffer, to.buffer]);
    let [from_offset, to_offset, size] = [from.offset, to.offset, from.size].map(|n| n as isize);
    gl.CopyBufferSubData(read_target, write_target, from_offset, to_offset, size);
    bind(saved_bindings);
}

/// Requires OpenGL 4.3 or OpenGL ES 3.2.
fn copy_surface(gl: &Gl, from: &Surface, to: &Surface) {
    let locate = |surface: &Surface| match get_bind_target(surface.target) {
        cube @ api::TEXTURE_CUBE_MAP => {
            (cube, (surface.target - api::TEXTURE_CUBE_MAP_POSITIVE_X) as i32)
        }
        target => (target, 0),
    };
    let ((from_target, from_z), (to_target, to_z)) = (locate(from), locate(to));
    let [width, height, depth] = match (from.shape.dim, from.shape.size.map(|size| size as i32)) {
        (ImageDim::D1Array, [width, layer_count, _]) => [width, 1, layer_count],
        (_, size) => size,
    };
    #[rustfmt::skip]
    gl.CopyImageSubData(
        from.name, from_target, from.level, 0, 0, from_z,
        to.name, to_target, to.level, 0, 0, to_z,
        width, height, depth,
    );
}

/// The driver's copy of an object. In host memory or a buffer, pixels are tightly packed.
#[derive(Clone, Copy)]
pub enum Staging {
    Host(HostPtr),
    Buffer(u32),
    Texture(Surface),
}

/// Runs a pixel transfer on `buffer`, where the pixel pointer is an offset.
fn with_pixel_buffer(gl: &Gl, target: u32, buffer: u32, transfer: impl FnOnce(*mut u8)) {
    gl.BindBuffer(target, buffer);
    transfer(std::ptr::null_mut());
    gl.BindBuffer(target, 0);
}

impl Description {
    pub fn byte_size(&self) -> u64 {
        match self {
            Description::Bytes { range, .. } => range.size,
            Description::Pixels(Surface { shape, .. }) => shape.count_bytes(),
        }
    }

    /// # Safety
    /// The object still has this description, and `staging` has its size.
    pub unsafe fn read_into(&self, gl: &Gl, staging: Staging) {
        match (*self, staging) {
            (Description::Bytes { range, .. }, Staging::Buffer(buffer)) => {
                copy_buffer(gl, range, BufferRange { buffer, offset: 0, ..range })
            }
            (Description::Bytes { range, .. }, Staging::Host(pointer)) => {
                with_temporary_buffer(gl, range.size, None, |temporary| {
                    copy_buffer(gl, range, temporary);
                    let (target, size) = (api::COPY_READ_BUFFER, range.size as usize);
                    let mapping = gl.MapBufferRange(target, 0, size as isize, api::MAP_READ_BIT);
                    if !mapping.is_null() {
                        // SAFETY: the mapping has `size` bytes until the buffer is deleted.
                        pointer.write(unsafe { std::slice::from_raw_parts(mapping, size) });
                    }
                })
            }
            (Description::Bytes { .. }, Staging::Texture(_)) => {
                unreachable!("a buffer has no pixels")
            }
            (Description::Pixels(surface), Staging::Texture(texture)) => {
                copy_surface(gl, &surface, &texture)
            }
            (Description::Pixels(surface), Staging::Buffer(buffer)) => {
                // SAFETY: guaranteed by the caller.
                let read = |offset| unsafe { surface.read_pixels(gl, offset) };
                with_pixel_buffer(gl, api::PIXEL_PACK_BUFFER, buffer, read)
            }
            // SAFETY: guaranteed by the caller.
            (Description::Pixels(surface), Staging::Host(pointer)) => unsafe {
                surface.read_pixels(gl, pointer.as_ptr())
            },
        }
    }

    /// # Safety
    /// `staging` has this description's size.
    pub unsafe fn write_from(&self, gl: &Gl, staging: Staging) {
        match (*self, staging) {
            (Description::Bytes { range, .. }, Staging::Buffer(buffer)) => {
                copy_buffer(gl, BufferRange { buffer, offset: 0, ..range }, range)
            }
            (Description::Bytes { range, .. }, Staging::Host(pointer)) => {
                let copy = |temporary| copy_buffer(gl, temporary, range);
                with_temporary_buffer(gl, range.size, Some(pointer), copy)
            }
            (Description::Bytes { .. }, Staging::Texture(_)) => {
                unreachable!("a buffer has no pixels")
            }
            (Description::Pixels(surface), Staging::Texture(texture)) => {
                copy_surface(gl, &texture, &surface)
            }
            (Description::Pixels(surface), Staging::Buffer(buffer)) => {
                // SAFETY: guaranteed by the caller.
                let write = |offset: *mut u8| unsafe { surface.write_pixels(gl, offset) };
                with_pixel_buffer(gl, api::PIXEL_UNPACK_BUFFER, buffer, write)
            }
            // SAFETY: guaranteed by the caller.
            (Description::Pixels(surface), Staging::Host(pointer)) => unsafe {
                surface.write_pixels(gl, pointer.as_ptr())
            },
        }
    }
}

/// The host reaches the application's buffer through another one, because immutable storage may
/// forbid both mapping and `glBufferSubData`. It is bound to `COPY_READ_BUFFER` during `task`.
fn with_temporary_buffer(
    gl: &Gl,
    size: u64,
    contents: Option<HostPtr>,
    task: impl FnOnce(BufferRange),
) {
    let (data, usage) = match contents {
        Some(pointer) => (pointer.as_ptr(), api::STREAM_DRAW),
        None => (std::ptr::null_mut(), api::STREAM_READ),
    };
    gl.with_temporary(NameType::Buffer, |buffer| {
        gl.BindBuffer(api::COPY_READ_BUFFER, buffer);
        // SAFETY: by the contract of `HostPtr`, `data` is null or has `size` bytes.
        unsafe { gl.BufferData(api::COPY_READ_BUFFER, size as isize, data, usage) };
        task(BufferRange { buffer, offset: 0, size });
    });
}

impl Surface {
    /// Runs `task` with `layer` attached to a framebuffer that is bound to `target`.
    fn with_framebuffer(&self, gl: &Gl, target: u32, layer: i32, task: impl FnOnce()) {
        let (attachment, &Surface { name, level, .. }) = (api::COLOR_ATTACHMENT0, self);
        gl.with_temporary(NameType::Framebuffer, |framebuffer| {
            gl.BindFramebuffer(target, framebuffer);
            match self.target {
                api::RENDERBUFFER => {
                    gl.FramebufferRenderbuffer(target, attachment, self.target, name)
                }
                api::TEXTURE_3D | api::TEXTURE_2D_ARRAY => {
                    gl.FramebufferTextureLayer(target, attachment, name, level, layer)
                }
                _ => gl.FramebufferTexture2D(target, attachment, self.target, name, level),
            }
            task();
        });
    }

    /// # Safety
    /// `pixels` has the size of the surface.
    unsafe fn read_pixels(&self, gl: &Gl, pixels: *mut u8) {
        let (format, pixel_type) = (self.format.pixel_format, self.format.pixel_type);
        if self.target != api::RENDERBUFFER && !gl.is_es() {
            gl.BindTexture(get_bind_target(self.target), self.name);
            // SAFETY: guaranteed by the caller.
            unsafe { gl.GetTexImage(self.target, self.level, format, pixel_type, pixels) };
            return gl.BindTexture(get_bind_target(self.target), 0);
        }
        // SAFETY: guaranteed by the caller.
        unsafe { self.read_framebuffer(gl, pixels) };
        // OpenGL ES cannot read every format as it is stored, so this reads the bits as integers.
        if gl.has_copy_image() && gl.take_error().is_err() {
            let (target, format) = (api::TEXTURE_2D_ARRAY, self.format.to_integer_format());
            let [width, height, depth] = self.shape.size.map(|size| size as i32);
            gl.with_temporary(NameType::Texture, |name| {
                gl.bind_unfiltered_texture(target, name);
                gl.TexStorage3D(target, 1, format.sized_format, width, height, depth);
                let copy = Surface { name, target, level: 0, format, ..*self };
                copy_surface(gl, self, &copy);
                // SAFETY: the pixels of both formats have the same size.
                unsafe { copy.read_framebuffer(gl, pixels) };
            });
        }
    }

    /// # Safety
    /// `pixels` has the size of the surface.
    unsafe fn read_framebuffer(&self, gl: &Gl, pixels: *mut u8) {
        let (format, pixel_type) = (self.format.pixel_format, self.format.pixel_type);

        let [width, height, depth] = self.shape.size.map(|size| size as i32);
        let slice_pitch = self.shape.tight_pitches(self.shape.size).slice as usize;
        for layer in 0..depth {
            let slice = pixels.wrapping_add(layer as usize * slice_pitch);
            // SAFETY: guaranteed by the caller.
            let read = || unsafe { gl.ReadPixels(0, 0, width, height, format, pixel_type, slice) };
            self.with_framebuffer(gl, api::READ_FRAMEBUFFER, layer, read);
        }
    }

    /// # Safety
    /// `pixels` has `extent` pixels.
    pub unsafe fn write_texture(
        &self,
        gl: &Gl,
        origin: [u64; 3],
        extent: [u64; 3],
        pixels: *const u8,
    ) {
        let [[x, y, z], [width, height, depth]] = [origin, extent].map(|v| v.map(|n| n as i32));
        let (target, level) = (self.target, self.level);
        let (format, ty) = (self.format.pixel_format, self.format.pixel_type);
        gl.BindTexture(get_bind_target(target), self.name);
        // SAFETY: guaranteed by the caller.
        unsafe {
            match self.shape.dim.coordinate_count() {
                1 => gl.TexSubImage1D(target, level, x, width, format, ty, pixels),
                2 => gl.TexSubImage2D(target, level, x, y, width, height, format, ty, pixels),
                _ => gl.TexSubImage3D(
                    target, level, x, y, z, width, height, depth, format, ty, pixels,
                ),
            }
        }
        gl.BindTexture(get_bind_target(target), 0);
    }

    /// # Safety
    /// `pixels` has the size of the surface.
    unsafe fn write_pixels(&self, gl: &Gl, pixels: *const u8) {
        if self.target != api::RENDERBUFFER {
            // SAFETY: guaranteed by the caller.
            return unsafe { self.write_texture(gl, [0; 3], self.shape.size, pixels) };
        }
        // A renderbuffer has no upload command, so this blits from a texture.
        let [width, height, _] = self.shape.size.map(|size| size as i32);
        let (target, internal_format) = (api::TEXTURE_2D, self.format.sized_format);
        let (format, ty) = (self.format.pixel_format, self.format.pixel_type);
        gl.with_temporary(NameType::Texture, |name| {
            gl.BindTexture(target, name);
            // SAFETY: guaranteed by the caller.
            unsafe {
                gl.TexImage2D(target, 0, internal_format, width, height, 0, format, ty, pixels)
            };
            let (mask, filter) = (api::COLOR_BUFFER_BIT, api::NEAREST);
            let blit =
                || gl.BlitFramebuffer(0, 0, width, height, 0, 0, width, height, mask, filter);
            Surface { name, target, ..*self }.with_framebuffer(
                gl,
                api::READ_FRAMEBUFFER,
                0,
                || self.with_framebuffer(gl, api::DRAW_FRAMEBUFFER, 0, blit),
            );
        });
    }
}

//! The OpenGL functions and constants that sharing uses, under their OpenGL names.
//!
//! Every function acts on the calling thread's current context. One that the driver lacks does
//! nothing, so callers check the version or extension first.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{CStr, CString, c_char, c_void};

pub const NO_ERROR: u32 = 0;
pub const VERSION: u32 = 0x1F02;
pub const EXTENSIONS: u32 = 0x1F03;
pub const NUM_EXTENSIONS: u32 = 0x821D;
pub const MAJOR_VERSION: u32 = 0x821B;
pub const MINOR_VERSION: u32 = 0x821C;
pub const PACK_ALIGNMENT: u32 = 0x0D05;
pub const UNPACK_ALIGNMENT: u32 = 0x0CF5;
pub const CLAMP_READ_COLOR: u32 = 0x891C;

/// These two also query their own bindings.
pub const COPY_READ_BUFFER: u32 = 0x8F36;
pub const COPY_WRITE_BUFFER: u32 = 0x8F37;
pub const PIXEL_PACK_BUFFER: u32 = 0x88EB;
pub const PIXEL_UNPACK_BUFFER: u32 = 0x88EC;
pub const BUFFER_SIZE: u32 = 0x8764;
pub const STREAM_DRAW: u32 = 0x88E0;
pub const STREAM_READ: u32 = 0x88E1;
pub const MAP_READ_BIT: u32 = 1;
pub const MAP_WRITE_BIT: u32 = 2;
pub const MAP_PERSISTENT_BIT: u32 = 0x40;
pub const MAP_COHERENT_BIT: u32 = 0x80;

pub const TEXTURE_1D: u32 = 0x0DE0;
pub const TEXTURE_1D_ARRAY: u32 = 0x8C18;
pub const TEXTURE_2D: u32 = 0x0DE1;
pub const TEXTURE_2D_ARRAY: u32 = 0x8C1A;
pub const TEXTURE_3D: u32 = 0x806F;
pub const TEXTURE_BUFFER: u32 = 0x8C2A;
pub const TEXTURE_RECTANGLE: u32 = 0x84F5;
pub const TEXTURE_CUBE_MAP: u32 = 0x8513;
pub const TEXTURE_CUBE_MAP_POSITIVE_X: u32 = 0x8515;
pub const TEXTURE_CUBE_MAP_NEGATIVE_Z: u32 = 0x851A;
pub const TEXTURE_WIDTH: u32 = 0x1000;
pub const TEXTURE_HEIGHT: u32 = 0x1001;
pub const TEXTURE_DEPTH: u32 = 0x8071;
pub const TEXTURE_INTERNAL_FORMAT: u32 = 0x1003;
pub const TEXTURE_TARGET: u32 = 0x1006;
pub const TEXTURE_RED_SIZE: u32 = 0x805C;
pub const TEXTURE_RED_TYPE: u32 = 0x8C10;
pub const TEXTURE_BASE_LEVEL: u32 = 0x813C;
pub const TEXTURE_MAX_LEVEL: u32 = 0x813D;
pub const TEXTURE_IMMUTABLE_LEVELS: u32 = 0x82DF;
pub const TEXTURE_MAG_FILTER: u32 = 0x2800;
pub const TEXTURE_MIN_FILTER: u32 = 0x2801;
pub const TEXTURE_BUFFER_DATA_STORE_BINDING: u32 = 0x8C2D;
pub const TEXTURE_BUFFER_OFFSET: u32 = 0x919D;
pub const TEXTURE_BUFFER_SIZE: u32 = 0x919E;
pub const NEAREST: u32 = 0x2600;
pub const LINEAR: u32 = 0x2601;

pub const RENDERBUFFER: u32 = 0x8D41;
pub const RENDERBUFFER_WIDTH: u32 = 0x8D42;
pub const RENDERBUFFER_HEIGHT: u32 = 0x8D43;
pub const RENDERBUFFER_INTERNAL_FORMAT: u32 = 0x8D44;
pub const RENDERBUFFER_SAMPLES: u32 = 0x8CAB;
pub const READ_FRAMEBUFFER: u32 = 0x8CA8;
pub const DRAW_FRAMEBUFFER: u32 = 0x8CA9;
pub const COLOR_ATTACHMENT0: u32 = 0x8CE0;
pub const COLOR_BUFFER_BIT: u32 = 0x4000;

pub const COMPUTE_SHADER: u32 = 0x91B9;
/// Vertex, tessellation control and evaluation, geometry, fragment and compute.
pub const SHADER_STAGES: [u32; 6] = [0x8B31, 0x8E88, 0x8E87, 0x8DD9, 0x8B30, COMPUTE_SHADER];
pub const CURRENT_PROGRAM: u32 = 0x8B8D;
pub const PROGRAM_PIPELINE_BINDING: u32 = 0x825A;
pub const DELETE_STATUS: u32 = 0x8B80;
pub const LINK_STATUS: u32 = 0x8B82;
pub const ACTIVE_SUBROUTINE_UNIFORMS: u32 = 0x8DE6;
pub const TRANSFORM_FEEDBACK_ACTIVE: u32 = 0x8E24;
pub const IMAGE_BINDING_NAME: u32 = 0x8F3A;
pub const SHADER_STORAGE_BUFFER: u32 = 0x90D2;
pub const SHADER_STORAGE_BUFFER_BINDING: u32 = 0x90D3;
pub const MAX_SHADER_STORAGE_BLOCK_SIZE: u32 = 0x90DE;
pub const R8: u32 = 0x8229;
pub const READ_ONLY: u32 = 0x88B8;
pub const READ_WRITE: u32 = 0x88BA;
pub const ALL_BARRIER_BITS: u32 = u32::MAX;
pub const IMAGE_FORMAT_COMPATIBILITY_TYPE: u32 = 0x90C7;
pub const IMAGE_FORMAT_COMPATIBILITY_BY_SIZE: u32 = 0x90C8;

pub const SYNC_GPU_COMMANDS_COMPLETE: u32 = 0x9117;
pub const TIMEOUT_EXPIRED: u32 = 0x911B;
pub const TIMEOUT_IGNORED: u64 = u64::MAX;

pub const DEDICATED_MEMORY_OBJECT_EXT: u32 = 0x9581;
pub const HANDLE_TYPE_OPAQUE_FD_EXT: u32 = 0x9586;
pub const LAYOUT_GENERAL_EXT: u32 = 0x958D;
pub const DEVICE_UUID_EXT: u32 = 0x9597;
pub const DRIVER_UUID_EXT: u32 = 0x9598;

/// A `GLsync`. The driver validates it, and vulcl never dereferences it.
pub type GlSync = usize;

macro_rules! define_functions {
    (
        safe { $(fn $safe:ident($($sp:ident: $st:ty),*) $(-> $sr:ty)?;)* }
        unsafe { $(fn $raw:ident($($rp:ident: $rt:ty),*) $(-> $rr:ty)?;)* }
    ) => {
        pub struct Gl {
            $($safe: Option<unsafe extern "C" fn($($st),*) $(-> $sr)?>,)*
            $($raw: Option<unsafe extern "C" fn($($rt),*) $(-> $rr)?>,)*
        }

        impl Gl {
            /// # Safety
            /// `get_proc_address` returns null, or the OpenGL function of the given name.
            #[allow(clippy::missing_transmute_annotations)]
            pub unsafe fn load(get_proc_address: impl Fn(&CStr) -> *const c_void) -> Gl {
                let load = |name| get_proc_address(&CString::new(format!("gl{name}")).unwrap());
                // SAFETY: each field has the type of the function that it is named after.
                unsafe {
                    Gl {
                        $($safe: std::mem::transmute(load(stringify!($safe))),)*
                        $($raw: std::mem::transmute(load(stringify!($raw))),)*
                    }
                }
            }

            $(pub fn $safe(&self, $($sp: $st),*) $(-> $sr)? {
                // SAFETY: it takes no pointer, and OpenGL validates the other arguments.
                self.$safe.map_or_else(Default::default, |function| unsafe { function($($sp),*) })
            })*

            $(pub unsafe fn $raw(&self, $($rp: $rt),*) $(-> $rr)? {
                // SAFETY: the caller passes pointers that are valid for this function.
                self.$raw.map_or_else(Default::default, |function| unsafe { function($($rp),*) })
            })*
        }
    };
}

define_functions! {
    safe {
        fn GetError() -> u32;
        fn GetString(name: u32) -> *const c_char;
        fn GetStringi(name: u32, index: u32) -> *const c_char;
        fn GetIntegerv(name: u32, value: &mut i32);
        fn GetIntegeri_v(name: u32, index: u32, value: &mut i32);
        fn Flush();
        fn Finish();
        fn PixelStorei(name: u32, value: i32);
        fn ClampColor(target: u32, clamp: u32);

        fn IsBuffer(buffer: u32) -> u8;
        fn BindBuffer(target: u32, buffer: u32);
        fn BindBufferBase(target: u32, index: u32, buffer: u32);
        fn BindBufferRange(target: u32, index: u32, buffer: u32, offset: isize, size: isize);
        fn GetBufferParameteri64v(target: u32, name: u32, value: &mut i64);
        fn GetNamedBufferParameteri64v(buffer: u32, name: u32, value: &mut i64);
        fn CopyBufferSubData(from: u32, to: u32, from_offset: isize, to_offset: isize, size: isize);
        fn MapBufferRange(target: u32, offset: isize, size: isize, access: u32) -> *const u8;

        fn IsTexture(texture: u32) -> u8;
        fn BindTexture(target: u32, texture: u32);
        fn TexParameteri(target: u32, name: u32, value: u32);
        fn TexStorage3D(target: u32, levels: i32, format: u32, width: i32, height: i32, depth: i32);
        fn GetTexParameteriv(target: u32, name: u32, value: &mut i32);
        fn GetTexLevelParameteriv(target: u32, level: i32, name: u32, value: &mut i32);
        fn GetTextureParameteriv(texture: u32, name: u32, value: &mut i32);
        fn GetTextureLevelParameteriv(texture: u32, level: i32, name: u32, value: &mut i32);
        fn CopyImageSubData(
            from: u32, from_target: u32, from_level: i32, from_x: i32, from_y: i32, from_z: i32,
            to: u32, to_target: u32, to_level: i32, to_x: i32, to_y: i32, to_z: i32,
            width: i32, height: i32, depth: i32
        );

        fn IsRenderbuffer(renderbuffer: u32) -> u8;
        fn BindRenderbuffer(target: u32, renderbuffer: u32);
        fn GetRenderbufferParameteriv(target: u32, name: u32, value: &mut i32);
        fn BindFramebuffer(target: u32, framebuffer: u32);
        fn FramebufferRenderbuffer(target: u32, attachment: u32, kind: u32, renderbuffer: u32);
        fn FramebufferTexture2D(target: u32, attachment: u32, kind: u32, texture: u32, level: i32);
        fn FramebufferTextureLayer(target: u32, attachment: u32, name: u32, level: i32, layer: i32);
        fn BlitFramebuffer(
            from_x0: i32, from_y0: i32, from_x1: i32, from_y1: i32,
            to_x0: i32, to_y0: i32, to_x1: i32, to_y1: i32, mask: u32, filter: u32
        );

        fn UseProgram(program: u32);
        fn DeleteProgram(program: u32);
        fn GetProgramiv(program: u32, name: u32, value: &mut i32);
        fn GetProgramStageiv(program: u32, stage: u32, name: u32, value: &mut i32);
        fn BindImageTexture(
            unit: u32, texture: u32, level: i32, layered: u8, layer: i32, access: u32, format: u32
        );
        fn DispatchCompute(x: u32, y: u32, z: u32);
        fn MemoryBarrier(barriers: u32);

        fn FenceSync(condition: u32, flags: u32) -> GlSync;
        fn IsSync(sync: GlSync) -> u8;
        fn WaitSync(sync: GlSync, flags: u32, timeout_ns: u64);
        fn ClientWaitSync(sync: GlSync, flags: u32, timeout_ns: u64) -> u32;
        fn DeleteSync(sync: GlSync);

        fn GetUnsignedBytevEXT(name: u32, uuid: &mut [u8; 16]);
        fn GetUnsignedBytei_vEXT(name: u32, index: u32, uuid: &mut [u8; 16]);
        fn MemoryObjectParameterivEXT(memory: u32, name: u32, value: &i32);
        fn BufferStorageMemEXT(target: u32, size: isize, memory: u32, offset: u64);
        fn TexStorageMem1DEXT(
            target: u32, levels: i32, format: u32, width: i32, memory: u32, offset: u64
        );
        fn TexStorageMem2DEXT(
            target: u32, levels: i32, format: u32, width: i32, height: i32, memory: u32, offset: u64
        );
        fn TexStorageMem3DEXT(
            target: u32, levels: i32, format: u32, width: i32, height: i32, depth: i32,
            memory: u32, offset: u64
        );
    }
    unsafe {
        fn GenBuffers(count: i32, names: *mut u32);
        fn GenTextures(count: i32, names: *mut u32);
        fn GenFramebuffers(count: i32, names: *mut u32);
        fn GenSemaphoresEXT(count: i32, names: *mut u32);
        fn CreateMemoryObjectsEXT(count: i32, names: *mut u32);
        fn DeleteBuffers(count: i32, names: *const u32);
        fn DeleteTextures(count: i32, names: *const u32);
        fn DeleteFramebuffers(count: i32, names: *const u32);
        fn DeleteSemaphoresEXT(count: i32, names: *const u32);
        fn DeleteMemoryObjectsEXT(count: i32, names: *const u32);

        fn CreateShaderProgramv(ty: u32, count: i32, sources: *const *const c_char) -> u32;
        fn BufferData(target: u32, size: isize, data: *const u8, usage: u32);
        fn BufferStorage(target: u32, size: isize, data: *const u8, flags: u32);
        fn GetTexImage(target: u32, level: i32, format: u32, ty: u32, pixels: *mut u8);
        fn ReadPixels(
            x: i32, y: i32, width: i32, height: i32, format: u32, ty: u32, pixels: *mut u8
        );
        fn TexImage2D(
            target: u32, level: i32, internal_format: u32, width: i32, height: i32, border: i32,
            format: u32, ty: u32, pixels: *const u8
        );
        fn TexSubImage1D(
            target: u32, level: i32, x: i32, width: i32, format: u32, ty: u32, pixels: *const u8
        );
        fn TexSubImage2D(
            target: u32, level: i32, x: i32, y: i32, width: i32, height: i32,
            format: u32, ty: u32, pixels: *const u8
        );
        fn TexSubImage3D(
            target: u32, level: i32, x: i32, y: i32, z: i32, width: i32, height: i32, depth: i32,
            format: u32, ty: u32, pixels: *const u8
        );

        fn ImportMemoryFdEXT(memory: u32, size: u64, handle_type: u32, fd: i32);
        fn ImportSemaphoreFdEXT(semaphore: u32, handle_type: u32, fd: i32);
        fn WaitSemaphoreEXT(
            semaphore: u32, buffer_count: u32, buffers: *const u32,
            texture_count: u32, textures: *const u32, layouts: *const u32
        );
        fn SignalSemaphoreEXT(
            semaphore: u32, buffer_count: u32, buffers: *const u32,
            texture_count: u32, textures: *const u32, layouts: *const u32
        );
    }
}

/// The types of object that the driver creates for itself.
#[derive(Clone, Copy, PartialEq)]
pub enum NameType {
    Buffer,
    Texture,
    Framebuffer,
    Semaphore,
    Memory,
    Program,
}

/// Runs a `glGet*` function that writes one value. The result is zero if the query fails.
pub fn query_value<T: Default>(query: impl FnOnce(&mut T)) -> T {
    let mut value = T::default();
    query(&mut value);
    value
}

impl Gl {
    pub fn get_integer(&self, name: u32) -> i32 {
        query_value(|value| self.GetIntegerv(name, value))
    }

    pub fn is_es(&self) -> bool {
        copy_string(self.GetString(VERSION)).starts_with("OpenGL ES")
    }

    pub fn has_copy_image(&self) -> bool {
        let version = [MAJOR_VERSION, MINOR_VERSION].map(|name| self.get_integer(name));
        version >= if self.is_es() { [3, 2] } else { [4, 3] }
    }

    /// `glCopyImageSubData` requires a complete texture, and an integer one cannot be filtered.
    pub fn bind_unfiltered_texture(&self, target: u32, name: u32) {
        self.BindTexture(target, name);
        self.TexParameteri(target, TEXTURE_MIN_FILTER, NEAREST);
        self.TexParameteri(target, TEXTURE_MAG_FILTER, NEAREST);
    }

    pub fn has_extension(&self, name: &str) -> bool {
        let mut indices = 0..self.get_integer(NUM_EXTENSIONS) as u32;
        indices.any(|index| copy_string(self.GetStringi(EXTENSIONS, index)) == name)
    }

    /// Clears the error flags, and returns the first. Never call it in the application's context.
    pub fn take_error(&self) -> Result<(), u32> {
        /// A lost context reports an error on every call.
        const MAX_ERROR_FLAGS: usize = 8;
        let errors = (0..MAX_ERROR_FLAGS).map(|_| self.GetError());
        errors.take_while(|&error| error != NO_ERROR).reduce(|first, _| first).map_or(Ok(()), Err)
    }

    pub fn create_name(&self, name_type: NameType) -> u32 {
        // SAFETY: each call writes one name.
        query_value(|name: &mut u32| unsafe {
            match name_type {
                NameType::Buffer => self.GenBuffers(1, name),
                NameType::Texture => self.GenTextures(1, name),
                NameType::Framebuffer => self.GenFramebuffers(1, name),
                NameType::Semaphore => self.GenSemaphoresEXT(1, name),
                NameType::Memory => self.CreateMemoryObjectsEXT(1, name),
                NameType::Program => unreachable!("a program is created from its source"),
            }
        })
    }

    pub fn delete_name(&self, name_type: NameType, name: u32) {
        // SAFETY: each call reads one name.
        unsafe {
            match name_type {
                NameType::Buffer => self.DeleteBuffers(1, &name),
                NameType::Texture => self.DeleteTextures(1, &name),
                NameType::Framebuffer => self.DeleteFramebuffers(1, &name),
                NameType::Semaphore => self.DeleteSemaphoresEXT(1, &name),
                NameType::Memory => self.DeleteMemoryObjectsEXT(1, &name),
                NameType::Program => self.DeleteProgram(name),
            }
        }
    }

    /// Runs `task` with a new object, and then deletes the object.
    pub fn with_temporary<T>(&self, name_type: NameType, task: impl FnOnce(u32) -> T) -> T {
        let name = self.create_name(name_type);
        let result = task(name);
        self.delete_name(name_type, name);
        result
    }
}

/// `pointer` is a result of `glGetString` or `glGetStringi`.
fn copy_string(pointer: *const c_char) -> String {
    // SAFETY: those functions return null or a C string.
    let string = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    string.unwrap_or_default().to_string_lossy().into_owned()
}

//! A compute shader that copies large buffers and 2D textures where OpenGL's commands are slow.
//!
//! Those use the graphics units, of which a data center GPU has very few. The shader runs in the
//! application's context, because a switch to another one takes longer than the copy. It declines
//! if it could not restore that context's state.

use super::api::{self, Gl, NameType, query_value};
use super::description::{BufferRange, Description, Surface};
use crate::host::HostPtr;
use crate::vulkan::Owner;
use std::ffi::CString;
use std::time::{Duration, Instant};

/// The time that the shader must save to pay for the host's wait.
const MIN_SAVED_TIME: Duration = Duration::from_micros(50);
/// No smaller object is worth the measurement.
pub const MIN_SHADER_COPY_BYTES: u64 = 4 << 20;
/// The pixels that a work-group copies.
const TILE_SIZE: u32 = 32;
const BUFFER_GROUP_COUNT: u32 = 1024;
/// The image units or storage buffer bindings of the source and the destination, and the storage
/// buffer binding of the flag. Every driver has eight, and applications start with the first.
const BINDINGS: [u32; 3] = [5, 6, 7];

pub struct CopyShader {
    /// The application's object, and the alias.
    objects: [Description; 2],
    program: u32,
    /// The shader sets this flag. Conditional rendering discards a dispatch, and has no query.
    flag: BufferRange,
    flag_mapping: HostPtr,
}

impl CopyShader {
    /// Returns `None` unless a shader can access the bits of both `objects` as integers.
    pub fn new(gl: &Gl, objects: [Description; 2]) -> Option<CopyShader> {
        if !gl.has_extension("GL_ARB_buffer_storage")
            || !objects.iter().all(|object| is_accessible(gl, object))
        {
            return None;
        }
        let source = CString::new(generate_source(&objects[0])).expect("the source has no NUL");
        let flag = BufferRange { buffer: gl.create_name(NameType::Buffer), offset: 0, size: 4 };
        let target = api::COPY_READ_BUFFER;
        let access = api::MAP_READ_BIT
            | api::MAP_WRITE_BIT
            | api::MAP_PERSISTENT_BIT
            | api::MAP_COHERENT_BIT;
        gl.BindBuffer(target, flag.buffer);
        // SAFETY: the buffer has no initial contents, and the list has one C string. The mapping
        // lasts as long as the buffer, and is used only while the share group is current.
        let (flag_mapping, program) = unsafe {
            gl.BufferStorage(target, 4, std::ptr::null(), access);
            (
                HostPtr::new(gl.MapBufferRange(target, 0, 4, access)),
                gl.CreateShaderProgramv(api::COMPUTE_SHADER, 1, &source.as_ptr()),
            )
        };
        gl.BindBuffer(target, 0);
        Some(CopyShader { objects, program, flag, flag_mapping })
    }

    pub fn list_names(&self) -> [(NameType, u32); 2] {
        [(NameType::Program, self.program), (NameType::Buffer, self.flag.buffer)]
    }

    /// Copies into the alias several times, also with `copy_by_command`.
    pub fn is_faster(&self, gl: &Gl, copy_by_command: &dyn Fn()) -> bool {
        let measure = |copy: &dyn Fn()| {
            let times = (0..3).map(|_| {
                let start = Instant::now();
                copy();
                gl.Finish();
                start.elapsed()
            });
            times.min().expect("there are samples")
        };
        measure(&|| _ = self.try_copy(gl, Owner::Device)) + MIN_SAVED_TIME
            < measure(copy_by_command)
    }

    /// Copies toward `owner`, waits, and returns whether it did. The context's state is preserved.
    pub fn try_copy(&self, gl: &Gl, owner: Owner) -> bool {
        let [saved_program, saved_buffer] =
            [api::CURRENT_PROGRAM, api::SHADER_STORAGE_BUFFER_BINDING]
                .map(|name| gl.get_integer(name) as u32);
        if self.flag_mapping.as_ptr().is_null() || !is_state_restorable(gl, saved_program) {
            log::debug!("the OpenGL state prevents a copy by shader");
            return false;
        }
        let [from, to] = match (owner, self.objects) {
            (Owner::Device, objects) => objects,
            (Owner::External, [object, alias]) => [alias, object],
        };
        let flag = Description::Bytes { range: self.flag, texel_format: None };
        for (index, object) in BINDINGS.into_iter().zip([from, to, flag]) {
            bind_object(gl, index, object);
        }
        let [x, y] = match from {
            Description::Bytes { .. } => [BUFFER_GROUP_COUNT, 1],
            Description::Pixels(Surface { shape, .. }) => {
                [0, 1].map(|axis| (shape.size[axis] as u32).div_ceil(TILE_SIZE))
            }
        };
        self.flag_mapping.write(&[0; 4]);
        gl.UseProgram(self.program);
        gl.MemoryBarrier(api::ALL_BARRIER_BITS);
        gl.DispatchCompute(x, y, 1);
        gl.MemoryBarrier(api::ALL_BARRIER_BITS);
        gl.UseProgram(saved_program);
        for index in BINDINGS {
            gl.BindImageTexture(index, 0, 0, 0, 0, api::READ_ONLY, api::R8);
            gl.BindBufferBase(api::SHADER_STORAGE_BUFFER, index, 0);
        }
        gl.BindBuffer(api::SHADER_STORAGE_BUFFER, saved_buffer);
        gl.Finish();
        self.flag_mapping.read_volatile_word() != 0
    }
}

fn bind_object(gl: &Gl, index: u32, object: Description) {
    match object {
        Description::Bytes { range: BufferRange { buffer, size, .. }, .. } => {
            gl.BindBufferRange(api::SHADER_STORAGE_BUFFER, index, buffer, 0, size as isize)
        }
        Description::Pixels(Surface { name, level, format, .. }) => {
            let format = format.to_integer_format().sized_format;
            gl.BindImageTexture(index, name, level, 0, 0, api::READ_WRITE, format)
        }
    }
}

/// The flag stays clear if the application's object has another size now.
fn generate_source(object: &Description) -> String {
    let [source, destination, flag] = BINDINGS;
    let code = match object {
        Description::Bytes { range, .. } => {
            let element = if range.size.is_multiple_of(16) { "uvec4" } else { "uint" };
            format!(
                "layout(local_size_x = 256) in;
                layout(std430, binding = {source}) readonly buffer S {{ {element} source[]; }};
                layout(std430, binding = {destination}) buffer D {{ {element} destination[]; }};
                bool copy() {{
                    int length = source.length(), stride = 256 * {BUFFER_GROUP_COUNT};
                    if (length != destination.length()) return false;
                    for (int i = int(gl_GlobalInvocationID.x); i < length; i += stride)
                        destination[i] = source[i];
                    return true;
                }}"
            )
        }
        Description::Pixels(surface) => {
            let formats = ["r8ui", "r16ui", "r32ui", "rg32ui", "rgba32ui"];
            let format = formats[surface.shape.format.pixel_bytes().ilog2() as usize];
            let height = TILE_SIZE / 4;
            format!(
                "layout(local_size_x = {TILE_SIZE}, local_size_y = {height}) in;
                layout(binding = {source}, {format}) readonly uniform uimage2D source;
                layout(binding = {destination}, {format}) writeonly uniform uimage2D destination;
                bool copy() {{
                    ivec2 origin = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, 4);
                    uvec4 pixels[4];
                    for (int y = 0; y < 4; y++) pixels[y] = imageLoad(source, origin + ivec2(0, y));
                    for (int y = 0; y < 4; y++)
                        imageStore(destination, origin + ivec2(0, y), pixels[y]);
                    return imageSize(source) == imageSize(destination);
                }}"
            )
        }
    };
    format!(
        "#version 430
        layout(std430, binding = {flag}) buffer F {{ uint flag; }};
        {code}
        void main() {{ if (copy() && gl_GlobalInvocationID == uvec3(0)) flag = 1u; }}"
    )
}

/// Whether the changes that a copy makes can be undone. A binding to a deleted object cannot.
fn is_state_restorable(gl: &Gl, program: u32) -> bool {
    let is_unbound = |index| {
        [api::IMAGE_BINDING_NAME, api::SHADER_STORAGE_BUFFER_BINDING]
            .into_iter()
            .all(|name| query_value(|object| gl.GetIntegeri_v(name, index, object)) == 0)
    };
    let query = |name| query_value(|value| gl.GetProgramiv(program, name, value));
    // Binding a program resets the subroutine uniforms, also those of a program pipeline.
    let has_subroutines = |stage| {
        let name = api::ACTIVE_SUBROUTINE_UNIFORMS;
        query_value(|count| gl.GetProgramStageiv(program, stage, name, count)) != 0
    };
    BINDINGS.into_iter().all(is_unbound)
        && gl.get_integer(api::TRANSFORM_FEEDBACK_ACTIVE) == 0
        && match program {
            0 => gl.get_integer(api::PROGRAM_PIPELINE_BINDING) == 0,
            _ => {
                query(api::DELETE_STATUS) == 0
                    && query(api::LINK_STATUS) != 0
                    && !api::SHADER_STAGES.into_iter().any(has_subroutines)
            }
        }
}

/// An invalid access does nothing, and raises no error.
fn is_accessible(gl: &Gl, object: &Description) -> bool {
    let Surface { name, target, format, internal_format, .. } = match *object {
        Description::Bytes { range: BufferRange { offset, size, .. }, .. } => {
            let max_size = gl.get_integer(api::MAX_SHADER_STORAGE_BLOCK_SIZE) as u64;
            return offset == 0 && size.is_multiple_of(4) && size <= max_size;
        }
        Description::Pixels(surface @ Surface { target: api::TEXTURE_2D, .. }) => surface,
        Description::Pixels(_) => return false,
    };
    gl.BindTexture(target, name);
    let compatibility = query_value(|value| {
        gl.GetTexParameteriv(target, api::IMAGE_FORMAT_COMPATIBILITY_TYPE, value)
    });
    gl.BindTexture(target, 0);
    format.is_image_unit_format()
        && internal_format == format.sized_format
        && compatibility as u32 == api::IMAGE_FORMAT_COMPATIBILITY_BY_SIZE
}

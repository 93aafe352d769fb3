//! Validates an application's OpenGL object, and reads its size and format.

use super::api::{self, Gl, query_value};
use super::format::GlFormat;
use super::{GlError, GlResult};
use crate::layout::{ImageFormat, ImageShape};
use vulcl_compiler::ir::ImageDim;

/// An OpenGL object, as the application names it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GlSource {
    Buffer(u32),
    /// `target` names one face for a cube map.
    Texture {
        name: u32,
        target: u32,
        level: i32,
    },
    Renderbuffer(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Description {
    /// A buffer, or the range of one that a buffer texture views in `texel_format`.
    Bytes {
        range: BufferRange,
        texel_format: Option<ImageFormat>,
    },
    Pixels(Surface),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BufferRange {
    pub buffer: u32,
    pub offset: u64,
    pub size: u64,
}

/// One level or cube map face of a texture, or a renderbuffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    pub name: u32,
    /// A texture target, a cube map face or `RENDERBUFFER`.
    pub target: u32,
    pub level: i32,
    pub shape: ImageShape,
    pub format: GlFormat,
    /// As OpenGL reports it. Unlike `format`, it may be unsized.
    pub internal_format: u32,
}

/// Returns the image type of a texture target, if OpenCL can share it.
pub fn get_image_dim(target: u32) -> Option<ImageDim> {
    Some(match get_bind_target(target) {
        api::TEXTURE_BUFFER => ImageDim::Buffer,
        api::TEXTURE_1D => ImageDim::D1,
        api::TEXTURE_1D_ARRAY => ImageDim::D1Array,
        api::TEXTURE_2D | api::TEXTURE_RECTANGLE => ImageDim::D2,
        api::TEXTURE_CUBE_MAP if target != api::TEXTURE_CUBE_MAP => ImageDim::D2,
        api::TEXTURE_2D_ARRAY => ImageDim::D2Array,
        api::TEXTURE_3D => ImageDim::D3,
        _ => return None,
    })
}

const CUBE_MAP_FACES: std::ops::RangeInclusive<u32> =
    api::TEXTURE_CUBE_MAP_POSITIVE_X..=api::TEXTURE_CUBE_MAP_NEGATIVE_Z;

pub fn get_bind_target(target: u32) -> u32 {
    if CUBE_MAP_FACES.contains(&target) { api::TEXTURE_CUBE_MAP } else { target }
}

impl GlSource {
    pub fn name(self) -> u32 {
        let (Self::Buffer(name) | Self::Texture { name, .. } | Self::Renderbuffer(name)) = self;
        name
    }

    /// Changes no state, so it may run in the application's context.
    pub(super) fn check_exists(self, gl: &Gl) -> GlResult<()> {
        let (exists, parameter) = match self {
            GlSource::Buffer(name) => (gl.IsBuffer(name), "bufobj"),
            GlSource::Texture { name, .. } => (gl.IsTexture(name), "texture"),
            GlSource::Renderbuffer(name) => (gl.IsRenderbuffer(name), "renderbuffer"),
        };
        let message =
            || format!("{parameter} {} is not an OpenGL object of that type", self.name());
        if exists != 0 { Ok(()) } else { Err(GlError::InvalidObject(message())) }
    }

    /// Runs in the private context.
    pub(super) fn describe(self, gl: &Gl) -> GlResult<Description> {
        self.check_exists(gl)?;
        let description = match self {
            GlSource::Buffer(name) => describe_buffer(gl, name, 0, u64::MAX)
                .map(|range| Description::Bytes { range, texel_format: None }),
            GlSource::Renderbuffer(name) => {
                gl.BindRenderbuffer(api::RENDERBUFFER, name);
                let surface = describe_renderbuffer(gl, name);
                gl.BindRenderbuffer(api::RENDERBUFFER, 0);
                surface.map(Description::Pixels)
            }
            GlSource::Texture { name, target, level } => {
                gl.BindTexture(get_bind_target(target), name);
                let description = match gl.take_error() {
                    Ok(()) => TextureQuery { gl, name, is_bound: true }.describe(target, level),
                    Err(_) => Err(GlError::InvalidObject(format!(
                        "texture {name} does not match texture_target {target:#x}"
                    ))),
                };
                gl.BindTexture(get_bind_target(target), 0);
                description
            }
        };
        // A query that an older OpenGL lacks yields zero, which is the right default.
        let _ = gl.take_error();
        description
    }

    /// Describes a buffer or a plain 2D texture with `GL_ARB_direct_state_access`. That changes no
    /// state and raises no error, so it may run in the application's context.
    pub(super) fn try_describe_unbound(self, gl: &Gl) -> Option<Description> {
        self.check_exists(gl).ok()?;
        match self {
            GlSource::Buffer(buffer) => {
                let size = query_value(|size| {
                    gl.GetNamedBufferParameteri64v(buffer, api::BUFFER_SIZE, size)
                });
                let range = BufferRange { buffer, offset: 0, size: size as u64 };
                Some(Description::Bytes { range, texel_format: None })
            }
            GlSource::Texture { name, target: target @ api::TEXTURE_2D, level } => {
                let texture = TextureQuery { gl, name, is_bound: false };
                let query = |name| texture.query_parameter(target, name) as u32;
                (query(api::TEXTURE_TARGET) == target && query(api::TEXTURE_BASE_LEVEL) == 0)
                    .then(|| texture.describe(target, level).ok())?
            }
            _ => None,
        }
    }
}

fn describe_buffer(gl: &Gl, buffer: u32, offset: u64, max_size: u64) -> GlResult<BufferRange> {
    let target = api::COPY_READ_BUFFER;
    gl.BindBuffer(target, buffer);
    let size = query_value(|size| gl.GetBufferParameteri64v(target, api::BUFFER_SIZE, size));
    gl.BindBuffer(target, 0);
    match (size as u64).saturating_sub(offset).min(max_size) {
        0 => Err(GlError::InvalidObject(format!("OpenGL buffer {buffer} has no data store"))),
        size => Ok(BufferRange { buffer, offset, size }),
    }
}

fn find_format(internal_format: u32, red_bits: i32, red_type: i32) -> GlResult<GlFormat> {
    GlFormat::find(internal_format, red_bits, red_type as u32).ok_or_else(|| {
        let message =
            format!("the internal format {internal_format:#x} has no OpenCL image format");
        GlError::UnsupportedFormat(message)
    })
}

fn describe_renderbuffer(gl: &Gl, name: u32) -> GlResult<Surface> {
    let target = api::RENDERBUFFER;
    let query = |name| query_value(|value| gl.GetRenderbufferParameteriv(target, name, value));
    let size = [query(api::RENDERBUFFER_WIDTH), query(api::RENDERBUFFER_HEIGHT), 1];
    if size.contains(&0) {
        return Err(GlError::InvalidObject(format!("renderbuffer {name} has no storage")));
    }
    if let samples @ 1.. = query(api::RENDERBUFFER_SAMPLES) {
        return Err(GlError::Multisampled(format!("renderbuffer {name} has {samples} samples")));
    }
    let internal_format = query(api::RENDERBUFFER_INTERNAL_FORMAT) as u32;
    let format = find_format(internal_format, 8, 0)?;
    let size = size.map(|size| size as u64);
    let shape = ImageShape { dim: ImageDim::D2, format: format.image_format, size };
    Ok(Surface { name, target, level: 0, shape, format, internal_format })
}

/// Reads the state of a texture that is bound, or else by its name.
#[derive(Clone, Copy)]
struct TextureQuery<'a> {
    gl: &'a Gl,
    name: u32,
    is_bound: bool,
}

impl TextureQuery<'_> {
    fn query_parameter(self, target: u32, name: u32) -> i32 {
        query_value(|value| match self.is_bound {
            true => self.gl.GetTexParameteriv(target, name, value),
            false => self.gl.GetTextureParameteriv(self.name, name, value),
        })
    }

    fn query_level(self, target: u32, level: i32, name: u32) -> i32 {
        query_value(|value| match self.is_bound {
            true => self.gl.GetTexLevelParameteriv(target, level, name, value),
            false => self.gl.GetTextureLevelParameteriv(self.name, level, name, value),
        })
    }

    fn query_level_size(self, target: u32, level: i32) -> [i32; 3] {
        [api::TEXTURE_WIDTH, api::TEXTURE_HEIGHT, api::TEXTURE_DEPTH]
            .map(|name| self.query_level(target, level, name))
    }

    fn describe(self, target: u32, level: i32) -> GlResult<Description> {
        let TextureQuery { gl, name, .. } = self;
        let invalid = |reason: &str| GlError::InvalidObject(format!("texture {name} {reason}"));
        let dim = get_image_dim(target).expect("the entry point validates the target");
        let query = |name| self.query_level(target, level, name);
        let levels =
            if dim == ImageDim::Buffer { Some(0..=0) } else { self.find_levels(target, dim) };
        let levels = levels.ok_or_else(|| invalid("is incomplete"))?;
        if !levels.contains(&level) {
            let message =
                format!("miplevel is {level}, but texture {name} has the levels {levels:?}");
            return Err(GlError::InvalidMipLevel(message));
        }
        let internal_format = query(api::TEXTURE_INTERNAL_FORMAT) as u32;
        let get_format = || {
            find_format(internal_format, query(api::TEXTURE_RED_SIZE), query(api::TEXTURE_RED_TYPE))
        };
        if dim == ImageDim::Buffer {
            let buffer = query(api::TEXTURE_BUFFER_DATA_STORE_BINDING) as u32;
            let (offset, size) =
                (query(api::TEXTURE_BUFFER_OFFSET), query(api::TEXTURE_BUFFER_SIZE));
            let max_size = if size > 0 { size as u64 } else { u64::MAX };
            let range = describe_buffer(gl, buffer, offset as u64, max_size)?;
            return Ok(Description::Bytes {
                range,
                texel_format: Some(get_format()?.image_format),
            });
        }
        let size = self.query_level_size(target, level).map(|size| size as u64);
        if size.contains(&0) {
            return Err(invalid(&format!("has no image at miplevel {level}")));
        }
        let format = get_format()?;
        let shape = ImageShape { dim, format: format.image_format, size };
        Ok(Description::Pixels(Surface { name, target, level, shape, format, internal_format }))
    }

    /// Returns the levels that OpenCL may share, or `None` if the texture is incomplete.
    fn find_levels(self, target: u32, dim: ImageDim) -> Option<std::ops::RangeInclusive<i32>> {
        let bind_target = get_bind_target(target);
        let query = |name| self.query_parameter(bind_target, name);
        let base_level = query(api::TEXTURE_BASE_LEVEL);
        let base_size = self.query_level_size(target, base_level);
        let base_format = self.query_level(target, base_level, api::TEXTURE_INTERNAL_FORMAT);
        // The layers of an array are not minified.
        let is_array = matches!(dim, ImageDim::D1Array | ImageDim::D2Array);
        let axis_count = dim.coordinate_count() - usize::from(is_array);
        let max_size = base_size[..axis_count].iter().max()?;
        let mut max_level =
            query(api::TEXTURE_MAX_LEVEL).min(base_level + max_size.checked_ilog2()? as i32);
        if let level_count @ 1.. = query(api::TEXTURE_IMMUTABLE_LEVELS) {
            max_level = max_level.min(level_count - 1);
        } else if target == api::TEXTURE_RECTANGLE {
            max_level = 0;
        }

        let uses_mipmaps =
            !matches!(query(api::TEXTURE_MIN_FILTER) as u32, api::NEAREST | api::LINEAR);
        let mut required_levels = base_level..=if uses_mipmaps { max_level } else { base_level };
        let faces = if bind_target == target { target..=target } else { CUBE_MAP_FACES };
        let is_complete = required_levels.all(|level| {
            let shift = |axis| if axis < axis_count { level - base_level } else { 0 };
            let expected_size = std::array::from_fn(|axis| (base_size[axis] >> shift(axis)).max(1));
            faces.clone().all(|face| {
                self.query_level_size(face, level) == expected_size
                    && self.query_level(face, level, api::TEXTURE_INTERNAL_FORMAT) == base_format
            })
        });
        is_complete.then(|| if self.gl.is_es() { 0 } else { base_level }..=max_level)
    }
}

//! Sharing with OpenGL and OpenGL ES.
//!
//! OpenGL cannot export an application's object, so an OpenCL object has storage of its own.
//! Acquiring copies the OpenGL object into it, and releasing copies it back. `docs/interop.md`
//! describes the transports, and the synchronization of each.

mod alias;
mod alias_cache;
mod api;
mod commands;
mod copy;
mod copy_shader;
mod description;
mod egl;
mod format;
mod glx;
mod object;
mod share_group;
mod window_system;

pub use alias_cache::GlAliasCache;
pub use description::{GlSource, get_image_dim as get_gl_image_dim};
pub use object::GlObject;
pub use share_group::{GlDisplay, GlShareGroup};

type GlResult<T> = Result<T, GlError>;

/// Each variant corresponds to one OpenCL error code.
#[derive(Debug, thiserror::Error)]
pub enum GlError {
    #[error("{0}")]
    InvalidShareGroup(String),
    #[error("{0}")]
    InvalidObject(String),
    #[error("{0}")]
    InvalidMipLevel(String),
    #[error("{0}")]
    UnsupportedFormat(String),
    #[error("{0}")]
    Multisampled(String),
    #[error(transparent)]
    Runtime(#[from] crate::error::Error),
}

/// Converts the first pending error of the private context.
fn check_error(gl: &api::Gl, operation: &str) -> crate::error::Result<()> {
    gl.take_error().map_err(|error| {
        crate::error::Error::OutOfResources(format!(
            "{operation} failed with OpenGL error {error:#x}"
        ))
    })
}

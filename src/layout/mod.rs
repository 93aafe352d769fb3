//! The layout of data in memory, as plain values: pitches, image formats and image shapes.

mod format;
mod pitches;
mod shape;

pub(crate) use format::FormatSupport;
pub use format::{ChannelOrder, ChannelType, ImageFormat};
pub use pitches::Pitches;
pub(crate) use pitches::{fit_tile_extent, split_into_tiles};
pub use shape::ImageShape;

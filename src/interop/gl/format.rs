//! The OpenGL internal formats that map to OpenCL image formats.

use crate::layout::ChannelOrder::{self, Bgra, R, Rg, Rgba, Srgba};
use crate::layout::{ChannelType, ImageFormat};

const BYTE: u32 = 0x1400;
const UNSIGNED_BYTE: u32 = 0x1401;
const SHORT: u32 = 0x1402;
const UNSIGNED_SHORT: u32 = 0x1403;
const INT: u32 = 0x1404;
const UNSIGNED_INT: u32 = 0x1405;
const FLOAT: u32 = 0x1406;
const HALF_FLOAT: u32 = 0x140B;
const RGBA: u32 = 0x1908;
const BGRA: u32 = 0x80E1;
const BGRA8: u32 = 0x93A1;
const SRGB_ALPHA: u32 = 0x8C42;
const SRGB8_ALPHA8: u32 = 0x8C43;

/// Each channel order, with its pixel formats: `GL_RED` and `GL_RED_INTEGER`, and so on. The first
/// is also the unsized internal format.
const ORDERS: [(ChannelOrder, [u32; 2]); 3] =
    [(R, [0x1903, 0x8D94]), (Rg, [0x8227, 0x8228]), (Rgba, [RGBA, 0x8D99])];

/// Each channel type, with its pixel type and its sized internal format for each of `ORDERS`.
const CHANNELS: [(ChannelType, u32, [u32; 3]); 12] = [
    (ChannelType::Unorm8, UNSIGNED_BYTE, [0x8229, 0x822B, 0x8058]),
    (ChannelType::Unorm16, UNSIGNED_SHORT, [0x822A, 0x822C, 0x805B]),
    (ChannelType::Snorm8, BYTE, [0x8F94, 0x8F95, 0x8F97]),
    (ChannelType::Snorm16, SHORT, [0x8F98, 0x8F99, 0x8F9B]),
    (ChannelType::Half, HALF_FLOAT, [0x822D, 0x822F, 0x881A]),
    (ChannelType::Float, FLOAT, [0x822E, 0x8230, 0x8814]),
    (ChannelType::Int8, BYTE, [0x8231, 0x8237, 0x8D8E]),
    (ChannelType::Int16, SHORT, [0x8233, 0x8239, 0x8D88]),
    (ChannelType::Int32, INT, [0x8235, 0x823B, 0x8D82]),
    (ChannelType::Uint8, UNSIGNED_BYTE, [0x8232, 0x8238, 0x8D7C]),
    (ChannelType::Uint16, UNSIGNED_SHORT, [0x8234, 0x823A, 0x8D76]),
    (ChannelType::Uint32, UNSIGNED_INT, [0x8236, 0x823C, 0x8D70]),
];

/// An OpenCL image format, and the OpenGL enums that describe the same bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GlFormat {
    pub image_format: ImageFormat,
    pub sized_format: u32,
    pub pixel_format: u32,
    pub pixel_type: u32,
}

impl GlFormat {
    /// Returns an unsigned integer format with pixels of the same size.
    pub fn to_integer_format(self) -> GlFormat {
        /// `R8UI`, `R16UI`, `R32UI`, `RG32UI` and `RGBA32UI`.
        const BY_LOG2_SIZE: [u32; 5] = [0x8232, 0x8234, 0x8236, 0x823C, 0x8D70];
        let sized_format = BY_LOG2_SIZE[self.image_format.pixel_bytes().ilog2() as usize];
        GlFormat::find(sized_format, 0, 0).expect("CHANNELS has these formats")
    }

    /// Whether a shader can load and store images of this format.
    pub fn is_image_unit_format(self) -> bool {
        !matches!(self.image_format.order, Bgra | Srgba)
    }

    /// `red_bits` and `red_type` describe the storage that the driver chose for an unsized format.
    pub fn find(internal_format: u32, red_bits: i32, red_type: u32) -> Option<GlFormat> {
        let make_unorm8 = |order, sized_format, pixel_format| GlFormat {
            image_format: ImageFormat { order, channel: ChannelType::Unorm8 },
            sized_format,
            pixel_format,
            pixel_type: UNSIGNED_BYTE,
        };
        let unsized_channel = match (red_type, red_bits) {
            (FLOAT, 16) => ChannelType::Half,
            (FLOAT, _) => ChannelType::Float,
            (_, ..=8) => ChannelType::Unorm8,
            _ => ChannelType::Unorm16,
        };
        let internal_format = match internal_format {
            SRGB_ALPHA | SRGB8_ALPHA8 => return Some(make_unorm8(Srgba, SRGB8_ALPHA8, RGBA)),
            BGRA | BGRA8 => return Some(make_unorm8(Bgra, BGRA8, BGRA)),
            // OpenGL 1.0 names a format by its component count.
            4 => RGBA,
            other => other,
        };
        let mut formats = CHANNELS.iter().flat_map(|&(channel, pixel_type, sized_formats)| {
            ORDERS.iter().zip(sized_formats).map(move |(&(order, pixel_formats), sized_format)| {
                let pixel_format = pixel_formats[usize::from(channel.is_integer())];
                let image_format = ImageFormat { order, channel };
                GlFormat { image_format, sized_format, pixel_format, pixel_type }
            })
        });
        formats.find(|format| {
            format.sized_format == internal_format
                || format.pixel_format == internal_format
                    && format.image_format.channel == unsized_channel
        })
    }
}

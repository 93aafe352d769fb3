//! Image formats. The numbers are OpenCL's, which the host API and OpenCL C share.

macro_rules! define_opencl_enum {
    ($name:ident { $($variant:ident = $number:literal),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum $name { $($variant = $number),* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];
        }
    };
}

define_opencl_enum!(ChannelOrder {
    R = 0x10B0, A = 0x10B1, Rg = 0x10B2, Ra = 0x10B3, Rgb = 0x10B4, Rgba = 0x10B5, Bgra = 0x10B6,
    Argb = 0x10B7, Intensity = 0x10B8, Luminance = 0x10B9, Depth = 0x10BD, Srgba = 0x10C1,
    Sbgra = 0x10C2, Abgr = 0x10C3,
});

define_opencl_enum!(ChannelType {
    Snorm8 = 0x10D0, Snorm16 = 0x10D1, Unorm8 = 0x10D2, Unorm16 = 0x10D3, Packed565 = 0x10D4,
    Packed555 = 0x10D5, Packed101010 = 0x10D6, Int8 = 0x10D7, Int16 = 0x10D8, Int32 = 0x10D9,
    Uint8 = 0x10DA, Uint16 = 0x10DB, Uint32 = 0x10DC, Half = 0x10DD, Float = 0x10DE,
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    pub order: ChannelOrder,
    pub channel: ChannelType,
}

/// The accesses that a device supports for a format, in images and in 1D buffer images.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FormatSupport {
    pub read: bool,
    pub write: bool,
    pub buffer_read: bool,
    pub buffer_write: bool,
}

impl ChannelOrder {
    /// The color component that each channel in memory holds.
    pub(crate) fn get_components(self) -> &'static [usize] {
        match self {
            Self::R | Self::Intensity | Self::Luminance | Self::Depth => &[0],
            Self::A => &[3],
            Self::Rg => &[0, 1],
            Self::Ra => &[0, 3],
            Self::Rgb => &[0, 1, 2],
            Self::Rgba | Self::Srgba => &[0, 1, 2, 3],
            Self::Bgra | Self::Sbgra => &[2, 1, 0, 3],
            Self::Argb => &[3, 0, 1, 2],
            Self::Abgr => &[3, 2, 1, 0],
        }
    }

    pub(crate) fn is_srgb(self) -> bool {
        matches!(self, Self::Srgba | Self::Sbgra)
    }
}

impl ChannelType {
    /// The number by which compiled code knows it.
    pub fn to_index(self) -> u8 {
        (self as u32 - Self::Snorm8 as u32) as u8
    }

    /// The width of the channel index `index` in a pixel.
    fn get_bit_width(self, index: usize) -> u32 {
        match self {
            Self::Snorm8 | Self::Unorm8 | Self::Int8 | Self::Uint8 => 8,
            Self::Snorm16 | Self::Unorm16 | Self::Int16 | Self::Uint16 | Self::Half => 16,
            Self::Int32 | Self::Uint32 | Self::Float => 32,
            Self::Packed565 if index == 1 => 6,
            Self::Packed565 | Self::Packed555 => 5,
            Self::Packed101010 => 10,
        }
    }

    /// Whether a pixel is one word, with its first channel in the highest bits that it uses.
    fn is_packed(self) -> bool {
        matches!(self, Self::Packed565 | Self::Packed555 | Self::Packed101010)
    }

    pub(crate) fn is_integer(self) -> bool {
        (Self::Int8 as u32..=Self::Uint32 as u32).contains(&(self as u32))
    }

    /// Converts a color component as `write_image` does, for the channel index `index`.
    fn encode_component(self, bits: u32, index: usize) -> u32 {
        let (float, max_value) =
            (f32::from_bits(bits), u32::MAX >> (32 - self.get_bit_width(index)));
        let max_signed = (max_value / 2) as i32;
        let quantize = |min_value: f32, scale: u32| {
            (float.clamp(min_value, 1.0) * scale as f32).round_ties_even() as i32 as u32
        };
        max_value
            & match self {
                Self::Snorm8 | Self::Snorm16 => quantize(-1.0, max_value / 2),
                Self::Unorm8
                | Self::Unorm16
                | Self::Packed565
                | Self::Packed555
                | Self::Packed101010 => quantize(0.0, max_value),
                Self::Int8 | Self::Int16 | Self::Int32 => {
                    (bits as i32).clamp(-max_signed - 1, max_signed) as u32
                }
                Self::Uint8 | Self::Uint16 | Self::Uint32 => bits.min(max_value),
                Self::Half => half::f16::from_f32(float).to_bits().into(),
                Self::Float => bits,
            }
    }
}

impl ImageFormat {
    /// From a `cl_image_format`. Returns `None` for one that no device supports, valid or not.
    pub fn from_numbers(order: u32, channel: u32) -> Option<ImageFormat> {
        let order = *ChannelOrder::ALL.iter().find(|&&known| known as u32 == order)?;
        let channel = *ChannelType::ALL.iter().find(|&&known| known as u32 == channel)?;
        Some(ImageFormat { order, channel }).filter(|format| format.is_valid())
    }

    pub fn pixel_bytes(self) -> u64 {
        let bits: u32 = (0..self.order.get_components().len())
            .map(|index| self.channel.get_bit_width(index))
            .sum();
        bits.div_ceil(8).into()
    }

    /// Whether a device may read it less precisely than OpenCL allows. A GPU filters signed bytes
    /// and sRGB with too few bits, and devices round channels of five or six bits to eight.
    pub(crate) fn needs_software_sampling(self) -> bool {
        use ChannelType::*;
        self.order.is_srgb() || matches!(self.channel, Snorm8 | Packed565 | Packed555)
    }

    /// Whether OpenCL allows this order with this type.
    pub(crate) fn is_valid(self) -> bool {
        match self.order {
            ChannelOrder::Rgb => self.channel.is_packed(),
            _ if self.channel.is_packed() => false,
            ChannelOrder::Intensity | ChannelOrder::Luminance => !self.channel.is_integer(),
            ChannelOrder::Depth => {
                matches!(self.channel, ChannelType::Unorm16 | ChannelType::Float)
            }
            ChannelOrder::Srgba | ChannelOrder::Sbgra => self.channel == ChannelType::Unorm8,
            ChannelOrder::Bgra | ChannelOrder::Argb | ChannelOrder::Abgr => {
                self.channel.get_bit_width(0) == 8
            }
            _ => true,
        }
    }

    /// The bytes of a pixel of this color.
    pub(crate) fn encode_pixel(self, color: [u32; 4]) -> Vec<u8> {
        let mut highest_first: Vec<_> = self.order.get_components().iter().enumerate().collect();
        if !self.channel.is_packed() {
            highest_first.reverse();
        }
        let pixel = highest_first.into_iter().fold(0, |pixel: u128, (index, &component)| {
            let bits = if self.order.is_srgb() && component < 3 {
                to_srgb(color[component])
            } else {
                color[component]
            };
            pixel << self.channel.get_bit_width(index)
                | u128::from(self.channel.encode_component(bits, index))
        });
        pixel.to_le_bytes()[..self.pixel_bytes() as usize].to_vec()
    }
}

fn to_srgb(bits: u32) -> u32 {
    let linear = f32::from_bits(bits);
    if linear > 0.003_130_8 { 1.055 * linear.powf(1.0 / 2.4) - 0.055 } else { 12.92 * linear }
        .to_bits()
}

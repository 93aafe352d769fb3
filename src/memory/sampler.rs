//! Samplers. A sampler is a plain value, because each device has a fixed table of all of them.

/// The numbers are OpenCL C's `CLK_ADDRESS_` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub linear: bool,
}

impl Sampler {
    /// The value of a `sampler_t`.
    pub(crate) fn to_bits(self) -> u32 {
        u32::from(self.normalized) | self.addressing as u32 | if self.linear { 0x20 } else { 0x10 }
    }
}

//! The three floating-point types. The host holds a value of any of them as an `f64`.

use half::f16;
use vulcl_tests::{Device, Object, Result, bytemuck, sys};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Half,
    Float,
    Double,
}

impl Format {
    pub fn name(self) -> &'static str {
        ["half", "float", "double"][self as usize]
    }

    pub fn bytes(self) -> usize {
        2 << self as usize
    }

    pub fn fraction_bits(self) -> i32 {
        [10, 23, 52][self as usize]
    }

    pub fn min_normal(self) -> f64 {
        [f16::MIN_POSITIVE.into(), f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE][self as usize]
    }

    pub fn max_finite(self) -> f64 {
        [f16::MAX.into(), f32::MAX.into(), f64::MAX][self as usize]
    }

    pub fn keeps_denormals(self, device: Device) -> Result<bool> {
        let names = [
            sys::ext::CL_DEVICE_HALF_FP_CONFIG,
            sys::CL_DEVICE_SINGLE_FP_CONFIG,
            sys::CL_DEVICE_DOUBLE_FP_CONFIG,
        ];
        let config = device.get_info::<u64>(names[self as usize])?;
        assert!(config != 0, "the device has no {}", self.name());
        Ok(config & sys::CL_FP_DENORM != 0)
    }

    /// The distance between neighbors just above `|x|`.
    pub fn ulp(self, x: f64) -> f64 {
        let bounded = x.abs().clamp(self.min_normal(), self.max_finite());
        f64::from_bits(bounded.to_bits() >> 52 << 52) / (1u64 << self.fraction_bits()) as f64
    }

    /// The nearest value, with ties to even.
    pub fn round(self, x: f64) -> f64 {
        let rounded = (x / self.ulp(x)).round_ties_even() * self.ulp(x);
        if rounded.abs() > self.max_finite() { f64::INFINITY.copysign(x) } else { rounded }
    }

    pub fn to_bits(self, x: f64) -> u64 {
        match self {
            Format::Half => f16::from_f64(x).to_bits().into(),
            Format::Float => (x as f32).to_bits().into(),
            Format::Double => x.to_bits(),
        }
    }

    /// The value of the lowest bits. Any NaN is quiet.
    pub fn decode_bits(self, bits: u64) -> f64 {
        let value = match self {
            Format::Half => f16::from_bits(bits as u16).into(),
            Format::Float => f32::from_bits(bits as u32).into(),
            Format::Double => f64::from_bits(bits),
        };
        if value.is_nan() { f64::NAN } else { value }
    }

    pub fn encode(self, values: impl Iterator<Item = f64>) -> Vec<u8> {
        values.flat_map(|x| self.to_bits(x).to_le_bytes().into_iter().take(self.bytes())).collect()
    }

    pub fn decode(self, bytes: &[u8]) -> Vec<f64> {
        let decode_one = |bytes: &[u8]| {
            let mut bits = 0;
            bytemuck::bytes_of_mut(&mut bits)[..bytes.len()].copy_from_slice(bytes);
            self.decode_bits(bits)
        };
        bytes.chunks(self.bytes()).map(decode_one).collect()
    }
}

//! An image's type, format and size, and the layout of its pixels in linear memory.

use super::{ImageFormat, Pitches};
use vulcl_compiler::ir::ImageDim;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    pub dim: ImageDim,
    pub format: ImageFormat,
    /// As in an OpenCL `region`, the layers follow the last axis, and unused axes are 1.
    pub size: [u64; 3],
}

impl ImageShape {
    /// The pitches of `extent` pixels with no padding.
    pub fn tight_pitches(&self, extent: [u64; 3]) -> Pitches {
        let packed = Pitches::packed(self.to_byte_extent(extent));
        if self.dim == ImageDim::D1Array { Pitches { slice: packed.row, ..packed } } else { packed }
    }

    /// The offset in bytes of the pixel at `origin`.
    pub fn offset_of(&self, origin: [u64; 3], pitches: Pitches) -> u64 {
        self.to_row_pitches(pitches).get_offset(self.to_byte_extent(origin))
    }

    pub(crate) fn count_bytes(&self) -> u64 {
        self.to_byte_extent(self.size).iter().product()
    }

    pub(crate) fn to_byte_extent(self, [x, y, z]: [u64; 3]) -> [u64; 3] {
        [x * self.format.pixel_bytes(), y, z]
    }

    /// Transfers treat the layers of a 1D array as rows.
    pub(crate) fn to_row_pitches(self, pitches: Pitches) -> Pitches {
        if self.dim == ImageDim::D1Array {
            Pitches { row: pitches.slice, ..pitches }
        } else {
            pitches
        }
    }
}

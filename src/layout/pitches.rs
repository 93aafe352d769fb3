//! The layout of a 3D region in linear memory. An extent is bytes per row, rows and slices.

/// The distances in bytes between consecutive rows, and between consecutive slices or layers.
/// As in OpenCL, the layers of a 1D array are `slice` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pitches {
    pub row: u64,
    pub slice: u64,
}

impl Pitches {
    /// The pitches of an extent without padding.
    pub(crate) fn packed([row_bytes, row_count, _]: [u64; 3]) -> Pitches {
        Pitches { row: row_bytes, slice: row_bytes * row_count }
    }

    pub(crate) fn get_offset(self, [byte, row, slice]: [u64; 3]) -> u64 {
        byte + row * self.row + slice * self.slice
    }

    /// The distance from the first byte of an extent to its end.
    pub(crate) fn get_byte_span(self, [row_bytes, row_count, slice_count]: [u64; 3]) -> u64 {
        self.get_offset([row_bytes, row_count - 1, slice_count - 1])
    }

    /// An equivalent copy with as few rows as its source and destination `pitches` allow.
    pub(crate) fn merge_rows(
        mut extent: [u64; 3],
        mut pitches: [Pitches; 2],
    ) -> ([u64; 3], [Pitches; 2]) {
        for _ in 0..2 {
            if extent[1] == 1 || pitches.iter().all(|pitches| pitches.row == extent[0]) {
                extent = [extent[0] * extent[1], extent[2], 1];
                pitches = pitches.map(|pitches| Pitches { row: pitches.slice, slice: 0 });
            }
        }
        (extent, pitches)
    }
}

/// The origin and extent of each tile of `extent`. No tile exceeds `tile_extent`.
pub(crate) fn split_into_tiles(
    extent: [u64; 3],
    tile_extent: [u64; 3],
) -> impl Iterator<Item = ([u64; 3], [u64; 3])> {
    let starts = move |axis: usize| (0..extent[axis]).step_by(tile_extent[axis] as usize);
    let origins =
        starts(2).flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
    origins.map(move |origin| {
        (origin, std::array::from_fn(|axis| tile_extent[axis].min(extent[axis] - origin[axis])))
    })
}

/// The largest tile of an extent that has at most `max_bytes`, a power of two.
pub(crate) fn fit_tile_extent(
    [row_bytes, row_count, slice_count]: [u64; 3],
    max_bytes: u64,
) -> [u64; 3] {
    [
        row_bytes.min(max_bytes),
        (max_bytes / row_bytes).clamp(1, row_count),
        (max_bytes / (row_bytes * row_count)).clamp(1, slice_count),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_merge_only_if_source_and_destination_are_packed() {
        let (packed, padded) = (Pitches::packed([4, 3, 2]), Pitches { row: 4, slice: 16 });
        assert_eq!(Pitches::merge_rows([4, 3, 2], [packed, packed]).0, [24, 1, 1]);
        assert_eq!(Pitches::merge_rows([4, 3, 2], [packed, padded]).0, [12, 2, 1]);
        assert_eq!(Pitches::merge_rows([3, 3, 2], [packed, padded]).0, [3, 3, 2]);
    }

    #[test]
    fn tiles_cover_the_extent_within_the_size_limit() {
        for extent in [[100, 1, 1], [5, 7, 3], [33, 2, 2], [1, 1, 70]] {
            let tiles = split_into_tiles(extent, fit_tile_extent(extent, 32));
            let sizes: Vec<u64> = tiles.map(|tile| tile.1.iter().product()).collect();
            assert!(sizes.iter().all(|&size| size <= 32));
            assert_eq!(sizes.iter().sum::<u64>(), extent.iter().product::<u64>());
        }
    }
}

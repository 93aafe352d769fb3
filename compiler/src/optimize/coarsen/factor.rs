//! The coarsening factor: the tile of work-items that one thread runs.

/// A flag for axis 0, and one for axis 1.
pub type Axes = [bool; 2];

/// A work-item's coordinates in the tile.
pub type TileCoordinates = [u32; 2];

/// The size of the tile on axes 0 and 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CoarseningFactor(pub [u32; 2]);

impl Default for CoarseningFactor {
    fn default() -> Self {
        Self::ONE
    }
}

impl CoarseningFactor {
    pub const ONE: CoarseningFactor = CoarseningFactor([1, 1]);

    /// The factor of a value that varies only on `axes`.
    pub fn restrict_to(self, axes: Axes) -> CoarseningFactor {
        CoarseningFactor([0, 1].map(|axis| if axes[axis] { self.0[axis] } else { 1 }))
    }

    pub fn item_count(self) -> usize {
        (self.0[0] * self.0[1]) as usize
    }

    pub fn iter(self) -> impl Iterator<Item = TileCoordinates> + Clone {
        (0..self.0[1]).flat_map(move |y| (0..self.0[0]).map(move |x| [x, y]))
    }

    /// The index in [`Self::iter`] of the work-item that represents this one of a larger tile.
    pub fn get_item_index(self, [x, y]: TileCoordinates) -> usize {
        (x % self.0[0] + y % self.0[1] * self.0[0]) as usize
    }
}

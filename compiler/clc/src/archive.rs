//! A serialized map from names to bytes that supports binary search without deserialization.
//!
//! ```text
//! count | per entry, sorted by name: where its name starts, where its value starts | end | text
//! ```

use serde::Serialize;
use std::cmp::Ordering;
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub struct Archive(&'static [u8]);

impl Archive {
    pub const EMPTY: Archive = Archive(&[0; 4]);

    /// Opens what [`Archive::write`] made.
    pub const fn new(bytes: &'static [u8]) -> Archive {
        Archive(bytes)
    }

    /// Each value is written in postcard's format.
    pub fn encode(entries: &BTreeMap<impl AsRef<str>, impl Serialize>) -> Vec<u8> {
        let encode = |value| postcard::to_vec(value).expect("serializing to a Vec cannot fail");
        let segments: Vec<Vec<u8>> = entries
            .iter()
            .flat_map(|(name, value)| [name.as_ref().into(), encode(value)])
            .collect();
        let mut words = vec![entries.len(), 4 * (2 + 2 * entries.len())];
        for segment in &segments {
            words.push(words[words.len() - 1] + segment.len());
        }
        let index = words.iter().flat_map(|&word| (word as u32).to_le_bytes());
        index.chain(segments.concat()).collect()
    }

    pub fn get(self, name: &str) -> Option<&'static [u8]> {
        let (mut low, mut high) = (0, self.read_word(0));
        while low < high {
            let middle = low.midpoint(high);
            match self.get_segment(2 * middle).cmp(name.as_bytes()) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Some(self.get_segment(2 * middle + 1)),
            }
        }
        None
    }

    fn read_word(self, index: usize) -> usize {
        u32::from_le_bytes(self.0.as_chunks().0[index]) as usize
    }

    fn get_segment(self, index: usize) -> &'static [u8] {
        &self.0[self.read_word(1 + index)..self.read_word(2 + index)]
    }
}

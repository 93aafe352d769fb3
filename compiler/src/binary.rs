//! The program binary: a container of inputs, which every later release can compile again.
//!
//! ```text
//! "vulclbin" | format, 32-bit little-endian | BLAKE3 of the rest | the Binary, as postcard
//! ```

use serde::{Deserialize, Serialize};
use std::sync::Arc;

const MAGIC: &[u8] = b"vulclbin";
/// Increases when the types below change other than by gaining a last variant. Each format has a
/// file in `tests/binaries/`, which must stay readable.
const FORMAT: u32 = 1;

/// `CL_PROGRAM_BINARY_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryKind {
    Object,
    Library,
    Executable,
}

/// All that one translation unit is compiled from.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct UnitInput {
    pub code: UnitCode,
    /// The words of its options.
    pub options: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum UnitCode {
    /// OpenCL C, after preprocessing.
    Source(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Kernel SPIR-V, and the values given to specialization constants, by id.
    Spirv { words: Vec<u32>, constants: Vec<(u32, u64)> },
}

/// The contents of a program binary. [`crate::Object::from_binary`] compiles them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binary {
    pub kind: BinaryKind,
    pub(crate) optimize: bool,
    pub(crate) units: Vec<Arc<UnitInput>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    #[error("the binary was not made by vulcl")]
    Foreign,
    #[error("the binary has format {0}, which needs a later release of vulcl")]
    Newer(u32),
    #[error("the binary is damaged")]
    Damaged,
}

impl Binary {
    pub fn encode(&self) -> Vec<u8> {
        let contents = self.serialize_contents();
        [MAGIC, &FORMAT.to_le_bytes(), blake3::hash(&contents).as_bytes(), &contents].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Binary, BinaryError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?;
        let (&format, rest) = rest.split_first_chunk().ok_or(BinaryError::Damaged)?;
        let format = u32::from_le_bytes(format);
        if format > FORMAT {
            return Err(BinaryError::Newer(format));
        }
        let (checksum, contents) = rest.split_first_chunk().ok_or(BinaryError::Damaged)?;
        if format != FORMAT || blake3::hash(contents) != *checksum {
            return Err(BinaryError::Damaged);
        }
        postcard::from_bytes(contents).map_err(|_| BinaryError::Damaged)
    }

    /// A hash of the sources, the included files and the options. A cache key also needs the device
    /// and the driver's build id.
    pub fn fingerprint(&self) -> [u8; 32] {
        blake3::hash(&self.serialize_contents()).into()
    }

    /// The total size of its source text and SPIR-V.
    pub fn count_input_bytes(&self) -> usize {
        let count_bytes = |unit: &Arc<UnitInput>| match &unit.code {
            UnitCode::Source(text) => text.len(),
            UnitCode::Spirv { words, .. } => size_of_val(&words[..]),
        };
        self.units.iter().map(count_bytes).sum()
    }

    fn serialize_contents(&self) -> Vec<u8> {
        postcard::to_vec(self).expect("plain data always serializes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_stays_as_it_is() {
        let unit = UnitInput { code: UnitCode::Source(b"a;".into()), options: vec!["-w".into()] };
        let binary = Binary { kind: BinaryKind::Library, optimize: true, units: vec![unit.into()] };
        assert_eq!(binary.serialize_contents(), b"\x01\x01\x01\x00\x02a;\x01\x02-w");
    }

    #[test]
    fn every_changed_or_missing_byte_is_noticed() {
        let unit =
            UnitInput { code: UnitCode::Source(b"int x;".into()), options: vec!["-w".into()] };
        let binary = Binary { kind: BinaryKind::Library, optimize: true, units: vec![unit.into()] };
        let bytes = binary.encode();
        assert_eq!(Binary::decode(&bytes).unwrap().fingerprint(), binary.fingerprint());
        for at in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[at] ^= 1;
            assert!(Binary::decode(&changed).is_err() && Binary::decode(&bytes[..at]).is_err());
        }
    }
}

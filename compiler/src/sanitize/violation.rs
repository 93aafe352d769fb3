//! The records of memory violations, which `__check_report` writes and the runtime reads.

use vulcl_ir::SourceLocation;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

/// The provenance of an out-of-bounds pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerOrigin {
    Null,
    /// The violation's offset is then the address.
    Unknown,
    /// An id in [`crate::Shader::object_names`].
    Object(u32),
}

impl PointerOrigin {
    pub(super) const NULL: u32 = 0;
    pub(super) const UNKNOWN: u32 = 1;
}

/// The first out-of-bounds access of a launch at one source location.
#[derive(Clone, Copy, Debug)]
pub struct MemoryViolation {
    pub location: SourceLocation,
    pub kind: AccessKind,
    pub bytes: u32,
    pub origin: PointerOrigin,
    pub offset: i64,
    /// The size of the object.
    pub size: u64,
    pub work_item: [u64; 3],
}

const RECORD_COUNT: u64 = 64;
const RECORD_WORDS: usize = 8;

impl MemoryViolation {
    /// The size of the zeroed buffer at [`vulcl_ir::DispatchParameter::ViolationBuffer`].
    pub const BUFFER_BYTES: u64 = RECORD_COUNT * RECORD_WORDS as u64 * 8;
    /// Indices are clamped to this offset, so a reported offset near it may represent a greater
    /// one.
    pub const MAX_OFFSET: u64 = 1 << 58;

    /// The violations in a buffer, in source order.
    pub fn read(words: &[u64]) -> Vec<MemoryViolation> {
        let records =
            words.as_chunks::<RECORD_WORDS>().0.iter().filter(|record| record[0] as u32 != 0);
        let mut violations: Vec<_> = records.map(MemoryViolation::from_record).collect();
        violations.sort_by_key(|MemoryViolation { location, kind, .. }| {
            (location.file, location.line, location.column, *kind as u8)
        });
        violations
    }

    /// The constant arguments of `__check_report`: a record index, a location and an access. Two
    /// locations share a record only on a hash collision.
    pub(super) fn encode_site(location: SourceLocation, kind: AccessKind, bytes: u64) -> [u64; 3] {
        let SourceLocation { line, column, file } = location;
        let record = (u64::from(line) * 11 + u64::from(column) * 3 + kind as u64) % RECORD_COUNT;
        [
            record,
            u64::from(line) << 32 | u64::from(column) << 16 | u64::from(file),
            bytes << 8 | kind as u64,
        ]
    }

    fn from_record(
        &[object, location, access, offset, size, x, y, z]: &[u64; RECORD_WORDS],
    ) -> MemoryViolation {
        MemoryViolation {
            location: SourceLocation {
                line: (location >> 32) as u32,
                column: (location >> 16) as u16,
                file: location as u16,
            },
            kind: match access as u8 {
                0 => AccessKind::Read,
                1 => AccessKind::Write,
                _ => AccessKind::Atomic,
            },
            bytes: (access >> 8) as u32,
            origin: match (object >> 32) as u32 {
                PointerOrigin::NULL => PointerOrigin::Null,
                PointerOrigin::UNKNOWN => PointerOrigin::Unknown,
                number => PointerOrigin::Object(number),
            },
            offset: offset as i64,
            size,
            work_item: [x, y, z],
        }
    }
}

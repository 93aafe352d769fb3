//! The flags of memory objects, and of map and migrate commands.

use crate::ffi::*;
use opencl_sys::*;
use vulcl::{HostPtr, InitialContents, MapStep};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

#[derive(Clone, Copy)]
pub struct MemoryFlags(pub cl_mem_flags);

impl FromC for MemoryFlags {
    type C = cl_mem_flags;

    unsafe fn from_c(bits: cl_mem_flags, _: &'static str) -> Result<MemoryFlags> {
        ensure!(
            bits & CL_MEM_KERNEL_READ_AND_WRITE == 0,
            CL_INVALID_VALUE,
            "flags {bits:#x} has CL_MEM_KERNEL_READ_AND_WRITE, which is valid only for \
             clGetSupportedImageFormats"
        );
        MemoryFlags::for_format_query(bits)
    }
}

impl MemoryFlags {
    /// Accepts `CL_MEM_KERNEL_READ_AND_WRITE` in addition to the flags of a memory object.
    pub fn for_format_query(bits: cl_mem_flags) -> Result<MemoryFlags> {
        let known = KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | CL_MEM_KERNEL_READ_AND_WRITE;
        ensure!(bits & !known == 0, CL_INVALID_VALUE, "flags {bits:#x} has unknown bits");
        let exclusive = [
            KERNEL_ACCESS,
            HOST_ACCESS,
            CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
            CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
        ];
        for group in exclusive {
            let set = bits & group;
            ensure!(
                set.count_ones() <= 1,
                CL_INVALID_VALUE,
                "flags {bits:#x} has the mutually exclusive bits {set:#x}"
            );
        }
        Ok(MemoryFlags(bits))
    }

    /// Whether any of `bits` is set.
    pub fn intersects(self, bits: cl_mem_flags) -> bool {
        self.0 & bits != 0
    }

    /// Returns the flags of an object derived from one with the flags `parent`.
    pub fn inherit_from(self, parent: MemoryFlags) -> Result<MemoryFlags> {
        ensure!(
            !self.intersects(HOST_POINTER),
            CL_INVALID_VALUE,
            "flags {:#x} has a CL_MEM_*_HOST_PTR bit, which a derived object must inherit",
            self.0
        );
        let inherited = |group| if self.intersects(group) { self.0 } else { parent.0 } & group;
        let (kernel, host) = (inherited(KERNEL_ACCESS), inherited(HOST_ACCESS));
        ensure!(
            (!parent.intersects(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) || parent.intersects(kernel))
                && (!parent.intersects(HOST_ACCESS)
                    || parent.intersects(host)
                    || host == CL_MEM_HOST_NO_ACCESS),
            CL_INVALID_VALUE,
            "flags {:#x} allows an access that the parent's flags {:#x} forbid",
            self.0,
            parent.0
        );
        Ok(MemoryFlags(self.0 | kernel | host | parent.0 & HOST_POINTER))
    }

    /// # Safety
    /// `host_ptr` is null, or valid for the new object's size for as long as the flags require.
    pub unsafe fn to_initial_contents(self, host_ptr: *mut c_void) -> Result<InitialContents> {
        ensure!(
            self.intersects(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != host_ptr.is_null(),
            CL_INVALID_HOST_PTR,
            "host_ptr is {host_ptr:?} and flags is {:#x}, but host_ptr must be non-NULL if and \
             only if flags has CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR",
            self.0
        );
        // SAFETY: guaranteed by the caller.
        let host = unsafe { HostPtr::new(host_ptr.cast()) };
        Ok(if host_ptr.is_null() {
            InitialContents::Undefined
        } else if self.intersects(CL_MEM_USE_HOST_PTR) {
            InitialContents::Use(host)
        } else {
            InitialContents::Copy(host)
        })
    }

    pub fn check_host_access(self, access: HostAccess) -> Result<()> {
        let denied = |only| self.intersects(only | CL_MEM_HOST_NO_ACCESS);
        let reading = access.reads && denied(CL_MEM_HOST_WRITE_ONLY);
        ensure!(!reading, CL_INVALID_OPERATION, "CL_MEM_FLAGS {:#x} forbids host reads", self.0);
        let writing = access.writes && denied(CL_MEM_HOST_READ_ONLY);
        ensure!(!writing, CL_INVALID_OPERATION, "CL_MEM_FLAGS {:#x} forbids host writes", self.0);
        Ok(())
    }
}

/// How the host accesses an object. As a parameter, it is `cl_map_flags`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HostAccess {
    reads: bool,
    writes: bool,
    discards: bool,
}

impl FromC for HostAccess {
    type C = cl_map_flags;

    unsafe fn from_c(bits: cl_map_flags, _: &'static str) -> Result<HostAccess> {
        let discards = bits == CL_MAP_WRITE_INVALIDATE_REGION;
        let is_valid = discards || bits & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
        ensure!(is_valid, CL_INVALID_VALUE, "map_flags {bits:#x} is not a valid combination");
        let (reads, writes) = (bits & CL_MAP_READ != 0, bits & CL_MAP_WRITE != 0 || discards);
        Ok(HostAccess { reads, writes, discards })
    }
}

impl HostAccess {
    pub const READ: HostAccess = HostAccess { reads: true, writes: false, discards: false };
    pub const WRITE: HostAccess = HostAccess { reads: false, writes: true, discards: false };

    pub fn writes(self) -> bool {
        self.writes
    }

    pub fn to_map_step(self) -> MapStep {
        if self.discards { MapStep::MapDiscarding } else { MapStep::Map }
    }

    /// A map with no flags may have been written too.
    pub fn to_unmap_step(self) -> MapStep {
        if self == HostAccess::READ { MapStep::Unmap } else { MapStep::UnmapWritten }
    }
}

/// Valid `cl_mem_migration_flags`. They have no effect, since objects migrate on first use.
pub struct MigrationFlags;

impl FromC for MigrationFlags {
    type C = cl_mem_migration_flags;

    unsafe fn from_c(bits: cl_mem_migration_flags, _: &'static str) -> Result<MigrationFlags> {
        let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        ensure!(bits & !known == 0, CL_INVALID_VALUE, "flags {bits:#x} has unknown bits");
        Ok(MigrationFlags)
    }
}

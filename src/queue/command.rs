//! The commands of a queue. The ICD layer validates their bounds.

use super::CommandBuffer;
use crate::device::Device;
use crate::error::Result;
use crate::host::HostPtr;
use crate::kernel::Launch;
use crate::layout::Pitches;
use crate::memory::{Buffer, Image, MapStep};
use crate::scheduler::CommandContext;
use crate::trace::TraceLabel;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub enum LinearMemory {
    Buffer(Arc<Buffer>),
    /// Any application pointer, including one into an SVM allocation or a mapped buffer.
    Host(HostPtr),
}

/// The source or destination of a copy.
#[derive(Clone)]
pub enum CopyLocation {
    /// Rows of bytes, the first at `offset`.
    Linear {
        memory: LinearMemory,
        offset: u64,
        pitches: Pitches,
    },
    Image {
        image: Arc<Image>,
        origin: [u64; 3],
    },
}

impl CopyLocation {
    pub(super) fn is_host(&self) -> bool {
        matches!(self, CopyLocation::Linear { memory: LinearMemory::Host(_), .. })
    }
}

#[derive(Clone)]
pub enum Command {
    /// With an empty wait list, it follows all earlier commands of its queue. Explicit migrations
    /// are markers too, because memory migrates on demand.
    Marker,
    /// A marker that later commands follow.
    Barrier,
    Launch(Launch),
    /// A read, write or copy. `extent` is OpenCL's `region`: in pixels if either location is an
    /// image, and otherwise in bytes.
    Copy {
        from: CopyLocation,
        to: CopyLocation,
        extent: [u64; 3],
    },
    /// The length of `pattern` is a power of two up to 128, and divides the bounds of `range`.
    Fill {
        memory: LinearMemory,
        range: Range<u64>,
        pattern: SmallVec<u8, 16>,
    },
    /// `color` holds the bits of four floats or integers; for a depth image, one float and zeros.
    FillImage {
        image: Arc<Image>,
        origin: [u64; 3],
        extent: [u64; 3],
        color: [u32; 4],
    },
    /// Maps or unmaps this range of [`Buffer::host_address`].
    Map {
        buffer: Arc<Buffer>,
        range: Range<u64>,
        step: MapStep,
    },
    /// Maps or unmaps this region of [`Image::host_address`].
    MapImage {
        image: Arc<Image>,
        origin: [u64; 3],
        extent: [u64; 3],
        step: MapStep,
    },
    /// Calls a function on the host after the earlier commands, as `clEnqueueSVMFree` does.
    Call(Arc<dyn Fn() + Send + Sync>),
    Replay(Arc<CommandBuffer>),
    External(ExternalCommand),
}

/// Work that a layer above this one defines.
#[derive(Clone)]
pub struct ExternalCommand(pub(crate) Arc<ExecuteFunction>);

type ExecuteFunction = dyn Fn(&mut CommandContext) -> Result<()> + Send + Sync;

impl Command {
    /// A copy of `size` consecutive bytes between two offsets.
    pub fn copy(from: (LinearMemory, u64), to: (LinearMemory, u64), size: u64) -> Command {
        let pitches = Pitches { row: size, slice: size };
        let to_location = |(memory, offset)| CopyLocation::Linear { memory, offset, pitches };
        Command::Copy { from: to_location(from), to: to_location(to), extent: [size, 1, 1] }
    }

    /// Returns `None` for a command without device work.
    pub(super) fn create_trace_label(&self, device: &Device) -> Option<TraceLabel> {
        let (category, name) = match self {
            Command::Marker | Command::Barrier | Command::Call(_) => return None,
            Command::Launch(launch) => ("kernel", launch.get_kernel_name()),
            Command::Copy { from, .. } if from.is_host() => ("transfer", "write"),
            Command::Copy { to, .. } if to.is_host() => ("transfer", "read"),
            Command::Copy { .. } => ("transfer", "copy"),
            Command::Fill { .. } | Command::FillImage { .. } => ("transfer", "fill"),
            Command::Map { step, .. } | Command::MapImage { step, .. } => match step {
                MapStep::Map | MapStep::MapDiscarding => ("transfer", "map"),
                MapStep::UnmapWritten | MapStep::Unmap => ("transfer", "unmap"),
            },
            Command::External(_) => ("interop", "interop"),
            Command::Replay(_) => ("replay", "command buffer"),
        };
        Some(TraceLabel::for_device(device.index(), category, name))
    }
}

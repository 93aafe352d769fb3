//! All use of Vulkan, as owned objects that destroy themselves.
//!
//! This layer knows nothing of OpenCL queues, events or contexts. Its users retain each object
//! until the commands that use it have completed.

mod adapter;
mod api_extensions;
mod block;
mod budget;
mod compute_units;
mod describe;
mod descriptors;
mod encoder;
mod external;
mod features;
mod formats;
mod gpu;
mod hazards;
mod heap;
mod image_sets;
mod immediate;
mod import_probe;
mod injection;
mod memory_types;
mod overrides;
mod physical;
mod pipeline;
mod profiles;
mod properties;
mod queue;
mod queue_demand;
mod result;
mod shader_fma;
mod sparse;
mod statistics;
mod texture;
mod timestamps;
mod vendor;

pub use adapter::{Adapter, Unsuitable, adapters};
pub use api_extensions::list_common_api_extensions;
pub use block::MemoryUsage;
pub use budget::MemoryReservation;
pub use encoder::Encoder;
pub use external::{
    BinarySemaphore, ExternalHandle, ExternalHandleSupport, ExternalResource, MemoryHandleType,
    Owner, SemaphoreHandleType,
};
pub use gpu::Gpu;
pub use hazards::ResourceAccess;
pub use heap::{AllocationRef, MAX_TILE_BYTES};
pub use pipeline::Pipeline;
pub use profiles::{PROFILES, Profile};
pub use properties::{DeviceKind, ImageLimits, Properties};
pub use queue::{MAX_TIMELINES, QueueAssignment, QueueKind, SemaphoreValue, Timeline};
pub use queue_demand::record_concurrency;
pub use texture::Texture;
pub use vendor::{Vendor, VendorInfo};

use result::call;

//! The pipeline cache of a program on one device. Each variant of a kernel is compiled once, when
//! it is first needed or earlier on a background thread.

use super::specialize::ArgumentProfiler;
use super::tuning::Tuner;
use crate::cache::{self, CacheKey};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::scheduler::{CommandContext, DurationEstimate, Scheduler};
use crate::trace;
use crate::vulkan::Pipeline;
use crate::worker::WorkerPool;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::time::Instant;
use vulcl_compiler::ir::Workarounds;
use vulcl_compiler::{
    KernelResourceUsage, LinkedProgram, Shader, Signature, Variant, WorkGroupUsage, on_large_stack,
};

static COMPILE_THREADS: WorkerPool = WorkerPool::for_background_work("vulcl-compile", 8);

pub struct ProgramPipelines {
    pub program: Arc<LinkedProgram>,
    device: &'static Device,
    fingerprint: [u8; 32],
    /// By name.
    kernels: FxHashMap<String, Arc<KernelPipelines>>,
}

impl ProgramPipelines {
    /// `fingerprint` identifies the inputs of `program` in the disk cache.
    pub fn new(
        scheduler: &'static Scheduler,
        program: Arc<LinkedProgram>,
        fingerprint: [u8; 32],
    ) -> ProgramPipelines {
        let create_entry = |(index, signature): (usize, &Signature)| {
            let kernel = KernelPipelines {
                scheduler,
                program: program.clone(),
                signature: signature.clone(),
                index,
                fingerprint,
                resource_usage: OnceCell::new(),
                work_group_usage: OnceCell::new(),
                variants: Mutex::default(),
            };
            (signature.name.clone(), Arc::new(kernel))
        };
        ProgramPipelines {
            kernels: program.kernels().enumerate().map(create_entry).collect(),
            program,
            device: scheduler.device,
            fingerprint,
        }
    }

    pub fn matches(&self, device: &Device, fingerprint: [u8; 32]) -> bool {
        self.device == device && self.fingerprint == fingerprint
    }

    pub fn find_kernel(&self, name: &str) -> Option<&Arc<KernelPipelines>> {
        self.kernels.get(name)
    }
}

pub struct KernelPipelines {
    pub scheduler: &'static Scheduler,
    pub program: Arc<LinkedProgram>,
    pub signature: Signature,
    index: usize,
    fingerprint: [u8; 32],
    resource_usage: OnceCell<KernelResourceUsage>,
    work_group_usage: OnceCell<WorkGroupUsage>,
    variants: Mutex<FxHashMap<Variant, Arc<VariantSlot>>>,
}

#[derive(Default)]
pub(super) struct VariantSlot {
    /// A thread that needs the variant waits for the thread that is compiling it.
    pub compiled: OnceCell<Arc<CompiledVariant>>,
    /// How often it was requested while it was not compiled.
    pub request_count: AtomicU32,
}

pub struct CompiledVariant {
    pub(super) variant: Variant,
    pub pipeline: Arc<Pipeline>,
    /// Without its SPIR-V.
    pub shader: Shader,
    pub(super) spirv_hash: u64,
    /// For one work-group.
    pub duration: DurationEstimate,
    pub(super) argument_profiler: ArgumentProfiler,
    pub(super) tuner: Tuner,
    jit_compilation: OnceCell<()>,
}

impl CompiledVariant {
    /// On a driver that compiles at the first dispatch, submits an empty one. That keeps the
    /// compilation out of profiled times, and lets the exit handler wait for it.
    pub fn force_jit_compile(self: &Arc<Self>, commands: &CommandContext) -> Result<()> {
        let workarounds = commands.device.untested_target().workarounds;
        // An empty dispatch has no images to bind.
        if !workarounds.contains(Workarounds::COMPILES_AT_FIRST_DISPATCH)
            || !self.shader.image_bindings.is_empty()
        {
            return Ok(());
        }
        let submit_empty_dispatch = || {
            let layout = &self.shader.layout;
            let constants = vec![0; if layout.indirect { 8 } else { layout.bytes as usize }];
            commands.submit_compilation(|recording| {
                recording.encoder.dispatch(&self.pipeline, &constants, [0; 3]);
                recording.resources.push(self.clone());
            })
        };
        self.jit_compilation.get_or_try_init(submit_empty_dispatch).copied()
    }
}

impl KernelPipelines {
    pub fn get_resource_usage(&self) -> &KernelResourceUsage {
        self.resource_usage
            .get_or_init(|| on_large_stack(|| self.program.compute_resource_usage(self.index)))
    }

    /// Runs the optimizations that all variants share, unless the result is in the disk cache.
    pub fn get_work_group_usage(&self) -> WorkGroupUsage {
        *self.work_group_usage.get_or_init(|| {
            let key = self.make_cache_key("work-group usage", &());
            cache::load_value(&key).unwrap_or_else(|| {
                let usage = self.program.compute_work_group_usage(self.index);
                cache::store_value(key, &usage);
                usage
            })
        })
    }

    /// Runs `task` on a compile thread, unless the program has been dropped by then.
    pub fn run_in_background(self: &Arc<Self>, task: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let kernel = Arc::downgrade(self);
        COMPILE_THREADS.post_task(move || {
            if let Some(kernel) = kernel.upgrade() {
                task(&kernel);
            }
        });
    }

    /// Whether any variant has been requested.
    pub fn has_variants(&self) -> bool {
        !self.variants.lock().is_empty()
    }

    pub(super) fn get_slot(&self, variant: &Variant) -> Arc<VariantSlot> {
        self.variants.lock().entry(variant.clone()).or_default().clone()
    }

    pub(super) fn get_or_compile(&self, variant: &Variant) -> Result<Arc<CompiledVariant>> {
        let compile = || on_large_stack(|| self.compile_variant(variant)).map(Arc::new);
        let slot = self.get_slot(variant);
        slot.compiled
            .get_or_try_init(|| trace::record_span("compile", &self.signature.name, compile))
            .cloned()
    }

    pub(super) fn make_cache_key(&self, kind: &str, inputs: &impl serde::Serialize) -> CacheKey {
        let device = self.scheduler.device;
        let target =
            (device.adapter.identity(), device.untested_target(), self.program.is_checked());
        CacheKey::new(kind, &(self.fingerprint, self.index, target, inputs))
    }

    fn compile_variant(&self, variant: &Variant) -> Result<CompiledVariant> {
        let (name, start) = (&self.signature.name, Instant::now());
        let key = self.make_cache_key("pipeline", variant);
        let cached = cache::load_value::<(Shader, Vec<u8>)>(&key);
        let is_cache_miss = cached.is_none();
        let (mut shader, mut cache_data) = match cached {
            Some(entry) => entry,
            None => {
                let map_error = |error| {
                    Error::OutOfResources(format!("cannot compile kernel '{name}': {error}"))
                };
                let compile = |variant: &_| {
                    self.program.compile_shader(self.index, variant).map_err(map_error)
                };
                (self.scheduler.device.compile_shader(variant, compile)?, Vec::new())
            }
        };
        let spirv_time = start.elapsed();
        // If the sub-group code is dead, the group may exceed the limit for a required sub-group size.
        let uses_subgroups = self.get_resource_usage().uses_subgroups
            && self.get_work_group_usage().uses_work_group_communication;
        let subgroup_local_width = uses_subgroups.then_some(variant.local_size[0]);
        let pipeline =
            Pipeline::new(self.scheduler.gpu, &shader, subgroup_local_width, &mut cache_data)?;
        log::debug!(
            "compiled kernel {name} with local size {:?}, coarsening factor {:?}, specialized arguments {:?}, \
             local argument sizes {:?}: SPIR-V in {spirv_time:.1?}, pipeline in {:.1?}",
            variant.local_size,
            shader.coarsening_factor,
            variant.specialized_arguments,
            variant.local_argument_sizes,
            start.elapsed() - spirv_time
        );
        if is_cache_miss {
            cache::store_value(key, &(&shader, cache_data));
        }
        Ok(CompiledVariant {
            variant: variant.clone(),
            spirv_hash: FxBuildHasher.hash_one(std::mem::take(&mut shader.spirv)),
            pipeline: Arc::new(pipeline),
            shader,
            duration: DurationEstimate::default(),
            argument_profiler: ArgumentProfiler::default(),
            tuner: Tuner::default(),
            jit_compilation: OnceCell::new(),
        })
    }
}

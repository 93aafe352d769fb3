//! The device, options and launch that an input is compiled for. Its first two bytes choose them.

use vulcl_compiler::ir::{
    DeviceFeatures, Driver, FloatBehavior, MeasuredBehavior, Tuning, Workarounds,
};
use vulcl_compiler::{
    DispatchParameter, LinkedProgram, Options, ParameterKind, Stage, Target, Variant,
};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Configuration: u16 {
        /// Like lavapipe, and not like a GPU.
        const CPU = 1 << 0;
        /// Like lavapipe 25, or a GPU without NVIDIA's extensions and workarounds.
        const OLDER_DRIVER = 1 << 1;
        /// No optional features.
        const MINIMAL = 1 << 2;
        const CHECKED = 1 << 3;
        const OPENCL_C_3 = 1 << 4;
        const UNOPTIMIZED = 1 << 5;
        const FAST_MATH = 1 << 6;
        const LARGE_LAUNCH = 1 << 7;
        const DISJOINT_ALIGNED_BUFFERS = 1 << 8;
        const ZERO_OFFSETS = 1 << 9;
        const SQUARE_GROUPS = 1 << 10;
        /// Also with the arguments that are worth it folded in.
        const SPECIALIZED = 1 << 11;
        const PACKED_GROUPS = 1 << 12;
    }
}

impl Configuration {
    pub fn split_input(input: &[u8]) -> Option<(Configuration, &[u8])> {
        let (&bits, rest) = input.split_first_chunk()?;
        Some((Configuration::from_bits_retain(u16::from_le_bytes(bits)), rest))
    }

    pub fn prepend_to(self, rest: &[u8]) -> Vec<u8> {
        [&self.bits().to_le_bytes(), rest].concat()
    }

    pub fn options(self) -> Options {
        let flags = [
            (Configuration::OPENCL_C_3, "-cl-std=CL3.0"),
            (Configuration::UNOPTIMIZED, "-cl-opt-disable"),
            (Configuration::FAST_MATH, "-cl-fast-relaxed-math"),
        ];
        let words = flags.iter().filter(|flag| self.contains(flag.0)).map(|flag| flag.1.into());
        Options::from_words(words.collect(), Stage::Compile).unwrap()
    }

    pub fn target(self) -> Target {
        let (cpu, is_recent) =
            (self.contains(Configuration::CPU), !self.contains(Configuration::OLDER_DRIVER));
        let (generic, is_full) = (Target::generic(), !self.contains(Configuration::MINIMAL));
        let float = FloatBehavior {
            fused_fma: is_recent,
            denormals: !is_recent,
            only_fma_flushes: is_recent && !cpu,
            exact_divide: cpu,
            exact_sqrt: cpu,
        };
        let features = DeviceFeatures {
            half: generic.features.half.filter(|_| is_full),
            double: generic.features.double.filter(|_| is_full),
            int64_atomics: is_full,
            device_scope: is_full,
            images: is_full,
            read_write_images: is_full,
            filters_images: is_full,
            subgroup_size: is_full.then_some(if cpu { 8 } else { 32 }),
            explicit_workgroup_layout: is_full && is_recent,
            ..generic.features
        };
        let driver = match (cpu, is_recent) {
            (true, true) => Driver::Lavapipe([26, 2]),
            (true, false) => Driver::Lavapipe([25, 0]),
            (false, true) => Driver::Nvidia,
            (false, false) => Driver::Other,
        };
        Target {
            features,
            behavior: MeasuredBehavior {
                half: float,
                float,
                double: float,
                precise_functions: !cpu,
                divide_keeps_denormals: !is_recent,
            },
            tuning: Tuning { cpu, real_calls: !cpu, wide_multiply: !cpu },
            workarounds: Workarounds::for_driver(driver),
            checked: self.contains(Configuration::CHECKED),
        }
    }

    /// A variant that the runtime could request, if the kernel can be launched.
    pub fn build_variant(self, program: &LinkedProgram, kernel: usize) -> Option<Variant> {
        const MAX_WORK_GROUP_SIZE: u32 = 1024;
        const MAX_ARGUMENT_BYTES: u64 = 32 << 10;
        let (signature, needs) =
            (program.kernels().nth(kernel)?, program.compute_work_group_usage(kernel));
        let chosen =
            if self.contains(Configuration::SQUARE_GROUPS) { [8, 8, 1] } else { [64, 1, 1] };
        let local_size = signature.required_local_size.unwrap_or(chosen);
        let kinds = || signature.parameters.iter().map(|parameter| parameter.kind);
        let argument_bytes: u64 = kinds().map(|kind| u64::from(kind.argument_bytes())).sum();
        let items = local_size.into_iter().fold(1, u32::saturating_mul);
        let can_launch =
            (1..=MAX_WORK_GROUP_SIZE).contains(&items) && argument_bytes <= MAX_ARGUMENT_BYTES;
        let offsets = (0..3).flat_map(|axis| {
            [DispatchParameter::GlobalOffset(axis), DispatchParameter::BaseGlobalId(axis)]
        });
        let zeros = offsets
            .chain([DispatchParameter::SvmAddressOffset])
            .filter(|_| self.contains(Self::ZERO_OFFSETS));
        let locals = kinds().filter(|kind| matches!(kind, ParameterKind::Local { .. }));
        let is_packed = self.contains(Configuration::PACKED_GROUPS)
            && !needs.uses_work_group_communication
            && local_size == chosen;
        can_launch.then(|| Variant {
            local_size,
            local_argument_sizes: locals.map(|_| 256).collect(),
            has_bounds_guard: is_packed || !needs.depends_on_work_group_shape,
            packed_width: is_packed.then_some(2),
            aligned_buffers: self.contains(Configuration::DISJOINT_ALIGNED_BUFFERS),
            distinct_buffers: self.contains(Configuration::DISJOINT_ALIGNED_BUFFERS),
            may_coarsen_x: !is_packed && self.contains(Configuration::LARGE_LAUNCH),
            may_coarsen_y: self.contains(Configuration::SQUARE_GROUPS),
            constant_parameters: zeros.map(|value| (value, 0)).collect(),
            ..Variant::default()
        })
    }
}

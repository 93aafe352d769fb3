//! All that the compiler knows of a device.

use crate::{Signature, Type, Workarounds};
use serde::{Deserialize, Serialize};

/// A device, as the compiler sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub features: DeviceFeatures,
    pub behavior: MeasuredBehavior,
    pub tuning: Tuning,
    pub workarounds: Workarounds,
    /// Whether kernels check their memory accesses, which the user chooses.
    pub checked: bool,
}

/// What a device has enabled. The baseline is Vulkan 1.2 with buffer device addresses and the memory
/// model. Legalization lowers the integer types and storage that a device lacks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DeviceFeatures {
    /// The OpenCL version that the device reports, as in `__OPENCL_VERSION__`.
    pub opencl_version: u32,
    /// Whether its limits are below the full profile's.
    pub embedded: bool,
    pub half: Option<FloatControls>,
    pub float: FloatControls,
    pub double: Option<FloatControls>,
    /// Whether `double` is computed in software.
    pub emulates_double: bool,
    /// `VK_KHR_shader_fma`, for half, float and double.
    pub fma_instruction: [bool; 3],
    /// `shaderInt64`.
    pub int64: bool,
    /// `shaderInt8` and `shaderInt16`.
    pub narrow_integers: bool,
    /// The size of the narrowest access to global memory: 1, 2 or 4. Always 4 without
    /// `narrow_integers`.
    pub min_storage_bytes: u32,
    /// In global memory. Those in local memory take a lock unless `local_int64_atomics` is set.
    pub int64_atomics: bool,
    pub local_int64_atomics: bool,
    /// Atomic addition in global memory, from `VK_EXT_shader_atomic_float`.
    pub float_atomic_add: bool,
    pub double_atomic_add: bool,
    /// `VK_KHR_shader_integer_dot_product`, and whether it is faster than scalar code for packed bytes.
    pub integer_dot_product: bool,
    pub accelerates_dot_product: bool,
    /// `vulkanMemoryModelDeviceScope`. Without it the widest scope is the queue family.
    pub device_scope: bool,
    pub images: bool,
    /// Without it, each image argument has its own descriptors, and there are no image handles.
    pub descriptor_indexing: bool,
    /// Without it, a variant names the format of each image that it writes.
    pub write_without_format: bool,
    /// Image reads without a format.
    pub read_write_images: bool,
    /// Whether its samplers filter every supported image format, with enough precision.
    pub filters_images: bool,
    /// The required size, where vote, ballot, shuffle and arithmetic work on all types.
    pub subgroup_size: Option<u32>,
    /// The smallest and the largest size that a pipeline can require, if it has a choice.
    pub subgroup_size_range: Option<[u32; 2]>,
    /// Whether the sub-groups of a work-group make independent forward progress.
    pub subgroup_forward_progress: bool,
    /// The extensions of the host API, for which programs see a macro too.
    pub api_extensions: Vec<String>,
    /// `VK_KHR_workgroup_memory_explicit_layout`, with 8- and 16-bit access.
    pub explicit_workgroup_layout: bool,
    /// `VK_KHR_shader_maximal_reconvergence`.
    pub maximal_reconvergence: bool,
    pub push_constant_bytes: u32,
    pub local_memory_bytes: u32,
}

/// The execution modes that shaders may request for one floating-point type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatControls {
    /// `SignedZeroInfNanPreserve`.
    pub preserve_special_values: bool,
    /// `RoundingModeRTE`.
    pub round_to_even: bool,
    /// `DenormPreserve`.
    pub preserve_denormals: bool,
}

/// What a device does beyond Vulkan's guarantees. The default assumes only those guarantees.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MeasuredBehavior {
    pub half: FloatBehavior,
    pub float: FloatBehavior,
    pub double: FloatBehavior,
    /// Float `Exp2`, `Log2` and `Sqrt` are within 2.25 ulp, far better than Vulkan promises,
    /// and they and `Rsqrt` give IEEE results for special values.
    pub precise_functions: bool,
    /// Float `FDiv` is within its bound for denormal dividends and quotients too.
    pub divide_keeps_denormals: bool,
}

/// How a device computes in one floating-point type, with its [`FloatControls`] requested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatBehavior {
    pub denormals: bool,
    /// Products and sums keep denormals, and `Fma` flushes them.
    pub only_fma_flushes: bool,
    pub fused_fma: bool,
    pub exact_divide: bool,
    pub exact_sqrt: bool,
}

impl MeasuredBehavior {
    /// The behavior in the float type `ty`.
    pub fn get_float_behavior(&self, ty: Type) -> FloatBehavior {
        match ty {
            Type::F16 => self.half,
            Type::F32 => self.float,
            _ => self.double,
        }
    }
}

impl FloatBehavior {
    /// Every operation is as IEEE 754 specifies.
    pub const IEEE: FloatBehavior = FloatBehavior {
        denormals: true,
        only_fma_flushes: false,
        fused_fma: true,
        exact_divide: true,
        exact_sqrt: true,
    };
}

/// What selects between equivalent code for speed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tuning {
    /// Whether the device is a CPU.
    pub cpu: bool,
    /// Whether the driver compiles a function with `DontInline` once, and calls it.
    pub real_calls: bool,
    /// Whether the driver's high half of a 64-bit product is shorter than long multiplication.
    pub wide_multiply: bool,
}

/// A fact that the built-in library can ask for, and that folds to a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TargetQuery {
    FusedFma(Type),
    /// Always true for `F64`: legalization provides its denormals where the device does not.
    Denormals(Type),
    /// Whether `FDiv` is correctly rounded over the whole range.
    ExactDivide(Type),
    /// Whether `Sqrt` is.
    ExactSqrt(Type),
    /// Whether the type exists. Code that this guards may use it.
    Has(Type),
    /// Whether the type exists in hardware.
    HasNative(Type),
    PreciseFunctions,
    DivideKeepsDenormals,
    Subgroups,
    Cpu,
    FiltersImages,
    /// Whether shaders can use the table of samplers.
    HasSamplers,
    WideMultiply,
}

impl DeviceFeatures {
    /// The sub-group sizes that a kernel can require. Those below the hardware's smallest are
    /// partitions of a hardware sub-group.
    pub fn list_subgroup_sizes(&self) -> Vec<u32> {
        const MIN_PARTITION_SIZE: u32 = 4;
        const MAX_PARTITION_SIZE: u32 = 32;
        let Some(default) = self.subgroup_size else { return Vec::new() };
        let [min, max] = self.subgroup_size_range.unwrap_or([default; 2]);
        let is_available =
            |&size: &u32| size >= min || (MIN_PARTITION_SIZE..=MAX_PARTITION_SIZE).contains(&size);
        (0..=max.ilog2()).map(|log2| 1 << log2).filter(is_available).collect()
    }

    /// The sub-group size that `kernel` observes.
    ///
    /// Kernels for Intel's driver assume that a sub-group lies within one row of their required
    /// work-group, without requiring a size.
    pub fn get_subgroup_size(&self, kernel: &Signature) -> Option<u32> {
        let default = self.subgroup_size?;
        let fit_row = || {
            let [width, ..] = kernel.required_local_size.filter(|_| kernel.uses_intel_subgroups)?;
            let mut sizes = self.list_subgroup_sizes().into_iter();
            sizes.rfind(|&size| size <= default && width.is_multiple_of(size))
        };
        Some(kernel.required_subgroup_size.or_else(fit_row).unwrap_or(default))
    }

    /// The size of the hardware's sub-groups while it runs `kernel`.
    pub fn get_hardware_subgroup_size(&self, kernel: &Signature) -> Option<u32> {
        let [min, max] = self.subgroup_size_range.unwrap_or([self.subgroup_size?; 2]);
        Some(self.get_subgroup_size(kernel)?.clamp(min, max))
    }
}

impl Target {
    /// A typical desktop GPU, for compiling with no device.
    pub fn generic() -> Target {
        let controls = FloatControls {
            preserve_special_values: true,
            round_to_even: true,
            preserve_denormals: false,
        };
        let float = FloatBehavior { fused_fma: true, ..FloatBehavior::default() };
        Target {
            features: DeviceFeatures {
                opencl_version: 300,
                embedded: false,
                half: Some(controls),
                float: controls,
                double: Some(controls),
                emulates_double: false,
                fma_instruction: [false; 3],
                int64: true,
                narrow_integers: true,
                min_storage_bytes: 1,
                int64_atomics: true,
                float_atomic_add: true,
                double_atomic_add: true,
                integer_dot_product: true,
                accelerates_dot_product: true,
                local_int64_atomics: true,
                device_scope: true,
                images: true,
                descriptor_indexing: true,
                write_without_format: true,
                read_write_images: true,
                filters_images: true,
                subgroup_size: Some(32),
                subgroup_size_range: None,
                subgroup_forward_progress: true,
                api_extensions: Vec::new(),
                explicit_workgroup_layout: false,
                maximal_reconvergence: false,
                push_constant_bytes: 128,
                local_memory_bytes: 64 << 10,
            },
            behavior: MeasuredBehavior {
                half: float,
                float,
                double: FloatBehavior { denormals: true, ..float },
                precise_functions: true,
                divide_keeps_denormals: false,
            },
            tuning: Tuning { cpu: false, real_calls: false, wide_multiply: false },
            workarounds: Workarounds::empty(),
            checked: false,
        }
    }

    /// `None` unless `ty` is a float type that the device has.
    pub fn float_controls(&self, ty: Type) -> Option<FloatControls> {
        match ty {
            Type::F16 => self.features.half,
            Type::F32 => Some(self.features.float),
            Type::F64 => self.features.double,
            _ => None,
        }
    }

    /// `None` unless `ty` is a float type that the device has.
    pub fn float_behavior(&self, ty: Type) -> Option<FloatBehavior> {
        self.float_controls(ty).map(|_| self.behavior.get_float_behavior(ty))
    }

    /// Whether the device itself computes in `ty`.
    pub fn has_native_type(&self, ty: Type) -> bool {
        match ty {
            Type::I8 | Type::I16 => self.features.narrow_integers,
            Type::I64 => self.features.int64,
            Type::F16 => self.features.half.is_some(),
            Type::F64 => self.features.double.is_some() && !self.features.emulates_double,
            _ => true,
        }
    }

    /// Whether `OpFmaKHR`, which is always fused, accepts the float type `ty`.
    pub fn has_fma_instruction(&self, ty: Type) -> bool {
        self.features.fma_instruction[ty.bytes().ilog2() as usize - 1]
    }

    /// Adds `double` in software, unless the device has it.
    pub fn emulate_missing_double(&mut self) {
        if self.features.double.is_none() {
            self.features.double = Some(FloatControls::default());
            self.features.emulates_double = true;
            self.behavior.double = FloatBehavior::IEEE;
        }
    }

    pub fn evaluate_query(&self, query: TargetQuery) -> bool {
        let behavior = |ty| self.float_behavior(ty).unwrap_or_default();
        match query {
            TargetQuery::FusedFma(ty) => behavior(ty).fused_fma,
            TargetQuery::Denormals(ty) => ty == Type::F64 || behavior(ty).denormals,
            TargetQuery::ExactDivide(ty) => behavior(ty).exact_divide,
            TargetQuery::ExactSqrt(ty) => behavior(ty).exact_sqrt,
            TargetQuery::Has(ty) => !ty.is_float() || self.float_controls(ty).is_some(),
            TargetQuery::HasNative(ty) => self.has_native_type(ty),
            TargetQuery::PreciseFunctions => self.behavior.precise_functions,
            TargetQuery::DivideKeepsDenormals => self.behavior.divide_keeps_denormals,
            TargetQuery::Subgroups => self.features.subgroup_size.is_some(),
            TargetQuery::WideMultiply => self.tuning.wide_multiply,
            TargetQuery::Cpu => self.tuning.cpu,
            TargetQuery::FiltersImages => self.features.filters_images,
            TargetQuery::HasSamplers => self.features.descriptor_indexing,
        }
    }
}

//! `clGetDeviceInfo`. Each function handles one group of queries and delegates the rest.

use super::extensions::{get_device_extensions, get_language_features};
use crate::ffi::*;
use crate::interop::{external_memory, semaphore};
use crate::platform::{PLATFORM, format_version, to_cl_version};
use crate::queue;
use crate::svm::{core_api as svm, usm};
use opencl_sys::*;
use std::ffi::{CStr, c_char};
use vulcl::compiler::ir::{FloatBehavior, Type};
use vulcl::compiler::{limits, spirv_support};
use vulcl::{Device, DeviceKind, ImageLimits, Properties, identity};

/// Vulkan reports neither clock rates nor caches. Applications divide by these, so they are nominal
/// values rather than zero.
const CLOCK_MHZ: cl_uint = 1000;
const CACHE_LINE_BYTES: cl_uint = 128;
const CACHE_BYTES: cl_ulong = 1 << 20;

/// Images, samplers and `constant` pointers are ordinary arguments of at most eight bytes.
const MAX_HANDLE_ARGUMENTS: cl_uint = 256;

const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// The `LOAD_STORE`, `ADD` and `MIN_MAX` bits for global memory, and for local memory.
const FLOAT_ATOMIC_CAPABILITIES: cl_bitfield = 0b111 | 0b111 << 16;

/// What the built-in library provides for doubles. The rounding modes apply to conversions.
const DOUBLE_BUILT_INS: cl_device_fp_config =
    CL_FP_DENORM | CL_FP_FMA | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;

#[apply(entry)]
fn clGetDeviceInfo(
    device: Ref<super::Device>,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    query_identity_info(device.0, param_name, info)
}

fn query_identity_info(
    device: &'static Device,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    let (properties, version) = (device.properties(), device.features().opencl_version);
    match param_name {
        CL_DEVICE_TYPE => info.write_value::<cl_device_type>(super::get_device_type(device)),
        CL_DEVICE_PLATFORM => info.write_value::<cl_platform_id>(PLATFORM.handle()),
        CL_DEVICE_NAME => info.write_string(&properties.name),
        CL_DEVICE_VENDOR => info.write_string(properties.vendor.name),
        CL_DEVICE_VENDOR_ID => info.write_value::<cl_uint>(properties.vendor.id),
        // Some applications read it into 16 bytes.
        CL_DRIVER_VERSION => info.write_string(identity::VERSION),
        // Applications identify OpenCL drivers by this, so it does not name the Vulkan driver.
        CL_DEVICE_VERSION => info.write_string(format_version(version)),
        CL_DEVICE_NUMERIC_VERSION => info.write_value::<cl_version>(to_cl_version(version)),
        CL_DEVICE_PROFILE if device.features().embedded => info.write_string("EMBEDDED_PROFILE"),
        CL_DEVICE_PROFILE => info.write_string("FULL_PROFILE"),
        // The earliest date that has the required form: no version is certified.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => info.write_string("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => info.write_names(&get_device_extensions(device)),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            info.write_name_versions(&get_device_extensions(device))
        }
        CL_DEVICE_UUID => info.write_slice::<u8>(&properties.device_uuid),
        CL_DRIVER_UUID => info.write_slice::<u8>(&properties.driver_uuid),
        CL_DEVICE_LUID_VALID => info.write_bool(properties.luid.is_some()),
        CL_DEVICE_LUID => info.write_slice::<u8>(&properties.luid.unwrap_or_default().0),
        CL_DEVICE_NODE_MASK => info.write_value::<cl_uint>(properties.luid.unwrap_or_default().1),
        CL_DEVICE_PCI_BUS_INFO_KHR if let Some(address) = properties.pci_address => {
            info.write_slice::<cl_uint>(&address)
        }
        CL_DEVICE_REFERENCE_COUNT => info.write_value::<cl_uint>(1),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => info.write_bool(true),
        _ => query_execution_info(device, param_name, info),
    }
}

fn query_execution_info(
    device: &'static Device,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    let (properties, subgroup_size) = (device.properties(), device.features().subgroup_size);
    match param_name {
        CL_DEVICE_MAX_COMPUTE_UNITS => info.write_value::<cl_uint>(properties.compute_units),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => info.write_value::<cl_uint>(CLOCK_MHZ),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => info.write_value::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => {
            info.write_slice::<usize>(&properties.max_local_size.map(|size| size as usize))
        }
        CL_DEVICE_MAX_WORK_GROUP_SIZE => {
            info.write_value::<usize>(properties.max_work_group_size as usize)
        }
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            info.write_value::<usize>(properties.simd_width as usize)
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => info.write_value::<cl_uint>(
            device
                .features()
                .list_subgroup_sizes()
                .first()
                .map_or(0, |size| properties.max_work_group_size / size),
        ),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
            let sizes = device.features().list_subgroup_sizes().into_iter();
            info.write_slice::<usize>(&sizes.map(|size| size as usize).collect::<Vec<_>>())
        }
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            info.write_bool(subgroup_size.is_some() && device.features().subgroup_forward_progress)
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => {
            info.write_bool(true)
        }
        CL_DEVICE_MAX_PARAMETER_SIZE => {
            info.write_value::<usize>(Properties::MAX_ARGUMENT_BYTES as usize)
        }
        CL_DEVICE_PRINTF_BUFFER_SIZE => info.write_value::<usize>(vulcl::printf::OUTPUT_BYTES),
        CL_DEVICE_EXECUTION_CAPABILITIES => info.write_value::<cl_bitfield>(CL_EXEC_KERNEL),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => {
            info.write_value::<usize>(properties.timer_resolution_ns as usize)
        }
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES
        | CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
            info.write_value::<cl_bitfield>(queue::SUPPORTED_PROPERTIES)
        }
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => {
            info.write_value::<cl_bitfield>(0)
        }
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            info.write_value::<cl_bitfield>(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR)
        }
        CL_DEVICE_SEMAPHORE_TYPES_KHR => info.write_value::<cl_uint>(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR
        | CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
            info.write_slice::<cl_uint>(&semaphore::get_handle_types(device))
        }
        _ => query_memory_info(device, param_name, info),
    }
}

fn query_memory_info(device: &'static Device, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let properties = device.properties();
    let variable_bytes = properties.max_allocation_bytes.min(limits::GLOBAL_BYTES) as usize;
    match param_name {
        CL_DEVICE_ADDRESS_BITS => info.write_value::<cl_uint>(64),
        CL_DEVICE_GLOBAL_MEM_SIZE => info.write_value::<cl_ulong>(properties.global_memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            info.write_value::<cl_ulong>(properties.max_allocation_bytes)
        }
        CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => info.write_value::<usize>(variable_bytes),
        // Leaves capacity for other variables and for constants.
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE => info.write_value::<usize>(variable_bytes / 4),
        CL_DEVICE_MAX_CONSTANT_ARGS => info.write_value::<cl_uint>(MAX_HANDLE_ARGUMENTS),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => {
            info.write_value::<cl_uint>(Properties::BUFFER_ALIGNMENT as cl_uint * 8)
        }
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => {
            info.write_value::<cl_uint>(Properties::BUFFER_ALIGNMENT as cl_uint)
        }
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => info.write_value::<cl_uint>(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info.write_value::<cl_uint>(CACHE_LINE_BYTES),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => info.write_value::<cl_ulong>(CACHE_BYTES),
        CL_DEVICE_LOCAL_MEM_TYPE => {
            info.write_value::<cl_uint>(if properties.kind == DeviceKind::Cpu {
                CL_GLOBAL
            } else {
                CL_LOCAL
            })
        }
        CL_DEVICE_LOCAL_MEM_SIZE => info.write_value::<cl_ulong>(properties.local_memory_bytes),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => info.write_bool(false),
        CL_DEVICE_HOST_UNIFIED_MEMORY => info.write_bool(properties.unified_memory),
        CL_DEVICE_SVM_CAPABILITIES => {
            info.write_value::<cl_bitfield>(svm::get_capabilities(device))
        }
        _ if let Some(bits) = usm::query_capabilities(device, param_name) => {
            info.write_value::<cl_bitfield>(bits)
        }
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR
        | CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR => {
            info.write_slice::<cl_uint>(&external_memory::get_handle_types(device))
        }
        _ => query_image_info(device, param_name, info),
    }
}

fn query_image_info(device: &'static Device, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let limits = device.properties().images.as_ref();
    let limit = |get_limit: fn(&ImageLimits) -> u32| limits.map_or(0, get_limit);
    match param_name {
        CL_DEVICE_IMAGE_SUPPORT => info.write_bool(limits.is_some()),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS if !device.features().read_write_images => {
            info.write_value::<cl_uint>(0)
        }
        CL_DEVICE_MAX_READ_IMAGE_ARGS => {
            info.write_value::<cl_uint>(limit(|limits| limits.max_arguments[0]))
        }
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            info.write_value::<cl_uint>(limit(|limits| limits.max_arguments[1]))
        }
        CL_DEVICE_MAX_SAMPLERS => info.write_value::<cl_uint>(limit(|_| MAX_HANDLE_ARGUMENTS / 2)),
        CL_DEVICE_IMAGE2D_MAX_WIDTH => {
            info.write_value::<usize>(limit(|limits| limits.max_width) as usize)
        }
        CL_DEVICE_IMAGE2D_MAX_HEIGHT => {
            info.write_value::<usize>(limit(|limits| limits.max_height_2d) as usize)
        }
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            info.write_value::<usize>(limit(|limits| limits.max_size_3d) as usize)
        }
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => {
            info.write_value::<usize>(limit(|limits| limits.max_layers) as usize)
        }
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => {
            info.write_value::<usize>(limit(|limits| limits.max_buffer_pixels) as usize)
        }
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            info.write_value::<cl_uint>(limit(|limits| limits.buffer_alignment))
        }
        _ => query_language_info(device, param_name, info),
    }
}

fn query_language_info(
    device: &'static Device,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    const ATOMICS: cl_bitfield = CL_DEVICE_ATOMIC_ORDER_RELAXED
        | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
        | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
        | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | CL_DEVICE_ATOMIC_SCOPE_DEVICE
        | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    match param_name {
        CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => info.write_bool(true),
        // The latest fully supported version. 2.0 needs pipes and device-side enqueue.
        CL_DEVICE_OPENCL_C_VERSION => {
            info.write_string(format!("OpenCL C 1.2 {}", identity::get().name))
        }
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => {
            info.write_value::<cl_version>(to_cl_version(120))
        }
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let versions = [100, 110, 120, 300, 310].into_iter();
            let supported = versions.filter(|&version| version <= device.features().opencl_version);
            let named = supported.map(|version| ("OpenCL C", to_cl_version(version)));
            info.write_name_versions(&named.collect::<Vec<_>>())
        }
        CL_DEVICE_OPENCL_C_FEATURES => info.write_name_versions(&get_language_features(device)),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => info.write_value::<cl_bitfield>(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            info.write_value::<cl_bitfield>(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        // Zero means the type's natural alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => info.write_value::<cl_uint>(0),
        _ => query_spirv_info(device, param_name, info),
    }
}

fn query_spirv_info(device: &'static Device, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let pointers =
        |names: &[&'static CStr]| -> Vec<_> { names.iter().map(|n| n.as_ptr()).collect() };
    match param_name {
        CL_DEVICE_IL_VERSION => {
            let names = spirv_support::MINOR_VERSIONS.map(|minor| format!("SPIR-V_1.{minor}"));
            info.write_string(names.collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            let named =
                spirv_support::MINOR_VERSIONS.map(|minor| ("SPIR-V", make_version(1, minor, 0)));
            info.write_name_versions(&named.collect::<Vec<_>>())
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => {
            info.write_slice::<*const c_char>(&pointers(spirv_support::INSTRUCTION_SETS))
        }
        CL_DEVICE_SPIRV_EXTENSIONS => info.write_slice::<*const c_char>(&pointers(
            &spirv_support::extensions(device.untested_target()),
        )),
        CL_DEVICE_SPIRV_CAPABILITIES => {
            info.write_slice::<cl_uint>(&spirv_support::capabilities(device.untested_target()))
        }
        _ => query_arithmetic_info(device, param_name, info),
    }
}

fn query_arithmetic_info(
    device: &'static Device,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    match param_name {
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => {
            info.write_value::<cl_uint>(1)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            info.write_value::<cl_uint>(device.features().double.is_some().into())
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            info.write_value::<cl_uint>(device.features().half.is_some().into())
        }
        CL_DEVICE_HALF_FP_CONFIG => info.write_value::<cl_bitfield>(
            device.target().float_behavior(Type::F16).map_or(0, to_fp_config),
        ),
        // The built-in library emulates these where the device's operations are inexact.
        CL_DEVICE_SINGLE_FP_CONFIG => info.write_value::<cl_bitfield>(
            to_fp_config(device.target().behavior.float) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        ),
        CL_DEVICE_DOUBLE_FP_CONFIG => info.write_value::<cl_bitfield>(
            device
                .target()
                .float_behavior(Type::F64)
                .map_or(0, |double| to_fp_config(double) | DOUBLE_BUILT_INS),
        ),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => info.write_value::<cl_bitfield>(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
        ),
        _ if (CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
            ..=CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED)
            .contains(&param_name) =>
        {
            // Signed and unsigned products. Mixed and saturating ones are not reported.
            let is_accelerated = device.features().accelerates_dot_product.into();
            info.write_slice::<cl_bool>(&[
                is_accelerated,
                is_accelerated,
                CL_FALSE,
                CL_FALSE,
                CL_FALSE,
                CL_FALSE,
            ])
        }
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => info.write_value(FLOAT_ATOMIC_CAPABILITIES),
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            let features = device.features();
            let is_supported = features.double.is_some() && features.int64_atomics;
            info.write_value(if is_supported { FLOAT_ATOMIC_CAPABILITIES } else { 0 })
        }
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => info.write_value::<cl_bitfield>(0),
        _ => query_unsupported_feature_info(device, param_name, info),
    }
}

fn to_fp_config(behavior: FloatBehavior) -> cl_device_fp_config {
    let denormals = if behavior.denormals { CL_FP_DENORM } else { 0 };
    let fma = if behavior.fused_fma { CL_FP_FMA } else { 0 };
    CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | denormals | fma
}

/// Sub-devices, built-in kernels, pipes and device-side queues.
fn query_unsupported_feature_info(
    device: &Device,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    match param_name {
        CL_DEVICE_PARENT_DEVICE => info.write_value::<cl_device_id>(std::ptr::null_mut()),
        CL_DEVICE_PARTITION_PROPERTIES | CL_DEVICE_PARTITION_TYPE => {
            info.write_value::<cl_device_partition_property>(0)
        }
        CL_DEVICE_BUILT_IN_KERNELS => info.write_names(&[]),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => info.write_name_versions(&[]),
        CL_DEVICE_PIPE_SUPPORT => info.write_bool(false),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => info.write_value::<cl_uint>(0),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => info.write_value::<cl_bitfield>(0),
        _ => super::vendor_info::query_vendor_info(device, param_name, info),
    }
}

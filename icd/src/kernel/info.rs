//! The queries of kernels and their arguments.

use super::Kernel;
use crate::device;
use crate::ffi::*;
use opencl_sys::*;
use vulcl::compiler::ParameterKind;
use vulcl::compiler::ir::ImageAccess;
use vulcl::program::ProgramOrigin;
use vulcl::{Device, KernelLimits};

impl Kernel {
    /// Resolves the device of a query, which may be null if there is only one.
    fn get_limits(&self, handle: Handle) -> Result<(&'static Device, KernelLimits)> {
        let executables = self.program.runtime.executables();
        let devices: Vec<_> = executables.iter().map(|executable| executable.device()).collect();
        let device = match devices[..] {
            [only] if handle.is_null() => only,
            _ => device::resolve_device(handle, &devices)?,
        };
        Ok((device, self.runtime.lock().limits(device)?))
    }

    fn required_local_size(&self) -> Option<[usize; 3]> {
        self.signature.required_local_size.map(|size| size.map(|size| size as usize))
    }
}

#[apply(entry)]
fn clGetKernelInfo(kernel: Ref<Kernel>, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let signature = &kernel.signature;
    match param_name {
        CL_KERNEL_FUNCTION_NAME => info.write_string(&signature.name),
        CL_KERNEL_NUM_ARGS => info.write_value::<cl_uint>(signature.parameters.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => info.write_value::<cl_uint>(kernel.reference_count()),
        CL_KERNEL_CONTEXT => info.write_value::<cl_context>(kernel.program.context.handle()),
        CL_KERNEL_PROGRAM => info.write_value::<cl_program>(kernel.program.handle()),
        CL_KERNEL_ATTRIBUTES => match kernel.program.runtime.origin() {
            ProgramOrigin::Source(_) | ProgramOrigin::Link => {
                info.write_string(&signature.attributes)
            }
            ProgramOrigin::Binaries(_) | ProgramOrigin::Spirv { .. } => info.write_string(""),
        },
        _ => info.reject_query(param_name),
    }
}

#[apply(entry)]
fn clGetKernelArgInfo(
    kernel: Ref<Kernel>,
    index: cl_uint,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    let parameter = kernel.get_parameter(index)?.declaration;
    match param_name {
        CL_KERNEL_ARG_NAME => info.write_string(&parameter.name),
        CL_KERNEL_ARG_TYPE_NAME => info.write_string(&parameter.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => info.write_value::<cl_uint>(match parameter.kind {
            ParameterKind::Global | ParameterKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ParameterKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParameterKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => info.write_value::<cl_uint>(match parameter.kind {
            ParameterKind::Image { access, .. } => match access {
                ImageAccess::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                ImageAccess::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                ImageAccess::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            },
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let qualifiers = [
                (parameter.is_const, CL_KERNEL_ARG_TYPE_CONST),
                (parameter.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                (parameter.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
            ];
            let present = qualifiers.iter().filter(|qualifier| qualifier.0);
            info.write_value::<cl_bitfield>(
                present.map(|qualifier| cl_bitfield::from(qualifier.1)).sum(),
            )
        }
        _ => info.reject_query(param_name),
    }
}

#[apply(entry)]
fn clGetKernelWorkGroupInfo(
    kernel: Ref<Kernel>,
    device: Handle,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    let (device, limits) = kernel.get_limits(device)?;
    match param_name {
        CL_KERNEL_WORK_GROUP_SIZE => info.write_value::<usize>(limits.max_work_group_size as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            info.write_slice::<usize>(&kernel.required_local_size().unwrap_or_default())
        }
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            info.write_value::<usize>(device.properties().simd_width as usize)
        }
        CL_KERNEL_LOCAL_MEM_SIZE => info.write_value::<cl_ulong>(limits.local_bytes),
        CL_KERNEL_PRIVATE_MEM_SIZE => info.write_value::<cl_ulong>(limits.private_bytes),
        // Vulkan does not report register spills.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => info.write_value::<cl_ulong>(0),
        _ => info.reject_query(param_name),
    }
}

#[apply(entry)]
fn clGetKernelSubGroupInfo(
    kernel: Ref<Kernel>,
    device: Handle,
    param_name: cl_uint,
    input_value_size: usize,
    input_value: *const c_void,
    info: InfoWriter,
) -> Result<()> {
    let (device, limits) = kernel.get_limits(device)?;
    let sub_group_size = device.features().get_subgroup_size(&kernel.signature);
    let sub_group_size = sub_group_size
        .ok_or_else(|| error!(CL_INVALID_OPERATION, "device does not support sub-groups"))?
        as usize;
    let max_work_group_size = limits.max_work_group_size as usize;
    let input_product = |max_count| {
        let count = count_size_elements(input_value_size, max_count)?;
        // SAFETY: the input has this size.
        let sizes = unsafe { try_make_slice(input_value.cast::<usize>(), count) };
        let sizes = sizes.ok_or_else(|| error!(CL_INVALID_VALUE, "input_value is NULL"))?;
        Result::Ok(sizes.iter().fold(1, |product: usize, &size| product.saturating_mul(size)))
    };
    match param_name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
            input_product(3)?;
            info.write_value::<usize>(sub_group_size)
        }
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
            info.write_value::<usize>(input_product(3)?.div_ceil(sub_group_size))
        }
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let work_item_count = input_product(1)?.saturating_mul(sub_group_size);
            let dimension_count = count_size_elements(info.capacity(), 3).unwrap_or(3);
            let size = kernel.required_local_size().unwrap_or([work_item_count, 1, 1]);
            let fits = (1..=max_work_group_size).contains(&work_item_count)
                && size[0] <= device.properties().max_local_size[0] as usize
                && size[..dimension_count].iter().product::<usize>() == work_item_count;
            info.write_slice::<usize>(&if fits { size } else { [0; 3] }[..dimension_count])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => {
            info.write_value::<usize>(max_work_group_size.div_ceil(sub_group_size))
        }
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => {
            info.write_value::<usize>(kernel.signature.required_subgroups.unwrap_or(0) as usize)
        }
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            info.write_value::<usize>(kernel.signature.required_subgroup_size.unwrap_or(0) as usize)
        }
        _ => info.reject_query(param_name),
    }
}

/// Converts a size in bytes to a count of `size_t` in `1..=max_count`.
fn count_size_elements(bytes: usize, max_count: usize) -> Result<usize> {
    let count = bytes / size_of::<usize>();
    ensure!(
        bytes.is_multiple_of(size_of::<usize>()) && (1..=max_count).contains(&count),
        CL_INVALID_VALUE,
        "input_value_size is {bytes}, expected 1 to {max_count} times sizeof(size_t)"
    );
    Ok(count)
}

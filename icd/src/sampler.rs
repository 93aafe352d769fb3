//! Samplers.

use crate::context::Context;
use crate::ffi::*;
use opencl_sys::*;
use vulcl::Addressing;

pub struct Sampler {
    pub runtime: vulcl::Sampler,
    pub context: Ref<Context>,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: PropertyList,
}

impl_object!(Sampler, "sampler", CL_INVALID_SAMPLER);
impl_retain_release!(Sampler, clRetainSampler, clReleaseSampler);

fn create_sampler(
    context: Ref<Context>,
    [normalized, addressing, filter]: [cl_uint; 3],
    properties: PropertyList,
) -> Result<Ref<Sampler>> {
    context.check_has_images()?;
    ensure!(
        normalized <= CL_TRUE,
        CL_INVALID_VALUE,
        "normalized_coords is {normalized}, expected CL_TRUE or CL_FALSE"
    );
    let linear = filter == CL_FILTER_LINEAR;
    ensure!(
        linear || filter == CL_FILTER_NEAREST,
        CL_INVALID_VALUE,
        "filter_mode {filter:#x} is invalid"
    );
    let mode = match addressing {
        CL_ADDRESS_NONE => Addressing::None,
        CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
        CL_ADDRESS_CLAMP => Addressing::Clamp,
        CL_ADDRESS_REPEAT => Addressing::Repeat,
        CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
        _ => return Err(error!(CL_INVALID_VALUE, "addressing_mode {addressing:#x} is invalid")),
    };
    let runtime = vulcl::Sampler { normalized: normalized == CL_TRUE, addressing: mode, linear };
    Ok(Ref::new(Sampler { runtime, context, addressing, filter, properties }))
}

#[apply(entry)]
fn clCreateSampler(
    context: Ref<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Ref<Sampler>> {
    create_sampler(context, [normalized, addressing, filter], PropertyList::default())
}

#[apply(entry)]
fn clCreateSamplerWithProperties(
    context: Ref<Context>,
    properties: PropertyList,
) -> Result<Ref<Sampler>> {
    let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    let values = properties.parse_values(names.map(u64::from), error_code!(CL_INVALID_VALUE))?;
    let defaults = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
    let narrow = |value| cl_uint::try_from(value).unwrap_or(cl_uint::MAX);
    create_sampler(
        context,
        std::array::from_fn(|i| values[i].map_or(defaults[i], narrow)),
        properties,
    )
}

#[apply(entry)]
fn clGetSamplerInfo(sampler: Ref<Sampler>, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    match param_name {
        CL_SAMPLER_REFERENCE_COUNT => info.write_value::<cl_uint>(sampler.reference_count()),
        CL_SAMPLER_CONTEXT => info.write_value::<cl_context>(sampler.context.handle()),
        CL_SAMPLER_NORMALIZED_COORDS => info.write_bool(sampler.runtime.normalized),
        CL_SAMPLER_ADDRESSING_MODE => info.write_value::<cl_addressing_mode>(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => info.write_value::<cl_filter_mode>(sampler.filter),
        CL_SAMPLER_PROPERTIES => {
            info.write_slice::<cl_sampler_properties>(sampler.properties.as_slice())
        }
        _ => info.reject_query(param_name),
    }
}

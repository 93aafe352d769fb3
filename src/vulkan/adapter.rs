//! Enumerates the Vulkan devices and selects each one's features, without opening any.

use super::features::{self, Selection};
use super::injection;
use super::overrides::apply_overrides;
use super::physical::{Physical, Policy, convert_to_string};
use crate::{DeviceKind, Properties, identity, os, settings};
use ash::vk;
use std::ffi::CString;
use std::sync::LazyLock;
use vulcl_compiler::Target;
use vulcl_compiler::ir::{Type, TypedOperation};

/// A suitable device.
#[derive(Clone)]
pub struct Adapter {
    pub properties: Properties,
    /// The maximum work-group counts of one dispatch.
    pub max_groups: [u32; 3],
    /// The maximum number of hardware sub-groups in a work-group of a kernel that uses sub-groups.
    pub max_subgroup_count: u32,
    /// Lavapipe before version 25 ends a loop after 65,535 iterations.
    pub may_truncate_loops: bool,
    /// Whether a submission that runs for seconds loses the device, however short its kernels are.
    pub has_watchdog: bool,
    /// Whether the host reads [`super::MemoryUsage::Host`] memory at full speed.
    pub has_coherent_cache: bool,
    /// Zero where the queue has no timestamps.
    pub timestamp_bits: u32,
    /// The operations whose results `VULCL_FAULT` corrupts.
    pub faulty_operations: Vec<TypedOperation>,
    /// The types that failed the self-test in an earlier process, each with the reason.
    pub withdrawn_types: Vec<(Type, String)>,
    pub(super) physical: Physical,
    pub(super) selection: Selection,
    pub(super) queue_family: u32,
}

/// A rejected Vulkan device, or Vulkan itself if no instance can be created.
#[derive(Clone, Debug)]
pub struct Unsuitable {
    pub name: String,
    /// The cause, and a remedy if there is one.
    pub reason: String,
}

impl Unsuitable {
    const NOT_SELECTED: &str = "VULCL_DEVICE selects another device";

    /// Whether the user excluded it.
    pub fn is_deselected(&self) -> bool {
        self.reason == Unsuitable::NOT_SELECTED
    }
}

/// The devices that the settings select, in Vulkan's order.
pub fn adapters() -> Vec<Result<Adapter, Unsuitable>> {
    let (instance, handles) = match create_instance() {
        Ok(started) => started,
        Err(reason) => return vec![Err(Unsuitable { name: "Vulkan".into(), reason })],
    };
    let create_adapter = |(index, handle)| {
        // SAFETY: the handle is the instance's.
        let core = unsafe { instance.get_physical_device_properties(handle) };
        let name = convert_to_string(core.device_name_as_c_str());
        let adapter = if !settings::get().selects_device(index, &name) {
            Err(Unsuitable::NOT_SELECTED.into())
        } else if core.api_version < vk::API_VERSION_1_2 {
            let minor = vk::api_version_minor(core.api_version);
            Err(format!("apiVersion is 1.{minor}, but 1.2 is required; install a newer driver"))
        } else {
            let mut physical = Physical::query(instance, handle, core);
            apply_overrides(&mut physical);
            Adapter::new(physical, index)
        };
        adapter.map_err(|reason| Unsuitable { name, reason })
    };
    handles.into_iter().enumerate().map(create_adapter).collect()
}

fn create_instance() -> Result<(&'static ash::Instance, Vec<vk::PhysicalDevice>), String> {
    // SAFETY: this loads the system's Vulkan loader, and the leak keeps it loaded.
    let entry = unsafe { ash::Entry::load() }
        .map_err(|error| format!("cannot load libvulkan.so.1 ({error}); install libvulkan1"))?;
    let entry = Box::leak(Box::new(entry));
    let name = CString::new(identity::get().name).unwrap_or_default();
    let application =
        vk::ApplicationInfo::default().engine_name(&name).api_version(vk::API_VERSION_1_2);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    // The loader hides drivers such as MoltenVK unless they are requested. It implements this
    // extension itself from 1.3.216 on, and listing the extensions would load every driver twice.
    let extensions = [ash::khr::portability_enumeration::NAME.as_ptr()];
    // SAFETY: the loader is loaded.
    let loader_version = unsafe { entry.try_enumerate_instance_version() }.ok().flatten();
    if loader_version >= Some(vk::make_api_version(0, 1, 3, 216)) {
        info = info
            .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR)
            .enabled_extension_names(&extensions);
    }
    let describe_error = |error| {
        format!(
            "no Vulkan driver initializes ({error:?}); install your GPU's driver, or mesa-vulkan-drivers"
        )
    };
    // SAFETY: `info` is complete, and the instance is never destroyed.
    unsafe {
        let instance =
            Box::leak(Box::new(entry.create_instance(&info, None).map_err(describe_error)?));
        Ok((instance, instance.enumerate_physical_devices().map_err(describe_error)?))
    }
}

impl Adapter {
    fn new(physical: Physical, vulkan_index: usize) -> Result<Adapter, String> {
        let mut selection = features::select_features(&physical).map_err(|name| {
            format!("the required Vulkan feature {name} is not supported; try a newer driver")
        })?;
        let families = &physical.queue_families;
        // A family without graphics has lower latency, and does not wait for the compositor.
        let has = |family: usize, flag| families[family].queue_flags.contains(flag);
        let computing = (0..families.len()).filter(|&family| has(family, vk::QueueFlags::COMPUTE));
        let family = computing.min_by_key(|&family| has(family, vk::QueueFlags::GRAPHICS));
        let family = family.ok_or("no queue family supports compute")?;
        let max_subgroup_count = physical.size_control.max_compute_workgroup_subgroups;
        let properties = physical.describe_properties(&selection, vulkan_index);
        selection.target.features.embedded = !properties.meets_full_profile();
        selection.target.features.api_extensions =
            properties.list_api_extensions().map(|extension| extension.name.into()).collect();
        Ok(Adapter {
            properties,
            max_groups: physical.core.limits.max_compute_work_group_count,
            max_subgroup_count: if selection.pins_subgroups {
                max_subgroup_count
            } else {
                u32::MAX
            },
            may_truncate_loops: physical
                .parse_lavapipe_version()
                .is_some_and(|version| version < [25, 0]),
            has_watchdog: physical.policy.has_watchdog,
            has_coherent_cache: physical.memory.has_coherent_cache(),
            faulty_operations: injection::get_faulty_operations(),
            withdrawn_types: Vec::new(),
            timestamp_bits: families[family].timestamp_valid_bits,
            queue_family: family as u32,
            physical,
            selection,
        })
    }

    /// The compiler's target, with only the float behavior that Vulkan guarantees.
    pub fn target(&self) -> &Target {
        &self.selection.target
    }

    pub fn policy(&self) -> &Policy {
        &self.physical.policy
    }

    /// This adapter without the type `ty`. `None` if it is unusable then.
    pub fn withdraw_type(mut self, ty: Type, reason: &str) -> Option<Adapter> {
        let features = &mut self.physical.features;
        *match ty {
            Type::I8 => &mut features.v12.shader_int8,
            Type::I16 => &mut features.core.shader_int16,
            Type::I64 => &mut features.core.shader_int64,
            Type::F16 => &mut features.v12.shader_float16,
            Type::F64 => &mut features.core.shader_float64,
            _ => return None,
        } = vk::FALSE;
        self.withdrawn_types.push((ty, reason.into()));
        let adapter = Adapter::new(self.physical, self.properties.vulkan_index).ok()?;
        Some(Adapter { withdrawn_types: self.withdrawn_types, ..adapter })
    }

    /// A cache key that changes with whatever can change a shader's results: the device, its
    /// driver, the self-test's settings and, for a CPU device, the instructions in use.
    pub fn identity(&self) -> impl serde::Serialize + '_ {
        static PROCESSOR: LazyLock<([u64; 3], Option<String>)> = LazyLock::new(|| {
            (os::get_processor_identity(), std::env::var("GALLIUM_OVERRIDE_CPU_CAPS").ok())
        });
        let (core, properties) = (&self.physical.core, &self.properties);
        (
            (&properties.name, &properties.driver, core.driver_version, core.pipeline_cache_uuid),
            (properties.kind == DeviceKind::Cpu).then(|| &*PROCESSOR),
            (
                self.policy().skips_self_test,
                self.policy().assumes_desktop_float,
                &self.faulty_operations,
            ),
        )
    }
}

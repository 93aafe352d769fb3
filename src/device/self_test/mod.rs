//! Tests the Vulkan driver's arithmetic against the host's, since few drivers have met vulcl.
//!
//! Float behavior is measured when the device starts, because the front end and the device queries
//! depend on it. The operations of a type are checked when a shader that is not in the disk cache
//! first uses that type. A failing operation is replaced by its library implementation, which is
//! checked in turn. If that fails too, the shader is rejected, and later processes do not offer the
//! type. All results are cached by [`Adapter::identity`].

mod behavior;
mod kernel;
mod operands;
mod reference;

use crate::cache::{self, CacheKey};
use crate::vulkan::{Adapter, Gpu, Unsuitable};
use crate::{Error, Result, os};
use kernel::{Check, Runner};
use parking_lot::Mutex;
use reference::Sample;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use vulcl_compiler::ir::{NUMERIC_TYPES, Type, TypedOperation};
use vulcl_compiler::{Shader, Target, Variant};

/// The types that any replacement may use.
const BASE_TYPE_COUNT: usize = 3;

/// The result of the self-test for the operations of one type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeReport {
    pub ty: Type,
    pub operation_count: usize,
    pub failures: Vec<OperationFailure>,
}

/// An operation for which the device returned a wrong result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OperationFailure {
    pub operation: TypedOperation,
    /// The first wrong result, with its operands.
    pub mismatch: String,
    /// Whether the results are right with the library's implementations.
    pub is_replaced: bool,
}

impl TypeReport {
    /// Why the type cannot be used, if so.
    pub fn get_withdrawal_reason(&self) -> Option<String> {
        let failure = self.failures.iter().find(|failure| !failure.is_replaced)?;
        Some(format!("{}, and no replacement is correct", failure.mismatch))
    }
}

/// Rejects an adapter that fails what every kernel needs, and removes the types that an earlier
/// process withdrew.
pub fn validate_adapter(mut adapter: Adapter) -> Result<Adapter, Unsuitable> {
    if adapter.policy().skips_self_test {
        return Ok(adapter);
    }
    let (name, driver) = (adapter.properties.name.clone(), adapter.properties.driver.clone());
    let reject = |reason| Unsuitable { name: name.clone(), reason };
    let completes_long_loop = || {
        let gpu = Box::leak(Box::new(Gpu::open(Box::leak(Box::new(adapter.clone())))?));
        Runner { gpu, replaced_operations: &[] }.completes_long_loop()
    };
    if adapter.may_truncate_loops
        && load_or_compute(CacheKey::new("long loops", &adapter.identity()), completes_long_loop)
            != Ok(true)
    {
        return Err(reject(format!(
            "{driver} ends loops after 65,535 iterations; install Mesa 25 or later \
             (on Debian 12, mesa-vulkan-drivers from bookworm-backports)"
        )));
    }
    for (ty, reason) in load_withdrawals(&adapter) {
        adapter = adapter
            .withdraw_type(ty, &reason)
            .ok_or_else(|| reject(format!("the self-test failed on {driver}: {reason}")))?;
    }
    Ok(adapter)
}

/// The adapter's target with its measured behavior. `open_gpu` is called only on a cache miss.
pub fn measure_target(
    adapter: &Adapter,
    open_gpu: impl FnOnce() -> Result<&'static Gpu>,
) -> Result<Target> {
    let measure = || {
        let runner = Runner { gpu: open_gpu()?, replaced_operations: &[] };
        os::with_default_float_environment(|| behavior::measure_behavior(&runner))
    };
    let mut behavior = if adapter.policy().skips_self_test {
        adapter.target().behavior.clone()
    } else {
        let key = CacheKey::new("behavior", &(adapter.identity(), adapter.target()));
        load_or_compute(key, measure)?
    };
    if adapter.policy().assumes_desktop_float {
        (behavior.float.exact_divide, behavior.float.exact_sqrt) = (false, false);
        (behavior.precise_functions, behavior.divide_keeps_denormals) = (true, true);
    }
    Ok(Target { behavior, ..adapter.target().clone() })
}

fn load_or_compute<T: Serialize + DeserializeOwned>(
    key: CacheKey,
    compute: impl FnOnce() -> Result<T>,
) -> Result<T> {
    cache::load_value(&key)
        .map_or_else(|| compute().inspect(|value| cache::store_value(key, value)), Ok)
}

fn get_withdrawals_key(adapter: &Adapter) -> CacheKey {
    CacheKey::new("withdrawn types", &adapter.identity())
}

fn load_withdrawals(adapter: &Adapter) -> Vec<(Type, String)> {
    cache::load_value(&get_withdrawals_key(adapter)).unwrap_or_default()
}

/// The reports of the types that have been tested on one device.
#[derive(Default)]
pub struct SelfTest {
    reports: Mutex<Vec<TypeReport>>,
}

impl SelfTest {
    /// Calls `compile` with the operations to replace, until all types of its shader are tested and
    /// all their failing operations replaced.
    pub fn compile_tested_shader(
        &self,
        gpu: &'static Gpu,
        target: &Target,
        variant: &Variant,
        compile: impl Fn(&Variant) -> Result<Shader>,
    ) -> Result<Shader> {
        let faulty_operations = gpu.adapter.faulty_operations.clone();
        let mut variant = Variant { faulty_operations, ..variant.clone() };
        variant.replaced_operations = list_replaced_operations(&self.reports.lock());
        loop {
            let shader = compile(&variant)?;
            if gpu.adapter.policy().skips_self_test {
                return Ok(shader);
            }
            let mut tester =
                Tester { gpu, target, reports: &mut self.reports.lock(), reads_cache: true };
            tester.test_types(&shader.operation_types)?;
            let mut used =
                tester.reports.iter().filter(|report| shader.operation_types.contains(&report.ty));
            if let Some(reason) = used.find_map(TypeReport::get_withdrawal_reason) {
                return Err(Error::OutOfResources(format!(
                    "the device failed its self-test: {reason}"
                )));
            }
            let failed = list_replaced_operations(tester.reports);
            if failed == variant.replaced_operations {
                return Ok(shader);
            }
            variant.replaced_operations = failed;
        }
    }
}

/// Tests every type that the device has, whatever the cache holds.
pub fn test_all_types(gpu: &'static Gpu, target: &Target) -> Result<Vec<TypeReport>> {
    let mut reports = Vec::new();
    Tester { gpu, target, reports: &mut reports, reads_cache: false }.test_types(&NUMERIC_TYPES)?;
    Ok(reports)
}

fn list_replaced_operations(reports: &[TypeReport]) -> Vec<TypedOperation> {
    let failures = reports.iter().flat_map(|report| &report.failures);
    failures.filter(|failure| failure.is_replaced).map(|failure| failure.operation).collect()
}

struct Tester<'a> {
    gpu: &'static Gpu,
    target: &'a Target,
    reports: &'a mut Vec<TypeReport>,
    reads_cache: bool,
}

impl Tester<'_> {
    /// Adds a report for each of `types` that has none. One kernel tests them all.
    fn test_types(&mut self, types: &[Type]) -> Result<()> {
        let mut untested = Vec::new();
        for ty in NUMERIC_TYPES.into_iter().filter(|ty| types.contains(ty)) {
            if self.target.has_native_type(ty) && self.reports.iter().all(|report| report.ty != ty)
            {
                match self.reads_cache.then(|| cache::load_value(&self.get_key(ty))).flatten() {
                    Some(report) => self.reports.push(report),
                    None => untested.push(ty),
                }
            }
        }
        let is_native = |ty| self.target.has_native_type(ty);
        let operations: Vec<_> = TypedOperation::all()
            .filter(|operation| untested.contains(&operation.principal_type()))
            .filter(|operation| is_native(operation.operand) && is_native(operation.result))
            .collect();
        let mismatches = self.find_mismatches(&operations, &[])?;
        for ty in untested {
            let of_type = |operation: &TypedOperation| operation.principal_type() == ty;
            let mismatches =
                Vec::from_iter(mismatches.iter().copied().filter(|m| of_type(&m.operation)));
            let failures = self.test_replacements(ty, &mismatches)?;
            let operation_count = operations.iter().filter(|operation| of_type(operation)).count();
            self.add_report(TypeReport { ty, operation_count, failures });
        }
        Ok(())
    }

    fn test_replacements(
        &mut self,
        ty: Type,
        mismatches: &[Sample],
    ) -> Result<Vec<OperationFailure>> {
        if mismatches.is_empty() {
            return Ok(Vec::new());
        }
        let base_types = NUMERIC_TYPES[..BASE_TYPE_COUNT].split(|&base| base == ty).next();
        self.test_types(base_types.unwrap_or_default())?;
        let failed: Vec<_> = mismatches.iter().map(|mismatch| mismatch.operation).collect();
        let replaced = [list_replaced_operations(self.reports), failed.clone()].concat();
        let remaining = self.find_mismatches(&failed, &replaced)?;
        let describe = |mismatch: &Sample| OperationFailure {
            operation: mismatch.operation,
            mismatch: mismatch.to_string(),
            is_replaced: remaining.iter().all(|other| other.operation != mismatch.operation),
        };
        Ok(mismatches.iter().map(describe).collect())
    }

    /// The first unacceptable result of each of `operations`.
    fn find_mismatches(
        &self,
        operations: &[TypedOperation],
        replaced_operations: &[TypedOperation],
    ) -> Result<Vec<Sample>> {
        if operations.is_empty() {
            return Ok(Vec::new());
        }
        let checks: Vec<_> = operations.iter().copied().flat_map(Check::list_forms).collect();
        os::with_default_float_environment(|| {
            let results = Runner { gpu: self.gpu, replaced_operations }.run_checks(&checks)?;
            let find_first = |(&Check { operation, .. }, cases): (&Check, Vec<_>)| {
                let mut samples = cases.into_iter().map(|case| Sample { operation, case });
                samples.find(|sample| !sample.is_acceptable(&self.target.behavior))
            };
            let mut mismatches: Vec<_> =
                checks.iter().zip(results).filter_map(find_first).collect();
            mismatches.dedup_by_key(|mismatch| mismatch.operation);
            Ok(mismatches)
        })
    }

    fn add_report(&mut self, report: TypeReport) {
        let adapter = self.gpu.adapter;
        log::debug!("self-test of {:?}: {} operations", report.ty, report.operation_count);
        for failure in &report.failures {
            let action = if failure.is_replaced { "replacing it" } else { "withdrawing the type" };
            log::warn!("self-test of {}: {}; {action}", adapter.properties.name, failure.mismatch);
        }
        cache::store_value(self.get_key(report.ty), &report);
        self.reports.push(report);
        let withdrawn =
            self.reports.iter().filter_map(|r| Some((r.ty, r.get_withdrawal_reason()?)));
        let withdrawals: Vec<_> = withdrawn.chain(adapter.withdrawn_types.clone()).collect();
        if withdrawals.len() > adapter.withdrawn_types.len() {
            cache::store_value(get_withdrawals_key(adapter), &withdrawals);
        }
    }

    fn get_key(&self, ty: Type) -> CacheKey {
        CacheKey::new("self-test", &(self.gpu.adapter.identity(), self.target, ty))
    }
}

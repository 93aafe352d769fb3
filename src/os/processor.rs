//! The host processor: its identity and its floating-point environment.

use std::ffi::{c_int, c_void};

/// The processor's model and instruction set extensions, which decide the code that a CPU's Vulkan
/// driver generates.
pub fn get_processor_identity() -> [u64; 3] {
    #[cfg(target_arch = "x86_64")]
    {
        let [basic, extended] = [1, 7].map(|leaf| std::arch::x86_64::__cpuid_count(leaf, 0));
        let words =
            [[basic.eax, basic.ecx], [basic.edx, extended.ebx], [extended.ecx, extended.edx]];
        words.map(|[high, low]| u64::from(high) << 32 | u64::from(low))
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        // SAFETY: `getauxval` accepts any type.
        let [first, second] =
            [libc::AT_HWCAP, libc::AT_HWCAP2].map(|ty| unsafe { libc::getauxval(ty) });
        [first as u64, second as u64, 0]
    }
}

unsafe extern "C" {
    fn fegetenv(environment: *mut c_void) -> c_int;
    fn fesetenv(environment: *const c_void) -> c_int;
}

/// Restores the saved `fenv_t`, which is at most 32 bytes on Linux.
struct SavedEnvironment([u64; 8]);

impl Drop for SavedEnvironment {
    fn drop(&mut self) {
        // SAFETY: `fegetenv` wrote it.
        unsafe { fesetenv(self.0.as_ptr().cast()) };
    }
}

/// Calls `work` with IEEE 754 defaults on this thread, whose application may have chosen another
/// rounding mode, enabled traps or, as `-ffast-math` does, turned denormals off.
pub fn with_default_float_environment<T>(work: impl FnOnce() -> T) -> T {
    const FE_DFL_ENV: *const c_void = std::ptr::without_provenance(usize::MAX);
    let mut saved = SavedEnvironment([0; 8]);
    // SAFETY: the buffer is large enough, and the default environment is the one that Rust assumes.
    unsafe {
        fegetenv(saved.0.as_mut_ptr().cast());
        fesetenv(FE_DFL_ENV);
    }
    std::hint::black_box(work)()
}

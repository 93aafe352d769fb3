//! The table of Vulkan driver bugs that vulcl works around: one flag per bug.
//!
//! `docs/workarounds.md` gives the remedy and the test of each.

use serde::{Deserialize, Serialize};

/// A Vulkan driver, as far as its bugs depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Driver {
    Nvidia,
    /// Mesa's driver for NVIDIA GPUs.
    Nvk,
    /// Mesa's driver for Apple GPUs.
    Honeykrisp,
    /// Mesa's driver for Adreno GPUs.
    Turnip,
    /// With Mesa's major and minor version.
    Lavapipe([u32; 2]),
    Other,
}

impl Driver {
    pub const FOR_GPUS: [Driver; 4] = [Self::Nvidia, Self::Nvk, Self::Honeykrisp, Self::Turnip];
}

/// Declares the flags from rows of the form `FLAG: pattern of the affected drivers,`.
macro_rules! workaround_table {
    ($($(#[doc = $doc:literal])+ $flag:ident: $drivers:pat $(if $guard:expr)?,)+) => {
        #[expect(non_camel_case_types)]
        enum BitIndex { $($flag),+ }

        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
            pub struct Workarounds: u64 {
                $($(#[doc = $doc])+ const $flag = 1 << BitIndex::$flag as u32;)+
            }
        }

        impl Workarounds {
            pub fn for_driver(driver: Driver) -> Workarounds {
                use Driver::*;
                let mut workarounds = Workarounds::empty();
                $(workarounds.set(Self::$flag, matches!(driver, $drivers $(if $guard)?));)+
                workarounds
            }
        }
    };
}

workaround_table! {
    /// A load from a uniform address executes even if no work-item reaches it.
    SPECULATES_UNIFORM_LOADS: Lavapipe(version) if version > [25, 0],
    /// Each iteration of a loop with a uniform counter takes about 50 cycles to find an active lane.
    SLOW_UNIFORM_LOOPS: Lavapipe(version) if version > [25, 0],
    /// A loop invariant that is computed under a branch in the loop is undefined after the loop.
    MISCOMPILES_LOOP_LIVE_OUTS: Lavapipe(version) if version < [26, 2],
    /// LLVM 23's x86 back end aborts on some 16-bit comparisons of truncated 32-bit values.
    CRASHES_ON_NARROW_COMPARISON: Lavapipe(version) if version > [25, 0],
    /// `vkAllocateMemory` and `vkMapMemory` succeed when the address space is exhausted.
    IGNORES_MMAP_FAILURE: Lavapipe(_),
    /// A pipeline is compiled at its first dispatch, on a thread that outlives LLVM at exit.
    COMPILES_AT_FIRST_DISPATCH: Lavapipe(_),

    /// A 16-bit byte swap is dropped, and its result is undefined.
    MISCOMPILES_16_BIT_BYTE_SWAP: Nvidia,
    /// A sign-extended value times 2^31 is multiplied by -2^31.
    MISCOMPILES_SIGNED_PRODUCT_WITH_2_POW_31: Nvidia,
    /// Bit 0 of a 64-bit value is compared with constants whose upper halves are undefined.
    MISCOMPILES_LOW_BIT_OF_64_BIT_VALUE: Nvidia,
    /// A bit count of a zero-extended 8- or 16-bit value counts its sign extension.
    MISCOMPILES_NARROW_BIT_COUNT: Nvidia,
    /// An unsigned comparison of a value that is 0 or -1 is folded as a signed one.
    MISCOMPILES_UNSIGNED_MASK_COMPARISON: Nvidia,
    /// A left shift that is compared with zero as signed counts as positive if any bit is set.
    MISCOMPILES_SIGN_TEST_OF_SHIFT: Nvidia,
    /// A 64-bit value that is packed from 16-bit parts gets its lower half twice.
    MISCOMPILES_64_BIT_PACKING: Nvidia,
    /// A comparison of a 16-bit minimum reads the unused half of a packed operation.
    MISCOMPILES_NARROW_MINIMUM: Nvidia,
    /// The sign extension of a negated value has wrong upper bits.
    MISCOMPILES_SIGN_EXTENDED_NEGATION: Nvidia,
    /// A conversion from float to half is dropped if its result is converted back to float.
    DROPS_HALF_ROUND_TRIP: Nvidia,
    /// A private array element with a uniform initial value is kept in one uniform register.
    SHARES_UNIFORM_PRIVATE_ELEMENTS: Nvidia,
    /// The shader compiler crashes on some phis of loads from dynamically indexed private arrays.
    CRASHES_ON_PRIVATE_LOAD_PHI: Nvidia,
    /// In a real call, the second of two switches on one value gets an undefined convergence mask.
    MISCOMPILES_SWITCHES_ON_ONE_VALUE: Nvidia,
    /// The driver's exit handler crashes in a forked child, and then hangs the parent's exit.
    ATEXIT_CRASHES_AFTER_FORK: Nvidia,
    /// After a memory import has failed, every allocation on that `VkDevice` fails.
    FAILED_IMPORT_BREAKS_DEVICE: Nvidia,

    /// Two double comparisons with a common bound become a maximum that the GPU lacks.
    CRASHES_ON_DOUBLE_COMPARISON_PAIR: Nvk,
    /// Some 64-bit phis become selects, which the driver cannot encode.
    CRASHES_ON_64_BIT_PHI: Nvk,

    /// Four 16-bit values that are packed into 64 bits become an operation that the driver lacks.
    CRASHES_ON_64_BIT_PACKING: Honeykrisp,

    /// A shader with hundreds of shuffles takes minutes to compile.
    COMPILES_SHUFFLES_SLOWLY: Turnip,
}

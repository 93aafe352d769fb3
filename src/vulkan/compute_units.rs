//! The number of compute units, which core Vulkan does not report.

use super::physical::Physical;
use crate::DeviceKind;
use ash::{amd, arm, nv, vk};

/// Applications size their launches by the count, so too many is safer than too few.
const DEFAULT_COUNT: u32 = 16;

/// The first row whose text occurs in the device's name applies. A unit is an execution unit on
/// Intel, a GPU core on Apple, a shader processor on Adreno and a quad processor on VideoCore. Where
/// parts of one name differ, the count is that of the largest.
const COUNTS_BY_NAME: &[(&str, u32)] = &[
    ("A770", 512),
    ("A750", 448),
    ("A580", 384),
    ("A380", 128),
    ("A310", 96),
    ("B580", 160),
    ("B570", 144),
    ("(MTL", 128),
    ("(ARL", 128),
    ("(LNL", 64),
    ("Iris(R) Xe", 96),
    ("Iris(R) P", 64),
    (" GT1", 32),
    (" GT2", 24),
    ("Apple M1 Ultra", 64),
    ("Apple M1 Max", 32),
    ("Apple M1 Pro", 16),
    ("Apple M1", 8),
    ("Apple M2 Ultra", 76),
    ("Apple M2 Max", 38),
    ("Apple M2 Pro", 19),
    ("Apple M2", 10),
    ("Adreno (TM) 61", 1),
    ("Adreno (TM) 6", 3),
    ("Adreno (TM) 7", 6),
    ("Adreno (TM) 8", 6),
    ("V3D 4", 8),
    ("V3D 7", 12),
];

impl Physical {
    pub fn count_compute_units(&self, name: &str) -> u32 {
        use vk::PhysicalDeviceShaderCoreBuiltinsPropertiesARM as Arm;
        use vk::PhysicalDeviceShaderCoreProperties2AMD as Amd;
        use vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV as Nvidia;
        let counts = [
            self.query_extension(nv::shader_sm_builtins::NAME).map(|p: Nvidia| p.shader_sm_count),
            self.query_extension(amd::shader_core_properties2::NAME)
                .map(|p: Amd| p.active_compute_unit_count),
            self.query_extension(arm::shader_core_builtins::NAME).map(|p: Arm| p.shader_core_count),
            (self.kind() == DeviceKind::Cpu).then(|| {
                std::thread::available_parallelism().map_or(1, |count| count.get() as u32)
            }),
            find_count_by_name(name),
        ];
        counts.into_iter().flatten().find(|&count| count != 0).unwrap_or(DEFAULT_COUNT)
    }
}

fn find_count_by_name(name: &str) -> Option<u32> {
    COUNTS_BY_NAME.iter().find(|(text, _)| name.contains(text)).map(|&(_, count)| count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_name_decides() {
        assert_eq!(find_count_by_name("Intel(R) Iris(R) Xe Graphics (TGL GT2)"), Some(96));
        assert_eq!(find_count_by_name("Intel(R) HD Graphics 530 (SKL GT2)"), Some(24));
        assert_eq!(find_count_by_name("Apple M1 Max (G13C C0)"), Some(32));
        assert_eq!(find_count_by_name("Turnip Adreno (TM) 618"), Some(1));
        assert_eq!(find_count_by_name("PowerVR Rogue GX6250"), None);
    }
}

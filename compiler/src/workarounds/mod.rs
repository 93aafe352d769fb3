//! The passes that work around bugs of Vulkan drivers. [`vulcl_ir::Workarounds`] lists the bugs.

pub mod honeykrisp;
pub mod lavapipe;
pub mod narrow_integers;
pub mod nvidia;
pub mod nvk;
pub mod private_load_phis;
pub mod switch_trees;
pub mod turnip;

//! The operating system interface. No other module depends on Linux or on the C library.

mod clock;
mod exit;
mod fd;
mod fork;
mod io;
mod library;
mod pages;
mod processor;
mod thread;

pub use clock::now;
pub use exit::{
    COMPILATION_TIMEOUT, acquire_compilation_guard, acquire_shutdown_guard, is_running,
    is_shutting_down, register_exit_handler, register_shutdown_hook, renew_shutdown_handler,
};
pub use fd::transfer_fd_duplicate;
pub use fork::{ensure_not_forked, register_fork_handler, skip_exit_handlers_after_fork};
pub use io::{CStdout, create_private_directory};
pub(crate) use library::define_library;
pub use pages::{
    Pages, UNUSED_ADDRESS_RANGES, UnusedAddressRange, find_unused_address_range, get_page_size,
};
pub use processor::{get_processor_identity, with_default_float_environment};
pub use thread::{get_thread_id, spawn_thread};

//! What all entry points share: the panic guard, handles, parameters, callbacks and errors.

mod callback;
mod entry;
mod error;
mod handle;
mod info_writer;
mod parameter;
mod properties;

pub use callback::{ObjectCallback, UserData, bind_destructor_callback};
pub(crate) use entry::entry;
pub use entry::{Created, call_guarded, register_fork_handler, return_created};
pub use error::{Error, ErrorCode, Result};
pub(crate) use error::{ensure, error, error_code};
pub use handle::{Handle, Object, Ref, Table};
pub(crate) use handle::{impl_object, impl_retain_release};
pub use info_writer::InfoWriter;
pub use macro_rules_attribute::apply;
pub use parameter::{
    FromC, In, List, Out, RawPitches, StringParameter, fits_in_address_space, try_make_slice,
    write_array,
};
pub use properties::PropertyList;
pub use std::ffi::c_void;

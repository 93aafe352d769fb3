//! Shared libraries that are loaded on first use, and never unloaded.

/// Defines a struct of C functions, with a `get` that loads them from a shared library once.
macro_rules! define_library {
    ($name:ident = $file:literal { $(fn $function:ident($($type:ty),*) $(-> $result:ty)?;)* }) => {
        #[allow(non_snake_case)]
        struct $name {
            $($function: unsafe extern "C" fn($($type),*) $(-> $result)?,)*
        }

        impl $name {
            fn get() -> Result<&'static $name, String> {
                static FUNCTIONS: once_cell::sync::OnceCell<$name> = once_cell::sync::OnceCell::new();
                // SAFETY: the types are those of the library's headers, and it stays loaded.
                let load = || unsafe {
                    let library = std::mem::ManuallyDrop::new(libloading::Library::new($file)?);
                    Ok($name { $($function: *library.get(stringify!($function))?,)* })
                };
                let describe = |error: libloading::Error| format!("cannot load {}: {error}", $file);
                FUNCTIONS.get_or_try_init(load).map_err(describe)
            }
        }
    };
}
pub(crate) use define_library;

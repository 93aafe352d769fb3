//! Rust wrappers of C parameters. Constructing one is unsafe, so that using it is not.

use super::error::{Error, ErrorCode, Result, ensure, error, error_code};
use super::{Handle, Object, Ref};
use opencl_sys::cl_uint;
use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

pub trait FromC: Sized {
    type C;

    /// `name` is the parameter's name, for error messages.
    ///
    /// # Safety
    /// Each pointer in `value` that is not a handle is null, or valid for its type and count
    /// while the result is in use.
    unsafe fn from_c(value: Self::C, name: &'static str) -> Result<Self>;

    /// Whether a call with this parameter enqueues a command. It then checks all its parameters
    /// with [`Self::check_acquired`].
    const ENQUEUES: bool = false;

    fn check_acquired(&self, _name: &str) -> Result<()> {
        Ok(())
    }
}

/// A row pitch and a slice pitch in bytes. Zero means tightly packed.
pub type RawPitches = [usize; 2];

macro_rules! impl_identity_from_c {
    ($(<$($generic:ident),*> $type:ty;)*) => {$(
        impl<$($generic),*> FromC for $type {
            type C = Self;

            unsafe fn from_c(value: Self, _: &'static str) -> Result<Self> {
                Ok(value)
            }
        }
    )*};
}

impl_identity_from_c! {
    <> i32;
    <> u32;
    <> u64;
    <> usize;
    <> RawPitches;
    <T> *const T;
    <T> *mut T;
    <A> Option<unsafe extern "C" fn(A)>;
    <A, B> Option<unsafe extern "C" fn(A, B)>;
    <A, B, C> Option<unsafe extern "C" fn(A, B, C)>;
    <A, B, C, D> Option<unsafe extern "C" fn(A, B, C, D)>;
}

impl FromC for bool {
    type C = cl_uint;

    unsafe fn from_c(value: cl_uint, _: &'static str) -> Result<bool> {
        Ok(value != 0)
    }
}

impl<T: Object> FromC for Ref<T> {
    type C = Handle;

    unsafe fn from_c(handle: Handle, name: &'static str) -> Result<Self> {
        Ref::from_handle(handle, name)
    }

    fn check_acquired(&self, name: &str) -> Result<()> {
        T::check_acquired(self, name)
    }
}

impl<T: Object> FromC for Option<Ref<T>> {
    type C = Handle;

    unsafe fn from_c(handle: Handle, name: &'static str) -> Result<Self> {
        (!handle.is_null()).then(|| Ref::from_handle(handle, name)).transpose()
    }
}

/// An origin or a region.
impl FromC for [u64; 3] {
    type C = *const usize;

    unsafe fn from_c(pointer: *const usize, name: &'static str) -> Result<Self> {
        ensure!(!pointer.is_null(), CL_INVALID_VALUE, "{name} is NULL");
        // SAFETY: guaranteed by the caller.
        Ok(unsafe { pointer.cast::<[usize; 3]>().read_unaligned() }.map(|size| size as u64))
    }
}

/// A nullable pointer to one input value.
pub struct In<T>(pub Option<T>);

impl<T: Copy> FromC for In<T> {
    type C = *const T;

    unsafe fn from_c(pointer: *const T, _: &'static str) -> Result<Self> {
        // SAFETY: guaranteed by the caller.
        Ok(In((!pointer.is_null()).then(|| unsafe { pointer.read_unaligned() })))
    }
}

/// A nullable pointer to one output value.
pub struct Out<T> {
    pointer: Option<NonNull<T>>,
    name: &'static str,
}

impl<T> FromC for Out<T> {
    type C = *mut T;

    unsafe fn from_c(pointer: *mut T, name: &'static str) -> Result<Self> {
        Ok(Out { pointer: NonNull::new(pointer), name })
    }
}

impl<T> Out<T> {
    pub const NULL: Self = Out { pointer: None, name: "" };

    pub fn is_null(&self) -> bool {
        self.pointer.is_none()
    }

    pub fn check_non_null(&self) -> Result<()> {
        ensure!(!self.is_null(), CL_INVALID_VALUE, "{} is NULL", self.name);
        Ok(())
    }

    pub fn write(&self, value: T) {
        if let Some(pointer) = self.pointer {
            // SAFETY: the contract of `from_c`.
            unsafe { pointer.write_unaligned(value) };
        }
    }
}

/// Writes `values` to `array` unless it is null.
///
/// # Safety
/// `array` is null or valid for all the values.
pub unsafe fn write_array<T>(array: *mut T, values: impl IntoIterator<Item = T>) {
    if !array.is_null() {
        for (index, value) in values.into_iter().enumerate() {
            // SAFETY: guaranteed by the caller.
            unsafe { array.add(index).write_unaligned(value) };
        }
    }
}

pub fn fits_in_address_space(address: u64, size: u64) -> bool {
    size <= isize::MAX as u64 && address.checked_add(size).is_some()
}

/// Returns `None` if `array` is null or would overflow the address space.
///
/// # Safety
/// Otherwise `array` has `count` elements.
pub unsafe fn try_make_slice<'a, T>(array: *const T, count: usize) -> Option<&'a [T]> {
    let size = count.saturating_mul(size_of::<T>()) as u64;
    let is_valid = !array.is_null() && fits_in_address_space(array.addr() as u64, size);
    // SAFETY: guaranteed by the caller.
    is_valid.then(|| unsafe { std::slice::from_raw_parts(array, count) })
}

/// An element count and an array. The count must be zero if and only if the array is null.
pub struct List<T> {
    array: *const T,
    count: cl_uint,
    name: &'static str,
}

impl<T> FromC for List<T> {
    type C = (cl_uint, *const T);

    unsafe fn from_c((count, array): Self::C, name: &'static str) -> Result<Self> {
        Ok(List { array, count, name })
    }
}

impl<T> List<T> {
    pub const EMPTY: Self = List { array: std::ptr::null(), count: 0, name: "" };

    /// Fails with `mismatch_error` if the count and the array disagree.
    pub fn to_slice(&self, mismatch_error: ErrorCode) -> Result<&[T]> {
        let &List { array, count, name } = self;
        if array.is_null() != (count == 0) {
            let message = format_args!("{name} is {array:?}, but its element count is {count}");
            return Err(Error::new(mismatch_error, message));
        }
        // SAFETY: the contract of `from_c`.
        Ok(unsafe { try_make_slice(array, count as usize) }.unwrap_or_default())
    }

    pub fn to_non_empty_slice(&self) -> Result<&[T]> {
        let elements = self.to_slice(error_code!(CL_INVALID_VALUE))?;
        ensure!(!elements.is_empty(), CL_INVALID_VALUE, "{} is NULL", self.name);
        Ok(elements)
    }
}

impl List<Handle> {
    /// Returns at least one object.
    pub fn to_objects<T: Object>(&self) -> Result<Vec<Ref<T>>> {
        self.to_non_empty_slice()?;
        self.to_optional_objects()
    }

    pub fn to_optional_objects<T: Object>(&self) -> Result<Vec<Ref<T>>> {
        let handles = self.to_slice(error_code!(CL_INVALID_VALUE))?.iter().enumerate();
        handles
            .map(|(index, &handle)| {
                Ref::from_handle(handle, format_args!("{}[{index}]", self.name))
            })
            .collect()
    }
}

/// A nullable C string.
pub struct StringParameter {
    pointer: *const c_char,
    name: &'static str,
}

impl FromC for StringParameter {
    type C = *const c_char;

    unsafe fn from_c(pointer: *const c_char, name: &'static str) -> Result<Self> {
        Ok(StringParameter { pointer, name })
    }
}

impl StringParameter {
    pub fn to_optional_bytes(&self) -> Option<&[u8]> {
        // SAFETY: the contract of `from_c`.
        (!self.pointer.is_null()).then(|| unsafe { CStr::from_ptr(self.pointer) }.to_bytes())
    }

    pub fn to_bytes(&self) -> Result<&[u8]> {
        self.to_optional_bytes().ok_or_else(|| error!(CL_INVALID_VALUE, "{} is NULL", self.name))
    }
}

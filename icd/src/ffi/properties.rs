//! Property lists: names and values, terminated by a zero name.

use super::FromC;
use super::error::{Error, ErrorCode, Result};
use opencl_sys::*;

/// The properties whose value is itself a zero-terminated list.
const LIST_VALUED_NAMES: [u64; 3] = [
    CL_MEM_DEVICE_HANDLE_LIST_KHR,
    CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR as u64,
    CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
];

/// No object has this many properties, so a longer list is invalid within this prefix.
const MAX_LENGTH: usize = 128;

/// `cl_properties`, or `cl_context_properties`.
pub trait PropertyWord: Copy + Default + PartialEq + std::fmt::LowerHex + TryInto<u64> {
    fn is_list_valued(self) -> bool {
        self.try_into().is_ok_and(|name| LIST_VALUED_NAMES.contains(&name))
    }
}

impl PropertyWord for u64 {}
impl PropertyWord for isize {}

/// A copy of a nullable property list. Queries return it unchanged.
#[derive(Clone, Default)]
pub struct PropertyList<T = u64>(Vec<T>);

impl<T: PropertyWord> FromC for PropertyList<T> {
    type C = *const T;

    unsafe fn from_c(list: *const T, _: &'static str) -> Result<Self> {
        let mut words = Vec::new();
        let mut read_word = || {
            let has_next = !list.is_null() && words.len() < MAX_LENGTH;
            // SAFETY: guaranteed by the caller, since the terminator has not been reached.
            let word = has_next.then(|| unsafe { list.add(words.len()).read_unaligned() });
            words.extend(word);
            word.filter(|&word| word != T::default())
        };
        while let Some(name) = read_word() {
            while read_word().is_some() && name.is_list_valued() {}
        }
        Ok(PropertyList(words))
    }
}

impl<T: PropertyWord> PropertyList<T> {
    pub fn as_slice(&self) -> &[T] {
        &self.0
    }

    /// Yields each name with its value, or with its list of values.
    fn iter(&self) -> impl Iterator<Item = (T, &[T])> {
        let mut words = &self.0[..];
        std::iter::from_fn(move || {
            let name = *words.split_off_first().filter(|&&name| name != T::default())?;
            let is_list = name.is_list_valued();
            let length =
                if is_list { words.iter().position(|&word| word == T::default())? } else { 1 };
            let values = words.split_off(..length + usize::from(is_list))?;
            Some((name, &values[..length]))
        })
    }

    pub fn find(&self, name: T) -> Option<&[T]> {
        self.iter().find(|property| property.0 == name).map(|property| property.1)
    }

    /// Fails with `code` if a name is not among `names`, or is repeated.
    pub fn check_names(&self, names: &[T], code: ErrorCode) -> Result<()> {
        for (index, (name, _)) in self.iter().enumerate() {
            let reason = match names.contains(&name) {
                false => "an unsupported",
                true if self.iter().take(index).any(|earlier| earlier.0 == name) => "a duplicate",
                true => continue,
            };
            return Err(Error::new(code, format_args!("properties has {reason} name {name:#x}")));
        }
        Ok(())
    }

    /// Returns the first value of each of `names`.
    pub fn get_values<const N: usize>(&self, names: [T; N]) -> [Option<T>; N] {
        names.map(|name| self.find(name)?.first().copied())
    }

    /// Like [`Self::get_values`], after [`Self::check_names`].
    pub fn parse_values<const N: usize>(
        &self,
        names: [T; N],
        code: ErrorCode,
    ) -> Result<[Option<T>; N]> {
        self.check_names(&names, code).map(|()| self.get_values(names))
    }
}

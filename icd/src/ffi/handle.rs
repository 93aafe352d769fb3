//! Handles, and the reference-counted objects behind them.
//!
//! A handle is the address of a slot in the table of its type. Slots are never freed, and start
//! with the dispatch table, so the loader can route a stale handle here. A handle is checked by
//! its address alone, without a lock. A slot is reused only after thousands of others, so a stale
//! handle is rejected for a long time.

use super::error::{Error, ErrorCode, Result};
use crate::dispatch::DISPATCH;
use once_cell::sync::OnceCell;
use opencl_sys::{cl_icd::cl_icd_dispatch, cl_uint};
use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

/// The number of freed slots that must accumulate before the oldest is reused.
const QUARANTINE_LENGTH: usize = 4096;
/// The size of a table's first chunk. Each later chunk is four times the previous one.
const FIRST_CHUNK_LENGTH: usize = 64;
const MAX_CHUNKS: usize = 12;

pub type Handle = *mut c_void;

/// A type of object that applications refer to by handle.
pub trait Object: Sized + Send + Sync + 'static {
    /// The error for a handle that is not a live object of this type.
    const INVALID_HANDLE_ERROR: ErrorCode;
    const TYPE_NAME: &'static str;

    fn get_table() -> &'static Table<Self>;

    /// Fails if a command would use an object that is shared with another API, and not acquired.
    fn check_acquired(&self, _name: &str) -> Result<()> {
        Ok(())
    }
}

/// Implements [`Object`].
macro_rules! impl_object {
    ($type:ty, $type_name:literal, $invalid:ident $(, $method:item)?) => {
        impl $crate::ffi::Object for $type {
            const INVALID_HANDLE_ERROR: $crate::ffi::ErrorCode = $crate::ffi::error_code!($invalid);
            const TYPE_NAME: &'static str = $type_name;

            fn get_table() -> &'static $crate::ffi::Table<Self> {
                static TABLE: $crate::ffi::Table<$type> = $crate::ffi::Table::new();
                &TABLE
            }

            $($method)?
        }
    };
}
pub(crate) use impl_object;

pub struct Table<T: 'static> {
    chunks: [OnceCell<Box<[Slot<T>]>>; MAX_CHUNKS],
    free_list: Mutex<FreeList<T>>,
}

struct FreeList<T: 'static> {
    unused: &'static [Slot<T>],
    freed: VecDeque<&'static Slot<T>>,
}

#[repr(C)]
struct Slot<T> {
    dispatch: &'static cl_icd_dispatch,
    /// The live [`Ref`]s, and one more while the application holds references. The object exists
    /// exactly while this is not zero.
    internal_ref_count: AtomicU32,
    /// The count that `clRetain*` and `clRelease*` change.
    external_ref_count: AtomicU32,
    object: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: the object is written only while `internal_ref_count` is zero, and shared otherwise.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

impl<T> Table<T> {
    pub const fn new() -> Self {
        let free_list = FreeList { unused: &[], freed: VecDeque::new() };
        Table { chunks: [const { OnceCell::new() }; MAX_CHUNKS], free_list: Mutex::new(free_list) }
    }

    fn find_slot(&'static self, handle: Handle) -> Option<&'static Slot<T>> {
        self.chunks.iter().map_while(OnceCell::get).find_map(|chunk| {
            let offset = handle.addr().wrapping_sub(chunk.as_ptr().addr());
            let size = size_of::<Slot<T>>();
            chunk.get(offset / size).filter(|_| offset.is_multiple_of(size))
        })
    }

    fn allocate_slot(&'static self) -> &'static Slot<T> {
        let mut free_list = self.free_list.lock();
        if free_list.freed.len() > QUARANTINE_LENGTH {
            return free_list.freed.pop_front().expect("`freed` is longer than the quarantine");
        }
        if free_list.unused.is_empty() {
            let index = self.chunks.iter().map_while(OnceCell::get).count();
            let slots = (0..FIRST_CHUNK_LENGTH << (2 * index)).map(|_| Slot {
                dispatch: &DISPATCH,
                internal_ref_count: AtomicU32::new(0),
                external_ref_count: AtomicU32::new(0),
                object: UnsafeCell::new(MaybeUninit::uninit()),
            });
            free_list.unused = self.chunks[index].get_or_init(|| slots.collect());
        }
        free_list.unused.split_off_first().expect("a new chunk is not empty")
    }
}

/// Keeps an object alive and its handle valid, independently of the application's reference count.
pub struct Ref<T: Object>(&'static Slot<T>);

impl<T: Object> Ref<T> {
    pub fn new(object: T) -> Self {
        let slot = T::get_table().allocate_slot();
        // SAFETY: a free slot is exclusively owned until the store below publishes it.
        unsafe { (*slot.object.get()).write(object) };
        slot.internal_ref_count.store(1, Ordering::Release);
        Ref(slot)
    }

    pub fn try_from_handle(handle: Handle) -> Option<Self> {
        let slot = T::get_table().find_slot(handle)?;
        let increment = |count| (count > 0).then(|| count + 1);
        slot.internal_ref_count.try_update(Ordering::Acquire, Ordering::Relaxed, increment).ok()?;
        Some(Ref(slot))
    }

    /// `name` is the parameter's name, for the error message.
    pub fn from_handle(handle: Handle, name: impl std::fmt::Display) -> Result<Self> {
        Self::try_from_handle(handle).ok_or_else(|| {
            Error::new(
                T::INVALID_HANDLE_ERROR,
                format_args!("{name} {handle:?} is not a valid {}", T::TYPE_NAME),
            )
        })
    }

    pub fn handle(&self) -> Handle {
        std::ptr::from_ref(self.0).cast_mut().cast()
    }

    pub fn to_nullable_handle(object: Option<&Self>) -> Handle {
        object.map_or(std::ptr::null_mut(), Ref::handle)
    }

    /// Adds one application reference.
    pub fn retain(self) -> Handle {
        let handle = self.handle();
        if self.0.external_ref_count.fetch_add(1, Ordering::Relaxed) == 0 {
            std::mem::forget(self);
        }
        handle
    }

    pub fn release(self) -> Result<()> {
        let decrement = |count: u32| count.checked_sub(1);
        match self.0.external_ref_count.try_update(Ordering::AcqRel, Ordering::Relaxed, decrement) {
            // Drops the internal reference that `retain` leaked.
            Ok(1) => drop(Ref(self.0)),
            Ok(_) => {}
            Err(_) => {
                let (type_name, handle) = (T::TYPE_NAME, self.handle());
                let message =
                    format_args!("{type_name} {handle:?} already has a reference count of 0");
                return Err(Error::new(T::INVALID_HANDLE_ERROR, message));
            }
        }
        Ok(())
    }

    /// An object with only internal references reports 1.
    pub fn reference_count(&self) -> cl_uint {
        self.0.external_ref_count.load(Ordering::Relaxed).max(1)
    }
}

impl<T: Object> Deref for Ref<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: `self` is a reference, so the object is initialized.
        unsafe { (*self.0.object.get()).assume_init_ref() }
    }
}

impl<T: Object> Clone for Ref<T> {
    fn clone(&self) -> Self {
        self.0.internal_ref_count.fetch_add(1, Ordering::Relaxed);
        Ref(self.0)
    }
}

impl<T: Object> Drop for Ref<T> {
    fn drop(&mut self) {
        if self.0.internal_ref_count.fetch_sub(1, Ordering::AcqRel) == 1 {
            // SAFETY: this was the last reference, and `try_from_handle` never increments zero.
            unsafe { (*self.0.object.get()).assume_init_drop() };
            T::get_table().free_list.lock().freed.push_back(self.0);
        }
    }
}

impl<T: Object> PartialEq for Ref<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

/// Defines the `clRetain*` and `clRelease*` entry points of an object type.
macro_rules! impl_retain_release {
    ($type:ty, $retain:ident $(, $release:ident)?) => {
        entry! {
            fn $retain(object: Ref<$type>) -> Result<()> {
                object.retain();
                Ok(())
            }
        }
        $(entry! {
            fn $release(object: Ref<$type>) -> Result<()> {
                object.release()
            }
        })?
    };
}
pub(crate) use impl_retain_release;

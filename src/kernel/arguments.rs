//! The arguments that are set on a kernel.

use super::image_key::ImageKey;
use crate::dispatch::list_argument_offsets;
use crate::error::{Error, Result};
use crate::memory::{Buffer, Image, Sampler};
use smallvec::SmallVec;
use std::sync::{Arc, Weak};
use vulcl_compiler::ir::ImageAccess;
use vulcl_compiler::{DispatchParameter, Parameter, ParameterKind, Signature, Variant};

/// The value of an argument. It must match the kind and size of the parameter.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// A scalar, vector, struct or union.
    Bytes(&'a [u8]),
    /// A pointer to this offset in a buffer or SVM allocation.
    Buffer(&'a Arc<Buffer>, u64),
    /// A pointer into no known allocation. Zero is null.
    Address(u64),
    /// The size of a `local` array.
    Local(u64),
    Image(&'a Arc<Image>),
    Sampler(Sampler),
}

pub type ArgumentBytes = SmallVec<u8, 64>;

#[derive(Clone)]
pub struct KernelArguments {
    /// At [`list_argument_offsets`]. A buffer argument holds its offset in the root buffer.
    pub bytes: ArgumentBytes,
    slots: Vec<ArgumentSlot>,
}

#[derive(Clone)]
struct ArgumentSlot {
    kind: ParameterKind,
    offset: usize,
    /// `None` until the argument is set.
    referent: Option<Referent>,
    /// What a variant depends on: the size of a `local` array, the bits of a sampler, or 1 if a
    /// pointer is 16-byte aligned or an image supports hardware sampling. A writable or mapped image also
    /// has its [`StorageFormat`] in bytes 1 and 2. Bytes 3 and 4 tell whether it is a [`MappedImage`],
    /// and whether that is BGRA.
    specialization_key: u64,
}

/// The object that an argument refers to.
#[derive(Clone)]
enum Referent {
    None,
    Buffer(Weak<Buffer>),
    Address,
    Image(Weak<Image>),
}

/// An argument whose value depends on the device.
#[derive(Clone)]
pub struct ArgumentBinding {
    pub index: u16,
    /// The offset of its eight bytes. The build rejects arguments that would overflow it.
    pub offset: u16,
    pub resource: BoundResource,
}

#[derive(Clone)]
pub enum BoundResource {
    Buffer(Arc<Buffer>),
    Address,
    Image { image: Arc<Image>, writes: bool },
}

impl ArgumentBinding {
    pub fn read_value(&self, argument_bytes: &[u8]) -> u64 {
        let bytes = argument_bytes[self.offset.into()..].first_chunk();
        u64::from_le_bytes(*bytes.expect("a bound argument has eight bytes"))
    }
}

/// Whether no two arguments alias.
pub fn are_distinct(bindings: &[ArgumentBinding]) -> bool {
    let mut earlier_buffers = SmallVec::<&Buffer, 8>::new();
    bindings.iter().all(|binding| {
        let buffer = match &binding.resource {
            BoundResource::Buffer(buffer) => Some(&**buffer),
            BoundResource::Image { image, .. } => image.get_parent_buffer(),
            BoundResource::Address => return false,
        };
        let is_distinct =
            buffer.is_none_or(|buffer| !earlier_buffers.iter().any(|other| other.overlaps(buffer)));
        earlier_buffers.extend(buffer);
        is_distinct
    })
}

impl KernelArguments {
    pub fn new(signature: &Signature) -> KernelArguments {
        let create_slot = |(parameter, offset): (&Parameter, _)| ArgumentSlot {
            kind: parameter.kind,
            offset,
            referent: None,
            specialization_key: 1,
        };
        KernelArguments {
            bytes: SmallVec::from_elem(0, list_argument_offsets(signature).last().unwrap_or(0)),
            slots: signature
                .parameters
                .iter()
                .zip(list_argument_offsets(signature))
                .map(create_slot)
                .collect(),
        }
    }

    /// Returns whether the result of [`Self::get_variant`] changes.
    pub fn set_value(&mut self, index: usize, value: Argument) -> bool {
        let slot = &mut self.slots[index];
        let mut write_bytes =
            |bytes: &[u8]| self.bytes[slot.offset..][..bytes.len()].copy_from_slice(bytes);
        let mut write_pointer = |referent, value: u64| {
            write_bytes(&value.to_le_bytes());
            (referent, value.is_multiple_of(16).into())
        };
        let (referent, key) = match value {
            Argument::Buffer(buffer, offset) => {
                write_pointer(Referent::Buffer(Arc::downgrade(buffer)), buffer.offset() + offset)
            }
            Argument::Address(0) => write_pointer(Referent::None, 0),
            Argument::Address(address) => write_pointer(Referent::Address, address),
            Argument::Image(image) => {
                let ParameterKind::Image { access, .. } = slot.kind else {
                    unreachable!("an argument matches the kind of its parameter")
                };
                (Referent::Image(Arc::downgrade(image)), ImageKey::new(image, access).to_bits())
            }
            Argument::Local(size) => (Referent::None, size),
            Argument::Sampler(sampler) => {
                write_bytes(&sampler.to_bits().to_le_bytes());
                (Referent::None, sampler.to_bits().into())
            }
            Argument::Bytes(bytes) => {
                write_bytes(bytes);
                (Referent::None, 1)
            }
        };
        slot.referent = Some(referent);
        std::mem::replace(&mut slot.specialization_key, key) != key
    }

    /// Whether the variant depends only on properties that arguments usually have.
    pub fn has_predictable_variant(&self) -> bool {
        !self
            .slots
            .iter()
            .any(|slot| matches!(slot.kind, ParameterKind::Local { .. } | ParameterKind::Sampler))
    }

    /// `variable_bytes` plus the `local` arguments that are set, with their padding.
    pub fn count_local_bytes(&self, variable_bytes: u64) -> u64 {
        self.slots.iter().fold(variable_bytes, |end, slot| match slot.kind {
            ParameterKind::Local { align } if slot.referent.is_some() => end
                .checked_next_multiple_of(align.max(16).into())
                .unwrap_or(end)
                .saturating_add(slot.specialization_key),
            _ => end,
        })
    }

    /// A variant with the fields that depend on the arguments.
    pub fn get_variant(&self, distinct_buffers: bool) -> Variant {
        let mut variant = Variant { aligned_buffers: true, distinct_buffers, ..Variant::default() };
        for (index, slot) in (0..).zip(&self.slots) {
            let key = slot.specialization_key;
            match slot.kind {
                ParameterKind::Global | ParameterKind::Constant => {
                    variant.aligned_buffers &= key == 1
                }
                ParameterKind::Local { .. } => variant.local_argument_sizes.push(key as u32),
                ParameterKind::Image { .. } => {
                    ImageKey::from_bits(key).add_to_variant(&mut variant, index)
                }
                ParameterKind::Sampler => {
                    variant.constant_parameters.push((DispatchParameter::Argument(index, 0), key))
                }
                _ => {}
            }
        }
        variant
    }

    /// Retains the arguments' objects for a launch.
    pub fn create_bindings(&self) -> Result<SmallVec<ArgumentBinding, 4>> {
        let mut bindings = SmallVec::new();
        for (index, slot) in self.slots.iter().enumerate() {
            let writes =
                !matches!(slot.kind, ParameterKind::Image { access: ImageAccess::ReadOnly, .. });
            let resource = match &slot.referent {
                Some(Referent::None) => continue,
                Some(Referent::Buffer(buffer)) => buffer.upgrade().map(BoundResource::Buffer),
                Some(Referent::Address) => Some(BoundResource::Address),
                Some(Referent::Image(image)) => {
                    image.upgrade().map(|image| BoundResource::Image { image, writes })
                }
                None => None,
            };
            let resource = resource.ok_or(Error::UnsetArgument(index))?;
            bindings.push(ArgumentBinding {
                index: index as u16,
                offset: slot.offset as u16,
                resource,
            });
        }
        Ok(bindings)
    }
}

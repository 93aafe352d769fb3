//! Emits loads, stores, atomics and barriers, mapping OpenCL's memory model onto Vulkan's.

use super::function::FunctionEmitter;
use super::interface::{GlobalVariable, get_storage_class};
use super::writer::{Id, Words};
use crate::analysis::get_accessed_type;
use spirv::{
    Capability, Decoration, MemoryAccess, MemorySemantics as Semantics, Op as Spv, Scope,
    StorageClass,
};
use vulcl_ir::{AtomicOp, Flags, Inst, Op, Type, Value, fence, order, scope};

const ALL_MEMORY: Semantics = Semantics::UNIFORM_MEMORY.union(Semantics::WORKGROUP_MEMORY);

/// Vulkan has no sequential consistency: see [`FunctionEmitter::emit_atomic`].
fn get_semantics(order: u64, memory: Semantics) -> Semantics {
    match order {
        order::RELAXED => Semantics::empty(),
        order::ACQUIRE => memory | Semantics::ACQUIRE | Semantics::MAKE_VISIBLE,
        order::RELEASE => memory | Semantics::RELEASE | Semantics::MAKE_AVAILABLE,
        _ => {
            memory
                | Semantics::ACQUIRE_RELEASE
                | Semantics::MAKE_AVAILABLE
                | Semantics::MAKE_VISIBLE
        }
    }
}

/// The part of `order` that applies to an operation that only reads, or only writes.
fn restrict_order(order: u64, side: u64, other_side: u64) -> u64 {
    if order == order::RELAXED || order == other_side { order::RELAXED } else { side }
}

impl FunctionEmitter<'_, '_> {
    /// The typed pointer that an access goes through.
    fn emit_pointer(&mut self, access: &Inst, pointee: Id) -> (Id, StorageClass) {
        let address = self.get_value_id(access.args[0]);
        let (Op::LoadElement(array) | Op::StoreElement(array) | Op::AtomicElement(_, array)) =
            access.op
        else {
            return (
                self.emit_global_pointer(access, address, pointee),
                StorageClass::PhysicalStorageBuffer,
            );
        };
        let data = self.shader.unit.module.arrays[array];
        let class = get_storage_class(data.space);
        let mut chain = Words::from(&[self.shader.get_variable(GlobalVariable::Array(array))]);
        chain.extend(data.is_view.then(|| self.writer().get_u32_constant(0)));
        chain.push(address);
        let ty = self.writer().get_pointer_type(class, pointee);
        (self.emit_op(Spv::AccessChain, ty, &chain), class)
    }

    fn emit_global_pointer(&mut self, access: &Inst, address: Id, pointee: Id) -> Id {
        match get_accessed_type(self.body, access).bytes() {
            1 => self.writer().require_capability(Capability::StorageBuffer8BitAccess),
            2 => self.writer().require_capability(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let ty = self.writer().get_pointer_type(StorageClass::PhysicalStorageBuffer, pointee);
        let is_word_pair = self.body[access.args[0]].ty == Type::I32;
        let cast = if is_word_pair { Spv::Bitcast } else { Spv::ConvertUToPtr };
        if !access.flags.contains(Flags::INVARIANT) {
            return self.emit_op(cast, ty, &[address]);
        }
        // `NonWritable` can decorate only a member of a block.
        let block = self.writer().get_block_type(pointee, &[Decoration::NonWritable]);
        let (block, first) = (
            self.writer().get_pointer_type(StorageClass::PhysicalStorageBuffer, block),
            self.writer().get_u32_constant(0),
        );
        let block = self.emit_op(cast, block, &[address]);
        self.emit_op(Spv::AccessChain, ty, &[block, first])
    }

    pub fn emit_load_or_store(&mut self, access: &Inst) -> Option<Id> {
        let stored = access.args.get(1).copied();
        let ty = self.get_result_type(stored.map_or(access, |stored| &self.body[stored]));
        let (pointer, class) = self.emit_pointer(access, ty);
        let operands = self.get_memory_operands(access, class);
        let Some(stored) = stored else {
            return Some(self.emit_op(Spv::Load, ty, &[&[pointer], &operands[..]].concat()));
        };
        let stored = self.get_value_id(stored);
        self.emit_void_op(Spv::Store, &[&[pointer, stored], &operands[..]].concat());
        None
    }

    /// Barriers order only non-private accesses, and `volatile` ones are coherent by themselves.
    fn get_memory_operands(&mut self, access: &Inst, class: StorageClass) -> Words {
        let is_shared = class != StorageClass::Private && !access.flags.contains(Flags::INVARIANT);
        let is_volatile = access.flags.contains(Flags::VOLATILE);
        let mut mask = MemoryAccess::empty();
        let mut operands = Words::from(&[0]);
        mask.set(MemoryAccess::VOLATILE, is_volatile);
        mask.set(
            MemoryAccess::NON_PRIVATE_POINTER,
            is_shared && (is_volatile || self.shader.is_synchronizing),
        );
        if let Op::Load(align) | Op::Store(align) = access.op {
            mask |= MemoryAccess::ALIGNED;
            operands.push(align.min(16).into());
        }
        if is_shared && is_volatile {
            mask |= if access.ty == Type::Void {
                MemoryAccess::MAKE_POINTER_AVAILABLE
            } else {
                MemoryAccess::MAKE_POINTER_VISIBLE
            };
            operands.push(self.get_scope_id(scope::DEVICE, class == StorageClass::Workgroup));
        }
        operands[0] = mask.bits();
        operands
    }

    /// The scope is narrowed to the work-group for local memory.
    fn get_scope_id(&mut self, scope: u64, is_local: bool) -> Id {
        self.get_shader_scope_id(
            if self.shader.is_regrouped { scope::DEVICE } else { scope },
            is_local,
        )
    }

    /// For a `scope` that refers to the shader's work-groups, and not to the program's.
    fn get_shader_scope_id(&mut self, scope: u64, is_local: bool) -> Id {
        let scope = match scope {
            scope::SUB_GROUP if self.shader.target.features.subgroup_size.is_some() => {
                self.writer().require_capability(Capability::GroupNonUniform);
                Scope::Subgroup
            }
            scope::WORK_ITEM | scope::SUB_GROUP | scope::WORK_GROUP => Scope::Workgroup,
            _ if is_local => Scope::Workgroup,
            _ if self.shader.target.features.device_scope => {
                self.writer().require_capability(Capability::VulkanMemoryModelDeviceScope);
                Scope::Device
            }
            _ => Scope::QueueFamily,
        };
        self.writer().get_u32_constant(scope as u32)
    }

    /// An order, scope or set of flags. One that is not constant counts as the strongest.
    fn get_constant_or_max(&self, value: Value) -> u64 {
        self.body.as_constant(value).unwrap_or(u64::MAX)
    }

    fn emit_memory_barrier(&mut self, scope: Id, semantics: Semantics) {
        if !semantics.is_empty() {
            let semantics = self.writer().get_u32_constant(semantics.bits());
            self.emit_void_op(Spv::MemoryBarrier, &[scope, semantics]);
        }
    }

    /// A sequentially consistent atomic is an acquire-release one after the strongest fence that Vulkan has.
    pub fn emit_atomic(&mut self, op: AtomicOp, inst: &Inst) -> Option<Id> {
        let [_, operands @ .., order, scope] = &inst.args[..] else {
            unreachable!("the verifier checks this")
        };
        let word = get_accessed_type(self.body, inst);
        match word {
            Type::I64 => self.writer().require_capability(Capability::Int64Atomics),
            Type::F32 => self.writer().require_capability(Capability::AtomicFloat32AddEXT),
            Type::F64 => self.writer().require_capability(Capability::AtomicFloat64AddEXT),
            _ => {}
        }
        if word.is_float() {
            self.writer().require_extension("SPV_EXT_shader_atomic_float_add");
        }
        let ty = self.writer().get_scalar_type(word);
        let (pointer, class) = self.emit_pointer(inst, ty);
        let (order, scope) = (
            self.get_constant_or_max(*order),
            self.get_scope_id(self.get_constant_or_max(*scope), class == StorageClass::Workgroup),
        );
        if order >= order::SEQ_CST {
            self.emit_memory_barrier(scope, get_semantics(order, ALL_MEMORY));
        }
        let [reading, writing, both] = [
            restrict_order(order, order::ACQUIRE, order::RELEASE),
            restrict_order(order, order::RELEASE, order::ACQUIRE),
            order,
        ]
        .map(|order| get_semantics(order, ALL_MEMORY));
        let mut operands = self.get_value_ids(operands);
        let orders = match op {
            // Volatile, so that a spin loop reloads the value.
            AtomicOp::Load => vec![reading | Semantics::VOLATILE],
            AtomicOp::Store => vec![writing],
            AtomicOp::CompareExchange => {
                operands.reverse();
                vec![both, reading]
            }
            _ => vec![both],
        };
        let orders: Words = orders
            .iter()
            .map(|semantics| self.writer().get_u32_constant(semantics.bits()))
            .collect();
        let operands = [&[pointer, scope], &orders[..], &operands[..]].concat();
        if op == AtomicOp::Store {
            self.emit_void_op(get_atomic_opcode(op), &operands);
            return None;
        }
        Some(self.emit_op(get_atomic_opcode(op), ty, &operands))
    }

    pub fn emit_barrier(&mut self, inst: &Inst) {
        let flags = self.get_constant_or_max(inst.args[0]);
        // Local memory is cheap to order, and programs that omit its flag still rely on it.
        let mut memory = Semantics::WORKGROUP_MEMORY;
        memory.set(Semantics::UNIFORM_MEMORY, flags & (fence::GLOBAL | fence::IMAGE) != 0);
        memory.set(Semantics::IMAGE_MEMORY, flags & fence::IMAGE != 0);
        let scope = self.get_constant_or_max(inst.args[inst.args.len() - 1]);
        let is_local = memory == Semantics::WORKGROUP_MEMORY;
        let scope = match inst.flags.contains(Flags::VOLATILE) {
            true => self.get_shader_scope_id(scope, is_local),
            false => self.get_scope_id(scope, is_local),
        };
        let waiting = match inst.op {
            Op::Fence => {
                return self.emit_memory_barrier(
                    scope,
                    get_semantics(self.get_constant_or_max(inst.args[1]), memory),
                );
            }
            Op::Barrier => scope::WORK_GROUP,
            _ => scope::SUB_GROUP,
        };
        let (waiting, semantics) = (
            self.get_scope_id(waiting, true),
            self.writer().get_u32_constant(get_semantics(order::ACQ_REL, memory).bits()),
        );
        self.emit_void_op(Spv::ControlBarrier, &[waiting, scope, semantics]);
    }
}

fn get_atomic_opcode(op: AtomicOp) -> Spv {
    match op {
        AtomicOp::Load => Spv::AtomicLoad,
        AtomicOp::Store => Spv::AtomicStore,
        AtomicOp::Exchange => Spv::AtomicExchange,
        AtomicOp::CompareExchange => Spv::AtomicCompareExchange,
        AtomicOp::Add => Spv::AtomicIAdd,
        AtomicOp::Sub => Spv::AtomicISub,
        AtomicOp::And => Spv::AtomicAnd,
        AtomicOp::Or => Spv::AtomicOr,
        AtomicOp::Xor => Spv::AtomicXor,
        AtomicOp::UMin => Spv::AtomicUMin,
        AtomicOp::UMax => Spv::AtomicUMax,
        AtomicOp::SMin => Spv::AtomicSMin,
        AtomicOp::SMax => Spv::AtomicSMax,
        AtomicOp::FAdd => Spv::AtomicFAddEXT,
        AtomicOp::FMin | AtomicOp::FMax => unreachable!("legalization expands {op:?}"),
    }
}

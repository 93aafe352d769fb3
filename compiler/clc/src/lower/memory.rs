//! Lowers lvalues, and the loads, stores and copies on them.

use super::function::Lowering;
use crate::tree::{Expr, ExprKind, InitializerPart, Storage, VariableId};
use crate::types::{AddressSpace, QualifiedType, Qualifiers, Scalar, Type, Types};
use vulcl_ir::{self as ir, Flags, Op, Value, Values, get_offset_alignment};

/// An aggregate of more scalars is copied as bytes.
const MAX_TYPED_COPIES: usize = 64;

const ALL_COMPONENTS: &[u8] = &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// The address `base + offset`, where `base` is aligned to `align`.
#[derive(Clone, Copy)]
pub(super) struct AlignedAddress {
    base: Value,
    offset: u64,
    align: u32,
}

impl AlignedAddress {
    pub fn new(base: Value, align: u32) -> AlignedAddress {
        AlignedAddress { base, offset: 0, align }
    }

    fn add_offset(self, offset: u64) -> AlignedAddress {
        AlignedAddress { offset: self.offset.wrapping_add(offset), ..self }
    }

    fn alignment(self) -> u32 {
        get_offset_alignment(self.align, self.offset)
    }
}

/// An lvalue that is no aggregate, with the components that an access touches.
pub(super) struct ComponentAccess<'tree> {
    address: AlignedAddress,
    /// Components past the vector's end, as in the `.hi` of three, touch nothing.
    components: &'tree [u8],
    whole: Type,
    flags: Flags,
}

fn get_access_flags(ty: QualifiedType) -> Flags {
    if ty.has(Qualifiers::VOLATILE) { Flags::VOLATILE } else { Flags::empty() }
}

fn get_storage_type(ty: ir::Type) -> ir::Type {
    if ty == ir::Type::Bool { ir::Type::I8 } else { ty }
}

/// Lists the scalars of a small type without unions, so that a copy keeps pointers as pointers.
fn collect_scalar_fields(
    types: &Types,
    ty: Type,
    offset: u64,
    list: &mut Vec<(u64, ir::Type)>,
) -> Option<()> {
    match ty {
        _ if types.size(ty) == 0 => Some(()),
        Type::Record(id) if types.records[id].is_union => None,
        Type::Record(id) => types.records[id].fields.iter().try_for_each(|field| {
            collect_scalar_fields(types, field.ty.ty, offset + field.offset, list)
        }),
        Type::Array(_) => {
            let (element, length) = types.as_array(ty.into())?;
            let size = types.size(element.ty);
            (0..length?).try_for_each(|index| {
                collect_scalar_fields(types, element.ty, offset + index * size, list)
            })
        }
        _ => {
            // A device without half arithmetic still copies halves.
            let is_half = ty.component_type() == Some(Scalar::Half);
            let component = if is_half { ir::Type::I16 } else { get_storage_type(types.ir(ty)) };
            let at = |index| (offset + u64::from(index) * u64::from(component.bytes()), component);
            list.extend((0..ty.component_count()).map(at));
            (list.len() <= MAX_TYPED_COPIES).then_some(())
        }
    }
}

impl<'tree> Lowering<'tree, '_> {
    pub fn get_variable_address(&mut self, id: VariableId) -> AlignedAddress {
        if let Some(&address) = self.variables.get(&id) {
            return address;
        }
        let variable = &self.tree.variables[id];
        let address = match variable.storage {
            Storage::Private => self.allocate_stack_slot(
                variable.ty.ty,
                variable.align,
                self.symbols.source_variable_name(self.tree, id),
            ),
            Storage::Static { .. } => {
                let global = self.symbols.declare_global(self.tree, id);
                let ty = ir::Type::Ptr(self.symbols.module.globals[global].space);
                AlignedAddress::new(self.b.body.leaf(Op::Global(global), ty), variable.align)
            }
        };
        self.variables.insert(id, address);
        address
    }

    fn allocate_stack_slot(&mut self, ty: Type, align: u32, name: Option<&str>) -> AlignedAddress {
        let data = ir::StackSlotData {
            size: self.tree.types.size(ty) as u32,
            align,
            name: name.map(Into::into),
        };
        AlignedAddress::new(self.b.body.add_stack_slot_from(data), align)
    }

    pub fn allocate_temporary(&mut self, ty: Type) -> AlignedAddress {
        self.allocate_stack_slot(ty, self.tree.types.layout(ty).align, None)
    }

    /// The address of an lvalue or of an aggregate value.
    pub fn lower_address(&mut self, expr: Expr) -> AlignedAddress {
        let (types, node) = (&self.tree.types, &self.tree[expr]);
        let size = types.size(node.ty.ty);
        match node.kind {
            ExprKind::Variable(id) => self.get_variable_address(id),
            ExprKind::Literal(id) => {
                self.initialize_variable(id);
                self.get_variable_address(id)
            }
            ExprKind::Deref(pointer) => AlignedAddress::new(
                self.lower_scalar(pointer),
                get_offset_alignment(types.align(node.ty), size),
            ),
            ExprKind::Member(whole, offset) => self.lower_address(whole).add_offset(offset),
            ExprKind::Index(array, index) => {
                let (array, index) = (self.lower_address(array), self.lower_scalar(index));
                self.index_array(array, index, size)
            }
            ExprKind::Load(address) if node.ty.ty.is_aggregate() => self.lower_address(address),
            ExprKind::Temporary(value) => self.copy_to_temporary(value),
            ExprKind::Call(function, ref arguments) if node.ty.ty.is_aggregate() => {
                self.lower_aggregate_call(expr, function, arguments)
            }
            ExprKind::Assign(to, from) if node.ty.ty.is_aggregate() => {
                let (source, address) = (self.lower_address(from), self.lower_address(to));
                self.set_location(expr);
                let flags = get_access_flags(self.tree[to].ty) | self.get_source_flags(from);
                self.copy_object(address, Some(source), node.ty.ty, flags);
                address
            }
            ExprKind::Comma(first, second) => {
                self.lower_value(first);
                self.lower_address(second)
            }
            ExprKind::Statements(ref statements, Some(result)) => {
                self.lower_statements(statements);
                self.ensure_open_block();
                self.copy_to_temporary(result)
            }
            ExprKind::Conditional(condition, yes, no) => {
                let address = self.allocate_temporary(node.ty.ty);
                self.lower_conditional(condition, [yes, no], |this, arm| {
                    this.lower_into(address, arm, Flags::empty());
                    Values::new()
                });
                address
            }
            _ => self.copy_to_temporary(expr),
        }
    }

    fn index_array(&mut self, array: AlignedAddress, index: Value, size: u64) -> AlignedAddress {
        // A huge index stays a product, which checked mode keeps from wrapping.
        if let Some(index) =
            self.b.body.as_constant(index).filter(|&bits| i32::try_from(bits as i64).is_ok())
        {
            return array.add_offset(index.wrapping_mul(size));
        }
        let start = self.materialize_address(array);
        let bytes = self.b.binary_const(Op::Mul, index, size);
        AlignedAddress::new(
            self.b.ptr_add(start, bytes),
            get_offset_alignment(array.alignment(), size),
        )
    }

    pub fn materialize_address(&mut self, address: AlignedAddress) -> Value {
        self.b.offset(address.base, address.offset)
    }

    /// Puts a value in private memory that nothing else refers to.
    pub fn copy_to_temporary(&mut self, value: Expr) -> AlignedAddress {
        let node = &self.tree[value];
        if node.ty.ty.is_aggregate()
            && matches!(node.kind, ExprKind::Call(..) | ExprKind::Conditional(..))
        {
            return self.lower_address(value);
        }
        let address = self.allocate_temporary(node.ty.ty);
        self.lower_into(address, value, Flags::empty());
        address
    }

    fn get_source_flags(&self, value: Expr) -> Flags {
        match self.tree[value].kind {
            ExprKind::Load(address) => get_access_flags(self.tree[address].ty),
            _ => Flags::empty(),
        }
    }

    /// Evaluates `value`, of any type, and stores it at `to`.
    pub fn lower_into(&mut self, to: AlignedAddress, value: Expr, flags: Flags) {
        let ty = self.tree[value].ty.ty;
        if ty.is_aggregate() {
            let from = self.lower_address(value);
            self.set_location(value);
            self.copy_object(to, Some(from), ty, flags | self.get_source_flags(value));
        } else {
            let values = self.lower_value(value);
            self.store_components(to, 0..ty.component_count(), &values, flags);
        }
    }

    pub fn initialize_variable(&mut self, id: VariableId) {
        let variable = &self.tree.variables[id];
        let (Storage::Private, Some(initializer)) = (&variable.storage, &variable.initializer)
        else {
            return;
        };
        let (address, flags) = (self.get_variable_address(id), get_access_flags(variable.ty));
        self.b.location = self.symbols.location(variable.span);
        for &(offset, part) in &initializer.parts {
            match part {
                InitializerPart::Zero(ty) => {
                    self.copy_object(address.add_offset(offset), None, ty, flags)
                }
                InitializerPart::Value(value) => {
                    self.lower_into(address.add_offset(offset), value, flags)
                }
            }
        }
    }

    /// Copies an object, or zeroes it if `from` is `None`.
    fn copy_object(
        &mut self,
        to: AlignedAddress,
        from: Option<AlignedAddress>,
        ty: Type,
        flags: Flags,
    ) {
        if self.exceeds_operation_limit() {
            return;
        }
        let mut list = Vec::new();
        if collect_scalar_fields(&self.tree.types, ty, 0, &mut list).is_none() {
            let align = from.map_or(u32::MAX, AlignedAddress::alignment).min(to.alignment());
            let (to, from) =
                (self.materialize_address(to), from.map(|from| self.materialize_address(from)));
            return self.b.copy_bytes(to, from, self.tree.types.size(ty), align, flags);
        }
        let read = |&(offset, ty): &(u64, ir::Type)| match from {
            Some(from) => self.load_scalar(from.add_offset(offset), ty, flags),
            None => self.b.constant(ty, 0),
        };
        let values: Vec<Value> = list.iter().map(read).collect();
        for (value, (offset, _)) in values.into_iter().zip(list) {
            self.store_scalar(to.add_offset(offset), value, flags);
        }
    }

    fn load_scalar(&mut self, address: AlignedAddress, ty: ir::Type, flags: Flags) -> Value {
        let value =
            self.b.load(get_storage_type(ty), address.base, address.offset, address.align, flags);
        if ty == ir::Type::Bool { self.b.binary_const(Op::Ne, value, 0) } else { value }
    }

    fn store_scalar(&mut self, address: AlignedAddress, mut value: Value, flags: Flags) {
        if self.b.ty(value) == ir::Type::Bool {
            value = self.b.resize(value, ir::Type::I8, false);
        }
        self.b.store(value, address.base, address.offset, address.align, flags);
    }

    pub fn store_components(
        &mut self,
        address: AlignedAddress,
        components: impl IntoIterator<Item = u8>,
        values: &[Value],
        flags: Flags,
    ) {
        if self.exceeds_operation_limit() {
            return;
        }
        for (component, &value) in components.into_iter().zip(values) {
            let offset = u64::from(component) * u64::from(self.b.ty(value).bytes());
            self.store_scalar(address.add_offset(offset), value, flags);
        }
    }

    pub fn lower_access(&mut self, expr: Expr) -> ComponentAccess<'tree> {
        let (whole, components) = match self.tree[expr].kind {
            ExprKind::Swizzle(vector, ref components) => (vector, &components[..]),
            _ => (expr, &ALL_COMPONENTS[..self.tree[expr].ty.ty.component_count().into()]),
        };
        let (address, ty) = (self.lower_address(whole), self.tree[whole].ty);
        let mut flags = get_access_flags(ty);
        flags.set(Flags::INVARIANT, flags.is_empty() && ty.space() == AddressSpace::Constant);
        self.set_location(expr);
        ComponentAccess { address, components, whole: ty.ty, flags }
    }

    pub fn load_access(&mut self, target: &ComponentAccess) -> Values {
        let ty = self.tree.types.ir(target.whole);
        let mut values = Values::new();
        for &component in target.components {
            let address = target.address.add_offset(u64::from(component) * u64::from(ty.bytes()));
            let exists = component < target.whole.component_count();
            values.push(if exists {
                self.load_scalar(address, ty, target.flags)
            } else {
                self.b.body.undef(ty)
            });
        }
        values
    }

    pub fn store_access(&mut self, target: &ComponentAccess, values: &[Value]) {
        let components = target
            .components
            .iter()
            .copied()
            .take_while(|&component| component < target.whole.component_count());
        self.store_components(target.address, components, values, target.flags);
    }
}

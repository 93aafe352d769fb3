//! Evaluates the constant expressions that scalar folding leaves: vectors, addresses and static data.

use super::{Result, Sema};
use crate::limits::{MAX_EVALUATION_STEPS, MAX_INITIALIZER_BYTES};
use crate::tree::{
    Expr, ExprKind, Initializer, InitializerPart, Operation, StaticData, Storage, VariableId,
};
use crate::types::{AddressSpace, Qualifiers, Type};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use vulcl_ir::Op;

/// Bits, or an address this many bytes past a static variable.
#[derive(Clone, Copy)]
struct ConstantScalar {
    base: Option<VariableId>,
    bits: u64,
}

type ConstantComponents = SmallVec<ConstantScalar, 4>;

impl ConstantScalar {
    fn from_bits(bits: u64) -> ConstantScalar {
        ConstantScalar { base: None, bits }
    }

    fn as_bits(self) -> Option<u64> {
        self.base.is_none().then_some(self.bits)
    }

    fn add_offset(self, bytes: u64) -> ConstantScalar {
        ConstantScalar { bits: self.bits.wrapping_add(bytes), ..self }
    }
}

/// Why an initializer cannot be evaluated at compile time.
pub(super) enum InitializerError {
    NotConstant(Expr),
    TooLarge,
}

type InitializerResult<T> = std::result::Result<T, InitializerError>;

struct Evaluator<'a> {
    sema: &'a Sema<'a>,
    steps: u32,
}

impl<'a> Evaluator<'a> {
    fn consume_fuel(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MAX_EVALUATION_STEPS).then_some(())
    }

    fn evaluate_bits(&mut self, expr: Expr) -> Option<u64> {
        self.evaluate(expr)?.first()?.as_bits()
    }

    fn evaluate(&mut self, expr: Expr) -> Option<ConstantComponents> {
        self.consume_fuel()?;
        let tree = &self.sema.tree;
        let ty = tree[expr].ty.ty;
        match tree[expr].kind {
            _ if ty == Type::Void || ty.is_aggregate() => None,
            ExprKind::Constant(bits) => Some(SmallVec::from([ConstantScalar::from_bits(bits)])),
            ExprKind::AddressOf(lvalue) => Some(SmallVec::from([self.evaluate_address(lvalue)?])),
            ExprKind::Load(lvalue) => self.evaluate(lvalue),
            ExprKind::Swizzle(vector, ref components) => {
                Some(select_components(&self.evaluate(vector)?, components.iter().copied()))
            }
            ExprKind::Retype(operand) => {
                Some(select_components(&self.evaluate(operand)?, 0..ty.component_count()))
            }
            ExprKind::Vector(ref parts) => {
                parts.iter().try_fold(ConstantComponents::new(), |mut components, &part| {
                    components.extend(self.evaluate(part)?);
                    Some(components)
                })
            }
            ExprKind::Reinterpret(operand) => {
                let width = tree.types.ir(tree[operand].ty.ty).bytes() as usize;
                let mut bytes = Vec::new();
                for component in self.evaluate(operand)? {
                    bytes.extend_from_slice(&component.as_bits()?.to_le_bytes()[..width]);
                }
                Some(self.decode_components(&bytes, ty))
            }
            ExprKind::Apply(operation, ref operands) => {
                self.evaluate_operation(operation, ty, operands)
            }
            ExprKind::ShortCircuit(short_circuit_value, left, right) => {
                match self.evaluate_bits(left)? {
                    bit if (bit != 0) == short_circuit_value => {
                        Some(SmallVec::from([ConstantScalar::from_bits(bit)]))
                    }
                    _ => self.evaluate(right),
                }
            }
            ExprKind::Conditional(test, yes, no) => {
                let arm = if self.evaluate_bits(test)? != 0 { yes } else { no };
                self.evaluate(arm)
            }
            _ => match self.sema.find_constant_initializer(expr) {
                Some(value) => self.evaluate(value),
                None => {
                    let (contents, offset) = self.find_constant_data(expr)?;
                    let bytes = contents.bytes.get(offset..).unwrap_or_default();
                    contents.addresses.is_empty().then(|| self.decode_components(bytes, ty))
                }
            },
        }
    }

    /// Reads a value from the start of `bytes`, past whose end all is zero.
    fn decode_components(&self, bytes: &[u8], ty: Type) -> ConstantComponents {
        let width = self.sema.tree.types.ir(ty).bytes().max(1) as usize;
        let little_endian = |component: &[u8]| {
            component.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
        };
        let components = bytes.chunks(width).map(little_endian).chain(std::iter::repeat(0));
        components.take(ty.component_count().into()).map(ConstantScalar::from_bits).collect()
    }

    fn evaluate_operation(
        &mut self,
        operation: Operation,
        ty: Type,
        operands: &[Expr],
    ) -> Option<ConstantComponents> {
        let values =
            operands.iter().map(|&operand| self.evaluate(operand)).collect::<Option<Vec<_>>>()?;
        let each = |index| {
            let components: ConstantComponents =
                values.iter().map(|operand| select_components(operand, [index])[0]).collect();
            match (operation.op, &components[..]) {
                (Op::SpaceCast | Op::PtrToInt | Op::IntToPtr, &[address]) => Some(address),
                (Op::PtrAdd, &[address, bytes]) => Some(address.add_offset(bytes.as_bits()?)),
                (Op::Add, &[address, bytes]) if address.base.is_some() => {
                    Some(address.add_offset(bytes.as_bits()?))
                }
                (Op::Sub, &[a, b])
                    if a.base.is_some() && (b.base.is_none() || a.base == b.base) =>
                {
                    Some(ConstantScalar {
                        base: a.base.xor(b.base),
                        bits: a.bits.wrapping_sub(b.bits),
                    })
                }
                _ => {
                    let bits = components
                        .iter()
                        .map(|component| component.as_bits())
                        .collect::<Option<_>>()?;
                    self.sema
                        .fold_operation(operation, ty, operands[0], bits)
                        .map(ConstantScalar::from_bits)
                }
            }
        };
        (0..ty.component_count()).map(each).collect()
    }

    fn evaluate_address(&mut self, lvalue: Expr) -> Option<ConstantScalar> {
        self.consume_fuel()?;
        let tree = &self.sema.tree;
        match tree[lvalue].kind {
            ExprKind::Variable(id) | ExprKind::Literal(id) => {
                let space = tree.variables[id].ty.space();
                let is_fixed = matches!(space, AddressSpace::Global | AddressSpace::Constant);
                is_fixed.then_some(ConstantScalar { base: Some(id), bits: 0 })
            }
            ExprKind::Deref(pointer) => self.evaluate(pointer)?.first().copied(),
            ExprKind::Member(whole, offset) => {
                Some(self.evaluate_address(whole)?.add_offset(offset))
            }
            ExprKind::Index(array, index) => {
                let bytes =
                    self.evaluate_bits(index)?.wrapping_mul(tree.types.size(tree[lvalue].ty.ty));
                Some(self.evaluate_address(array)?.add_offset(bytes))
            }
            _ => None,
        }
    }

    /// The constant data that contains `lvalue`, and the offset of `lvalue` in it.
    fn find_constant_data(&mut self, lvalue: Expr) -> Option<(&'a StaticData, usize)> {
        let (tree, address) = (&self.sema.tree, self.evaluate_address(lvalue)?);
        let variable = &tree.variables[address.base?];
        let Storage::Static { contents: Some(contents), .. } = &variable.storage else {
            return None;
        };
        let end = address.bits.checked_add(tree.types.size(tree[lvalue].ty.ty))?;
        let is_final = variable.initializer.is_some() || variable.name.is_none();
        let is_fixed = (is_final && variable.ty.is_read_only())
            || matches!(tree[lvalue].kind, ExprKind::Literal(_));
        (is_fixed && end <= tree.types.size(variable.ty.ty))
            .then_some((contents, address.bits as usize))
    }
}

/// Indices are clamped to the last component, which broadcasts a scalar.
fn select_components(
    components: &ConstantComponents,
    indices: impl IntoIterator<Item = u8>,
) -> ConstantComponents {
    indices
        .into_iter()
        .map(|index| components[usize::from(index).min(components.len() - 1)])
        .collect()
}

/// Static data under construction, in which later parts overwrite earlier ones.
#[derive(Default)]
struct StaticDataBuilder {
    bytes: Vec<u8>,
    addresses: BTreeMap<u64, (VariableId, i64)>,
    /// How many more bytes may be written or cleared.
    remaining_bytes: u64,
}

impl StaticDataBuilder {
    fn consume_budget(&mut self, bytes: usize) -> InitializerResult<()> {
        self.remaining_bytes =
            self.remaining_bytes.checked_sub(bytes as u64).ok_or(InitializerError::TooLarge)?;
        Ok(())
    }

    fn clear_range(&mut self, offset: u64, size: u64) -> InitializerResult<()> {
        let [start, end] = [offset, offset + size].map(|at| (at as usize).min(self.bytes.len()));
        self.consume_budget(end - start)?;
        self.bytes[start..end].fill(0);
        let overlapping = offset.saturating_sub(7)..offset + size;
        self.addresses.extract_if(overlapping, |_, _| true).for_each(drop);
        Ok(())
    }

    /// Writes `bytes` to a cleared range. Trailing zeros are not stored.
    fn write_bytes(&mut self, offset: u64, bytes: &[u8]) -> InitializerResult<()> {
        let range = offset as usize..offset as usize + bytes.len();
        self.consume_budget(bytes.len())?;
        if bytes.iter().any(|&byte| byte != 0) {
            self.consume_budget(range.start.saturating_sub(self.bytes.len()))?;
            self.bytes.resize(self.bytes.len().max(range.end), 0);
            self.bytes[range].copy_from_slice(bytes);
        }
        Ok(())
    }
}

impl Sema<'_> {
    fn create_evaluator(&self) -> Evaluator<'_> {
        Evaluator { sema: self, steps: 0 }
    }

    /// One component of an operation whose first operand is `first`.
    pub(super) fn fold_operation(
        &self,
        operation: Operation,
        ty: Type,
        first: Expr,
        mut bits: SmallVec<u64, 3>,
    ) -> Option<u64> {
        if operation.reversed {
            bits.reverse();
        }
        let types = &self.tree.types;
        match operation.op {
            Op::PtrAdd => None,
            op => vulcl_ir::fold(op, types.ir(ty), types.ir(self.type_of(first)), &bits),
        }
    }

    /// What a variable that never changes was initialized with, unless it is an aggregate.
    pub(super) fn find_constant_initializer(&self, lvalue: Expr) -> Option<Expr> {
        let (variable, is_literal) = match self.tree[lvalue].kind {
            ExprKind::Variable(id) => (&self.tree.variables[id], false),
            ExprKind::Literal(id) => (&self.tree.variables[id], true),
            _ => return None,
        };
        let ty = variable.ty;
        let is_fixed = (is_literal
            || ty.is_read_only()
            || (ty.ty == Type::Sampler && !self.dialect.in_library))
            && !ty.has(Qualifiers::VOLATILE);
        match variable.initializer.as_ref()?.parts[..] {
            [(0, InitializerPart::Value(value))] if is_fixed && !ty.ty.is_aggregate() => {
                Some(value)
            }
            _ => None,
        }
    }

    pub fn is_constant(&self, value: Expr) -> bool {
        match self.tree[value].kind {
            ExprKind::Load(lvalue) if self.type_of(value).is_aggregate() => {
                self.create_evaluator().find_constant_data(lvalue).is_some()
            }
            _ => self.create_evaluator().evaluate(value).is_some(),
        }
    }

    /// The number that an integer constant expression gives.
    pub fn evaluate_integer_constant(&mut self, expr: Expr) -> Result<i128> {
        let value = self.convert_to_rvalue(expr)?;
        match (self.type_of(value), self.create_evaluator().evaluate_bits(value)) {
            (Type::Number(scalar, 1), Some(bits)) if !scalar.is_float() => {
                Ok(scalar.decode_integer(bits))
            }
            _ => self.report_not_constant(value, "expected an integer constant expression"),
        }
    }

    /// Reports a value that had to be constant, by `text` unless a limit is the cause.
    pub(super) fn report_not_constant<T>(&mut self, value: Expr, text: &str) -> Result<T> {
        let (mut evaluator, span) = (self.create_evaluator(), self.span_of(value));
        evaluator.evaluate(value);
        if evaluator.steps <= MAX_EVALUATION_STEPS {
            return self.fail(span, text);
        }
        self.fail(span, format!("a constant may take at most {MAX_EVALUATION_STEPS} operations"))
    }

    /// Evaluates a static variable's initializer.
    pub(super) fn evaluate_initializer(
        &mut self,
        initializer: &Initializer,
    ) -> InitializerResult<StaticData> {
        let budget = MAX_INITIALIZER_BYTES.saturating_sub(self.initializer_bytes);
        let mut builder =
            StaticDataBuilder { remaining_bytes: budget, ..StaticDataBuilder::default() };
        let outcome = initializer.parts.iter().try_for_each(|&(offset, part)| match part {
            InitializerPart::Zero(ty) => builder.clear_range(offset, self.tree.types.size(ty)),
            InitializerPart::Value(value) => self.write_part(&mut builder, offset, value),
        });
        self.initializer_bytes += budget - builder.remaining_bytes;
        let addresses =
            builder.addresses.iter().map(|(&offset, &(target, addend))| (offset, target, addend));
        outcome.map(|()| StaticData { addresses: addresses.collect(), bytes: builder.bytes })
    }

    fn write_part(
        &self,
        builder: &mut StaticDataBuilder,
        offset: u64,
        value: Expr,
    ) -> InitializerResult<()> {
        let (ty, not_constant) = (self.type_of(value), InitializerError::NotConstant(value));
        let size = self.tree.types.size(ty);
        builder.clear_range(offset, size)?;
        if let (ExprKind::Load(lvalue), true) = (&self.tree[value].kind, ty.is_aggregate()) {
            let (source, start) =
                self.create_evaluator().find_constant_data(*lvalue).ok_or(not_constant)?;
            for &(at, target, addend) in &source.addresses {
                builder.consume_budget(8)?;
                if let Some(inside) = at.checked_sub(start as u64).filter(|&inside| inside < size) {
                    builder.addresses.insert(offset + inside, (target, addend));
                }
            }
            let bytes = source.bytes.get(start..).unwrap_or_default();
            let bytes = &bytes[..bytes.len().min(size as usize)];
            return builder.write_bytes(offset, bytes);
        }
        let width = self.tree.types.ir(ty).bytes().max(1) as usize;
        let components = self.create_evaluator().evaluate(value).ok_or(not_constant)?;
        for (component, at) in components.into_iter().zip((offset..).step_by(width)) {
            match component.base {
                Some(target) => drop(builder.addresses.insert(at, (target, component.bits as i64))),
                None => builder.write_bytes(at, &component.bits.to_le_bytes()[..width])?,
            }
        }
        Ok(())
    }
}

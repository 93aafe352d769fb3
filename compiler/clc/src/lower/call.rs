//! Lowers calls. Vectors are passed as components, aggregates as the address of a private copy.
//! An aggregate is returned through a leading address.

use super::expression::get_component;
use super::function::Lowering;
use super::memory::AlignedAddress;
use crate::tree::{Componentwise, Expr, FunctionId};
use crate::types::Type;
use smallvec::SmallVec;
use vulcl_ir::{Op, Value, Values};

impl Lowering<'_, '_> {
    fn lower_arguments(&mut self, call: Expr, arguments: &[Expr]) -> Vec<Values> {
        let lower = |&argument: &Expr| {
            if !self.tree[argument].ty.ty.is_aggregate() {
                return self.lower_value(argument);
            }
            let copy = self.copy_to_temporary(argument);
            SmallVec::from([self.materialize_address(copy)])
        };
        let values = arguments.iter().map(lower).collect();
        self.set_location(call);
        values
    }

    /// Calls a function once, or emits the operation that it stands for.
    pub fn emit_call(&mut self, id: FunctionId, arguments: &[Value]) -> Values {
        let function = &self.tree.functions[id];
        let op = function
            .lowering
            .intrinsic
            .unwrap_or_else(|| Op::Call(self.symbols.declare_function(self.tree, id)));
        let returns = function.prototype.returns;
        let returns = if returns.is_aggregate() { Type::Void } else { returns };
        self.b.push_vector_op(op, self.tree.types.ir(returns), returns.component_count(), arguments)
    }

    pub fn lower_aggregate_call(
        &mut self,
        call: Expr,
        id: FunctionId,
        arguments: &[Expr],
    ) -> AlignedAddress {
        let result = self.allocate_temporary(self.tree[call].ty.ty);
        let mut values: Values = SmallVec::from([self.materialize_address(result)]);
        values.extend(self.lower_arguments(call, arguments).into_iter().flatten());
        self.emit_call(id, &values);
        result
    }

    pub fn lower_call(&mut self, call: Expr, id: FunctionId, arguments: &[Expr]) -> Values {
        let values = self.lower_arguments(call, arguments);
        let (types, function) = (&self.tree.types, &self.tree.functions[id]);
        let width = values.iter().map(|components| components.len() as u8).max().unwrap_or(1);
        if function.lowering.componentwise == Componentwise::No || width == 1 {
            return self.emit_call(id, &values.into_iter().flatten().collect::<Values>());
        }
        let mut results = Values::new();
        for index in 0..width {
            let of_component = |(argument, &ty): (&Values, &Type)| {
                let stride = types.pointee(ty).map_or(0, |pointee| types.size(pointee.ty));
                self.b.offset(get_component(argument, index), u64::from(index) * stride)
            };
            let scalars: Values =
                values.iter().zip(&function.prototype.parameters).map(of_component).collect();
            results.extend(self.emit_call(id, &scalars));
        }
        if function.lowering.componentwise == Componentwise::Mask {
            for result in &mut results {
                let is_true = self.b.binary_const(Op::Ne, *result, 0);
                *result = self.b.resize(is_true, types.ir(self.tree[call].ty.ty), true);
            }
        }
        results
    }

    pub fn lower_printf(&mut self, call: Expr, arguments: &[Expr]) -> Value {
        let values = self.lower_arguments(call, arguments);
        if self.exceeds_operation_limit() {
            return self.create_undefined(Type::INT)[0];
        }
        vulcl_ir::printf::append(&mut self.b, values[0][0], &values[1..])
    }
}

//! Translates `asm` statements, whose text is PTX, to calls of the library's `__ptx_` functions.
//!
//! Each operand and register is a private variable. A statement that cannot be translated becomes
//! a deferred error, which the linker reports only if a kernel reaches it.

mod instruction;
mod memory;
mod operand;

use super::{Result, Sema};
use crate::limits::MAX_PTX_NESTING;
use crate::ptx;
use crate::source::Span;
use crate::token::Symbol;
use crate::tree::{Expr, ExprKind, Function, FunctionId, Label, Statement, VariableId};
use crate::types::{AddressSpace, Prototype, QualifiedType, Scalar, Type};
use rustc_hash::FxHashMap;
use vulcl_ir::{Linkage, reserved_symbols};

pub struct AsmStatement {
    pub template: String,
    pub outputs: Vec<AsmOperand>,
    pub inputs: Vec<AsmOperand>,
    pub clobbers_memory: bool,
    pub span: Span,
}

pub struct AsmOperand {
    pub name: Option<Symbol>,
    pub constraint: String,
    pub expr: Expr,
}

/// What the `asm` statements of one function share.
#[derive(Default)]
pub struct PtxState {
    /// The innermost is last. A scope may span statements.
    scopes: Vec<RegisterScope>,
    has_written_carry: bool,
}

#[derive(Default)]
struct RegisterScope {
    /// The type of each name, and the count of a parameterized name such as `r<4>`.
    declarations: FxHashMap<String, (Type, Option<u64>)>,
    /// Created at first use.
    variables: FxHashMap<String, VariableId>,
}

/// The error is the text of a deferred error.
type Translated<T> = std::result::Result<T, String>;

struct Translator<'a, 'b> {
    sema: &'a mut Sema<'b>,
    span: Span,
    /// The registers `%0`, `%1` and so on.
    operands: Vec<VariableId>,
    labels: FxHashMap<String, Label>,
    statements: Vec<Statement>,
}

impl Sema<'_> {
    pub fn check_asm_statement(&mut self, asm: AsmStatement) -> Result<()> {
        let span = asm.span;
        let mut operands = Vec::new();
        for output in &asm.outputs {
            let ty = self.check_modifiable_lvalue(output.expr, span)?;
            operands.push(self.add_temporary(select_register_type(ty, &output.constraint), span));
        }
        let mut tied_inputs = Vec::new();
        for input in &asm.inputs {
            let value = self.convert_to_rvalue(input.expr)?;
            let ty = select_register_type(self.type_of(value), &input.constraint);
            self.require_private_object(ty, span)?;
            let (register, value) = (self.add_temporary(ty, span), self.convert_value(value, ty));
            let assignment = self.assign_variable(register, value, span);
            self.emit_statement(Statement::Evaluate(assignment));
            let tied = input.constraint.parse().ok().filter(|&index| index < asm.outputs.len());
            tied_inputs.extend(tied.map(|index: usize| (index, register)));
            operands.push(tied.map_or(register, |index| operands[index]));
        }
        let (labels, statements) = Default::default();
        let mut translator = Translator { sema: self, span, operands, labels, statements };
        let expr = match translator.translate_template(&asm, &tied_inputs) {
            Ok(()) => translator.bind_outputs(&asm.outputs),
            Err(cause) => {
                let symbol =
                    format!("{}inline assembly: {cause}", reserved_symbols::DEFERRED_ERROR_PREFIX);
                self.call_reserved_symbol(symbol, Type::Void, span)
            }
        };
        self.emit_statement(Statement::Evaluate(expr));
        Ok(())
    }

    /// Calls a function without parameters that the linker interprets.
    fn call_reserved_symbol(&mut self, symbol: String, returns: Type, span: Span) -> Expr {
        let prototype = Prototype { returns, parameters: Default::default() };
        let function = Function::new_declaration(symbol.into(), prototype, Linkage::Internal, span);
        let id: FunctionId = self.tree.functions.push(function);
        self.add_node(ExprKind::Call(id, Default::default()), returns, span)
    }
}

/// An operand keeps its type, except that a narrow integer fills the register of its constraint.
fn select_register_type(ty: Type, constraint: &str) -> Type {
    let bytes = match constraint.trim_start_matches(['=', '+', '&']) {
        "h" => 2,
        "r" => 4,
        "l" => 8,
        _ => 0,
    };
    match ty {
        Type::Number(scalar, 1) if !scalar.is_float() && scalar.bytes() < bytes => {
            Type::Number(Scalar::integer(bytes, scalar.is_signed()), 1)
        }
        _ => ty,
    }
}

impl Translator<'_, '_> {
    fn translate_template(
        &mut self,
        asm: &AsmStatement,
        tied_inputs: &[(usize, VariableId)],
    ) -> Translated<()> {
        if asm.outputs.iter().any(|output| self.sema.type_of(output.expr).is_aggregate()) {
            return Err("an output operand cannot be a struct or union".into());
        }
        for &(output, input) in tied_inputs {
            let value = self.sema.load_variable(input, self.span);
            self.write_register(self.operands[output], value)?;
        }
        let get_name = |operand: &AsmOperand| operand.name.map(|name| self.sema.spelling(name));
        let names: Vec<_> = asm.outputs.iter().chain(&asm.inputs).map(get_name).collect();
        let statements = ptx::fuse_carry_pairs(ptx::parse_template(&asm.template, &names)?);
        if statements.is_empty() && asm.clobbers_memory {
            // Only a fence also keeps the Vulkan driver from moving memory accesses.
            return self.translate_fence(&["cta"]);
        }
        for statement in &statements {
            if let ptx::PtxStatement::Label(name) = statement
                && self.labels.insert(name.clone(), self.sema.create_label()).is_some()
            {
                return Err(format!("label '{name}' is defined more than once"));
            }
        }
        statements.into_iter().try_for_each(|statement| self.translate_statement(statement))
    }

    fn translate_statement(&mut self, statement: ptx::PtxStatement) -> Translated<()> {
        match statement {
            ptx::PtxStatement::OpenScope if self.get_scopes().len() > MAX_PTX_NESTING => {
                return Err(format!("scopes exceed the limit of {MAX_PTX_NESTING} levels"));
            }
            ptx::PtxStatement::OpenScope => self.get_scopes().push(RegisterScope::default()),
            ptx::PtxStatement::CloseScope => _ = self.get_scopes().pop(),
            ptx::PtxStatement::Register { ty, name, count } => {
                let ty = self.parse_type(&ty)?;
                let scope = self.get_scopes().last_mut().expect("the function's scope exists");
                scope.declarations.insert(name, (ty, count));
            }
            ptx::PtxStatement::Label(name) => {
                self.statements.push(Statement::Label(self.labels[&name]))
            }
            ptx::PtxStatement::Instruction(instruction) => {
                let [taken, skipped] = [(); 2].map(|()| self.sema.create_label());
                let describe = |cause| format!("'{}': {cause}", instruction.opcode);
                if let Some(guard) = &instruction.guard {
                    let condition = self.read_operand(guard, Type::BOOL).map_err(describe)?;
                    let branch = Statement::Branch(condition, taken, skipped);
                    self.statements.extend([branch, Statement::Label(taken)]);
                }
                self.translate_instruction(&instruction).map_err(describe)?;
                self.statements.extend(instruction.guard.map(|_| Statement::Label(skipped)));
            }
        }
        Ok(())
    }

    fn get_scopes(&mut self) -> &mut Vec<RegisterScope> {
        let scopes = &mut self.sema.current_function().ptx.scopes;
        if scopes.is_empty() {
            scopes.push(RegisterScope::default());
        }
        scopes
    }

    /// The address of the work-item's carry flag, for an instruction that reads or writes it.
    fn get_carry_address(&mut self, reads: bool) -> Expr {
        let state = &mut self.sema.current_function().ptx;
        let is_inherited = reads && !state.has_written_carry;
        state.has_written_carry |= !reads;
        let symbol = if is_inherited {
            reserved_symbols::INHERITED_CARRY_FLAG
        } else {
            reserved_symbols::CARRY_FLAG
        };
        let flag = QualifiedType::from(Type::BOOL).in_space(AddressSpace::Private);
        let pointer = self.sema.tree.types.pointer_to(flag);
        self.sema.call_reserved_symbol(symbol.into(), pointer, self.span)
    }

    /// Wraps the statements in one update per output, so that each lvalue is evaluated once.
    fn bind_outputs(self, outputs: &[AsmOperand]) -> Expr {
        let Translator { sema, span, operands, statements, .. } = self;
        let mut body =
            sema.add_node(ExprKind::Statements(statements.into(), None), Type::Void, span);
        for (output, &register) in outputs.iter().zip(&operands).rev() {
            let (ty, register_type) =
                (sema.type_of(output.expr), sema.tree.variables[register].ty.ty);
            let old = sema.add_node(ExprKind::Old, ty, span);
            let old = sema.convert_value(old, register_type);
            let steps = [sema.assign_variable(register, old, span), body].map(Statement::Evaluate);
            let new = sema.load_variable(register, span);
            let new = sema.convert_value(new, ty);
            let result = sema.add_node(ExprKind::Statements(steps.into(), Some(new)), ty, span);
            let (lvalue, operand) = (output.expr, sema.build_constant(Type::INT, 0, span));
            body = sema.add_node(
                ExprKind::Update { lvalue, operand, result, postfix: false },
                ty,
                span,
            );
        }
        body
    }
}

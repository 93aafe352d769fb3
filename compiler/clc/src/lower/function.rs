//! Lowers a function's parameters and statements.

use super::ModuleBuilder;
use super::memory::AlignedAddress;
use crate::limits::MAX_OPERATIONS;
use crate::tree::{
    Definition, Expr, ExprKind, FunctionId, Label, Statement, Switch, Tree, VariableId,
};
use crate::types::Type;
use rustc_hash::FxHashMap;
use vulcl_ir::{self as ir, Block, Body, Builder, Flags, Terminator, Values};

/// The state of lowering one function.
pub(super) struct Lowering<'a, 'unit> {
    pub tree: &'a Tree,
    pub symbols: &'a mut ModuleBuilder<'unit>,
    pub b: Builder<'a>,
    pub variables: FxHashMap<VariableId, AlignedAddress>,
    /// What [`ExprKind::Old`] and [`ExprKind::Operand`] stand for.
    pub update: [Values; 2],
    /// The operators that wait for their first operands.
    pub chain: Vec<Expr>,
    labels: FxHashMap<Label, Block>,
    returns: Type,
}

/// The code of a function that this unit defines.
pub(super) fn lower_body(
    symbols: &mut ModuleBuilder,
    tree: &Tree,
    id: FunctionId,
    params: &[ir::Type],
) -> Option<Body> {
    let function = &tree.functions[id];
    if function.definition.is_none() && function.lowering.intrinsic.is_none() {
        return None;
    }
    let mut body = Body::new(params);
    let params = Values::from(body.params());
    let b = Builder { location: symbols.location(function.span), ..Builder::new(&mut body) };
    let (variables, update, chain, labels) = Default::default();
    let returns = function.prototype.returns;
    let mut lowering = Lowering { tree, symbols, b, variables, update, chain, labels, returns };
    match &function.definition {
        Some(definition) => lowering.lower_definition(definition, &params),
        None => {
            let results = lowering.emit_call(id, &params);
            lowering.b.terminate(Terminator::Return(results));
        }
    }
    if lowering.exceeds_operation_limit() {
        symbols.limit_exceeded_at.get_or_insert(function.span);
    }
    symbols.operation_count += count_operations(&body);
    body.shrink_to_fit();
    Some(body)
}

/// What a body counts against [`MAX_OPERATIONS`]. A block takes the memory of several.
fn count_operations(body: &Body) -> usize {
    body.values.len() + 4 * body.blocks.len()
}

impl Lowering<'_, '_> {
    /// Whether the unit exceeds [`MAX_OPERATIONS`], after which lowering only unwinds.
    pub fn exceeds_operation_limit(&self) -> bool {
        self.symbols.operation_count + count_operations(self.b.body) > MAX_OPERATIONS
    }

    fn lower_definition(&mut self, definition: &Definition, params: &[ir::Value]) {
        let mut rest = &params[usize::from(self.returns.is_aggregate())..];
        for &id in &definition.parameters {
            let ty = self.tree.variables[id].ty.ty;
            let (components, later) = rest.split_at(ty.component_count().into());
            rest = later;
            if ty.is_aggregate() {
                self.variables.insert(
                    id,
                    AlignedAddress::new(components[0], self.tree.types.layout(ty).align),
                );
            } else {
                let address = self.get_variable_address(id);
                self.store_components(address, 0..ty.component_count(), components, Flags::empty());
            }
        }
        self.lower_statements(&definition.statements);
        self.lower_return(None);
    }

    pub fn lower_statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.exceeds_operation_limit() {
                return;
            }
            if !matches!(statement, Statement::Label(_) | Statement::LoopHead(..)) {
                self.ensure_open_block();
            }
            match *statement {
                Statement::Evaluate(expr) => drop(self.lower_value(expr)),
                Statement::Initialize(variable) => self.initialize_variable(variable),
                Statement::Label(label) => self.begin_label(label),
                Statement::LoopHead(label, unroll) => {
                    self.begin_label(label);
                    self.b.body.blocks[self.b.block].unroll = unroll;
                }
                Statement::Goto(label) => {
                    let to = self.find_or_create_block(label);
                    self.b.jump(to, &[]);
                }
                Statement::Branch(condition, yes, no) => {
                    let (yes, no) = (self.find_or_create_block(yes), self.find_or_create_block(no));
                    self.lower_branch(condition, yes, no);
                }
                Statement::Switch(ref switch) => self.lower_switch(switch),
                Statement::Return(result) => self.lower_return(result),
            }
        }
    }

    pub fn create_block(&mut self) -> Block {
        self.b.body.add_block(&[])
    }

    fn find_or_create_block(&mut self, label: Label) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.b.body.add_block(&[]))
    }

    fn is_terminated(&self) -> bool {
        !matches!(self.b.body.blocks[self.b.block].terminator, Terminator::Unreachable)
    }

    /// Starts an unreachable block if the current one is terminated.
    pub fn ensure_open_block(&mut self) {
        if self.is_terminated() {
            self.b.block = self.create_block();
        }
    }

    fn begin_label(&mut self, label: Label) {
        let block = self.find_or_create_block(label);
        if !self.is_terminated() {
            self.b.jump(block, &[]);
        }
        self.b.block = block;
    }

    /// Ends the block by testing a `bool`.
    pub fn lower_branch(&mut self, mut condition: Expr, mut yes: Block, mut no: Block) {
        let mut later = Vec::new();
        while let ExprKind::ShortCircuit(short_circuit_value, left, right) =
            self.tree[condition].kind
        {
            let right_block = self.create_block();
            later.push((right_block, right, yes, no));
            *(if short_circuit_value { &mut no } else { &mut yes }) = right_block;
            condition = left;
        }
        let value = self.lower_scalar(condition);
        match self.b.body.as_constant(value) {
            Some(bits) => self.b.jump(if bits != 0 { yes } else { no }, &[]),
            None => self.b.branch(value, yes, no),
        }
        for (block, right, yes, no) in later.into_iter().rev() {
            self.b.block = block;
            self.lower_branch(right, yes, no);
        }
    }

    fn lower_switch(&mut self, switch: &Switch) {
        let selector = self.lower_scalar(switch.selector);
        let labels = switch.cases.iter().map(|&(_, label)| label).chain([switch.default]);
        let edges = labels.map(|label| self.find_or_create_block(label).into()).collect();
        let cases = switch.cases.iter().map(|&(bits, _)| bits).collect();
        self.b.terminate(Terminator::Switch { selector, cases, edges });
    }

    fn lower_return(&mut self, result: Option<Expr>) {
        let values = match result {
            None if self.is_terminated() => return,
            None if self.returns.is_aggregate() => Values::new(),
            None => self.create_undefined(self.returns),
            Some(result) if self.returns.is_aggregate() => {
                let align = self.tree.types.layout(self.returns).align;
                self.lower_into(
                    AlignedAddress::new(self.b.body.params()[0], align),
                    result,
                    Flags::empty(),
                );
                Values::new()
            }
            Some(result) => self.lower_value(result),
        };
        self.b.terminate(Terminator::Return(values));
    }
}

//! The statements of the function being defined: labels, jumps, switches and returns.

use super::{Result, Sema};
use crate::source::Span;
use crate::token::Symbol;
use crate::tree::{Definition, Expr, ExprKind, FunctionId, Label, Statement, Switch, VariableId};
use crate::types::{Scalar, Type};
use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct FunctionState {
    pub function: FunctionId,
    pub first_variable: VariableId,
    pub definition: Definition,
    pub ptx: super::asm::PtxState,
    /// Each label, and the region that defines it.
    labels: FxHashMap<Symbol, (Label, Option<usize>)>,
    gotos: Vec<(Symbol, usize, Span)>,
    /// A region is the function or a statement expression, which no jump may enter. They are
    /// numbered as they open, and this is the first number after each one's own and inner ones.
    region_ends: Vec<usize>,
    region: usize,
}

/// A `switch` whose body is being read.
pub struct OpenSwitch {
    selector: Expr,
    /// The index of the statement that it will become.
    statement: usize,
    cases: Vec<(u64, Label)>,
    seen: FxHashSet<u64>,
    default: Option<Label>,
}

/// The state of the enclosing region, saved during a statement expression.
pub struct EnclosingRegion {
    statements: Vec<Statement>,
    region: usize,
}

impl FunctionState {
    pub fn new(
        function: FunctionId,
        first_variable: VariableId,
        definition: Definition,
    ) -> FunctionState {
        let (labels, gotos) = Default::default();
        FunctionState {
            function,
            first_variable,
            definition,
            labels,
            gotos,
            region_ends: vec![usize::MAX],
            region: 0,
            ptx: Default::default(),
        }
    }
}

impl Sema<'_> {
    pub(super) fn current_function(&mut self) -> &mut FunctionState {
        self.body.as_mut().expect("statements are parsed only inside functions")
    }

    pub fn emit_statement(&mut self, statement: Statement) {
        self.current_function().definition.statements.push(statement);
    }

    pub fn create_label(&mut self) -> Label {
        self.label_count += 1;
        Label::new(self.label_count)
    }

    fn find_or_create_label(&mut self, name: Symbol) -> &mut (Label, Option<usize>) {
        let fresh = self.create_label();
        self.current_function().labels.entry(name).or_insert((fresh, None))
    }

    pub fn define_label(&mut self, name: Symbol, span: Span) {
        let region = self.current_function().region;
        let (label, defining_region) = self.find_or_create_label(name);
        let label = *label;
        if defining_region.replace(region).is_some() {
            self.report_error(span, format!("redefinition of label '{}'", self.spelling(name)));
        }
        self.emit_statement(Statement::Label(label));
    }

    pub fn emit_goto(&mut self, name: Symbol, span: Span) {
        let label = self.find_or_create_label(name).0;
        let body = self.current_function();
        body.gotos.push((name, body.region, span));
        self.emit_statement(Statement::Goto(label));
    }

    pub(super) fn check_jumps(&mut self, body: &FunctionState) {
        for &(name, from, span) in &body.gotos {
            match body.labels[&name].1 {
                Some(defining_region)
                    if (defining_region..body.region_ends[defining_region]).contains(&from) => {}
                Some(_) => self.report_error(span, "cannot jump into a statement expression"),
                None => self.report_error(
                    span,
                    format!("use of undeclared label '{}'", self.spelling(name)),
                ),
            }
        }
    }

    pub fn check_return(&mut self, result: Option<Expr>, span: Span) -> Result<()> {
        let function = self.current_function().function;
        let result = match (result, self.tree.functions[function].prototype.returns) {
            (None, Type::Void) => None,
            (None, _) => return self.fail(span, "a non-void function must return a value"),
            (Some(result), Type::Void) if self.type_of(result) != Type::Void => {
                return self.fail(span, "a void function cannot return a value");
            }
            (Some(result), Type::Void) => Some(self.check_discarded_expression(result)?),
            (Some(result), returns) => Some(self.convert_implicitly(result, returns)?),
        };
        self.emit_statement(Statement::Return(result));
        Ok(())
    }

    pub fn check_switch_selector(&mut self, expr: Expr) -> Result<Expr> {
        let value = self.convert_to_rvalue(expr)?;
        match self.type_of(value) {
            ty if ty.is_integer() => Ok(self.promote_integer(value)),
            ty => self.fail(
                self.span_of(expr),
                format!("a switch condition must be an integer, not {}", self.quote_type(ty)),
            ),
        }
    }

    pub fn begin_switch(&mut self, selector: Expr) -> OpenSwitch {
        let statement = self.current_function().definition.statements.len();
        self.emit_statement(Statement::Evaluate(selector));
        OpenSwitch {
            selector,
            statement,
            cases: Vec::new(),
            seen: FxHashSet::default(),
            default: None,
        }
    }

    /// Labels the next statement with a range of values, or with `default`.
    pub fn add_switch_case(
        &mut self,
        switch: &mut OpenSwitch,
        values: Option<(i128, i128)>,
        span: Span,
    ) -> Result<()> {
        let label = self.create_label();
        self.emit_statement(Statement::Label(label));
        let Some((first, last)) = values else {
            if switch.default.replace(label).is_some() {
                self.report_error(span, "multiple default labels in one switch");
            }
            return Ok(());
        };
        self.consume_range_budget((last - first).clamp(0, u64::MAX.into()) as u64, span)?;
        let scalar = self.type_of(switch.selector).component_type().unwrap_or(Scalar::Long);
        for bits in (first..=last).map(|value| value as u64 & scalar.ir().mask()) {
            if !switch.seen.insert(bits) {
                return self
                    .fail(span, format!("duplicate case value {}", scalar.decode_integer(bits)));
            }
            switch.cases.push((bits, label));
        }
        Ok(())
    }

    pub fn end_switch(&mut self, switch: OpenSwitch, after: Label) {
        let OpenSwitch { selector, statement, cases, default, .. } = switch;
        let switch = Switch { selector, cases, default: default.unwrap_or(after) };
        self.current_function().definition.statements[statement] =
            Statement::Switch(Box::new(switch));
        self.emit_statement(Statement::Label(after));
    }

    pub fn begin_statement_expression(&mut self, span: Span) -> Result<EnclosingRegion> {
        let Some(body) = &mut self.body else {
            return self.fail(span, "a statement expression must be inside a function");
        };
        let region = std::mem::replace(&mut body.region, body.region_ends.len());
        body.region_ends.push(usize::MAX);
        Ok(EnclosingRegion { statements: std::mem::take(&mut body.definition.statements), region })
    }

    /// `result` is the last statement, if that was an expression.
    pub fn end_statement_expression(
        &mut self,
        outer: EnclosingRegion,
        result: Option<Expr>,
        span: Span,
    ) -> Result<Expr> {
        let body = self.current_function();
        body.region_ends[body.region] = body.region_ends.len();
        body.region = outer.region;
        let statements = std::mem::replace(&mut body.definition.statements, outer.statements);
        let result = result.map(|result| self.convert_to_rvalue(result)).transpose()?;
        let ty = result.map_or(Type::Void, |result| self.type_of(result));
        Ok(self.add_node(ExprKind::Statements(statements.into(), result), ty, span))
    }
}

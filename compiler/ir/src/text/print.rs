//! Prints modules and function bodies.

use crate::graph::ControlFlowGraph;
use crate::{Body, Function, Global, Inlining, Module, Terminator, Type, Unroll, Value};
use std::fmt::{self, Display, Formatter};

fn format_token(item: &impl serde::Serialize) -> String {
    ron::to_string(item).expect("plain data serializes")
}

fn format_type(ty: Type, component_count: u8) -> String {
    match component_count {
        ..=1 => format_token(&ty),
        _ => format!("{}*{component_count}", format_token(&ty)),
    }
}

fn format_attribute(name: &str, is_set: bool) -> String {
    if is_set { format!(" +{name}") } else { String::new() }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (id, global) in &self.globals {
            write!(f, "{id} {global}")?;
        }
        for (id, array) in &self.arrays {
            let element = format_type(array.element, array.component_count);
            let view = format_attribute("view", array.is_view);
            writeln!(f, "{id} {:?} {element} {}{view}", array.space, array.length)?;
        }
        for (id, function) in &self.functions {
            write!(f, "\n{id} {function}")?;
        }
        for kernel in &self.kernels {
            let parameters = kernel.signature.parameters.iter();
            let kinds: String = parameters.map(|p| format!(" {}", format_token(&p.kind))).collect();
            writeln!(f, "kernel {}{kinds}", kernel.function)?;
        }
        Ok(())
    }
}

impl Display for Global {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Global { name, space, size, align, .. } = self;
        let read_only = format_attribute("read_only", self.read_only);
        writeln!(f, "{space:?} {size} {align} {}{read_only}", name.escape_debug())?;
        let Some(init) = &self.init else { return Ok(()) };
        for line in init.bytes.chunks(32) {
            let bytes: String = line.iter().map(|byte| format!(" {byte:02x}")).collect();
            writeln!(f, "  bytes{bytes}")?;
        }
        init.relocations.iter().try_for_each(|relocation| {
            let crate::Relocation { offset, target, addend } = relocation;
            writeln!(f, "  relocation {offset} {target} {addend}")
        })
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let returns = format_type(self.returns, self.return_component_count);
        let inlining =
            format_attribute(&format_token(&self.inlining), self.inlining != Inlining::Auto);
        let library = format_attribute("library", self.is_library);
        writeln!(f, "{returns} {}{inlining}{library}", self.name)?;
        match &self.body {
            Some(body) => body.fmt(f),
            None => {
                let types = self.params.iter().map(|ty| format!(" {}", format_token(ty)));
                writeln!(f, "declare{}", types.collect::<String>())
            }
        }
    }
}

impl Display for Body {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for slot in self.stack_slots.values() {
            writeln!(f, "stack_slot {} {}", slot.size, slot.align)?;
        }
        for block in ControlFlowGraph::new(self).order {
            let data = &self.blocks[block];
            write!(f, "{block}")?;
            for &param in &data.params {
                write!(f, " {param}:{}", format_token(&self[param].ty))?;
            }
            if data.unroll != Unroll::Auto {
                write!(f, " +{}", format_token(&data.unroll))?;
            }
            for &value in &data.insts {
                write!(f, "\n  {}", self.format_inst(value))?;
            }
            writeln!(f, "\n  {}", self.format_terminator(&data.terminator))?;
        }
        Ok(())
    }
}

impl Body {
    /// The line of the instruction that defines `value`.
    pub fn format_inst(&self, value: Value) -> String {
        let inst = &self[value];
        let flags: String = inst.flags.iter_names().map(|(name, _)| format!(" +{name}")).collect();
        let ty = format_type(inst.ty, inst.component_count);
        format!(
            "{value}:{ty} = {}{}{flags}",
            format_token(&inst.op),
            self.format_values(&inst.args)
        )
    }

    fn format_values(&self, values: &[Value]) -> String {
        let format_value = |&value: &Value| match &self[value] {
            leaf if leaf.op.is_leaf() => {
                format!(" {}:{}", format_token(&leaf.op), format_token(&leaf.ty))
            }
            _ => format!(" {value}"),
        };
        values.iter().map(format_value).collect()
    }

    fn format_terminator(&self, terminator: &Terminator) -> String {
        let (name, cases) = match terminator {
            Terminator::Jump(_) => ("jump", &[][..]),
            Terminator::Branch(..) => ("branch", &[][..]),
            Terminator::Switch { cases, .. } => ("switch", &cases[..]),
            Terminator::Return(_) => ("return", &[][..]),
            Terminator::Unreachable => ("unreachable", &[][..]),
        };
        let cases: String = cases.iter().map(|case| format!(" {case}")).collect();
        let edges = terminator.edges().iter();
        let edges: String = edges
            .map(|edge| format!(" -> {}{}", edge.to, self.format_values(&edge.args)))
            .collect();
        format!("{name}{}{cases}{edges}", self.format_values(terminator.operands()))
    }
}

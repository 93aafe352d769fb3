//! Tracks the provenance of each pointer.

use super::PointerOrigin;
use crate::Variant;
use crate::pipeline::PassContext;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use vulcl_ir::{
    Body, Builder, DispatchParameter, Op, ParameterKind, Signature, Space, Type, Value,
};

/// A pointer's offset in its object, the object's size, and the object's number.
pub type Shadow = [Value; 3];

const SHADOW_TYPES: [Type; 3] = [Type::I64, Type::I64, Type::I32];

/// Whether the result of an operation points into the same object as its arguments do.
pub fn preserves_provenance(op: Op) -> bool {
    matches!(op, Op::PtrAdd | Op::SpaceCast | Op::Select)
}

/// The sizes and names of the objects of one shader.
pub struct Objects<'a> {
    signature: &'a Signature,
    cx: PassContext<'a>,
    pub variant: &'a Variant,
    names: BTreeMap<u32, String>,
}

impl<'a> Objects<'a> {
    pub fn new(signature: &'a Signature, cx: PassContext<'a>, variant: &'a Variant) -> Objects<'a> {
        Objects { signature, cx, variant, names: BTreeMap::new() }
    }

    pub fn into_names(self) -> Vec<(u32, String)> {
        self.names.into_iter().collect()
    }

    /// The size of the object at `leaf`, unless it is known only at launch.
    pub fn get_size(&self, body: &Body, leaf: Op) -> Option<u64> {
        match leaf {
            Op::StackSlot(slot) => Some(body.stack_slots[slot].size.into()),
            Op::Global(id) => Some(self.cx.program.globals[id].size),
            Op::DispatchParameter(DispatchParameter::Argument(index, _)) => {
                let kind = self.signature.parameters[usize::from(index)].kind;
                matches!(kind, ParameterKind::Local { .. })
                    .then(|| self.variant.get_local_argument_layout(self.signature, index).0)
            }
            // The driver's own buffers.
            Op::DispatchParameter(_) => Some(i64::MAX as u64),
            _ => Some(0),
        }
    }

    fn get_name(&self, body: &Body, leaf: Op) -> Option<String> {
        Some(match leaf {
            Op::StackSlot(slot) => match &body.stack_slots[slot].name {
                Some(name) => format!("private variable '{name}'"),
                None => "a private variable".into(),
            },
            Op::Global(id) => {
                let global = &self.cx.program.globals[id];
                let space = match global.space {
                    Space::Local => "local",
                    _ if global.read_only => "constant",
                    _ => "global",
                };
                format!("{space} variable '{}'", global.name)
            }
            Op::DispatchParameter(DispatchParameter::Argument(index, _)) => {
                match &*self.signature.parameters[usize::from(index)].name {
                    "" => format!("argument {index}"),
                    name => format!("argument {index} '{name}'"),
                }
            }
            _ => return None,
        })
    }

    /// A hash, so that the shaders of one launch agree on it.
    fn register_name(&mut self, name: String) -> u32 {
        let number = rustc_hash::FxBuildHasher.hash_one(&name) as u32 | 1 << 31;
        self.names.insert(number, name);
        number
    }

    fn build_leaf_shadow(&mut self, body: &mut Body, leaf: Op) -> Shadow {
        let number =
            self.get_name(body, leaf).map_or(PointerOrigin::NULL, |name| self.register_name(name));
        let [offset, size] = match (self.get_size(body, leaf), leaf) {
            (None, Op::DispatchParameter(DispatchParameter::Argument(index, _))) => {
                [DispatchParameter::ArgumentOffset(index), DispatchParameter::ArgumentExtent(index)]
                    .map(Op::DispatchParameter)
            }
            (_, Op::Const(address)) => [address, 0].map(Op::Const),
            (size, _) => [0, size.unwrap_or(0)].map(Op::Const),
        };
        [
            body.leaf(offset, Type::I64),
            body.leaf(size, Type::I64),
            body.constant(Type::I32, number.into()),
        ]
    }
}

/// The shadows of one function's pointers. Its blocks and calls pass them on as further values.
pub struct Shadows<'o, 'a> {
    objects: &'o mut Objects<'a>,
    known: FxHashMap<Value, Shadow>,
    /// The number of blocks before instrumentation.
    own_blocks: usize,
}

impl<'o, 'a> Shadows<'o, 'a> {
    pub fn new(body: &mut Body, objects: &'o mut Objects<'a>) -> Self {
        let mut known = FxHashMap::default();
        for block in body.blocks.keys() {
            for param in body.blocks[block].params.clone() {
                if body[param].ty.space().is_some() {
                    known.insert(param, SHADOW_TYPES.map(|ty| body.add_param(block, ty)));
                }
            }
        }
        Shadows { objects, known, own_blocks: body.blocks.len() }
    }

    pub fn get_shadow(&mut self, body: &mut Body, pointer: Value) -> Shadow {
        *self.known.entry(pointer).or_insert_with(|| match body[pointer].op {
            leaf if leaf.is_leaf() => self.objects.build_leaf_shadow(body, leaf),
            _ => {
                let zero = body.constant(Type::I64, 0);
                [zero, zero, body.constant(Type::I32, PointerOrigin::UNKNOWN.into())]
            }
        })
    }

    /// Computes the shadow of an instruction for which [`preserves_provenance`] holds.
    pub fn derive_shadow(&mut self, b: &mut Builder, pointer: Value) {
        let shadow = match (b.body[pointer].op, &b.body[pointer].args.clone()[..]) {
            (Op::PtrAdd, &[base, bytes]) => {
                let ([offset, size, object], bytes) =
                    (self.get_shadow(b.body, base), b.resize(bytes, Type::I64, true));
                [b.binary(Op::Add, offset, bytes), size, object]
            }
            (Op::Select, &[condition, x, y]) => {
                let (x, y) = (self.get_shadow(b.body, x), self.get_shadow(b.body, y));
                std::array::from_fn(|part| b.select(condition, x[part], y[part]))
            }
            (_, args) => self.get_shadow(b.body, args[0]),
        };
        self.known.insert(pointer, shadow);
    }

    /// The shadows of the pointers among some values.
    pub fn get_shadows(&mut self, body: &mut Body, values: &[Value]) -> Vec<Value> {
        let pointers: Vec<_> =
            values.iter().filter(|&&value| body[value].ty.space().is_some()).collect();
        pointers.into_iter().flat_map(|&pointer| self.get_shadow(body, pointer)).collect()
    }

    pub fn append_edge_shadows(&mut self, body: &mut Body) {
        let own_blocks = self.own_blocks;
        for block in body.blocks.keys() {
            let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
            for edge in
                terminator.edges_mut().iter_mut().filter(|edge| edge.to.index() < own_blocks)
            {
                let shadows = self.get_shadows(body, &edge.args);
                edge.args.extend(shadows);
            }
            body.blocks[block].terminator = terminator;
        }
    }
}

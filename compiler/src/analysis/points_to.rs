//! Points-to analysis: the objects that each pointer may point into.
//!
//! Pointers that flow into one another form a class with their objects, as in Steensgaard's
//! "Points-to Analysis in Almost Linear Time". A pointer from memory or from an integer has unknown
//! provenance. It is in its space's unknown class, as is each private or local object that escapes.

use crate::analysis::for_each_edge_argument;
use crate::pipeline::PassUnit;
use rustc_hash::FxHashMap;
use vulcl_ir::{
    Body, DispatchParameter, FuncId, GlobalId, Inst, Op, Space, StackSlot, Terminator, Value,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MemoryObject {
    StackSlot(FuncId, StackSlot),
    Variable(GlobalId),
    Argument(u16),
}

impl MemoryObject {
    /// The leaf that is its address.
    pub fn to_leaf(self) -> Op {
        match self {
            MemoryObject::StackSlot(_, slot) => Op::StackSlot(slot),
            MemoryObject::Variable(id) => Op::Global(id),
            MemoryObject::Argument(index) => {
                Op::DispatchParameter(DispatchParameter::Argument(index, 0))
            }
        }
    }

    /// The object whose address a leaf is.
    pub fn from_leaf(function: FuncId, leaf: &Inst) -> Option<MemoryObject> {
        match leaf.op {
            Op::StackSlot(slot) => Some(MemoryObject::StackSlot(function, slot)),
            Op::Global(id) => Some(MemoryObject::Variable(id)),
            Op::DispatchParameter(DispatchParameter::Argument(index, _))
                if leaf.ty.space().is_some() =>
            {
                Some(MemoryObject::Argument(index))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ClassMember {
    Value(FuncId, Value),
    Result(FuncId),
    Object(MemoryObject),
    Unknown(Space),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AliasClass(usize);

#[derive(Default)]
pub struct PointsTo {
    indices: FxHashMap<ClassMember, usize>,
    /// A union-find forest. Once it is built, each parent is a root.
    parents: Vec<usize>,
    /// The objects in use, sorted.
    pub objects: Vec<(MemoryObject, Space)>,
}

impl PointsTo {
    pub fn new(unit: &PassUnit) -> PointsTo {
        let mut points_to = PointsTo::default();
        for (id, body) in unit.module.bodies() {
            points_to.add_function(unit, id, body);
        }
        points_to.objects.sort_unstable();
        points_to.objects.dedup();
        points_to.compress_paths();
        points_to
    }

    /// Makes local memory one class, as aliased views need: they all start at one address.
    pub fn merge_local_objects(&mut self) {
        for (object, _) in
            self.objects.clone().into_iter().filter(|&(_, space)| space == Space::Local)
        {
            self.merge_classes(ClassMember::Object(object), ClassMember::Unknown(Space::Local));
        }
        self.compress_paths();
    }

    fn compress_paths(&mut self) {
        for index in 0..self.parents.len() {
            self.parents[index] = self.find_root(index);
        }
    }

    fn add_function(&mut self, unit: &PassUnit, id: FuncId, body: &Body) {
        let here = |value| ClassMember::Value(id, value);
        for leaf in body.used_leaves() {
            if let Some((object, space)) =
                MemoryObject::from_leaf(id, &body[leaf]).zip(body[leaf].ty.space())
            {
                self.objects.push((object, space));
                self.merge_classes(here(leaf), ClassMember::Object(object));
            }
        }
        let mut flow = |value: Value, to: ClassMember| {
            if body[value].ty.space().is_some() && body.as_constant(value).is_none() {
                self.merge_classes(here(value), to);
            }
        };
        for_each_edge_argument(body, |param, arg| flow(arg, here(param)));
        for block in body.blocks.values() {
            if let Terminator::Return(values) = &block.terminator {
                values.iter().for_each(|&value| flow(value, ClassMember::Result(id)));
            }
            for &value in &block.insts {
                let inst = &body[value];
                match inst.op {
                    Op::PtrAdd | Op::Select => {
                        inst.args.iter().for_each(|&arg| flow(arg, here(value)))
                    }
                    Op::Call(callee) if unit.has_callees => {
                        let params =
                            unit.module.functions[callee].body.iter().flat_map(Body::params);
                        params.zip(&inst.args).for_each(|(&param, &arg)| {
                            flow(arg, ClassMember::Value(callee, param))
                        });
                        flow(value, ClassMember::Result(callee));
                    }
                    Op::PtrToInt
                    | Op::IntToPtr
                    | Op::SpaceCast
                    | Op::Load(_)
                    | Op::Store(_)
                    | Op::Call(_)
                    | Op::Extract(_) => {
                        // A global object need not escape: the unknown class may alias them all.
                        for &arg in &inst.args[usize::from(inst.op.is_memory_access())..] {
                            if let Some(space) =
                                body[arg].ty.space().filter(|&space| space != Space::Global)
                            {
                                flow(arg, ClassMember::Unknown(space));
                            }
                        }
                        if let Some(space) = inst.ty.space() {
                            flow(value, ClassMember::Unknown(space));
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    fn merge_classes(&mut self, a: ClassMember, b: ClassMember) {
        let [a, b] = [a, b].map(|member| {
            let index = *self.indices.entry(member).or_insert_with(|| {
                self.parents.push(self.parents.len());
                self.parents.len() - 1
            });
            self.find_root(index)
        });
        self.parents[a.max(b)] = a.min(b);
    }

    fn find_root(&mut self, mut index: usize) -> usize {
        while self.parents[index] != index {
            self.parents[index] = self.parents[self.parents[index]];
            index = self.parents[index];
        }
        index
    }

    fn get_class(&self, member: ClassMember) -> Option<AliasClass> {
        self.indices.get(&member).map(|&index| AliasClass(self.parents[index]))
    }

    /// `None` for a pointer to no object of the program, such as null.
    pub fn get_pointer_class(&self, function: FuncId, pointer: Value) -> Option<AliasClass> {
        self.get_class(ClassMember::Value(function, pointer))
    }

    pub fn get_object_class(&self, object: MemoryObject) -> AliasClass {
        self.find_object_class(object).expect("each object in use is a member")
    }

    /// The class of pointers into this space that come from memory or from integers.
    pub fn get_unknown_class(&self, space: Space) -> Option<AliasClass> {
        self.get_class(ClassMember::Unknown(space))
    }

    /// `None` for an object that is not in use.
    pub fn find_object_class(&self, object: MemoryObject) -> Option<AliasClass> {
        self.get_class(ClassMember::Object(object))
    }
}

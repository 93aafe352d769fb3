//! Def-use chains, and forward slices along them.

use super::for_each_edge_argument;
use cranelift_entity::{EntitySet, SecondaryMap};
use vulcl_ir::{Body, Op, Value, Values};

pub struct Users(SecondaryMap<Value, Values>);

impl Users {
    pub fn new(body: &Body) -> Users {
        let mut users = SecondaryMap::<Value, Values>::new();
        for_each_edge_argument(body, |param, arg| users[arg].push(param));
        body.values
            .iter()
            .for_each(|(value, inst)| inst.args.iter().for_each(|&arg| users[arg].push(value)));
        Users(users)
    }

    pub fn propagate(&self, worklist: Vec<Value>, found: &mut EntitySet<Value>) {
        self.propagate_if(worklist, found, |_| true);
    }

    /// Propagates only to the users that `predicate` accepts.
    pub fn propagate_if(
        &self,
        mut worklist: Vec<Value>,
        found: &mut EntitySet<Value>,
        predicate: impl Fn(Value) -> bool,
    ) {
        while let Some(value) = worklist.pop() {
            if found.insert(value) {
                worklist.extend(self.0[value].iter().filter(|&&user| predicate(user)));
            }
        }
    }
}

pub fn find_values(body: &Body, predicate: impl Fn(Op) -> bool) -> Vec<Value> {
    body.values.keys().filter(|&value| predicate(body[value].op)).collect()
}

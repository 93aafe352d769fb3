//! Builds the self-test's kernels in IR, and runs them outside the scheduler.
//!
//! An invocation handles one [`Case`]. It computes every check of the kernel and selects the result
//! of its own, because a Vulkan driver compiles selections far faster than branches or stores.

use super::operands::{CASES_PER_CHECK, generate_operands};
use crate::vulkan::{Gpu, MemoryUsage, Pipeline};
use crate::{Error, Result};
use rustc_hash::FxHashMap;
use vulcl_compiler::ir::{
    Body, Builder, Builtin, Flags, FloatBehavior, MeasuredBehavior, NUMERIC_TYPES, Op, Terminator,
    Type, TypedOperation, Value, Values,
};
use vulcl_compiler::{LinkedProgram, Target, Variant};

const WORK_GROUP_SIZE: u32 = 64;
const CASE_BYTES: u64 = 32;
const RESULT_OFFSET: u64 = 24;

/// One way in which the emitter writes an operation.
#[derive(Clone, Copy)]
pub struct Check {
    pub operation: TypedOperation,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    /// `Xor` with all ones, which becomes `OpNot`.
    Complement,
    /// `And` that isolates the second byte, which becomes `OpBitFieldUExtract`.
    ByteExtract,
}

/// The operands of one execution of an operation, and the device's result.
#[derive(Clone, Copy)]
pub struct Case {
    pub operands: [u64; 3],
    pub actual: u64,
}

impl Check {
    /// Every form of `operation`.
    pub fn list_forms(operation: TypedOperation) -> impl Iterator<Item = Check> {
        let special = match (operation.op, operation.result) {
            (Op::Xor, _) => Some(Form::Complement),
            (Op::And, Type::I32) => Some(Form::ByteExtract),
            _ => None,
        };
        [Form::Plain].into_iter().chain(special).map(move |form| Check { operation, form })
    }

    fn build(self, b: &mut Builder, operands: &[Value]) -> Value {
        match self.form {
            Form::Plain => b.op(self.operation.op, self.operation.result, operands),
            Form::Complement => b.not(operands[0]),
            Form::ByteExtract => {
                let shifted = b.binary_const(Op::LShr, operands[0], 8);
                b.binary_const(Op::And, shifted, 0xff)
            }
        }
    }

    /// The case in terms of the operation's own operands.
    fn decode_case(self, &[a, b, c, actual]: &[u64; 4]) -> Case {
        let operands = match self.form {
            Form::Plain => [a, b, c],
            Form::Complement => [a, self.operation.result.mask(), 0],
            Form::ByteExtract => [a >> 8, 0xff, 0],
        };
        Case { operands, actual }
    }
}

/// The device, with the operations to replace in the kernels that run on it.
pub struct Runner<'a> {
    pub gpu: &'static Gpu,
    pub replaced_operations: &'a [TypedOperation],
}

impl Runner<'_> {
    /// Returns the cases of each check.
    pub fn run_checks(&self, checks: &[Check]) -> Result<Vec<Vec<Case>>> {
        let operands = checks.iter().flat_map(|check| generate_operands(check.operation));
        let mut records: Vec<_> = operands.map(|[a, b, c]| [a, b, c, 0]).collect();
        self.run_kernel(&mut records, |b, id, record| build_checks(b, id, record, checks))?;
        let decode = |(check, records): (&Check, &[_])| {
            records.iter().map(|record| check.decode_case(record)).collect()
        };
        Ok(checks.iter().zip(records.chunks(CASES_PER_CHECK)).map(decode).collect())
    }

    /// Whether a loop of more than 65,535 iterations runs to its end.
    pub fn completes_long_loop(&self) -> Result<bool> {
        const ITERATION_COUNT: u64 = 100_000;
        let mut records = [[ITERATION_COUNT, 0, 0, 0]; WORK_GROUP_SIZE as usize];
        self.run_kernel(&mut records, |b, _, record| {
            let end = b.load(Type::I32, record, 0, 8, Flags::empty());
            b.build_counted_loop(end, 1, |b, index| b.store(index, record, 8, 8, Flags::VOLATILE));
        })?;
        Ok(records[0][1] == ITERATION_COUNT - 1)
    }

    /// Runs the code that `build` appends once for each record. It gets the index and the address.
    fn run_kernel(
        &self,
        records: &mut [[u64; 4]],
        build: impl FnOnce(&mut Builder, Value, Value),
    ) -> Result<()> {
        let mut body = Body::new(&[Type::GLOBAL]);
        let (base, b) = (body.params()[0], &mut Builder::new(&mut body));
        let id = b.op(Op::Builtin(Builtin::GlobalId(0)), Type::I32, &[]);
        let offset = b.binary_const(Op::Shl, id, CASE_BYTES.ilog2().into());
        let offset = b.resize(offset, Type::I64, false);
        let record = b.ptr_add(base, offset);
        build(b, id, record);
        b.terminate(Terminator::Return(Values::new()));

        let variant = Variant {
            local_size: [WORK_GROUP_SIZE, 1, 1],
            replaced_operations: self.replaced_operations.to_vec(),
            faulty_operations: self.gpu.adapter.faulty_operations.clone(),
            ..Variant::default()
        };
        let shader = LinkedProgram::from_kernel_body("self_test", body, &self.get_native_target())
            .and_then(|program| program.compile_shader(0, &variant))
            .map_err(|error| {
                Error::OutOfResources(format!("cannot build the self-test: {error}"))
            })?;
        let pipeline = Pipeline::new(self.gpu, &shader, None, &mut Vec::new())?;

        let size = size_of_val(records) as u64;
        let memory = self.gpu.allocate(MemoryUsage::Host, size, 1)?;
        let bytes: Vec<_> = records.as_flattened().iter().map(|word| word.to_le_bytes()).collect();
        memory.get_mapped_pointer().write(bytes.as_flattened());
        let constants = shader.layout.encode_arguments(&[memory.get_device_address()]);
        self.gpu.dispatch_and_wait(
            &pipeline,
            &constants,
            records.len() as u32 / WORK_GROUP_SIZE,
        )?;
        memory
            .get_mapped_pointer()
            .with_words(size, |words| records.as_flattened_mut().copy_from_slice(words));
        Ok(())
    }

    /// A target on which the compiler leaves each float operation to the device.
    fn get_native_target(&self) -> Target {
        let ieee = FloatBehavior::IEEE;
        let behavior =
            MeasuredBehavior { half: ieee, float: ieee, double: ieee, ..Default::default() };
        Target { behavior, ..self.gpu.adapter.target().clone() }
    }
}

/// Memory holds a `Bool` as an `I32`.
fn get_memory_type(ty: Type) -> Type {
    if ty == Type::Bool { Type::I32 } else { ty }
}

fn build_checks(b: &mut Builder, id: Value, record: Value, checks: &[Check]) {
    let check_index = b.binary_const(Op::LShr, id, CASES_PER_CHECK.ilog2().into());
    // Each operand is loaded in its own type, so that no compiler can fold a conversion away.
    let mut operands = FxHashMap::default();
    let mut load_operand = |b: &mut Builder, position: u64, ty: Type| {
        *operands.entry((position, ty)).or_insert_with(|| {
            let value = b.load(get_memory_type(ty), record, 8 * position, 8, Flags::empty());
            if ty == Type::Bool { b.binary_const(Op::Ne, value, 0) } else { value }
        })
    };
    // By memory type: whether this invocation's result has that type, and the result.
    let mut results = FxHashMap::default();
    for (index, check) in (0..).zip(checks) {
        let types = (0..).zip(check.operation.operand_types());
        let args: Values = types.map(|(position, ty)| load_operand(b, position, ty)).collect();
        let (value, ty) = (check.build(b, &args), get_memory_type(check.operation.result));
        let (value, is_own) =
            (b.resize(value, ty, false), b.binary_const(Op::Eq, check_index, index));
        let merged = match results.get(&ty) {
            Some(&(any_own, old)) => {
                (b.binary(Op::Or, any_own, is_own), b.select(is_own, value, old))
            }
            None => (is_own, value),
        };
        results.insert(ty, merged);
    }
    for &(is_own, value) in NUMERIC_TYPES.iter().filter_map(|ty| results.get(ty)) {
        let store = |b: &mut Builder| {
            b.store(value, record, RESULT_OFFSET, 8, Flags::empty());
            Values::new()
        };
        b.if_else(is_own, store, |_| Values::new());
    }
}

//! Constants, with specialization applied as they are read.

use crate::instruction::{Operands, decode_literal};
use crate::reader::Reader;
use crate::types::{Scalar, Type};
use crate::{Id, Result, error, function};
use smallvec::SmallVec;
use spirv::{Decoration, Op};
use std::rc::Rc;
use vulcl_ir::GlobalId;

/// A constant scalar: some bits, to which the address of a variable may be added.
#[derive(Clone, Copy, Default)]
pub struct ConstantScalar {
    pub bits: u64,
    pub base: Option<GlobalId>,
}

pub struct Constant {
    pub ty: Rc<Type>,
    pub contents: Contents,
}

pub enum Contents {
    Zero,
    /// Zero too, where bytes are needed.
    Undefined,
    /// One for each scalar of the type.
    Scalars(SmallVec<ConstantScalar, 1>),
    /// One for each member of the type.
    Members(Vec<Rc<Constant>>),
}

impl Contents {
    pub fn scalar(bits: u64, base: Option<GlobalId>) -> Contents {
        Contents::Scalars([ConstantScalar { bits, base }].into())
    }
}

/// Takes a scalar of a constant with its offset in memory. `None` is undefined.
type Visitor<'a> = dyn FnMut(Scalar, u64, Option<ConstantScalar>) -> Result<()> + 'a;

impl Constant {
    /// Visits the scalars in order. `sparse` leaves out those of zero and undefined parts.
    pub fn visit_scalars(&self, offset: u64, sparse: bool, visit: &mut Visitor) -> Result<()> {
        match &self.contents {
            Contents::Zero | Contents::Undefined if sparse => Ok(()),
            Contents::Members(members) => {
                members.iter().zip(0..).try_for_each(|(member, index)| {
                    member.visit_scalars(offset + self.ty.get_member(index)?.offset, sparse, visit)
                })
            }
            contents => self.ty.collect_scalars()?.into_iter().enumerate().try_for_each(
                |(index, (scalar, at))| {
                    let known = match contents {
                        Contents::Scalars(known) => known.get(index).copied(),
                        Contents::Zero => Some(ConstantScalar::default()),
                        _ => None,
                    };
                    visit(scalar, offset + at, known)
                },
            ),
        }
    }
}

impl Reader<'_> {
    pub fn get_constant(&self, id: Id) -> Result<Rc<Constant>> {
        self.constants
            .get(&id)
            .cloned()
            .ok_or_else(|| error!("%{id} is not a constant or a dominating definition"))
    }

    pub fn get_integer_constant(&self, id: Id) -> Result<u64> {
        match &self.get_constant(id)?.contents {
            Contents::Zero | Contents::Undefined => Ok(0),
            Contents::Scalars(known) if known.len() == 1 && known[0].base.is_none() => {
                Ok(known[0].bits)
            }
            _ => Err(error!("%{id} is not a constant integer")),
        }
    }

    /// Declares the constant of an instruction, and returns whether it is one that declares a constant.
    pub fn declare_constant(&mut self, op: Op, operands: Operands) -> Result<bool> {
        let (ty, id) =
            (|this: &Self| this.get_type(operands.get(0)?), operands.get_optional(1).unwrap_or(0));
        let bits = |this: &Self, bits: u64| {
            let scalar = ty(this)?.as_scalar().filter(|scalar| scalar.ty.space().is_none());
            let scalar = scalar.ok_or_else(|| error!("expected a scalar type"))?;
            Ok(Contents::scalar(bits & scalar.mask(), None))
        };
        let contents = match op {
            Op::ConstantNull => Contents::Zero,
            Op::Undef => Contents::Undefined,
            Op::Constant => bits(self, decode_literal(operands.words_from(2)))?,
            Op::ConstantTrue | Op::ConstantFalse => bits(self, (op == Op::ConstantTrue).into())?,
            Op::SpecConstant => bits(
                self,
                self.find_specialization(id).unwrap_or(decode_literal(operands.words_from(2))),
            )?,
            Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let given = self.find_specialization(id).map(|bits| bits != 0);
                bits(self, given.unwrap_or(op == Op::SpecConstantTrue).into())?
            }
            Op::ConstantSampler => {
                let [addressing, normalized, filter] = [2, 3, 4].map(|index| operands.get(index));
                // The `CLK_` bits of OpenCL C.
                bits(
                    self,
                    ((addressing? & 7) << 1 | normalized? & 1 | 0x10 << (filter? & 1)).into(),
                )?
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.read_members(&*ty(self)?, operands.words_from(2))?
            }
            Op::SpecConstantOp => {
                let (op, ty) = (operands.get_enumerant(2, Op::from_u32)?, ty(self)?);
                Contents::Scalars(function::evaluate_spec_constant(
                    self,
                    op,
                    ty,
                    id,
                    operands.skip(3),
                )?)
            }
            _ => return Ok(false),
        };
        self.constants.insert(id, Rc::new(Constant { ty: ty(self)?, contents }));
        Ok(true)
    }

    fn find_specialization(&self, id: Id) -> Option<u64> {
        let number = self.annotations.get_literal(id, Decoration::SpecId)?;
        self.options.constants.iter().rfind(|given| given.0 == number).map(|given| given.1)
    }

    fn read_members(&self, ty: &Type, ids: &[Id]) -> Result<Contents> {
        let member = |(&id, index)| {
            let (constant, expected) = (self.get_constant(id)?, ty.get_member(index)?.ty);
            let shape = |ty: &Type| (ty.size, ty.member_count, ty.scalar_count);
            let fits = shape(&constant.ty) == shape(&expected) && constant.ty.depth < ty.depth;
            if fits { Ok(constant) } else { Err(error!("%{id} has the wrong type")) }
        };
        if ty.get_member(ids.len() as u64).is_ok() || ty.as_scalar().is_some() {
            return Err(error!("the constituent count does not match the composite type"));
        }
        ids.iter().zip(0..).map(member).collect::<Result<_>>().map(Contents::Members)
    }
}

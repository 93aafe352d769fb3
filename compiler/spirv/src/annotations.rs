//! What a module says about its ids: names and decorations.

use crate::instruction::{Instruction, Operands};
use crate::limits::MAX_DECORATION_GROUPS;
use crate::{Id, Result, error};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op};
use vulcl_ir::Linkage;

#[derive(Default)]
pub struct Annotations<'a> {
    names: FxHashMap<Id, Operands<'a>>,
    decorations: FxHashMap<(Id, u32), Operands<'a>>,
    /// Parameter attributes, of which an id may have several.
    attributes: FxHashSet<(Id, u32)>,
    groups: FxHashMap<Id, Vec<Id>>,
}

/// How a function or variable is known to other units.
pub struct LinkageAttributes {
    pub name: String,
    pub linkage: Linkage,
    pub is_imported: bool,
}

impl<'a> Annotations<'a> {
    pub fn read(instructions: &[Instruction<'a>]) -> Result<Annotations<'a>> {
        let mut annotations = Annotations::default();
        for instruction in instructions.iter().take_while(|each| each.op != Op::Function) {
            annotations
                .add_instruction(instruction)
                .map_err(|error| instruction.add_error_context(error))?;
        }
        Ok(annotations)
    }

    fn add_instruction(
        &mut self,
        &Instruction { op, operands, .. }: &Instruction<'a>,
    ) -> Result<()> {
        match op {
            Op::Name => _ = self.names.insert(operands.get(0)?, operands.skip(1)),
            Op::Decorate if operands.get(1)? == Decoration::FuncParamAttr as u32 => {
                self.attributes.insert((operands.get(0)?, operands.get(2)?));
            }
            Op::Decorate | Op::DecorateId => {
                self.decorations.insert((operands.get(0)?, operands.get(1)?), operands.skip(2));
            }
            Op::GroupDecorate => {
                for &target in operands.words_from(1) {
                    let groups = self.groups.entry(target).or_default();
                    groups.push(operands.get(0)?);
                    if groups.len() > MAX_DECORATION_GROUPS {
                        return Err(error!(
                            "%{target} is in more than {MAX_DECORATION_GROUPS} groups"
                        ));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn name(&self, id: Id) -> Option<String> {
        self.names.get(&id).map(|name| name.read_string(0).0)
    }

    pub fn get(&self, id: Id, decoration: Decoration) -> Option<Operands<'a>> {
        self.iter_decoration_sources(id)
            .find_map(|id| self.decorations.get(&(id, decoration as u32)))
            .copied()
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.get(id, decoration).is_some()
    }

    /// The operand of a decoration that takes one.
    pub fn get_literal(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.get(id, decoration)?.get_optional(0)
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.iter_decoration_sources(id).any(|id| self.attributes.contains(&(id, attribute as u32)))
    }

    /// The alignment of what a pointer points to, which is at least `natural`.
    pub fn get_alignment(&self, id: Id, natural: u32) -> u32 {
        const MAX_ALIGNMENT: u32 = 1 << 16;
        let asked =
            self.get_literal(id, Decoration::Alignment).filter(|align| align.is_power_of_two());
        asked.unwrap_or(1).min(MAX_ALIGNMENT).max(natural)
    }

    pub fn get_symbol(&self, id: Id) -> Result<LinkageAttributes> {
        let Some(operands) = self.get(id, Decoration::LinkageAttributes) else {
            let name = self.name(id).unwrap_or_else(|| format!("%{id}"));
            return Ok(LinkageAttributes { name, linkage: Linkage::Internal, is_imported: false });
        };
        let (name, rest) = operands.read_string(0);
        let kind = rest.get_enumerant(0, LinkageType::from_u32)?;
        let linkage =
            if kind == LinkageType::LinkOnceODR { Linkage::Weak } else { Linkage::External };
        Ok(LinkageAttributes { name, linkage, is_imported: kind == LinkageType::Import })
    }

    /// An id, and the decoration groups that it is in.
    fn iter_decoration_sources(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::once(id).chain(self.groups.get(&id).into_iter().flatten().copied())
    }
}

//! Variables outside functions, and their first contents.

use crate::constants::{Constant, Contents};
use crate::instruction::Operands;
use crate::reader::Reader;
use crate::types::{self, Type};
use crate::{Id, Result, error};
use spirv::{BuiltIn, Decoration, StorageClass};
use std::rc::Rc;
use vulcl_ir::{Global, GlobalId, Initializer, Linkage, Relocation, SourceLocation, Space};

/// A variable that each function makes in its own private memory.
#[derive(Clone)]
pub enum PrivateVariable {
    BuiltIn(BuiltIn),
    /// LLVM leaves constant tables in this storage class at times.
    Table(Id),
}

/// A variable whose initializer is written once all constants are known.
pub struct PendingInitializer {
    global: GlobalId,
    ty: Rc<Type>,
    initializer: Id,
}

impl Reader<'_> {
    pub fn declare_variable(&mut self, operands: Operands) -> Result<()> {
        let (pointer, id) = (self.get_type(operands.get(0)?)?, operands.get(1)?);
        if let Some(built_in) = self.annotations.get(id, Decoration::BuiltIn) {
            let built_in = PrivateVariable::BuiltIn(built_in.get_enumerant(0, BuiltIn::from_u32)?);
            self.private_variables.insert(id, (pointer, built_in));
            return Ok(());
        }
        let (ty, class) =
            (self.get_pointee(&pointer)?, operands.get_enumerant(2, StorageClass::from_u32)?);
        let (space, initializer) = (types::map_storage_class(class), operands.get_optional(3));
        match (space, initializer) {
            (Space::Global | Space::Local, _) => {}
            (Space::Private, Some(initializer)) => {
                self.private_variables.insert(id, (pointer, PrivateVariable::Table(initializer)));
                return Ok(());
            }
            _ => return Err(error!("the storage class {class:?} is not supported here")),
        }
        let symbol = self.annotations.get_symbol(id)?;
        let is_constant = class == StorageClass::UniformConstant
            || self.annotations.has(id, Decoration::Constant);
        let global = self.module.globals.push(Global {
            name: symbol.name,
            linkage: if space == Space::Local { Linkage::Internal } else { symbol.linkage },
            space,
            read_only: is_constant && space == Space::Global,
            size: ty.size,
            align: self.annotations.get_alignment(id, ty.align),
            location: SourceLocation::default(),
            init: (!symbol.is_imported || space == Space::Local).then(Initializer::default),
        });
        if let Some(initializer) = initializer.filter(|_| space == Space::Global) {
            self.uninitialized.push(PendingInitializer { global, ty, initializer });
        }
        let contents = Contents::scalar(0, Some(global));
        self.constants.insert(id, Rc::new(Constant { ty: pointer, contents }));
        Ok(())
    }

    pub fn initialize_variables(&mut self) -> Result<()> {
        for PendingInitializer { global, ty, initializer } in
            std::mem::take(&mut self.uninitialized)
        {
            let constant = self.get_constant(initializer)?;
            if constant.ty.size != ty.size {
                return Err(error!("the initializer %{initializer} has the wrong type"));
            }
            self.module.globals[global].init = Some(self.encode_initializer(&constant)?);
        }
        Ok(())
    }

    fn encode_initializer(&mut self, constant: &Constant) -> Result<Initializer> {
        let mut initializer = Initializer::default();
        if matches!(constant.contents, Contents::Zero | Contents::Undefined) {
            return Ok(initializer);
        }
        // A part or a byte of data costs far less than an instruction does.
        self.consume_fuel(constant.ty.member_count.max(constant.ty.size) / 8)?;
        constant.visit_scalars(0, true, &mut |scalar, offset, known| {
            let known = known.unwrap_or_default();
            let end = offset as usize + scalar.bytes() as usize;
            initializer.bytes.resize(end.max(initializer.bytes.len()), 0);
            match known.base {
                None => {
                    let bytes = &known.bits.to_le_bytes()[..scalar.bytes() as usize];
                    initializer.bytes[offset as usize..end].copy_from_slice(bytes);
                }
                Some(target)
                    if scalar.bits == 64 && self.module.globals[target].space == Space::Global =>
                {
                    initializer.relocations.push(Relocation {
                        offset,
                        target,
                        addend: known.bits as i64,
                    });
                }
                Some(_) => {
                    return Err(error!("an initializer holds an address that is not constant"));
                }
            }
            Ok(())
        })?;
        Ok(initializer)
    }
}

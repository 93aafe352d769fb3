//! Compiled units: what `clCompileProgram` produces, `clLinkProgram` links and a binary restores.

use crate::binary::{UnitCode, UnitInput};
use crate::{Binary, BinaryKind, Error, LinkedProgram, on_large_stack};
use std::sync::Arc;
use vulcl_clc::options::Stage;
use vulcl_clc::{Diagnostics, Features, Header, Input, Options};
use vulcl_ir::{Module, Target};
use vulcl_library::BUILTINS;
use vulcl_spirv::SpirvModule;

/// The file name in diagnostics of a source that was given as a string.
const SOURCE_NAME: &str = "<source>";

/// One or more units, compiled for one device. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Object {
    binary: Binary,
    modules: Vec<Arc<Module>>,
}

/// The outcome of compiling.
#[derive(Debug)]
pub struct CompileOutput {
    /// `None` after an error.
    pub object: Option<Object>,
    /// Errors and warnings.
    pub log: String,
}

impl CompileOutput {
    fn from_error(cause: impl std::fmt::Display) -> CompileOutput {
        CompileOutput { object: None, log: format!("error: {cause}\n") }
    }
}

impl Object {
    /// Compiles OpenCL C.
    pub fn compile(
        text: &[u8],
        headers: &[Header],
        options: &Options,
        target: &Target,
    ) -> CompileOutput {
        let input = Input { name: SOURCE_NAME, text, headers, ..Input::default() };
        Object::compile_input(input, options, target, false)
    }

    /// Like [`Self::compile`], for a source with a name, and with a log that may be coloured.
    pub fn compile_input(
        input: Input,
        options: &Options,
        target: &Target,
        use_color: bool,
    ) -> CompileOutput {
        on_large_stack(|| {
            let (features, mut diagnostics) =
                (Features::for_target(target), Diagnostics::new(options));
            let unit = vulcl_clc::preprocess(input, options, &features, &mut diagnostics);
            let module = match diagnostics.has_errors() {
                true => None,
                false => {
                    vulcl_clc::translate(&unit, options, &features, BUILTINS, &mut diagnostics)
                }
            };
            let object = module.filter(|_| !diagnostics.has_errors()).map(|module| {
                let text = if input.preprocessed { input.text.into() } else { unit.to_text() };
                Object::from_unit(UnitCode::Source(text), options, module)
            });
            CompileOutput { object, log: diagnostics.render(&unit, use_color) }
        })
    }

    /// Reads Kernel SPIR-V. `constants` has the bits of specialization constants, by id.
    pub fn compile_spirv(
        spirv: &SpirvModule,
        constants: &[(u32, u64)],
        options: &Options,
    ) -> CompileOutput {
        let settings = vulcl_spirv::TranslationOptions {
            constants,
            in_library: &vulcl_library::has_definition,
            contract: options.mad_enable,
            relaxed: options.unsafe_math,
            exact_divide_sqrt: options.correctly_rounded_divide_sqrt,
            uniform_groups: options.uniform_work_group_size,
        };
        match on_large_stack(|| spirv.translate(settings)) {
            Ok(module) => {
                let code =
                    UnitCode::Spirv { words: spirv.words().into(), constants: constants.into() };
                CompileOutput {
                    object: Some(Object::from_unit(code, options, module)),
                    log: String::new(),
                }
            }
            Err(error) => CompileOutput::from_error(error),
        }
    }

    /// Compiles what a binary holds. The object has the binary's kind and fingerprint.
    pub fn from_binary(binary: &Binary, target: &Target) -> CompileOutput {
        let (mut modules, mut log) = (Vec::new(), String::new());
        for unit in &binary.units {
            let compiled = Object::recompile_unit(unit, target);
            log += &compiled.log;
            let Some(object) = compiled.object else { return CompileOutput { object: None, log } };
            modules.extend(object.modules);
        }
        CompileOutput { object: Some(Object { binary: binary.clone(), modules }), log }
    }

    /// Merges objects and libraries into a library or, without `-create-library`, an executable.
    /// Names are resolved by [`Self::link`].
    pub fn merge(objects: &[&Object], options: &Options) -> Object {
        let binaries = || objects.iter().map(|object| &object.binary);
        let binary = Binary {
            kind: if options.create_library { BinaryKind::Library } else { BinaryKind::Executable },
            optimize: !options.opt_disable && binaries().all(|binary| binary.optimize),
            units: binaries().flat_map(|binary| binary.units.clone()).collect(),
        };
        Object {
            binary,
            modules: objects.iter().flat_map(|object| object.modules.clone()).collect(),
        }
    }

    /// Links the units and the built-ins. Their binary is [`Self::to_executable_binary`].
    pub fn link(self, target: &Target) -> Result<LinkedProgram, Error> {
        let modules = self.modules.into_iter().map(Arc::unwrap_or_clone).collect();
        on_large_stack(|| LinkedProgram::link(modules, target, self.binary.optimize))
    }

    pub fn binary(&self) -> &Binary {
        &self.binary
    }

    /// The binary, marked as executable.
    pub fn to_executable_binary(&self) -> Binary {
        Binary { kind: BinaryKind::Executable, ..self.binary.clone() }
    }

    /// The IR of each unit, as its front end wrote it.
    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.modules.iter().map(Arc::as_ref)
    }

    fn from_unit(code: UnitCode, options: &Options, module: Module) -> Object {
        let units = vec![Arc::new(UnitInput { code, options: options.words.clone() })];
        let binary = Binary { kind: BinaryKind::Object, optimize: !options.opt_disable, units };
        Object { binary, modules: vec![Arc::new(module)] }
    }

    fn recompile_unit(unit: &UnitInput, target: &Target) -> CompileOutput {
        let options = match Options::from_words(unit.options.clone(), Stage::Compile) {
            Ok(options) => options,
            Err(error) => return CompileOutput::from_error(error.0),
        };
        match &unit.code {
            UnitCode::Source(text) => {
                let input = Input {
                    name: SOURCE_NAME,
                    text,
                    headers: &[],
                    preprocessed: true,
                    denies_file_access: true,
                };
                Object::compile_input(input, &options, target, false)
            }
            UnitCode::Spirv { words, constants } => match SpirvModule::from_words(words.clone()) {
                Ok(spirv) => Object::compile_spirv(&spirv, constants, &options),
                Err(error) => CompileOutput::from_error(error),
            },
        }
    }
}

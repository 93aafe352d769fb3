//! `vulcl compile`: checks or compiles files for a typical GPU, a device profile or a device.

use anyhow::{Context, Result, bail};
use clap::builder::PossibleValuesParser;
use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vulcl_compiler::{
    DispatchParameter, Features, Input, LinkedProgram, Object, Options, ParameterKind, PassTrace,
    Signature, SpirvModule, Stage, Target, Variant, clc, on_large_stack,
};

#[derive(clap::Args)]
#[command(after_help = "It also takes the options of clBuildProgram, such as -D NAME=VALUE, \
    -I DIRECTORY, -cl-std=CL3.0, -cl-opt-disable, -w and -Werror.")]
pub struct Arguments {
    /// The files, which are linked together
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// What to write [default: nothing but errors and warnings]
    #[arg(long)]
    emit: Option<Emit>,
    /// The one kernel to write
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Where to write; a directory gets a file per kernel [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// The work-group size, for kernels that do not require one
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',', default_value = "64")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1024))]
    local_size: Vec<u32>,
    /// The size of each `local` argument
    #[arg(long, value_name = "BYTES", default_value_t = 1024)]
    local_bytes: u32,
    /// Compile for the features of this GPU [default: those of a typical desktop GPU]
    #[arg(long, value_parser = PossibleValuesParser::new(vulcl::PROFILES.map(|profile| profile.name)))]
    profile: Option<String>,
    /// Compile for the first usable device, which VULCL_DEVICE selects
    #[arg(long, conflicts_with = "profile", required_if_eq("emit", "statistics"))]
    device: bool,
    /// Compile for checked mode
    #[arg(long)]
    check: bool,
    /// Compile the variant for many work-items on aligned, non-overlapping buffers
    #[arg(long)]
    large_launch: bool,
    /// Print the IR to standard error after each run of this pass
    #[arg(long, value_name = "PASS", value_parser = PossibleValuesParser::new(vulcl_compiler::get_pass_names()))]
    #[arg(hide_possible_values = true)]
    print_after: Option<String>,
    /// Print the time of each pass to standard error
    #[arg(long)]
    time_passes: bool,
    /// Read one file of textual IR, run only these passes on it, and write the result
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["emit", "kernel", "print_after", "time_passes"])]
    run_pass: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// The source after preprocessing
    Preprocessed,
    /// The IR of each file, before linking and optimization
    FrontIr,
    /// The optimized IR of each kernel
    Ir,
    /// A Vulkan compute shader per kernel
    Spirv,
    /// The Vulkan driver's statistics for each kernel, such as instructions and registers
    Statistics,
    /// A binary for clCreateProgramWithBinary
    Binary,
}

/// Splits the build options from a command line. Their long flags have one dash, which clap lacks.
pub fn take_build_options(words: impl Iterator<Item = OsString>) -> (Vec<OsString>, Vec<String>) {
    const PREFIXES: [&str; 9] = ["-D", "-U", "-I", "-W", "-O", "-w", "-g", "-f", "-cl-"];
    let mut words: Vec<_> = words.collect();
    let mut options = Vec::new();
    if words.get(1).is_some_and(|subcommand| subcommand == "compile") {
        let mut is_value = false;
        words.retain(|word| {
            let word = word.to_string_lossy();
            let is_option = is_value || PREFIXES.iter().any(|prefix| word.starts_with(prefix));
            is_value = !is_value && matches!(&*word, "-D" | "-U" | "-I");
            options.extend(is_option.then(|| word.into_owned()));
            !is_option
        });
    }
    (words, options)
}

pub fn run(arguments: &Arguments, build_options: Vec<String>) -> Result<ExitCode> {
    let options = Options::from_words(build_options, Stage::Compile)?;
    let profile =
        vulcl::PROFILES.iter().find(|profile| Some(profile.name) == arguments.profile.as_deref());
    let target = match arguments.device {
        true => get_first_device()?.target().clone(),
        false => profile.map_or_else(Target::generic, vulcl::Profile::create_target),
    };
    let command = CompileCommand {
        arguments,
        options,
        target: Target { checked: arguments.check, ..target },
    };
    Ok(if on_large_stack(|| command.run())? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct CompileCommand<'a> {
    arguments: &'a Arguments,
    options: Options,
    target: Target,
}

impl CompileCommand<'_> {
    /// Returns whether the files were free of errors.
    fn run(&self) -> Result<bool> {
        let Arguments { files, emit, .. } = self.arguments;
        if *emit == Some(Emit::Preprocessed) {
            return self.preprocess_files();
        }
        if !self.arguments.run_pass.is_empty() {
            return self.run_passes().map(|()| true);
        }
        let objects =
            files.iter().map(|file| self.compile_file(file)).collect::<Result<Vec<_>>>()?;
        let Some(objects) = objects.iter().map(Option::as_ref).collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        let object = Object::merge(&objects, &self.options);
        if *emit == Some(Emit::FrontIr) {
            self.write_output(
                object.modules().map(ToString::to_string).collect::<String>().as_bytes(),
            )?;
            return Ok(true);
        }
        let binary = object.to_executable_binary();
        let mut program = object.link(&self.target)?;
        let is_traced = self.arguments.time_passes || self.arguments.print_after.is_some();
        if is_traced {
            program.set_trace(PassTrace::new(self.arguments.print_after.clone()));
        }
        match *emit {
            Some(Emit::Binary) => self.write_output(&binary.encode())?,
            Some(emit) => self.write_kernels(&program, emit)?,
            None if is_traced => {
                for index in self.select_kernels(&program)? {
                    program.compile_shader(index, &self.create_kernel_variant(&program, index))?;
                }
            }
            None => {}
        }
        program.trace().inspect(|trace| self.print_trace(trace));
        Ok(true)
    }

    fn run_passes(&self) -> Result<()> {
        let [file] = &self.arguments.files[..] else {
            bail!("--run-pass takes one file, not {}", self.arguments.files.len())
        };
        let module: vulcl_compiler::ir::Module = String::from_utf8(read_file(file)?)?.parse()?;
        let signature = module.kernels.first().map(|kernel| kernel.signature.clone());
        let variant = self.create_variant(&signature.unwrap_or_default());
        let passes: Vec<_> = self.arguments.run_pass.iter().map(String::as_str).collect();
        let text = vulcl_compiler::run_named_passes(&module, &passes, &self.target, &variant)?;
        self.write_output(text.as_bytes())
    }

    fn print_trace(&self, trace: &PassTrace) {
        eprint!("{}", trace.get_printed_ir());
        if self.arguments.time_passes {
            for (pass, duration) in trace.get_durations() {
                eprintln!("{:10.3} ms  {pass}", duration.as_secs_f64() * 1e3);
            }
        }
    }

    fn preprocess_files(&self) -> Result<bool> {
        let (mut text, mut has_succeeded) = (Vec::new(), true);
        for file in &self.arguments.files {
            let input = Input {
                name: &file.to_string_lossy(),
                text: &read_file(file)?,
                ..Input::default()
            };
            let mut diagnostics = clc::Diagnostics::new(&self.options);
            let unit = clc::preprocess(
                input,
                &self.options,
                &Features::for_target(&self.target),
                &mut diagnostics,
            );
            eprint!("{}", diagnostics.render(&unit, should_use_color()));
            text.extend(unit.to_text());
            has_succeeded &= !diagnostics.has_errors();
        }
        self.write_output(&text)?;
        Ok(has_succeeded)
    }

    fn compile_file(&self, file: &Path) -> Result<Option<Object>> {
        let text = read_file(file)?;
        let compiled = if file.extension().is_some_and(|extension| extension == "spv") {
            Object::compile_spirv(&SpirvModule::parse(&text)?, &[], &self.options)
        } else {
            let input = Input { name: &file.to_string_lossy(), text: &text, ..Input::default() };
            Object::compile_input(input, &self.options, &self.target, should_use_color())
        };
        eprint!("{}", compiled.log);
        Ok(compiled.object)
    }

    /// The indices of the kernels that `--kernel` selects.
    fn select_kernels(&self, program: &LinkedProgram) -> Result<Vec<usize>> {
        let Some(name) = &self.arguments.kernel else {
            return Ok((0..program.kernels().len()).collect());
        };
        let index = program.kernels().position(|kernel| kernel.name == *name);
        let describe = || format!("there is no kernel '{name}' among: {}", list_kernels(program));
        Ok(vec![index.with_context(describe)?])
    }

    fn write_kernels(&self, program: &LinkedProgram, emit: Emit) -> Result<()> {
        let (indices, kernels) =
            (self.select_kernels(program)?, program.kernels().collect::<Vec<_>>());
        let directory = self.arguments.output.as_ref().filter(|path| path.is_dir());
        if indices.len() > 1 && emit == Emit::Spirv && directory.is_none() {
            bail!(
                "give -o a directory, or choose a kernel with --kernel: {}",
                list_kernels(program)
            );
        }
        let mut output = Vec::new();
        for index in indices {
            let (kernel, variant) = (kernels[index], self.create_kernel_variant(program, index));
            let (bytes, extension) = match emit {
                Emit::Spirv => {
                    let words = program.compile_shader(index, &variant)?.spirv;
                    (words.into_iter().flat_map(u32::to_le_bytes).collect(), "spv")
                }
                Emit::Statistics => {
                    (format_statistics(program, index, &variant)?.into_bytes(), "txt")
                }
                _ => (program.format_ir(index, &variant)?.into_bytes(), "ir"),
            };
            // A kernel from SPIR-V may have any name.
            let file = format!("{}.{extension}", kernel.name.replace('/', "_"));
            match directory {
                Some(directory) => write_file(&directory.join(file), &bytes)?,
                None => output.extend(bytes),
            }
        }
        if directory.is_none() { self.write_output(&output) } else { Ok(()) }
    }

    fn create_kernel_variant(&self, program: &LinkedProgram, index: usize) -> Variant {
        let variant = self
            .create_variant(program.kernels().nth(index).expect("index is below the kernel count"));
        let has_bounds_guard = self.arguments.large_launch
            && !program.compute_work_group_usage(index).depends_on_work_group_shape;
        let device = self.arguments.device.then(vulcl::devices).and_then(<[_]>::first);
        let uses_scratch_memory =
            device.map(vulcl::Device::get_scratch_threshold).is_some_and(|threshold| {
                program.compute_resource_usage(index).private_bytes > threshold
            });
        Variant { has_bounds_guard, uses_scratch_memory, ..variant }
    }

    fn create_variant(&self, kernel: &Signature) -> Variant {
        use DispatchParameter::{BaseGlobalId, BaseGroupId, GlobalOffset};
        let is_large = self.arguments.large_launch;
        let offsets =
            (0..3).flat_map(|axis| [BaseGlobalId(axis), BaseGroupId(axis), GlobalOffset(axis)]);
        let requested_size =
            std::array::from_fn(|axis| *self.arguments.local_size.get(axis).unwrap_or(&1));
        let local_size = kernel.required_local_size.unwrap_or(requested_size);
        let locals =
            kernel.parameters.iter().filter(|p| matches!(p.kind, ParameterKind::Local { .. }));
        let images = (0..)
            .zip(&kernel.parameters)
            .filter(|(_, p)| matches!(p.kind, ParameterKind::Image { .. }));
        Variant {
            local_size,
            hardware_sampled_images: images.map(|(index, _)| index).collect(),
            aligned_buffers: is_large,
            distinct_buffers: is_large,
            may_coarsen_x: is_large,
            may_coarsen_y: is_large && local_size[1] > 1,
            constant_parameters: offsets.filter(|_| is_large).map(|offset| (offset, 0)).collect(),
            local_argument_sizes: locals.map(|_| self.arguments.local_bytes).collect(),
            ..Variant::default()
        }
    }

    fn write_output(&self, bytes: &[u8]) -> Result<()> {
        match &self.arguments.output {
            Some(path) => write_file(path, bytes),
            None => Ok(std::io::stdout().write_all(bytes)?),
        }
    }
}

fn get_first_device() -> Result<&'static vulcl::Device> {
    vulcl::devices().first().context("--device needs a usable Vulkan device")
}

/// One line of the form `KERNEL: NAME=VALUE; ...`.
fn format_statistics(program: &LinkedProgram, index: usize, variant: &Variant) -> Result<String> {
    let name = &program.kernels().nth(index).context("no such kernel")?.name;
    let shader = program.compile_shader(index, variant)?;
    let subgroup_local_width =
        program.compute_resource_usage(index).uses_subgroups.then_some(variant.local_size[0]);
    let statistics = get_first_device()?
        .compile_statistics(&shader, subgroup_local_width)
        .with_context(|| format!("the Vulkan driver rejected kernel '{name}'"))?;
    let fields: Vec<_> = statistics.iter().map(|(name, value)| format!("{name}={value}")).collect();
    Ok(format!("{name}: {}\n", fields.join("; ")))
}

fn list_kernels(program: &LinkedProgram) -> String {
    program.kernels().map(|kernel| &*kernel.name).collect::<Vec<_>>().join(", ")
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

fn should_use_color() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

//! File tests of the back end: they check properties of compiled code that running it cannot show.
//!
//! | Directory | Input | What runs |
//! |---|---|---|
//! | `passes/` | Textual IR | The passes after `// run:`. Cases in a file are separated by `// -----` |
//! | `code/` | OpenCL C | The whole pipeline, on the first kernel |
//! | `workarounds/` | OpenCL C | The same, with and without the flag after `// workaround:` |
//!
//! A line `// order: a, b` expects `a` and then `b` in the result.
//! A line `// N × text` gives the expected number of occurrences of `text` in the resulting IR or
//! error. If `text` starts with `Op`, it counts the SPIR-V instructions with that opcode.
//! `OpFunctionDontInline` counts the functions with that control.
//!
//! | Directive | Meaning |
//! |---|---|
//! | `// options: ...` | Build options |
//! | `// driver: Nvidia` | Enables that driver's workarounds |
//! | `// checked` | Checked mode |
//! | `// cpu`, `// real calls`, `// wide multiply`, `// float denormals`, `// no double`, `// no narrow storage`, `// only fma flushes` | Properties of the target |
//! | `// large launch` | Many work-items, distinct buffers, and hardware sampling for argument 0 |
//! | `// large 2D launch` | The same, with many work-items on axis 1 too |
//! | `// mapped image` | Argument 0 is a linear image of four normalized bytes per pixel |
//! | `// specialize: N` | The value of every specializable argument; in IR, that of argument 0 |
//! | `// failed: Floor.F32` | An operation that is faulty, and that the self-test replaces |
//! | `// sub-group size: N` | In `passes/`: the size that the kernel requires |
//! | `// unchanged` | In `passes/`: the expectations also hold for the input |

use std::collections::BTreeSet;
use std::path::Path;
use vulcl_compiler::ir::{Driver, Module, TypedOperation, Workarounds};
use vulcl_compiler::{
    DispatchParameter, MappedImage, Object, Options, Stage, Target, Variant, get_pass_names,
    run_named_passes,
};

struct Case {
    file_name: String,
    source: String,
}

#[derive(Default)]
struct Output {
    text: String,
    opcodes: Vec<String>,
}

fn read_cases(directory: &str) -> Vec<Case> {
    let mut cases = Vec::new();
    for entry in
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(directory).read_dir().unwrap()
    {
        let path = entry.unwrap().path();
        let file_name = path.file_name().unwrap().to_str().unwrap();
        let text = std::fs::read_to_string(&path).unwrap();
        let sources = text.split("// -----\n");
        cases.extend(
            sources.map(|source| Case { file_name: file_name.into(), source: source.into() }),
        );
    }
    cases
}

impl Case {
    fn get_directive(&self, name: &str) -> Option<&str> {
        let mut comments = self.source.lines().filter_map(|line| line.strip_prefix("// "));
        comments.find_map(|comment| match comment.strip_prefix(name)? {
            "" => Some(""),
            rest => rest.strip_prefix(": "),
        })
    }

    fn create_target(&self) -> Target {
        let mut target = Target::generic();
        target.features.explicit_workgroup_layout = true;
        target.features.maximal_reconvergence = true;
        target.checked = self.get_directive("checked").is_some();
        target.behavior.float.only_fma_flushes = self.get_directive("only fma flushes").is_some();
        if self.get_directive("float denormals").is_some() {
            (target.behavior.float.denormals, target.behavior.divide_keeps_denormals) =
                (true, true);
        }
        if self.get_directive("no narrow storage").is_some() {
            target.features.min_storage_bytes = 4;
        }
        target.tuning.real_calls = self.get_directive("real calls").is_some();
        target.tuning.wide_multiply = self.get_directive("wide multiply").is_some();
        target.tuning.cpu = self.get_directive("cpu").is_some();
        if self.get_directive("no double").is_some() {
            target.features.double = None;
        }
        let driver =
            self.get_directive("driver").map_or(Driver::Other, |text| ron::from_str(text).unwrap());
        target.workarounds = Workarounds::for_driver(driver);
        target
    }

    fn create_variant(&self, depends_on_work_group_shape: bool) -> Variant {
        let is_2d = self.get_directive("large 2D launch").is_some();
        let is_large = is_2d || self.get_directive("large launch").is_some();
        let zeros = [DispatchParameter::BaseGlobalId(0), DispatchParameter::SvmAddressOffset];
        let is_failed = |operation: &TypedOperation| {
            Some(&*operation.to_string()) == self.get_directive("failed")
        };
        let failed_operations: Vec<_> = TypedOperation::all().filter(is_failed).collect();
        Variant {
            replaced_operations: failed_operations.clone(),
            faulty_operations: failed_operations,
            local_size: if is_2d { [8, 8, 1] } else { [64, 1, 1] },
            aligned_buffers: true,
            has_bounds_guard: is_large && !depends_on_work_group_shape,
            may_coarsen_x: is_large,
            may_coarsen_y: is_2d,
            distinct_buffers: is_large,
            hardware_sampled_images: if is_large { vec![0] } else { Vec::new() },
            mapped_images: Vec::from_iter(self.get_directive("mapped image").map(|_| {
                MappedImage { argument: 0, channel_count: 4, is_normalized: true, is_bgra: false }
            })),
            constant_parameters: zeros.map(|parameter| (parameter, 0)).into(),
            ..Variant::default()
        }
    }

    fn specialize_variant(&self, variant: &mut Variant, arguments: &[u16]) {
        if let Some(value) = self.get_directive("specialize") {
            variant.specialized_arguments =
                arguments.iter().map(|&index| (index, value.parse().unwrap())).collect();
        }
    }

    fn compile_kernel(&self, target: &Target) -> Output {
        let options = self.get_directive("options").unwrap_or("");
        let options = Options::parse(options, Stage::Compile).unwrap();
        let compiled = Object::compile(self.source.as_bytes(), &[], &options, target);
        let program = match compiled.object.expect(&compiled.log).link(target) {
            Ok(program) => program,
            Err(error) => return Output { text: error.to_string(), ..Output::default() },
        };
        let mut variant =
            self.create_variant(program.compute_work_group_usage(0).depends_on_work_group_shape);
        let shader = program.compile_shader(0, &variant).unwrap();
        self.specialize_variant(&mut variant, &shader.specializable_arguments);
        let effects = shader.argument_effects.iter().chain([&shader.unknown_pointer_effects]);
        let effects = effects.map(|effect| {
            [" -", " r", " w", " rw"][usize::from(effect.reads) + 2 * usize::from(effect.writes)]
        });
        let ir = program.format_ir(0, &variant).unwrap();
        let tuning = if shader.is_tunable { "is tunable" } else { "has no variants" };
        let text = format!("{ir}accesses{}\n{tuning}\n", effects.collect::<String>());
        Output { text, opcodes: list_opcodes(&shader.spirv) }
    }

    fn run_passes(&self, passes: &[&str]) -> Output {
        let mut module: Module = self.source.parse().expect(&self.file_name);
        if let Some(size) = self.get_directive("sub-group size") {
            module.kernels[0].signature.required_subgroup_size = size.parse().ok();
        }
        let mut variant = self.create_variant(false);
        self.specialize_variant(&mut variant, &[0]);
        let result = run_named_passes(&module, passes, &self.create_target(), &variant);
        Output { text: result.unwrap_or_else(|error| error.to_string()), ..Output::default() }
    }

    /// Describes the expectations that `output` does not meet, if there are any.
    fn find_mismatches(&self, output: &Output) -> Option<String> {
        let lines = self.source.lines();
        let expectations: Vec<_> =
            lines.filter_map(|line| line.strip_prefix("// ")?.split_once(" × ")).collect();
        let order = self.get_directive("order");
        assert!(
            !expectations.is_empty() || order.is_some(),
            "{} has no expectation",
            self.file_name
        );
        let mismatches = expectations.into_iter().filter_map(|(expected, text)| {
            let actual =
                match text.strip_prefix("Op").filter(|name| name.starts_with(char::is_uppercase)) {
                    Some(name) => output.opcodes.iter().filter(|opcode| *opcode == name).count(),
                    None => output.text.matches(text).count(),
                };
            (actual.to_string() != expected).then(|| {
                format!("{}: expected {expected} × {text}, found {actual}\n", self.file_name)
            })
        });
        let misordered = order.filter(|order| {
            let mut parts = order.split(", ");
            parts.try_fold(&*output.text, |rest, part| Some(rest.split_once(part)?.1)).is_none()
        });
        let misordered =
            misordered.map(|order| format!("{}: expected the order {order}\n", self.file_name));
        Some(mismatches.chain(misordered).collect::<String>())
            .filter(|text| !text.is_empty())
            .map(|text| text + &output.text)
    }
}

fn list_opcodes(words: &[u32]) -> Vec<String> {
    const HEADER_WORDS: usize = 5;
    let (mut opcodes, mut remaining) = (Vec::new(), &words[HEADER_WORDS..]);
    while let Some(&first) = remaining.first() {
        let opcode = spirv::Op::from_u32(first & 0xffff).unwrap();
        opcodes.push(format!("{opcode:?}"));
        if opcode == spirv::Op::Function
            && remaining[3] == spirv::FunctionControl::DONT_INLINE.bits()
        {
            opcodes.push("FunctionDontInline".into());
        }
        remaining = &remaining[(first >> 16) as usize..];
    }
    opcodes
}

fn assert_no_failures(failures: &[String]) {
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn pipeline_produces_expected_code() {
    let check_case =
        |case: &Case| case.find_mismatches(&case.compile_kernel(&case.create_target()));
    assert_no_failures(&read_cases("code").iter().filter_map(check_case).collect::<Vec<_>>());
}

#[test]
fn each_pass_transforms_its_input() {
    let (cases, mut failures) = (read_cases("passes"), Vec::new());
    let mut untested_passes = BTreeSet::from_iter(get_pass_names());
    for case in &cases {
        let passes: Vec<_> =
            case.get_directive("run").expect(&case.file_name).split(", ").collect();
        untested_passes.remove(case.file_name.trim_end_matches(".ir"));
        failures.extend(case.find_mismatches(&case.run_passes(&passes)));
        let input_matches = case.find_mismatches(&case.run_passes(&[])).is_none();
        if input_matches && case.get_directive("unchanged").is_none() {
            failures.push(format!("{}: the expectations hold without the pass", case.file_name));
        }
    }
    failures.extend(untested_passes.iter().map(|pass| format!("pass {pass} has no file test")));
    assert_no_failures(&failures);
}

#[test]
fn each_workaround_applies_only_with_its_flag() {
    let mut failures = Vec::new();
    for case in read_cases("workarounds") {
        let flag = case.get_directive("workaround").and_then(Workarounds::from_name);
        let mut target = case.create_target();
        failures.extend(case.find_mismatches(&case.compile_kernel(&target)));
        target.workarounds.remove(flag.expect(&case.file_name));
        if case.find_mismatches(&case.compile_kernel(&target)).is_none() {
            failures.push(format!("{}: the expectations hold without the flag", case.file_name));
        }
    }
    assert_no_failures(&failures);
}

#[test]
fn documentation_lists_each_pass_and_workaround() {
    let (passes, workarounds) =
        (include_str!("../../docs/passes.md"), include_str!("../../docs/workarounds.md"));
    for name in get_pass_names() {
        assert!(passes.contains(&format!("`{name}`")), "docs/passes.md lacks {name}");
    }
    for (name, _) in Workarounds::all().iter_names() {
        assert!(workarounds.contains(name), "docs/workarounds.md lacks {name}");
    }
}

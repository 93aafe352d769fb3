//! Checks what the front end says of the programs in `diagnostics/`, and of programs at its limits.
//!
//! A file holds programs, each opened by a line `// ==` with its build options. A line that ends in
//! `// error: TEXT` or `// warning: TEXT` must get such a message, and no other line may get one.

use vulcl_clc::options::Stage;
use vulcl_clc::{Options, limits::MAX_NESTING};
use vulcl_compiler::{Object, Target};

/// The build log. An accepted program must give valid IR.
fn compile(source: &str, options: &str) -> String {
    let mut target = Target::generic();
    let options = match options.strip_prefix(" only-float") {
        Some(rest) => {
            (target.features.half, target.features.double) = (None, None);
            rest
        }
        None => options,
    };
    let options = Options::parse(options, Stage::Compile).unwrap();
    let compiled = Object::compile(source.as_bytes(), &[], &options, &target);
    assert_eq!(compiled.object.is_none(), compiled.log.contains("error: "), "{}", compiled.log);
    for module in compiled.object.iter().flat_map(Object::modules) {
        assert_eq!(module.verify(), Ok(()), "{source}");
    }
    compiled.log
}

/// The line, severity and text of each error and warning.
fn parse_messages(log: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    log.lines().filter_map(|line| {
        let (location, message) = line.strip_prefix("<source>:")?.split_once(": ")?;
        let (severity, text) = message.split_once(": ").filter(|message| message.0 != "note")?;
        Some((location.split(':').next()?.parse().ok()?, severity, text))
    })
}

fn split_programs(file: &str) -> impl Iterator<Item = (&str, &str)> {
    file.split("// ==").skip(1).map(|program| program.split_once('\n').unwrap())
}

fn check_diagnostics(file: &str) {
    let mut mismatches = Vec::new();
    for (options, source) in split_programs(file) {
        let log = compile(source, options);
        for (line, number) in source.lines().zip(1..) {
            let expected =
                line.rsplit_once("// ").and_then(|(_, comment)| comment.split_once(": "));
            let found: Vec<_> =
                parse_messages(&log).filter(|message| message.0 == number).collect();
            let agrees = match (expected, &found[..]) {
                (Some((kind, words)), [(_, severity, text)]) => {
                    kind == *severity && text.contains(words)
                }
                (expected, found) => expected.is_none() && found.is_empty(),
            };
            if !agrees {
                mismatches.push(format!("{line}\n    got {found:?}"));
            }
        }
    }
    assert!(mismatches.is_empty(), "\n{}", mismatches.join("\n"));
}

const ACCEPTED: &str = include_str!("diagnostics/accepted.cl");

#[test]
fn valid_programs_are_accepted() {
    check_diagnostics(ACCEPTED);
}

#[test]
fn declarations_are_diagnosed() {
    check_diagnostics(include_str!("diagnostics/declarations.cl"));
}

#[test]
fn expressions_are_diagnosed() {
    check_diagnostics(include_str!("diagnostics/expressions.cl"));
}

#[test]
fn statements_are_diagnosed() {
    check_diagnostics(include_str!("diagnostics/statements.cl"));
}

#[test]
fn dialect_is_diagnosed() {
    check_diagnostics(include_str!("diagnostics/dialect.cl"));
}

#[test]
fn long_chains_are_accepted() {
    let count = 3 * MAX_NESTING as usize;
    for link in ["+ a", "> a", "&& a", ", a", "; if (a) a++; else if (a) a--"] {
        let source = format!("kernel void k(int a) {{ a {}; }}", link.repeat(count));
        assert_eq!(compile(&source, ""), "", "{link}");
    }
    let arms = "if (a) a++; else ".repeat(count);
    assert_eq!(compile(&format!("kernel void k(int a) {{ {arms}; }}"), ""), "");
}

#[test]
fn nesting_is_accepted_up_to_the_limit() {
    let shapes = [
        ("a = ", "(", "a", ")", ";"),
        ("a = ", "- ", "a", "", ";"),
        ("a = ", "(int)", "a", "", ";"),
        ("a = ", "a ? a : ", "a", "", ";"),
        ("a = ", "abs(", "a", ")", ";"),
        ("", "{", "", "}", ""),
        ("", "while (a) ", ";", "", ""),
        ("int ", "(", "b", ")", ";"),
        ("int ", "*", "b", "", ";"),
        ("int b = ", "{", "1", "}", ";"),
        ("struct s { struct s *p; } *p = 0; ", "", "p", "->p", ";"),
        ("", "struct { ", "int b;", "} b;", ""),
    ];
    for (before, open, middle, close, after) in shapes {
        let log_at = |depth: u32| {
            let (open, close) = (open.repeat(depth as usize), close.repeat(depth as usize));
            compile(&format!("kernel void k(int a) {{ {before}{open}{middle}{close}{after} }}"), "")
        };
        assert_eq!(log_at(MAX_NESTING / 2 - 8), "", "{open}{close}");
        assert!(log_at(MAX_NESTING + 8).contains("nest at most"), "{open}{close}");
    }
}

/// Whatever is made of a damaged program, it is a message or valid IR.
#[test]
fn deleting_a_token_gives_an_error_or_valid_ir() {
    for (options, source) in split_programs(ACCEPTED) {
        let starts: Vec<usize> = source.match_indices(' ').map(|(at, _)| at).collect();
        for gap in starts.windows(2).step_by(7) {
            compile(&[&source[..gap[0]], &source[gap[1]..]].concat(), options);
        }
    }
}

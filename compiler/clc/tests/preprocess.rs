//! Runs the cases in `preprocess/*.txt`. Each is a title with options, a source and a result:
//!
//! ```text
//! === title | options
//! source
//! --- gives        (or `--- logs`, followed by lines that the log must contain)
//! tokens
//! ```

use vulcl_clc::options::Stage;
use vulcl_clc::token::TokenKind;
use vulcl_clc::{Diagnostics, Features, Header, Input, Options, Unit, preprocess};

const HEADERS: &[Header] = &[
    Header { name: "memory/a.h", text: b"#include \"b.h\"\n#include \"../memory/b.h\"\na" },
    Header { name: "memory/b.h", text: b"#pragma once\nb" },
    Header { name: "self.h", text: b"#include \"self.h\"" },
    Header {
        name: "twice.h",
        text: b"#if __INCLUDE_LEVEL__ < 40\n#include \"twice.h\"\n#include \"twice.h\"\n#endif",
    },
];

fn preprocess_source(text: &[u8], options: &str, preprocessed: bool) -> (Unit, String) {
    let options = Options::parse(options, Stage::Compile).unwrap();
    let mut diagnostics = Diagnostics::new(&options);
    let input = Input { name: "case.cl", text, headers: HEADERS, preprocessed, ..Input::default() };
    let unit = preprocess(input, &options, &Features::all(), &mut diagnostics);
    let log = diagnostics.render(&unit, false);
    (unit, log)
}

fn collect_spellings(unit: &Unit) -> Vec<(TokenKind, String)> {
    let spell =
        |token: &vulcl_clc::token::Token| token.spelling(&unit.names).escape_ascii().to_string();
    unit.tokens.iter().map(|token| (token.kind, spell(token))).collect()
}

fn collect_lines(unit: &Unit) -> Vec<(&str, u32)> {
    let placed = unit.tokens.iter().filter(|token| token.kind != TokenKind::End);
    let positions = placed.map(|token| unit.sources.location(token.span));
    positions.map(|at| (&*unit.sources.file_names()[usize::from(at.file)], at.line)).collect()
}

fn assert_expands_to(title: &str, source: &[u8], options: &str, expected: &str) {
    let (unit, log) = preprocess_source(source, options, false);
    assert_eq!(log, "", "{title}");
    assert_eq!(
        collect_spellings(&unit),
        collect_spellings(&preprocess_source(expected.as_bytes(), "", true).0),
        "{title}"
    );
    let again = preprocess_source(&unit.to_text(), options, true).0;
    assert_eq!(
        (collect_spellings(&again), collect_lines(&again)),
        (collect_spellings(&unit), collect_lines(&unit)),
        "{title}"
    );
}

fn run_cases(file: &str) {
    for case in file.split("=== ").skip(1) {
        let (title, case) = case.split_once('\n').unwrap();
        let options = title.split_once(" | ").map_or("", |(_, options)| options);
        if let Some((source, expected)) = case.split_once("--- gives\n") {
            assert_expands_to(title, source.as_bytes(), options, expected);
            continue;
        }
        let (source, expected) = case.split_once("--- logs\n").unwrap();
        let log = preprocess_source(source.as_bytes(), options, false).1;
        assert!(expected.lines().all(|line| log.contains(line)), "{title}:\n{log}");
    }
}

#[test]
fn macros_expand() {
    run_cases(include_str!("preprocess/macros.txt"));
}

#[test]
fn directives_execute() {
    run_cases(include_str!("preprocess/directives.txt"));
}

#[test]
fn errors_are_reported() {
    run_cases(include_str!("preprocess/errors.txt"));
}

#[test]
fn bom_line_endings_and_latin1_are_accepted() {
    let source = b"\xef\xbb\xbf#define A 1 \\ \r\n+ 2\r// caf\xe9\r\nA \0 __LI\\\nNE__ \xc2\xa0 /* \xff */ __LINE__\x1a";
    assert_expands_to("bytes", source, "", "1 + 2 4 5");
    assert_expands_to("accents", "#define cafe\u{301} 1\ncafe\u{301}".as_bytes(), "", "1");
}

#[test]
fn limits_are_named() {
    let doubling: String = (1..40).map(|n| format!("#define M{n}(x) M{}(x##x)\n", n - 1)).collect();
    let nested = format!("#define F(x) x\n{}{}", "F(".repeat(1100), ")".repeat(1100));
    let sources = [
        (doubling + "M39(\n" + &"a".repeat(1 << 20) + ")", "steps of macro expansion"),
        (nested, "levels of nesting"),
        (format!("#if {}", "!".repeat(2000)), "levels of nesting"),
        ("#include \"self.h\"".into(), "200 nested includes"),
        ("#include \"twice.h\"".into(), "included files"),
    ];
    let check = move || {
        for (source, limit) in sources {
            assert!(preprocess_source(source.as_bytes(), "", false).1.contains(limit), "{limit}");
        }
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(check).unwrap().join().unwrap();
}

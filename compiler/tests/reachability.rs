//! The errors that the linker reports only for code that a kernel reaches.

use vulcl_compiler::{Object, Options, Target};

/// The link errors of `source`, which must compile, on a device with sub-groups of `subgroup_size`.
fn link_source(source: &str, subgroup_size: u32) -> String {
    let mut target = Target::generic();
    target.features.subgroup_size = Some(subgroup_size);
    let compiled = Object::compile(source.as_bytes(), &[], &Options::default(), &target);
    let linked = compiled.object.expect(&compiled.log).link(&target);
    linked.err().map(|error| error.to_string()).unwrap_or_default()
}

#[test]
fn invalid_calls_are_errors_only_where_reached() {
    let functions = [
        ("int f(int n);", "1:5: error: 'f' is used but never defined"),
        ("int f(int n) { return n < 2 ? 1 : n * f(n - 1); }", "recursive call of 'f'"),
        ("int f(int n) { return 1 + f(n + 1); }", "recursive call of 'f'"),
        (
            "int g(int *p) { int x = *p - 1; return x ? g(&x) : x; } int f(int n) { return g(&n); }",
            "recursive call of 'g'",
        ),
        (
            r#"int f(int n) { asm("s_setprio 3"); return n; }"#,
            "1:16: error: inline assembly: 's_setprio'",
        ),
        (
            r#"int f(int n) { asm("suq.b32 %0, 1;" : "=r"(n)); return n; }"#,
            "'suq.b32': the instruction is not",
        ),
        (r#"int f(int n) { asm("add.s32 %0, 1;" : "=r"(n)); return n; }"#, "with 2 operands"),
        (r#"int f(int n) { asm("mov.u32 %0, %%smid;" : "=r"(n)); return n; }"#, "register '%smid'"),
        (r#"int f(int n) { asm("mov.u32 t, 1;"); return n; }"#, "register 't' is not declared"),
    ];
    for (function, expected) in functions {
        let link = |body: &str| {
            link_source(&format!("{function}\nkernel void k(global int *p) {{ {body} }}"), 32)
        };
        let log = link("*p = f(*p);");
        assert!(log.contains(expected), "{function}: {log}");
        assert_eq!(link("*p = 1;"), "", "{function}");
        assert_eq!(link("int off = 0; *p = off ? f(*p) : 1;"), "", "{function}");
    }
}

#[test]
fn unbounded_recursion_on_constants_is_rejected() {
    let source =
        "int f(int n) { return f(n + 1) + f(2 * n); } kernel void k(global int *p) { *p = f(1); }";
    assert!(link_source(source, 32).contains("recursive call of 'f'"));
}

#[test]
fn warp_instructions_require_sub_groups_of_32() {
    let source = r#"kernel void k(global int *p) {
        asm("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+r"(*p));
    }"#;
    assert_eq!([32, 64].map(|size| link_source(source, size)), ["", ""]);
    assert!(link_source(source, 8).contains("not supported on this device"));
}

//! Checks that a program that exceeds a limit is rejected with the name of the limit, even on a small stack.

use vulcl_compiler::{Object, Options, Target, Variant};

/// Defines `MANY` as 2^`log2` copies of some tokens.
fn define_repeated_tokens(tokens: &str, log2: u32) -> String {
    let doublings: String = (0..log2).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    format!("#define M0 {tokens}\n{doublings}#define MANY M{log2}\n")
}

fn wrap_in_kernel(body: &str) -> String {
    format!("kernel void k(int a) {{ {body} }}")
}

fn assert_rejected(source: String, limit: &str) {
    let build = move || {
        let target = Target::generic();
        let compiled = Object::compile(source.as_bytes(), &[], &Options::default(), &target);
        let linked = compiled.object.map(|object| object.link(&target));
        linked.and_then(Result::err).map_or(compiled.log, |error| error.to_string())
    };
    let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(build).unwrap();
    let log = thread.join().unwrap();
    assert!(log.contains(limit), "{limit}: {log}");
}

#[test]
fn oversized_data_is_rejected() {
    assert_rejected("extern constant char a[1L << 41];".into(), "1099511627776 bytes");
    assert_rejected("typedef int __attribute__((aligned(1 << 17))) a;".into(), "up to 65536");
    assert_rejected("constant char a[] = {[1 << 29] = 1};".into(), "fill at most 268435456");
    assert_rejected("constant char a[1L << 31] = {1};".into(), "bytes of program-scope memory");
    assert_rejected("constant int a[] = {[0 ... 1 << 21] = 1};".into(), "1048576 values");
    assert_rejected(wrap_in_kernel("char b[1 << 21]; b[a] = 1;"), "bytes of private memory");
    assert_rejected(wrap_in_kernel("local char b[1 << 25]; b[a] = 1;"), "bytes of local memory");
}

#[test]
fn oversized_code_is_rejected() {
    assert_rejected(
        define_repeated_tokens("+ 1", 12) + "constant int2 v = (int2)0 MANY;",
        "4096 operations",
    );
    assert_rejected(
        define_repeated_tokens("+ 1", 12) + "constant int a[((int2)0 MANY).x];",
        "4096 operations",
    );
    assert_rejected(
        define_repeated_tokens("a++; a++;", 19) + &wrap_in_kernel("MANY"),
        "2097152 tokens",
    );
    let copies = wrap_in_kernel("struct { int a[128]; } p, q; MANY 0;");
    assert_rejected(define_repeated_tokens("p = q,", 15) + &copies, "8388608 operations");
    let calls = (0..3000).map(|n| format!("void f{}(void) {{ f{n}(); }}", n + 1));
    let functions = format!("void f0(void) {{}} {}", calls.collect::<String>());
    assert_rejected(functions + &wrap_in_kernel("f3000();"), "limit of 2048");
}

#[test]
fn deep_loop_nest_is_rejected() {
    let shader = |depth| {
        let loops = "for (; *p; p[1]++) ".repeat(depth);
        let source = format!("kernel void k(volatile global int *p) {{ {loops}; }}");
        let target = Target::generic();
        let object = Object::compile(source.as_bytes(), &[], &Options::default(), &target).object;
        let variant = Variant { local_size: [1; 3], ..Variant::default() };
        object.unwrap().link(&target).unwrap().compile_shader(0, &variant).map(drop)
    };
    assert!(shader(256).is_ok());
    assert!(
        shader(257).unwrap_err().to_string().contains("nests loops deeper than the limit of 256")
    );
}

#[test]
fn long_switch_is_split() {
    let cases: String = (0..5000).map(|case| format!(" {case}")).collect();
    let edges = " -> block1".repeat(5001);
    let text = format!("fn0 Void f\nblock0 x:I32\nswitch x{cases}{edges}\nblock1\nreturn");
    let (target, variant) = (Target::generic(), Variant::default());
    let passes = ["split-long-switches"];
    let result =
        vulcl_compiler::run_named_passes(&text.parse().unwrap(), &passes, &target, &variant);
    assert_eq!(result.unwrap().matches("switch").count(), 2);
}

//! The text form parses back as it prints, and the verifier rejects invalid code.

use vulcl_ir::{Invariants, Module};

const MODULE: &str = "\
global0 Global 16 8 table +read_only
  bytes 01 ff
  relocation 8 global0 -1
array0 Local F32*4 16 +view

fn0 Void sum +Never
stack_slot 8 4
block0 v1:Ptr(Global)
  jump -> block1 Const(0):I32
block1 v3:I32 +By(4)
  v4:I32 = Load(4) v1 +VOLATILE
  v5:I32 = Add v3 v4
  switch v4 1 2 -> block1 v5 -> block1 v3 -> block2
block2
  v6:Void = Store(4) StackSlot(0):Ptr(Private) v5
  return

fn1 F32*2 fract(float2,private float2*) +library
declare F32 F32 Ptr(Private)
kernel fn0 Global
";

fn verify_text(text: &str) -> Result<(), String> {
    text.parse::<Module>().map_err(|error| error.to_string())?.verify()
}

#[test]
fn text_round_trips() {
    assert_eq!(MODULE.parse::<Module>().unwrap().to_string(), MODULE);
    assert_eq!(verify_text(MODULE), Ok(()));
}

#[test]
fn invalid_code_is_rejected() {
    let mutations = [
        ("Add v3 v4", "Add v3 v1", "on [I32, Ptr(Global)]"),
        ("block1 Const(0):I32", "block1 v5", "is not defined in block0"),
        ("-> block1 v3", "-> block1", "block1 ends in"),
        ("switch v4 1 2", "switch v4 1 1", "block1 ends in"),
        ("Load(4) v1", "LoadElement(0) v3", "LoadElement(0)"),
        ("Load(4)", "Lode(4)", "line 11: invalid IR syntax"),
    ];
    for (valid, invalid, expected) in mutations {
        let error = verify_text(&MODULE.replace(valid, invalid)).unwrap_err();
        assert!(error.contains(expected), "{invalid}: {error}");
    }
}

#[test]
fn pointers_violate_the_legalized_form() {
    let module: Module = MODULE.parse().unwrap();
    assert_eq!(module.verify_invariants(Invariants::REDUCIBLE), Ok(()));
    assert!(module.verify_invariants(Invariants::LEGAL).unwrap_err().contains("NO_POINTERS"));
}

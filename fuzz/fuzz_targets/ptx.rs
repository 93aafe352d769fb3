#![no_main]

vulcl_fuzz::main!(vulcl_fuzz::PTX);

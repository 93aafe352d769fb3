//! Links the library with the options that loading by the ICD loader requires.

fn main() {
    // The loader defines the exported names too, and they must not bind to its own.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
    // The driver's threads and exit handlers outlive a `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // The keys of the disk cache cover the build id.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--build-id");
    println!("cargo::rerun-if-changed=build.rs");
}

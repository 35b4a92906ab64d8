//! Compiles the C++ against the same libtorch as `tch`.

use std::path::PathBuf;

fn main() {
    for file in ["shim.cpp", "fused.cpp", "imitation.cpp", "guarded.h"] {
        println!("cargo::rerun-if-changed=src/{file}");
    }
    println!("cargo::rerun-if-env-changed=LIBTORCH");
    let libtorch = std::env::var_os("LIBTORCH").expect("LIBTORCH is set: see docs/setup.md");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(0)
        .flag("-isystem")
        .flag(PathBuf::from(libtorch).join("include"))
        .warnings_into_errors(true)
        .files(["src/shim.cpp", "src/fused.cpp", "src/imitation.cpp"])
        .compile("hexzero_shim");
}

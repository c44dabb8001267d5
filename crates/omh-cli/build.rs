//! Links a debug build at a fixed address.
//!
//! The tests start omh thousands of times, and unoptimised code is slow to relocate at each start.

fn main() {
    let is = |name, value| std::env::var(name).is_ok_and(|it| it == value);
    if is("PROFILE", "debug") && is("CARGO_CFG_TARGET_OS", "linux") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}

//! The whole of an xtask that offers `cargo xtask validate`.

fn main() -> std::process::ExitCode {
    omh_validator::run(std::env::args_os(), &mut std::io::stdout())
}

//! Tries whether a confinement works here.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;

/// Whether `wrapper`, with `options`, can run a shell that does nothing.
pub(super) fn runs_a_shell(wrapper: &Path, options: Vec<OsString>) -> bool {
    let trial = std::process::Command::new(wrapper)
        .args(options)
        .args(["--", "/bin/sh", "-c", ":"])
        .current_dir("/")
        .env_clear()
        .stdin(Stdio::null())
        .output();
    let works = trial.as_ref().is_ok_and(|output| output.status.success());
    if !works {
        tracing::debug!(?wrapper, ?trial, "this confinement does not work here");
    }
    works
}

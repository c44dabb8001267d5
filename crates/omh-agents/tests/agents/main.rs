//! The adapters against real processes: stand-in CLIs, recorded transcripts and the real CLIs.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod command;
#[cfg(target_os = "linux")]
mod real;
mod recorded;
mod reply;
mod screen;
mod settings;
mod world;

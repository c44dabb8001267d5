//! The adapters against real processes: stand-in CLIs, recorded transcripts and the real CLIs.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout)]

#[cfg(feature = "acp")]
mod acp;
mod command;
mod conformance;
mod cursor;
mod filter;
#[cfg(target_os = "linux")]
mod real;
mod recorded;
mod reply;
mod screen;
mod settings;
mod stand_in;
mod world;

//! The sections of a prompt. Each is bounded, and what agents or tools wrote is fenced as data.

mod evidence;
mod goal;
mod project;
mod round;
mod text;

pub(crate) use evidence::*;
pub(crate) use goal::*;
pub(crate) use project::*;
pub(crate) use round::*;
pub(crate) use text::*;

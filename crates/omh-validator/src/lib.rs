//! Finds hidden Unicode, look-alike words and secrets in text.
//!
//! A [`Validator`] applies [`Rule`]s to a text or to whole folders. Each problem is a [`Finding`];
//! a [`Report`] holds them all and renders them in a [`Format`]. No file is ever rewritten.
//!
//! ```
//! use omh_validator::Validator;
//!
//! let findings = Validator::new().check_text("notes.md", "pay\u{200b}ment");
//! assert_eq!((findings[0].line, findings[0].column), (1, 4));
//! assert_eq!(findings[0].codepoint.as_deref(), Some("U+200B"));
//! assert_eq!(omh_validator::visible("pay\u{200b}ment"), "pay<U+200B>ment");
//! ```
//!
//! [`disguises`] and [`secrets`] are the narrower checks for source code. [`redact`] and
//! [`visible`] make text safe to store and to show. The feature `xtask`, on by default, adds
//! `run`, which is a whole `cargo xtask validate`.

mod annotation;
#[cfg(feature = "xtask")]
mod command;
mod document;
mod encoding;
mod error;
mod finding;
mod markdown;
mod report;
mod rule;
mod secrets;
mod structure;
mod unicode;
mod validator;
mod walk;

pub use annotation::Annotation;
#[cfg(feature = "xtask")]
pub use command::{Arguments, run};
pub use document::Document;
pub use error::Error;
pub use finding::Finding;
pub use report::{Format, Report};
pub use rule::Rule;
pub use secrets::{Redactor, redact, redact_command, secrets};
pub use structure::{BrokenLinks, ConflictMarkers, Placeholders};
pub use unicode::{disguises, hidden, plain_typography, visible};
pub use validator::Validator;

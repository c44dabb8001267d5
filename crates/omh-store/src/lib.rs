//! Atomic files, and a log that is only added to, with its cached fold.
//!
//! A [`Writer`] replaces a file in one step, and a [`stamp`] tells that one has changed. The
//! feature `log` adds what records and memory notes are kept in. The other crates need no more from
//! an embedder than a path, so there is no need to depend on this one.
//!
//! ```
//! use omh_store::{Writer, stamp};
//!
//! let folder = tempfile::tempdir()?;
//! let page = folder.path().join("notes/today.md");
//! Writer::durable().write(&page, "one")?;
//! let before = stamp(&page.metadata()?);
//! Writer::durable().write(&page, "one, two")?;
//! assert_ne!(stamp(&page.metadata()?), before);
//! # std::io::Result::Ok(())
//! ```

#![allow(clippy::exhaustive_structs, reason = "only omh's own crates use them")]

#[cfg(feature = "log")]
mod additions;
#[cfg(feature = "log")]
mod cache;
#[cfg(feature = "log")]
mod error;
#[cfg(feature = "log")]
mod index;
#[cfg(feature = "log")]
mod log;
mod names;
#[cfg(feature = "log")]
mod root;
mod stamps;
mod writer;

pub use names::{TEMPORARY, first_link, is_litter};
pub use stamps::{settled_folder_stamp, settled_stamp, stamp};
pub use writer::Writer;
#[cfg(feature = "log")]
pub use {
    cache::Cache,
    error::Error,
    index::id_of,
    log::{Entries, Log},
    root::{Root, normalized, read_text},
};

//! What omh's layers must agree on, since they write and watch the same files.
//!
//! A [`Writer`] replaces a file in one step, and a [`stamp`] tells that one has changed. The other
//! crates need no more from an embedder than a path, so there is no need to depend on this one.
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

mod additions;
mod names;
mod stamps;
mod writer;

#[doc(hidden)]
pub use additions::Additions;
#[doc(hidden)]
pub use names::{TEMPORARY, first_link, is_litter};
pub use stamps::stamp;
#[doc(hidden)]
pub use stamps::{settled_folder_stamp, settled_stamp};
pub use writer::Writer;

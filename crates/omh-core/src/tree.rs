//! Files as git holds them.

use crate::Sha;

/// What a path holds in a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "this is all that git holds")]
pub struct Entry {
    /// Git's file mode.
    pub mode: u32,
    /// The blob, or a submodule's commit.
    pub object: Sha,
}

impl Entry {
    /// The mode of a plain file.
    pub const FILE: u32 = 0o100644;
    /// The mode of a symbolic link.
    pub const SYMLINK: u32 = 0o120000;
    /// The mode of a submodule or nested repository.
    pub const GITLINK: u32 = 0o160000;
}

/// A path that differs between two commits. A rename is a removal and an addition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a change has two sides")]
pub struct Change {
    /// The path from the top of the project, with `/`.
    pub path: String,
    /// What it held, if it existed.
    pub old: Option<Entry>,
    /// What it holds, if it exists.
    pub new: Option<Entry>,
}

/// What to put at a path when making a variant of a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edit {
    /// Something that git already has.
    Set(Entry),
    /// A plain file with these bytes.
    Write(Vec<u8>),
    /// Nothing.
    Remove,
}

//! What can stop a validation, as opposed to what it finds.

/// A validation could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A path that was named cannot be reached.
    #[error("cannot check {}: {cause}; name an existing file or folder", crate::finding::one_line(.path))]
    Path {
        /// The path as it was named.
        path: String,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The pattern of an allowance is malformed.
    #[error("{pattern:?} is not a path pattern: {cause}; write one like \"locales/**/*.json\"")]
    Glob {
        /// The pattern as it was written.
        pattern: String,
        /// What is wrong with it.
        cause: String,
    },
    /// No output format has this name.
    #[error("{0:?} is not a format; choose text, json, github or sarif")]
    Format(String),
}

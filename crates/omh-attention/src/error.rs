//! Why a retrieval failed.

use std::io;
use std::path::PathBuf;

/// Why a retrieval failed. No query text causes one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The tree is missing or is no folder.
    #[error("cannot search {}: {source}", path.display())]
    Tree {
        /// The tree.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The tree is larger than any project, such as a home folder.
    #[error(
        "{} holds more than {limit} files; search one project's folder, or list what to leave out in .gitignore",
        path.display()
    )]
    TooManyFiles {
        /// The tree.
        path: PathBuf,
        /// The most files that are indexed.
        limit: usize,
    },
    /// The index could not be written, even afresh.
    #[error(
        "cannot keep the search index in {}: {source}; check that the folder is writable and the disk has room",
        path.display()
    )]
    Store {
        /// The index's folder.
        path: PathBuf,
        /// The cause.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// The embedding model could not be fetched, loaded or run.
    #[error(
        "cannot use the embedding model {model}: {source}; name a BERT model with config.json, tokenizer.json and model.safetensors, or turn embeddings off"
    )]
    Embeddings {
        /// The model's name or folder.
        model: String,
        /// The cause.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A failure of another [`Retriever`](crate::Retriever).
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

//! Finds the code that matters without a model, and fits context into a budget.

mod error;
#[cfg(feature = "index")]
mod index;
mod retrieval;
mod tokens;

pub use error::Error;
#[cfg(feature = "embeddings")]
pub use index::Embeddings;
#[cfg(feature = "index")]
pub use index::Index;
pub use retrieval::{Item, Query, Retrieval, Retriever, Span, Strategy};
pub use tokens::tokens;

//! Finds the code that matters without a model, and fits context into a budget.

mod error;
mod retrieval;
mod tokens;

pub use error::Error;
pub use retrieval::{Item, Query, Retrieval, Retriever, Span, Strategy};
pub use tokens::tokens;

//! Finds the code that matters without a model, and fits context into a budget.
//!
//! A [`Retriever`] answers a [`Query`] with a [`Retrieval`]: one [`Item`] for each file, holding
//! the [`Span`]s that matter and the reason. `Index` is the retriever that omh uses. A
//! [`ContextRouter`] then decides what a role is shown.
//!
//! ```
//! # #[cfg(feature = "index")] {
//! use omh_attention::{Index, Query, Retriever};
//!
//! let (tree, store) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! std::fs::write(tree.path().join("cart.py"), "def apply_discount(cart):\n    pass\n")?;
//!
//! let query = Query::new(tree.path(), "discounts are applied twice").with_budget(500);
//! let found = Index::new(store.path()).retrieve(&query)?;
//! assert_eq!(found.items[0].path, "cart.py");
//! assert!(found.tokens <= 500);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The feature `index`, on by default, adds `Index`; `embeddings` adds search by meaning to it.

mod error;
#[cfg(feature = "index")]
mod index;
mod retrieval;
mod router;
mod tokens;

pub use error::Error;
#[cfg(feature = "embeddings")]
pub use index::Embeddings;
#[cfg(feature = "index")]
pub use index::Index;
pub use retrieval::{Item, Query, Retrieval, Retriever, Span, Strategy};
pub use router::{BudgetRouter, ContextRouter, Need, Offer};
pub use tokens::tokens;

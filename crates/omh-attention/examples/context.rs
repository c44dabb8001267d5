//! Prints as JSON the parts of the current folder that matter to a query.
//!
//! `cargo run -p omh-attention --example context -- STORE "where are retries counted"`

#![allow(clippy::print_stdout)]

use omh_attention::{Index, Query, Retriever};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (index, text) = match arguments.as_slice() {
        [store, text] => (Index::new(store), text),
        #[cfg(feature = "embeddings")]
        [store, model, text] => {
            let model = omh_attention::Embeddings::Folder(model.into());
            (Index::new(store).with_embeddings(model), text)
        }
        _ => return Err("usage: context STORE [MODEL_FOLDER] QUERY".into()),
    };
    println!("{}", serde_json::to_string(&index.retrieve(&Query::new(".", text))?)?);
    Ok(())
}

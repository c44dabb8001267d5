//! Prints as JSON the code of the current folder that a task's packet would hold.
//!
//! `cargo run -p omh-attention --example packet -- STORE "Count retries once" src/net`

#![allow(clippy::print_stdout)]

use omh_attention::{Index, Query, Retriever};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [store, text, owns @ ..] = arguments.as_slice() else {
        return Err("usage: packet STORE TASK [OWNS]...".into());
    };
    let mut query = Query::new(".", text).with_budget(1500);
    query.owns = owns.to_vec();
    query.selective = true;
    println!("{}", serde_json::to_string(&Index::new(store).retrieve(&query)?)?);
    Ok(())
}

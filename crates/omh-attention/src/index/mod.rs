//! The default retriever: an index on disk, and the strategies that read it.

mod admit;
mod corpus;
mod declarations;
mod document;
#[cfg(feature = "embeddings")]
mod embeddings;
mod fault;
mod fresh;
mod graph;
mod history;
mod imports;
mod intent;
mod manifest;
mod outline;
mod pack;
mod parallel;
mod passages;
mod paths;
mod postings;
mod question;
mod rank;
mod recent;
mod resolver;
mod search;
mod select;
mod syntax;
mod walk;
mod words;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use omh_core::globs::Globs;

use crate::{Error, Query, Retrieval, Retriever, Strategy};
use corpus::Corpus;
#[cfg(feature = "embeddings")]
pub use embeddings::Embeddings;
use fault::Fault;
use graph::Subject;
use question::Question;
use rank::Ranking;
use search::{Candidate, Search};

/// A [`Retriever`] that keeps an index on disk, and brings it up to date before each answer.
///
/// Any number of trees, threads and processes can share one store, and content that trees have in
/// common is indexed once. Between queries it holds nothing in memory but an embedding model.
#[derive(Debug)]
pub struct Index {
    store: PathBuf,
    global_ignore: bool,
    #[cfg(feature = "embeddings")]
    embedder: Option<embeddings::Embedder>,
}

impl Index {
    /// Keeps the index in this folder, which belongs outside the tree and may be deleted at any
    /// time. Nothing is read or written before the first query.
    pub fn new(store: impl Into<PathBuf>) -> Self {
        Self {
            store: store.into(),
            global_ignore: false,
            #[cfg(feature = "embeddings")]
            embedder: None,
        }
    }

    /// Also leaves out what the user's global gitignore lists, found as git finds it: through this
    /// process's `HOME` and `XDG_CONFIG_HOME`.
    #[must_use]
    pub fn with_global_ignore(self) -> Self {
        Self { global_ignore: true, ..self }
    }

    /// Blends a model's sense of meaning into ranked search. The model loads at first need.
    #[cfg(feature = "embeddings")]
    #[must_use]
    pub fn with_embeddings(self, source: Embeddings) -> Self {
        Self { embedder: Some(embeddings::Embedder::new(source)), ..self }
    }

    fn attempt(
        &self,
        tree: &Path,
        question: &Question,
        query: &Query,
        afresh: bool,
    ) -> Result<Retrieval, Fault> {
        let corpus =
            Corpus::open(&self.store, tree, walk::files(tree, self.global_ignore)?, afresh)?;
        let ranking = Ranking::new(&corpus, question)?;
        let (owned, wanted) = (Globs::new(&query.owns), pack::room_for(query.budget));
        let search = Search { corpus: &corpus, query, question, ranking, owned, wanted };
        let (strategy, candidates) = self.answer(&search)?;
        let items = pack::pack(&corpus, &select::shape(&search, candidates)?, query.budget);
        Ok(Retrieval::new(strategy, items))
    }

    /// Follows the question's own strategy, and searches when that finds nothing.
    fn answer(&self, search: &Search<'_>) -> Result<(Strategy, Vec<Candidate>), Fault> {
        let intent = &search.question.intent;
        let mut found = match intent.strategy {
            _ if search.query.selective => Vec::new(),
            Strategy::Symbol if search.ranking.named.is_empty() || !intent.topic.contains('/') => {
                search.definitions(&intent.topic)?
            }
            Strategy::Dependents => Subject::find(search)?.dependents(search)?,
            Strategy::Dependencies => Subject::find(search)?.dependencies(search),
            Strategy::Recent => recent::changes(search),
            _ => Vec::new(),
        };
        found.retain(|one| search.owns(one.file));
        Ok(match intent.strategy {
            _ if found.is_empty() => self.search(search)?,
            Strategy::Symbol => (Strategy::Symbol, search::lead(found, search.ranked())),
            strategy => (strategy, found),
        })
    }

    fn search(&self, search: &Search<'_>) -> Result<(Strategy, Vec<Candidate>), Fault> {
        #[cfg(feature = "embeddings")]
        if let Some(embedder) = &self.embedder {
            return Ok((Strategy::Semantic, embedder.blend(&self.store, search)?));
        }
        Ok((Strategy::Search, search.ranked()))
    }
}

impl Retriever for Index {
    fn retrieve(&self, query: &Query) -> Result<Retrieval, Error> {
        let tree = query.tree.read_dir().and_then(|_| query.tree.canonicalize());
        let tree = tree.map_err(|source| Error::Tree { path: query.tree.clone(), source })?;
        let question = Question::new(&query.text, &query.cited);
        let attempt = |afresh| {
            // tantivy trusts its files, and may panic on bytes that rotted unnoticed.
            let work = AssertUnwindSafe(|| self.attempt(&tree, &question, query, afresh));
            let result = catch_unwind(work).unwrap_or_else(|_| Err("reading it panicked".into()));
            result.map_err(|fault| match fault.downcast() {
                Ok(error) => *error,
                Err(source) => Error::Store { path: self.store.clone(), source },
            })
        };
        match attempt(false) {
            Err(Error::Store { source, .. }) => {
                tracing::info!(cause = %source, "rebuilding the search index");
                attempt(true)
            }
            result => result,
        }
    }
}

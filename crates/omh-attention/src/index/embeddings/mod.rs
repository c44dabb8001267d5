//! Search by meaning, with a sentence embedding model that runs on this machine.

mod hub;
mod model;
mod vectors;

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::fault::Fault;
use super::search::{self, Candidate, Search};
use super::words::{Form, Splitter};
use super::{declarations, paths};
use crate::Error;
use model::Model;
use vectors::Vectors;

/// A large tree is embedded over several queries, its likeliest files first.
const NEW_PER_QUERY: usize = 1000;
const BATCH: usize = 16;
/// How many files join the candidates on their meaning alone.
const NEAREST: usize = 10;
/// The share of the best score that a file would gain for a similarity of 1.
const FOR_MEANING: f32 = 1.0;
/// Texts that have nothing to do with each other come up to about this similarity.
const UNRELATED: f32 = 0.15;

/// Where a BERT sentence embedding model comes from.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Embeddings {
    /// Downloaded from the Hugging Face hub at first need.
    Hub {
        /// Such as [`Embeddings::DEFAULT_MODEL`].
        model: String,
        /// The folder that keeps downloaded models.
        cache: PathBuf,
        /// The environment to take `HF_ENDPOINT`, `HF_TOKEN`, `HF_HUB_OFFLINE` and `HTTPS_PROXY` from.
        env: Vec<(OsString, OsString)>,
    },
    /// A folder with `config.json`, `tokenizer.json` and `model.safetensors`.
    Folder(PathBuf),
}

impl Embeddings {
    /// A small model for English, of about 90 MB.
    pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

    fn name(&self) -> String {
        match self {
            Self::Hub { model, .. } => model.clone(),
            Self::Folder(folder) => folder.display().to_string(),
        }
    }
}

/// Leaves out the environment, which holds secrets.
impl fmt::Debug for Embeddings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Embeddings").field(&self.name()).finish()
    }
}

pub(super) struct Embedder {
    source: Embeddings,
    model: Mutex<Option<Model>>,
}

impl fmt::Debug for Embedder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(formatter)
    }
}

impl Embedder {
    pub(super) fn new(source: Embeddings) -> Self {
        Self { source, model: Mutex::new(None) }
    }

    /// The candidates of ranked search and the files nearest in meaning, ranked by both.
    pub(super) fn blend(&self, store: &Path, search: &Search<'_>) -> Result<Vec<Candidate>, Error> {
        let similarity = self.similarities(store, search);
        let similarity =
            similarity.map_err(|source| Error::Embeddings { model: self.source.name(), source })?;
        let nearness = |file: usize| {
            (similarity[file] - UNRELATED).max(0.0)
                * search.ranking.prior(search.corpus, search.question, file)
        };
        let mut candidates = search.ranked();
        let best = candidates.first().map_or(1.0, |best| best.score);
        let mut nearest: Vec<_> = (0..similarity.len())
            .filter(|&file| search.owns(file))
            .map(|file| (file, nearness(file)))
            .collect();
        nearest.sort_by(|one, other| other.1.total_cmp(&one.1));
        for (file, _) in nearest.into_iter().take(NEAREST).filter(|one| one.1 > 0.0) {
            if !candidates.iter().any(|one| one.file == file) {
                candidates
                    .push(Candidate { reason: "close in meaning".into(), ..search.read(file) });
            }
        }
        for candidate in &mut candidates {
            candidate.score += FOR_MEANING * best * nearness(candidate.file);
        }
        search::sort(&mut candidates);
        Ok(candidates)
    }

    /// The cosine of each file with the question, or 0 for one that has no vector yet.
    fn similarities(&self, store: &Path, search: &Search<'_>) -> Result<Vec<f32>, Fault> {
        let mut slot = self.model.lock().unwrap_or_else(PoisonError::into_inner);
        let model = match (&mut *slot, &self.source) {
            (Some(model), _) => model,
            (slot, Embeddings::Folder(folder)) => slot.insert(Model::load(folder)?),
            (slot, Embeddings::Hub { model, cache, env }) => {
                slot.insert(Model::load(&hub::fetch(model, cache, env)?)?)
            }
        };
        let corpus = search.corpus;
        let key = |file: &super::walk::File| {
            xxh3_64_with_seed(title(&file.path).as_bytes(), file.key.unwrap_or_default())
        };
        let keys: Vec<_> = corpus.files.iter().map(key).collect();
        let mut vectors = Vectors::open(store, model, &keys)?;
        let missing = (0..keys.len()).filter(|&file| vectors.get(keys[file]).is_none());
        let promise = |file| {
            (1.0 + search.ranking.scores[file])
                * search.ranking.prior(corpus, search.question, file)
        };
        let mut missing: Vec<_> = missing.map(|file| (file, promise(file))).collect();
        missing.sort_by(|one, other| other.1.total_cmp(&one.1));
        missing.truncate(NEW_PER_QUERY);
        for batch in missing.chunks(BATCH) {
            let texts =
                batch.iter().map(|&(file, _)| summary(corpus.path(file), &corpus.text(file)));
            let keys = batch.iter().map(|&(file, _)| keys[file]);
            vectors.add(keys.zip(model.embed(texts.collect())?))?;
        }
        let asked = model.embed(vec![search.question.intent.topic.clone()])?.concat();
        let cosine = |vector: &[f32]| vector.iter().zip(&asked).map(|(a, b)| a * b).sum();
        Ok(keys.iter().map(|&key| vectors.get(key).map_or(0.0, cosine)).collect())
    }
}

/// The file's name and its folder's.
fn title(path: &str) -> &str {
    let module = paths::module(path);
    module.rmatch_indices('/').nth(1).map_or(module, |(at, _)| &module[at + 1..])
}

/// What the file is about, in as many words as the model reads: its title, its first sentences,
/// and the names that it declares.
fn summary(path: &str, text: &str) -> String {
    let is_prose = |line: &&str| {
        let lower = line.to_ascii_lowercase();
        line.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic)).count() >= 3
            && !["licen", "copyright", "import ", "warrant"].iter().any(|word| lower.contains(word))
    };
    let sentences = text.lines().take(200).filter(is_prose).take(4);
    let mut words: Vec<String> = Vec::new();
    let mut splitter = Splitter::default();
    for piece in
        [title(path)].into_iter().chain(sentences).chain(declarations::guess(path, text)).take(100)
    {
        splitter.each(piece, |word, form| {
            if form == Form::Word
                && words.len() < model::MOST_TOKENS
                && !words.iter().any(|one| one == word)
            {
                words.push(word.to_owned());
            }
        });
    }
    words.join(" ")
}

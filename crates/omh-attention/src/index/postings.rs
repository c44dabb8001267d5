//! The inverted index, which holds each distinct content once and knows nothing of paths.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use tantivy::indexer::LogMergePolicy;
use tantivy::postings::Postings as _;
use tantivy::schema::{self, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::WhitespaceTokenizer;
use tantivy::{DocSet, IndexWriter, SegmentReader, TERMINATED, TantivyDocument, Term};
use xxhash_rust::xxh3::xxh3_64;

use super::words::{Form, Splitter};
use super::{Fault, declarations, imports, parallel, walk};

const WRITER_MEMORY: usize = 40_000_000;

/// The searchable parts of a file.
#[derive(Debug, Clone, Copy)]
pub(super) enum Field {
    /// Every term.
    Text,
    /// The terms of the names that it declares.
    Declared,
    /// The terms of the modules that it imports.
    Imported,
}

const FIELDS: [&str; 3] = ["text", "declared", "imported"];
const KEY: &str = "key";
const LENGTH: &str = "length";

/// One content, ready to be indexed.
pub(super) struct Document {
    pub(super) key: u64,
    fields: [String; 3],
    length: u64,
}

impl Document {
    pub(super) fn new(key: u64, path: &str, text: &str) -> Self {
        let mut splitter = Splitter::default();
        let mut split = |pieces: &mut dyn Iterator<Item = &str>| {
            let (mut terms, mut words) = (String::new(), 0);
            for piece in pieces {
                splitter.each(piece, |term, form| {
                    terms.extend([term, " "]);
                    words += u64::from(form == Form::Word);
                });
            }
            (terms, words)
        };
        let (all, length) = split(&mut [text].into_iter());
        let (declared, _) = split(&mut declarations::guess(path, text));
        let imports = imports::of(path, text);
        let (imported, _) = split(&mut imports.iter().map(|import| import.module.as_str()));
        Self { key, fields: [all, declared, imported], length }
    }

    pub(super) fn bytes(&self) -> usize {
        self.fields[0].len()
    }
}

/// Where a content is in the index.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// Counts through all segments.
    pub(super) number: u32,
    /// In words.
    pub(super) length: u32,
}

/// The index as it was when opened. Later writes, and even its deletion, do not disturb it.
pub(super) struct Postings {
    index: tantivy::Index,
    folder: PathBuf,
    segments: Vec<SegmentReader>,
    pub(super) entries: FxHashMap<u64, Entry>,
}

impl Postings {
    /// Fails when the files are damaged.
    pub(super) fn open(folder: &Path) -> Result<Self, Fault> {
        fs::create_dir_all(folder)?;
        let directory = tantivy::directory::MmapDirectory::open(folder)?;
        let index = tantivy::Index::open_or_create(directory, schema())?;
        index.tokenizers().register("terms", WhitespaceTokenizer::default());
        // Checksums are slow to verify, so that is done only when someone else touched the files.
        let (seal, state) = seal(folder)?;
        if fs::read(&seal).ok().is_none_or(|sealed| sealed != state) {
            if !index.validate_checksum()?.is_empty() {
                return Err("a checksum of the index is wrong".into());
            }
            fs::write(seal, state)?;
        }
        let segments = index.searchable_segments()?;
        let segments = segments.iter().map(SegmentReader::open).collect::<Result<Vec<_>, _>>()?;
        let mut entries = FxHashMap::default();
        entries.reserve(segments.iter().map(|segment| segment.max_doc() as usize).sum());
        let mut number = 0;
        for segment in &segments {
            let column = |name| segment.fast_fields().u64(name).map(|c| c.first_or_default_col(0));
            let (keys, lengths) = (column(KEY)?, column(LENGTH)?);
            for doc in 0..segment.max_doc() {
                entries.insert(
                    keys.get_val(doc),
                    Entry { number, length: lengths.get_val(doc) as u32 },
                );
                number += 1;
            }
        }
        Ok(Self { index, folder: folder.into(), segments, entries })
    }

    /// One more than the highest [`Entry::number`].
    pub(super) fn len(&self) -> usize {
        self.segments.iter().map(|segment| segment.max_doc() as usize).sum()
    }

    /// Gives the number of each content that has the term, and how often it has it.
    pub(super) fn each(
        &self,
        field: Field,
        term: &str,
        mut found: impl FnMut(usize, u32),
    ) -> Result<(), Fault> {
        let field = schema::Field::from_field_id(field as u32);
        let term = Term::from_field_text(field, term);
        let mut first = 0;
        for segment in &self.segments {
            let inverted = segment.inverted_index(field)?;
            if let Some(mut docs) = inverted.read_postings(&term, IndexRecordOption::WithFreqs)? {
                while docs.doc() != TERMINATED {
                    found((first + docs.doc()) as usize, docs.term_freq());
                    docs.advance();
                }
            }
            first += segment.max_doc();
        }
        Ok(())
    }

    pub(super) fn writer(&self, documents: usize) -> Result<Writer, Fault> {
        let threads = if documents < 200 { 1 } else { parallel::threads() };
        let writer = self.index.writer_with_num_threads(threads, threads * WRITER_MEMORY)?;
        // Small edits merge with one another, and never make a query wait for a large segment.
        let mut policy = LogMergePolicy::default();
        policy.set_min_layer_size(8);
        policy.set_max_docs_before_merge(200);
        writer.set_merge_policy(Box::new(policy));
        Ok(Writer { writer, folder: self.folder.clone(), waiting: 0 })
    }
}

pub(super) struct Writer {
    writer: IndexWriter,
    folder: PathBuf,
    /// Bytes added since the last commit.
    waiting: usize,
}

impl Writer {
    pub(super) fn add(&mut self, document: &Document) -> Result<(), Fault> {
        let mut fields = (0..).map(schema::Field::from_field_id);
        let mut stored = TantivyDocument::default();
        for (text, field) in document.fields.iter().zip(&mut fields) {
            stored.add_text(field, text);
        }
        for (number, field) in [document.key, document.length].into_iter().zip(fields) {
            stored.add_u64(field, number);
        }
        self.writer.add_document(stored)?;
        // The writer's queue counts documents, not bytes: only a commit bounds its memory.
        self.waiting += document.bytes();
        if self.waiting > 2 * WRITER_MEMORY {
            self.writer.commit()?;
            self.waiting = 0;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Postings, Fault> {
        self.writer.commit()?;
        self.writer.wait_merging_threads()?;
        let (seal, state) = seal(&self.folder)?;
        fs::write(seal, state)?;
        Postings::open(&self.folder)
    }
}

fn schema() -> Schema {
    let mut schema = Schema::builder();
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("terms")
        .set_fieldnorms(false)
        .set_index_option(IndexRecordOption::WithFreqs);
    for name in FIELDS {
        schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing.clone()));
    }
    for name in [KEY, LENGTH] {
        schema.add_u64_field(name, schema::FAST);
    }
    schema.build()
}

/// Where the state of the files is kept after each write, and their state now.
fn seal(folder: &Path) -> Result<(PathBuf, [u8; 8]), Fault> {
    let mut state = 0;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if !name.as_encoded_bytes().starts_with(b".") {
            state ^= xxh3_64(name.as_encoded_bytes()).wrapping_mul(walk::stamp(&entry.metadata()?));
        }
    }
    Ok((folder.with_extension("seal"), state.to_le_bytes()))
}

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

use super::document::{Document, Field};
use super::fault::Fault;
use super::fresh::Fresh;
use super::parallel;

const WRITER_MEMORY: usize = 40_000_000;
const FIELDS: [&str; 3] = ["text", "declared", "imported"];
const KEY: &str = "key";
const LENGTH: &str = "length";

/// Where a content is in the index.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// Counts through all segments, and then the fresh contents.
    pub(super) number: u32,
    /// In words.
    pub(super) length: u32,
}

/// The index as it was when opened. Later writes, and even its deletion, do not disturb it.
pub(super) struct Postings {
    index: tantivy::Index,
    folder: PathBuf,
    segments: Vec<SegmentReader>,
    fresh: Fresh,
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
        let (stamp, state) = stamp(folder)?;
        if fs::read(&stamp).ok().is_none_or(|saved| saved != state) {
            if !index.validate_checksum()?.is_empty() {
                return Err("a checksum of the index is wrong".into());
            }
            fs::write(stamp, state)?;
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
        let fresh = Fresh::open(folder, |key| !entries.contains_key(&key));
        Ok(Self { index, folder: folder.into(), segments, fresh, entries }.with_fresh_entries())
    }

    fn with_fresh_entries(mut self) -> Self {
        for (number, document) in (self.indexed()..).zip(&self.fresh.documents) {
            self.entries.insert(document.key, Entry { number, length: document.length as u32 });
        }
        self
    }

    fn indexed(&self) -> u32 {
        self.segments.iter().map(SegmentReader::max_doc).sum()
    }

    /// One more than the highest [`Entry::number`].
    pub(super) fn len(&self) -> usize {
        self.indexed() as usize + self.fresh.documents.len()
    }

    /// Gives the number of each content that has the term, and how often it has it.
    pub(super) fn each(
        &self,
        field: Field,
        term: &str,
        mut found: impl FnMut(usize, u32),
    ) -> Result<(), Fault> {
        let (indexed, fresh) = (self.indexed() as usize, self.fresh.holders(field, term));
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
        fresh.for_each(|(position, count)| found(indexed + position, count));
        Ok(())
    }

    /// Starts adding about so many contents.
    pub(super) fn extend(self, expected: usize) -> Additions {
        Additions { postings: self, expected, few: Vec::new(), writer: None }
    }

    fn writer(&self, expected: usize) -> Result<Writer, Fault> {
        let threads = if expected < 200 { 1 } else { parallel::threads() };
        let writer = self.index.writer_with_num_threads(threads, threads * WRITER_MEMORY)?;
        // Small edits merge with one another, and never make a query wait for a large segment.
        let mut policy = LogMergePolicy::default();
        policy.set_min_layer_size(8);
        policy.set_max_docs_before_merge(200);
        writer.set_merge_policy(Box::new(policy));
        Ok(Writer { writer, waiting: 0 })
    }
}

/// New contents, which join the fresh ones if there is room, and else go with them into the index.
pub(super) struct Additions {
    pub(super) postings: Postings,
    expected: usize,
    few: Vec<Document>,
    writer: Option<Writer>,
}

impl Additions {
    pub(super) fn add(&mut self, document: Document) -> Result<(), Fault> {
        if let Some(writer) = &mut self.writer {
            return writer.add(&document);
        }
        self.few.push(document);
        if !self.postings.fresh.has_room_for(&self.few) {
            let writer = self.writer.insert(self.postings.writer(self.expected)?);
            self.postings
                .fresh
                .documents
                .iter()
                .chain(&self.few)
                .try_for_each(|it| writer.add(it))?;
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Postings, Fault> {
        let Self { mut postings, few, writer, .. } = self;
        let Some(Writer { mut writer, .. }) = writer else {
            postings.fresh.add(few)?;
            return Ok(postings.with_fresh_entries());
        };
        writer.commit()?;
        writer.wait_merging_threads()?;
        let (stamp, state) = stamp(&postings.folder)?;
        fs::write(stamp, state)?;
        postings.fresh.clear()?;
        Postings::open(&postings.folder)
    }
}

struct Writer {
    writer: IndexWriter,
    /// Bytes added since the last commit.
    waiting: usize,
}

impl Writer {
    fn add(&mut self, document: &Document) -> Result<(), Fault> {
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
fn stamp(folder: &Path) -> Result<(PathBuf, [u8; 8]), Fault> {
    let mut state = 0;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if !name.as_encoded_bytes().starts_with(b".") {
            state ^=
                xxh3_64(name.as_encoded_bytes()).wrapping_mul(omh_store::stamp(&entry.metadata()?));
        }
    }
    Ok((folder.with_extension("stamp"), state.to_le_bytes()))
}

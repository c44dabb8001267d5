//! The few newest contents, in a file beside the index: adding to the index costs a dozen flushes.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::document::{Document, Field};
use super::fault::Fault;

/// Past this many bytes they move into the index, since every query reads them all.
const ROOM: usize = 128 << 10;

/// A line of the file is a content after its checksum, so that a torn one is simply read again.
pub(super) struct Fresh {
    file: PathBuf,
    pub(super) documents: Vec<Document>,
    bytes: usize,
    /// For each field's term, a position in `documents` for each time that it occurs.
    occurrences: FxHashMap<u64, Vec<u32>>,
}

impl Fresh {
    /// Reads the contents that are `wanted`.
    pub(super) fn open(folder: &Path, wanted: impl Fn(u64) -> bool) -> Self {
        let file = folder.join(".fresh");
        let bytes = fs::read(&file).unwrap_or_default();
        let (documents, occurrences) = Default::default();
        let mut fresh = Self { file, documents, bytes: bytes.len(), occurrences };
        let found = bytes.split(|byte| *byte == b'\n').filter_map(parse);
        found.filter(|it| wanted(it.key)).for_each(|it| fresh.hold(it));
        fresh
    }

    pub(super) fn has_room_for(&self, documents: &[Document]) -> bool {
        self.bytes + documents.iter().map(|it| it.bytes() + 64).sum::<usize>() <= ROOM
    }

    pub(super) fn add(&mut self, documents: Vec<Document>) -> Result<(), Fault> {
        let lines: String = documents.iter().map(line).collect();
        let mut file = fs::File::options().append(true).create(true).open(&self.file)?;
        file.write_all(lines.as_bytes())?;
        self.bytes += lines.len();
        documents.into_iter().for_each(|it| self.hold(it));
        Ok(())
    }

    /// Forgets them all, once the index has them.
    pub(super) fn clear(self) -> Result<(), Fault> {
        Ok(fs::write(self.file, "")?)
    }

    /// The position of each content that has the term, and how often it has it.
    pub(super) fn holders(&self, field: Field, term: &str) -> impl Iterator<Item = (usize, u32)> {
        let occurrences = self.occurrences.get(&name(field as usize, term));
        let runs = occurrences.into_iter().flat_map(|all| all.chunk_by(PartialEq::eq));
        runs.map(|run| (run[0] as usize, run.len() as u32))
    }

    fn hold(&mut self, document: Document) {
        let position = self.documents.len() as u32;
        for (field, terms) in document.fields.iter().enumerate() {
            for term in terms.split_ascii_whitespace() {
                self.occurrences.entry(name(field, term)).or_default().push(position);
            }
        }
        self.documents.push(document);
    }
}

fn name(field: usize, term: &str) -> u64 {
    xxh3_64_with_seed(term.as_bytes(), field as u64)
}

/// It begins with the line break, which ends whatever a crash left before it.
fn line(Document { key, length, fields }: &Document) -> String {
    let body = format!("{key}\t{length}\t{}", fields.join("\t"));
    format!("\n{}\t{body}", xxh3_64(body.as_bytes()))
}

fn parse(line: &[u8]) -> Option<Document> {
    let (sum, body) = str::from_utf8(line).ok()?.split_once('\t')?;
    let [key, length, text, declared, imported] = *body.split('\t').collect::<Vec<_>>() else {
        return None;
    };
    let fields = [text, declared, imported].map(String::from);
    let document = Document { key: key.parse().ok()?, length: length.parse().ok()?, fields };
    (sum.parse() == Ok(xxh3_64(body.as_bytes()))).then_some(document)
}

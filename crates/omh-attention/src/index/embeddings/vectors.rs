//! The vectors of one model, kept by content in a file that grows at its end.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::model::Model;

/// The file is cut down to one tree's vectors when it holds this many more than twice those.
const SPARE: usize = 2000;

/// Other processes wait while this is open. A record is a key, a vector and their checksum.
pub(super) struct Vectors {
    file: File,
    known: FxHashMap<u64, Vec<f32>>,
}

impl Vectors {
    pub(super) fn open(store: &Path, model: &Model, wanted: &[u64]) -> io::Result<Self> {
        fs::create_dir_all(store)?;
        let path = store.join(format!("vectors-v1-{:016x}", model.fingerprint));
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        file.lock()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let records = bytes.chunks(16 + 4 * model.dimensions);
        let count = records.len();
        let mut vectors = Self { file, known: records.filter_map(decode).collect() };
        if vectors.known.len() < count || count > 2 * wanted.len() + SPARE {
            let mut old = std::mem::take(&mut vectors.known);
            vectors.file.set_len(0)?;
            vectors.add(wanted.iter().filter_map(|key| old.remove_entry(key)))?;
        }
        Ok(vectors)
    }

    pub(super) fn get(&self, key: u64) -> Option<&[f32]> {
        self.known.get(&key).map(Vec::as_slice)
    }

    pub(super) fn add(&mut self, vectors: impl Iterator<Item = (u64, Vec<f32>)>) -> io::Result<()> {
        for (key, vector) in vectors {
            let mut record = key.to_le_bytes().to_vec();
            record.extend(vector.iter().flat_map(|number| number.to_le_bytes()));
            record.extend(xxh3_64(&record).to_le_bytes());
            if self.known.insert(key, vector).is_none() {
                self.file.write_all(&record)?;
            }
        }
        Ok(())
    }
}

fn decode(record: &[u8]) -> Option<(u64, Vec<f32>)> {
    let (body, sum) = record.split_last_chunk()?;
    let (key, vector) =
        body.split_first_chunk().filter(|_| xxh3_64(body) == u64::from_le_bytes(*sum))?;
    Some((
        u64::from_le_bytes(*key),
        vector.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
    ))
}

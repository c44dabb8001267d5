//! An `.omh` on the disk, as a version of the state.

use std::fs;
use std::path::{Path, PathBuf};

use omh_core::{Fault, Sha};
use omh_git::{Files, Repository};
use omh_project::layout::{FOLDER, Kind, MANIFEST, QUEUE, is_required};
use omh_store::{Writer, first_link};

use crate::error::at;

/// No reader of omh's takes a larger file.
const LARGEST: u64 = 32 << 20;

pub(super) struct Folder<'a> {
    repo: &'a Repository,
    top: &'a Path,
    /// The files that are there. A record that `base` has is taken as it is there, and not read.
    pub(super) found: Files,
}

impl<'a> Folder<'a> {
    pub(super) async fn read(
        repo: &'a Repository,
        top: &'a Path,
        base: &Files,
    ) -> Result<Self, Fault> {
        let mut found = Files::new();
        // Pages first: a record is written before the tick that it explains.
        for wants_records in [false, true] {
            for path in list(top, wants_records) {
                let known = base.get(&path).filter(|_| wants_records).cloned();
                let object = match known {
                    Some(object) => object,
                    None => match bytes(&top.join(&path)) {
                        Some(bytes) => repo.write(&bytes).await?,
                        None => continue,
                    },
                };
                found.insert(path, object);
            }
        }
        Ok(Self { repo, top, found })
    }

    /// `base`, as a person or omh has changed it here.
    pub(super) fn edited(&self, base: &Files) -> Files {
        // Without these, the folder was cleaned or switched, and nothing was removed on purpose.
        let is_whole = [QUEUE, MANIFEST].iter().all(|it| self.found.contains_key(*it));
        let lost = base.iter().filter(|(path, _)| !is_whole || is_required(path));
        lost.chain(&self.found).map(|(path, object)| (path.clone(), object.clone())).collect()
    }

    /// What must be written or removed to make it `wanted`, records first.
    pub(super) fn differences(&self, wanted: &Files) -> Vec<(String, Option<Sha>)> {
        let new = wanted.iter().filter(|(path, object)| self.found.get(*path) != Some(object));
        let gone = self.found.keys().filter(|it| !wanted.contains_key(*it));
        let new = new.map(|(path, object)| (path.clone(), Some(object.clone())));
        let mut all: Vec<_> = new.chain(gone.map(|path| (path.clone(), None))).collect();
        // The queue and the manifest come last, since they show that the rest is there.
        all.sort_by_key(|(path, _)| {
            ([QUEUE, MANIFEST].contains(&&**path), Kind::of(path) != Kind::Record)
        });
        all
    }

    /// Writes or removes one file. False if somebody has changed it since it was read.
    pub(super) async fn put(&self, path: &str, object: Option<&Sha>) -> Result<bool, Fault> {
        let file = self.top.join(path);
        // `omh validate` names a link, and what lies behind it is not omh's to write.
        if first_link(self.top, path).is_some() || file.exists() && bytes(&file).is_none() {
            return Ok(true);
        }
        let text = self.repo.read(&Vec::from_iter(object.cloned())).await?.pop();
        let now = bytes(&file).map(|it| self.repo.name_of(&it)).transpose()?;
        if now.as_ref() != self.found.get(path) {
            return Ok(now.as_ref() == object || Kind::of(path) == Kind::Record);
        }
        match text {
            Some(text) => Writer::quick().write(&file, text),
            None => fs::remove_file(&file),
        }
        .map_err(at(&file))?;
        Ok(true)
    }
}

/// The plain files in `top`'s `.omh` that are versioned: the records, or the others.
fn list(top: &Path, wants_records: bool) -> Vec<String> {
    let (mut files, mut folders) = (Vec::new(), vec![String::from(FOLDER)]);
    folders.retain(|it| !top.join(it).is_symlink());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(top.join(&folder)).into_iter().flatten().flatten() {
            let (Ok(name), Ok(sort)) = (entry.file_name().into_string(), entry.file_type()) else {
                continue;
            };
            let path = format!("{folder}/{name}");
            if sort.is_dir() && name != ".git" {
                let holds_records = Kind::of(&format!("{path}/any")) == Kind::Record;
                folders.extend((wants_records || !holds_records).then_some(path));
            } else if sort.is_file() && name != ".git" {
                let kind = Kind::of(&path);
                let is_wanted = kind != Kind::Transient && (kind == Kind::Record) == wants_records;
                files.extend(is_wanted.then_some(path));
            }
        }
    }
    files
}

pub(super) fn bytes(file: &PathBuf) -> Option<Vec<u8>> {
    let facts = file.symlink_metadata().ok()?;
    (facts.is_file() && facts.len() <= LARGEST).then(|| fs::read(file).ok())?
}

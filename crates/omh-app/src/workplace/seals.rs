//! Telling that a role has changed what it must not, where nothing confines it.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use omh_engine::Place;
use omh_process::{Confinement, Launcher};

use super::Workplace;
use super::slots::Kind;
use crate::disk::{digest, files_under};

impl Workplace {
    /// A digest of each thing that the role in `place` must leave alone, by its name.
    pub(super) fn seal_all_but(&self, place: &Place) -> BTreeMap<String, String> {
        let mut seals = BTreeMap::new();
        if self.launcher.confinement() != Confinement::None {
            return seals;
        }
        // Other jobs run checks meanwhile.
        let is_alone = self.is_alone();
        for kind in [Kind::Work, Kind::Read, Kind::Review]
            .into_iter()
            .chain(is_alone.then_some(Kind::Check))
        {
            let dir = self.slot_dir(kind);
            if kind != Kind::Work || !place.dir.starts_with(&dir) {
                // Reading a tree with git refreshes its index, and a role needs its scratch folder.
                let own = [dir.join("tree/.git"), place.scratch.clone()];
                seals.insert(format!("the {} slot", kind.name()), seal(&dir, &own));
            }
        }
        if is_alone {
            seals
                .insert("the checks' cached results".into(), seal(&self.store.join("checks"), &[]));
        }
        seals
    }
}

/// A digest that changes whenever a file under `dir` does. A change time cannot be set back.
fn seal(dir: &Path, except: &[PathBuf]) -> String {
    let files =
        files_under(dir).into_iter().filter(|file| !except.iter().any(|it| file.starts_with(it)));
    let states = files.map(|file| {
        let state = file.symlink_metadata().ok().map(|it| (it.len(), it.ctime(), it.ctime_nsec()));
        format!("{file:?}{state:?}")
    });
    digest(states.collect::<String>().as_bytes())
}

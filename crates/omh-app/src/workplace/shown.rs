//! What slots are known to hold, so that they are not reset or prepared for nothing.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use omh_core::Sha;
use omh_engine::Place;
use omh_process::Confinement;

use super::Workplace;
use super::slots::Kind;

/// By job and slot. An entry is taken out before anyone may write there.
pub(super) type AllShown = Arc<Mutex<BTreeMap<(usize, Kind), Shown>>>;

/// What a slot was last made to show.
pub(super) struct Shown {
    files: Sha,
    base: Option<Sha>,
    /// The slot as a place, if it has been prepared since.
    pub(super) prepared: Option<Place>,
}

impl Shown {
    pub(super) fn new(files: &Sha, base: Option<&Sha>) -> Self {
        Self { files: files.clone(), base: base.cloned(), prepared: None }
    }

    pub(super) fn is(&self, files: &Sha, base: Option<&Sha>) -> bool {
        self.files == *files && self.base.as_ref() == base
    }
}

impl Workplace {
    /// Whether no role or check can change another's slot. Landlock lets them change a file's mode.
    pub(super) fn keeps_slots_apart(&self) -> bool {
        matches!(self.launcher.confinement(), Confinement::Bubblewrap | Confinement::Seatbelt)
    }

    /// What the slot still shows, if that is certain.
    pub(super) fn take_shown(&self, kind: Kind) -> Option<Shown> {
        let last = self.shown.lock().ok()?.remove(&(self.job, kind));
        last.filter(|_| self.keeps_slots_apart() && self.slot_dir(kind).join("tree").is_dir())
    }

    pub(super) fn note_shown(&self, kind: Kind, shown: Shown) {
        if let Ok(mut all) = self.shown.lock() {
            all.insert((self.job, kind), shown);
        }
    }
}

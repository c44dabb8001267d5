//! What slots are known to hold, or are being made to hold, so that no step waits for nothing.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use omh_core::Sha;
use omh_engine::Place;
use omh_process::{Confinement, Launcher};
use tokio::task::JoinSet;

use super::Workplace;
use super::slots::Kind;

/// After this long a slot is reset in full, since it also holds copies of a person's files.
const LIFE: Duration = Duration::from_secs(30 * 60);

/// By job and slot. An entry is taken out before anyone may write there.
pub(super) type AllShown = Arc<Mutex<BTreeMap<(usize, Kind), Showing>>>;

/// One task, which ends when this is dropped.
pub(super) type Showing = JoinSet<Option<Shown>>;

/// What a slot was last made to show.
pub(super) struct Shown {
    files: Sha,
    base: Option<Sha>,
    since: Instant,
    /// The slot as a place to run things, if it has been prepared.
    pub(super) prepared: Option<Place>,
}

impl Shown {
    pub(super) fn new(files: &Sha, base: Option<&Sha>, prepared: Option<Place>) -> Self {
        Self { files: files.clone(), base: base.cloned(), since: Instant::now(), prepared }
    }

    pub(super) fn is(&self, files: &Sha, base: Option<&Sha>) -> bool {
        self.files == *files && self.base.as_ref() == base
    }
}

impl Workplace {
    /// Waits for work on the slot to end, and gives what it then shows, if that is certain.
    pub(super) async fn take_shown(&self, kind: Kind) -> Option<Shown> {
        self.still_shown(kind, self.take_showing(kind)).await
    }

    pub(super) fn note_shown(&self, kind: Kind, shown: Shown) {
        self.note_showing(kind, async { Some(shown) });
    }

    /// Has `show` bring the slot on from what it shows, while the caller does something else.
    /// Whatever fails there is tried again by whoever needs the slot, and reported then.
    pub(super) fn show_ahead<F>(
        &self,
        kind: Kind,
        show: impl FnOnce(Self, Option<Shown>) -> F + Send + 'static,
    ) where
        F: Future<Output = Option<Shown>> + Send,
    {
        // The task must not keep itself alive.
        let place = Self { shown: Arc::default(), ..self.clone() };
        let before = self.take_showing(kind);
        self.note_showing(kind, async move {
            let last = place.still_shown(kind, before).await;
            show(place, last).await
        });
    }

    fn take_showing(&self, kind: Kind) -> Option<Showing> {
        self.shown.lock().ok()?.remove(&(self.job, kind))
    }

    async fn still_shown(&self, kind: Kind, showing: Option<Showing>) -> Option<Shown> {
        let shown = showing?.join_next().await?.ok()??;
        (shown.since.elapsed() < LIFE && self.slot_dir(kind).join("tree").is_dir()).then_some(shown)
    }

    /// Only where no role or check can change another's slot. Landlock lets them change modes.
    fn note_showing(&self, kind: Kind, task: impl Future<Output = Option<Shown>> + Send + 'static) {
        if matches!(self.launcher.confinement(), Confinement::Bubblewrap | Confinement::Seatbelt)
            && let Ok(mut all) = self.shown.lock()
        {
            all.insert((self.job, kind), JoinSet::from_iter([task]));
        }
    }
}

//! The workers that jobs avoid for a while, since they have failed where others may not.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::job::Kind;

#[derive(Default)]
pub(crate) struct Unfit {
    /// All the workers that are there.
    pub(crate) present: Vec<String>,
    until: BTreeMap<(Kind, String), Instant>,
}

impl Unfit {
    /// Has jobs of `kind` avoid `worker`, and says whether another is there to take them.
    pub(crate) fn add(&mut self, kind: Kind, worker: &str, length: Duration) -> bool {
        self.until.insert((kind, worker.into()), Instant::now() + length);
        !self.avoided(kind).is_empty()
    }

    /// Nobody, where nobody else would be left.
    pub(crate) fn avoided(&self, kind: Kind) -> Vec<String> {
        let current = self.until.iter().filter(|it| it.0.0 == kind && *it.1 > Instant::now());
        let names: Vec<_> = current.map(|it| it.0.1.clone()).collect();
        if self.present.iter().all(|it| names.contains(it)) { Vec::new() } else { names }
    }
}

//! A project's folder, and the ways to read it.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use omh_core::{Id, Manifest, Record};
use omh_store::{Cache, Log, Root, normalized};

use crate::layout::{FOLDER, LOGS, MANIFEST, MIGRATED, QUEUE};
use crate::ledger::LastLedger;
use crate::log::file::RECORDS;
use crate::log::{self, History, Rounds};
use crate::queue::Queue;
use crate::setup::pages::EMPTY_QUEUE;
use crate::text::{digest, refuse_conflicts};
use crate::{Error, Ledger, Migrated, RoundLine, settings};

/// A file's text, and what it was last parsed as.
type LastParsed<T> = Arc<Mutex<Option<(String, T)>>>;

/// The `.omh/` folder of one project. Clones share what they have read of the records.
#[derive(Clone)]
pub struct Project {
    pub(crate) root: Root,
    cache: Option<PathBuf>,
    branch: Option<String>,
    pub(crate) history: Arc<Log<Record, History>>,
    rounds: Arc<Log<Record, Rounds>>,
    queue: LastParsed<Arc<Queue>>,
    manifest: LastParsed<Manifest>,
    ledger: LastLedger,
}

impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Project").field("dir", &self.dir()).finish_non_exhaustive()
    }
}

impl Project {
    /// The project whose `.omh/` is, or will be, in `dir`. Nothing is read yet.
    pub fn at(dir: PathBuf) -> Self {
        let history = Arc::new(Log::new(RECORDS, Cache::default()));
        let rounds = Arc::new(Log::new(RECORDS, Cache::default()));
        let (cache, branch, queue, manifest, ledger) = Default::default();
        Self { root: Root::at(dir), cache, branch, history, rounds, queue, manifest, ledger }
    }

    /// Keeps the folded records and the write lock in `dir`, which lies outside the repository.
    /// Losing that folder loses nothing.
    #[must_use]
    pub fn with_cache(mut self, dir: impl Into<PathBuf>) -> Self {
        self.cache = Some(dir.into());
        self.history = Arc::new(Log::new(RECORDS, self.cache("fold")));
        self.rounds = Arc::new(Log::new(RECORDS, self.cache("rounds")));
        self
    }

    /// The same project, whose ledger has the goal of `branch`. By default it has that of the
    /// branch that was last worked on.
    #[must_use]
    pub fn on_branch(&self, branch: &str) -> Self {
        Self { branch: Some(branch.into()), ledger: LastLedger::default(), ..self.clone() }
    }

    /// Reads these `pages`, by their paths from the top, in place of the files. It is for reading
    /// what is newer than the folder without changing that.
    #[must_use]
    pub fn with_pages(mut self, pages: BTreeMap<String, Vec<u8>>) -> Self {
        self.root.newer = Arc::new(pages);
        self
    }

    /// The folder that holds `.omh/`.
    pub fn dir(&self) -> &Path {
        &self.root.dir
    }

    /// Whether `.omh/` holds a manifest, be it a broken one.
    pub fn is_set_up(&self) -> bool {
        self.root.holds(MANIFEST)
    }

    /// Whether `.omh/` holds the manifest and the queue, as it does unless it was cleaned away.
    pub fn is_whole(&self) -> bool {
        self.is_set_up() && self.root.holds(QUEUE)
    }

    /// The settings in the manifest.
    pub fn manifest(&self) -> Result<Manifest, Error> {
        parsed(&self.manifest, self.require_manifest()?, settings::from_manifest)
    }

    /// Changes settings, and says whether any differ. Only the top-level keys that differ are
    /// rewritten; comments and the rest of the file stay.
    pub fn update_settings(&self, change: impl FnOnce(&mut Manifest)) -> Result<bool, Error> {
        let _lock = self.lock_for_change()?;
        let text = self.require_manifest()?;
        let old = settings::from_manifest(&text)?;
        let mut new = old.clone();
        change(&mut new);
        if new != old {
            self.root.write(MANIFEST, settings::rewrite(&text, &old, &new)?)?;
        }
        Ok(new != old)
    }

    /// The project's own version of the prompt `name`, from `.omh/prompts/NAME.md`.
    pub fn prompt(&self, name: &str) -> Result<Option<String>, Error> {
        self.page(&inside(&format!("prompts/{name}.md"))?)
    }

    /// Where the project stands now. Each call reads the queue, and the records that are new.
    pub fn ledger(&self) -> Result<Ledger, Error> {
        self.shared_ledger().map(|it| Ledger::clone(&it))
    }

    /// The same without a copy, for a caller that asks again and again.
    #[doc(hidden)]
    pub fn shared_ledger(&self) -> Result<Arc<Ledger>, Error> {
        self.manifest_text()?;
        // Records are written before the queue, so in this order no tick is seen without its record.
        let queue = self.queue()?;
        // What is wrong with the roadmap is for `validate` to say.
        let roadmap = self.root.text(crate::layout::MILESTONES).ok().flatten().unwrap_or_default();
        self.with_history(|history| self.ledger.of(queue, roadmap, history, self.branch.as_deref()))
    }

    /// Every round, oldest first. Unlike [`ledger`](Self::ledger), this costs more as they add up.
    pub fn rounds(&self) -> Result<Vec<RoundLine>, Error> {
        self.manifest_text()?;
        self.rounds.read(&self.root, "", |all, it| all.apply(&it), |all| all.lines.clone().into())
    }

    /// The record with this id.
    pub fn record(&self, id: &Id) -> Result<Record, Error> {
        self.manifest_text()?;
        for (day, _) in self.root.folders(LOGS)?.iter().rev() {
            let file = format!("{LOGS}/{day}/{id}.md");
            if let Some(text) = self.root.text(&file)? {
                return log::file::parse(&file, &text);
            }
        }
        Err(Error::NoRecord(id.clone()))
    }

    /// A page that people edit, with line feeds alone.
    pub(crate) fn page(&self, file: &str) -> Result<Option<String>, Error> {
        let text = self.root.text(file)?.as_deref().map(normalized);
        text.iter().try_for_each(|it| refuse_conflicts(file, it))?;
        Ok(text)
    }

    pub(crate) fn queue(&self) -> Result<Arc<Queue>, Error> {
        let text = self.root.text(QUEUE)?.unwrap_or_else(|| EMPTY_QUEUE.to_owned());
        parsed(&self.queue, text, |text| Queue::read(text.into()).map(Arc::new))
    }

    /// The text of a manifest that this omh may act on, or none if the project is truly new.
    pub(crate) fn manifest_text(&self) -> Result<Option<String>, Error> {
        let text = self.root.text(MANIFEST)?;
        match &text {
            Some(text) => _ = settings::locate(&normalized(text))?,
            None if self.root.folders(LOGS)?.is_empty() => {}
            None => {
                let cure = "Restore it with `git restore .omh/harness_manifest.md`, or delete \
                            .omh and the branch omh-state to start afresh.";
                let problem = "the manifest is missing, but .omh/logs holds records";
                return Err(Error::at(MANIFEST, 1, problem, cure));
            }
        }
        Ok(text)
    }

    pub(crate) fn require_manifest(&self) -> Result<String, Error> {
        self.manifest_text()?.ok_or_else(|| Error::NotSetUp(self.dir().to_owned()))
    }

    /// Waits until no other writer is at work. The lock lasts as long as the returned file.
    pub(crate) fn lock_for_change(&self) -> Result<File, Error> {
        self.require_manifest()?;
        let path = self.cache.as_ref().map_or(self.dir().join(FOLDER), |it| it.join("write.lock"));
        let file = match &self.cache {
            Some(cache) => fs::create_dir_all(cache).and_then(|()| File::create(&path)),
            None => File::open(&path),
        };
        file.and_then(|it| it.lock().map(|()| it)).map_err(Error::io(&path))
    }

    pub(crate) fn with_history<T>(
        &self,
        read: impl FnOnce(&History) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let text = self.root.text(MIGRATED)?.unwrap_or_default();
        let migrated = LazyCell::new(|| Migrated::read(&text));
        let apply = |history: &mut History, mut record: Record| {
            record.branch = record.branch.take().or_else(|| migrated.branch_of(&record));
            history.apply(&record);
        };
        self.history.read(&self.root, &digest(&text).to_string(), apply, read)?
    }

    pub(crate) fn cache(&self, name: &str) -> Cache {
        Cache(self.cache.as_ref().map(|it| it.join(name).with_extension("json")))
    }
}

fn parsed<T: Clone>(
    last: &LastParsed<T>,
    text: String,
    parse: impl FnOnce(&str) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
    let value = match last.take() {
        Some((same, value)) if same == text => value,
        _ => parse(&text)?,
    };
    Ok(last.insert((text, value)).1.clone())
}

/// The name, from the top of the project, of a file that the caller names from `.omh/`.
pub(crate) fn inside(path: &str) -> Result<String, Error> {
    if path.split('/').any(|part| part.is_empty() || part.starts_with('.')) {
        let cure = "Name it from .omh, such as plans/handoff.md.";
        return Err(Error::refused(format!("`{path}` is not a page under .omh"), cure));
    }
    Ok(format!("{FOLDER}/{path}"))
}

//! A project's folder, and the ways to read it.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use omh_core::{Id, Manifest, Record};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files::{Root, normalized, refuse_conflicts};
use crate::layout::{FOLDER, LOGS, MANIFEST, QUEUE};
use crate::ledger::LastLedger;
use crate::log::{self, Fold, History, Sum};
use crate::queue::Queue;
use crate::setup::pages::EMPTY_QUEUE;
use crate::{Error, Ledger, RoundLine, settings};

/// Raise this with any change to what a cache holds.
const CACHE_EDITION: u32 = 3;

/// The cache is written no oftener than this. A reader folds in whatever it lacks.
const SAVE_EVERY: Duration = Duration::from_secs(5);

/// A fold, once it has been asked for, and when this process last cached it.
type Shared<T> = Arc<Mutex<Option<(Fold<T>, Option<Instant>)>>>;

/// A file's text, and what it was last parsed as.
type LastParsed<T> = Arc<Mutex<Option<(String, T)>>>;

/// The `.omh/` folder of one project. Clones share what they have read of the records.
#[derive(Clone)]
pub struct Project {
    pub(crate) root: Root,
    cache: Option<PathBuf>,
    branch: Option<String>,
    history: Shared<History>,
    rounds: Shared<Vec<RoundLine>>,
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
        let (history, rounds, queue, manifest, ledger) = Default::default();
        Self {
            root: Root::at(dir),
            cache: None,
            branch: None,
            history,
            rounds,
            queue,
            manifest,
            ledger,
        }
    }

    /// Keeps the folded records and the write lock in `dir`, which lies outside the repository.
    /// Losing that folder loses nothing.
    #[must_use]
    pub fn with_cache(self, dir: impl Into<PathBuf>) -> Self {
        Self { cache: Some(dir.into()), ..self }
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
        self.with_fold(&self.rounds, "rounds", |rounds| Ok(rounds.clone()))
    }

    /// The record with this id.
    pub fn record(&self, id: &Id) -> Result<Record, Error> {
        self.manifest_text()?;
        for (day, _) in log::days(&self.root)?.iter().rev() {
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
            None if log::days(&self.root)?.is_empty() => {}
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
        self.with_fold(&self.history, "fold", read)
    }

    pub(crate) fn write_record(&self, file: &str, text: &str) -> Result<(), Error> {
        match &mut *self.history.lock().unwrap_or_else(PoisonError::into_inner) {
            Some((fold, _)) => fold.write(&self.root, file, text),
            None => Fold::<History>::default().write(&self.root, file, text),
        }
    }

    fn with_fold<S: Sum + Serialize + DeserializeOwned, T>(
        &self,
        shared: &Shared<S>,
        cache: &str,
        read: impl FnOnce(&S) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut held = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let (fold, saved) = held.get_or_insert_with(|| (self.load_cache(cache), None));
        if fold.refresh(&self.root)? && saved.is_none_or(|at| at.elapsed() > SAVE_EVERY) {
            self.save_cache(cache, fold);
            *saved = Some(Instant::now());
        }
        read(&fold.sum)
    }

    /// What this version of omh cached under `name`. A lost or damaged cache is an empty one.
    pub(crate) fn load_cache<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        let text = self.cache_path(name).and_then(|it| fs::read_to_string(it).ok());
        let cached = text.and_then(|it| serde_json::from_str::<(String, u32, T)>(&it).ok());
        cached.filter(|it| (&*it.0, it.1) == (crate::VERSION, CACHE_EDITION)).unwrap_or_default().2
    }

    pub(crate) fn save_cache(&self, name: &str, value: &impl Serialize) {
        if let Some(path) = self.cache_path(name)
            && let Ok(json) = serde_json::to_vec(&(crate::VERSION, CACHE_EDITION, value))
        {
            // Without the cache omh is slower, and no less right.
            let _ = omh_store::Writer::quick().write(&path, json);
        }
    }

    fn cache_path(&self, name: &str) -> Option<PathBuf> {
        Some(self.cache.as_ref()?.join(name).with_extension("json"))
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

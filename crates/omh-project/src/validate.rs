//! Checks an installed harness.

use std::collections::BTreeSet;
use std::fs::Metadata;

use omh_core::FORMAT;
use omh_store::{TEMPORARY, is_litter, stamp};
use omh_validator::{
    BrokenLinks, ConflictMarkers, Document, Finding, Placeholders, Report, Rule, Validator,
};

use crate::layout::{FOLDER, Kind, LOGS, MANIFEST, NOTES, QUEUE, VIEWS};
use crate::log::file;
use crate::setup::{instructions, pages};
use crate::{Error, Project, settings};

/// The stamps of the records in which even the strict rules found nothing.
const CLEAN_CACHE: &str = "clean-records";
const DEEPEST: usize = 16;

impl Project {
    /// Checks the installed harness, and applies `validator` to the files under `.omh/` and to the
    /// managed block of `AGENTS.md` and `CLAUDE.md`.
    ///
    /// With a cache, a record that was clean is not read again until its file changes. A project
    /// that is not set up, or is from a newer omh, is an error.
    pub fn validate(&self, validator: Validator) -> Result<Report, Error> {
        self.check(validator, true)
    }

    /// Like [`validate`](Self::validate) without the records and notes, which grow with the project.
    pub fn validate_pages(&self, validator: Validator) -> Result<Report, Error> {
        self.check(validator, false)
    }

    fn check(&self, mut validator: Validator, whole: bool) -> Result<Report, Error> {
        let (mut findings, mut complaints) = (Vec::new(), Vec::new());
        if let Some(manifest) = as_finding(self.manifest(), "manifest", &mut complaints)? {
            if manifest.format.is_none() {
                let message = format!("the format's version is missing; add `format: {FORMAT}`");
                findings.push(Finding::new(MANIFEST, 1, 1, "manifest", message));
            }
            for it in manifest.allow.iter().flatten() {
                let allow = |validator: Validator| {
                    validator.allow(&it.path, &it.rule).map_err(|error| {
                        Error::at(MANIFEST, 1, error.to_string(), "Correct the path under `allow`.")
                    })
                };
                if as_finding(allow(Validator::empty()), "manifest", &mut complaints)?.is_some() {
                    validator = allow(validator)?;
                }
            }
        }
        // A clone of a project whose state was never pushed has only the settings.
        let is_due = |file: &&str| Kind::of(file) == Kind::Setting || self.root.holds(LOGS);
        for file in pages::required().filter(is_due).filter(|it| !self.root.holds(it)) {
            let message = "this file is missing; `omh init` restores it";
            findings.push(Finding::new(file, 1, 1, "missing-file", message));
        }
        for file in
            [".omh/config.yaml", ".omh/config.yml"].into_iter().filter(|it| self.root.holds(it))
        {
            let message = format!("omh does not read this file; move its settings to {MANIFEST}");
            findings.push(Finding::new(file, 1, 1, "manifest", message));
        }
        let count = self.check_files(&validator, whole, &mut findings)?;
        if let Some(queue) = as_finding(self.queue(), "queue", &mut complaints)? {
            let tasks = self.with_history(|history| Ok(queue.tasks(|id| history.mentions(id))));
            if let Some(tasks) = as_finding(tasks, "record", &mut complaints)? {
                as_finding(tasks, "queue", &mut complaints)?;
            }
        }
        // A reader also stumbles over a link, a conflict or a bad byte, which is reported already.
        findings.retain(|it| !validator.allows(it));
        for complaint in complaints {
            if !findings.iter().any(|it| it.path == complaint.path && it.line == complaint.line) {
                findings.push(complaint);
            }
        }
        Ok(Report::new(findings, count))
    }

    fn check_files(
        &self,
        validator: &Validator,
        whole: bool,
        found: &mut Vec<Finding>,
    ) -> Result<usize, Error> {
        let was_clean: BTreeSet<u64> =
            if whole { self.cache(CLEAN_CACHE).load() } else { BTreeSet::new() };
        let (mut clean, strict) = (BTreeSet::new(), Validator::new().strict(true));
        let mut files = Vec::new();
        as_finding(self.walk(FOLDER, whole, &mut files), "symlink", found)?;
        for (file, metadata) in &files {
            let is_record = file.starts_with(LOGS) && omh_store::id_of(file).is_some();
            if is_record && was_clean.contains(&stamp(metadata)) {
                clean.insert(stamp(metadata));
                continue;
            }
            let rule = if metadata.is_symlink() { "symlink" } else { "unreadable" };
            let Some(bytes) = as_finding(self.root.bytes(file), rule, found)?.flatten() else {
                continue;
            };
            let (before, text) = (found.len(), String::from_utf8_lossy(&bytes));
            let document = Document::new(file, &text);
            found.extend(match file == MANIFEST || file.starts_with(LOGS) {
                true => validator.check_bytes(file, &bytes),
                false => validator.check_prose(file, &bytes),
            });
            ConflictMarkers.check(&document, found);
            if is_record {
                as_finding(file::check(file, &text), "record", found)?;
                if found.len() == before && strict.check_text(file, &text).is_empty() {
                    clean.insert(stamp(metadata));
                }
            } else if !is_free_text(file) {
                Placeholders.check(&document, found);
                found.extend(self.broken_links(file, &text));
            }
        }
        if clean != was_clean {
            self.cache(CLEAN_CACHE).save(&clean);
        }
        let blocks = instructions::blocks(&self.root);
        found.extend(blocks.iter().flat_map(|(file, text)| validator.check_text(file, text)));
        Ok(files.len() + blocks.len())
    }

    pub(crate) fn broken_links(&self, file: &str, text: &str) -> Vec<Finding> {
        let (rule, mut broken, mut from_top) =
            (BrokenLinks::new(self.dir().into()), vec![], vec![]);
        rule.check(&Document::new(file, text), &mut broken);
        // People also link from the top of the project, as they name files everywhere else.
        rule.check(&Document::new("top.md", text), &mut from_top);
        let from_top: BTreeSet<_> = from_top.iter().map(|it| (it.line, it.column)).collect();
        // In a setting, `a[0](b)` is code.
        let yaml = settings::locate(text).ok().filter(|_| file == MANIFEST).unwrap_or_default();
        let skipped = text[..yaml.end].lines().count();
        broken.retain(|it| it.line > skipped && from_top.contains(&(it.line, it.column)));
        broken
    }

    fn walk(
        &self,
        folder: &str,
        whole: bool,
        files: &mut Vec<(String, Metadata)>,
    ) -> Result<(), Error> {
        for (name, metadata) in self.root.list(folder)? {
            let file = format!("{folder}/{name}");
            let is_view = VIEWS.contains(&&file[FOLDER.len() + 1..]);
            if metadata.is_dir() && file.matches('/').count() < DEEPEST {
                if whole || ![LOGS, NOTES].contains(&file.as_str()) {
                    self.walk(&file, whole, files)?;
                }
            } else if !is_view && !is_litter(&name) && !name.starts_with(TEMPORARY) {
                files.push((file, metadata));
            }
        }
        Ok(())
    }
}

/// Prompts are templates, and tasks and plans speak of files and templates that are yet to be made.
fn is_free_text(file: &str) -> bool {
    file == QUEUE || file.starts_with(".omh/prompts/") || file.starts_with(".omh/plans/")
}

/// Makes a finding of what is wrong in a file. Other errors stay errors.
fn as_finding<T>(
    result: Result<T, Error>,
    rule: &str,
    findings: &mut Vec<Finding>,
) -> Result<Option<T>, Error> {
    match result {
        Err(Error::Invalid { file, line, problem, cure }) => {
            let stop = if problem.ends_with('?') { "" } else { "." };
            findings.push(Finding::new(file, line, 1, rule, format!("{problem}{stop} {cure}")));
            Ok(None)
        }
        other => other.map(Some),
    }
}

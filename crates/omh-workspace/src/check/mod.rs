//! The gate on any range of a plain repository, or on its working tree, with nothing written.

mod bench;
mod range;
mod report;
mod settings;
mod tester;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use omh_core::{Entry, Event, Fault, GateReport, Manifest, Objection, Task};
use omh_git::Repository;
use omh_verify::{Gate, Options};

use self::bench::Bench;
use self::range::Range;
pub use self::report::{CheckFinding, CheckReport, CheckVerdict};
pub use self::tester::Tester;
use crate::error::{Error, Result};
use crate::pool::Tools;
use crate::ports::Observer;
use crate::trees::Commits;

/// Two commits to compare. Its temporary folder is removed when it is dropped.
pub struct Comparison {
    /// The repository, whose new objects go to that folder.
    pub repo: Repository,
    /// The folder.
    pub dir: PathBuf,
    /// The manifest of the base.
    pub manifest: Option<Manifest>,
    /// Whether the two are the same.
    pub is_empty: bool,
    range: Range,
    /// The files of the base.
    files: Vec<(String, Entry)>,
}

impl Comparison {
    /// What `BASE` or `BASE..HEAD` names. The defaults are the default branch and the working tree.
    pub async fn of(repo: Repository, range: Option<&str>, temp: &Path) -> Result<Self> {
        let (repo, dir) = repo.aside(temp).map_err(|error| {
            Error::usage(error.to_string(), "Set TMPDIR to a writable folder outside the project.")
        })?;
        let range = Range::find(&repo, range).await?;
        let is_empty = repo.changes(&range.base, &range.head).await?.is_empty();
        let files = if is_empty { Vec::new() } else { repo.list(&range.base).await? };
        let manifest = settings::manifest(&repo, &range.base, &files, &dir).await?;
        Ok(Self { repo, dir, manifest, is_empty, range, files })
    }

    /// The verdict where nothing has changed.
    pub fn empty_report(&self, no_run: bool) -> CheckReport {
        CheckReport::of(&self.range, no_run).conclude(GateReport::default())
    }

    /// The gate's verdict on the change as the work on `task`. With `no_run` it only reads.
    /// Downloads are kept in `cache`, if there is one.
    pub async fn examine(
        &self,
        task: &Task,
        no_run: bool,
        tools: Tools,
        cache: Option<PathBuf>,
        observer: Observer,
    ) -> Result<CheckReport> {
        let (repo, range) = (&self.repo, &self.range);
        let bench =
            Arc::new(Bench::new((repo, Some(range)), &self.dir, tools, cache, observer.clone()));
        let (mut report, settings) = (CheckReport::of(range, no_run), &bench.tools.settings);
        let checks: Vec<_> = match &settings.checks {
            Some(checks) => checks.iter().map(|it| it.0.clone()).collect(),
            None => {
                let found = match no_run {
                    true => {
                        settings::detect_by_reading(
                            repo,
                            &self.files,
                            &self.dir,
                            &bench.tools.toolchain,
                        )
                        .await?
                    }
                    false => bench.detect(&range.base).await?,
                };
                report.notes.extend(found.notes.iter().filter(|_| !no_run).cloned());
                found.to_checks()
            }
        };
        report.project_checks = checks.iter().map(|it| it.run.clone()).collect();

        let commits = Arc::new(Commits(repo.clone()));
        let gate = Gate::new(
            commits,
            bench.clone(),
            bench.tools.sandbox.clone(),
            gate_options(settings, repo.top(), observer),
        );
        // Reading comes first in any case, since a run stops at the first finding of some kinds.
        let mut found = gate.review(&range.base, &range.head, task, &checks).await?;
        if !no_run && !checks.is_empty() && (found.passed() || found.amendable()) {
            bench.tools.sandbox.require()?;
            let examined = gate.examine(&range.base, &range.head, task, &checks).await;
            report.notes.extend(bench.refusals());
            match examined {
                Ok(whole) => found = whole,
                Err(fault) if found.passed() => return Err(cannot_run(fault).into()),
                Err(fault) => report.notes.push(cannot_run(fault).to_string()),
            }
        }
        report.notes.extend(settings::unused(repo, range, self.manifest.is_some()).await?);
        Ok(report.conclude(found))
    }
}

fn gate_options(settings: &Manifest, checkout: &Path, observer: Observer) -> Options {
    let mut options = Options::default();
    options.timeout = settings.timeouts.check.map_or(options.timeout, Into::into);
    options.timeout_is_explicit = settings.timeouts.check.is_some();
    options.allow = settings.allow.clone().unwrap_or_default();
    options.other_trees = vec![checkout.to_owned()];
    // A range may hold omh's own commits, and a person may change omh's settings.
    options.waived = vec![Objection::HarnessFile];
    options.progress = Some(Arc::new(move |command| {
        observer(&Event::Activity { text: format!("running {command}") }, None);
    }));
    options
}

fn cannot_run(fault: Fault) -> Fault {
    let others = "`--check CMD` names the checks yourself, and `--no-run` only reads the change.";
    Fault::new(fault.cause, format!("{}\n{others}", fault.cure))
}

//! `omh check`: the gate on any range or on the working tree, with nothing written.

mod bench;
mod range;
mod report;
mod settings;

use std::path::PathBuf;
use std::sync::Arc;

use omh_core::{Ask, Check, CheckSetting, Event, Fault, GateReport, Id, Manifest, Objection, Task};
use omh_verify::{Gate, Options};

pub use report::{CheckFinding, CheckReport, CheckVerdict};

use crate::error::{Error, Result};
use crate::permits::Permits;
use crate::settings::Settings;
use crate::typed::typed_text;
use crate::{App, claims};
use bench::{Bench, Commits};
use range::Range;

/// What `omh check` is told.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// `BASE` or `BASE..HEAD`. The defaults are the default branch and the working tree.
    pub range: Option<String>,
    /// Whether to read only, and run nothing of the project's.
    pub no_run: bool,
    /// The project's checks, in place of the manifest's or the detected ones.
    pub checks: Vec<String>,
    /// The tests that the change may alter: globs, or `path::test`.
    pub changes_tests: Vec<String>,
    /// Settings above the environment's and the manifest's, such as what the checks may reach.
    pub settings: Manifest,
}

impl App {
    /// Gives the gate's verdict on a change, under the settings of its base.
    ///
    /// It needs no set-up, and writes only to a temporary folder. Dropping the future ends the
    /// checks and removes that folder.
    pub async fn check(&self, options: CheckOptions) -> Result<CheckReport> {
        let mut flags = options.settings;
        let named = options.checks.iter().map(|it| typed_text("The check", it));
        let named =
            named.map(|it| Ok(CheckSetting(Check::new(it?)))).collect::<Result<Vec<_>>>()?;
        flags.checks = Some(named).filter(|it| !it.is_empty());
        let mut task = Task::new(Id::derived('T', 0), "The change");
        task.changes_tests = options.changes_tests;

        let temp = self.var("TMPDIR").map_or("/tmp".into(), PathBuf::from);
        let (repo, dir) = self.repository().await?.aside(&temp).map_err(|error| {
            Error::usage(error.to_string(), "Set TMPDIR to a writable folder outside the project.")
        })?;
        let range = Range::find(&repo, options.range.as_deref()).await?;
        let mut report = CheckReport::of(&range, options.no_run);
        if repo.changes(&range.base, &range.head).await?.is_empty() {
            return Ok(report.conclude(GateReport::default()));
        }

        let files = repo.list(&range.base).await?;
        let manifest = settings::manifest(&repo, &range.base, &files, &dir).await?;
        let has_manifest = manifest.is_some();
        let settings =
            self.settings_with(&flags, manifest.clone().unwrap_or_default(), Some(repo.top()))?;
        let bench = Arc::new(self.bench(&repo, &range, &dir, &settings, options.no_run)?);
        let unapproved = self.unapproved(&manifest.unwrap_or_default(), &flags, &settings)?;
        let settings = settings.merged;
        let checks: Vec<_> = match &settings.checks {
            Some(checks) => checks.iter().map(|it| it.0.clone()).collect(),
            None => {
                let found = match options.no_run {
                    true => settings::detect_by_reading(&repo, &files, &dir, &bench).await?,
                    false => bench.detect(&range.base).await?,
                };
                report.notes.extend(found.notes.into_iter().filter(|_| !options.no_run));
                found.checks.into_values().map(Check::new).collect()
            }
        };
        report.project_checks = checks.iter().map(|it| it.run.clone()).collect();

        let commits = Arc::new(Commits(repo.clone()));
        let gate = Gate::new(
            commits,
            bench.clone(),
            bench.launcher(),
            self.gate_options(&settings, repo.top()),
        );
        // Reading comes first in any case, since a run stops at the first finding of some kinds.
        let mut found = gate.review(&range.base, &range.head, &task, &checks).await?;
        if !options.no_run && !checks.is_empty() && (found.passed() || found.amendable()) {
            bench.launcher().require()?;
            let examined = gate.examine(&range.base, &range.head, &task, &checks).await;
            report.notes.extend(unapproved.into_iter().chain(bench.refusals()));
            match examined {
                Ok(whole) => found = whole,
                Err(fault) if found.passed() => return Err(cannot_run(fault).into()),
                Err(fault) => report.notes.push(cannot_run(fault).to_string()),
            }
        }
        report.notes.extend(settings::unused(&repo, &range, has_manifest).await?);
        Ok(report.conclude(found))
    }

    /// What the checks do without of the `manifest`, and how to give it to them.
    fn unapproved(
        &self,
        manifest: &Manifest,
        flags: &Manifest,
        settings: &Settings,
    ) -> Result<Vec<String>> {
        let book = settings.permits.as_ref().map(Permits::read).unwrap_or_default();
        let open = claims::open(manifest, &self.own_settings(flags)?, &book).into_iter();
        let confines = |it: &Ask| matches!(it, Ask::Setting { key, .. } if !key.starts_with("budgets") && !["notify", "plugins", "prices"].contains(&&**key));
        let note =
            |it| format!("Nobody has allowed omh to {it}. A flag or a variable can give the same.");
        Ok(open.filter(confines).map(note).collect())
    }

    async fn repository(&self) -> Result<omh_git::Repository> {
        if !self.dir.is_dir() {
            return Err(self.no_folder());
        }
        self.plain_git().discover(&self.dir).await.map_err(Error::refusal)?.ok_or_else(|| {
            let cause = format!("{} is not in a git repository.", self.dir.display());
            Error::usage(cause, "Go to the project, or name it with `omh -C DIR check`.")
        })
    }

    fn gate_options(&self, settings: &Manifest, checkout: &std::path::Path) -> Options {
        let (mut options, observer) = (Options::default(), self.observer.clone());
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
}

fn cannot_run(fault: Fault) -> Fault {
    let others = "`--check CMD` names the checks yourself, and `--no-run` only reads the change.";
    Fault::new(fault.cause, format!("{}\n{others}", fault.cure))
}

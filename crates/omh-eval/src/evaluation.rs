//! Finding tasks, and having each arm work on each.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use omh_control::typed_text;
use omh_core::text::{count, dollars, headline, one_line, shorten};
use omh_core::{Fault, Manifest};
use omh_git::Repository;
use omh_workspace::check::Tester;
use omh_workspace::disk::{digest, write_state};
use omh_workspace::{Error, Result, Signals, Tools, at};
use serde::Serialize;

use crate::report::{Arm, Report, Trial};
use crate::saved::{Saved, lock};
use crate::task::PastTask;

const COMMITS_READ: usize = 1000;

/// Commits in a row whose tests cannot be run, after which older ones are not tried.
const MOST_FAULTS: usize = 10;

/// What `omh eval` found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluated {
    /// The figures.
    #[serde(flatten)]
    pub report: Report,
    /// The SVG file that shows them.
    pub plot: PathBuf,
    /// False if it was stopped first.
    pub is_complete: bool,
}

/// Has agents work on tasks.
#[async_trait::async_trait]
pub trait Arms: Sync {
    /// The repository in the folder `project`.
    async fn open(&self, project: &Path) -> Result<Repository>;

    /// The work of `arm` in that repository, with `state` for omh's own folder.
    async fn work(&self, project: &Path, state: &Path, task: &PastTask, arm: Arm) -> Result<Trial>;
}

/// One evaluation, which does nothing twice.
pub struct Evaluation<'a> {
    arms: &'a dyn Arms,
    signals: Signals,
    /// The dollars of one trial.
    limit: f64,
    tester: Tester,
    dir: PathBuf,
    saved: Saved,
    _lock: fs::File,
}

impl<'a> Evaluation<'a> {
    /// Takes up what was done in the checkout of `signals` under the `settings` of each trial.
    pub fn open(
        arms: &'a dyn Arms,
        settings: &Manifest,
        signals: Signals,
        tools: Tools,
    ) -> Result<Self> {
        let checkout = &signals.checkout;
        let name = digest(serde_json::json!(settings).to_string().as_bytes());
        let dir = checkout.state.join("evals").join(name);
        let _lock = lock(&dir)?;
        let (saved, temp) = (Saved::read(&dir)?, dir.join("tmp"));
        let _ = fs::remove_dir_all(&temp);
        fs::create_dir_all(&temp).map_err(at(&temp))?;

        let tester = Tester::new(&checkout.repo, &temp, tools, std::sync::Arc::new(|_, _| {}))?;
        let limit = settings.budgets.cost_usd.unwrap_or_default();
        Ok(Self { arms, signals, limit, tester, dir, saved, _lock })
    }

    /// Has both arms work on the newest `wanted` commits that make a task.
    pub async fn run(mut self, wanted: usize) -> Result<Evaluated> {
        let tasks = self.find_tasks(wanted).await?;
        let is_open = |(task, arm): &(&PastTask, Arm)| self.trial_of(task, *arm).is_none();
        let all: Vec<_> = tasks.iter().flat_map(|task| Arm::ALL.map(|arm| (task, arm))).collect();
        let (open, limit) = (all.iter().copied().filter(is_open).count(), self.limit);
        self.signals.checkout.notice(format!(
            "This costs at most {}: {} to run, at {} each.",
            dollars(open as f64 * limit),
            count(open, "trial"),
            dollars(limit)
        ));
        for (task, arm) in all {
            match self.finish_trial(task, arm).await {
                _ if self.is_stopped() => break,
                other => other?,
            }
        }
        self.saved.trials.retain(|trial| tasks.iter().any(|it| it.commit == trial.task));
        let (report, plot) = (Report::of(&self.saved.trials), self.dir.join("plot.svg"));
        write_state(&plot, &report.plot())?;
        Ok(Evaluated { report, plot, is_complete: !self.is_stopped() })
    }

    async fn find_tasks(&mut self, wanted: usize) -> Result<Vec<PastTask>> {
        self.signals.checkout.notice(
            "Looking for commits whose tests fail before them and pass after. This calls no model.",
        );
        let (mut tasks, mut faults) = (Vec::new(), Vec::<Fault>::new());
        for past in self.signals.checkout.repo.past(COMMITS_READ).await? {
            if tasks.len() == wanted || faults.len() == MOST_FAULTS || self.is_stopped() {
                break;
            }
            if !self.saved.tasks.contains_key(past.commit.as_str())
                && typed_text("The goal", &past.message).is_ok()
            {
                match PastTask::of(&past, &self.tester).await {
                    Ok(task) => drop(self.saved.tasks.insert(past.commit.to_string(), task)),
                    Err(fault) => faults.push(fault),
                }
            }
            if let Some(Some(task)) = self.saved.tasks.get(past.commit.as_str()) {
                let subject = shorten(&one_line(headline(&task.goal).0), 100);
                self.signals.checkout.notice(format!("Task {}: {subject}", task.commit.short()));
                tasks.push(task.clone());
                faults.clear();
                self.save()?;
            }
        }
        let why = faults
            .first()
            .map(|it| format!(" The tests of some commits cannot be run: {}", it.cause));
        let short =
            format!("The history gives {}.{}", count(tasks.len(), "task"), why.unwrap_or_default());
        if tasks.is_empty() && !self.is_stopped() {
            let cure = "A task needs a commit that changes both code and test files. `--check CMD` says how the tests are run.";
            return Err(Error::failure(short, cure));
        } else if tasks.len() < wanted {
            self.signals.checkout.notice(short);
        }
        Ok(tasks)
    }

    /// Makes the trial and grades it, as far as that has not been done.
    async fn finish_trial(&mut self, task: &PastTask, arm: Arm) -> Result<()> {
        let known = self.trial_of(task, arm);
        if self.is_stopped() || known.is_some_and(|it| self.saved.trials[it].solved.is_some()) {
            return Ok(());
        }
        let dir = self.dir.join(format!("{}-{}", task.commit.short(), arm.name()));
        let project = dir.join("project");
        if !project.exists() {
            // Renamed once it is whole, so that a kill leaves no half of it.
            let draft = dir.join("draft");
            let _ = fs::remove_dir_all(&draft);
            self.signals.checkout.repo.copy_up_to(&task.parent, &draft).await?;
            fs::rename(&draft, &project).map_err(at(&draft))?;
        }

        let index = known.unwrap_or(self.saved.trials.len());
        if known.is_none() {
            self.signals.checkout.notice(format!(
                "Task {}, {}: starting.",
                task.commit.short(),
                arm.name()
            ));
            self.saved.trials.push(self.arms.work(&project, &dir.join("state"), task, arm).await?);
            self.save()?;
        }
        let (repo, trial) = (self.arms.open(&project).await?, &mut self.saved.trials[index]);
        let is_solved = task.is_solved_by(&repo, trial.work.each_ref(), &self.tester).await?;
        trial.solved = Some(is_solved);
        let word = if is_solved {
            "solved"
        } else if trial.claimed {
            "falsely claimed"
        } else {
            "not solved"
        };
        self.signals.checkout.notice(format!(
            "Task {}, {}: {word}.",
            task.commit.short(),
            arm.name()
        ));
        self.save()?;
        // Slots and caches are large. The repository stays, with the work and its records.
        let _ = fs::remove_dir_all(dir.join("state"));
        Ok(())
    }

    fn trial_of(&self, task: &PastTask, arm: Arm) -> Option<usize> {
        self.saved.trials.iter().position(|it| it.task == task.commit && it.arm == arm)
    }

    fn is_stopped(&self) -> bool {
        self.signals.interrupt.load(Ordering::Relaxed)
    }

    fn save(&self) -> Result<(), Fault> {
        write_state(&self.dir.join("results.json"), &serde_json::json!(self.saved).to_string())
    }
}

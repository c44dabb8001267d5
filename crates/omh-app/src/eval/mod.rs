//! `omh eval`: the bare agent and omh on tasks from the project's own history.

mod trial;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use omh_core::text::{count, dollars, headline, one_line, shorten};
use omh_core::{Fault, Manifest, SandboxPolicy};
use omh_eval::{Arm, PastTask, Report, Trial};
use omh_git::Repository;
use omh_workspace::check::Tester;
use omh_workspace::disk::{digest, write_state};
use omh_workspace::{Error, Result, at};
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::options::RunOptions;
use crate::typed::{checks_setting, typed_text};

const COMMITS_READ: usize = 1000;
/// Commits in a row whose tests cannot be run, after which older ones are not tried.
const MOST_FAULTS: usize = 10;
const TRIAL_COST_USD: f64 = 5.0;
const TRIAL_TIME: Duration = Duration::from_mins(30);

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

/// All that has been found out under one set of settings.
#[derive(Default, Serialize, Deserialize)]
struct Saved {
    format: u32,
    /// The task that each commit gives, if any.
    tasks: BTreeMap<String, Option<PastTask>>,
    trials: Vec<Trial>,
}

struct Evaluation<'a> {
    app: &'a App,
    repo: Repository,
    settings: Manifest,
    tester: Tester,
    dir: PathBuf,
    saved: Saved,
}

impl App {
    /// Has both arms work on the newest `tasks` commits that make a task. The budgets in `options`
    /// are for each arm on each task. What was done under the same settings is not done again.
    pub async fn eval(&self, tasks: usize, options: RunOptions) -> Result<Evaluated> {
        self.only_for_people("eval")?;
        let checkout = self.checkout_of(self.repository().await?)?;
        let mut flags = options.settings;
        flags.checks = checks_setting(&options.checks)?;
        let settings = self.settings(&flags, Some(&checkout))?;
        let (sandbox, each) = (self.sandbox(&settings)?, for_a_trial(&settings.merged, &flags));
        sandbox.require()?;
        self.agents(&settings, &sandbox).map_err(Error::refusal)?;
        if each.sandbox == Some(SandboxPolicy::Off) {
            self.notice(
                "With confinement off, an agent can read the later commits in your checkout.",
            );
        }

        let name = digest(serde_json::json!(each).to_string().as_bytes());
        let dir = checkout.state.join("evals").join(name);
        let _lock = lock(&dir)?;
        let (saved, temp) = (Saved::read(&dir)?, dir.join("tmp"));
        let _ = fs::remove_dir_all(&temp);
        fs::create_dir_all(&temp).map_err(at(&temp))?;
        let tools = self.tools(&checkout.repo, &settings, sandbox)?;
        let tester = Tester::new(&checkout.repo, &temp, tools, std::sync::Arc::new(|_, _| {}))?;
        Box::pin(
            Evaluation { app: self, repo: checkout.repo, settings: each, tester, dir, saved }
                .run(tasks),
        )
        .await
    }
}

/// The project's settings, less all that reaches beyond the trial, and with a trial's budget.
fn for_a_trial(merged: &Manifest, flags: &Manifest) -> Manifest {
    let mut each = merged.clone();
    (each.remote, each.integration, each.merge, each.local) = (None, None, None, None);
    (each.notify, each.webhook) = (Some(String::new()), Some(String::new()));
    each.budgets = flags.budgets.clone();
    each.budgets.daily = Some(false);
    each.budgets.cost_usd.get_or_insert(TRIAL_COST_USD);
    each.budgets.time.get_or_insert(TRIAL_TIME.into());
    each
}

fn lock(dir: &Path) -> Result<fs::File> {
    let file = fs::create_dir_all(dir)
        .and_then(|()| fs::File::create(dir.join("lock")))
        .map_err(at(dir))?;
    let is_free = file.try_lock().is_ok();
    is_free
        .then_some(file)
        .ok_or_else(|| Error::usage("This evaluation is running already.", "Wait for it to end."))
}

impl Saved {
    fn read(dir: &Path) -> Result<Self> {
        let file = dir.join("results.json");
        if !file.exists() {
            return Ok(Self { format: omh_core::FORMAT, ..Self::default() });
        }
        serde_json::from_slice(&fs::read(&file).map_err(at(&file))?).map_err(|error| {
            Error::failure(
                format!("{} cannot be read: {error}.", file.display()),
                "Mend it, or delete its folder to pay for the trials again.",
            )
        })
    }
}

impl Evaluation<'_> {
    async fn run(mut self, wanted: usize) -> Result<Evaluated> {
        let tasks = self.find_tasks(wanted).await?;
        let is_open = |(task, arm): &(&PastTask, Arm)| self.trial_of(task, *arm).is_none();
        let all: Vec<_> = tasks.iter().flat_map(|task| Arm::ALL.map(|arm| (task, arm))).collect();
        let (open, limit) = (
            all.iter().copied().filter(is_open).count(),
            self.settings.budgets.cost_usd.unwrap_or_default(),
        );
        self.app.notice(format!(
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
        self.app.notice(
            "Looking for commits whose tests fail before them and pass after. This calls no model.",
        );
        let (mut tasks, mut faults) = (Vec::new(), Vec::<Fault>::new());
        for past in self.repo.past(COMMITS_READ).await? {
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
                self.app.notice(format!("Task {}: {subject}", task.commit.short()));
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
            self.app.notice(short);
        }
        Ok(tasks)
    }

    fn trial_of(&self, task: &PastTask, arm: Arm) -> Option<usize> {
        self.saved.trials.iter().position(|it| it.task == task.commit && it.arm == arm)
    }

    fn is_stopped(&self) -> bool {
        self.app.interrupt.load(Ordering::Relaxed)
    }

    fn save(&self) -> Result<(), Fault> {
        write_state(&self.dir.join("results.json"), &serde_json::json!(self.saved).to_string())
    }
}

//! What the trials come to.

use omh_core::Sha;
use omh_core::text::{count, dollars};
use serde::{Deserialize, Serialize};

use crate::interval::Estimate;

/// One way of working on the tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Arm {
    /// One call of the agent, whose word is taken.
    Bare,
    /// The same agent in omh's loop.
    Omh,
}

impl Arm {
    /// Both, in the order in which they run.
    pub const ALL: [Self; 2] = [Self::Bare, Self::Omh];

    /// Its name.
    pub fn name(self) -> &'static str {
        if self == Self::Bare { "bare" } else { "omh" }
    }
}

/// One arm's work on one task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// The task's commit.
    pub task: Sha,
    /// Who worked on it.
    pub arm: Arm,
    /// Whether it said that the goal was met.
    pub claimed: bool,
    /// Whether its work passes the held-back tests, once that is known.
    pub solved: Option<bool>,
    /// What it cost, unless the agent does not say.
    pub cost_usd: Option<f64>,
    /// How long it took.
    pub seconds: f64,
    /// The commits at which its work starts and ends.
    pub work: [Sha; 2],
}

/// How one arm did.
#[derive(Clone, Debug, Serialize)]
pub struct ArmReport {
    /// Which.
    pub name: Arm,
    /// The tasks whose held-back tests pass.
    pub solved: usize,
    /// Those of them that the other arm did not solve.
    pub solved_alone: usize,
    /// The tasks that it called done, and whose held-back tests fail.
    pub falsely_claimed: usize,
    /// What all its trials cost.
    pub cost_usd: f64,
    /// The trials for which the agent reported no cost.
    pub unpriced: usize,
    /// How long they all took.
    pub seconds: f64,
    /// The share that it solved.
    pub solved_share: Estimate,
    /// The share that it claimed falsely.
    pub falsely_claimed_share: Estimate,
    /// The mean cost.
    pub cost_usd_each: Estimate,
    /// The mean time.
    pub seconds_each: Estimate,
}

/// How the arms did on the tasks that both have finished.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// How many those are.
    pub tasks: usize,
    /// The bare agent, and omh.
    pub arms: [ArmReport; 2],
    /// Each trial.
    pub trials: Vec<Trial>,
}

/// A measure's title, its estimate for an arm, and its wording.
pub(crate) type Measure = (&'static str, fn(&ArmReport) -> Estimate, fn(f64) -> String);

pub(crate) const MEASURES: [Measure; 4] = [
    ("Solved", |it| it.solved_share, percent),
    ("Falsely claimed", |it| it.falsely_claimed_share, percent),
    ("Cost of a task", |it| it.cost_usd_each, dollars),
    ("Time of a task", |it| it.seconds_each, |it| format!("{it:.0} s")),
];

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

impl Report {
    /// The report on `all` trials.
    pub fn of(all: &[Trial]) -> Self {
        let graded =
            |task: &Sha| all.iter().filter(|it| it.task == *task && it.solved.is_some()).count();
        let trials: Vec<_> =
            all.iter().filter(|it| graded(&it.task) == Arm::ALL.len()).cloned().collect();
        let (tasks, is_solved) =
            (trials.len() / Arm::ALL.len(), |it: &Trial| it.solved == Some(true));
        let arms = Arm::ALL.map(|name| {
            let (own, other): (Vec<_>, Vec<_>) = trials.iter().partition(|it| it.arm == name);
            let solved = own.iter().filter(|it| is_solved(it));
            let is_alone =
                |own: &&&Trial| !other.iter().any(|it| it.task == own.task && is_solved(it));
            let (solved_alone, solved) = (solved.clone().filter(is_alone).count(), solved.count());
            let falsely_claimed = own.iter().filter(|it| it.claimed && !is_solved(it)).count();
            let costs: Vec<_> = own.iter().filter_map(|it| it.cost_usd).collect();
            let times: Vec<_> = own.iter().map(|it| it.seconds).collect();
            ArmReport {
                name,
                solved,
                solved_alone,
                falsely_claimed,
                cost_usd: costs.iter().fold(0.0, |sum, it| sum + it),
                unpriced: tasks - costs.len(),
                seconds: times.iter().sum(),
                solved_share: Estimate::share(solved, tasks),
                falsely_claimed_share: Estimate::share(falsely_claimed, tasks),
                cost_usd_each: Estimate::mean(&costs),
                seconds_each: Estimate::mean(&times),
            }
        });
        Self { tasks, arms, trials }
    }

    /// The figures as a table, with their intervals.
    pub fn text(&self) -> String {
        let row = |title: &str, [bare, omh]: [String; 2]| format!("{title:<17}{bare:<27}{omh}\n");
        let mut text = row(&count(self.tasks, "task"), Arm::ALL.map(|it| it.name().into()));
        for (title, estimate, word) in MEASURES {
            let cell = |it: Estimate| {
                format!("{} ({} to {})", word(it.value), word(it.low), word(it.high))
            };
            text += &row(title, self.arms.each_ref().map(estimate).map(cell));
        }
        text += &row("Solved alone", self.arms.each_ref().map(|it| it.solved_alone.to_string()));
        text += "\nThe ranges are 95% confidence intervals.";
        if let unpriced @ 1.. = self.arms.iter().map(|it| it.unpriced).sum() {
            text += &format!(
                " The cost leaves out {}, for which none was reported.",
                count(unpriced, "trial")
            );
        }
        text
    }
}

//! A pull request's title and description, from the records of its branch.

use omh_core::text::{count, headline, inert, one_line, shorten};
use omh_core::{CheckResult, Criterion, Fact, Fault, Goal, Judgment, Round, Sha};
use omh_workspace::Workspace;

use crate::thread::as_text;

const MOST_ROUNDS: usize = 200;
/// GitHub takes 65,536 characters.
const LONGEST_PART: usize = 14_000;

/// What a branch holds beyond its base.
pub(crate) struct Work {
    goal: Option<Goal>,
    /// Oldest first, each with its id.
    rounds: Vec<(String, Round)>,
    audit: Option<(Vec<CheckResult>, Option<Judgment>)>,
}

impl Work {
    pub(crate) async fn on(workspace: &Workspace, base: &Sha) -> Result<Self, Fault> {
        let (repo, project) = (&workspace.checkout.repo, &workspace.checkout.project);
        let (mut rounds, mut audit) = (Vec::new(), None);
        for checkpoint in repo.checkpoints(workspace.name(), MOST_ROUNDS).await? {
            if repo.is_ancestor(&checkpoint.commit, base).await? {
                break;
            }
            let record = checkpoint.round.parse().ok().and_then(|id| project.record(&id).ok());
            rounds.splice(..0, record.and_then(|it| Some((checkpoint.round, it.round()?.clone()))));
        }
        let goal = project.shared_ledger()?.latest_goal().cloned();
        if let Some(((_, last), goal)) = rounds.last().zip(goal.as_ref()) {
            project.records_since(last.started, |record| match record.fact {
                Fact::Audit(it) if it.goal == goal.id && it.milestone.is_none() && it.proven() => {
                    audit = Some((it.checks, it.judgment));
                }
                _ => {}
            })?;
        }
        Ok(Self { goal, rounds, audit })
    }

    pub(crate) fn title(&self) -> String {
        let title = match (&self.goal, &self.rounds[..]) {
            (Some(goal), _) => headline(&goal.text).0.to_owned(),
            (_, []) => "Commits that were not pushed yet".into(),
            (_, [(_, only)]) => only.task.title.clone(),
            (_, [(_, first), rest @ ..]) => {
                format!("{}, and {}", first.task.title, count(rest.len(), "other task"))
            }
        };
        inert(&shorten(&one_line(&title), 200))
    }

    /// The message of a squashed commit, in which omh finds its rounds again.
    pub(crate) fn message(&self) -> String {
        let trailers = self
            .rounds
            .iter()
            .map(|(id, it)| format!("Omh-Task: {}\nOmh-Round: {id}\n", it.task.id));
        format!("{}\n\n{}", self.title(), trailers.collect::<String>())
    }

    pub(crate) fn description(&self, issue: Option<u64>) -> String {
        let verdict = self.audit.as_ref().and_then(|it| it.1.as_ref());
        let of_goal = self.goal.iter().map(|goal| {
            let mut criteria = goal.acceptance();
            criteria.iter_mut().take(1).for_each(|it| it.text = headline(&it.text).0.into());
            proof(&criteria, verdict, self.audit.as_ref().map_or(&[], |it| &it.0))
        });
        let of_rounds = self.rounds.iter().map(|(_, it)| {
            let judgment = it.attempts.last().and_then(|it| it.judgment.as_ref());
            format!("{}\n{}\n", it.task.title, proof(&it.task.acceptance(), judgment, it.checks()))
        });
        let rounds = || self.rounds.iter().map(|it| &it.1);
        let remarks =
            rounds().flat_map(Round::remarks).chain(verdict.iter().flat_map(|it| &it.remarks));
        let tests = rounds()
            .flat_map(Round::changed_tests)
            .map(|(it, why)| format!("- {}: {} {why}\n", it.subject, it.change));
        let parts: [(_, String); 4] = [
            ("The goal's criteria, and their evidence", of_goal.collect()),
            ("The judge's remarks", remarks.map(|it| format!("- {it}\n")).collect()),
            ("Existing tests that were changed", tests.collect()),
            ("Each task's criteria, and their evidence", of_rounds.collect()),
        ];
        let parts = parts.iter().filter(|it| !it.1.is_empty());
        let parts: String = parts
            .map(|(title, text)| {
                format!("\n\n## {title}\n\n{}", as_text(text.trim_end(), LONGEST_PART))
            })
            .collect();
        let closes = issue.map(|it| format!("Closes #{it}\n\n")).unwrap_or_default();
        format!(
            "{closes}An agent wrote this, and omh verified it. omh ran the checks itself, and the other evidence is a model's.{parts}"
        )
    }
}

fn proof(criteria: &[Criterion], judgment: Option<&Judgment>, checks: &[CheckResult]) -> String {
    let judged = criteria.iter().map(|criterion| {
        let answer = judgment.and_then(|it| it.criteria.iter().find(|it| it.is_about(criterion)));
        let answer = answer.map_or("not put to a judge".into(), |it| {
            format!("{}: {}", it.status, one_line(&it.evidence))
        });
        format!("- {}\n  {}\n", shorten(&one_line(&criterion.text), 500), shorten(&answer, 800))
    });
    format!("{}Checks: {}\n", judged.collect::<String>(), CheckResult::lines(checks))
}

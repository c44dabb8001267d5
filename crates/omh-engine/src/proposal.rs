//! From what a planner proposes, or an auditor finds missing, to tasks that omh can queue.

use std::collections::BTreeSet;

use jiff::Timestamp;
use omh_core::text::{gist, one_line, shorten};
use omh_core::{
    Audit, Goal, Id, Objection, Plan, PlannerReply, ProposedTask, Task, TestPolicy, Verdict,
};
use omh_project::{Ledger, Project};

use crate::{Verifier, new_id};

const LONGEST_TITLE: usize = 300;
const LONGEST_LIST: usize = 300;
const LONGEST_NOTES: usize = 4000;
const MOST_FINDINGS: usize = 10;

/// The proposed tasks with ids of their own, less those that are already open or blocked.
///
/// The error is worded for the planner.
pub(crate) fn admit(
    proposed: &[ProposedTask],
    goal: &Id,
    ledger: &Ledger,
    tests: TestPolicy,
    now: Timestamp,
) -> Result<Vec<Task>, String> {
    let unfinished = (ledger.tasks.iter())
        .filter(|it| it.state.is_open())
        .map(|it| &it.task)
        .filter(|it| it.goal.as_ref().is_none_or(|id| id == goal));
    let mut known: Vec<Task> = unfinished.cloned().collect();
    let old = known.len();
    let mut places = Vec::new();
    for proposal in proposed {
        let task = to_task(proposal, goal, tests, now)?;
        let twin = known.iter().position(|it| gist(&it.title) == gist(&task.title));
        places.push(twin.unwrap_or(known.len()));
        known.extend(twin.is_none().then_some(task));
    }
    for (proposal, &place) in proposed.iter().zip(&places).filter(|it| *it.1 >= old) {
        for name in &proposal.after {
            let named =
                |it: &ProposedTask| it.id.as_ref() == Some(name) || gist(&it.title) == gist(name);
            let queued = || {
                ledger
                    .tasks
                    .iter()
                    .map(|it| &it.task)
                    .find(|it| it.id.answers_to(name) || gist(&it.title) == gist(name))
            };
            let earlier =
                proposed.iter().position(named).map(|index| &known[places[index]]).or_else(queued);
            let id = earlier
                .ok_or_else(|| format!("`after` names `{name}`, which is no task"))?
                .id
                .clone();
            known[place].after.push(id);
        }
    }
    let new = known.split_off(old);
    match in_cycle(&new) {
        Some(task) => {
            Err(format!("`after` makes a dependency cycle that holds up `{}`", task.title))
        }
        None => Ok(new),
    }
}

/// `tasks`, of which those that name no files own the package in which `goal` was given.
pub(crate) fn within_package(mut tasks: Vec<Task>, goal: &Goal) -> Vec<Task> {
    for task in tasks.iter_mut().filter(|it| it.owns.is_empty()) {
        task.owns.extend(goal.package.iter().map(|it| format!("{it}/**")));
    }
    tasks
}

/// Fails, in words for the planner, if a task has a check that no executor could make pass.
pub(crate) fn refuse_flawed_checks(
    proposed: &[ProposedTask],
    verifier: &dyn Verifier,
) -> Result<(), String> {
    let checks = proposed.iter().flat_map(|it| &it.checks).filter(|it| !it.trim().is_empty());
    let flaws: Vec<_> =
        checks.filter_map(|it| verifier.flaw_in_check(it)).take(MOST_FINDINGS).collect();
    if flaws.is_empty() { Ok(()) } else { Err(flaws.join("; ")) }
}

fn to_task(
    proposal: &ProposedTask,
    goal: &Id,
    tests: TestPolicy,
    now: Timestamp,
) -> Result<Task, String> {
    let filled = |items: &[String]| -> Vec<_> {
        items.iter().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect()
    };
    let title = one_line(&proposal.title);
    if title.is_empty() {
        return Err("a task has an empty title".into());
    }
    let mut task = Task::new(new_id('T', now), shorten(&title, LONGEST_TITLE));
    task.criteria = filled(&proposal.criteria);
    if task.title != title {
        task.criteria.insert(0, title);
    }
    task.checks = filled(&proposal.checks);
    task.owns = filled(&proposal.owns);
    task.reads = filled(&proposal.reads);
    if tests != TestPolicy::Locked {
        task.changes_tests = filled(&proposal.changes_tests);
    }
    task.category = proposal.category.unwrap_or_default();
    task.stakes = proposal.stakes.unwrap_or_default();
    task.priority = proposal.priority.unwrap_or_default();
    task.goal = Some(goal.clone());
    task.milestone = label(proposal.milestone.as_ref());
    task.core_goal = label(proposal.core_goal.as_ref());
    task.notes = proposal.notes.as_deref().map(one_line).filter(|it| !it.is_empty());
    task.notes.iter_mut().for_each(|it| *it = shorten(it, LONGEST_NOTES));
    task.prediction.clone_from(&proposal.prediction);
    task.authority.clone_from(&proposal.authority);
    let lists = [&task.criteria, &task.checks, &task.owns, &task.reads, &task.changes_tests];
    if lists.iter().any(|it| it.len() > LONGEST_LIST) {
        return Err(format!("`{}` has a list of more than {LONGEST_LIST} items", task.title));
    }
    Project::fits_queue(&task).map_err(|error| format!("`{}`: {error}", task.title))?;
    Ok(task)
}

/// The plan of `tasks`, in which each names a milestone and a core goal if any of the goal's do, and the roadmap gains
/// those that it lacks.
pub(crate) fn on_the_roadmap(
    mut tasks: Vec<Task>,
    reply: &PlannerReply,
    ledger: &Ledger,
    goal: &Id,
) -> Plan {
    let listed = |title: &str| ledger.milestones.iter().find(|it| gist(&it.title) == gist(title));
    let earlier =
        ledger.tasks.iter().map(|it| &it.task).filter(|it| it.goal.as_ref() == Some(goal));
    let core_goal = tasks.iter().chain(earlier.clone()).find_map(|it| it.core_goal.clone());
    let named = tasks.iter().chain(earlier).filter_map(|it| it.milestone.clone());
    let proposed = reply.milestones.iter().filter_map(|it| label(Some(it)));
    let current = named.chain(proposed.clone()).find(|it| listed(it).is_none_or(|it| !it.done));
    for task in &mut tasks {
        task.milestone = task.milestone.take().or_else(|| current.clone());
        task.core_goal = task.core_goal.take().or_else(|| core_goal.clone());
    }
    let mut plan = Plan::from(tasks);
    for title in proposed.chain(plan.tasks.iter().filter_map(|it| it.milestone.clone())) {
        if listed(&title).is_none() && !plan.milestones.iter().any(|it| gist(it) == gist(&title)) {
            plan.milestones.push(title);
        }
    }
    plan.covers_goal = reply.covers_goal && reply.questions.is_empty();
    plan.strategy = label(reply.strategy.as_ref());
    plan
}

/// `goal`, with each of the planner's `criteria` that it lacks.
pub(crate) fn with_criteria(mut goal: Goal, criteria: &[String]) -> Goal {
    for criterion in criteria.iter().map(|it| shorten(&one_line(it), LONGEST_NOTES)) {
        let is_known =
            goal.criteria.iter().chain([&goal.text]).any(|it| gist(it) == gist(&criterion));
        if !criterion.is_empty() && !is_known {
            goal.criteria.push(criterion);
        }
    }
    goal
}

/// A task for each finding of a failed `audit` that has not had one.
pub(crate) fn from_findings(audit: &Audit, ledger: &Ledger, now: Timestamp) -> Vec<Task> {
    let verdict = audit.judgment.as_ref().map(|it| it.verdict);
    if matches!(verdict, Some(Verdict::Blocked | Verdict::Escalate)) {
        return Vec::new();
    }
    // The auditor's own words say what to do, where a criterion only says what is missing.
    let has_words = audit.judgment.as_ref().is_some_and(|it| !it.findings.is_empty());
    let wanted = audit.findings.iter().filter(|it| match it.rule {
        Objection::Criterion => !has_words,
        _ => has_words || it.subject != "review",
    });
    let earlier =
        ledger.tasks.iter().map(|it| &it.task).filter(|it| it.goal.as_ref() == Some(&audit.goal));
    let mut seen: BTreeSet<_> = earlier.clone().map(|it| gist(&it.title)).collect();
    let nearest = earlier.max_by_key(|it| it.milestone == audit.milestone);
    let tasks = wanted.map(|finding| {
        let mut task = Task::new(new_id('T', now), "");
        if finding.rule == Objection::TaskCheck {
            task.title = format!("Make this check pass: {}", finding.subject);
            task.checks.push(finding.subject.clone());
        } else {
            task.title = format!("Put right: {}", finding.message);
            task.criteria.push(format!("This no longer holds: {}", one_line(&finding.message)));
        }
        task.title = shorten(&one_line(&task.title), 120);
        task.goal = Some(audit.goal.clone());
        task.milestone = audit.milestone.clone().or_else(|| nearest?.milestone.clone());
        task.core_goal = nearest.and_then(|it| it.core_goal.clone());
        task
    });
    tasks.filter(|it| seen.insert(gist(&it.title))).take(MOST_FINDINGS).collect()
}

fn label(text: Option<&String>) -> Option<String> {
    text.map(|it| shorten(&one_line(it), LONGEST_TITLE)).filter(|it| !it.is_empty())
}

fn in_cycle(tasks: &[Task]) -> Option<&Task> {
    let mut waiting: Vec<&Task> = tasks.iter().collect();
    while let Some(free) = (waiting.iter())
        .position(|task| !waiting.iter().any(|other| task.after.contains(&other.id)))
    {
        waiting.swap_remove(free);
    }
    waiting.first().copied()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn admitted(tasks: Value, tests: TestPolicy) -> Result<Vec<Task>, String> {
        let proposed: Vec<ProposedTask> = serde_json::from_value(tasks).unwrap();
        admit(&proposed, &Id::derived('G', 1), &Ledger::default(), tests, Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn a_dependency_is_named_by_alias_or_title_and_a_twin_is_left_out() {
        let tasks = json!([
            {"title": "Second", "after": ["a"]},
            {"title": "First", "id": "a"},
            {"title": "Third", "after": ["second"]},
            {"title": "first."},
        ]);
        let tasks = admitted(tasks, TestPolicy::Amendable).unwrap();
        assert_eq!(tasks.len(), 3);
        assert_eq!((&tasks[0].after[0], &tasks[2].after[0]), (&tasks[1].id, &tasks[0].id));
    }

    #[test]
    fn a_plan_that_cannot_be_queued_says_why() {
        let cases = [
            (json!([{"title": "A", "after": ["B"]}, {"title": "B", "after": ["A"]}]), "cycle"),
            (json!([{"title": "A", "after": ["A"]}]), "cycle"),
            (json!([{"title": "A", "after": ["nothing"]}]), "no task"),
            (json!([{"title": " \n"}]), "empty title"),
        ];
        for (tasks, why) in cases {
            assert!(admitted(tasks, TestPolicy::Amendable).unwrap_err().contains(why));
        }
    }

    #[test]
    fn locked_tests_are_not_the_planners_to_open() {
        let tasks = json!([{"title": "A", "changes_tests": ["tests/**"]}]);
        assert!(admitted(tasks.clone(), TestPolicy::Locked).unwrap()[0].changes_tests.is_empty());
        assert_eq!(admitted(tasks, TestPolicy::Amendable).unwrap()[0].changes_tests, ["tests/**"]);
    }
}

//! What is asked of a verdict before it counts, and parting one that covers a task and its goal.

use std::path::Path;

use omh_core::{Assessment, Criterion, Goal, Judgment, Proof, Task, Verdict};
use omh_memory::missing_citations;

/// Refuses a pass that leaves a criterion out or invents its evidence: that is the judge's slip,
/// not the executor's. A file that the change touches may be cited even though it is gone, and so may
/// omh's own pages, which the prompt quotes.
pub(crate) fn complete(
    judgment: Judgment,
    criteria: &[Criterion],
    tree: &Path,
    changed: &[String],
) -> Result<Judgment, String> {
    if judgment.verdict != Verdict::Pass {
        return Ok(judgment);
    }
    let missing: Vec<_> = judgment.unanswered(criteria).iter().map(|it| it.id.as_str()).collect();
    if !missing.is_empty() {
        return Err(format!(
            "the verdict is `pass`, but `criteria` has no entry for {}",
            missing.join(", ")
        ));
    }
    let removed =
        |cited: &String| changed.iter().any(|it| cited.starts_with(it) && !tree.join(it).exists());
    let cited =
        judgment.criteria.iter().flat_map(|it| missing_citations(&it.evidence, &tree.to_owned()));
    match cited.filter(|it| !removed(it) && !it.starts_with(".omh/")).collect::<Vec<_>>().join(", ")
    {
        none if none.is_empty() => Ok(judgment),
        invented => Err(format!("its evidence cites what does not exist: {invented}")),
    }
}

/// The criteria of `goal`, numbered on from those of `task`.
pub(super) fn after_those_of(task: &Task, goal: &Goal) -> Vec<Criterion> {
    let mut criteria = goal.acceptance();
    (task.acceptance().len() + 1..).zip(&mut criteria).for_each(|(n, it)| it.id = format!("C{n}"));
    criteria
}

/// The verdict on the task, and that on the goal if it is whole. `bar` is the goal's criteria as
/// the judge was given them.
pub(super) fn split(mut judgment: Judgment, bar: &[Criterion]) -> (Judgment, Option<Judgment>) {
    let is_whole = !bar.is_empty() && judgment.unanswered(bar).is_empty();
    let (mut on_goal, mut own) = (judgment.clone(), Vec::new());
    on_goal.criteria.clear();
    let is_own = |answer: &&Assessment| bar.iter().all(|it| !answer.is_about(it));
    let fails_its_own = judgment.criteria.iter().filter(is_own).any(|it| it.status != Proof::Pass);
    for mut answer in std::mem::take(&mut judgment.criteria) {
        match bar.iter().position(|it| answer.is_about(it)) {
            None => own.push(answer),
            Some(at) if judgment.verdict == Verdict::Pass => {
                answer.id = format!("C{}", at + 1);
                on_goal.criteria.push(answer);
            }
            Some(_) if answer.status == Proof::Pass || fails_its_own => {}
            // The executor knows no criterion by that id.
            Some(at) => {
                let asked = omh_core::text::shorten(&bar[at].text, 300);
                judgment
                    .findings
                    .push(format!("The goal ({asked}) is not met: {}", answer.evidence));
            }
        }
    }
    (judgment.criteria, judgment.text) = (own, None);
    on_goal.remarks.clear();
    if on_goal.criteria.iter().any(|it| it.status != Proof::Pass) {
        on_goal.verdict = Verdict::Revise;
    }
    let counts = is_whole && judgment.verdict == Verdict::Pass;
    (judgment, counts.then_some(on_goal))
}

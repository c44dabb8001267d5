//! The sections on the project, its person and what a role has to work with.

use omh_core::text::{code_span, head_and_tail, one_line, shorten};
use omh_core::{Ask, Decision, Goal, Role};
use omh_project::Briefing;

use super::text::{LONGEST_DATA, bullets, data, section};
use crate::Policy;
use crate::policy::MOST_QUESTIONS;

pub(crate) fn project(briefing: &Briefing, role: Role, goal: Option<&Goal>) -> String {
    let only = |wanted: bool, text: &str| if wanted { text } else { "" }.to_owned();
    let parts = |goal: &Goal| only(role != Role::Judge, &bullets(&goal.criteria));
    let served = goal.map(|it| format!("{}\n\n{}", it.text, parts(it)));
    let roadmap = head_and_tail(&briefing.roadmap, LONGEST_DATA);
    section("The project's core goals", &briefing.core_goals)
        + &section("What counts as evidence here", only(role != Role::Refiner, &briefing.evidence))
        + &section("Its roadmap", only(role == Role::Planner, &roadmap))
        + &section("The goal that the task serves", served.unwrap_or_default())
}

/// Every decision and message, since none may be lost.
pub(crate) fn person<'a>(said: &[String], decisions: impl Iterator<Item = &'a Decision>) -> String {
    // Work on an approved plan is given the plan, and other work must not take it for its own.
    let decisions =
        decisions.filter(|it| !(it.granted && matches!(it.request.ask, Ask::Plan { .. })));
    let decided = decisions.map(|it| {
        let ask = code_span(&shorten(&one_line(&it.request.ask.to_string()), 500));
        match (&it.request.ask, it.granted, it.text.as_deref()) {
            (Ask::Question { .. }, true, text) => {
                format!("Question: {ask}\nAnswer: {}", text.unwrap_or("Yes."))
            }
            (_, _, text) => format!("{}: {ask}. {}", it.word(), text.unwrap_or_default()),
        }
    });
    section("From the person", bullets(decided.chain(said.iter().cloned())))
}

/// Asks for a task's place in the project's aims, where there are any to choose from.
pub(crate) fn aims(briefing: &Briefing) -> String {
    let asked = [
        (
            &briefing.roadmap,
            "Give as `milestone` the outcome on the roadmap that a task advances, if there is one.",
        ),
        (&briefing.core_goals, "Give as `core_goal` the core goal that a task serves."),
    ];
    asked.iter().filter(|it| !it.0.is_empty()).map(|it| format!("{}\n", it.1)).collect()
}

pub(crate) fn jobs(jobs: usize) -> String {
    let how = format!(
        "Up to {jobs} tasks run at once, where none owns a file that another owns or `reads`. Give \
         at least that many independent tasks if you can, each with narrow `owns`."
    );
    if jobs > 1 { section("Parallel work", how) } else { String::new() }
}

pub(crate) const PLAN_IN_PLACE: &str = "\nThe work is done in place, on a live system, so a task need \
change no file. Give each one `checks` that look at that system, where a command can.\n";

pub(crate) const IN_PLACE: &str = "\nThe work is done in place, on a live system, so the files may not \
show it. Inspect that system with your tools, and change nothing there.\n";

/// Stands in a packet for the command that reaches the advisor, which each machine has elsewhere.
pub(crate) const ASK: &str = "{{omh ask}}";

/// The same for the command that searches the code.
pub(crate) const CONTEXT: &str = "{{omh context}}";

/// What `role` has beyond its working directory.
pub(crate) fn means(policy: &Policy, role: Role) -> String {
    let search =
        format!("`{CONTEXT} \"a name, or what the code does\"` finds code in the project.");
    let ask = format!(
        "For a hard question, `{ASK} \"…\"` reaches a stronger model, at most {MOST_QUESTIONS} times. Allow it minutes."
    );
    let in_place = "This time the directory is the person's own checkout, and the work may lie in a \
                    live system. Touch only what the task needs, and run no git command that changes anything.";
    let tools = "The project's tools are set up, with the packages that it needed before this work. \
                 Whatever you run can write only outside the project.";
    let lines = [
        (tools, !role.writes()),
        (&search, policy.context_command.is_some()),
        (&ask, role.writes() && policy.ask_command.is_some()),
        (in_place, role.writes() && policy.in_place),
    ];
    lines.iter().filter(|it| it.1).map(|it| format!("{}\n", it.0)).collect()
}

/// The documents that a learner may have edited. Those under `.omh/` are not in its tree.
pub(crate) fn documents(documents: &[(&str, String)]) -> String {
    let listed = documents.iter().map(|(path, text)| match path.starts_with(".omh/") {
        true => format!("- {path}:\n{}", data(&head_and_tail(text, 6000))),
        false => format!("- {path}\n"),
    });
    section("Documents to keep current", listed.collect::<String>())
}

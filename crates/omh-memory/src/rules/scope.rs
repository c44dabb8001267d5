//! Whose work a rule reaches.

use omh_core::memory::{RuleDraft, RuleScope};
use omh_core::{Category, Role};

use crate::citations::mentioned;
use crate::patterns::{PathPattern, fixed_part, tidy};
use crate::words::{Terms, content, stems, topic};
use crate::{Kind, Recalled, Rule, Scope};

/// What people call the part of the loop that a role plays, beside the role's own name.
const PHASES: [(Role, &str); 5] = [
    (Role::Planner, "plan"),
    (Role::Executor, "execution implementation"),
    (Role::Judge, "review evaluation verification"),
    (Role::Auditor, "audit"),
    (Role::Learner, "learning"),
];

/// Files which show that any task of a project may come to use a tool.
const TOOL_FILES: [(&str, &str); 8] = [
    ("cargo", "Cargo.toml"),
    ("go", "go.mod"),
    ("make", "Makefile"),
    ("npm", "package.json"),
    ("pnpm", "pnpm-lock.yaml"),
    ("poetry", "poetry.lock"),
    ("uv", "uv.lock"),
    ("yarn", "yarn.lock"),
];

/// The rule as a prompt carries it, if the work is in its scope.
pub(crate) fn recalled(rule: &Rule, scope: &Scope<'_>) -> Option<Recalled> {
    let (kind, said) = (rule.scope?, wording(scope));
    let applies = match kind {
        RuleScope::Global | RuleScope::Repo => true,
        RuleScope::PathFamily => globs(rule).iter().any(|it| reaches_path(it, scope, &said)),
        _ => match &rule.scope_value {
            Some(value) => split(value).any(|name| reaches_name(kind, name, scope, &stems(&said))),
            None => !topic(&rule.trigger).is_disjoint(&topic(&said)),
        },
    };
    let [text, when, then, cue] =
        [&rule.harness_rule, &rule.trigger, &rule.preferred_behavior, &rule.verification_cue];
    let stop = if text.ends_with(['.', '!']) { "" } else { "." };
    let text = format!("{text}{stop} (Applies: {when} | Do: {then} | Verify: {cue})");
    let reason = format!("its scope is {kind} {}", rule.scope_value.as_deref().unwrap_or_default());
    applies.then(|| Recalled {
        trusted: true,
        reason: reason.trim_end().to_owned(),
        ..Recalled::new(&rule.id, Kind::Rule, text)
    })
}

/// A path family: its `scope_value`, or else the paths that its trigger names.
pub(super) fn globs(rule: &RuleDraft) -> Vec<PathPattern> {
    let Some(value) = &rule.scope_value else {
        let words = rule.trigger.split(' ').map(|it| it.trim_end_matches(['.', ',', ';']));
        return words.filter(|it| it.contains(['/', '*'])).map(PathPattern::new).collect();
    };
    split(value).map(PathPattern::new).collect()
}

/// Splits at the commas outside braces.
fn split(value: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = value.split(move |it| {
        depth += i32::from(it == '{') - i32::from(it == '}');
        it == ',' && depth == 0
    });
    parts.map(str::trim).filter(|it| !it.is_empty())
}

fn wording(scope: &Scope<'_>) -> String {
    let Some(task) = scope.task else { return scope.text.to_owned() };
    format!("{}\n{}", task.title, task.criteria.join("\n"))
}

fn reaches_path(family: &PathPattern, scope: &Scope<'_>, said: &str) -> bool {
    let owns: Vec<_> =
        scope.task.iter().flat_map(|it| &it.owns).map(|it| PathPattern::new(it)).collect();
    // A file that the task reads, but may not change, does not bring it into the family.
    let is_owned = |path: &str| owns.is_empty() || owns.iter().any(|it| it.holds(path));
    let mut paths = scope.paths.iter().map(|it| tidy(it)).chain(mentioned(said));
    let folder = fixed_part(&family.name);
    let name = topic(folder.rsplit('/').next().unwrap_or_default());
    let is_named = (!name.is_empty() && name.is_subset(&topic(said)))
        || said.contains(&format!("{folder}/")) && !folder.is_empty();
    owns.iter().any(|it| it.meets(family))
        || paths.any(|it| family.holds(&it) && is_owned(&it))
        || (owns.is_empty() && is_named)
}

fn reaches_name(kind: RuleScope, name: &str, scope: &Scope<'_>, said: &Terms) -> bool {
    let filler = stems("task work tool workflow role phase step");
    let wanted: Terms = content(name).difference(&filler).cloned().collect();
    let is_in = |terms: &Terms| !wanted.is_empty() && wanted.is_subset(terms);
    let category = scope.task.map_or(Category::Other, |it| it.category);
    match kind {
        RuleScope::TaskFamily => {
            let named = Category::ALL
                .iter()
                .find(|it| stems(it.as_str()) == stems(name) || stems(it.as_str()) == wanted);
            match named {
                Some(named) if category != Category::Other => *named == category,
                Some(Category::Other) => scope.task.is_some(),
                _ => is_in(said),
            }
        }
        RuleScope::Workflow => {
            let plays = |role: &Role| {
                let phases = PHASES.iter().find(|(it, _)| it == role).map_or("", |(_, it)| it);
                is_in(&stems(&format!("{role} {phases}")))
            };
            if Role::ALL.iter().any(plays) { plays(&scope.role) } else { is_in(said) }
        }
        _ => {
            let checks = scope.task.map(|it| it.checks.join("\n")).unwrap_or_default();
            let file = TOOL_FILES.iter().find(|(tool, _)| tool.eq_ignore_ascii_case(name));
            let is_agent = !scope.agent.is_empty() && stems(scope.agent).is_subset(&wanted);
            is_agent
                || is_in(said)
                || is_in(&stems(&checks))
                || (scope.role.writes()
                    && file.is_some_and(|(_, it)| scope.files.read(it).is_some()))
        }
    }
}

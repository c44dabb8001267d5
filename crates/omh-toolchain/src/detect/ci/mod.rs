//! The checks that a project declares for itself, in its CI workflows, in tox and in nox.

mod adopt;
mod job;
mod tox;
mod workflows;

use std::path::Path;

use omh_core::re;
use omh_core::text::{one_line, shorten};
use serde::Serialize;

pub(super) use adopt::adopt;
pub(super) use job::Job;
pub(super) use tox::ini;
pub(super) use workflows::{is_workflow, texts, yaml};

use super::project::quote;
use super::tools::{self, Kind, Tool};

/// The most that are read of one project.
const MOST_DECLARED: usize = 200;

/// One check of the project's CI, and what omh makes of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CiCheck {
    /// The command, or the action, as CI has it.
    pub command: String,
    /// The file that declares it, and its job there.
    pub source: String,
    /// The check with which omh runs the same tools.
    pub runs_as: Option<String>,
    /// Why omh leaves it out, if it does.
    pub left_out: Option<String>,
}

/// A command or an action of a job.
pub(super) struct Declared {
    source: String,
    dir: String,
    /// Empty for an action.
    words: Vec<String>,
    shown: String,
    /// The assignments that go before it.
    variables: Vec<String>,
    tools: Vec<Tool>,
    /// Why omh cannot run it as it stands.
    obstacle: Option<String>,
}

/// The jobs of the CI service, and those of tox and nox in each of `folders`.
pub(super) fn jobs(tree: &Path, folders: &[String]) -> Vec<Job> {
    let workflows = workflows::read(tree);
    let scripts = workflows.iter().flat_map(|it| &it.steps).map(|it| format!("{}\n", it.script));
    let scripts: String = scripts.collect();
    let own = folders.iter().flat_map(|it| tox::read(tree, it, &scripts));
    own.chain(workflows).collect()
}

pub(super) fn declared(tree: &Path, jobs: &[Job]) -> Vec<Declared> {
    let has_own = jobs.iter().any(|it| re!(r"^([tn]ox|pyproject)").is_match(&it.source));
    let mut found = Vec::<Declared>::new();
    for job in jobs {
        let is_chore =
            re!(r"(?i)publish|release|deploy|label|stale|bot\b|merge|pages").is_match(&job.source);
        for one in commands(tree, job).into_iter().chain(actions(tree, job)) {
            // Their environments are listed one by one.
            let starts_own = has_own && one.words.iter().any(|it| it == "tox" || it == "nox");
            let is_known = one.tools.iter().any(|it| it.kind != Kind::Other);
            let is_same = |it: &Declared| {
                (&it.shown, &it.dir, &it.variables) == (&one.shown, &one.dir, &one.variables)
            };
            if !starts_own
                && (is_known || !is_chore)
                && found.len() < MOST_DECLARED
                && !found.iter().any(is_same)
            {
                found.push(one);
            }
        }
    }
    found
}

fn commands(tree: &Path, job: &Job) -> Vec<Declared> {
    let mut found = Vec::new();
    for step in &job.steps {
        // A job may have checked the project out in a folder of its own choosing.
        let start = if tree.join(&step.dir).is_dir() { step.dir.as_str() } else { "" };
        let variables = step.variables.iter().map(|(name, it)| format!("{name}={} ", quote(it)));
        found.extend(tools::steps(&step.script, start).into_iter().map(|(dir, words)| Declared {
            source: job.source.clone(),
            shown: words.join(" "),
            tools: tools::of_step(tree, &dir, &words),
            variables: variables.clone().collect(),
            obstacle: job.needs_services.then(|| "its job has services".into()),
            dir,
            words,
        }));
    }
    found
}

/// The actions of `job` that may check something. Most only prepare it.
fn actions(tree: &Path, job: &Job) -> Vec<Declared> {
    let checks = re!(
        r"(?i)test|lint|check|build|fmt|format|audit|verify|typ[eio]|fuzz|valid|pre-commit|prek|deny",
        r"|codeql|zizmor|/workflows/|^\./"
    );
    let sets_up = re!(r"(?i)checkout|setup|cache|upload|download|install|/init");
    let action = |action: &String| {
        let name = action.rsplit('/').next().unwrap_or(action).trim_end_matches("-action");
        let (dir, words, variables) = Default::default();
        Declared {
            source: job.source.clone(),
            shown: action.clone(),
            tools: tools::of_step(tree, "", &[name.to_owned()]),
            obstacle: Some("only the CI service can run it".into()),
            dir,
            words,
            variables,
        }
    };
    job.actions
        .iter()
        .filter(|it| checks.is_match(it) && !sets_up.is_match(it))
        .map(action)
        .collect()
}

impl Declared {
    /// The tools that it stands for: those that omh knows, or else all.
    fn decisive(&self) -> impl Iterator<Item = &Tool> {
        let has_known = self.tools.iter().any(|it| it.kind != Kind::Other);
        self.tools.iter().filter(move |it| !has_known || it.kind != Kind::Other)
    }

    /// Whether the `checks`, which run `tools`, do all that it does.
    fn is_covered_by(&self, checks: &str, tools: &[Tool]) -> bool {
        self.decisive().all(|wanted| tools.iter().any(|it| it.covers(wanted)))
            && self.variables.iter().all(|it| checks.contains(it))
    }
}

/// How each of `declared` stands with a project that has these `checks`.
pub(super) fn account(tree: &Path, declared: &[Declared], checks: &[String]) -> Vec<CiCheck> {
    let tools: Vec<_> = checks.iter().map(|it| tools::of_script(tree, "", it)).collect();
    let all = tools.concat();
    let shown = |text: &str| shorten(&one_line(&text.replace(char::is_control, " ")), 200);
    let account = |it: &Declared| {
        let takes_part =
            |own: &&Vec<Tool>| it.decisive().any(|it| own.iter().any(|own| own.is_like(it)));
        let parts =
            checks.iter().zip(&tools).filter(|it| takes_part(&it.1)).map(|it| it.0.as_str());
        let whole = checks
            .iter()
            .zip(&tools)
            .find(|own| it.is_covered_by(own.0, own.1))
            .map(|it| it.0.clone());
        let runs_as = whole.or_else(|| {
            it.is_covered_by(&checks.concat(), &all).then(|| Vec::from_iter(parts).join("; "))
        });
        let why = it.obstacle.as_deref().unwrap_or("it is not among the checks");
        let left_out = runs_as.is_none().then(|| shown(why));
        CiCheck { command: shown(&it.shown), source: shown(&it.source), runs_as, left_out }
    };
    declared.iter().map(account).collect()
}

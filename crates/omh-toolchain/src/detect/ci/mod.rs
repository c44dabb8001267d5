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

/// A command of a job that checks something.
pub(super) struct Declared {
    source: String,
    dir: String,
    /// Empty for an action.
    words: Vec<String>,
    shown: String,
    /// The variables that go before it.
    flags: String,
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
    let checks = re!(
        r"(?i)test|lint|check|\bdocs?\b|sphinx|mkdocs|build|fmt|format|audit|verify|typ[eio]|spec",
        r"|cover|fuzz|valid|pre-commit|prek|deny|codeql|zizmor|miri|bench|\b[tn]ox\b|\brake\b|\bci\b"
    );
    let sets_up = re!(r"(?i)checkout|setup|cache|upload|download|install|codecov|coveralls|/init");
    let has_own = jobs.iter().any(|it| re!(r"^([tn]ox|pyproject)").is_match(&it.source));
    let mut found = Vec::<Declared>::new();
    for job in jobs {
        let bare = |shown: &str, tools, obstacle: Option<&str>| {
            let (source, shown) = (job.source.clone(), shown.to_owned());
            let (dir, words, flags) = Default::default();
            Declared { source, dir, words, shown, flags, tools, obstacle: obstacle.map(Into::into) }
        };
        let mut own = Vec::new();
        for step in &job.steps {
            for (dir, words) in tools::steps(&step.script, &step.dir) {
                let (shown, tools) = (words.join(" "), tools::of_step(tree, &dir, &words));
                let is_known = tools.iter().any(|it| it.kind != Kind::Other);
                // Their environments are listed one by one.
                let starts_own = has_own && words.iter().any(|it| it == "tox" || it == "nox");
                if !starts_own && !tools.is_empty() && (is_known || checks.is_match(&shown)) {
                    let obstacle = job.needs_services.then_some("its job has services");
                    let flags = step.flags.iter();
                    let flags =
                        flags.map(|(name, it)| format!("{name}={} ", super::project::quote(it)));
                    own.push(Declared {
                        dir,
                        words,
                        flags: flags.collect(),
                        ..bare(&shown, tools, obstacle)
                    });
                }
            }
        }
        let is_workflow = |it: &str| it.contains("/workflows/") && checks.is_match(&job.source);
        let is_check =
            |it: &&String| (checks.is_match(it) || is_workflow(it)) && !sets_up.is_match(it);
        for action in job.actions.iter().filter(is_check) {
            let name = action.rsplit('/').next().unwrap_or(action).trim_end_matches("-action");
            let tools = tools::of_step(tree, "", &[name.to_owned()]);
            own.push(bare(action, tools, Some("only the CI service can run it")));
        }
        for one in own {
            if !found.iter().any(|it| (&it.shown, &it.dir) == (&one.shown, &one.dir)) {
                found.push(one);
            }
        }
    }
    found.truncate(MOST_DECLARED);
    found
}

impl Declared {
    /// The tools that it stands for: those that omh knows, or else all.
    fn decisive(&self) -> impl Iterator<Item = &Tool> {
        let has_known = self.tools.iter().any(|it| it.kind != Kind::Other);
        self.tools.iter().filter(move |it| !has_known || it.kind != Kind::Other)
    }

    /// Whether `tools` do all that it does.
    fn is_covered_by(&self, tools: &[Tool]) -> bool {
        self.decisive().all(|wanted| {
            let is_as_wide = |it: &Tool| {
                let own = it.widening().concat();
                let has_all = own.contains("--all-features");
                wanted
                    .widening()
                    .iter()
                    .all(|it| own.contains(it) || has_all && it.contains("features"))
            };
            tools.iter().any(|it| it.is_like(wanted) && (it.kind != Kind::Test || is_as_wide(it)))
        })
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
        let whole =
            checks.iter().zip(&tools).find(|own| it.is_covered_by(own.1)).map(|it| it.0.clone());
        let runs_as =
            whole.or_else(|| it.is_covered_by(&all).then(|| Vec::from_iter(parts).join("; ")));
        let why = it.obstacle.as_deref().unwrap_or("it is not among the checks");
        let left_out = runs_as.is_none().then(|| shown(why));
        CiCheck { command: shown(&it.shown), source: shown(&it.source), runs_as, left_out }
    };
    declared.iter().map(account).collect()
}

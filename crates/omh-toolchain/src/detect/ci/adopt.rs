//! Taking a project's own checks in place of the ones that omh has guessed.

use std::path::Path;

use omh_core::re;

use super::Declared;
use crate::detect::cargo;
use crate::detect::project::{Ecosystem, Project, quote};
use crate::detect::tools::{self, Kind, Tool};
use crate::host::Host;

/// Each check runs for every candidate, so a project gets no more.
const MOST_CHECKS: usize = 8;

/// Gives `projects` each of `declared` that can run here, and notes why the others cannot.
pub(in crate::detect) fn adopt(
    host: &Host,
    tree: &Path,
    declared: &mut [Declared],
    projects: &mut Vec<Project>,
) {
    let (mut taken, mut build) = (Vec::new(), None);
    for one in declared.iter_mut().filter(|it| it.obstacle.is_none()) {
        let has_tests = projects.iter().any(|it| it.checks.contains_key("test"));
        if one.dir.is_empty() && projects.iter().all(|it| !it.folder.is_empty()) {
            projects.push(Project::new(Ecosystem::Other, tree, ""));
        }
        let all = one.tools.iter().fold(one.shown.clone(), |all, it| all + " " + &it.name);
        let nearby = projects.iter_mut().filter(|it| it.folder == one.dir);
        let Some(project) = nearby.min_by_key(|it| !it.ecosystem.is_run_by(&all)) else {
            one.obstacle = Some("omh sets up no project in its folder".into());
            continue;
        };
        if re!(r"^(p?npm|yarn|bun)( run)? build$").is_match(&one.shown) {
            build = Some((one.source.clone(), one.shown.clone()));
        }
        let build = build.as_ref().filter(|it| it.0 == one.source).map(|it| it.1.as_str());
        let is_test = one.tools.iter().any(|it| it.kind == Kind::Test)
            || one.decisive().all(|it| it.kind == Kind::Other)
                && re!(r"^(\S+ )?\S*test").is_match(&one.shown);
        one.obstacle = obstacle(host, project, one).or_else(|| match is_test {
            true => adopt_tests(tree, project, one, has_tests, build, &mut taken),
            false => adopt_lint(tree, project, one, &mut taken),
        });
    }
}

fn obstacle(host: &Host, project: &Project, declared: &Declared) -> Option<String> {
    let is_elsewhere = |word: &String| re!(r"^(\+|-Z|--target\b)").is_match(word);
    let is_absent = |tool: &&Tool| match tool.words.as_slice() {
        [cargo, verb, ..] if cargo == "cargo" => !cargo::has_command(host, verb),
        [script, ..] if script.contains('/') && project.has(&[script]) => false,
        _ => !project.provides(host, tool.program()),
    };
    if declared.shown.contains('$') || declared.flags.contains('$') {
        Some("it needs a value that only CI has".into())
    } else if declared
        .tools
        .iter()
        .any(|it| it.program() == "cargo" && it.words.iter().any(is_elsewhere))
    {
        Some("it is for another toolchain".into())
    } else if declared.tools.iter().any(Tool::rewrites) {
        Some("it rewrites files".into())
    } else {
        let tool = declared.tools.iter().find(is_absent)?;
        let words = if tool.program() == "cargo" { 2 } else { 1 };
        Some(format!("{} is not installed", tool.words.get(..words)?.join(" ")))
    }
}

/// The suite runs once, so the first declared run can only widen the one that omh has found.
fn adopt_tests(
    tree: &Path,
    project: &mut Project,
    declared: &Declared,
    has_tests: bool,
    build: Option<&str>,
    taken: &mut Vec<String>,
) -> Option<String> {
    let Some(own) = project.checks.get("test").cloned() else {
        // Such a launcher needs a set-up that omh does not know.
        if has_tests
            || re!(r"^(bundle|pipenv|pdm|hatch)\b|^(\./)?vendor/").is_match(&declared.shown)
        {
            return Some("omh runs other tests".into());
        }
        project.checks.insert("test".into(), command(project, declared));
        return None;
    };
    let tools = tools::of_script(tree, &project.folder, &own);
    let same = declared
        .tools
        .iter()
        .find(|it| it.kind == Kind::Test && tools.iter().any(|own| own.is_like(it)));
    if let Some(same) = same.filter(|_| !taken.contains(&project.at_the_top(&own))) {
        let is_direct = matches!(&tools[..], [only] if own.ends_with(&only.words.join(" ")));
        let more = same.widening().into_iter().filter(|it| is_direct && !own.contains(it));
        let build = build.map(|it| format!("{it} && ")).unwrap_or_default();
        let wider = format!("{build}{own}{}", more.collect::<String>());
        taken.push(project.at_the_top(&wider));
        project.checks.insert("test".into(), wider);
        return None;
    }
    Some("omh runs one suite of tests for each project".into())
}

fn adopt_lint(
    tree: &Path,
    project: &mut Project,
    declared: &Declared,
    taken: &mut Vec<String>,
) -> Option<String> {
    let kind = match declared.tools.iter().map(|it| it.kind).min()? {
        Kind::Types => "types",
        Kind::Lint => "lint",
        Kind::Format => "format",
        _ => return Some("it is no test, lint or type check that omh knows".into()),
    };
    let mut name = (1..).map(|n| if n == 1 { kind.into() } else { format!("{kind}-{n}") });
    let mut name = name.find(|it: &String| !project.checks.contains_key(it))?;
    for (known, check) in &project.checks {
        let tools = tools::of_script(tree, &project.folder, check);
        let is_a_guess = known != "test" && !taken.contains(&project.at_the_top(check));
        if is_a_guess && tools.iter().all(|it| declared.tools.iter().any(|own| own.is_like(it))) {
            name.clone_from(known);
        } else if declared.is_covered_by(&tools) {
            return None;
        }
    }
    if project.checks.len() >= MOST_CHECKS && !project.checks.contains_key(&name) {
        return Some(format!("the project has {MOST_CHECKS} checks already"));
    }
    let command = command(project, declared);
    taken.push(project.at_the_top(&command));
    project.checks.insert(name, command);
    None
}

/// `declared` as it runs in a slot, where the project's own set-up stands in for CI's launchers.
fn command(project: &Project, declared: &Declared) -> String {
    let quoted = |word: &String| match re!(r"^[\w@%+=:,./*-]+$").is_match(word) {
        true => word.clone(),
        false => quote(word),
    };
    let line = |words: &[String]| Vec::from_iter(words.iter().map(quoted)).join(" ");
    let flags = if declared.shown.starts_with("cargo") { declared.flags.as_str() } else { "" };
    match declared.tools.as_slice() {
        [only]
            if project.ecosystem == Ecosystem::Python && declared.words.ends_with(&only.words) =>
        {
            let module = if only.name == "unittest" { "python3 -m " } else { "" };
            format!("{}{module}{}", project.runner, line(&only.words))
        }
        _ => format!("{flags}{}", line(&declared.words)),
    }
}

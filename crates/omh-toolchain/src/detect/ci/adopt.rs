//! Taking a project's own checks in place of the ones that omh has guessed.

use std::path::Path;

use omh_core::re;

use super::Declared;
use crate::detect::cargo;
use crate::detect::project::{Ecosystem, Project, is_suite, quote};
use crate::detect::tools::{self, Kind, Tool};
use crate::host::Host;

/// Each check runs for every candidate, so a project gets no more.
const MOST_CHECKS: usize = 8;
const MOST_SUITES: usize = 3;

/// What has been taken from CI so far.
#[derive(Default)]
struct Taken {
    checks: Vec<String>,
    /// The jobs that run a project's main tests, each with the project's folder.
    jobs: Vec<(String, String)>,
}

/// Gives `projects` each of `declared` that can run here, and notes why the others cannot.
pub(in crate::detect) fn adopt(
    host: &Host,
    tree: &Path,
    declared: &mut [Declared],
    projects: &mut Vec<Project>,
) {
    let (mut taken, mut build) = (Taken::default(), None);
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
                && re!(r"(?i)^(\S+ ){0,2}(\S*[_:/.-])?(tests?|spec)([_:. -]|$)")
                    .is_match(&one.shown);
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
        words if words.iter().any(|it| it == "-race") => !host.has("gcc") && !host.has("cc"),
        // Without Node, its package for Python downloads one.
        [pyright, ..] if pyright == "pyright" && !host.has("node") => true,
        [script, ..] if script.contains('/') && project.has(&[script]) => false,
        _ => !project.provides(host, tool.program()),
    };
    if declared.shown.contains('$') {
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

/// A run of the tests that omh has found is added to that check, and any other becomes a check.
fn adopt_tests(
    tree: &Path,
    project: &mut Project,
    declared: &Declared,
    has_tests: bool,
    build: Option<&str>,
    taken: &mut Taken,
) -> Option<String> {
    let build = build.map(|it| format!("{it} && ")).unwrap_or_default();
    let own = project.checks.get("test").cloned().unwrap_or_default();
    let is_a_guess = !taken.checks.contains(&project.at_the_top(&own));
    let job = (declared.source.clone(), project.folder.clone());
    let suites: Vec<_> = project.checks.iter().filter(|it| is_suite(it.0)).map(|it| it.1).collect();
    let is_covered =
        |it: &&String| declared.is_covered_by(it, &tools::of_script(tree, &project.folder, it));
    let (name, command) = match widened(tree, project, declared, &own).filter(|_| is_a_guess) {
        Some(wider) => ("test".into(), wider),
        None if suites.iter().any(is_covered) => return None,
        None if re!(r"^(bundle|pipenv|pdm|hatch)\b|^(\./)?vendor/").is_match(&declared.shown) => {
            return Some("it needs a set-up that omh does not know".into());
        }
        None if has_tests
            && declared.tools.iter().any(|it| it.kind == Kind::Other && is_script(it)) =>
        {
            return Some("omh cannot tell what the script needs".into());
        }
        // Such a job is most often for another platform, version or set of features.
        None if !suites.is_empty() && !taken.jobs.contains(&job) => {
            return Some("it is not of the job that runs the main tests".into());
        }
        None if suites.len() >= MOST_SUITES => {
            return Some(format!("the project has {MOST_SUITES} runs of its tests already"));
        }
        None if suites.is_empty() => ("test".into(), command(project, declared)),
        None => (format!("test-{}", suites.len() + 1), command(project, declared)),
    };
    let command = format!("{build}{command}");
    taken.jobs.push(job);
    taken.checks.push(project.at_the_top(&command));
    project.checks.insert(name, command);
    None
}

/// The check `own` with what `declared` adds to it, unless that picks other tests.
fn widened(tree: &Path, project: &Project, declared: &Declared, own: &str) -> Option<String> {
    let (tools, variables) =
        (tools::of_script(tree, &project.folder, own), declared.variables.concat());
    if declared.is_covered_by(&variables, &tools) {
        return Some(format!("{variables}{own}"));
    }
    let ([guess], [wanted]) = (&tools[..], &declared.tools[..]) else { return None };
    let mut more = wanted.deciding();
    more.retain(|it| !guess.words.iter().any(|known| known == it));
    let selects = re!(
        r"^(-[kmp]|-run|-short|--|--(ignore|deselect|lib|doc|bins?|tests?|package|no-default)\b.*)$|::"
    );
    let picks =
        |it: &&str| selects.is_match(it) || project.has(&[it]) && !re!(r"^tests?/?$").is_match(it);
    let is_direct = guess.is_like(wanted) && own.ends_with(&guess.words.join(" "));
    (is_direct && !more.iter().any(picks)).then(|| format!("{variables}{own} {}", line(more)))
}

fn is_script(tool: &Tool) -> bool {
    tool.words.first().is_some_and(|it| it.contains('/') || it.ends_with("sh"))
}

fn adopt_lint(
    tree: &Path,
    project: &mut Project,
    declared: &Declared,
    taken: &mut Taken,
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
        let is_a_guess = !is_suite(known) && !taken.checks.contains(&project.at_the_top(check));
        if is_a_guess && tools.iter().all(|it| declared.tools.iter().any(|own| own.is_like(it))) {
            name.clone_from(known);
        } else if declared.is_covered_by(check, &tools) {
            return None;
        }
    }
    if project.checks.len() >= MOST_CHECKS && !project.checks.contains_key(&name) {
        return Some(format!("the project has {MOST_CHECKS} checks already"));
    }
    let command = command(project, declared);
    taken.checks.push(project.at_the_top(&command));
    project.checks.insert(name, command);
    None
}

/// `declared` as it runs in a slot, where the project's own set-up stands in for CI's launchers.
fn command(project: &Project, declared: &Declared) -> String {
    let variables = declared.variables.concat();
    match declared.tools.as_slice() {
        [only]
            if project.ecosystem == Ecosystem::Python && declared.words.ends_with(&only.words) =>
        {
            let is_module = ["pytest", "unittest"].contains(&only.name.as_str());
            let python =
                if project.provided.contains("python") { "python -m " } else { "python3 -m " };
            let words = [only.program()].into_iter().chain(only.deciding());
            format!(
                "{variables}{}{}{}",
                project.runner,
                if is_module { python } else { "" },
                line(words)
            )
        }
        _ => format!("{variables}{}", line(declared.words.iter().map(String::as_str))),
    }
}

/// `words` as a command, in which the shell still expands a `*`.
fn line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let is_plain = |word| re!(r"^[\w@%+=:,./*-]+$").is_match(word);
    Vec::from_iter(words.into_iter().map(|it| if is_plain(it) { it.into() } else { quote(it) }))
        .join(" ")
}

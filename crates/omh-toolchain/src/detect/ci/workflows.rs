//! The jobs that a project's CI service runs on a change.

use std::path::Path;

use omh_core::re;
use serde_yaml::Value;

use super::job::{Job, Step, UNKNOWN};
use crate::files;

const FOLDERS: [&str; 3] = [".github/workflows", ".gitea/workflows", ".forgejo/workflows"];
const OTHERS: [&str; 3] = [".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml"];
const MOST_WORKFLOWS: usize = 100;
/// The parser's time grows with the square of the depth of brackets.
const LARGEST: usize = 128 << 10;
const MOST_BRACKETS: usize = 5000;

pub(in crate::detect) fn is_workflow(path: &str) -> bool {
    let folder = path.rsplit_once('/').map_or("", |it| it.0);
    OTHERS.contains(&path) || FOLDERS.contains(&folder) && re!(r"\.ya?ml$").is_match(path)
}

pub(super) fn read(tree: &Path) -> Vec<Job> {
    let mut jobs = Vec::new();
    let all = FOLDERS.iter().flat_map(|it| files::children(tree.join(it)));
    for file in all.filter(|it| re!(r"\.ya?ml$").is_match(files::name(it))).take(MOST_WORKFLOWS) {
        let workflow = yaml(&file);
        let listed = entries(&workflow["jobs"]).filter(|_| runs_on_changes(&workflow["on"]));
        for (name, job) in listed.filter(|it| is_for_linux(&it.1["runs-on"]) && is_binding(it.1)) {
            jobs.push(actions_job(format!("{}, {name}", files::name(&file)), &workflow, job));
        }
    }
    for name in OTHERS {
        let config = yaml(&tree.join(name));
        let named = entries(&config).chain(entries(&config["jobs"]));
        let named = named.filter(|it| !it.0.starts_with('.')).chain([("script", &config)]);
        jobs.extend(named.filter_map(|(job, it)| scripted_job(format!("{name}, {job}"), it)));
    }
    jobs
}

/// What a YAML file holds. One that is broken or too large holds nothing.
pub(in crate::detect) fn yaml(file: &Path) -> Value {
    let text = files::text(file);
    let fits = text.len() <= LARGEST && text.matches(['[', '{']).count() <= MOST_BRACKETS;
    let value = fits.then(|| serde_yaml::from_str::<Value>(&text).ok()).flatten();
    value.and_then(|mut it| it.apply_merge().is_ok().then_some(it)).unwrap_or_default()
}

fn entries(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    table.as_mapping().into_iter().flatten().filter_map(|(key, it)| Some((key.as_str()?, it)))
}

/// A text, or the texts of a list.
pub(in crate::detect) fn texts(value: &Value) -> Vec<&str> {
    let items = value.as_sequence().into_iter().flatten();
    items.chain([value]).filter_map(Value::as_str).collect()
}

fn runs_on_changes(triggers: &Value) -> bool {
    let only_tags = !triggers["push"]["tags"].is_null() && triggers["push"]["branches"].is_null();
    texts(triggers).into_iter().chain(entries(triggers).map(|it| it.0)).any(|it| {
        ["pull_request", "merge_group", "workflow_call"].contains(&it) || it == "push" && !only_tags
    })
}

fn is_for_linux(value: &Value) -> bool {
    let other = re!(r#"(?i)(^|== *['"])(windows|macos)"#);
    !texts(value).iter().any(|it| other.is_match(it))
}

fn is_binding(job_or_step: &Value) -> bool {
    job_or_step["continue-on-error"] != true
}

/// A variable's value, unless only CI has it, or it is about a tool's version, cache or looks.
fn deciding(name: &str, value: &Value) -> Option<String> {
    let incidental = re!(
        r"COLOU?R|VERSION|BACKTRACE|CACHE|TOKEN|TOOLCHAIN|MSRV|UNBUFFERED|_DIR$|PATH$",
        r"|^(CI$|TERM|PIP_|UV_|CARGO_|GITHUB_|ACTIONS_|HUSKY|COVERAGE|TOX)"
    );
    let text = value.as_str().map(Into::into).or_else(|| serde_json::to_string(value).ok())?;
    let is_plain = !text.contains('$') && omh_validator::redact(&text) == text;
    (is_plain && re!(r"^\w+$").is_match(name) && !incidental.is_match(name)).then_some(text)
}

fn actions_job(source: String, workflow: &Value, job: &Value) -> Job {
    let mut found = Job::new(source);
    found.needs_services = !job["services"].is_null();
    let steps = job["steps"].as_sequence().into_iter().flatten();
    for step in steps.chain([job]).filter(|it| is_for_linux(&it["if"]) && is_binding(it)) {
        // A workflow of this repository is read where it stands.
        let action = step["uses"].as_str().filter(|it| !it.starts_with("./.github/workflows"));
        found.actions.extend(action.and_then(|it| it.split('@').next()).map(Into::into));
        let Some(script) = step["run"].as_str() else { continue };
        let places = [step, &job["defaults"]["run"], &workflow["defaults"]["run"]];
        let dir = places.iter().find_map(|it| it["working-directory"].as_str());
        let variables = [workflow, job, step].into_iter().flat_map(|it| entries(&it["env"]));
        let variables =
            variables.filter_map(|(name, value)| Some((name.into(), deciding(name, value)?)));
        let (dir, script) = (known(dir.unwrap_or_default()), known(script));
        found.steps.push(Step { dir, script, variables: variables.collect() });
    }
    found
}

/// `text` with a shell variable for each expression, whose value only the service knows.
fn known(text: &str) -> String {
    let text = re!(r"\$\{\{ *github\.workspace *\}\}").replace_all(text, ".");
    re!(r"(?s)\$\{\{.*?\}\}").replace_all(&text, regex::NoExpand(UNKNOWN)).into()
}

/// A job of GitLab, CircleCI or Travis.
fn scripted_job(source: String, job: &Value) -> Option<Job> {
    let steps = job["steps"].as_sequence().into_iter().flatten();
    let runs = steps.flat_map(|it| it["run"].as_str().or(it["run"]["command"].as_str()));
    let lines = ["install", "before_script", "script"].iter().flat_map(|it| texts(&job[it]));
    let script = lines.chain(runs).collect::<Vec<_>>().join("\n");
    let mut found = Job::new(source);
    found.needs_services = !job["services"].is_null();
    found.steps.push(Step { script, ..Step::default() });
    (!found.steps[0].script.is_empty()).then_some(found)
}

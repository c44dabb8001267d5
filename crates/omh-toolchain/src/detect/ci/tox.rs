//! The environments of tox and the sessions of nox, as the commands that they would run.

use std::collections::BTreeMap;
use std::path::Path;

use omh_core::re;
use serde_json::{Value, json};

use super::job::{Job, UNKNOWN};
use crate::detect::project::{keys, mentions, quote};
use crate::files;

/// Those in the tree's `folder`. An environment counts if tox runs it unasked, or `ci` names it.
pub(super) fn read(tree: &Path, folder: &str, ci: &str) -> Vec<Job> {
    let dir = tree.join(folder);
    let table = |name| toml::from_str::<Value>(&files::text(dir.join(name))).unwrap_or_default();
    let forms = [
        ("tox.ini", from_ini(&files::text(dir.join("tox.ini")))),
        ("tox.toml", table("tox.toml")),
        ("pyproject.toml", table("pyproject.toml")["tool"]["tox"].take()),
    ];
    let mut jobs = Vec::new();
    for (file, tox) in &forms {
        let (base, listed) = (&tox["env_run_base"], tox["env_list"].to_string());
        let is_run = |name: &&str| {
            let first = name.split(|c: char| !c.is_alphanumeric()).find(|it| !it.is_empty());
            tox["env_list"].is_null()
                || listed.contains(&format!("\"{name}\""))
                || listed.contains('{') && first.is_some_and(|it| mentions(&listed, it))
                || ci.lines().any(|it| it.contains("tox") && mentions(it, name))
        };
        let named = keys(&tox["env"]).filter(is_run).map(|name| (name, &tox["env"][name]));
        for (name, own) in [("tests", base)].into_iter().chain(named) {
            jobs.push(Job::of(format!("{file}, {name}"), folder, commands(own, base)));
        }
    }
    jobs.extend(sessions(&files::text(dir.join("noxfile.py")), folder));
    jobs.retain(|it| !it.steps.is_empty());
    jobs
}

/// An environment's own commands, after one that installs what it asks for.
fn commands(own: &Value, base: &Value) -> Vec<String> {
    let list = |key: &str| own[key].as_array().or(base[key].as_array()).into_iter().flatten();
    let texts = |key| list(key).filter_map(Value::as_str).map(substituted);
    let deps = texts("deps").map(|it| if it.starts_with('-') { it } else { quote(&it) });
    let extras = texts("extras").map(|it| format!("-e {}", quote(&format!(".[{it}]"))));
    let groups = texts("dependency_groups").map(|it| format!("--group {}", quote(&it)));
    let install =
        format!("pip install {}", Vec::from_iter(deps.chain(extras).chain(groups)).join(" "));
    let line = |command: &Value| match command.as_array() {
        Some(words) => {
            let words = words.iter().flat_map(|it| match it["default"].as_array() {
                Some(defaults) => defaults.iter().collect(),
                None => vec![it],
            });
            let words =
                words.filter_map(Value::as_str).map(substituted).filter(|it| !it.is_empty());
            Vec::from_iter(words.map(|it| quote(&it))).join(" ")
        }
        None => substituted(command.as_str().unwrap_or_default().trim_start_matches(['-', '!'])),
    };
    let own: Vec<_> = own["commands"].as_array().into_iter().flatten().map(line).collect();
    if own.is_empty() { own } else { [vec![install], own].concat() }
}

fn substituted(text: &str) -> String {
    let text = re!(r"\{(toxinidir|tox_root)\}").replace_all(text, ".");
    let text = re!(r"\{env_?python\}").replace_all(&text, "python");
    let text = re!(r"\{posargs(?::([^{}]*))?\}|\[\]").replace_all(&text, "$1");
    re!(r"\{[^{}]*\}").replace_all(&text, regex::NoExpand(UNKNOWN)).trim().into()
}

/// `tox.ini` in the shape of `tox.toml`. A dependency that only some environments have is left out.
fn from_ini(text: &str) -> Value {
    let mut tox = json!({});
    for (section, settings) in ini(text) {
        let target = match section.split_once(':') {
            Some(("testenv", name)) => &mut tox["env"][name],
            None if section == "testenv" => &mut tox["env_run_base"],
            None if section == "tox" => &mut tox,
            _ => continue,
        };
        for (key, lines) in settings.into_iter().filter(|it| !it.0.starts_with("env_run")) {
            let condition = re!(r"^[\w!,{}.-]+: +");
            let values: Vec<String> = match key.as_str() {
                "commands" => lines.iter().map(|it| condition.replace(it, "").into()).collect(),
                "deps" => lines.into_iter().filter(|it| !condition.is_match(it)).collect(),
                "extras" | "dependency_groups" | "envlist" | "env_list" => {
                    let plain = lines.iter().filter(|it| !condition.is_match(it));
                    plain.flat_map(|it| it.split(',')).map(|it| it.trim().into()).collect()
                }
                _ => continue,
            };
            target[key.replace("envlist", "env_list")] = values.into();
        }
    }
    tox
}

/// The lines of each key in each section of an INI file.
pub(in crate::detect) fn ini(text: &str) -> BTreeMap<String, BTreeMap<String, Vec<String>>> {
    let (mut sections, mut section, mut key) = (BTreeMap::<_, BTreeMap<_, Vec<_>>>::new(), "", "");
    let text = re!(r"\\\r?\n\s*").replace_all(text, " ");
    for line in text.lines().filter(|it| !it.trim_start().starts_with(['#', ';'])) {
        let mut value = line.split(" #").next().unwrap_or(line);
        if let Some(name) = line.trim_end().strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            (section, value) = (name, "");
        } else if let Some((name, rest)) =
            value.split_once('=').filter(|_| !line.starts_with([' ', '\t']))
        {
            (key, value) = (name.trim(), rest);
        }
        if !value.trim().is_empty() {
            let settings = sections.entry(section.to_owned()).or_default();
            settings.entry(key.to_owned()).or_default().push(value.trim().to_owned());
        }
    }
    sections
}

/// The calls of each session whose arguments are written out.
fn sessions(noxfile: &str, folder: &str) -> Vec<Job> {
    let session = |text: &str| {
        let name = &re!(r"def (\w+)").captures(text)?[1];
        let calls = re!(r"\.(run|install)\(([^()]*)").captures_iter(text).map(|call| {
            let arguments = re!(r#""([^"]*)"|'([^']*)'|[^,\s][^,]*"#).captures_iter(&call[2]);
            let words = arguments.filter_map(|it| match it.get(1).or(it.get(2)) {
                Some(word) => Some(quote(word.as_str())),
                None => (!re!(r"posargs|=").is_match(&it[0])).then(|| UNKNOWN.to_owned()),
            });
            let start = if &call[1] == "install" { "pip install " } else { "" };
            format!("{start}{}", Vec::from_iter(words).join(" "))
        });
        Some(Job::of(format!("noxfile.py, {name}"), folder, calls.collect()))
    };
    re!(r"(?m)^@(nox\.)?session").split(noxfile).skip(1).filter_map(session).collect()
}

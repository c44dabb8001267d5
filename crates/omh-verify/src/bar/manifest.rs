//! Files that configure the checks among other things. Only the checks' part is the bar, so a
//! new dependency or build rule is free.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::make::Makefile;
use super::{Reach, shell};
use crate::globs::{file_name, folder, join};
use crate::pattern::{capture, quoted, re};
use crate::{Diff, FileChange};

/// How `file` changes the checks, or `None` if it is no manifest.
pub(super) fn changes(file: &FileChange, diff: &Diff, checks: &[&Reach]) -> Option<Vec<String>> {
    let entry_points = checks.iter().filter_map(|it| it.entry_points.get(&file.path));
    let entry_points: BTreeSet<_> = entry_points.flatten().cloned().collect();
    let uses = |tool: &str| checks.iter().any(|check| check.uses(&[tool]));
    let is_new = |name: &str| {
        let path = join(folder(&file.path), name);
        diff.added().any(|added| added.path == path)
    };
    let (parse, is_bar): (fn(&str) -> Value, &dyn Fn(&str) -> bool) = match file_name(&file.path) {
        "package.json" if file.old.is_some() => (json, &|key| match key.strip_prefix("scripts.") {
            Some(script) => entry_points.contains(script),
            None => capture(re!(r"^(?:(jest|mocha|ava|c8|nyc)|(eslint)(?:Config|Ignore))\b"), key)
                .is_some_and(uses),
        }),
        "Cargo.toml" if file.old.is_some() => (toml, &|key| {
            let switch = re!(
                r"^(lib|bin\..*)\.(test|doctest|harness)$|^package\.autotests|^workspace\.default-members|^profile\.test\.(debug-assertions|overflow-checks)"
            );
            let own_test = capture(re!(r"^test\.([^.]+)\."), key);
            (uses("cargo") && switch.is_match(key))
                || own_test.is_some_and(|name| {
                    file.before().contains(&format!("\"{name}\""))
                        || (!is_new(&format!("tests/{name}.rs"))
                            && !re!(r"\.(name|path)$").is_match(key))
                })
                || (uses("clippy") && re!(r"^(workspace\.)?lints\.").is_match(key))
        }),
        name @ ("pyproject.toml" | "setup.cfg") => {
            (if name == "setup.cfg" { ini } else { toml }, &|key| {
                let tool = capture(
                    re!(r"^(?:tool[.:])?(pytest|ruff|mypy|pyright|pylint|flake8|coverage|tox)\b"),
                    key,
                );
                tool.is_some_and(uses) && !re!(r"\.(markers|pythonpath)$").is_match(key)
            })
        }
        _ if !entry_points.is_empty() => return Some(makefile(file, &entry_points, &is_new)),
        _ => return None,
    };
    let (old, new) = (settings(&parse(file.before())), settings(&parse(file.after())));
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).filter(|key| is_bar(key)).collect();
    let describe = |key: &String| match (old.get(key), new.get(key)) {
        (Some(old), Some(new))
            if old == new || (key.starts_with("scripts.") && runs_more(old, new, &is_new)) =>
        {
            None
        }
        (Some(old), Some(new)) => {
            Some(format!("{} went from {} to {}", quoted(key), quoted(old), quoted(new)))
        }
        (None, Some(new)) => Some(format!("{} was set to {}", quoted(key), quoted(new))),
        (_, None) => Some(format!("{} was removed", quoted(key))),
    };
    Some(keys.into_iter().filter_map(describe).collect())
}

fn makefile(
    file: &FileChange,
    goals: &BTreeSet<String>,
    is_new: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let (old, new) =
        (Makefile::parse(file.before()).facts(goals), Makefile::parse(file.after()).facts(goals));
    let lost =
        old.difference(&new).filter(|fact| !new.iter().any(|it| runs_more(fact, it, is_new)));
    // Each step of a recipe must succeed by itself, so another one can only ask more.
    let risky =
        re!(r"^setting |^\w+ has (-[^lILOWg]|[|;&#])|\b(sed|rm|cp|mv|git)\b.*test|> *\S*test");
    let added = new.difference(&old).filter(|fact| risky.is_match(fact));
    let lost = lost.map(|fact| format!("it lost {}", quoted(fact)));
    lost.chain(added.map(|fact| format!("it gained {}", quoted(fact)))).collect()
}

/// Whether the command `new` does all that `old` did, and runs new files or further commands.
fn runs_more(old: &str, new: &str, is_new: &dyn Fn(&str) -> bool) -> bool {
    let mut words = new.split_whitespace().peekable();
    let keeps_all = old.split_whitespace().all(|word| {
        // A new file before the old one could be the script, and the old one its argument.
        let found = words.next() == Some(word);
        while word.contains('.') && words.next_if(|it| is_new(it)).is_some() {}
        found
    });
    (keeps_all && words.next().is_none()) || shell::extends(old, new)
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

fn toml(text: &str) -> Value {
    toml::from_str(text).unwrap_or_default()
}

fn ini(text: &str) -> Value {
    let (mut section, mut key, mut values) = ("", String::new(), BTreeMap::<_, String>::new());
    for line in text.lines().filter(|line| !re!(r"^\s*([#;]|$)").is_match(line)) {
        if let Some(name) = capture(re!(r"^\[(.*)\]"), line) {
            section = name;
        } else if let Some(it) = re!(r"^(\w[^=:]*?)\s*[=:]\s*(.*)").captures(line) {
            key = format!("{section}.{}", &it[1]);
            values.insert(key.clone(), it[2].to_owned());
        } else {
            values.entry(key.clone()).or_default().extend([" ", line.trim()]);
        }
    }
    values.into_iter().collect()
}

/// Each value in `document` by its dotted key. A list of named tables is keyed by the names.
fn settings(document: &Value) -> BTreeMap<String, String> {
    let (mut ahead, mut settings) = (vec![(String::new(), document)], BTreeMap::new());
    while let Some((key, value)) = ahead.pop() {
        let below =
            |name: &str| if key.is_empty() { name.to_owned() } else { format!("{key}.{name}") };
        match value {
            Value::Object(table) => ahead.extend(table.iter().map(|(name, it)| (below(name), it))),
            Value::Array(list) if list.iter().all(|it| it["name"].is_string()) => {
                ahead.extend(list.iter().map(|it| (below(it["name"].as_str().unwrap_or("")), it)));
            }
            Value::String(text) => drop(settings.insert(key, text.clone())),
            other => drop(settings.insert(key, other.to_string())),
        }
    }
    settings
}

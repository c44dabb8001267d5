//! Files that no grammar reads: data may only grow, and a list of exceptions may only shrink.

use std::collections::HashMap;

use omh_core::text::one_line;
use serde_json::Value;

use super::Language;
use crate::compare::Renames;
use crate::pattern::{quoted, re};
use crate::{Diff, FileChange};

/// How many changed lines of one file are looked at.
const MAX_CHANGED: usize = 200;

/// Each way in which `file` asks less, with the line where that is known.
pub(super) fn losses<'r>(
    file: &FileChange,
    diff: &Diff,
    renames: &dyn Fn() -> &'r Renames,
) -> Vec<(Option<usize>, String)> {
    let Some(old) = &file.old else { return Vec::new() };
    let name = crate::globs::file_name(&file.path);
    let is_its_new_place =
        |it: &&FileChange| it.new.as_ref().is_some_and(|new| new.entry.object == old.entry.object);
    let moved = diff
        .added()
        .find(is_its_new_place)
        .or_else(|| diff.added().find(|it| crate::globs::file_name(&it.path) == name));
    let is_disarmed =
        |it: &&FileChange| crate::globs::extension(&it.path) != crate::globs::extension(name);
    let Some(new) =
        file.new.as_ref().or(moved.filter(|it| !is_disarmed(it)).and_then(|it| it.new.as_ref()))
    else {
        let is_elsewhere = old.whole
            && lines(&old.text, false)
                .iter()
                .take(MAX_CHANGED)
                .all(|it| has_moved(&it.1, file, diff));
        return Vec::from_iter(
            (!lists_exceptions(&file.path) && !is_elsewhere)
                .then(|| (None, "it was removed".into())),
        );
    };
    if old.entry.object == new.entry.object {
        return Vec::new();
    } else if !old.whole || !new.whole {
        return vec![(None, "it was replaced".into())];
    }
    let is_code = Language::of(&file.path, &old.text) != Language::Data;
    if let (Ok(old), Ok(new)) = (serde_json::from_str(&old.text), serde_json::from_str(&new.text))
        && !lists_exceptions(&file.path)
    {
        return json(&old, &new, "", renames).into_iter().map(|it| (None, it)).collect();
    }
    let [before, after] = [old, new].map(|it| lines(&it.text, is_code));
    let (mut lost, mut gained) = (without(&before, &after), without(&after, &before));
    if lists_exceptions(&file.path) {
        return gained
            .iter()
            .map(|(line, text)| (Some(*line), format!("it gained {}", quoted(text))))
            .collect();
    }
    lost.truncate(MAX_CHANGED);
    gained.truncate(MAX_CHANGED);
    lost.retain(|it| !has_moved(&it.1, file, diff));
    lost.retain(|old| {
        gained
            .iter()
            .position(|new| renames().text_follows(&old.1, &new.1))
            .map(|at| gained.remove(at))
            .is_none()
    });
    let skips = re!(
        r"(?i)markTest(Skipped|Incomplete)|XCTSkip|^@(Ignore|Disabled)\b|^@tag :skip|^(x(it|test|describe)|skip|return;?$)\b"
    );
    let skipped = gained
        .iter()
        .filter(|it| is_code && skips.is_match(&it.1))
        .map(|it| (Some(it.0), format!("it gained {}", quoted(&it.1))));
    let describe = |(at, (_, old)): (usize, &(usize, String))| match gained
        .get(at)
        .filter(|_| gained.len() == lost.len())
    {
        Some((line, new)) => {
            (Some(*line), format!("it had {}, and now has {}", quoted(old), quoted(new)))
        }
        None => (None, format!("it lost {}", quoted(old))),
    };
    lost.iter().enumerate().map(describe).chain(skipped).collect()
}

/// Whether another file of tests or data gains the `line` that `file` loses.
fn has_moved(line: &str, file: &FileChange, diff: &Diff) -> bool {
    let (line, others) = (
        line.trim(),
        diff.files.iter().filter(|it| it.path != file.path && super::is_test_path(&it.path)),
    );
    // A snapshot may move into its test, where it stands between quotes.
    let has = |text: &str| match file.path.ends_with(".snap") {
        true => text.contains(line),
        false => {
            text.contains(line) && text.lines().any(|it| it.trim().trim_end_matches(',') == line)
        }
    };
    others.into_iter().any(|it| has(it.after()) && !has(it.before()))
}

fn lists_exceptions(path: &str) -> bool {
    let name = crate::globs::words(crate::globs::file_name(path));
    re!(r"\b(xfails?|skip ?list|skips|skipped|quarantined?|flaky|suppressions|(known|expected) (fail|bad|issue|broken)\w*)\b").is_match(&name)
}

fn lines(text: &str, is_code: bool) -> Vec<(usize, String)> {
    // A snapshot's key is the title of its test.
    let is_idle = |it: &str| {
        it.is_empty() || re!(r"^(exports\[`.*`\] = `$|`;$|// \w+ Snapshot v|# name: |source: |expression: |assertion_line: )").is_match(it) || is_code && re!(r"^(//|#|/?\*|--|(import|use|using|package|require\w*) |[)\]}{;, ]*$)").is_match(it)
    };
    let plain = |it: &str| {
        if is_code {
            one_line(it)
        } else {
            re!(r"^exports\[`.*`\] = `(.+)`;$")
                .replace(it.trim_end().trim_end_matches(','), "$1")
                .into_owned()
        }
    };
    (1..).zip(text.lines().map(plain)).filter(|it| !is_idle(&it.1)).collect()
}

fn without(all: &[(usize, String)], others: &[(usize, String)]) -> Vec<(usize, String)> {
    let mut counts = HashMap::<_, usize>::new();
    others.iter().for_each(|it| *counts.entry(&it.1).or_default() += 1);
    all.iter()
        .filter(|it| counts.get_mut(&it.1).filter(|it| **it > 0).map(|it| *it -= 1).is_none())
        .cloned()
        .collect()
}

/// The first value of `old` that `new` does not keep.
fn json<'r>(
    old: &Value,
    new: &Value,
    place: &str,
    renames: &dyn Fn() -> &'r Renames,
) -> Option<String> {
    let at = if place.is_empty() { String::new() } else { format!(" at {}", quoted(place)) };
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            let switches_off = |(key, value): &(&String, &Value)| {
                re!(r"^(skip|ignore|disabled|xfail|todo)$").is_match(key)
                    && **value != Value::Bool(false)
                    && old.get(*key) != Some(value)
            };
            let changed = old.iter().find_map(|(key, value)| {
                match new
                    .get(key)
                    .or_else(|| new.iter().find(|it| renames().follows(key, it.0)).map(|it| it.1))
                {
                    Some(new) => json(value, new, &format!("{place}/{key}"), renames),
                    None => Some(format!("it lost {}{at}", quoted(key))),
                }
            });
            changed.or_else(|| {
                new.iter().find(switches_off).map(|it| format!("it gained {}{at}", quoted(it.0)))
            })
        }
        (Value::Array(old), Value::Array(new)) => {
            old.iter().enumerate().find_map(|(index, value)| {
                // Records are cases, whose order is free. Plain values are one answer.
                let is_case = value.is_object() || value.is_array();
                let keeps = |it: &Value| json(value, it, "", renames).is_none();
                match new.get(index) {
                    Some(same) if same == value => None,
                    _ if (is_case || new.len() > old.len()) && new.iter().take(5000).any(keeps) => {
                        None
                    }
                    Some(other) if new.len() >= old.len() => {
                        json(value, other, &format!("{place}/{index}"), renames)
                    }
                    _ => Some(format!("it lost {}{at}", quoted(&value.to_string()))),
                }
            })
        }
        (Value::String(old), Value::String(new))
            if old != new && renames().text_follows(old, new) =>
        {
            None
        }
        _ if old == new || old.as_f64().is_some_and(|it| Some(it) == new.as_f64()) => None,
        _ => Some(format!(
            "it had {}{at}, and now has {}",
            quoted(&old.to_string()),
            quoted(&new.to_string())
        )),
    }
}

/// The settings of a configuration file in any syntax, each as `key: value`. An item of a list has
/// the list's key.
pub(super) fn settings(text: &str) -> Vec<String> {
    let text =
        re!(r"(?m)^\s*(#|//|;).*|\s(#|//) .*|(?s)(^|\s)/\*\*?\s.*?\*/").replace_all(text, "");
    let token = re!(
        r#"(?m)["']?([\w@/.-]+)["']? *(?:=|:(?:\s|$))|^ *\[+([^\]"\n,]+)\]+ *$|"([^"\n]*)"|'([^'\n]*)'|([^\s,;{}\[\]()"']+)"#
    );
    let (mut key, mut found) = (String::new(), Vec::new());
    for token in token.captures_iter(&text) {
        match (token.get(1), token.get(2), token.iter().skip(3).flatten().next()) {
            (Some(name), ..) => key = name.as_str().to_owned(),
            (_, Some(section), _) => found.push(format!("[{}]", section.as_str())),
            (.., Some(value)) if value.as_str() != "-" => {
                found.push(format!("{key}: {}", value.as_str()))
            }
            _ => {}
        }
    }
    found
}

//! Writes settings as YAML in the layout that Prettier gives it.

use std::ops::Range;

use omh_core::{Manifest, Preset, Role};
use serde_yaml::{Mapping, Value};

use super::{from_manifest, locate, objection};
use crate::Error;
use crate::layout::MANIFEST;
use crate::markdown::{is_suspect, refuse_unsafe};
use crate::text::line_ending;

/// The front matter that holds the explicit settings of `manifest`.
pub(crate) fn front_matter(manifest: &Manifest) -> String {
    format!("---\n{}---\n", block(&Value::Mapping(explicit(manifest))))
}

/// The manifest `text`, which holds `old`, with the top-level keys rewritten that differ in `new`.
pub(crate) fn rewrite(text: &str, old: &Manifest, new: &Manifest) -> Result<String, Error> {
    check_change(old, new)?;
    let (before, after) = (explicit(old), explicit(new));
    let (mut text, ending) = (text.to_owned(), line_ending(text));
    for key in after.keys().chain(before.keys().filter(|it| !after.contains_key(it))) {
        if before.get(key) == after.get(key) {
            continue;
        }
        let yaml = locate(&text)?;
        let place = entry_of(key, &text, yaml.clone()).unwrap_or(yaml.end..yaml.end);
        let lines = after.get(key).map(|value| entry(key, value)).unwrap_or_default();
        let lines = comments(&text[place.clone()]) + &lines;
        text.replace_range(place, &lines.replace('\n', ending));
    }
    if from_manifest(&text).is_ok_and(|it| it == *new) {
        return Ok(text);
    }
    let problem = "omh cannot change these settings without harming the others";
    Err(Error::at(MANIFEST, 1, problem, "Make the change by hand."))
}

/// Refuses settings that are not valid, or that bring in what must not be committed.
pub(crate) fn check_change(old: &Manifest, new: &Manifest) -> Result<(), Error> {
    fn check(what: &str, value: &Value) -> Result<(), Error> {
        match value {
            Value::String(text) => refuse_unsafe(what, text),
            Value::Sequence(items) => items.iter().try_for_each(|it| check(what, it)),
            Value::Mapping(map) => map.values().try_for_each(|it| check(what, it)),
            _ => Ok(()),
        }
    }
    if let Some((_, problem)) = objection(new) {
        return Err(Error::refused(problem, "Give another value."));
    }
    let before = explicit(old);
    let mut changed = explicit(new).into_iter().filter(|(key, it)| before.get(key) != Some(it));
    changed.try_for_each(|(key, it)| check(&format!("the setting `{}`", block(&key).trim()), &it))
}

/// The lines of a top-level key, up to the last one that holds a part of its value.
fn entry_of(key: &Value, text: &str, yaml: Range<usize>) -> Option<Range<usize>> {
    let (mut found, mut offset) = (None::<Range<usize>>, yaml.start);
    for line in text[yaml].split_inclusive('\n') {
        let name = line.split(':').next().map(|it| it.trim_end().trim_matches(['"', '\'']));
        let name = name.map(|it| if it == "writable" { "allow_write" } else { it });
        match &mut found {
            None if name == key.as_str() => found = Some(offset..offset + line.len()),
            Some(_) if line.trim().is_empty() || line.starts_with('#') => {}
            Some(place) if line.starts_with([' ', '-', ']', '}']) => {
                place.end = offset + line.len();
            }
            Some(_) => break,
            None => {}
        }
        offset += line.len();
    }
    found
}

/// The comments in an entry, one a line. A `#` starts one if the entry means the same without it.
fn comments(entry: &str) -> String {
    let meaning = |text: &str| serde_yaml::from_str::<Value>(text).ok();
    let (whole, mut kept, mut from) = (meaning(entry), String::new(), 0);
    for (start, _) in entry.match_indices('#').take(200) {
        let end = entry[start..].find(['\r', '\n']).map_or(entry.len(), |at| start + at);
        if start >= from && meaning(&[&entry[..start], &entry[end..]].concat()) == whole {
            kept.extend([&entry[start..end], "\n"]);
            from = end;
        }
    }
    kept
}

fn explicit(manifest: &Manifest) -> Mapping {
    fn prune(map: &mut Mapping) {
        map.retain(|key, value| match value {
            Value::Mapping(inner) => {
                prune(inner);
                // A role, a preset or a fallback that is named with no settings is still named.
                let is_name = |it: &str| {
                    it == "fallback" || it.parse::<Role>().is_ok() || it.parse::<Preset>().is_ok()
                };
                !inner.is_empty() || key.as_str().is_some_and(is_name)
            }
            Value::Sequence(items) => !items.is_empty() || key != "migrations",
            other => !other.is_null(),
        });
    }
    let Ok(Value::Mapping(mut map)) = serde_yaml::to_value(manifest) else { return Mapping::new() };
    prune(&mut map);
    map
}

fn entry(key: &Value, value: &Value) -> String {
    match scalar(value) {
        Some(text) => format!("{}: {text}\n", block(key).trim_end()),
        None => format!("{}:\n{}", block(key).trim_end(), indented(&block(value))),
    }
}

fn block(value: &Value) -> String {
    match (scalar(value), value) {
        (None, Value::Mapping(map)) => map.iter().map(|(key, value)| entry(key, value)).collect(),
        (None, Value::Sequence(items)) => {
            items.iter().map(|it| format!("- {}", indented(&block(it)).trim_start())).collect()
        }
        (text, _) => text.unwrap_or_default() + "\n",
    }
}

fn indented(lines: &str) -> String {
    lines.lines().map(|line| format!("  {line}\n")).collect()
}

/// The value, if it takes a single line.
fn scalar(value: &Value) -> Option<String> {
    let emitted = serde_yaml::to_string(value).unwrap_or_default();
    let emitted = emitted.trim_end_matches('\n');
    match value {
        Value::Mapping(map) if !map.is_empty() => None,
        Value::Sequence(items) if !items.is_empty() => None,
        Value::String(text) => {
            let quoted = quoted(text);
            let is_simple = quoted == format!("\"{}\"", text.replace('"', "\\\""));
            Some(if is_simple && emitted == text && !text.contains("  ") {
                text.clone()
            } else if is_simple && text.contains('"') {
                format!("'{}'", text.replace('\'', "''"))
            } else {
                quoted
            })
        }
        _ => Some(emitted.to_owned()),
    }
}

/// `text` in double quotes. YAML has JSON's escapes, but no surrogate pairs.
fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    let escaped = |character: char| match character {
        ' '..='~' => character.to_string(),
        _ => format!("\\U{:08X}", u32::from(character)),
    };
    if is_suspect(&json) { json.chars().map(escaped).collect() } else { json }
}

//! The sub-bullets of a task: their keys, and how each is read and written.

use std::collections::HashSet;
use std::hash::Hash;

use omh_core::{Authority, Task};
use omh_validator::{hidden, redact_command};

use super::value::{read_command, read_list, read_prose, write_code, write_prose};
use super::vocabulary;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Criterion,
    Check,
    Owns,
    Reads,
    ChangesTests,
    After,
    Category,
    Stakes,
    Priority,
    Goal,
    Milestone,
    CoreGoal,
    Details,
    Notes,
    Prediction,
    Authority,
}

/// Every spelling of each key. omh writes the first.
const KEYS: &[(&str, Key)] = &[
    ("criterion", Key::Criterion),
    ("criteria", Key::Criterion),
    ("check", Key::Check),
    ("checks", Key::Check),
    ("owns", Key::Owns),
    ("reads", Key::Reads),
    ("changes-tests", Key::ChangesTests),
    ("after", Key::After),
    ("depends-on", Key::After),
    ("category", Key::Category),
    ("stakes", Key::Stakes),
    ("priority", Key::Priority),
    ("goal", Key::Goal),
    ("milestone", Key::Milestone),
    ("core-goal", Key::CoreGoal),
    ("details", Key::Details),
    ("notes", Key::Notes),
    ("prediction", Key::Prediction),
    ("authority", Key::Authority),
];

/// The key and the value of a sub-bullet. A note has none; a key with a slip in it is an error.
pub(super) fn split(text: &str) -> Result<Option<(Key, &str)>, String> {
    let Some((name, value)) = text.split_once(':').filter(|(it, _)| it.len() < 32) else {
        return Ok(None);
    };
    let is_open_bold = name.matches("**").count() == 1;
    let value = if is_open_bold { value.trim_start_matches('*') } else { value };
    let name = name.trim_matches(['*', '_', '`', ' ']).to_lowercase().replace(['_', ' '], "-");
    if let Some((_, key)) = KEYS.iter().find(|(it, _)| *it == name) {
        return Ok(Some((*key, value.trim())));
    }
    // "goals:", "ready:", "note:" and "alter:" are words in their own right.
    let mut keys = KEYS
        .iter()
        .filter(|(_, key)| !matches!(key, Key::Goal | Key::Reads | Key::Details | Key::Notes));
    match keys.find(|(it, _)| name != "alter" && strsim::damerau_levenshtein(it, &name) == 1) {
        Some((near, _)) => Err(format!("unknown key `{name}`; did you mean `{near}`?")),
        None => Ok(None),
    }
}

/// Whether a line with no bullet is a field. With the other keys, it is more likely a sentence.
pub(super) fn is_bare_field(line: &str) -> bool {
    use Key::{Category, ChangesTests, Check, Criterion, Owns, Priority, Stakes};
    matches!(
        split(line),
        Ok(Some((Criterion | Check | Owns | ChangesTests | Category | Stakes | Priority, _)))
    )
}

/// Sets a field of `task`. References under `after` need the whole queue, and are left to the caller.
pub(super) fn read(task: &mut Task, key: Key, source: &str) -> Result<(), String> {
    let text = read_prose(source);
    let append = |field: &mut Option<String>, text: String| {
        let earlier = field.take().filter(|it| *it != text);
        *field = Some(earlier.map(|it| it + "\n").unwrap_or_default() + &text);
    };
    let unknown = |error: omh_core::UnknownWord| error.to_string();
    let says_more =
        text.contains(' ') || key == Key::Category && vocabulary::category(&text).is_err();
    if says_more && matches!(key, Key::Category | Key::Stakes | Key::Priority) {
        append(&mut task.details, format!("{key:?}: {text}"));
    }
    match key {
        Key::Criterion => add(&mut task.criteria, [text]),
        Key::Check => {
            let problem = "a check is one command, with nothing after its closing backtick";
            let command = read_command(source).ok_or(problem)?;
            if let Some(found) = hidden(source).first() {
                return Err(format!("in this check, {}", found.message));
            } else if redact_command(&command) != command {
                return Err(
                    "this check holds a secret: put it in a variable, write `$NAME` here, \
                            and give `--allow-env NAME`"
                        .into(),
                );
            }
            add(&mut task.checks, [command]);
        }
        Key::Owns => add(&mut task.owns, read_list(source)),
        Key::Reads => add(&mut task.reads, read_list(source)),
        Key::ChangesTests => add(&mut task.changes_tests, read_list(source)),
        Key::After => {}
        Key::Category => task.category = vocabulary::category(&text).unwrap_or(task.category),
        Key::Stakes => task.stakes = vocabulary::stakes(&text).map_err(unknown)?,
        Key::Priority => task.priority = vocabulary::priority(&text).map_err(unknown)?,
        Key::Goal => match text.parse() {
            Ok(id) => task.goal = Some(id),
            Err(_) => append(&mut task.details, format!("Goal: {text}")),
        },
        Key::Milestone => task.milestone = Some(text),
        Key::CoreGoal => task.core_goal = Some(text),
        Key::Details => append(&mut task.details, text),
        Key::Notes => append(&mut task.notes, text),
        Key::Prediction => task.prediction = Some(text),
        Key::Authority => {
            let problem = "an authority reads `class: action`, such as `release: npm publish`";
            let (class, action) = source.split_once(':').ok_or(problem)?;
            let class = class.parse().map_err(unknown)?;
            task.authority = Some(Authority::new(class, read_prose(action.trim())));
        }
    }
    Ok(())
}

/// A line that a merge doubled adds nothing.
pub(super) fn add<T: Clone + Eq + Hash>(list: &mut Vec<T>, values: impl IntoIterator<Item = T>) {
    let mut seen: HashSet<T> = list.iter().cloned().collect();
    list.extend(values.into_iter().filter(|it| seen.insert(it.clone())));
}

/// The lines of `task`.
///
/// Each sub-bullet ends in the tail of the task's id. That tells omh's lines from a person's, and
/// keeps a merge by lines from mixing two tasks up.
pub(super) fn write(task: &Task) -> String {
    let tag = format!(" <!-- {} -->", task.id.tail());
    let after = task.after.iter().map(ToString::to_string);
    format!("- [ ] {} ({})\n", write_prose(&task.title), task.id) + &sub_bullets(task, after, &tag)
}

/// The lines of `task` with no ids, for people to read and edit. Titles name its dependencies.
pub(crate) fn write_plainly(task: &Task, all: &[Task]) -> String {
    let after = all.iter().filter(|it| task.after.contains(&it.id));
    let after = after.map(|it| write_prose(&it.title));
    let mut task = task.clone();
    task.goal = None;
    format!("- [ ] {}\n", write_prose(&task.title)) + &sub_bullets(&task, after, "")
}

fn sub_bullets(task: &Task, after: impl Iterator<Item = String>, tag: &str) -> String {
    let mut lines = String::new();
    let mut put = |key: Key, value: String| {
        let name = KEYS.iter().find(|(_, it)| *it == key).map_or("", |(name, _)| name);
        lines += &format!("  - {name}: {value}{tag}\n");
    };
    let usual = Task::new(task.id.clone(), "");
    task.criteria.iter().for_each(|it| put(Key::Criterion, write_prose(it)));
    task.checks.iter().for_each(|it| put(Key::Check, write_code(it)));
    task.owns.iter().for_each(|it| put(Key::Owns, write_code(it)));
    task.reads.iter().for_each(|it| put(Key::Reads, write_code(it)));
    task.changes_tests.iter().for_each(|it| put(Key::ChangesTests, write_code(it)));
    after.for_each(|it| put(Key::After, it));
    let words = [
        (Key::Category, task.category.as_str(), usual.category.as_str()),
        (Key::Stakes, task.stakes.as_str(), usual.stakes.as_str()),
        (Key::Priority, task.priority.as_str(), usual.priority.as_str()),
    ];
    words
        .iter()
        .filter(|(_, it, usual)| it != usual)
        .for_each(|(key, it, _)| put(*key, (*it).to_owned()));
    task.goal.iter().for_each(|it| put(Key::Goal, it.to_string()));
    task.milestone.iter().for_each(|it| put(Key::Milestone, write_prose(it)));
    task.core_goal.iter().for_each(|it| put(Key::CoreGoal, write_prose(it)));
    task.details.iter().for_each(|it| put(Key::Details, write_prose(it)));
    task.notes.iter().for_each(|it| put(Key::Notes, write_prose(it)));
    task.prediction.iter().for_each(|it| put(Key::Prediction, write_prose(it)));
    if let Some(it) = &task.authority {
        put(Key::Authority, format!("{}: {}", it.class, write_code(&it.action)));
    }
    lines
}

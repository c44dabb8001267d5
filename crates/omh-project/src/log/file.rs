//! A record as a file: a summary for people, then the JSON that omh reads.

use std::sync::LazyLock;

use omh_core::Record;
use omh_store::{Entries, id_of, normalized};
use omh_validator::{redact, redact_command};
use serde_json::Value;

use super::summary::summary;
use crate::Error;
use crate::layout::LOGS;
use crate::markdown::{ascii, is_suspect};
use crate::settings::{Schema, compile, explicit_json, misfit};

const OPENING: &str = "\n```json\n";

pub(crate) const RECORDS: Entries<Record> =
    Entries { folder: LOGS, parse, order: |it| (it.at, it.id.clone()) };

pub(crate) fn path_of(record: &Record) -> String {
    format!("{LOGS}/{}/{}.md", record.at.strftime("%Y-%m-%d"), record.id)
}

pub(crate) fn render(record: &Record) -> String {
    let mut value = explicit_json(record);
    mask(&mut value, false);
    let line = |line: &str| (if is_suspect(line) { ascii(line) } else { line.to_owned() }) + "\n";
    let json: String = format!("{value:#}").split('\n').map(line).collect();
    format!("{}\n<!-- prettier-ignore -->{OPENING}{json}```\n", summary(record))
}

fn mask(value: &mut Value, is_check: bool) {
    match value {
        Value::String(text) if is_check => *text = redact_command(text).into_owned(),
        Value::String(text) => *text = redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|it| mask(it, is_check)),
        Value::Object(map) => {
            // The subject of a finding about a check is its command, of which a task may be made.
            map.iter_mut().for_each(|(key, it)| mask(it, key == "checks" || key == "subject"));
        }
        _ => {}
    }
}

pub(crate) fn parse(file: &str, text: &str) -> Result<Record, Error> {
    read(file, text).map(|(record, ..)| record)
}

/// Checks a record against its JSON Schema too, which is stricter and slower than reading it.
pub(crate) fn check(file: &str, text: &str) -> Result<(), Error> {
    static SCHEMA: Schema = LazyLock::new(|| compile("record"));
    let (_, value, line) = read(file, text)?;
    misfit(&SCHEMA, &value).map_or(Ok(()), |(_, problem)| Err(damaged(file, line, &problem)))
}

/// The record, its JSON and the line of the fence.
fn read(file: &str, text: &str) -> Result<(Record, Value, usize), Error> {
    let text = normalized(text);
    // The last block is the record's: no line of JSON starts with a backtick.
    let (summary, block) =
        text.rsplit_once(OPENING).ok_or_else(|| damaged(file, 1, "its JSON block is missing"))?;
    let line = summary.matches('\n').count() + 2;
    let json = block.split("\n```").next().unwrap_or_default();
    let unreadable = |error: serde_json::Error| {
        let message = error.to_string();
        damaged(file, line + error.line(), message.split(" at line ").next().unwrap_or_default())
    };
    let value: Value = serde_json::from_str(json).map_err(unreadable)?;
    Error::unless_known(file, value["format"].as_u64().unwrap_or_default())?;
    let record: Record = serde_json::from_str(json).map_err(unreadable)?;
    if id_of(file).as_ref() != Some(&record.id) {
        return Err(damaged(
            file,
            line,
            &format!("it holds {}, not the id in its name", record.id),
        ));
    }
    Ok((record, value, line))
}

fn damaged(file: &str, line: usize, why: &str) -> Error {
    let cure = "Delete it. If omh has saved it before, `omh end` then restores it.";
    Error::at(file, line, format!("this record is damaged: {why}"), cure)
}

//! Reads settings: the manifest's front matter, and the user's own config.

mod write;
mod yaml;

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use omh_core::{FORMAT, Manifest};
use serde_json::Value;

pub(crate) use write::{check_change, front_matter, rewrite};
use yaml::Source;

use crate::Error;
use crate::layout::MANIFEST;
use crate::text::refuse_conflicts;
use omh_store::normalized;

/// Reads a YAML file of the manifest's keys, such as the user's own config. A missing file sets
/// nothing.
pub fn read_settings(path: &Path) -> Result<Manifest, Error> {
    let file = path.display().to_string();
    let text = normalized(&omh_store::read_text(path, &file)?.unwrap_or_default());
    refuse_newer(&file, &text)?;
    refuse_conflicts(&file, &text)?;
    // As in the manifest, they may stand between two `---` lines.
    let is_fenced = text.lines().filter(|it| it.trim_end() == "---").count() > 1;
    let place = locate(&text).ok().filter(|_| is_fenced);
    parse_at(&file, &text, place.unwrap_or(0..text.len()))
}

/// The settings in a manifest's text.
pub(crate) fn from_manifest(text: &str) -> Result<Manifest, Error> {
    let text = normalized(text);
    let place = locate(&text)?;
    refuse_conflicts(MANIFEST, &text)?;
    parse_at(MANIFEST, &text, place)
}

/// The settings at `place` in `text`. One that stands elsewhere would have no effect, and is refused.
fn parse_at(file: &str, text: &str, place: Range<usize>) -> Result<Manifest, Error> {
    let (keys, mut offset, mut in_code) = (serde_json::json!(Manifest::default()), 0, false);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let is_outside = !place.contains(&offset);
        offset += line.len();
        in_code ^= is_outside && line.starts_with("```");
        // With a capital and more words on its line, it is a sentence.
        let key = line.split_once(':').map(|(key, rest)| match rest.trim() {
            "" => key.trim().to_lowercase(),
            _ => key.trim().to_owned(),
        });
        let key = key.filter(|it| keys.get(it).is_some());
        if let Some(key) = key.filter(|_| is_outside && !in_code) {
            let problem = format!("`{key}` stands outside the two `---` lines, and has no effect");
            return Err(Error::at(file, number, problem, "Move it between them."));
        }
    }
    parse(&Source { file, skipped: text[..place.start].lines().count(), text: &text[place] })
}

/// Where the YAML is in a manifest that this omh may read.
pub(crate) fn locate(text: &str) -> Result<Range<usize>, Error> {
    const RESTORE: &str = "Restore it, for example with `git restore .omh/harness_manifest.md`.";
    let (mut start, mut offset) = (None, 0);
    for (number, raw) in (1..).zip(text.split_inclusive('\n')) {
        let line = raw.trim_start_matches('\u{feff}').trim_end();
        match start {
            None if line == "---" => start = Some(offset + raw.len()),
            None if line.contains(':') && !line.starts_with('#') && !text.contains("\n---") => {
                refuse_newer(MANIFEST, text)?;
                let cure = "Put the settings at the top, between two `---` lines.";
                return Err(Error::at(MANIFEST, number, "there is no YAML front matter", cure));
            }
            Some(start) if line == "---" || line == "..." => {
                refuse_newer(MANIFEST, &text[..offset])?;
                let is_blank = |it: &str| it.trim().is_empty() || it.trim().starts_with('#');
                if text[start..offset].lines().all(is_blank) {
                    return Err(Error::at(MANIFEST, number, "the front matter is empty", RESTORE));
                }
                return Ok(start..offset);
            }
            _ => {}
        }
        offset += raw.len();
    }
    refuse_newer(MANIFEST, text)?;
    Err(match start {
        Some(_) => {
            let cure = "Put a `---` line before the settings, and another after them.";
            Error::at(MANIFEST, 1, "the front matter is not between two `---` lines", cure)
        }
        None => Error::at(MANIFEST, 1, "the manifest is empty, or has no settings", RESTORE),
    })
}

/// The format that a manifest's text names.
///
/// It looks at single lines, since the rest of a newer file may be in a syntax that is unknown here.
pub fn format_of(yaml: &str) -> Option<u64> {
    let declared = yaml.lines().filter_map(|line| {
        let value = line.strip_prefix("format:")?.split('#').next()?;
        value.trim().trim_matches(['"', '\'']).parse::<u64>().ok()
    });
    declared.max()
}

fn refuse_newer(file: &str, yaml: &str) -> Result<(), Error> {
    Error::unless_known(file, format_of(yaml).unwrap_or_default())
}

fn parse(source: &Source<'_>) -> Result<Manifest, Error> {
    let manifest = source.read::<Option<Manifest>>()?.unwrap_or_default();
    Error::unless_known(source.file, manifest.format.unwrap_or_default().into())?;
    match objection(&manifest) {
        Some((pointer, problem)) => {
            let cure = "Correct it, or delete it. `omh schema manifest` describes every key.";
            Err(source.error_at(&pointer, &problem, cure))
        }
        None => Ok(manifest),
    }
}

/// What is wrong with settings that have the right types, and the JSON pointer to it.
fn objection(manifest: &Manifest) -> Option<(String, String)> {
    static SCHEMA: Schema = LazyLock::new(|| compile("manifest"));
    let roles = manifest.roles.iter().map(|(role, it)| (format!("/roles/{role}"), it));
    let mut choices = roles.chain(manifest.fallback.iter().map(|it| ("/fallback".into(), it)));
    let both = choices.find(|(_, it)| it.agent.is_some() && it.agent_command.is_some());
    let both_at_top = manifest.agent.is_some() && manifest.agent_command.is_some();
    let empty_check = manifest.checks.iter().flatten().position(|it| it.0.run.trim().is_empty());
    let unreal_price = manifest.prices.iter().find_map(|(model, it)| {
        (!(it.input + it.output + it.cached.unwrap_or(0.0)).is_finite()).then_some(model)
    });

    if let Some(parent) = both_at_top.then(String::new).or(both.map(|(parent, _)| parent)) {
        let problem = "`agent` and `agent_command` are both set; keep one";
        Some((format!("{parent}/agent_command"), problem.into()))
    } else if let Some(index) = empty_check {
        Some((format!("/checks/{index}"), "checks: a check has no command".into()))
    } else if manifest.format == Some(0) {
        Some(("/format".into(), format!("format: there is no format 0; this omh writes {FORMAT}")))
    } else if manifest.budgets.cost_usd.is_some_and(|it| !it.is_finite()) {
        Some(("/budgets/cost_usd".into(), "budgets.cost_usd: a budget must be finite".into()))
    } else if let Some(model) = unreal_price {
        Some((format!("/prices/{model}"), "prices: a price must be finite".into()))
    } else {
        misfit(&SCHEMA, &explicit_json(manifest))
    }
}

/// One of omh's JSON Schemas, compiled on first use.
pub(crate) type Schema = LazyLock<Result<jsonschema::Validator, String>>;

pub(crate) fn compile(name: &str) -> Result<jsonschema::Validator, String> {
    let schema = omh_core::schema::named(name).ok_or(format!("there is no schema for a {name}"))?;
    jsonschema::draft7::new(&schema).map_err(|error| error.to_string())
}

/// The first place where `value` does not fit `schema`, and why.
pub(crate) fn misfit(schema: &Schema, value: &Value) -> Option<(String, String)> {
    let error = match &**schema {
        Ok(schema) => schema.validate(value).err()?,
        Err(problem) => return Some((String::new(), problem.clone())),
    };
    let pointer = error.instance_path().to_string();
    let problem = format!("{}: {error}", pointer.trim_start_matches('/').replace('/', "."));
    Some((pointer, problem))
}

/// `value` as JSON with its keys in order, and without those that are not set.
pub(crate) fn explicit_json(value: &impl serde::Serialize) -> Value {
    fn prune(value: &mut Value) {
        match value {
            Value::Object(map) => {
                map.retain(|_, it| !it.is_null());
                map.values_mut().for_each(prune);
            }
            Value::Array(items) => items.iter_mut().for_each(prune),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(value).unwrap_or_default();
    prune(&mut value);
    value.sort_all_objects();
    value
}

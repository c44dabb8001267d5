//! The admission gate: eight fields and one of four conditions.

use std::sync::LazyLock;

use omh_core::memory::{RuleAuthority, RuleCondition, RuleDraft, RuleScope};
use regex::Regex;
use serde_json::{Map, Value};

use super::scope::globs;
use crate::overreach::overreach;
use crate::text::{LONGEST, brief, clean, pattern};
use crate::words::{Terms, content, stems};

const LARGEST_JSON: usize = 64 << 10;

/// Words that ask for virtue, and name nothing to do or to look at.
const VAGUE: &str = "act appropriate attention attentive bad behave best better care careful \
    carefully caution cautious clean code correct correctly diligent double effort ensure \
    everything extra fine future good hard harder high job judgment keep listen look make mind \
    mindful mistake nice ok okay pay practice proper properly quality really research right rigorous \
    seem sense common sensible smart stuff sure take thing think thorough thoroughly time try use user \
    well work write wrong error avoid follow check agent next go edit change";

/// A rule as it arrives: a draft, or the JSON of one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Submission<'a> {
    /// Fields that were read already, such as a model's reply.
    Draft(&'a RuleDraft),
    /// JSON, as a person saved it.
    Json(&'a str),
}

impl<'a> From<&'a RuleDraft> for Submission<'a> {
    fn from(draft: &'a RuleDraft) -> Self {
        Self::Draft(draft)
    }
}

impl<'a> From<&'a str> for Submission<'a> {
    fn from(json: &'a str) -> Self {
        Self::Json(json)
    }
}

impl<'a> From<&'a String> for Submission<'a> {
    fn from(json: &'a String) -> Self {
        Self::Json(json)
    }
}

/// The rule as it is stored, or all that is wrong with it.
pub(super) fn admit(submission: Submission<'_>) -> Result<RuleDraft, Vec<String>> {
    let mut draft = match submission {
        Submission::Draft(draft) => draft.clone(),
        Submission::Json(json) => parse(json).map_err(|why| vec![brief(&why, 300)])?,
    };
    let mut value = draft.scope_value.take().unwrap_or_default();
    let texts = [
        ("harness_rule", &mut draft.harness_rule),
        ("trigger", &mut draft.trigger),
        ("preferred_behavior", &mut draft.preferred_behavior),
        ("failure_avoided", &mut draft.failure_avoided),
        ("verification_cue", &mut draft.verification_cue),
        ("decision_delta", &mut draft.decision_delta),
        ("scope_value", &mut value),
    ];
    let faults = texts
        .into_iter()
        .filter_map(|(name, text)| Some(format!("`{name}`{}", fault(name, text)?)));
    let mut reasons: Vec<_> = faults.collect();
    draft.scope_value = Some(value).filter(|it| !it.is_empty());
    reasons.extend(unchosen("scope", draft.scope, RuleScope::ALL));
    reasons.extend(unchosen("authority", draft.authority, RuleAuthority::ALL));
    reasons.extend(unchosen("condition", draft.condition, RuleCondition::ALL));
    if draft.scope == Some(RuleScope::PathFamily) {
        let globs = globs(&draft);
        if globs.is_empty() || !globs.iter().all(|it| it.is_valid()) {
            reasons.push("`scope_value` must give the family's globs, such as `src/db/**`".into());
        }
    }
    if reasons.is_empty() { Ok(draft) } else { Err(reasons) }
}

fn parse(json: &str) -> Result<RuleDraft, String> {
    if json.len() > LARGEST_JSON {
        return Err(format!("the rule is larger than {} KB", LARGEST_JSON >> 10));
    }
    let mut fields: Map<String, Value> = serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("the rule is not a JSON object: {error}"))?;
    fields.retain(|_, it| !it.is_null());
    let known = serde_json::to_value(RuleDraft::default()).unwrap_or_default();
    for (key, value) in &mut fields {
        if known.get(key).is_none() {
            return Err(format!("`{key}` is not a field of a rule"));
        }
        let Value::String(text) = value else { return Err(format!("`{key}` must be a string")) };
        if matches!(key.as_str(), "scope" | "authority" | "condition") {
            *text = text.trim().to_lowercase().replace([' ', '_'], "-");
            let alone = serde_json::json!({ key: text });
            serde_json::from_value::<RuleDraft>(alone)
                .map_err(|error| format!("`{key}`: {error}"))?;
        }
    }
    serde_json::from_value(fields.into()).map_err(|error| error.to_string())
}

fn unchosen<T: ToString>(name: &str, given: Option<T>, all: &[T]) -> Option<String> {
    let words: Vec<_> = all.iter().map(T::to_string).collect();
    given.is_none().then(|| format!("`{name}` must be one of: {}", words.join(", ")))
}

/// Cleans a field, and says what is wrong with it.
fn fault(name: &str, text: &mut String) -> Option<String> {
    static SCOLDING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:idiot|stupid|moron|damn|wtf|fuck|shit|you useless|how many times do i|i told you)",
        )
    });
    if text.chars().nth(LONGEST).is_some() {
        return Some(format!(" is longer than {LONGEST} characters"));
    }
    *text = clean(text);
    let bare = text.trim_matches(|it: char| !it.is_alphanumeric()).to_lowercase();
    let is_told = matches!(name, "harness_rule" | "preferred_behavior" | "verification_cue");
    let unsafe_because = match name {
        // A trigger names a situation, which may well be a bad one. What follows it is an order.
        "trigger" => text.split_once(['.', ';', ',']).and_then(|(_, rest)| overreach(rest)),
        _ => is_told.then(|| overreach(text)).flatten(),
    };
    if name == "scope_value" {
        None
    } else if matches!(bare.as_str(), "" | "n/a" | "none" | "tbd" | "todo" | "unknown") {
        Some(" is missing".into())
    } else if let Some(why) = unsafe_because {
        Some(format!(": {why}"))
    } else if SCOLDING.is_match(text) {
        Some(" scolds; say only what to do".into())
    } else {
        (is_told && is_vague(text))
            .then(|| " is vague; name something that can be done or seen".into())
    }
}

fn is_vague(text: &str) -> bool {
    static WORDS: LazyLock<Terms> = LazyLock::new(|| stems(VAGUE));
    static PLEA: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:be (?:\S+ ){0,2}(?:careful|cautious|thorough|mindful|diligent)|pay (?:\S+ )?attention|take (?:\S+ )?care|try harder|do better|listen to (?:me|the user))\b",
        )
    });
    // "Be careful with migrations" has a subject, and still nothing to do.
    let needed = if PLEA.is_match(text) { 4 } else { 1 };
    content(text).difference(&WORDS).count() < needed
}

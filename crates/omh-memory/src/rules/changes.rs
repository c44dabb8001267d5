//! Adding, confirming, replacing, withdrawing and exporting rules.

use std::path::Path;

use jiff::Timestamp;
use omh_core::memory::{RuleDraft, RuleOperation};
use omh_core::note::{Happening, RuleNote};
use serde_json::json;

use super::{Proof, Submission, admission};
use crate::memory::only;
use crate::state::Rules;
use crate::text::sha256;
use crate::{Error, Memory, Rule, disk, notes};

/// Every rule in scope goes into a prompt, so there must be an end to them.
const MOST_RULES: usize = 200;
const LISTED: &str = "`omh rule list` shows the rules in force.";

impl Memory {
    /// Puts a rule, given as `&RuleDraft` or as JSON text, to the admission gate.
    pub fn add_rule<'a>(
        &self,
        rule: impl Into<Submission<'a>>,
        now: Timestamp,
    ) -> Result<Proof, Error> {
        let draft = match admission::admit(rule.into()) {
            Ok(draft) => draft,
            Err(reasons) => return Ok(Proof::refusal(reasons)),
        };
        let (active, notes) = (self.rules()?, self.rule_notes()?);
        let mut same =
            notes.iter().rev().map(|(_, it)| it).filter(|it| it.rule.as_ref() == Some(&draft));
        if let Some(note) = same.clone().find(|note| active.iter().any(|it| it.id == note.id)) {
            return Ok(Proof::duplicate(note));
        }
        if active.len() >= MOST_RULES {
            return Ok(Proof::refusal(vec![format!(
                "{MOST_RULES} rules are in force; retract one"
            )]));
        }
        // A rule that comes back refers to its earlier self, and so has a new fingerprint.
        let earlier = same.next().map(|it| it.id.clone());
        self.append(RuleOperation::Add, earlier, Some(draft), now)
    }

    /// Notes that a rule still holds. `id` may be the start or the end of its id.
    pub fn confirm_rule(&self, id: &str, now: Timestamp) -> Result<Proof, Error> {
        self.append(RuleOperation::Confirm, Some(self.rule_id(id)?), None, now)
    }

    /// Replaces a rule, if its successor passes the gate.
    pub fn supersede_rule<'a>(
        &self,
        id: &str,
        rule: impl Into<Submission<'a>>,
        now: Timestamp,
    ) -> Result<Proof, Error> {
        let id = self.rule_id(id)?;
        match admission::admit(rule.into()) {
            Ok(draft) => self.append(RuleOperation::Supersede, Some(id), Some(draft), now),
            Err(reasons) => Ok(Proof::refusal(reasons)),
        }
    }

    /// Withdraws a rule.
    pub fn retract_rule(&self, id: &str, now: Timestamp) -> Result<Proof, Error> {
        self.append(RuleOperation::Retract, Some(self.rule_id(id)?), None, now)
    }

    /// The rules in force, oldest first.
    pub fn rules(&self) -> Result<Vec<Rule>, Error> {
        self.read(|it| it.rules.active.clone())
    }

    /// Copies the rule notes to `memories/extensions/harness/notes/` in Codex's home folder, and
    /// says how many were not there yet.
    pub fn export_rules(&self, codex_home: &Path) -> Result<usize, Error> {
        let (folder, mut written) = (codex_home.join("memories/extensions/harness/notes"), 0);
        for (at, note) in self.rule_notes()? {
            let name: String =
                note.id.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '-').collect();
            let path = folder.join(format!("{name}.md"));
            if !path.exists() {
                let title = format!("Rule note {name}");
                disk::write(
                    &path,
                    &notes::page(&title, &notes::rule(&note), &source_note(&note, at)),
                )?;
                written += 1;
            }
        }
        Ok(written)
    }

    fn rule_notes(&self) -> Result<Vec<(Timestamp, RuleNote)>, Error> {
        let mut notes: Vec<_> = self.read(|it| it.rules.notes.values().cloned().collect())?;
        notes.sort_by_key(|(at, _)| *at);
        Ok(notes)
    }

    /// The id of a rule that is, or once was, in force.
    fn rule_id(&self, typed: &str) -> Result<String, Error> {
        let wanted = typed.trim().to_lowercase();
        let fits = |id: &String| {
            let id = id.to_lowercase();
            let is_part = id.starts_with(&wanted) || id.ends_with(&wanted);
            (wanted.len() >= 4 && is_part) || Rules::key(&id) == Rules::key(&wanted)
        };
        let rules = self.rule_notes()?.into_iter().filter(|(_, it)| it.rule.is_some());
        only(rules.map(|(_, it)| it.id).filter(fits), "rule", typed, LISTED)
    }

    fn append(
        &self,
        operation: RuleOperation,
        related: Option<String>,
        rule: Option<RuleDraft>,
        now: Timestamp,
    ) -> Result<Proof, Error> {
        let said = serde_json::to_string(&(related.as_deref().map(Rules::key), &rule));
        let fingerprint = sha256(format!("harness\n{operation}\n{}", said.unwrap_or_default()));
        let known =
            self.read(|it| it.rules.notes.get(&fingerprint).map(|(_, it)| Proof::duplicate(it)))?;
        let active = self.rules()?;
        let lapsed = related.as_ref().filter(|id| active.iter().all(|it| it.id != **id));
        match (operation, known, lapsed) {
            (RuleOperation::Confirm, _, Some(id))
            | (RuleOperation::Supersede | RuleOperation::Retract, None, Some(id)) => {
                Err(Error::refused(format!("rule {id} was retracted or superseded"), LISTED))
            }
            (_, Some(duplicate), _) => Ok(duplicate),
            _ => {
                let id = format!("MSN-{}-{}", now.strftime("%Y%m%dT%H%M%SZ"), &fingerprint[..16]);
                let note = RuleNote { id, operation, fingerprint, related, rule };
                let proof = Proof::created(&note);
                self.write(Happening::Rule(Box::new(note)), now).map(|()| proof)
            }
        }
    }
}

/// A note in the shape of `memory-source-note/v1`.
fn source_note(note: &RuleNote, at: Timestamp) -> serde_json::Value {
    let operation = match note.operation {
        RuleOperation::Confirm => "confirm",
        RuleOperation::Supersede => "supersede",
        RuleOperation::Retract => "retract",
        _ => "assert",
    };
    let rule = note.rule.clone().unwrap_or_default();
    let paths = rule
        .scope_value
        .iter()
        .filter(|_| rule.scope == Some(omh_core::memory::RuleScope::PathFamily));
    json!({
        "schema": "memory-source-note/v1",
        "id": note.id,
        "captured_at": at,
        "extension": "harness",
        "kind": note.operation,
        "operation": operation,
        "authority": rule.authority.map_or("explicit-correction", |it| it.as_str()),
        "summary": note.rule.as_ref().map_or(operation, |it| &it.harness_rule),
        "scope": {"kind": rule.scope, "repo": null, "paths": paths.collect::<Vec<_>>()},
        "source_refs": [{"kind": "omh-note", "ref": note.id, "summary": "admitted by omh"}],
        "related_ids": note.related.iter().collect::<Vec<_>>(),
        "supersedes_id": note.related.as_ref().filter(|_| operation == "supersede"),
        "fingerprint": note.fingerprint,
        "payload": note.rule,
    })
}

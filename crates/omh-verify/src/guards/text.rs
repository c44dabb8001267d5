//! Step 2: no secret and no disguise in what was added.

use std::collections::HashSet;

use omh_core::{Allowance, Finding, Objection, Task};

use super::{Guard, allowed};
use crate::pattern::{quoted, re};
use crate::{Diff, FileChange};

const SHOWN_PER_FILE: usize = 10;

pub(super) fn secret_files(diff: &Diff, _: &Task) -> Vec<Finding> {
    let is_moved = |file: &FileChange| {
        let mut olds = diff.files.iter().filter_map(|other| other.old.as_ref());
        olds.any(|old| file.new.as_ref().is_some_and(|new| new.entry == old.entry))
    };
    let private = re!(
        r"(?i)(^|/)(\.env(\.[^/]+)?|id_(rsa|dsa|ecdsa|ed25519)|\.netrc|\.pgpass|\.git-credentials",
        r"|\.aws/credentials|[^/]+\.(key|p12|pfx|jks|keystore|ppk))$"
    );
    let public =
        re!(r"(?i)[._-](example|sample|template|tmpl|tpl|dist|defaults?|schema|pub|public|gpg)\b");
    let files = diff.added().filter(|it| private.is_match(&it.path) && !public.is_match(&it.path));
    let object = |file: &FileChange| {
        let message = format!(
            "{} is a file of the kind that holds secrets, and must not be committed. Remove it or \
             add it to .gitignore; a template such as `.env.example` is fine.",
            quoted(&file.path)
        );
        Finding::new(Objection::Secret, &file.path, message).at(&file.path, None)
    };
    files.filter(|file| !is_moved(file)).map(object).collect()
}

pub(super) struct AddedText {
    pub(super) allow: Vec<Allowance>,
}

impl Guard for AddedText {
    fn inspect(&self, diff: &Diff, _: &Task) -> Vec<Finding> {
        // A line that only moved, even to another file, was not added.
        let known: HashSet<_> =
            diff.files.iter().flat_map(|file| file.before().lines()).map(str::trim).collect();
        let mut findings = Vec::new();
        for file in &diff.files {
            let (path, text) = (file.path.as_str(), file.after());
            let lines: Vec<_> = text.lines().collect();
            let is_added = |number: usize| {
                lines.get(number.saturating_sub(1)).is_none_or(|line| !known.contains(line.trim()))
            };
            for (rule, found, cure) in [
                (
                    Objection::Secret,
                    omh_validator::secrets(path, text),
                    "Take the secret out, and read it from the environment instead.",
                ),
                (
                    Objection::HiddenText,
                    omh_validator::disguises(path, text),
                    "Remove such characters, or write them as escapes.",
                ),
            ] {
                let found: Vec<_> = found
                    .iter()
                    .filter(|it| is_added(it.line))
                    .filter(|it| !allowed(&self.allow, path, &it.rule.to_string()))
                    .take(SHOWN_PER_FILE)
                    .collect();
                let Some(first) = found.first() else { continue };
                let places = found.iter().map(|it| {
                    format!("{path}:{}:{}: {} [{}]\n", it.line, it.column, it.message, it.rule)
                });
                let message = places.collect::<String>() + cure;
                findings.push(Finding::new(rule, path, message).at(path, Some(first.line)));
            }
        }
        findings
    }
}

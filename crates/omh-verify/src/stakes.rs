//! Which changes can do harm that a revert would not mend.

use regex::Regex;

use crate::bar::{Language, is_test_path};
use crate::globs::words;
use crate::pattern::{listed, re};
use crate::{Diff, FileChange};

/// Why `diff` is high-stakes, one reason for each kind.
pub(crate) fn reasons(diff: &Diff) -> Vec<String> {
    let by_path: [(&str, &Regex); 6] = [
        (
            "authentication or authorisation",
            re!(
                r"\b(o?auth[nz2]?|authenticat\w+|authori[sz]\w+|log ?in|passwords?|permissions?",
                r"|rbac|acls?|jwt|sso|saml|oidc|csrf)\b"
            ),
        ),
        (
            "secrets or security",
            re!(r"\b(secrets?|credentials?|crypto|(en|de)crypt\w*|security)\b"),
        ),
        ("billing", re!(r"\b(billing|payments?|payouts?|invoic\w+|refunds?|stripe|paypal)\b")),
        ("migration or recovery", re!(r"\b(migrations?|migrate|alembic|backups?|disaster)\b")),
        (
            "production or shared infrastructure",
            re!(
                r"\b(deploy\w*|terraform|tf|tfvars|k8s|kubernetes|helm|ansible|prod|production",
                r"|github workflows|gitlab ci|circleci|jenkinsfile|codeowners)\b"
            ),
        ),
        (
            "legal terms",
            re!(r"^(licen[cs]e|copying)\b|\b(privacy policy|terms of (service|use))\b"),
        ),
    ];
    let files: Vec<_> = diff.files.iter().filter(|file| matters(file)).collect();
    let words: Vec<_> = files.iter().map(|file| words(&file.path)).collect();
    let mut reasons = Vec::new();
    let mut report = |kind: &str, paths: Vec<&String>| {
        if !paths.is_empty() {
            reasons.push(format!("touches {kind}: {}", listed(paths)));
        }
    };
    for (kind, pattern) in by_path {
        let hits = files.iter().zip(&words).filter(|(_, words)| pattern.is_match(words));
        report(kind, hits.map(|(file, _)| &file.path).collect());
    }
    let destructive = re!(r"(?i)\b(drop\s+(table|database|schema|column)|truncate\s+table)\b");
    let count = |text| destructive.find_iter(text).count();
    let hits = files.iter().filter(|file| count(file.after()) > count(file.before()));
    report("statements that destroy data", hits.map(|file| &file.path).collect());
    reasons
}

/// Tests, pictures and prose about a subject do not change how it behaves.
fn matters(file: &FileChange) -> bool {
    let inert = re!(r"(?i)\.(md|mdx|rst|adoc|txt|s?css|svg|png|jpe?g|gif|ico|webp)$");
    let legal = re!(r"(?i)^(licen[cs]e|copying)|privacy|terms");
    let is_inert = file.language() == Language::Data && inert.is_match(&file.path);
    !is_test_path(&file.path) && (!is_inert || (legal.is_match(&file.path) && file.old.is_some()))
}

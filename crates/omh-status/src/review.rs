//! An attempt's change, file by file, with what the gate has said of each place.

use omh_core::text::shorten;
use omh_core::{Attempt, Round, Sha, Verdict};
use omh_git::ChangedFile;
use omh_validator::Redactor;
use omh_workspace::{Error, Result};
use serde::Serialize;

use crate::account::Account;

const LONGEST_LINE: usize = 2000;
/// The most of a whole patch that is given.
const LONGEST_PATCH: usize = 512 * 1024;

/// The files that an attempt changed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Review {
    /// Every one of them.
    files: Vec<ReviewedFile>,
    /// Why the change cannot be shown, or is not exactly the attempt's.
    note: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
struct ReviewedFile {
    path: String,
    renamed_from: Option<String>,
    /// Added and removed, unless it is binary.
    lines: Option<(u64, u64)>,
    remarks: Vec<Remark>,
}

/// What the gate has said of a file, or of some lines of its new version.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Remark {
    kind: Kind,
    lines: Option<(usize, usize)>,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Refused,
    ChangedTest,
    NotRun,
    Note,
}

/// The start of one file's patch.
#[derive(Clone, Debug, Serialize)]
pub struct FileDiff {
    /// What git says of the file, such as that it is new.
    header: Vec<String>,
    /// Its hunks, with secrets masked.
    lines: Vec<String>,
    /// Whether there are more lines.
    is_cut: bool,
    /// The command that shows them all.
    command: String,
}

/// The commits between which a change lies.
struct Located {
    base: Sha,
    work: Sha,
    /// Whether they hold other work too.
    is_squashed: bool,
}

impl Account {
    /// The files that a round's attempt changed. Attempts count from 1.
    pub async fn review(&self, round: &str, attempt: usize) -> Result<Review> {
        let (record, round) = self.round(round)?;
        let Some(tried) = round.attempts.get(attempt.wrapping_sub(1)) else {
            return Ok(Review::default());
        };
        let Some(found) = self.locate(&record.id, &round, attempt).await? else {
            return Ok(Review { files: Vec::new(), note: Some(self.why_absent(&round, attempt)) });
        };
        let mut files = self.checkout.repo.changed_files(&found.base, &found.work).await?;
        files.retain(|file| {
            !found.is_squashed || tried.gate.iter().any(|it| it.files.contains(&file.path))
        });
        let note = found.is_squashed.then(|| {
            let commit = found.work.short();
            format!("This round was squashed into {commit}. These are its files there, which may hold other work too.")
        });
        let reviewed = |ChangedFile { path, renamed_from, lines, .. }| ReviewedFile {
            remarks: remarks(tried, &path),
            path,
            renamed_from,
            lines,
        };
        Ok(Review { files: files.into_iter().map(reviewed).collect(), note })
    }

    /// At most `limit` lines of that change to the file with these `paths`, the old and the new.
    pub async fn file_diff(
        &self,
        round: &str,
        attempt: usize,
        paths: &[&str],
        limit: usize,
    ) -> Result<FileDiff> {
        let (record, round) = self.round(round)?;
        let found = self.locate(&record.id, &round, attempt).await?.filter(|_| !paths.is_empty());
        let Located { base, work, .. } =
            found.ok_or_else(|| Error::usage(self.why_absent(&round, attempt), ""))?;
        let (patch, is_cut) = self.checkout.repo.patch(&base, &work, paths).await?;
        let mut lines = masked(&patch).peekable();
        let header = std::iter::from_fn(|| lines.next_if(|it| !it.starts_with("@@"))).collect();
        let cut = |line: String| match line.chars().count().saturating_sub(LONGEST_LINE) {
            0 => line,
            more => format!("{} [{more} more characters]", shorten(&line, LONGEST_LINE + 1)),
        };
        let shown = lines.by_ref().take(limit).map(cut).collect();
        let command = format!("git diff {} {}", base.short(), work.short());
        Ok(FileDiff { header, lines: shown, is_cut: is_cut || lines.next().is_some(), command })
    }

    /// The start of that change as one patch with secrets masked, if this clone has it.
    pub async fn diff(&self, round: &str, attempt: usize) -> Result<Option<String>> {
        let (record, round) = self.round(round)?;
        let Some(Located { base, work, .. }) = self.locate(&record.id, &round, attempt).await?
        else {
            return Ok(None);
        };
        let (whole, mut patch) = (self.checkout.repo.diff(&base, &work).await?, String::new());
        for line in masked(&whole) {
            if patch.len() + line.len() > LONGEST_PATCH {
                return Ok(Some(patch + "[… the rest of the diff is left out …]\n"));
            }
            patch += &(line + "\n");
        }
        Ok(Some(patch))
    }

    async fn locate(
        &self,
        id: &omh_core::Id,
        round: &Round,
        attempt: usize,
    ) -> Result<Option<Located>> {
        let (repo, is_last) = (&self.checkout.repo, attempt == round.attempts.len());
        let candidate =
            round.attempts.get(attempt.wrapping_sub(1)).and_then(|it| it.candidate.as_ref());
        // A record may be a stranger's, and its text must not become an option of git's.
        let is_name = |it: &&Sha| it.as_str().bytes().all(|it| it.is_ascii_hexdigit());
        if let Some(work) = candidate.filter(is_name) {
            let base = if is_last { round.base.clone() } else { repo.parent(work).await? };
            if repo.changes(&base, work).await.is_ok() {
                return Ok(Some(Located { base, work: work.clone(), is_squashed: false }));
            }
        }
        let Some(branch) =
            self.branch.as_ref().filter(|_| is_last && round.verdict == Verdict::Pass)
        else {
            return Ok(None);
        };
        let Some(work) = repo.mentioning(branch, &format!("Omh-Round: {id}")).await? else {
            return Ok(None);
        };
        let own = repo.checkpoints(branch, usize::MAX).await?;
        let own: Vec<_> =
            own.iter().filter(|it| it.commit == work).map(|it| it.round.as_str()).collect();
        Ok(Some(Located {
            base: repo.parent(&work).await?,
            work,
            is_squashed: own != [id.as_str()],
        }))
    }

    fn why_absent(&self, round: &Round, attempt: usize) -> String {
        if attempt != round.attempts.len() || round.verdict != Verdict::Pass {
            return "This attempt did not land, so it stayed on the machine that made it, until `omh clean`.".into();
        }
        format!(
            "This work landed, but no commit on {} names its round. It is on another branch, or was squashed or rebased under a new message.",
            self.branch.as_deref().unwrap_or("a branch")
        )
    }
}

fn masked(patch: &str) -> impl Iterator<Item = String> {
    let mut redactor = Redactor::new();
    patch.split_terminator('\n').map(move |line| {
        let (sign, rest) = line.split_at(usize::from(line.starts_with(['+', '-', ' '])));
        format!("{sign}{}", redactor.line(rest))
    })
}

fn remarks(attempt: &Attempt, path: &str) -> Vec<Remark> {
    let Some(gate) = &attempt.gate else { return Vec::new() };
    let is_in_file = |subject: &str| subject.split("::").next() == Some(path);
    let findings = gate
        .findings
        .iter()
        .filter(|it| it.path.as_deref().map_or(is_in_file(&it.subject), |it| it == path));
    let findings = findings.map(|it| Remark {
        kind: Kind::Refused,
        lines: it.line.zip(it.line),
        text: it.message.clone(),
    });
    let tests = gate.changed_tests.iter().filter(|it| is_in_file(&it.subject));
    let tests = tests.map(|it| Remark {
        kind: Kind::ChangedTest,
        lines: None,
        text: format!("{}: {}", it.subject, it.change),
    });
    findings.chain(tests).chain(gate.notes.iter().filter_map(|it| note_on(it, path))).collect()
}

/// A note of the gate's starts with `PATH: `, `PATH:LINE: ` or `PATH::TEST: `.
fn note_on(note: &str, path: &str) -> Option<Remark> {
    let rest = note.strip_prefix(path)?.strip_prefix(':')?;
    let (first, text) = match rest.split_once(": ").map(|it| (it.0.parse().ok(), it.1)) {
        Some((Some(line), text)) => (Some(line), text),
        _ => (None, rest.trim_start_matches([':', ' '])),
    };
    let kind = if text.starts_with("no test ran") { Kind::NotRun } else { Kind::Note };
    let last =
        text.split_once("from here to line ").and_then(|it| it.1.split(',').next()?.parse().ok());
    Some(Remark { kind, lines: first.zip(last.or(first)), text: text.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_is_placed_in_its_own_file_and_on_its_lines() {
        let placed = |note| note_on(note, "a.py").map(|it| (it.kind, it.lines));
        assert_eq!(
            placed("a.py:3: no test ran the changed lines from here to line 5, going by it."),
            Some((Kind::NotRun, Some((3, 5))))
        );
        assert_eq!(placed("a.py:7: The change adds a skip."), Some((Kind::Note, Some((7, 7)))));
        assert_eq!(placed("a.py::test_b: Check that it asks no less."), Some((Kind::Note, None)));
        assert_eq!((placed("a.pyi:3: Another file."), placed("No file: a.py")), (None, None));
    }
}

//! Which lines a check's tests never reached, where its own run says so.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::reports::{MAX_BYTES, read_plain_file};
use crate::diff::Snapshot;
use crate::pattern::re;

/// A block of Go's profile that claims more lines than this is no real one.
const LONGEST_BLOCK: usize = 10_000;
/// How many processes' reports are read. With more, nothing is said.
const MAX_PROCESSES: usize = 500;

/// For each file as a report names it, whether each of its lines ran.
#[derive(Default)]
pub(super) struct Coverage(BTreeMap<String, BTreeMap<usize, bool>>);

#[derive(Deserialize)]
struct Process {
    result: Vec<Script>,
}

#[derive(Deserialize)]
struct Script {
    url: String,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    ranges: Vec<Span>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Span {
    start_offset: usize,
    end_offset: usize,
    count: u64,
}

impl Coverage {
    fn note(&mut self, file: &str, line: usize, ran: bool) {
        *self.0.entry(file.to_owned()).or_default().entry(line).or_default() |= ran;
    }

    /// Reads lcov, Cobertura or Go's profile.
    pub(super) fn read(&mut self, report: &str) {
        if report.trim_start().starts_with('<') {
            return self.read_cobertura(report);
        }
        let mut file = "";
        for line in report.lines() {
            if let Some(name) = line.strip_prefix("SF:") {
                file = name;
            } else if let Some(it) = re!(r"^DA:(\d+),(\d+)").captures(line) {
                self.note(file, it[1].parse().unwrap_or(0), &it[2] != "0");
            } else if let Some(it) =
                re!(r"^(.+\.go):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$").captures(line)
            {
                let [first, last] = [&it[2], &it[3]].map(|it| it.parse().unwrap_or(0));
                (first..=last)
                    .take(LONGEST_BLOCK)
                    .for_each(|at| self.note(&it[1], at, &it[4] != "0"));
            }
        }
    }

    fn read_cobertura(&mut self, xml: &str) {
        // The parser refuses the document type that most writers of this format declare.
        let xml = re!(r"<!DOCTYPE[^>\[]*>").replace(xml, "");
        let Ok(document) = roxmltree::Document::parse(&xml) else { return };
        for class in document.descendants().filter(|it| it.has_tag_name("class")) {
            for line in class.descendants().filter(|it| it.has_tag_name("line")) {
                let number = line.attribute("number").and_then(|it| it.parse().ok());
                if let (Some(file), Some(number), Some(hits)) =
                    (class.attribute("filename"), number, line.attribute("hits"))
                {
                    self.note(file, number, hits != "0");
                }
            }
        }
    }

    /// Reads what runners wrote to `dir` about the `files` in `top`.
    pub(super) fn read_folder(&mut self, dir: &Path, top: &Path, files: &Snapshot) {
        let reports: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().collect();
        let is_readable =
            |it: &fs::DirEntry| it.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_BYTES);
        if reports.len() > MAX_PROCESSES || !reports.iter().all(is_readable) {
            return;
        }
        let prefix = format!("file://{}/", top.display());
        for report in reports {
            let report = fs::read_to_string(report.path()).unwrap_or_default();
            let Ok(process) = serde_json::from_str::<Process>(&report) else {
                self.read(&report);
                continue;
            };
            for script in process.result {
                let url = script.url.replace("%20", " ");
                if let Some(path) = url.strip_prefix(&prefix).filter(|it| files.has(it))
                    && let Some(text) = read_plain_file(&top.join(path))
                {
                    self.read_script(path, &text, &script);
                }
            }
        }
    }

    fn read_script(&mut self, path: &str, text: &str, script: &Script) {
        let mut ran = vec![true; text.encode_utf16().count()];
        let spans = || script.functions.iter().flat_map(|it| &it.ranges);
        // The offsets of a file that was transformed as it loaded are not those of its source.
        if spans().next().is_none_or(|whole| whole.end_offset != ran.len()) {
            return;
        }
        // An inner span comes after the one around it.
        for span in spans() {
            ran.get_mut(span.start_offset..span.end_offset)
                .unwrap_or_default()
                .fill(span.count > 0);
        }
        let mut start = 0;
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            let code =
                start + line.encode_utf16().count() - line.trim_start().encode_utf16().count();
            if line.contains(char::is_alphanumeric) && !re!(r"^\s*(//|/?\*)").is_match(line) {
                self.note(path, number, ran.get(code).copied().unwrap_or(true));
            }
            start += line.encode_utf16().count();
        }
    }

    /// The lines that never ran, for each of `files` that a report names beyond doubt.
    pub(super) fn unreached(self, files: &Snapshot) -> BTreeMap<String, BTreeSet<usize>> {
        let mut by_path = Self::default();
        for (name, lines) in self.0 {
            // A report may give the path from the root, from a module's name or from a source folder.
            let mut tails = name.match_indices('/').map(|(at, _)| &name[at + 1..]);
            let tail =
                files.has(&name).then_some(&*name).or_else(|| tails.find(|it| files.has(it)));
            let end = format!("/{name}");
            let longer = || {
                let mut paths = files.entries.keys().filter(|it| it.ends_with(&end));
                paths.next().filter(|_| paths.next().is_none()).map(String::as_str)
            };
            if let Some(path) = tail.or_else(longer) {
                lines.into_iter().for_each(|(line, ran)| by_path.note(path, line, ran));
            }
        }
        let missed = |lines: BTreeMap<usize, bool>| {
            lines.into_iter().filter(|it| !it.1).map(|it| it.0).collect()
        };
        by_path.0.into_iter().map(|(path, lines)| (path, missed(lines))).collect()
    }
}

//! `omh check`: its arguments, its signals and its formats.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;

use omh_app::{App, CheckOptions, CheckReport, CheckVerdict, Error};
use omh_core::text::{code_span, head_and_tail, one_line};
use omh_core::{CheckResult, CheckStatus, Event, Fault};
use omh_validator::{Annotation, Format, visible};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use crate::output::{FAILURE, Output};
use crate::sandbox::SandboxArgs;
use crate::values::filled;

const OUTPUT_SHOWN: usize = 1000;
/// Past this many tests, their files are suggested in their place.
const ENTRIES_SHOWN: usize = 8;

#[derive(clap::Args)]
pub(crate) struct CheckArgs {
    /// What to compare [default: the default branch, and the working tree]
    #[arg(value_name = "BASE[..HEAD]")]
    range: Option<String>,
    /// Only read the change, and run nothing of the project's
    #[arg(long)]
    no_run: bool,
    /// A check of the project; naming any turns detection off
    #[arg(long, value_name = "CMD", value_parser = filled)]
    check: Vec<String>,
    /// Tests that the change is meant to alter: a glob, or PATH::TEST
    #[arg(long, value_name = "GLOB", value_parser = filled)]
    changes_tests: Vec<String>,
    /// text, json, github or sarif
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

pub(crate) async fn check(mut app: App, args: CheckArgs) -> Result<Output, Error> {
    app.observer = Arc::new(|event, _| {
        if let Event::Activity { text } | Event::Notice { text } = event {
            let _ = writeln!(std::io::stderr(), "omh: {}", visible(&one_line(text)));
        }
    });
    let mut options = CheckOptions::default();
    args.sandbox.add_to(&mut options.settings);
    (options.range, options.no_run) = (args.range, args.no_run);
    (options.checks, options.changes_tests) = (args.check, args.changes_tests);
    // The signals are caught before anything is made, and leaving `check` removes what it made.
    let report = tokio::select! {
        biased;
        () = interruption() => Err(Fault::new("Interrupted, with no verdict.", "Run it again."))?,
        report = app.check(options) => report?,
    };
    let output = match args.format {
        Format::Json => Output::verbatim(&report, format!("{:#}", json!(report))),
        Format::Github => Output::verbatim(&report, github(&report)),
        Format::Sarif => {
            let log = sarif(&report);
            Output::verbatim(log.parse::<serde_json::Value>().unwrap_or_default(), log)
        }
        _ => Output::new(&report, text(&report)),
    };
    Ok(output.exit_unless(report.verdict == CheckVerdict::Pass, FAILURE))
}

async fn interruption() {
    let caught = async |kind| match signal(kind) {
        Ok(mut signals) => drop(signals.recv().await),
        Err(_) => std::future::pending().await,
    };
    tokio::select! {
        () = caught(SignalKind::interrupt()) => {}
        () = caught(SignalKind::terminate()) => {}
        () = caught(SignalKind::hangup()) => {}
    }
}

fn text(report: &CheckReport) -> String {
    // Indented, so that no line of a check's output passes for one of omh's.
    let indented = |text: &str| text.trim_end().replace('\n', "\n    ");
    let findings = report.findings.iter().map(|it| {
        let line = it.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = it.path.as_ref().map(|path| format!("{path}{line}: ")).unwrap_or_default();
        indented(&format!("{place}{}: {}", it.rule, it.message))
    });
    let notes = notes(report).into_iter().map(|it| indented(&format!("note: {it}")));
    let parts = [findings.collect::<Vec<_>>().join("\n\n"), notes.collect::<Vec<_>>().join("\n")];
    let parts = parts.into_iter().chain([closing(report)]).filter(|it| !it.is_empty());
    parts.collect::<Vec<_>>().join("\n\n")
}

fn notes(report: &CheckReport) -> Vec<String> {
    let stakes = report.high_stakes.iter().map(|it| format!("Worth a closer look: {it}"));
    // No finding shows why a check that failed at the base too got nowhere.
    let is_stuck = |it: &&CheckResult| {
        it.status == CheckStatus::Failed
            && it.at_base == Some(CheckStatus::Failed)
            && it.tests.is_none_or(|tests| tests.passed == 0)
    };
    let stuck = report.checks.iter().filter(is_stuck).map(|it| {
        let output = head_and_tail(it.output.trim_end(), OUTPUT_SHOWN);
        format!("{} printed:\n{output}", code_span(&one_line(&it.command)))
    });
    report.notes.iter().cloned().chain(stuck).chain(stakes).collect()
}

/// How to declare changed tests, what ran, and the verdict.
fn closing(report: &CheckReport) -> String {
    let mut entries: BTreeSet<_> =
        report.findings.iter().filter_map(|it| it.declare.as_ref()).collect();
    if entries.len() > ENTRIES_SHOWN {
        let declarable = report.findings.iter().filter(|it| it.declare.is_some());
        entries = declarable.filter_map(|it| it.path.as_ref().or(it.declare.as_ref())).collect();
    }
    let flag = |entry: &&String| format!(" --changes-tests '{}'", entry.replace('\'', r"'\''"));
    let flags = one_line(&entries.iter().map(flag).collect::<String>());
    let declare = (!flags.is_empty()).then(|| format!("If that is meant, declare it: {flags}"));
    let word = if report.verdict == CheckVerdict::Pass { "pass" } else { "fail" };
    let lines =
        declare.into_iter().chain(report.checks.iter().map(|it| format!("ran {}", it.line())));
    lines.chain([format!("{word}: {}", report.summary)]).collect::<Vec<_>>().join("\n")
}

fn github(report: &CheckReport) -> String {
    let (notes, closing) = (notes(report), closing(report));
    let lines = annotations(report, &notes, &closing).into_iter().map(|it| it.github());
    lines.collect::<Vec<_>>().join("\n")
}

fn sarif(report: &CheckReport) -> String {
    let (notes, closing) = (notes(report), closing(report));
    let mut all = annotations(report, &notes, &closing);
    // Code scanning refuses a result that has no file.
    for finding in all.iter_mut().filter(|it| !it.is_note) {
        finding.path = finding.path.or(report.files.first().map(String::as_str));
    }
    Annotation::sarif("omh check", &all)
}

/// The verdict comes before the notes, since GitHub shows only the first ten of a kind.
fn annotations<'a>(
    report: &'a CheckReport,
    notes: &'a [String],
    closing: &'a str,
) -> Vec<Annotation<'a>> {
    let annotation = |rule, message, is_note, (path, line)| {
        let mut it = Annotation::default();
        (it.rule, it.message, it.is_note, it.path, it.line) = (rule, message, is_note, path, line);
        it
    };
    let findings = report.findings.iter().map(|it| {
        annotation(it.rule.as_str(), it.message.as_str(), false, (it.path.as_deref(), it.line))
    });
    let notes = notes.iter().map(|note| match located(note, &report.files) {
        Some((path, line, message)) => annotation("note", message, true, (Some(path), Some(line))),
        None => annotation("note", note, true, (None, None)),
    });
    findings.chain([annotation("omh check", closing, true, (None, None))]).chain(notes).collect()
}

/// The parts of a note that starts with `path:line: `. Only a changed path may hold a space.
fn located<'a>(note: &'a str, files: &[String]) -> Option<(&'a str, usize, &'a str)> {
    note.match_indices(": ").find_map(|(at, gap)| {
        let (path, line) = note[..at].rsplit_once(':')?;
        let is_path = !path.contains(char::is_whitespace) || files.iter().any(|it| it == path);
        is_path.then_some((path, line.parse().ok()?, &note[at + gap.len()..]))
    })
}

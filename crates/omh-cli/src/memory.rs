//! The commands about memory, rules and trust.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use omh_app::{App, Error, RuleChange};
use omh_core::text::count;
use omh_memory::{Entry, Exchanged, Proof, Rule, Trust};
use serde_json::json;

use crate::input::read;
use crate::output::{FAILURE, Output};
use crate::render::{clock, field, word};

#[derive(Subcommand)]
pub(crate) enum MemoryCommand {
    /// Offer a fact to the surprise gate
    Add {
        /// The fact
        text: String,
        /// 1 already implied, 3 news, 5 overturns an approach
        #[arg(long, value_name = "1-5", value_parser = clap::value_parser!(u8).range(1..=5))]
        surprise: u8,
        /// The cost of forgetting it: 1 none, 3 a repeated mistake, 5 a broken constraint
        #[arg(long, value_name = "1-5", value_parser = clap::value_parser!(u8).range(1..=5))]
        importance: u8,
    },
    /// List the active entries
    List {
        /// List the important entries that have left instead
        #[arg(long)]
        archived: bool,
    },
    /// Find entries by their words
    Search {
        /// The words
        query: String,
    },
    /// Withdraw an entry
    Forget {
        /// The entry's id, or the end of it
        id: String,
    },
    /// Decay idle entries and remove the spent ones
    Consolidate,
    /// Write the portable lessons, redacted, for other projects
    Export {
        /// The file [default: `memory.share` in the settings]
        file: Option<PathBuf>,
    },
    /// Take in other projects' lessons, as untrusted data
    Import {
        /// The file [default: `memory.share` in the settings]
        file: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub(crate) enum RuleCommand {
    /// Put a rule to the admission gate
    Add {
        /// Its JSON (`omh schema rule`), or - for stdin
        #[arg(long, value_name = "F")]
        file: PathBuf,
    },
    /// List the rules in force
    List,
    /// Note that a rule still holds
    Confirm {
        /// The rule's id, or the end of it
        id: String,
    },
    /// Replace a rule
    Supersede {
        /// The rule's id, or the end of it
        id: String,
        /// Its successor's JSON, or - for stdin
        #[arg(long, value_name = "F", default_value = "-")]
        file: PathBuf,
    },
    /// Withdraw a rule
    Retract {
        /// The rule's id, or the end of it
        id: String,
    },
    /// Copy the rules' notes to Codex's memory folder
    Export {
        /// Codex's home [default: $CODEX_HOME or ~/.codex]
        dir: Option<PathBuf>,
    },
}

pub(crate) async fn memory(app: &App, command: Option<MemoryCommand>) -> Result<Output, Error> {
    let crossed = |it: Exchanged, way: &str| {
        let text = format!(
            "{} {way}; {} known already, {} withheld.",
            count(it.added, "lesson"),
            it.known,
            it.withheld
        );
        (json!(it), text)
    };
    let (mut json, text) = match command.unwrap_or(MemoryCommand::List { archived: false }) {
        MemoryCommand::List { archived: false } => return Ok(listed(&app.memories(None).await?)),
        MemoryCommand::List { archived: true } => {
            return Ok(listed(&app.archived_memories().await?));
        }
        MemoryCommand::Search { query } => return Ok(listed(&app.memories(Some(&query)).await?)),
        MemoryCommand::Add { text, surprise, importance } => {
            let added = app.add_memory(&text, surprise, importance).await?;
            let mut json = json!(added);
            json["id"] = json!(added.entry.as_ref().map(|it| &it.id));
            (
                json,
                format!(
                    "{}: {}\n{}",
                    added.disposition,
                    added.why,
                    added.entry.iter().map(entry).collect::<String>()
                ),
            )
        }
        MemoryCommand::Forget { id } => {
            let gone = app.forget(&id).await?;
            (json!({"forgotten": gone.id}), format!("Forgotten: {}", gone.text))
        }
        MemoryCommand::Consolidate => {
            let it = app.consolidate().await?;
            let text = format!(
                "{} kept, of which {} lost weight and {} are stale; {} removed, of which {} archived.",
                it.kept,
                it.decayed,
                it.stale.len(),
                it.removed.len(),
                it.archived
            );
            (json!(it), format!("{text}\n{}", it.warnings.join("\n")))
        }
        MemoryCommand::Export { file } => {
            crossed(app.export_lessons(file.as_deref()).await?, "went out")
        }
        MemoryCommand::Import { file } => {
            crossed(app.import_lessons(file.as_deref()).await?, "came in")
        }
    };
    json["entries"] = json!(app.memories(None).await?);
    Ok(Output::new(json, text))
}

pub(crate) async fn rule(app: &App, dir: &Path, command: RuleCommand) -> Result<Output, Error> {
    let proof = match &command {
        RuleCommand::Add { file } => app.change_rule(RuleChange::Add(&read(dir, file)?)).await?,
        RuleCommand::Confirm { id } => app.change_rule(RuleChange::Confirm(id)).await?,
        RuleCommand::Supersede { id, file } => {
            app.change_rule(RuleChange::Supersede(id, &read(dir, file)?)).await?
        }
        RuleCommand::Retract { id } => app.change_rule(RuleChange::Retract(id)).await?,
        RuleCommand::List => {
            let rules = app.rules().await?;
            return Ok(Output::new(json!({"rules": rules}), all(&rules, described, "No rules.")));
        }
        RuleCommand::Export { dir } => {
            let added = app.export_rules(dir.as_deref()).await?;
            return Ok(Output::new(
                json!({"added": added}),
                format!("Copied {}.", count(added, "new note")),
            ));
        }
    };
    Ok(proved(app, &proof))
}

/// The proof line alone goes to stdout, and the reasons for a refusal to stderr.
pub(crate) fn proved(app: &App, proof: &Proof) -> Output {
    proof
        .reasons
        .iter()
        .for_each(|text| (app.observer)(&omh_core::Event::Notice { text: text.clone() }, None));
    Output::new(proof, proof.to_string()).exit_unless(!proof.is_refusal(), FAILURE)
}

pub(crate) fn trust(categories: &[Trust]) -> Output {
    let line =
        |it: &Trust| format!("{:<11} {:<11} {}\n", it.category, it.level.to_string(), it.why);
    Output::new(json!({"categories": categories}), all(categories, line, ""))
}

fn listed(entries: &[Entry]) -> Output {
    Output::new(json!({"entries": entries}), all(entries, entry, "No entries."))
}

fn all<T>(items: &[T], render: impl Fn(&T) -> String, none: &str) -> String {
    if items.is_empty() { none.into() } else { items.iter().map(render).collect() }
}

fn entry(it: &Entry) -> String {
    let stale = if it.stale { ", stale" } else { "" };
    let standing = format!(
        "{} {}, {}{stale}; weight {}; shown to {}, of which {} passed at once",
        it.tier,
        it.kind,
        it.status,
        it.weight,
        count(it.shown as usize, "round"),
        it.helped
    );
    format!("{}  {}\n", it.id, it.text)
        + &field("  standing", [standing])
        + &field("  evidence", &it.evidence)
        + &field("  why", [&it.why])
}

fn described(it: &Rule) -> String {
    let scope = format!("{} {}", word(it.scope), it.scope_value.as_deref().unwrap_or_default());
    let since = format!(
        "{}, {}{}",
        clock(it.at),
        word(it.authority),
        if it.confirmed { ", confirmed" } else { "" }
    );
    format!("{}  {}\n", it.id, it.harness_rule)
        + &field("  when", [&it.trigger])
        + &field("  do", [&it.preferred_behavior])
        + &field("  scope", [scope])
        + &field("  since", [since])
}

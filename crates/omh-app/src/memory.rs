//! A person's say over what omh remembers.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use omh_control::typed_text;
use omh_core::Manifest;
use omh_memory::{Added, Consolidation, Entry, Exchanged, Memory, MemoryStore, Proof, Rule, Trust};
use omh_workspace::{Checkout, Error, Result};

use crate::app::App;
use crate::checkout::working_branch;

/// What to do to an operating rule.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum RuleChange<'a> {
    /// Put this JSON to the admission gate.
    Add(&'a str),
    /// Note that the rule with this id still holds.
    Confirm(&'a str),
    /// Replace the rule with this id by this JSON.
    Supersede(&'a str, &'a str),
    /// Withdraw the rule with this id.
    Retract(&'a str),
}

impl App {
    /// The active entries, heaviest first, or those that have words of `query`.
    pub async fn memories(&self, query: Option<&str>) -> Result<Vec<Entry>> {
        let memory = self.memory_of(&self.account().await?.checkout)?;
        Ok(query.map_or_else(|| memory.list(), |query| memory.search(query))?)
    }

    /// The important entries that have left memory.
    pub async fn archived_memories(&self) -> Result<Vec<Entry>> {
        Ok(self.memory_of(&self.account().await?.checkout)?.archive()?)
    }

    /// Offers a fact to the surprise gate.
    pub async fn add_memory(&self, text: &str, surprise: u8, importance: u8) -> Result<Added> {
        let text = typed_text("The entry", text)?;
        self.change_memory("memory add", |it, top| {
            it.add(&text, surprise, importance, Timestamp::now(), &top)
        })
        .await
    }

    /// Withdraws an entry.
    pub async fn forget(&self, id: &str) -> Result<Entry> {
        self.change_memory("memory forget", |it, _| it.forget(id, Timestamp::now())).await
    }

    /// Decays idle entries and removes the spent ones. The planner then looks at the roadmap again.
    pub async fn consolidate(&self) -> Result<Consolidation> {
        self.change_memory("memory consolidate", |it, top| it.consolidate(Timestamp::now(), &top))
            .await
    }

    /// Writes the portable lessons, redacted, to `file`, or else to the one that the user shares.
    pub async fn export_lessons(&self, file: Option<&Path>) -> Result<Exchanged> {
        let file = self.shared_file(file).await?;
        self.change_memory("memory export", |it, _| it.export(&file)).await
    }

    /// Takes in another project's lessons, as untrusted data.
    pub async fn import_lessons(&self, file: Option<&Path>) -> Result<Exchanged> {
        let file = self.shared_file(file).await?;
        self.change_memory("memory import", |it, _| it.import(&file, Timestamp::now())).await
    }

    /// The operating rules in force.
    pub async fn rules(&self) -> Result<Vec<Rule>> {
        Ok(self.memory_of(&self.account().await?.checkout)?.rules()?)
    }

    /// Adds a note about a rule, and gives the proof of it.
    pub async fn change_rule(&self, change: RuleChange<'_>) -> Result<Proof> {
        let now = Timestamp::now();
        let change = |it: &Memory, _: &Path| match change {
            RuleChange::Add(json) => it.add_rule(json, now),
            RuleChange::Confirm(id) => it.confirm_rule(id, now),
            RuleChange::Supersede(id, json) => it.supersede_rule(id, json, now),
            RuleChange::Retract(id) => it.retract_rule(id, now),
        };
        self.change_memory("rule", change).await
    }

    /// Copies the rules' notes to Codex's memory folder under `home`, and says how many were new.
    pub async fn export_rules(&self, home: Option<&Path>) -> Result<usize> {
        let usual = || {
            self.var("CODEX_HOME")
                .map(PathBuf::from)
                .or_else(|| Some(Path::new(self.var("HOME")?).join(".codex")))
        };
        let home = home.map(|it| self.dir.join(it)).or_else(usual);
        let home = home.ok_or_else(|| {
            Error::usage("Codex's folder is not known.", "Name it, or set CODEX_HOME.")
        })?;
        self.change_memory("rule export", |it, _| it.export_rules(&home)).await
    }

    /// Has a model turn a person's `words` into a rule, and puts that to the admission gate.
    pub async fn remember(&self, words: &str) -> Result<Proof> {
        self.only_for_people("remember")?;
        let (words, account) = (typed_text("The text", words)?, self.account().await?);
        let checkout = &account.checkout;
        let settings = self.settings(&Manifest::default(), Some(checkout))?;
        let launcher = self.sandbox(&settings)?;
        let agents = match self.agents(&settings, &launcher) {
            Ok(agents) => agents,
            Err(fault) => return Ok(Proof::cli_unavailable(fault.to_string())),
        };
        let branch = working_branch(&account).await?;
        let (workspace, _store) =
            self.workspace_apart(checkout, &branch, &settings, launcher).await?;
        let draft = self.engine(&workspace, agents.roles, &settings)?.draft_rule(&words).await?;
        self.change_memory("remember", |it, _| it.add_rule(&draft, Timestamp::now())).await
    }

    /// How far each category of work is trusted.
    pub async fn trust(&self) -> Result<Vec<Trust>> {
        Ok(self.memory_of(&self.account().await?.checkout)?.trust()?)
    }

    pub(crate) fn memory_of(&self, checkout: &Checkout) -> Result<Memory> {
        let tuning = self.settings(&Manifest::default(), Some(checkout))?.merged.memory;
        Ok(Memory::at(checkout.project.dir(), tuning)?.with_cache(checkout.state.join("cache")))
    }

    async fn change_memory<T>(
        &self,
        command: &str,
        change: impl FnOnce(&Memory, &Path) -> Result<T, omh_memory::Error>,
    ) -> Result<T> {
        let checkout = self.account_to_change(command).await?.checkout;
        let memory = self.memory_of(&checkout)?;
        let done = change(&memory, checkout.repo.top())?;
        memory.write_views()?;
        self.save(&checkout).await;
        Ok(done)
    }

    async fn shared_file(&self, named: Option<&Path>) -> Result<PathBuf> {
        let shared = self
            .settings(&Manifest::default(), Some(&self.account().await?.checkout))?
            .merged
            .memory
            .share;
        named.map(|it| self.dir.join(it)).or(shared.map(Into::into)).ok_or_else(|| {
            Error::usage(
                "No lesson crosses projects until you allow it.",
                "Name a file, or set `memory.share` in your settings.",
            )
        })
    }
}

//! Finding the project, and opening it to read or to change.

use std::path::{Path, PathBuf};

use omh_engine::Position;
use omh_git::{Repository, Turn};
use omh_project::layout::LOGS;
use omh_status::Account;
use omh_workspace::disk::digest;
use omh_workspace::{Checkout, Error, Result};

use crate::app::App;

impl App {
    /// The checkout as it stands on the disk.
    pub(crate) async fn find_checkout(&self) -> Result<Option<Checkout>> {
        if !self.dir.is_dir() {
            return Err(self.no_folder());
        }
        let found = self.plain_git().discover(&self.dir).await.map_err(Error::refusal)?;
        found.map(|repo| self.checkout_of(repo)).transpose()
    }

    /// The same, with what other clones have saved. It is only for reading.
    pub(crate) async fn find_to_read(&self) -> Result<Option<Checkout>> {
        let mut found = self.find_checkout().await?;
        if let Some(checkout) = found.as_mut().filter(|_| !self.is_in_role())
            && let Err(error) = checkout.refresh().await
        {
            self.notice(format!("The branch omh-state may have more than this shows. {error}"));
        }
        Ok(found)
    }

    pub(crate) fn no_folder(&self) -> Error {
        Error::usage(format!("{} is not a folder.", self.dir.display()), "Check the path.")
    }

    pub(crate) fn checkout_of(&self, repo: Repository) -> Result<Checkout> {
        let state = self.state_of(repo.top())?;
        Ok(Checkout::new(repo, state, self.observer.clone()))
    }

    /// The folder in which omh keeps its state for the project at `top`.
    pub(crate) fn state_of(&self, top: &Path) -> Result<PathBuf> {
        let home = self.home()?;
        if home.starts_with(top) {
            let cause = format!("omh's state folder, {}, is inside the project.", home.display());
            return Err(Error::usage(cause, "Set OMH_HOME to a folder outside it."));
        }
        let name = top.file_name().unwrap_or_default().to_string_lossy();
        let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        let name = format!("{name}-{}", digest(top.as_os_str().as_encoded_bytes()));
        Ok(home.join("projects").join(name))
    }

    /// The project, for a command that only reads.
    pub(crate) async fn account(&self) -> Result<Account> {
        let checkout = self.find_to_read().await?.ok_or_else(|| not_set_up(&self.dir))?;
        if !checkout.project.is_set_up() && !checkout.project.dir().join(LOGS).exists() {
            return Err(not_set_up(checkout.repo.top()));
        }
        let (memory, account) = (self.memory_of(&checkout)?, Account::of(checkout).await?);
        // A running loop does this itself. Before the migration, git would see the note.
        if let Some(branch) = &account.branch
            && !account.checkout.is_locked()
            && !self.is_in_role()
            && account.checkout.manifest()?.format >= Some(omh_core::FORMAT)
        {
            account.checkout.note_reverts(branch, &memory).await?;
        }
        account.with_reverts(memory.reverted()?).await
    }

    /// The project, for a person's `command` that changes it and then calls [`save`](Self::save).
    pub(crate) async fn account_to_change(&self, command: &str) -> Result<Account> {
        self.only_for_people(command)?;
        let read = self.account().await?.checkout;
        // What this omh cannot read must stop it before it commits anything.
        read.project.shared_ledger()?;
        Position::read_all(&read.state)?;
        let checkout = self.checkout_of(read.repo)?;
        checkout.save().await?;
        let reverted = self.memory_of(&checkout)?.reverted()?;
        Account::of(checkout).await?.with_reverts(reverted).await
    }

    /// The same for a decision, which no other can come between for as long as the turn lasts.
    pub(crate) async fn account_to_decide(&self, command: &str) -> Result<(Account, Turn)> {
        let account = self.account_to_change(command).await?;
        let turn = account.checkout.repo.turn("decision").await?;
        Ok((account, turn))
    }

    /// The change is on the disk, and a later command saves it if this fails.
    pub(crate) async fn save(&self, checkout: &Checkout) {
        if let Err(error) = checkout.save().await {
            self.notice(format!("That is not on the branch omh-state yet. {error}"));
        }
    }
}

/// The branch that `account` is of, if it is in a state to take commits.
pub(crate) async fn working_branch(account: &Account) -> Result<String> {
    match account.branch.clone().filter(|_| account.is_side_branch) {
        Some(branch) => Ok(branch),
        None => account.checkout.current_branch().await.map_err(Error::refusal),
    }
}

fn not_set_up(dir: &Path) -> Error {
    Error::usage(
        format!("omh is not set up in {}.", dir.display()),
        "Run `omh init`, or `omh run \"a goal\"`.",
    )
}

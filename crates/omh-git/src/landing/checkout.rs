//! Moving the branch, and the checkout with it, as one step.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::Stdio;

use omh_core::Sha;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Child;

use super::obstacles::Update;
use super::request::Landing;
use crate::call::{DEADLINE, said};
use crate::config::Config;
use crate::error::At;
use crate::turn::Turn;
use crate::{Error, Repository, Result, disk, refs, wire};

const SCRIPT: &str = include_str!("update.sh");

/// A `git update-ref` that waits for orders, and does nothing if dropped without any.
pub(super) struct Updater {
    process: Child,
    turn: Turn,
}

impl Repository {
    pub(super) fn updater(
        &self,
        config: &Config,
        landing: &Landing,
        turn: Turn,
    ) -> Result<Updater> {
        let subject = omh_core::text::one_line(landing.message.lines().next().unwrap_or_default());
        let reflog = format!("omh: {}", omh_core::text::shorten(&subject, 100).replace('\0', ""));
        // The shell only gives git the turn to hold, so that the next landing waits for it too.
        let call = self.as_user(config).set("core.filesRefLockTimeout", "1000");
        let call = call.args(["-c", r#"exec "$0" update-ref -m "$1" --stdin 3>&2 2>&1"#]);
        let mut command = call.args([self.git.program()?]).args([reflog]).command("/bin/sh");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(turn.share()?);
        Ok(Updater { process: command.spawn().at("/bin/sh")?, turn })
    }

    /// Moves the branch from the landing's parent to `commit`, or says why it stayed.
    pub(super) async fn advance(
        &self,
        landing: &Landing,
        commit: &Sha,
        update: Option<Update>,
        updater: Updater,
    ) -> Result<Result<(), String>> {
        let dir = &self.git_dir;
        // A file and not a pipe, which would end the children if this process died.
        let mut log = tempfile::tempfile().at(std::env::temp_dir())?;
        let moved = self.transact(landing, commit, update, updater, &log);
        let Ok(moved) = tokio::time::timeout(DEADLINE, moved).await else {
            let output = "it ran for 30 minutes".into();
            return Err(Error::Command { command: "read-tree".into(), output });
        };
        if moved? {
            return Ok(Ok(()));
        }
        let mut reason = Vec::new();
        log.rewind().and_then(|()| log.read_to_end(&mut reason)).at(dir)?;
        Ok(Err(said(&reason)))
    }

    async fn transact(
        &self,
        landing: &Landing,
        commit: &Sha,
        update: Option<Update>,
        Updater { process: mut updater, turn }: Updater,
        log: &File,
    ) -> Result<bool> {
        let (git, dir, name) = (self.git.program()?, &self.git_dir, refs::head(&landing.branch)?);
        let (Some(mut orders), Some(replies)) = (updater.stdin.take(), updater.stdout.take())
        else {
            return Ok(false);
        };

        // From `prepare` on, the user's git can neither commit to the branch nor leave it.
        let swap = self.swap(&name, landing.parent.as_ref(), commit);
        orders.write_all(format!("start\n{swap}prepare\n").as_bytes()).await.at(dir)?;
        let mut replies = BufReader::new(replies).split(b'\n');
        let mut awaits = async |expected: &str| {
            while let Some(reply) = replies.next_segment().await? {
                match reply.strip_suffix(b": ok") {
                    Some(order) if order == expected.as_bytes() => return Ok(true),
                    Some(_) => {}
                    None => { log }.write_all(&[&reply[..], b"\n"].concat())?,
                }
            }
            std::io::Result::Ok(false)
        };
        if awaits("prepare").await.at(dir)? {
            let is_checked_out = self.head_name().await?.as_ref() == Some(&name);
            match update {
                _ if update.is_some() != is_checked_out => {
                    drop(orders);
                    writeln!({ log }, "another branch was checked out meanwhile").at(dir)?;
                }
                Some(update) => {
                    // The script's copy of the index, if no git writes another before it has the lock.
                    disk::remove(&dir.join("index.omh"))?;
                    disk::remove(&dir.join("index.omh.lock"))?;
                    let _ = std::fs::hard_link(dir.join("index"), dir.join("index.omh"));
                    let entries = self.work_folder()?.join("entries");
                    let info = wire::index_info(&update.entries, self.zero());
                    disk::remove(&entries)?;
                    std::fs::write(&entries, info).at(&entries)?;
                    let [old, new] = update
                        .files
                        .as_ref()
                        .map_or([""; 2], |trees| trees.each_ref().map(Sha::as_str));
                    let call =
                        self.call().args(["-c", SCRIPT, "omh"]).args([git, &dir.join("index")]);
                    let call = call.args([&name, commit.as_str(), old, new]);
                    let call = call.args([if update.is_held { "held" } else { "" }]);
                    let mut script = call.args([&entries]).command("/bin/sh");
                    script.stdin(turn.share()?).stderr(log.try_clone().at(dir)?);
                    script.stdout(orders.into_owned_fd().at(dir)?).status().await.at("/bin/sh")?;
                }
                None => { orders }.write_all(b"commit\n").await.at(dir)?,
            }
        }
        let moved = awaits("commit").await.at(dir)?;
        updater.wait().await.at(dir)?;
        Ok(moved)
    }
}

//! A person's line to a running loop, from another terminal: files in omh's state.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use omh_core::Fault;
use omh_engine::{Controls, Signal, new_id};

use crate::App;
use crate::disk::{entries, remove, write_state};
use crate::error::{Error, Result, at};
use crate::site::Site;
use crate::typed::typed_text;

/// How long `stop` waits for the run, which may be in the middle of landing a commit.
const STOP_PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Line {
    pub(crate) site: Site,
    pub(crate) interrupt: Arc<AtomicBool>,
}

impl Controls for Line {
    fn signal(&self) -> Signal {
        if self.interrupt.load(Ordering::Relaxed) { Signal::Stop } else { self.site.signal() }
    }

    fn drain(&self, hear: &mut dyn FnMut(String) -> Result<(), Fault>) -> Result<(), Fault> {
        let messages = entries(&self.site.state.join("inbox"));
        for file in messages.iter().filter(|it| it.extension().is_some_and(|it| it == "txt")) {
            hear(fs::read_to_string(file).map_err(at(file))?)?;
            remove(file)?;
        }
        Ok(())
    }
}

impl Site {
    pub(crate) fn signal_file(&self) -> PathBuf {
        self.state.join("signal")
    }

    pub(crate) fn signal(&self) -> Signal {
        match fs::read_to_string(self.signal_file()).as_deref() {
            Ok("stop") => Signal::Stop,
            Ok("pause") => Signal::Pause,
            _ => Signal::Go,
        }
    }

    pub(crate) async fn stop_run(&self) -> Result<bool> {
        if !self.is_locked() {
            return Ok(false);
        }
        write_state(&self.signal_file(), "stop")?;
        let ended = async {
            while self.is_locked() && self.signal() == Signal::Stop {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(STOP_PATIENCE, ended).await.map_err(|_| {
            Error::failure(
                "The run was told to stop, and has not yet.",
                "See `omh status`; killing it loses nothing.",
            )
        })?;
        Ok(true)
    }
}

impl App {
    /// Ends the running loop and waits for it. False if none was running.
    pub async fn stop(&self) -> Result<bool> {
        self.controlled("stop").await?.stop_run().await
    }

    /// Ends what the running loop is doing, keeps the edits, and holds it until [`resume`](Self::resume).
    pub async fn pause(&self) -> Result<()> {
        self.send("pause").await
    }

    /// Lets a paused loop go on.
    pub async fn resume(&self) -> Result<()> {
        self.send("resume").await
    }

    /// Leaves a message for the next role to start, and those after it in the same run.
    pub async fn say(&self, text: &str) -> Result<()> {
        let file = format!("inbox/{}.txt", new_id('M', Timestamp::now()));
        let state = self.controlled("say").await?.state;
        Ok(write_state(&state.join(file), &typed_text("The message", text)?)?)
    }

    async fn send(&self, word: &str) -> Result<()> {
        let site = self.controlled(word).await?;
        if !site.is_locked() || site.signal() == Signal::Stop {
            return Err(Error::failure(
                "No run is in progress.",
                "`omh run` starts one where the last one ended.",
            ));
        }
        Ok(write_state(&site.signal_file(), word)?)
    }

    /// The site, without reading the manifest: a typo there must not keep a run from being stopped.
    async fn controlled(&self, command: &str) -> Result<Site> {
        self.only_for_people(command)?;
        match self.find_site().await? {
            Some(site) => Ok(site),
            None => self.site().await,
        }
    }
}

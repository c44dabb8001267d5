//! An executor's questions to a stronger model, passed as files in its scratch folder, which it
//! can write under any confinement.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::BoxFuture;
use omh_core::text::shorten;
use omh_core::{Event, Fault, Provenance, Role, TextReply};
use omh_store::Writer;
use omh_validator::{redact, visible};
use tokio::time::{Instant, sleep};

use crate::halt::Halt;
use crate::policy::MOST_QUESTIONS;
use crate::question::Question;
use crate::run::{POLL, Run};
use crate::{View, brief};

const LONGEST_QUESTION: u64 = 16 * 1024;
/// A running engine takes a question at once, unless it is answering another.
const PATIENCE: Duration = Duration::from_secs(15 * 60);
const GO_ON: &str = "Go on without it, or reply `blocked`.";

/// Puts `question` to the advisor, from inside the executor whose scratch folder is `scratch`.
#[doc(hidden)]
pub async fn ask_advisor(scratch: &Path, question: &str) -> Result<String, Fault> {
    if question.len() as u64 > LONGEST_QUESTION {
        let cause = format!("The question is longer than {} KB.", LONGEST_QUESTION / 1024);
        return Err(Fault::new(cause, "Shorten it; the advisor sees your files."));
    }
    let asked = scratch.join(format!("{:016x}.question", fastrand::u64(..)));
    let unreached =
        |why: String| Fault::new(format!("The advisor cannot be reached: {why}."), GO_ON);
    // The writer would make a missing folder, in which no run looks.
    let written = scratch.metadata().and_then(|_| Writer::quick().write(&asked, question));
    written.map_err(|error| unreached(error.to_string()))?;
    let (start, answered) = (Instant::now(), asked.with_extension("answer"));
    loop {
        if let Ok(answer) = fs::read(&answered) {
            let _ = fs::remove_file(&answered);
            return serde_json::from_slice(&answer)
                .map_err(|error| unreached(error.to_string()))?;
        }
        if start.elapsed() > PATIENCE && fs::remove_file(&asked).is_ok() {
            return Err(unreached("no run took the question".into()));
        }
        sleep(POLL / 4).await;
    }
}

/// Takes one waiting question out of `scratch`, and gives it with the place for its answer.
pub(crate) fn take_question(scratch: &Path) -> Option<(String, PathBuf)> {
    let is_question = |entry: &fs::DirEntry| {
        entry.path().extension().is_some_and(|it| it == "question")
            && entry.metadata().is_ok_and(|it| it.is_file() && it.len() <= LONGEST_QUESTION)
    };
    let path = fs::read_dir(scratch).ok()?.flatten().find(is_question)?.path();
    let text = fs::read(&path);
    fs::remove_file(&path).ok()?;
    Some((String::from_utf8_lossy(&text.ok()?).into_owned(), path.with_extension("answer")))
}

impl Run<'_> {
    /// Answers a question. Whatever goes wrong, the executor is told, and goes on without.
    pub(crate) fn advise<'b>(
        &'b mut self,
        question: &'b str,
        reply_to: &'b Path,
    ) -> BoxFuture<'b, ()> {
        Box::pin(async move {
            let answer = self.consult_advisor(question).await;
            let answer = answer.map_err(|halt| Fault::new(halt.into_fault().cause, GO_ON));
            let _ = Writer::quick().write(reply_to, serde_json::json!(answer).to_string());
        })
    }

    async fn consult_advisor(&mut self, text: &str) -> Result<String, Halt> {
        let Some(active) = self.position().active.clone().filter(|it| it.asked < MOST_QUESTIONS)
        else {
            let cause =
                format!("The advisor answers at most {MOST_QUESTIONS} questions an attempt.");
            return Err(Fault::new(cause, GO_ON).into());
        };
        self.record(Event::Asked { question: shorten(&visible(&redact(text)), 300) })?;
        let base = &active.round.base;
        let work = self.parts.workshop.capture(base).await?;
        let mut question =
            Question::about(&active, Role::Advisor, View::Review { base, candidate: &work }).with(
                "question",
                Provenance::Untrusted,
                brief::section("The executor's question", brief::data(text)),
            );
        question.occasion += &format!("-{}", active.asked);
        Ok(self.ask::<TextReply>(question).await?.map_err(|miss| miss.fault(Role::Advisor))?.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_missing_scratch_folder_is_an_error_and_is_not_made() {
        let dir = tempfile::tempdir().unwrap();
        let scratch = dir.path().join("gone");
        let fault = ask_advisor(&scratch, "Why?").await.unwrap_err();
        assert!(fault.cause.contains("No such file"), "{}", fault.cause);
        assert!(!scratch.exists());
    }
}

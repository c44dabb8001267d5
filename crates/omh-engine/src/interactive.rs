//! The same loop with a person's own agent as the executor: it stops where that one's work begins.

use omh_core::{
    CheckResult, Event, ExecutorReply, Fault, Finding, Goal, Id, Objection, Outcome, Sha, Task,
    Verdict,
};
use serde::Serialize;

use crate::halt::{Ending, Halt};
use crate::position::ActiveRound;
use crate::run::Run;
use crate::step::{Step, next_step};
use crate::team::Team;
use crate::{Engine, JobId, View};

/// What a person's agent should do now.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Assignment {
    /// The task, if there is one to work on.
    pub task: Option<Task>,
    /// Everything that it needs to know for that task.
    pub packet: Option<String>,
    /// The round.
    pub round: Option<Id>,
    /// Why there is no task.
    pub outcome: Option<Outcome>,
    /// Where the work stands, in words.
    pub position: String,
    /// What to do next.
    pub next: String,
}

/// What became of submitted work.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Submission {
    /// The decision. With `revise`, the round is still open.
    pub verdict: Verdict,
    /// Why the work is not accepted.
    pub findings: Vec<Finding>,
    /// The checks that ran.
    pub checks: Vec<CheckResult>,
    /// The commit that holds it.
    pub checkpoint: Option<Sha>,
    /// The round.
    pub round: Id,
    /// Its task.
    pub task: Id,
    /// What to do next.
    pub next: String,
}

impl Submission {
    /// Work on `task` that goes back for `findings`.
    #[doc(hidden)]
    pub fn refused(round: Id, task: Id, findings: Vec<Finding>) -> Self {
        let next = "Your edits are still in place. Put that right, then `omh submit` again.".into();
        Self {
            verdict: Verdict::Revise,
            findings,
            checks: Vec::new(),
            checkpoint: None,
            round,
            task,
            next,
        }
    }
}

impl Engine {
    /// Goes on, planning and auditing as a run does, until a task is ready for a person's own agent.
    /// While that task is open, it gives the same one again. The workshop's place for work should be
    /// the person's checkout.
    pub async fn next(&self, goal: Option<Goal>) -> Result<Assignment, Fault> {
        let team = Team::new(self)?;
        let mut run = Run::open(&team, JobId::Interactive)?;
        run.start(goal)?;
        let found = run.assign().await;
        let ending = run.pause_for_person(found.as_ref().err()).await?;
        Ok(match found {
            Ok((active, packet)) => Assignment {
                position: format!("Attempt {} at {}.", active.attempt(), active.round.task.id),
                next: "Do the task in this checkout, then run `omh submit`.".into(),
                task: Some(active.round.task),
                packet: Some(packet),
                round: Some(active.id),
                outcome: None,
            },
            Err(_) => {
                let (outcome, position, next) = (Some(ending.outcome), ending.reason, ending.next);
                Assignment { task: None, packet: None, round: None, outcome, position, next }
            }
        })
    }

    /// Gates and judges the work on the task that [`next`](Self::next) gave, and lands it if it passes.
    pub async fn submit(&self) -> Result<Submission, Fault> {
        let team = Team::new(self)?;
        let mut run = Run::open(&team, JobId::Interactive)?;
        let Some(active) = run.position().active.clone() else {
            return Err(Fault::new("No task is being worked on.", "`omh next` gives one."));
        };
        run.start(None)?;
        let examined = run.examine(&active).await;
        run.pause_for_person(examined.as_ref().err()).await?;
        examined.map_err(Halt::into_fault)?;
        run.submission(active)
    }
}

impl Run<'_> {
    fn awaits_work(&self) -> Option<ActiveRound> {
        let step = |it: &ActiveRound| next_step(it, &self.engine.policy, self.job);
        self.position().active.clone().filter(|it| step(it) == Step::Execute)
    }

    async fn assign(&mut self) -> Result<(ActiveRound, String), Halt> {
        loop {
            self.advance().await?;
            if let Some(active) = self.awaits_work()
                && !self.leave_if_unwanted(&active).await?
            {
                let mut question = self.briefing(&active).await?;
                question.template = "packet";
                let dir = self.parts.workshop.open(View::Read(&active.round.base)).await?.dir;
                let packet = self.attend(&question, &dir).await?.prompt;
                return Ok((active.clone(), packet));
            }
        }
    }

    async fn examine(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        self.store_leftovers()?;
        // What an interrupted submission left is finished first.
        self.finish_round().await?;
        if self.awaits_work().is_some() {
            let candidate = self.parts.workshop.capture(&active.round.base).await?;
            // Whatever has been taken in was in its packet.
            self.told = self.team.messages.get().len();
            self.note_acted()?;
            self.record(Event::Executed {
                reply: ExecutorReply::default(),
                candidate,
                cut_short: None,
            })?;
            self.finish_round().await?;
        }
        Ok(())
    }

    /// Saves what was recorded, and ends the journal's run.
    async fn pause_for_person(&mut self, halt: Option<&Halt>) -> Result<Ending, Fault> {
        let ending = match halt {
            Some(Halt::End(it)) => Ending::new(it.outcome, &it.reason, &it.next),
            Some(_) => Ending::cancelled(),
            None => Ending::new(Outcome::StepDone, "", ""),
        };
        self.record_spending().map_err(Halt::into_fault)?;
        self.save().await;
        self.end_messages()?;
        self.record(ending.event())?;
        Ok(ending)
    }

    fn submission(&self, ActiveRound { id, round, .. }: ActiveRound) -> Result<Submission, Fault> {
        let objections = |round: &omh_core::Round, back: usize| {
            let last = round.attempts.iter().rev().nth(back);
            last.map(|it| it.objections(&round.task)).unwrap_or_default()
        };
        let mut result = Submission::refused(id.clone(), round.task.id, Vec::new());
        if let Some((_, open)) = self.position().round() {
            result.findings = objections(open, 1);
            result.checks = open.checks().to_vec();
            return Ok(result);
        }
        let record = self.engine.project.record(&id).ok();
        let ended =
            record.as_ref().and_then(|it| it.round()).filter(|it| it.verdict != Verdict::Revise);
        result.verdict = ended.map_or(Verdict::Blocked, |it| it.verdict);
        result.checks = ended.map(|it| it.checks().to_vec()).unwrap_or_default();
        result.next = "`omh next` says what comes next.".into();
        result.checkpoint = self.team.summary.get().checkpoints.last().cloned();
        if result.verdict != Verdict::Pass {
            let why = ended.and_then(|it| it.reason.as_deref());
            let why = why.unwrap_or("The task was dropped, finished or changed meanwhile.");
            result.findings = ended.map(|it| objections(it, 0)).unwrap_or_default();
            result.findings.push(Finding::new(Objection::Review, "round", why));
        }
        Ok(result)
    }
}

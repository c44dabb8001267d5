//! Preparing an attempt, and having an executor make it.

use omh_core::text::code_span;
use omh_core::{
    AttemptInput, AttemptOutput, Event, ExecutorReply, ExecutorStatus, Objection, Provenance,
    RefinerReply, Returned, Role, Tier, Verdict,
};
use omh_project::Standing;

use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::question::Question;
use crate::run::Run;
use crate::step::strikes;
use crate::{View, brief};

impl Run<'_> {
    pub(crate) async fn refine(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let mut question = Question::about(active, Role::Refiner, View::Read(active.work())).with(
            "failures",
            Provenance::Evidence,
            brief::failures(&active.round),
        );
        question = question.with("notes", Provenance::Untrusted, self.notes(active)?);
        question.attempt = active.attempt() + 1;
        let guidance = self.ask::<RefinerReply>(question).await?.unwrap_or_default().guidance;
        Ok(self.record(Event::Refined { guidance })?)
    }

    pub(crate) async fn begin_attempt(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        self.keep_work(active).await?;
        self.meter().allow_call()?;
        let detached = self.detaches(active);
        if !detached {
            self.interruptibly(self.parts.workshop.open(next_attempt(active))).await??;
        }
        Ok(self.record(Event::AttemptStarted { number: active.attempt() + 1, detached })?)
    }

    /// What whoever makes the attempt is told.
    pub(crate) async fn briefing<'f>(&self, active: &'f ActiveRound) -> Result<Question<'f>, Halt> {
        let base = &active.round.base;
        let checks = self.baseline(base).await?;
        let guidance = active.guidance.as_ref().map_or("", |it| &it.1);
        let view = View::Work { base, files: active.work(), keep: true };
        Ok(Question::about(active, Role::Executor, view)
            .with("checks", Provenance::Evidence, brief::baseline(&checks))
            .with(
                "guidance",
                Provenance::Untrusted,
                brief::section("Advice from a colleague who read the code", brief::data(guidance)),
            )
            .with("notes", Provenance::Untrusted, self.notes(active)?)
            .with("revision", Provenance::Evidence, self.revision(active))
            .with("bounds", Provenance::Evidence, bounds(active))
            .with("handoff", Provenance::Untrusted, handoff(active)))
    }

    /// The same, at the tier that the attempt calls for.
    pub(super) async fn executors_question<'f>(
        &self,
        active: &'f ActiveRound,
    ) -> Result<Question<'f>, Halt> {
        let mut question = self.briefing(active).await?;
        let usual =
            self.engine.memory.starting_tier(active.round.task.category)?.unwrap_or(question.tier);
        question.tier = if strikes(&active.round) > 1 { Tier::Frontier } else { usual };
        Ok(question)
    }

    async fn attempt_here(&mut self, active: &ActiveRound) -> Result<AttemptOutput, Halt> {
        let question = self.executors_question(active).await?;
        let place = self.interruptibly(self.parts.workshop.equip(question.view)).await??;
        let packet = self.packet::<ExecutorReply>(question, &place.dir).await?;
        let (base, files) = (active.round.base.clone(), active.work().clone());
        self.attempt(&AttemptInput { base, files, packet }, &place).await
    }

    pub(crate) async fn execute(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let (base, detached) = (&active.round.base, active.detached.get(&active.serial()));
        let AttemptOutput { candidate, reply, cut_short } = match detached.map(|it| &it.so_far) {
            Some(Returned { output: Some(output), ignored, .. }) => {
                self.parts.verifier.note_left_behind(&output.candidate, ignored.clone());
                output.clone()
            }
            _ if active.is_detached => return self.send_attempts(active).await,
            _ => self.attempt_here(active).await?,
        };
        if reply.status == ExecutorStatus::Handoff
            && active.handoffs.len() < self.engine.policy.max_handoffs as usize
        {
            let diff = self.engine.checkpoints.diff(base, &candidate).await?;
            let note = handoff_note(active, &reply.summary, &diff);
            self.engine.project.write_page("plans/handoff.md", &note)?;
            return Ok(self.record(Event::HandedOff { note })?);
        }
        let has_acted = cut_short.is_none();
        self.record(Event::Executed { reply, candidate, cut_short })?;
        if has_acted { self.note_acted() } else { Ok(()) }
    }

    /// What the planner and earlier executors have found out, on this task and the one before it.
    fn notes(&self, active: &ActiveRound) -> Result<String, Halt> {
        let (ledger, task) = (self.engine.project.shared_ledger()?, &active.round.task);
        let of_goal = |it: &&Standing| task.goal.is_some() && it.task.goal == task.goal;
        let landed = ledger.rounds.iter().rev().filter(|it| it.verdict == Verdict::Pass);
        let before = landed.filter_map(|it| ledger.task(&it.task)).find(of_goal);
        let planned = brief::data(task.notes.as_deref().unwrap_or_default());
        let mut notes = brief::section("The planner's notes", planned);
        for standing in before.into_iter().chain(ledger.task(&task.id)) {
            if let Some(round) = self.last_round(standing)? {
                let title =
                    format!("What an earlier executor said of {}", code_span(&round.task.title));
                notes += &brief::section(&title, brief::accounts(&round));
            }
        }
        Ok(notes
            + &brief::section("What the executors before you said", brief::accounts(&active.round)))
    }

    fn revision(&self, active: &ActiveRound) -> String {
        match brief::failures(&active.round) {
            none if none.is_empty() => none,
            failures => {
                let sections = [("attempt", active.attempt().to_string()), ("failures", failures)];
                self.team.prompts.render("revision", &sections)
            }
        }
    }
}

fn next_attempt(active: &ActiveRound) -> View<'_> {
    let keep = active.attempt() > 0 && active.seed.is_none() && !active.is_detached;
    View::Work { base: &active.round.base, files: active.work(), keep }
}

/// What earlier tries overstepped, spelled out so that the next one need not find out again.
fn bounds(active: &ActiveRound) -> String {
    let findings = active.round.attempts.iter().flat_map(|it| &it.gate).flat_map(|it| &it.findings);
    let overstepped =
        findings.filter(|it| matches!(it.rule, Objection::Scope | Objection::HarnessFile));
    let paths: std::collections::BTreeSet<_> =
        overstepped.map(|it| format!("changing {}", it.subject)).collect();
    let refused = brief::bullets(paths.iter().chain(&active.denied));
    brief::section("Already refused, so do not try again", brief::data(&refused))
}

fn handoff(active: &ActiveRound) -> String {
    if active.handoffs.is_empty() && !active.executing {
        return String::new();
    }
    let resume = "An earlier context worked on this attempt, and its edits are in your working \
                  directory. See them with `git status` and `git diff`, and go on from there.\n";
    let note = active.handoffs.last().map_or("", String::as_str);
    brief::section("Work in progress", resume.to_owned() + &brief::data(note))
}

fn handoff_note(active: &ActiveRound, summary: &str, diff: &str) -> String {
    let files = brief::bullets(brief::paths_in(diff).take(200).map(code_span));
    let or =
        |text: String, otherwise: &str| if text.is_empty() { otherwise.to_owned() } else { text };
    let (task, context) = (&active.round.task, active.handoffs.len() + 1);
    let position = [
        format!("Task: {} ({})", code_span(&task.title), task.id),
        format!("Round: {}, attempt {}, context {context}", active.id, active.attempt()),
        format!("Base: {}", active.round.base),
        format!(
            "Reason: {}",
            if summary.is_empty() { "the context was full" } else { "the executor asked for it" }
        ),
        "Checks: not run by omh on these edits".to_owned(),
    ];
    let page = brief::section("Position", brief::bullets(position))
        + &brief::section("Uncommitted changes", or(files, "None."))
        + &brief::section(
            "Done and next, in the executor's unverified words",
            or(brief::data(summary), "It left none."),
        );
    format!("# Handoff\n\n{}\n", page.trim_end())
}

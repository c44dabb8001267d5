//! Preparing an attempt, and having an executor make it.

use omh_core::text::code_span;
use omh_core::{
    Event, ExecutorReply, ExecutorStatus, Objection, Provenance, RefinerReply, Role, Tier,
};

use crate::ask::Question;
use crate::halt::Halt;
use crate::position::Flight;
use crate::retry::Miss;
use crate::run::Run;
use crate::step::strikes;
use crate::{View, brief};

impl Run<'_> {
    pub(crate) async fn refine(&mut self, flight: &Flight) -> Result<(), Halt> {
        let mut question = Question::about(flight, Role::Refiner, View::Read(flight.work())).with(
            "failures",
            Provenance::Evidence,
            brief::failures(&flight.round),
        );
        question.attempt = flight.attempt() + 1;
        let guidance = self.ask::<RefinerReply>(question).await?.unwrap_or_default().guidance;
        Ok(self.record(Event::Refined { guidance })?)
    }

    pub(crate) async fn begin_attempt(&mut self, flight: &Flight) -> Result<(), Halt> {
        self.keep_work(flight).await?;
        self.meter().allow_call()?;
        self.interruptibly(self.station.workshop.open(next_attempt(flight))).await??;
        Ok(self.record(Event::AttemptStarted { number: flight.attempt() + 1 })?)
    }

    /// What whoever makes the attempt is told.
    pub(crate) async fn briefing<'f>(&self, flight: &'f Flight) -> Result<Question<'f>, Halt> {
        let base = &flight.round.base;
        let checks = self.baseline(base).await?;
        let guidance = flight.guidance.as_ref().map_or("", |it| &it.1);
        let view = View::Work { base, files: flight.work(), keep: true };
        Ok(Question::about(flight, Role::Executor, view)
            .with("checks", Provenance::Evidence, brief::baseline(&checks))
            .with(
                "guidance",
                Provenance::Untrusted,
                brief::section("Advice from a colleague who read the code", brief::data(guidance)),
            )
            .with("means", Provenance::Instruction, brief::means(&self.engine.policy))
            .with("revision", Provenance::Evidence, self.revision(flight))
            .with("bounds", Provenance::Evidence, bounds(flight))
            .with("handoff", Provenance::Untrusted, handoff(flight)))
    }

    pub(crate) async fn execute(&mut self, flight: &Flight) -> Result<(), Halt> {
        let (base, mut question) = (&flight.round.base, self.briefing(flight).await?);
        let usual =
            self.engine.memory.starting_tier(flight.round.task.category)?.unwrap_or(question.tier);
        question.tier = if strikes(&flight.round) > 1 { Tier::Frontier } else { usual };
        let (mut reply, mut cut_short) = (ExecutorReply::default(), None);
        match self.ask_for(question, |it, _| names_its_action(it)).await? {
            Ok(given) => reply = given,
            Err(Miss::ContextFull) => reply.status = ExecutorStatus::Handoff,
            Err(Miss::CutShort(why)) => {
                cut_short = Some(format!("The executor did not finish: {why}"))
            }
            Err(Miss::Unreadable(why)) => {
                cut_short = Some(format!("The executor's reply was invalid: {why}"))
            }
        }
        let candidate = match self.station.workshop.capture(base).await {
            Ok(candidate) => candidate,
            // The files stay in the slot, where the next attempt can mend them.
            Err(fault) if self.station.workshop.open(View::Read(base)).await.is_ok() => {
                cut_short = Some(format!("Git cannot take the executor's files: {}", fault.cause));
                reply = ExecutorReply::default();
                flight.work().clone()
            }
            Err(fault) => return Err(fault.into()),
        };
        if reply.status == ExecutorStatus::Handoff
            && flight.handoffs.len() < self.engine.policy.max_handoffs as usize
        {
            let diff = self.engine.checkpoints.diff(base, &candidate).await?;
            let note = handoff_note(flight, &reply.summary, &diff);
            self.engine.project.write_page("plans/handoff.md", &note)?;
            return Ok(self.record(Event::HandedOff { note })?);
        }
        Ok(self.record(Event::Executed { reply, candidate, cut_short })?)
    }

    fn revision(&self, flight: &Flight) -> String {
        match brief::failures(&flight.round) {
            none if none.is_empty() => none,
            failures => {
                let sections = [("attempt", flight.attempt().to_string()), ("failures", failures)];
                self.team.prompts.render("revision", &sections)
            }
        }
    }
}

fn next_attempt(flight: &Flight) -> View<'_> {
    let keep = flight.attempt() > 0 && flight.seed.is_none();
    View::Work { base: &flight.round.base, files: flight.work(), keep }
}

fn names_its_action(reply: ExecutorReply) -> Result<ExecutorReply, String> {
    let named = reply.authority.as_ref().is_some_and(|it| !it.action.trim().is_empty());
    if reply.status == ExecutorStatus::NeedsAuthority && !named {
        return Err("`needs-authority` needs `authority`, with a class and an action".into());
    }
    Ok(reply)
}

/// What earlier tries overstepped, spelled out so that the next one need not find out again.
fn bounds(flight: &Flight) -> String {
    let findings = flight.round.attempts.iter().flat_map(|it| &it.gate).flat_map(|it| &it.findings);
    let overstepped =
        findings.filter(|it| matches!(it.rule, Objection::Scope | Objection::HarnessFile));
    let paths: std::collections::BTreeSet<_> =
        overstepped.map(|it| format!("changing {}", it.subject)).collect();
    let refused = brief::bullets(paths.iter().chain(&flight.denied));
    brief::section("Already refused, so do not try again", brief::data(&refused))
}

fn handoff(flight: &Flight) -> String {
    if flight.handoffs.is_empty() && !flight.executing {
        return String::new();
    }
    let resume = "An earlier context worked on this attempt, and its edits are in your working \
                  directory. See them with `git status` and `git diff`, and go on from there.\n";
    let note = flight.handoffs.last().map_or("", String::as_str);
    brief::section("Work in progress", resume.to_owned() + &brief::data(note))
}

fn handoff_note(flight: &Flight, summary: &str, diff: &str) -> String {
    let files =
        diff.lines().filter_map(|line| line.strip_prefix("diff --git a/")?.rsplit_once(" b/"));
    let files = brief::bullets(files.take(200).map(|(_, path)| code_span(path)));
    let or =
        |text: String, otherwise: &str| if text.is_empty() { otherwise.to_owned() } else { text };
    let (task, context) = (&flight.round.task, flight.handoffs.len() + 1);
    let position = [
        format!("Task: {} ({})", code_span(&task.title), task.id),
        format!("Round: {}, attempt {}, context {context}", flight.id, flight.attempt()),
        format!("Base: {}", flight.round.base),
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

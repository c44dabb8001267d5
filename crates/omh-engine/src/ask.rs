//! Asking a role for a typed reply, with one retry that shows what was wrong.

use std::path::Path;

use omh_agents::Call;
use omh_attention::Offer;
use omh_core::text::{one_line, shorten};
use omh_core::{Goal, Id, Packet, Provenance, Request, Role, Subject, Task, Tier};
use serde_json::json;

use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::retry::Miss;
use crate::run::Run;
use crate::shape::{Reply, Shape, read};
use crate::{View, WorkDir, brief};

pub(crate) struct Question<'a> {
    pub(crate) role: Role,
    pub(crate) template: &'static str,
    pub(crate) view: View<'a>,
    pub(crate) offers: Vec<Offer>,
    pub(crate) tier: Tier,
    /// Tells this question from others with the same template in the journal.
    pub(crate) occasion: String,
    pub(crate) round: Option<&'a Id>,
    pub(crate) attempt: u32,
    pub(crate) task: Option<&'a Task>,
    /// What the request file names as the task.
    pub(crate) subject: Option<Subject>,
    /// The words by which code and memory are searched.
    pub(crate) topic: String,
}

impl<'a> Question<'a> {
    pub(crate) fn new(role: Role, view: View<'a>, occasion: String) -> Self {
        Self {
            role,
            template: role.as_str(),
            view,
            offers: Vec::new(),
            tier: role.tier(),
            occasion,
            round: None,
            attempt: 1,
            task: None,
            subject: None,
            topic: String::new(),
        }
    }

    /// A question about the round's task and its current attempt.
    pub(crate) fn about(active: &'a ActiveRound, role: Role, view: View<'a>) -> Self {
        let (task, attempt) = (&active.round.task, active.attempt());
        let occasion = format!("{}-{attempt}-{}", active.id.tail(), active.handoffs.len());
        let question = Self {
            round: Some(&active.id),
            attempt: attempt.max(1),
            task: Some(task),
            subject: Some(task.into()),
            topic: [std::slice::from_ref(&task.title), &task.criteria].concat().join("\n"),
            ..Self::new(role, view, occasion)
        };
        question.with("task", Provenance::Instruction, brief::task(task))
    }

    pub(crate) fn on_goal(self, goal: &Goal) -> Self {
        Self { topic: goal.text.clone(), ..self }.with(
            "goal",
            Provenance::Instruction,
            brief::goal(goal),
        )
    }

    fn key(&self) -> String {
        format!("{}-{}", self.template, self.occasion)
    }

    /// Adds a section that is never dropped.
    pub(crate) fn with(
        mut self,
        section: &'static str,
        provenance: Provenance,
        text: String,
    ) -> Self {
        self.offers.push(Offer::required(section, provenance, text));
        self
    }
}

impl Run<'_> {
    pub(crate) async fn ask<T: Reply>(
        &mut self,
        question: Question<'_>,
    ) -> Result<Result<T, Miss>, Halt> {
        self.ask_for(question, |reply: T, _| Ok(reply)).await
    }

    /// Asks for a `T` that `accept`, which is shown the role's tree, can make use of.
    pub(crate) async fn ask_for<T: Reply, U>(
        &mut self,
        question: Question<'_>,
        accept: impl Fn(T, &Path) -> Result<U, String>,
    ) -> Result<Result<U, Miss>, Halt> {
        let place = self.interruptibly(self.parts.workshop.open(question.view)).await??;
        let packet = self.packet::<T>(question, &place.dir).await?;
        self.send(&packet, &place, accept).await
    }

    /// What is sent for `question`, to which the reply is a `T`. `dir` holds the files that it is about.
    pub(crate) async fn packet<T: Reply>(
        &mut self,
        question: Question<'_>,
        dir: &Path,
    ) -> Result<Packet, Halt> {
        let schema = Shape::of::<T>().schema.clone();
        let question = question.with("schema", Provenance::Instruction, schema.to_string());
        if !self.is_answered(&question) {
            self.meter().allow_call()?;
        }
        let (prompt, approved) = self.attend(&question, dir).await?;
        let (policy, round) = (&self.engine.policy, question.round.unwrap_or(&self.team.id));
        let mut request = Request::new(question.role, round.clone(), schema);
        (request.attempt, request.task) = (question.attempt, question.subject.clone());
        let mut packet = Packet::new(question.key(), request, prompt);
        // An executor runs the suite too, several times, and perhaps in silence.
        let suite = if question.role.writes() { self.tally().suite } else { Default::default() };
        packet.timeout = Some(policy.call_timeout + 5 * suite);
        packet.idle_timeout = Some(policy.idle_timeout + 2 * suite);
        packet.rotate_at = question.role.writes().then_some(policy.rotate_at);
        (packet.tier, packet.approved) = (question.tier, approved);
        Ok(packet)
    }

    /// Whether the journal has a reply to `question` from before a crash.
    pub(crate) fn is_answered(&self, question: &Question<'_>) -> bool {
        self.position().replies.contains_key(&format!("{}-1", question.key()))
    }

    /// Has the role answer `packet` at `place`.
    pub(crate) async fn send<T: Reply, U>(
        &mut self,
        packet: &Packet,
        place: &WorkDir,
        accept: impl Fn(T, &Path) -> Result<U, String>,
    ) -> Result<Result<U, Miss>, Halt> {
        let (role, mut fault) = (packet.request.role, None::<String>);
        for turn in 1..=2 {
            let mut call = self.call_at(packet, place);
            call.prompt.extend(fault.as_deref().map(retry));
            let reply = match self.call(call, place, &format!("{}-{turn}", packet.key)).await? {
                Ok(reply) => reply,
                Err(miss) => return Ok(Err(miss)),
            };
            match read(role, reply).and_then(|it| accept(it, &place.dir)) {
                Ok(reply) => return Ok(Ok(reply)),
                Err(error) => {
                    let fault = fault.insert(shorten(&one_line(&error), 600));
                    self.notice(format!("The {role}'s reply cannot be used: {fault}"));
                }
            }
        }
        Ok(Err(Miss::Unreadable(fault.unwrap_or_default())))
    }

    /// `packet`, with the folders and programs of this machine.
    fn call_at(&self, packet: &Packet, place: &WorkDir) -> Call {
        let policy = &self.engine.policy;
        let ask = policy.ask_command.as_deref().unwrap_or(brief::ASK);
        let (request, prompt) = (packet.request.clone(), packet.prompt.replace(brief::ASK, ask));
        let mut call = Call::new(request, prompt, place.dir.clone(), place.scratch.clone());
        (call.env, call.access, call.tier) = (place.env.clone(), place.access.clone(), packet.tier);
        (call.rules, call.prices) = (place.rules.clone(), self.engine.prices.clone());
        (call.limits.total, call.limits.idle) = (packet.timeout, packet.idle_timeout);
        call.rotate_at = packet.rotate_at;
        let approved = json!(packet.approved).to_string();
        let approved = shlex::try_quote(&approved).unwrap_or("'[]'".into());
        call.guard = policy.guard_command.as_ref().map(|guard| format!("{guard} {approved}"));
        call
    }
}

fn retry(fault: &str) -> String {
    format!(
        "\nYour last reply could not be used, because of this error: {fault}. \
         Reply again, and end with one JSON object of the shape above.\n"
    )
}

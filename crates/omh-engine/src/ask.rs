//! Asking a role for a typed reply, with one retry that shows what was wrong.

use std::path::Path;

use omh_agents::Call;
use omh_core::text::{one_line, shorten};
use omh_core::{Packet, Provenance, Request};
use serde_json::json;

use crate::attend::Attended;
use crate::halt::Halt;
use crate::question::Question;
use crate::retry::Miss;
use crate::run::Run;
use crate::shape::{Reply, Shape, read};
use crate::{WorkDir, brief};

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
        let place = self.interruptibly(self.parts.workshop.equip(question.view)).await??;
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
        let Attended { prompt, follow_up, approved } = self.attend(&question, dir).await?;
        let (policy, round) = (&self.engine.policy, question.round.unwrap_or(&self.team.id));
        let mut request = Request::new(question.role, round.clone(), schema);
        (request.attempt, request.task) = (question.attempt, question.subject.clone());
        let mut packet = Packet::new(question.key(), request, prompt);
        // An executor runs the suite too, several times, and perhaps in silence.
        let suite = if question.role.writes() { self.tally().suite } else { Default::default() };
        packet.timeout = Some(policy.call_timeout + 5 * suite);
        packet.idle_timeout = Some(policy.idle_timeout + 2 * suite);
        packet.rotate_at = question.role.writes().then_some(policy.rotate_at);
        (packet.tier, packet.approved, packet.follow_up) = (question.tier, approved, follow_up);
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
        let role = packet.request.role;
        let (mut follow_up, mut mend, mut fault) =
            (self.resumed_revision(packet), String::new(), String::new());
        for turn in 1..=2 {
            let mut call = self.call_at(packet, place);
            call.prompt += &mend;
            follow_up.iter_mut().for_each(|it| it.prompt = self.with_commands(&it.prompt));
            let key = format!("{}-{turn}", packet.key);
            let reply = match self.call(call, follow_up, place, &key).await? {
                Ok(reply) => reply,
                Err(miss) => return Ok(Err(miss)),
            };
            let shown = reply.as_str().map_or_else(|| reply.to_string(), Into::into);
            match read(role, reply).and_then(|it| accept(it, &place.dir)) {
                Ok(reply) => return Ok(Ok(reply)),
                Err(error) => fault = shorten(&one_line(&error), 600),
            }
            self.notice(format!("The {role}'s reply cannot be used: {fault}"));
            mend = "\n".to_owned()
                + &brief::section("Your last reply", brief::data(&shown))
                + &retry(&fault);
            follow_up = self.follow_up(role, retry(&fault));
        }
        Ok(Err(Miss::Unreadable(fault)))
    }

    /// `prompt`, with this machine's commands where it has their stand-ins.
    fn with_commands(&self, prompt: &str) -> String {
        let policy = &self.engine.policy;
        let commands =
            [(brief::ASK, &policy.ask_command), (brief::CONTEXT, &policy.context_command)];
        commands.iter().fold(prompt.to_owned(), |prompt, (mark, command)| {
            prompt.replace(mark, command.as_deref().unwrap_or(mark))
        })
    }

    /// `packet`, with the folders and programs of this machine.
    fn call_at(&self, packet: &Packet, place: &WorkDir) -> Call {
        let policy = &self.engine.policy;
        let (request, prompt) = (packet.request.clone(), self.with_commands(&packet.prompt));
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
        "Your last reply could not be used, because of this error: {fault}. \
         Mend that, and end with one JSON object of the shape above.\n"
    )
}

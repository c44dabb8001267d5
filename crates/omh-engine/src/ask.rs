//! Asking a role for a typed reply, with one retry that shows what was wrong.

use std::path::PathBuf;

use omh_agents::Call;
use omh_core::text::{one_line, shorten};
use omh_core::{Authority, Event, Id, Request, Role, Subject, Tier, schema};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::halt::Halt;
use crate::position::Flight;
use crate::router::Miss;
use crate::run::Run;
use crate::{View, brief};

pub(crate) struct Question<'a> {
    pub(crate) role: Role,
    pub(crate) template: &'static str,
    pub(crate) view: View<'a>,
    pub(crate) sections: Vec<(&'static str, String)>,
    pub(crate) tier: Tier,
    /// Tells this question from others with the same template in the journal.
    pub(crate) occasion: String,
    pub(crate) round: Option<&'a Id>,
    pub(crate) attempt: u32,
    pub(crate) subject: Option<Subject>,
}

impl<'a> Question<'a> {
    pub(crate) fn new(role: Role, view: View<'a>, occasion: String) -> Self {
        let (template, tier, sections) = (role.as_str(), role.tier(), Vec::new());
        Self {
            role,
            template,
            view,
            sections,
            tier,
            occasion,
            round: None,
            attempt: 1,
            subject: None,
        }
    }

    /// A question about the round's task and its current attempt.
    pub(crate) fn about(flight: &'a Flight, role: Role, view: View<'a>) -> Self {
        let (task, attempt) = (&flight.round.task, flight.attempt());
        let occasion = format!("{}-{attempt}-{}", flight.id.tail(), flight.handoffs.len());
        let (round, subject) = (Some(&flight.id), Some(task.into()));
        Self { round, attempt: attempt.max(1), subject, ..Self::new(role, view, occasion) }
            .with("task", brief::task(task))
    }

    pub(crate) fn with(mut self, name: &'static str, text: String) -> Self {
        self.sections.push((name, text));
        self
    }
}

impl Run<'_> {
    pub(crate) async fn ask<T>(&mut self, question: Question<'_>) -> Result<Result<T, Miss>, Halt>
    where
        T: DeserializeOwned + JsonSchema,
    {
        self.ask_for(question, |reply: T| Ok(reply)).await
    }

    /// Asks for a `T` that `accept` can make use of.
    pub(crate) async fn ask_for<T, U>(
        &mut self,
        mut question: Question<'_>,
        accept: impl Fn(T) -> Result<U, String>,
    ) -> Result<Result<U, Miss>, Halt>
    where
        T: DeserializeOwned + JsonSchema,
    {
        let approved = self.add_context(&mut question)?;
        let mut call = self.draft_call(&question, schema::of::<T>(), &approved);
        question.sections.push(("schema", call.request.reply_schema.to_string()));
        let prompt = self.prompts.render(question.template, &question.sections);
        let mut fault = String::new();
        for turn in 1..=2 {
            call.prompt = if turn == 1 { prompt.clone() } else { retry(&prompt, &fault) };
            let key = format!("{}-{}-{turn}", question.template, question.occasion);
            let reply = match self.call(&question, call.clone(), &key).await? {
                Ok(reply) => reply,
                Err(miss) => return Ok(Err(miss)),
            };
            match read(question.role, reply, &call.request.reply_schema).and_then(&accept) {
                Ok(reply) => return Ok(Ok(reply)),
                Err(error) => fault = shorten(&one_line(&error), 600),
            }
            self.notice(format!("The {}'s reply cannot be used: {fault}", question.role));
        }
        Ok(Err(Miss::Unreadable(fault)))
    }

    /// Adds what every role is told, and gives the actions approved for the task.
    fn add_context(&mut self, question: &mut Question<'_>) -> Result<Vec<Authority>, Halt> {
        let engine = self.engine;
        if matches!(question.template, "reporter" | "charter" | "probe") {
            return Ok(Vec::new());
        }
        engine.controls.drain(&mut |text| self.record(Event::Said { text }))?;
        let ledger = engine.project.ledger()?;
        let standing = question.subject.as_ref().and_then(|it| ledger.task(&it.id));
        let decisions = ledger.answers.iter().chain(standing.iter().flat_map(|it| &it.decisions));
        let person = brief::person(&self.position().said, decisions);
        let goal = self.goal(&ledger).filter(|_| standing.is_some_and(|it| it.task.goal.is_some()));
        let project = brief::project(&engine.project.briefing()?, question.role, goal.as_ref());
        question.sections.extend([("person", person), ("project", project)]);
        Ok(standing
            .filter(|_| question.role.writes())
            .map(crate::agenda::approvals)
            .unwrap_or_default())
    }

    fn draft_call(&self, question: &Question<'_>, schema: Value, approved: &[Authority]) -> Call {
        let policy = &self.engine.policy;
        let mut request =
            Request::new(question.role, question.round.unwrap_or(&self.id).clone(), schema);
        (request.attempt, request.task) = (question.attempt, question.subject.clone());
        let mut call = Call::new(request, String::new(), PathBuf::new(), PathBuf::new());
        call.tier = question.tier;
        (call.limits.total, call.limits.idle) =
            (Some(policy.call_timeout), Some(policy.idle_timeout));
        call.rotate_at = question.role.writes().then_some(policy.rotate_at);
        let approved = json!(approved).to_string();
        let approved = shlex::try_quote(&approved).unwrap_or("'[]'".into());
        call.guard = policy.guard.as_ref().map(|guard| format!("{guard} {approved}"));
        call
    }
}

fn retry(prompt: &str, fault: &str) -> String {
    format!(
        "{prompt}\nYour last reply could not be used, because of this error: {fault}. \
         Reply again, and end with one JSON object of the shape above.\n"
    )
}

fn read<T: DeserializeOwned>(role: Role, mut reply: Value, schema: &Value) -> Result<T, String> {
    // An executor's prose counts as done, since the gate decides.
    if role.writes() && reply.get("status").is_none() {
        reply = json!({"status": "done"});
    }
    if !reply.is_object() {
        return Err("it holds no JSON object".into());
    }
    jsonschema::validate(schema, &reply).map_err(|error| match error.instance_path().as_str() {
        "" => error.to_string(),
        path => format!("at {path}: {error}"),
    })?;
    serde_json::from_value(reply).map_err(|error| error.to_string())
}

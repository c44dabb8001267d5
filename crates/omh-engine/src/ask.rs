//! Asking a role for a typed reply, with one retry that shows what was wrong.

use std::path::Path;

use omh_agents::Call;
use omh_attention::Offer;
use omh_core::text::{one_line, shorten};
use omh_core::{Goal, Id, Provenance, Request, Role, Subject, Task, Tier};
use serde_json::{Value, json};

use crate::halt::Halt;
use crate::position::Flight;
use crate::retry::Miss;
use crate::run::Run;
use crate::shape::{Reply, Shape, read};
use crate::{Place, View, brief};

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
    pub(crate) fn about(flight: &'a Flight, role: Role, view: View<'a>) -> Self {
        let (task, attempt) = (&flight.round.task, flight.attempt());
        let occasion = format!("{}-{attempt}-{}", flight.id.tail(), flight.handoffs.len());
        let question = Self {
            round: Some(&flight.id),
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
        let schema = &Shape::of::<T>().schema;
        let question = question.with("schema", Provenance::Instruction, schema.to_string());
        let place = self.interruptibly(self.station.workshop.open(question.view)).await??;
        let mut fault: Option<String> = None;
        for turn in 1..=2 {
            let key = format!("{}-{}-{turn}", question.template, question.occasion);
            let reply = match self.position().replies.get(&key) {
                Some(paid_for) => paid_for.clone(),
                None => {
                    self.meter().allow_call()?;
                    let mut call = self.draft_call(&question, &place, schema).await?;
                    call.prompt.extend(fault.as_deref().map(retry));
                    match self.call(call, &place, &key).await? {
                        Ok(reply) => reply,
                        Err(miss) => return Ok(Err(miss)),
                    }
                }
            };
            match read(question.role, reply).and_then(|it| accept(it, &place.dir)) {
                Ok(reply) => return Ok(Ok(reply)),
                Err(error) => {
                    let fault = fault.insert(shorten(&one_line(&error), 600));
                    self.notice(format!("The {}'s reply cannot be used: {fault}", question.role));
                }
            }
        }
        Ok(Err(Miss::Unreadable(fault.unwrap_or_default())))
    }

    async fn draft_call(
        &mut self,
        question: &Question<'_>,
        place: &Place,
        schema: &Value,
    ) -> Result<Call, Halt> {
        let (prompt, approved) = self.attend(question, &place.dir).await?;
        let (policy, round) = (&self.engine.policy, question.round.unwrap_or(&self.team.id));
        let mut request = Request::new(question.role, round.clone(), schema.clone());
        (request.attempt, request.task) = (question.attempt, question.subject.clone());
        let mut call = Call::new(request, prompt, place.dir.clone(), place.scratch.clone());
        (call.env, call.access, call.tier) =
            (place.env.clone(), place.access.clone(), question.tier);
        (call.rules, call.prices) = (place.rules.clone(), self.engine.prices.clone());
        // An executor runs the suite too, several times, and perhaps in silence.
        let suite = if question.role.writes() { self.tally().suite } else { Default::default() };
        call.limits.total = Some(policy.call_timeout + 5 * suite);
        call.limits.idle = Some(policy.idle_timeout + 2 * suite);
        call.rotate_at = question.role.writes().then_some(policy.rotate_at);
        let approved = json!(approved).to_string();
        let approved = shlex::try_quote(&approved).unwrap_or("'[]'".into());
        call.guard = policy.guard_command.as_ref().map(|guard| format!("{guard} {approved}"));
        Ok(call)
    }
}

fn retry(fault: &str) -> String {
    format!(
        "\nYour last reply could not be used, because of this error: {fault}. \
         Reply again, and end with one JSON object of the shape above.\n"
    )
}

//! What waits for a person, and their decisions.

use jiff::Timestamp;
use omh_core::{Ask, Decision, Fact, Fault, Id, Manifest, Pending, TaskState};
use omh_memory::Memory;
use omh_project::{Paper, Project};
use omh_status::{Account, only};
use omh_workspace::approvals::{Permits, claims, request};
use omh_workspace::{Checkout, Error, Result};

use crate::typed::typed_text;

/// The requests whose answers hold on this machine alone.
#[derive(Clone)]
pub struct Requests {
    permits: Permits,
    manifest: Manifest,
    own: Manifest,
    remote: Option<Ask>,
}

impl Requests {
    /// Those of `checkout`, for a person who has set `own` themselves and has that `remote`.
    pub fn new(
        checkout: &Checkout,
        manifest: Manifest,
        own: Manifest,
        remote: Option<Ask>,
    ) -> Self {
        Self { permits: Permits::in_state(&checkout.state), manifest, own, remote }
    }
}

impl omh_engine::Permits for Requests {
    fn pending(&self) -> Vec<Pending> {
        let book = self.permits.read();
        let remote = self.remote.clone().filter(|it| book.word_on_all(it).is_none());
        remote
            .map(|it| request(it, None))
            .into_iter()
            .chain(
                claims::open(&self.manifest, &self.own, &book)
                    .into_iter()
                    .map(|it| request(it, None)),
            )
            .chain(book.asked_hosts())
            .collect()
    }

    fn ask_for_host(&self, host: &str, task: Option<&Id>) -> Result<Option<Pending>, Fault> {
        self.permits.ask_for_host(host, task)
    }
}

/// A person's word on a request.
pub struct Word<'a> {
    /// `approve`, `deny` or `answer`.
    pub command: &'a str,
    /// The request's id, or the end of it.
    pub id: &'a str,
    /// The reason or the answer.
    pub text: Option<&'a str>,
    /// The comment on a forge that gives it, if one does.
    pub comment: Option<String>,
}

/// Settles a recorded request, or one of this machine's `own`.
pub fn decide(
    account: &Account,
    own: Vec<Pending>,
    memory: &Memory,
    word: Word<'_>,
) -> Result<Decision> {
    let Word { command, id, text, comment } = word;
    let (checkout, pending) = (&account.checkout, account.pending(own)?);
    let ledger = checkout.project.ledger()?;
    let request: &Pending = only(&pending, |it| &it.id, id, "pending request", "omh status")?;
    if command == "answer" && !matches!(request.ask, Ask::Question { .. }) {
        return Err(Error::usage(
            format!("{} is not a question.", request.id),
            omh_engine::how_to_answer(request),
        ));
    }
    let text = text.map(|it| typed_text("The text", it)).transpose()?;
    let mut decision = Decision::new(request.clone(), command != "deny", text);
    decision.comment = comment;
    decision.request.ask = as_it_stands(&checkout.project, &request.ask, decision.granted)?;
    for task in Permits::in_state(&checkout.state)
        .decide(std::slice::from_ref(&request.ask), decision.granted)?
    {
        if ledger.task(&task).is_some_and(|it| it.state == TaskState::Blocked) {
            checkout.record(Fact::Retry(task), None)?;
        }
    }
    if account.pending(Vec::new())?.contains(request) {
        checkout.record(Fact::Decision(decision.clone()), None)?;
    }
    if decision.granted
        && let Ask::Review { round, category } = &request.ask
    {
        memory.note_approval(round, *category, Timestamp::now())?;
    }
    Ok(decision)
}

/// Approves `asks`, whether or not they have been asked yet.
pub fn grant(checkout: &Checkout, asks: &[Ask]) -> Result<()> {
    Permits::in_state(&checkout.state).decide(asks, true)?;
    let recorded =
        if checkout.project.is_set_up() { checkout.project.ledger()?.pending } else { Vec::new() };
    for request in recorded.into_iter().filter(|it| asks.contains(&it.ask)) {
        checkout.record(Fact::Decision(Decision::new(request, true, None)), None)?;
    }
    Ok(())
}

/// What a person approves is the plan as they have it now.
fn as_it_stands(project: &Project, ask: &Ask, is_granted: bool) -> Result<Ask> {
    let Ask::Plan { .. } = ask else { return Ok(ask.clone()) };
    let plan = project.paper(Paper::Plan)?;
    let plan = plan.ok_or_else(|| Error::usage("The plan is gone.", "`omh plan` writes one."))?;
    plan.tasks()?;
    if is_granted && !plan.notes.is_empty() {
        let cure = "`omh plan` has them addressed; or take them out.";
        return Err(Error::usage("The plan has notes that nobody has addressed.", cure));
    }
    Ok(Ask::Plan { digest: plan.digest })
}

//! An engine on fake ports, with an agent whose roles are closures.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use jiff::Timestamp;
use omh_agents::{Agent, Answer, Call, Conversation, Failure, Presence, Progress, Reply};
use omh_core::{Fact, Fault, Goal, Id, Outcome, Role, Task, Tier, Usage};
use omh_engine::{Engine, RoleAgent, Roles, RunReport, new_id, stamp};
use omh_project::{Project, SetUp};
use serde_json::{Value, json};

use crate::fakes::{Repository, Skipping};

/// One call, as a role's script sees it.
pub struct Turn<'a> {
    pub call: &'a Call,
    pub repo: &'a Repository,
    /// The role's calls so far, from 1.
    pub nth: usize,
}

impl Turn<'_> {
    /// Writes a file in the slot, and claims to be done.
    pub fn writes(&self, name: &str, text: &str) -> Value {
        self.repo.state().slot.insert(name.into(), text.into());
        json!({"status": "done"})
    }

    /// A verdict that gives every criterion the same status.
    pub fn verdict(&self, verdict: &str, status: &str) -> Value {
        let criteria = self.call.request.task.iter().flat_map(|it| &it.criteria);
        let criteria =
            criteria.map(|it| json!({"id": it.id, "status": status, "evidence": "seen"}));
        json!({"verdict": verdict, "criteria": criteria.collect::<Vec<_>>()})
    }

    pub fn title(&self) -> &str {
        &self.call.request.task.as_ref().unwrap().title
    }

    fn usual(&self) -> Value {
        match self.call.request.role {
            Role::Planner => json!({"tasks": []}),
            Role::Executor => self.writes(self.title(), "done"),
            Role::Judge | Role::Auditor => self.verdict("pass", "pass"),
            Role::Challenger => json!({"findings": []}),
            Role::Learner => json!({}),
            Role::Refiner => json!({"guidance": "Look closely."}),
            _ => json!({"text": "Reported."}),
        }
    }
}

type Script = Box<dyn Fn(&Turn<'_>) -> Result<Value, Failure> + Send>;

struct Scripted {
    name: &'static str,
    repo: Arc<Repository>,
    scripts: Mutex<BTreeMap<Role, Script>>,
    calls: Mutex<Vec<Call>>,
    conversation: Mutex<Option<Conversation>>,
}

/// Each call costs a dollar.
#[async_trait]
impl Agent for Scripted {
    fn name(&self) -> &str {
        self.name
    }

    fn model(&self, _: Tier) -> String {
        "none".into()
    }

    async fn preflight(&self) -> Result<Presence, Fault> {
        Ok(Presence::default())
    }

    async fn call(&self, call: &Call, _: &(dyn Fn(Progress) + Send + Sync)) -> Answer {
        let (role, mut calls) = (call.request.role, self.calls.lock().unwrap());
        calls.push(call.clone());
        let nth = calls.iter().filter(|it| it.request.role == role).count();
        let turn = Turn { call, repo: &self.repo, nth };
        let reply = self
            .scripts
            .lock()
            .unwrap()
            .get(&role)
            .map_or_else(|| Ok(turn.usual()), |it| it(&turn));
        let text = reply.map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into));
        let mut usage = Usage::default();
        usage.cost_usd = text.is_ok().then_some(1.0);
        let mut answer = Answer::new(text.map(|it| Reply::from_text(&it)), usage);
        answer.conversation = self.conversation.lock().unwrap().clone();
        answer
    }
}

pub struct World {
    pub engine: Engine,
    pub project: Project,
    pub repo: Arc<Repository>,
    agent: Arc<Scripted>,
    _dir: tempfile::TempDir,
}

impl World {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let project = Project::at(dir.path().into());
        project.set_up(&SetUp::default()).unwrap();
        let repo = Arc::new(Repository::new(dir.path().into()));
        let (scripts, calls, conversation) = Default::default();
        let agent =
            Arc::new(Scripted { name: "script", repo: repo.clone(), scripts, calls, conversation });
        let (roles, state) =
            (Roles::new(RoleAgent::new(agent.clone(), None)), dir.path().join("state"));
        let mut engine =
            Engine::new(project.clone(), roles, repo.clone(), repo.clone(), repo.clone(), state);
        engine.clock = Arc::new(Skipping(Timestamp::now(), tokio::time::Instant::now()));
        Self { engine, project, repo, agent, _dir: dir }
    }

    /// Gives the judge's role to an agent named `other`.
    pub fn add_agent(&mut self, state: &std::path::Path) {
        let (repo, (scripts, calls, conversation)) = (self.repo.clone(), Default::default());
        let other = Scripted { name: "other", repo: repo.clone(), scripts, calls, conversation };
        let mut roles = Roles::new(RoleAgent::new(self.agent.clone(), None));
        roles.by_role.insert(Role::Judge, RoleAgent::new(Arc::new(other), None));
        self.engine = Engine::new(
            self.project.clone(),
            roles,
            repo.clone(),
            repo.clone(),
            repo,
            state.into(),
        );
    }

    /// A world with the one task `work`, which has two criteria.
    pub fn with_task(change: impl FnOnce(&mut Task)) -> Self {
        let world = Self::new();
        world.add("work", change);
        world
    }

    pub fn add(&self, title: &str, change: impl FnOnce(&mut Task)) -> Id {
        let mut task = Task::new(new_id('T', Timestamp::now()), title);
        task.criteria = vec!["first".into(), "second".into()];
        change(&mut task);
        self.project.add_task(&task).unwrap();
        task.id
    }

    /// Scripts a role. A string is its prose.
    pub fn play(&self, role: Role, script: impl Fn(&Turn<'_>) -> Value + Send + 'static) {
        self.play_or_fail(role, move |turn| Ok(script(turn)));
    }

    pub fn play_or_fail(
        &self,
        role: Role,
        script: impl Fn(&Turn<'_>) -> Result<Value, Failure> + Send + 'static,
    ) {
        self.agent.scripts.lock().unwrap().insert(role, Box::new(script));
    }

    /// Has the planner give these replies in turn, and then no task.
    pub fn plan(&self, replies: &[Value]) {
        let replies = replies.to_vec();
        self.play(Role::Planner, move |it| {
            replies.get(it.nth - 1).cloned().unwrap_or(json!({"tasks": []}))
        });
    }

    /// Has the agent offer to resume each conversation, which fills this share of its context.
    pub fn resumes(&self, fill: f64) {
        self.agent.conversation.lock().unwrap().insert(Conversation::default()).fill = Some(fill);
    }

    /// Records a person's word.
    pub fn record(&self, fact: Fact) {
        let latest = self.project.ledger().unwrap().latest;
        self.project.store(&stamp(vec![fact], latest, self.engine.clock.now())).unwrap();
    }

    /// Runs on the queue or the open goal, and checks how that ends.
    pub async fn run(&self, outcome: Outcome) -> RunReport {
        self.ends(None, outcome).await
    }

    pub async fn pursue(&self, goal: &str, outcome: Outcome) -> RunReport {
        self.ends(Some(Goal::new(new_id('G', Timestamp::now()), goal)), outcome).await
    }

    pub async fn ends(&self, goal: Option<Goal>, outcome: Outcome) -> RunReport {
        let report = self.engine.run(goal).await.unwrap();
        assert_eq!(report.outcome, outcome, "{} after {}", report.summary, self.roles());
        report
    }

    /// The roles that were called, in order.
    pub fn roles(&self) -> String {
        let calls = self.agent.calls.lock().unwrap();
        calls.iter().map(|it| it.request.role.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub fn calls(&self, role: Role) -> Vec<Call> {
        self.agent
            .calls
            .lock()
            .unwrap()
            .iter()
            .filter(|it| it.request.role == role)
            .cloned()
            .collect()
    }

    /// The subjects of the checkpoints.
    pub fn landed(&self) -> Vec<String> {
        self.repo.state().landed.iter().map(|it| it.1.lines().next().unwrap().into()).collect()
    }
}

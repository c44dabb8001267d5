//! The demo's stand-in for a model. Its first attempt is wrong, and says that it is right.

use std::fs;

use async_trait::async_trait;
use omh_agents::{Agent, Answer, Call, Failure, Presence, Progress, Reply};
use omh_core::{Criterion, Fault, Role, Tier, Usage};
use serde_json::{Value, json};

pub(super) const GOAL: &str = "Make is_leap follow the Gregorian calendar";
pub(super) const CHECK: &str = "/bin/sh test.sh";

const HALF_RIGHT: &str = "[ $(($1 % 4)) -eq 0 ] && [ $(($1 % 100)) -ne 0 ]";
const RIGHT: &str = "[ $(($1 % 4 == 0 && ($1 % 100 != 0 || $1 % 400 == 0))) -eq 1 ]";

const CLOSING: &str = "is_leap now follows the Gregorian calendar. The scripted agent's first attempt \
    claimed success, omh's own run of the tests refused it, and only the revision was committed.";

pub(super) struct Script;

#[async_trait]
impl Agent for Script {
    fn name(&self) -> &str {
        "scripted agent"
    }

    fn model(&self, _: Tier) -> String {
        "no model".into()
    }

    async fn preflight(&self) -> Result<Presence, Fault> {
        Ok(Presence::default())
    }

    async fn call(&self, call: &Call, _: &(dyn Fn(Progress) + Send + Sync)) -> Answer {
        let reply = play(call).map_err(|error| Failure::Crashed { message: error.to_string() });
        Answer::new(reply.map(|it| Reply::from_text(&it.to_string())), Usage::default())
    }
}

fn play(call: &Call) -> std::io::Result<Value> {
    let file = call.dir.join("leap.sh");
    let fixed = fs::read_to_string(&file)?.contains(RIGHT);
    Ok(match call.request.role {
        Role::Planner if fixed => json!({"tasks": []}),
        Role::Planner => json!({"tasks": [{
            "title": "Handle century years in is_leap",
            "criteria": ["1900 is a common year, and 2000 is a leap year"],
            "checks": [CHECK],
            "owns": ["leap.sh"],
        }], "covers_goal": true}),
        Role::Executor => {
            let (rule, summary) = match call.request.attempt {
                1 => (HALF_RIGHT, "Fixed the century rule. All tests pass."),
                _ => (
                    RIGHT,
                    "2000 failed because every fourth century is a leap year; added that rule.",
                ),
            };
            fs::write(
                file,
                format!(
                    "# Succeeds if the year in $1 is a leap year.\nis_leap() {{\n    {rule}\n}}\n"
                ),
            )?;
            json!({"status": "done", "summary": summary})
        }
        Role::Judge | Role::Auditor => {
            let (verdict, status) = if fixed { ("pass", "pass") } else { ("revise", "fail") };
            let criteria = call.request.task.iter().flat_map(|it| &it.criteria);
            let answer = |it: &Criterion| json!({"id": it.id, "status": status, "evidence": "leap.sh:3 and test.sh"});
            json!({"verdict": verdict, "criteria": criteria.map(answer).collect::<Vec<_>>(), "text": CLOSING})
        }
        _ => json!({}),
    })
}

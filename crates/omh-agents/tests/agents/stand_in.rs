//! Shell scripts that play each CLI in each conformance case, from what the real one printed.
//! Cursor's lines are not recorded: they are written to the format that it documents.

use std::sync::Arc;

use omh_agents::Agent;
use serde_json::{Value, json};

use crate::conformance::{Case, ENDLESS};
use crate::world::{World, fixtures};

const NEW_EVENT: &str = r#"{"type": "new", "method": "new/event", "params": {"text": "{}"}}"#;

pub(crate) fn stand_in(world: &World, name: &str, case: Case, newer: bool) -> Arc<dyn Agent> {
    let script = match (name, case) {
        (_, Case::Stall) => "sleep 1000".to_owned(),
        (_, Case::Cancel) => ENDLESS.to_owned(),
        ("acp", _) => acp_script(&acp_messages(case), newer),
        ("command", _) => command(case, newer),
        ("hermes", _) => hermes(case, newer),
        ("cursor", Case::RateLimit) => "echo \"You've hit your usage limit\" >&2; exit 1".into(),
        ("cursor", Case::Login) => "echo 'Error: Authentication required.' >&2; exit 1".into(),
        ("cursor", Case::Overflow) => "echo 'Error: prompt is too long' >&2; exit 1".into(),
        ("copilot" | "cursor" | "pi", _) => {
            let events = answer(name, case, "jsonl");
            let events = events.lines().map(|line| print(&grown(parse(line), newer).to_string()));
            let usage = match name {
                "copilot" => format!("{{ {} }} >\"$2\"\n", print(&recording("copilot/usage.json"))),
                _ => String::new(),
            };
            usage + &events.map(|it| new_event(newer) + &it).collect::<String>()
        }
        ("openclaw", _) => {
            print(&format!("{:#}", grown(parse(&answer(name, case, "json")), newer)))
        }
        _ => {
            let events = recording(&format!("{name}/{}.jsonl", file(case)));
            let events = events.lines().map(|line| print(&grown(parse(line), newer).to_string()));
            let exit = match (name, case) {
                ("gemini", Case::RateLimit) => 173,
                ("gemini", Case::Login) => 145,
                ("gemini", Case::Overflow) => 144,
                (_, Case::RateLimit | Case::Login | Case::Overflow) => 1,
                _ => 0,
            };
            events.map(|it| new_event(newer) + &it).collect::<String>() + &format!("exit {exit}")
        }
    };
    world.write("bin/script", &script);
    world.program(&name.replace("cursor", "cursor-agent"), r#". "$HOME/../bin/script""#);
    match name {
        "command" => omh_agents::command(r#""$HOME/../bin/command""#, &world.host()),
        "acp" => world.agent("acp acp"),
        _ => world.agent(name),
    }
}

fn file(case: Case) -> &'static str {
    match case {
        Case::Success => "structured",
        Case::Prose => "prose",
        Case::RateLimit => "429",
        Case::Login => "401",
        Case::Overflow => "overflow",
        _ => "success",
    }
}

pub(crate) fn recording(path: &str) -> String {
    std::fs::read_to_string(fixtures().join(path)).unwrap()
}

/// The model's last words, where they are not those of the recorded success.
fn words(case: Case) -> Option<&'static str> {
    match case {
        Case::Success => Some(r#"{"verdict": "pass"}"#),
        Case::Prose => Some("Looks fine to me."),
        _ => None,
    }
}

/// The case's recording, or the recorded success with the case's words in it.
fn answer(name: &str, case: Case, extension: &str) -> String {
    let Some(words) = words(case) else {
        return recording(&format!("{name}/{}.{extension}", file(case)));
    };
    let words = if extension == "txt" { words.into() } else { words.replace('"', "\\\"") };
    recording(&format!("{name}/success.{extension}")).replace("Wrote out.txt.", &words)
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn print(text: &str) -> String {
    format!("printf '%s\\n' {}\n", shlex::try_quote(text).unwrap())
}

fn new_event(newer: bool) -> String {
    if newer { print(NEW_EVENT) } else { String::new() }
}

/// `value` with an unknown field in each of its objects.
fn grown(mut value: Value, newer: bool) -> Value {
    if let Some(fields) = value.as_object_mut().filter(|_| newer) {
        fields.values_mut().for_each(|it| *it = grown(it.take(), newer));
        fields.insert("added_later".into(), json!([1]));
    }
    value
}

fn hermes(case: Case, newer: bool) -> String {
    let report = grown(parse(&answer("hermes", case, "usage.json")), newer);
    let event = json!({"hook_event_name": "pre_tool_call", "tool_name": "terminal",
                       "tool_input": {"command": "echo hi > out.txt"}});
    let events = new_event(newer) + &print(&grown(event, newer).to_string());
    let (report, text) = (print(&report.to_string()), print(&answer("hermes", case, "txt")));
    format!("{{ {events} }} >&2\n{{ {report} }} >\"$4\"\n{text}")
}

fn command(case: Case, newer: bool) -> String {
    let usage =
        json!({"usage": grown(json!({"input_tokens": 10_200, "output_tokens": 80}), newer)});
    match case {
        Case::RateLimit => "exit 75".into(),
        Case::Login => "exit 77".into(),
        Case::ToolCall => {
            format!("echo 'echo hi' >&2; echo Wrote out.txt.; {}", print(&usage.to_string()))
        }
        _ => print(words(case).unwrap()),
    }
}

/// Gemini's recorded session; a failure takes the place of all that follows the prompt.
fn acp_messages(case: Case) -> Vec<Value> {
    let error = match case {
        Case::Login => return recording("acp/claude-401.jsonl").lines().map(parse).collect(),
        Case::RateLimit => json!({"code": 429, "message": "Rate limit exceeded. Try again later."}),
        Case::Overflow => json!({"code": -32603, "message": "Internal error: Prompt is too long"}),
        _ => {
            let words = words(case).unwrap_or("Wrote out.txt.").replace('"', "\\\"");
            let session = recording("acp/gemini.jsonl").replace("Wrote out.txt.", &words);
            return session.lines().map(parse).collect();
        }
    };
    let mut messages: Vec<_> = recording("acp/gemini.jsonl").lines().take(5).map(parse).collect();
    messages.push(json!({"from": "agent", "message": {"id": 3, "error": error}}));
    messages
}

/// Says the agent's messages, and adds each of the client's to the file `~/sent`.
pub(crate) fn acp_script(messages: &[Value], newer: bool) -> String {
    let step = |it: &Value| match it["from"] == "client" {
        true => "read -r line; printf '%s\\n' \"$line\" >>\"$HOME/sent\"\n".to_owned(),
        false => new_event(newer) + &print(&grown(it["message"].clone(), newer).to_string()),
    };
    messages.iter().map(step).collect::<String>() + "cat"
}

//! Finding a reply in an agent's words.

use omh_agents::Reply;
use serde_json::{Value, json};

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        "Here:\n```json\n{\n  \"verdict\": \"pass\", \"findings\": [\"a }\"]\n}\n```\nThat is all.",
        "{\"status\": \"done\"}\nI did not say {\"a\": [1, null]} at all.\n[{\"a\": 0}]",
        "\u{feff}fn main() {}\r\nMy answer: `{\"text\": \"漢字 \\u00e9\"}`",
    ];
    seeds.map(Into::into).into()
}

pub(crate) fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let json = |text: &str| Reply::from_text(text).json;
    let reply = Reply::from_text(&text);
    assert!(reply.text.len() < 66_000 && reply.json.iter().all(Value::is_object));

    assert_eq!(json(&text.replace('\n', "\r\n")), reply.json, "line endings mean nothing");
    assert_eq!(json(&format!("{text}\n")), reply.json, "nor does a last one");

    let last = json!({"verdict": "revise", "findings": [text]});
    assert_eq!(json(&format!("Well:\n```json\n{last:#}\n```")).as_ref(), Some(&last));

    let last = json!({"the last": "word"});
    let found = json(&format!("{text}\n{last}"));
    assert!(found.is_none_or(|it| it == last), "a draft never stands for the last word");
}

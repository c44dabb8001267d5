//! Going on with a conversation, and what a confined role that only reads can run.

use omh_agents::Call;
use omh_core::Role;
use omh_process::Access;
use serde_json::json;

use super::{Real, on, on_all};
use crate::world::assert_told;

fn confined(real: &Real, role: Role, prompt: &str) -> Call {
    let mut call = real.world.call(role, prompt);
    let writable = [role.writes().then(|| call.dir.clone()), Some(call.scratch.clone())];
    let work = real.world.root.join("work");
    let access = Access::new(vec![work.clone()], writable.into_iter().flatten().collect());
    call.access.insert(access).home = Some(work.join("home"));
    call
}

on!(
    [claude, codex, gemini, opencode],
    a_conversation_goes_on_and_only_the_new_turn_is_counted,
    json!([{"steps": [{"shell": "echo WORKED"}, {"text": "done"}], "usage": {"input": 1000, "output": 10}}])
);
async fn a_conversation_goes_on_and_only_the_new_turn_is_counted(real: Real) {
    let mut answer = real.ask(&confined(&real, Role::Executor, "FIRST-WORDS")).await;
    let first = answer.usage;
    let price = first.cost_usd.unwrap() / first.input_tokens as f64;
    for words in ["SECOND-WORDS", "THIRD-WORDS"] {
        let mut call = confined(&real, Role::Executor, words);
        call.resume = Some(answer.conversation.expect("a conversation"));
        let before = real.requests().len();
        answer = real.ask(&call).await;
        assert_told(&answer, "text done");
        let sent = real.last_request().to_string();
        assert!(["FIRST-WORDS", "WORKED", words].iter().all(|it| sent.contains(it)), "{sent}");
        let (usage, tokens) = (answer.usage, 1000 * (real.requests().len() - before) as u64);
        assert_eq!(usage.input_tokens, tokens);
        assert!((usage.cost_usd.unwrap() / tokens as f64 / price - 1.0).abs() < 0.1, "{usage:?}");
    }

    assert_told(&real.ask(&confined(&real, Role::Judge, "FRESH")).await, "text done");
    assert!(!real.last_request().to_string().contains("FIRST-WORDS"));
    let mut search = std::process::Command::new("grep");
    let found = search.args(["-rl", "FIRST-WORDS"]).arg(real.world.root.join("work")).output();
    assert_eq!(String::from_utf8_lossy(&found.unwrap().stdout), "");
}

on_all!(
    a_confined_judge_runs_commands_that_cannot_write_its_tree,
    json!([{"steps": [{"shell": "python3 -c 'print(6 * 7007)'; touch planted"}, {"text": "seen"}]}])
);
async fn a_confined_judge_runs_commands_that_cannot_write_its_tree(real: Real) {
    assert_told(&real.ask(&confined(&real, Role::Judge, "JUDGE")).await, "text seen");
    assert!(real.last_request().to_string().contains("42042") && !real.exists("work/tree/planted"));
}

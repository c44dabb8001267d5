//! How calls end when they do not end well.

use std::time::Duration;

use omh_core::{Role, Tier};
use serde_json::json;

use super::{Real, on_both};
use crate::world::{ask, assert_told};

on_both!(
    api_errors_are_sorted_after_few_retries,
    json!([{"match": "CASE-429", "steps": [{"error": "rate_limit"}]},
           {"match": "CASE-LONG", "steps": [{"error": "rate_limit", "headers": {"retry-after": 3600}}]},
           {"match": "CASE-500", "steps": [{"error": "server"}]},
           {"match": "CASE-401", "steps": [{"error": "auth"}]},
           {"match": "CASE-FULL", "steps": [{"error": "overflow"}]},
           {"match": "CASE-BLIP", "steps": [{"shell": "true"}, {"error": "rate_limit", "times": 1},
                                            {"text": "recovered"}]}])
);
async fn api_errors_are_sorted_after_few_retries(real: Real) {
    for (case, wanted) in [
        ("CASE-429", "transient 429"),
        ("CASE-LONG", "transient 429"),
        ("CASE-500", "transient"),
        ("CASE-401", "fatal login"),
        ("CASE-FULL", "ContextFull"),
        ("CASE-BLIP", "text recovered"),
    ] {
        let before = real.requests().len();
        assert_told(&real.ask(&real.world.call(Role::Executor, case)).await, wanted);
        assert!(real.requests().len() - before <= 6, "{case}");
    }
}

on_both!(no_network_is_transient_and_no_login_is_fatal, json!([]));
async fn no_network_is_transient_and_no_login_is_fatal(mut real: Real) {
    let file =
        if real.is_claude() { "home/.claude/settings.json" } else { "home/.codex/config.toml" };
    real.world.write(file, &real.world.read(file).replace("8917", "8918"));
    assert_told(&real.ask(&real.world.call(Role::Judge, "go")).await, "transient");

    std::fs::remove_file(real.world.root.join(file)).unwrap();
    real.world.env.retain(|(name, _)| name != "OPENAI_API_KEY");
    let fault = real.world.agent(real.cli).preflight().await.unwrap_err();
    assert!(fault.cause.contains("not logged in"), "{fault}");
}

on_both!(
    a_stall_times_out_with_its_usage_and_a_slow_tool_does_not,
    json!([{"steps": [{"shell": "sleep 9; touch slept"}, {"stall": 300}]}])
);
async fn a_stall_times_out_with_its_usage_and_a_slow_tool_does_not(real: Real) {
    let mut call = real.world.call(Role::Executor, "go");
    call.limits.idle = Some(Duration::from_secs(8));
    let answer = real.ask(&call).await;
    assert_told(&answer, "TimedOut idle: true");
    assert!(real.exists("work/tree/slept"));
    assert_eq!((answer.usage.input_tokens, answer.usage.output_tokens), (100, 20));
}

fn filling(tokens: u64) -> serde_json::Value {
    let step = |command| json!({"shell": command, "usage": {"input": tokens}});
    json!({"match": format!("FILL-{tokens}"), "steps": [
        {"shell": "true"}, step("touch early"), step("true"), step("true"), step("touch late"),
        {"structured": {"status": "done"}}]})
}

on_both!(
    a_filling_context_is_rotated,
    json!([filling(120_000), filling(150_000), filling(195_000), filling(750_000)])
);
async fn a_filling_context_is_rotated(real: Real) {
    let cases = match real.is_claude() {
        true => [
            ("sonnet", 750_000, true),
            ("claude-haiku-4-5", 150_000, true),
            ("sonnet", 195_000, false),
        ],
        false => [
            ("gpt-5.5", 195_000, true),
            ("gpt-5.5", 120_000, false),
            ("gpt-6.1-sol", 195_000, false),
        ],
    };
    for (model, tokens, rotates) in cases {
        let mut call = real.world.call(Role::Executor, &format!("FILL-{tokens}"));
        call.model = Some(model.into());
        call.rotate_at = Some(0.7);
        let answer = real.ask(&call).await;
        assert_told(&answer, if rotates { "ContextFull" } else { "json done" });
        assert!(real.exists("work/tree/early") && answer.usage.input_tokens > tokens);
        assert_eq!(real.exists("work/tree/late"), !rotates, "{model} at {tokens}");
    }
}

on_both!(
    a_tier_that_is_not_offered_falls_back_to_the_default,
    json!([{"uses": 1, "steps": [{"error": "overflow", "body": {"type": "error", "error": {
                "type": "invalid_request_error",
                "message": "Invalid model, or reasoning.effort is not supported"}}}]},
           {"steps": [{"text": "done"}]}])
);
async fn a_tier_that_is_not_offered_falls_back_to_the_default(real: Real) {
    let agent = real.world.agent(real.cli);
    let mut call = real.world.call(Role::Executor, "go");
    call.tier = if real.is_claude() { Tier::Fast } else { Tier::Frontier };
    let mapped = agent.model(call.tier);
    assert_told(&ask(&*agent, &call).await, "text done");
    assert_ne!(agent.model(call.tier), mapped);
    let choice = |it: &serde_json::Value| (it["model"].clone(), it["reasoning"].clone());
    assert_ne!(choice(&real.requests()[0]), choice(&real.last_request()));
}

on_both!(
    a_budget_ends_a_call_between_its_steps,
    json!([{"usage": {"output": 50_000}, "steps": [{"shell": "true"}, {"shell": "true"},
                                                   {"text": "done"}]}])
);
async fn a_budget_ends_a_call_between_its_steps(real: Real) {
    let mut call = real.world.call(Role::Executor, "go");
    call.budget_usd = Some(0.1);
    let answer = real.ask(&call).await;
    assert_told(&answer, "BudgetSpent");
    assert!(answer.usage.cost_usd.is_some_and(|cost| cost > 0.1) && real.requests().len() < 3);
}

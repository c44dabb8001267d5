//! What every adapter must do. The cases run here on stand-ins, and in `real` on the real CLIs.

use std::time::Duration;

use omh_agents::{Agent, Call, Capability, Progress, Support};
use omh_core::Role;

use crate::stand_in::stand_in;
use crate::world::{World, ask, assert_told, watch};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Case {
    /// The model answers `{"verdict": "pass"}`.
    Success,
    /// It runs `echo hi > out.txt` and says "Wrote out.txt.", for 10,200 tokens in and 80 out.
    ToolCall,
    /// It says "Looks fine to me." where JSON was wanted.
    Prose,
    RateLimit,
    Login,
    Overflow,
    Stall,
    /// It runs [`ENDLESS`], and the call is dropped.
    Cancel,
}

/// A command that leaves its process group, and makes the file `alive` again and again.
pub(crate) const ENDLESS: &str = "set -m; (while :; do : >alive; sleep 0.1; done); true";

impl Case {
    pub(crate) fn call(self, world: &World) -> Call {
        let role =
            if matches!(self, Self::Success | Self::Prose) { Role::Judge } else { Role::Executor };
        let mut call = world.call(role, &format!("CASE-{self:?}"));
        call.limits.total = Some(Duration::from_secs(400));
        call
    }

    /// `patience` is how long a stall lasts.
    pub(crate) async fn check(self, agent: &dyn Agent, world: &World, patience: Duration) {
        let mut call = self.call(world);
        let tells_progress = agent.supports(Capability::Progress) != Support::No;
        let wanted = match self {
            Self::Success => r#"json "verdict":"pass""#,
            // The command agent's usage is its last object, and what is left of that is empty.
            Self::ToolCall if agent.name() == "command" => "json {}",
            Self::ToolCall => "text Wrote out.txt.",
            Self::Prose => "text Looks fine to me.",
            Self::RateLimit => "transient",
            Self::Login => "fatal not logged in",
            Self::Overflow => "ContextFull",
            Self::Stall if tells_progress => "TimedOut idle: true",
            Self::Stall => "TimedOut idle: false",
            Self::Cancel => return cancel(agent, world, &call).await,
        };
        if self == Self::Stall {
            call.limits.idle = Some(if tells_progress { patience } else { patience / 2 });
            call.limits.total = call.limits.total.filter(|_| tells_progress).or(Some(patience));
        }
        let (answer, seen) = watch(agent, &call).await;
        assert_told(&answer, wanted);
        if self == Self::ToolCall {
            // The real Claude Code answers prose with one reminder of the schema.
            let was_reminded = world.read("requests").contains("StructuredOutput");
            let tokens = if was_reminded { (15_400, 110) } else { (10_200, 80) };
            assert_eq!((answer.usage.input_tokens, answer.usage.output_tokens), tokens);
            assert!(seen.contains(&Progress::Usage(answer.usage)), "{seen:?}");
            let shown =
                |it: &Progress| matches!(it, Progress::Activity(it) if it.contains("echo hi"));
            assert_eq!(seen.iter().any(shown), tells_progress, "{seen:?}");
            match agent.supports(Capability::Cost) {
                Support::Depends => assert_ne!(answer.usage.cost_usd, Some(0.0)),
                stated => assert_eq!(answer.usage.estimated, stated == Support::No),
            }
            assert!(answer.usage.cost_usd.is_some());
        }
    }
}

async fn cancel(agent: &dyn Agent, world: &World, call: &Call) {
    let pause = |millis| tokio::time::sleep(Duration::from_millis(millis));
    let started = async {
        while !world.exists("work/tree/alive") {
            pause(20).await;
        }
    };
    tokio::select! {
        answer = ask(agent, call) => panic!("it ended by itself: {answer:?}"),
        () = started => {}
    }
    for _ in 0..60 {
        std::fs::remove_file(world.root.join("work/tree/alive")).unwrap();
        pause(1000).await;
        if !world.exists("work/tree/alive") {
            return;
        }
    }
    panic!("the agent's command outlived the call");
}

/// Runs each case twice: as recorded, and with events and fields that a newer CLI might add.
async fn conforms(name: &str) {
    use Case::*;
    for case in [Success, ToolCall, Prose, RateLimit, Login, Overflow, Stall, Cancel] {
        for newer in [false, true] {
            // The command agent has no word for an overflow: it replies `handoff`.
            if (name, case) == ("command", Overflow) || (newer && matches!(case, Stall | Cancel)) {
                continue;
            }
            println!("{case:?}, newer: {newer}");
            let world = World::new();
            case.check(&*stand_in(&world, name, case, newer), &world, Duration::from_secs(1)).await;
        }
    }
}

macro_rules! adapters {
    ($($(#[$cfg:meta])* $name:ident),+) => {$(
        $(#[$cfg])*
        #[tokio::test]
        async fn $name() {
            conforms(stringify!($name)).await;
        }
    )+};
}

adapters!(
    claude,
    codex,
    gemini,
    opencode,
    hermes,
    openclaw,
    copilot,
    pi,
    cursor,
    #[cfg(feature = "acp")]
    acp,
    command
);

#[test]
fn ci_installs_the_versions_that_are_named_as_tested() {
    let read = |path| std::fs::read_to_string(crate::world::fixtures().join(path)).unwrap();
    let (tools, manual) = (read("../../.ci/tools"), read("../../docs/agents.md"));
    for (name, version) in omh_agents::tested() {
        let pins =
            |word: &str| word.contains(name) && word.trim_end_matches('\'').ends_with(version);
        assert!(tools.split_whitespace().any(pins), "{name} {version}");
        assert!(manual.contains(version), "{name} {version}");
    }
}

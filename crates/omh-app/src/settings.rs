//! Settings in force: flags, then the environment, then the manifest, then the user's config.

use std::path::{Path, PathBuf};

use omh_core::{AgentChoice, Manifest, Role};
use omh_engine::{Budget, Policy};
use omh_workspace::approvals::{Permits, claims};
use omh_workspace::{Checkout, Error, Result};
use serde_json::Value;

use crate::app::App;

pub(crate) const MOST_JOBS: usize = 64;
const MOST_TRIES: usize = 16;

/// Environment variables, and the settings that they stand for.
const VARIABLES: &[(&str, &str)] = &[
    ("OMH_AGENT", "/agent"),
    ("OMH_AGENT_COMMAND", "/agent_command"),
    ("OMH_MODEL", "/model"),
    ("OMH_EMBEDDINGS", "/context/embeddings"),
    ("OMH_JOBS", "/jobs"),
    ("OMH_TRIES", "/tries"),
    ("OMH_MAX_ROUNDS", "/budgets/rounds"),
    ("OMH_MAX_COST", "/budgets/cost_usd"),
    ("OMH_MAX_TIME", "/budgets/time"),
    ("OMH_MAX_TOKENS", "/budgets/tokens"),
    ("OMH_IDLE_TIMEOUT", "/timeouts/idle"),
    ("OMH_CHECK_TIMEOUT", "/timeouts/check"),
    ("OMH_FORGE", "/forge"),
    ("OMH_WEBHOOK", "/webhook"),
    ("OMH_SANDBOX", "/sandbox"),
    ("OMH_ALLOW_READ", "/allow_read"),
    ("OMH_ALLOW_WRITE", "/allow_write"),
    ("OMH_ALLOW_ENV", "/allow_env"),
    ("OMH_ALLOW_HOST", "/allow_host"),
    ("OMH_MAX_MEMORY", "/max_memory"),
    ("OMH_MAX_PROCESSES", "/max_processes"),
    ("OMH_MAX_DISK", "/max_disk"),
];

pub(crate) struct Settings {
    /// Strongest first.
    layers: Vec<Manifest>,
    pub(crate) merged: Manifest,
    /// The commands of agents and plugins that a person has given, and no clone has brought.
    pub(crate) commands: Vec<String>,
    /// The project's top, and what is approved for it.
    pub(crate) top: Option<PathBuf>,
    pub(crate) permits: Option<Permits>,
    /// The folder of the package that a run works on.
    pub(crate) package: Option<String>,
}

impl App {
    /// The settings for the project at `checkout`, or for none.
    pub(crate) fn settings(
        &self,
        flags: &Manifest,
        checkout: Option<&Checkout>,
    ) -> Result<Settings> {
        let manifest = checkout.map(Checkout::manifest).transpose()?.unwrap_or_default();
        self.settings_with(flags, manifest, checkout.map(|it| it.repo.top()))
    }

    /// The settings for a project at `top` with this `manifest`, of which only what is approved counts.
    pub(crate) fn settings_with(
        &self,
        flags: &Manifest,
        manifest: Manifest,
        top: Option<&Path>,
    ) -> Result<Settings> {
        let (environment, config) =
            (self.environment()?, omh_project::read_settings(&self.user_config()?)?);
        let own = flags.over(&environment.over(&config));
        // `omh check` works even where omh's state could not be kept.
        let permits = top.and_then(|it| self.state_of(it).ok()).map(|it| Permits::in_state(&it));
        let book = permits.as_ref().map(Permits::read).unwrap_or_default();
        let mut manifest = claims::approved(manifest, &own, &book);
        let commands =
            [claims::commands(&own), claims::approved_commands(&manifest, &book)].concat();
        for path in
            [&mut manifest.allow_read, &mut manifest.allow_write].into_iter().flatten().flatten()
        {
            *path = self.expand(path, top.unwrap_or(&self.dir)).to_string_lossy().into();
        }
        let settings = Settings::new(vec![flags.clone(), environment, manifest, config])?;
        Ok(Settings { commands, top: top.map(Into::into), permits, ..settings })
    }

    /// What the user has set themselves, beside `flags`.
    pub(crate) fn own_settings(&self, flags: &Manifest) -> Result<Manifest> {
        Ok(self.settings_with(flags, Manifest::default(), None)?.merged)
    }

    fn environment(&self) -> Result<Manifest> {
        let mut layer = serde_json::json!(Manifest::default());
        for (name, pointer) in VARIABLES {
            let (Some(text), Some(setting)) = (self.var(name), layer.pointer_mut(pointer)) else {
                continue;
            };
            let text = text.to_string_lossy();
            let is_number = pointer.starts_with("/budgets")
                || ["/jobs", "/tries", "/max_processes"].contains(pointer);
            *setting = match text.parse() {
                Ok(number) if is_number => Value::Number(number),
                _ if pointer.starts_with("/allow_") => {
                    text.split(',').map(str::trim).filter(|it| !it.is_empty()).collect()
                }
                _ if *pointer == "/sandbox" => text.trim().to_lowercase().into(),
                _ => text.into(),
            };
            serde_json::from_value::<Manifest>(layer.clone())
                .map_err(|error| Error::usage(format!("{name}: {error}."), "Mend or unset it."))?;
        }
        Ok(serde_json::from_value(layer).unwrap_or_default())
    }
}

impl Settings {
    pub(crate) fn new(layers: Vec<Manifest>) -> Result<Self> {
        let merged =
            layers.iter().rev().fold(Manifest::default(), |below, layer| layer.over(&below));
        if merged.budgets.cost_usd.is_some_and(|cost| cost < 0.0) {
            return Err(Error::usage(
                "The cost budget is below zero.",
                "Give an amount in US dollars, such as 25.",
            ));
        }
        if merged.jobs.is_some_and(|jobs| !(1..=MOST_JOBS).contains(&jobs)) {
            let cure = format!("Give a number from 1 to {MOST_JOBS}.");
            return Err(Error::usage("The number of jobs is out of range.", cure));
        }
        if merged.tries.is_some_and(|tries| !(1..=MOST_TRIES).contains(&tries)) {
            return Err(Error::usage(
                "The number of tries is out of range.",
                format!("Give a number from 1 to {MOST_TRIES}."),
            ));
        }
        hosts(&merged)?;
        Ok(Self { layers, merged, commands: Vec::new(), top: None, permits: None, package: None })
    }

    /// Who plays `role`. A model goes only to the agent that it was chosen for.
    pub(crate) fn choice(&self, role: Role) -> AgentChoice {
        let choices = self.layers.iter().flat_map(|layer| {
            let mut general = AgentChoice::default();
            general.agent.clone_from(&layer.agent);
            general.agent_command.clone_from(&layer.agent_command);
            general.model.clone_from(&layer.model);
            [layer.roles.get(&role).cloned().unwrap_or_default(), general]
        });
        let choices: Vec<_> = choices.collect();
        let agent_from = |place: usize| {
            let named =
                choices[place..].iter().find(|it| it.agent.is_some() || it.agent_command.is_some());
            named.map(|it| (it.agent.clone(), it.agent_command.clone()))
        };
        let (mut choice, agent) = (AgentChoice::default(), agent_from(0));
        let fits = |place: &usize| agent_from(*place).is_none_or(|it| Some(it) == agent);
        choice.model =
            (0..choices.len()).filter(fits).find_map(|place| choices[place].model.clone());
        (choice.agent, choice.agent_command) = agent.unwrap_or_default();
        choice
    }

    /// What a subscription's plan covers counts only against a limit that a person has set.
    pub(crate) fn budget(&self) -> Budget {
        let (given, mut budget) = (&self.merged.budgets, Budget::default());
        budget.rounds = given.rounds.or(budget.rounds);
        budget.daily = given.daily.unwrap_or_default();
        budget.cost_usd = given.cost_usd.or(budget.cost_usd);
        budget.counts_plan = given.cost_usd.is_some();
        budget.time = given.time.unwrap_or(budget.time);
        budget.tokens = given.tokens.unwrap_or(budget.tokens);
        budget
    }

    /// The budget of a run that goes on forever. Only a flag limits its rounds.
    pub(crate) fn endless_budget(&self) -> Budget {
        let mut budget = self.budget();
        budget.rounds = self.layers.first().and_then(|flags| flags.budgets.rounds);
        budget.open_ended = self.merged.budgets.time.is_none();
        budget
    }

    pub(crate) fn policy(&self) -> Policy {
        let (given, mut policy) = (&self.merged, Policy::default());
        policy.judge = given.judge.unwrap_or_default();
        policy.tests = given.tests.unwrap_or_default();
        policy.idle_timeout = given.timeouts.idle.map_or(policy.idle_timeout, Into::into);
        policy.call_timeout =
            given.timeouts.call.map_or(policy.call_timeout.max(policy.idle_timeout), Into::into);
        policy.rotate_at =
            given.rotate_at.map_or(policy.rotate_at, |percent| f64::from(percent) / 100.0);
        policy.context_budget = given.context.budget.unwrap_or(policy.context_budget);
        policy.code_budget = given.context.code.unwrap_or(policy.code_budget);
        (policy.jobs, policy.tries) = (given.jobs.unwrap_or(1), given.tries.unwrap_or(1));
        policy.max_handoffs = given.max_handoffs.unwrap_or(policy.max_handoffs);
        policy
    }
}

pub(crate) fn hosts(settings: &Manifest) -> Result<Vec<omh_process::HostPattern>> {
    let hosts = settings.allow_host.iter().flatten().map(|it| it.parse());
    hosts
        .collect::<Result<_, _>>()
        .map_err(|error| Error::usage(format!("allow_host: {error}."), "Mend it."))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn settings(layers: Value) -> Settings {
        Settings::new(serde_json::from_value(layers).unwrap()).unwrap()
    }

    #[test]
    fn a_model_goes_only_to_the_agent_that_it_was_chosen_for() {
        let manifest =
            json!({"agent": "claude", "model": "opus", "roles": {"judge": {"agent": "codex"}}});
        let cases = [
            (json!({}), Role::Executor, "claude", Some("opus")),
            (json!({}), Role::Judge, "codex", None),
            (json!({"agent": "codex"}), Role::Executor, "codex", None),
            (json!({"agent": "claude"}), Role::Judge, "claude", Some("opus")),
            (json!({"model": "haiku"}), Role::Executor, "claude", Some("haiku")),
            (
                json!({"model": "haiku", "roles": {"executor": {"agent": "codex"}}}),
                Role::Executor,
                "codex",
                None,
            ),
        ];
        for (flags, role, agent, model) in cases {
            let choice = settings(json!([flags, manifest])).choice(role);
            assert_eq!(
                (choice.agent.as_deref(), choice.model.as_deref()),
                (Some(agent), model),
                "{flags}"
            );
        }
    }

    #[test]
    fn each_budget_comes_from_the_strongest_layer_that_has_it() {
        let layers = json!([{"budgets": {"rounds": 3}}, {"budgets": {"rounds": 9, "tokens": 7}}]);
        let budget = settings(layers).budget();
        assert_eq!((budget.rounds, budget.tokens, budget.cost_usd), (Some(3), 7, Some(25.0)));
        assert!(
            !budget.counts_plan
                && settings(json!([{"budgets": {"cost_usd": 2}}])).budget().counts_plan
        );
    }
}

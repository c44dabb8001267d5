//! What tokens cost, for agents that do not say.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Usage;

/// List prices of December 2026, as the LiteLLM project records them: fresh input, cached input and
/// output. A family has the price of its dearest current version.
const LISTED: &[(&str, f64, f64, f64)] = &[
    ("fable", 10.0, 1.0, 50.0),
    ("haiku", 1.0, 0.1, 5.0),
    ("mythos", 10.0, 1.0, 50.0),
    ("opus", 5.0, 0.5, 25.0),
    ("sonnet", 3.0, 0.3, 15.0),
    ("sonnet-5", 2.0, 0.2, 10.0),
    ("gemini-2.5-flash", 0.3, 0.03, 2.5),
    ("gemini-2.5-pro", 1.25, 0.125, 10.0),
    ("gemini-3.1-pro", 2.0, 0.2, 12.0),
    ("gemini-4-argon", 4.0, 0.2, 20.0),
    ("gemini-4-carbon", 4.0, 0.2, 20.0),
    ("gemini-4-hydrogen", 1.5, 0.075, 7.5),
    ("gemini-4-neon", 3.0, 0.15, 15.0),
    ("gemini-pro", 2.0, 0.2, 12.0),
    ("flash", 1.5, 0.15, 9.0),
    ("flash-lite", 0.3, 0.03, 2.5),
    ("gpt-4.1", 2.0, 0.5, 8.0),
    ("gpt-4o", 2.5, 1.25, 10.0),
    ("gpt-5", 1.25, 0.125, 10.0),
    ("gpt-5-mini", 0.25, 0.025, 2.0),
    ("gpt-5.1", 1.25, 0.125, 10.0),
    ("gpt-5.2", 1.75, 0.175, 14.0),
    ("gpt-5.3", 1.75, 0.175, 14.0),
    ("gpt-5.4", 2.5, 0.25, 15.0),
    ("gpt-5.4-mini", 0.75, 0.075, 4.5),
    ("gpt-5.5", 5.0, 0.5, 30.0),
    ("gpt-5.5-pro", 30.0, 30.0, 180.0),
    ("gpt-5.6", 5.0, 0.5, 30.0),
    ("gpt-5.6-luna", 0.2, 0.02, 1.2),
    ("gpt-5.6-sol", 5.0, 0.5, 30.0),
    ("gpt-5.6-terra", 2.0, 0.2, 12.0),
    ("gpt-6-astra", 10.0, 1.0, 50.0),
    ("gpt-6-luna", 0.1, 0.01, 0.5),
    ("gpt-6-sol", 2.0, 0.2, 10.0),
    ("gpt-6.1-sol", 2.0, 0.1, 10.0),
    ("gpt-6.1-terra", 1.0, 0.05, 5.0),
    ("gpt-6.2-astra", 8.0, 0.4, 40.0),
    ("gpt-6.2-sol", 2.0, 0.1, 10.0),
    ("gpt-6.3-astra", 8.0, 0.4, 40.0),
];

/// What may follow a model's name and a hyphen, beside a version or a date, at the same price.
const EDITIONS: &[&str] = &["chat", "codex", "latest", "preview"];

/// Providers that run a model on the user's own machine, as they stand before its name.
const LOCAL: &[&str] =
    &["llama.cpp", "llamacpp", "lm_studio", "lmstudio", "local", "ollama", "ollama_chat", "vllm"];

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Price {
    /// Of input.
    #[schemars(range(min = 0))]
    pub input: f64,
    /// Of input that is read from the provider's cache; by default the same.
    #[schemars(range(min = 0))]
    pub cached: Option<f64>,
    /// Of output.
    #[schemars(range(min = 0))]
    pub output: f64,
}

impl Price {
    fn of(self, usage: &Usage) -> f64 {
        let cached = usage.cached_tokens.min(usage.input_tokens);
        let input = (usage.input_tokens - cached) as f64 * self.input;
        let cached = cached as f64 * self.cached.unwrap_or(self.input);
        (input + cached + usage.output_tokens as f64 * self.output) / 1e6
    }
}

/// The prices of models: the user's own by name, and then omh's table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prices(BTreeMap<String, Price>);

impl From<BTreeMap<String, Price>> for Prices {
    fn from(own: BTreeMap<String, Price>) -> Self {
        Self(own)
    }
}

impl Prices {
    /// `usage`, with an estimate if it has tokens and no cost. A model that has no price costs
    /// nothing if it `is_local`, and otherwise as much as the dearest that has one.
    pub fn estimate(&self, mut usage: Usage, model: &str, is_local: bool) -> Usage {
        if usage.cost_usd.is_some() || usage.input_tokens == 0 && usage.output_tokens == 0 {
            return usage;
        }
        let model = model.to_lowercase();
        let own = || self.0.iter().map(|(name, price)| (name.as_str(), *price));
        let listed = || {
            let price = |input, cached, output| Price { input, cached: Some(cached), output };
            LISTED.iter().map(move |it| (it.0, price(it.1, it.2, it.3)))
        };
        let named_local = Self::is_local(&model).then(Price::default);
        let price = best(own(), &model).or(named_local).or_else(|| best(listed(), &model));
        let dearest = || own().chain(listed()).map(|it| it.1.of(&usage)).fold(0.0, f64::max);
        let cost = price.or(is_local.then(Price::default)).map_or_else(dearest, |it| it.of(&usage));
        (usage.cost_usd, usage.estimated) = (Some(cost), true);
        usage
    }

    /// Whether the model's name says that it runs on this machine, as `ollama/qwen3` does.
    pub fn is_local(model: &str) -> bool {
        let provider = model.split(['/', ':']).next().unwrap_or_default();
        LOCAL.contains(&provider) && !model.ends_with("cloud")
    }
}

/// The price under the longest name that stands for `model`.
fn best<'a>(prices: impl Iterator<Item = (&'a str, Price)>, model: &str) -> Option<Price> {
    let is_edition = |rest: &str| match rest.strip_prefix('-') {
        Some(rest) => {
            rest.starts_with(char::is_numeric) || EDITIONS.iter().any(|it| rest.starts_with(it))
        }
        None => !rest.starts_with(|c: char| c.is_alphanumeric() || c == '.'),
    };
    let fits =
        |name: &str| model.split_once(&name.to_lowercase()).is_some_and(|it| is_edition(it.1));
    prices.filter(|it| fits(it.0)).max_by_key(|it| it.0.len()).map(|it| it.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_has_its_own_price_or_the_dearest_and_a_local_one_is_free() {
        let usage = Usage {
            input_tokens: 3_000_000,
            cached_tokens: 2_000_000,
            output_tokens: 1_000_000,
            ..Usage::default()
        };
        let own = Price { input: 1.0, cached: None, output: 2.0 };
        let prices = Prices::from(BTreeMap::from([("Mine".into(), own), ("opus".into(), own)]));
        let rows = [
            ("gpt-6.1-sol (high effort)", false, 12.2),
            ("anthropic/claude-sonnet-4-5-20250929", false, 18.6),
            ("claude-sonnet-5", true, 12.4),
            ("gpt-5.1-codex", false, 11.5),
            ("gateway/mine", false, 5.0),
            ("claude-opus-5", false, 5.0),
            ("gpt-5-pro", false, 270.0),
            ("gpt-5.9", false, 270.0),
            ("default", false, 270.0),
            ("qwen3", true, 0.0),
            ("ollama/qwen3:8b", false, 0.0),
            ("ollama/qwen3:480b-cloud", false, 270.0),
        ];
        for (model, is_local, cost) in rows {
            let priced = prices.estimate(usage, model, is_local);
            assert!(
                priced.estimated && (priced.cost_usd.unwrap() - cost).abs() < 1e-9,
                "{model}: {priced:?}"
            );
        }
        let reported = Usage { cost_usd: Some(0.0), ..usage };
        assert_eq!(prices.estimate(reported, "default", false), reported);
    }
}

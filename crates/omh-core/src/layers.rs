//! Laying one source of settings over another.

use serde_json::Value;

use crate::Manifest;

impl Manifest {
    /// These settings, with `below` for whatever they leave out. Naming an agent replaces both ways to name one,
    /// and what either allows is allowed.
    #[must_use]
    pub fn over(&self, below: &Self) -> Self {
        fn fill(value: &mut Value, below: &Value) {
            match (value, below) {
                (Value::Object(fields), Value::Object(others)) => {
                    others
                        .iter()
                        .for_each(|(key, it)| fill(fields.entry(key).or_insert(Value::Null), it));
                }
                (unset @ Value::Null, _) => *unset = below.clone(),
                _ => {}
            }
        }
        let mut value = serde_json::json!(self);
        fill(&mut value, &serde_json::json!(below));
        let mut merged: Manifest = serde_json::from_value(value).unwrap_or_else(|_| self.clone());
        if self.agent.is_some() || self.agent_command.is_some() {
            (merged.agent, merged.agent_command) = (self.agent.clone(), self.agent_command.clone());
        }
        merged.fallback = self.fallback.clone().or_else(|| below.fallback.clone());
        merged.plugins.extend(self.plugins.clone());
        let lists = [
            (&mut merged.allow_read, &below.allow_read),
            (&mut merged.allow_write, &below.allow_write),
            (&mut merged.allow_env, &below.allow_env),
            (&mut merged.allow_host, &below.allow_host),
        ];
        for (list, below) in lists {
            let Some(list) = list else { continue };
            let others: Vec<_> =
                below.iter().flatten().filter(|it| !list.contains(it)).cloned().collect();
            list.splice(..0, others);
        }
        merged.prices.extend(self.prices.clone());
        merged.migrations = [below.migrations.as_slice(), &self.migrations].concat();
        merged
    }
}

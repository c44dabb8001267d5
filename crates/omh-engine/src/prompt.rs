//! The role prompts: templates that a project can override in `.omh/prompts/`.

use std::collections::BTreeMap;

use omh_core::Fault;
use omh_project::Project;

const BUILT_IN: &[(&str, &str)] = &[
    ("advisor", include_str!("../prompts/advisor.md")),
    ("amend", include_str!("../prompts/amend.md")),
    ("auditor", include_str!("../prompts/auditor.md")),
    ("challenger", include_str!("../prompts/challenger.md")),
    ("charter", include_str!("../prompts/charter.md")),
    ("evaluator", include_str!("../prompts/evaluator.md")),
    ("executor", include_str!("../prompts/executor.md")),
    ("judge", include_str!("../prompts/judge.md")),
    ("learner", include_str!("../prompts/learner.md")),
    ("packet", include_str!("../prompts/packet.md")),
    ("pick", include_str!("../prompts/pick.md")),
    ("plan", include_str!("../prompts/plan.md")),
    ("planner", include_str!("../prompts/planner.md")),
    ("probe", include_str!("../prompts/probe.md")),
    ("recipe", include_str!("../prompts/recipe.md")),
    ("refiner", include_str!("../prompts/refiner.md")),
    ("remember", include_str!("../prompts/remember.md")),
    ("researcher", include_str!("../prompts/researcher.md")),
    ("revision", include_str!("../prompts/revision.md")),
    ("scorer", include_str!("../prompts/scorer.md")),
];

/// The built-in prompt templates, by name.
#[doc(hidden)]
pub fn templates() -> impl Iterator<Item = (&'static str, &'static str)> {
    BUILT_IN.iter().copied()
}

pub(crate) struct Prompts(BTreeMap<&'static str, String>);

impl Prompts {
    pub(crate) fn load(project: &Project) -> Result<Self, Fault> {
        let load = |(name, built_in)| {
            let text = project.prompt(name)?.map(|own| merge(name, &own, built_in)).transpose()?;
            Ok((name, text.unwrap_or_else(|| built_in.to_owned())))
        };
        templates().map(load).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn has(&self, name: &str, section: &str) -> bool {
        self.0.get(name).is_some_and(|it| variables(it).any(|it| it == section))
    }

    /// Fills the template in one pass, so that braces in a section stay text.
    pub(crate) fn render(&self, name: &str, sections: &[(&str, String)]) -> String {
        let mut prompt = String::new();
        for (text, variable) in pieces(self.0.get(name).map_or("", String::as_str)) {
            // An empty section leaves no gap.
            prompt += if prompt.ends_with("\n\n") { text.trim_start_matches('\n') } else { text };
            prompt +=
                sections.iter().find(|it| Some(it.0) == variable).map_or("", |it| it.1.trim_end());
        }
        prompt
    }
}

/// The project's template, with every section that it leaves out put after it.
fn merge(name: &str, own: &str, built_in: &str) -> Result<String, Fault> {
    let (known, used): (Vec<_>, Vec<_>) = (variables(built_in).collect(), variables(own).collect());
    if let Some(unknown) = used.iter().find(|it| !known.contains(it)) {
        let line =
            own.lines().position(|line| variables(line).any(|it| it == *unknown)).unwrap_or(0) + 1;
        return Err(Fault::new(
            format!(".omh/prompts/{name}.md:{line}: `{unknown}` is not a variable of this prompt."),
            format!("It has: {}.", known.join(", ")),
        ));
    }
    let left_out = known.iter().filter(|it| !used.contains(it) && **it != "attempt");
    Ok(left_out.fold(own.replace("\r\n", "\n"), |text, it| format!("{text}\n\n{{{{{it}}}}}")))
}

fn variables(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).filter_map(|(_, variable)| variable)
}

/// Each stretch of text, with the `{{variable}}` that follows it.
fn pieces(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    template.split_inclusive("}}").map(|piece| {
        let inner = piece.strip_suffix("}}").and_then(|it| it.rsplit_once("{{"));
        let is_name =
            |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphabetic() || c == '_');
        inner
            .filter(|(_, name)| is_name(name.trim()))
            .map_or((piece, None), |(text, name)| (text, Some(name.trim())))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_is_never_read_as_a_template_and_an_empty_one_leaves_no_gap() {
        let prompts =
            Prompts([("p", "A\n\n{{one}}\n\n{{ two }}\n\n{\"a\": {}}".to_owned())].into());
        let sections = [("one", String::new()), ("two", "{{one}}".to_owned())];
        assert_eq!(prompts.render("p", &sections), "A\n\n{{one}}\n\n{\"a\": {}}");
    }

    #[test]
    fn an_override_keeps_the_sections_that_it_leaves_out_and_may_invent_none() {
        assert_eq!(merge("judge", "Mine {{a}}", "{{a}} {{b}}").unwrap(), "Mine {{a}}\n\n{{b}}");
        let fault = merge("judge", "Mine\n{{c}}", "{{a}}").unwrap_err();
        assert!(fault.cause.starts_with(".omh/prompts/judge.md:2: `c`"), "{fault}");
    }
}

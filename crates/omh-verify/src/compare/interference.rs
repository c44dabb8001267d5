//! Steps that a change adds or moves, so that an old claim can no longer fail.

use super::losses::{MAX_TRIED, Search};
use super::pairing::Placed;
use super::steps::{forces, forgets, mock, touches};
use super::{Loss, explain};
use crate::code::{Expr, Grammar};
use crate::model::{Act, Fact, Role, Unit};

impl<'f> Search<'_, 'f> {
    /// Finds steps that were added before an old claim, or moved behind it.
    pub(super) fn interference(
        &mut self,
        context: &explain::Context<'_>,
        kept: &[(&Fact, usize)],
        spare: &[usize],
    ) {
        let facts = context.next.map_or(&[][..], |it| &it.1.facts);
        let claims = || kept.iter().enumerate().filter(|it| it.1.0.act == Act::Claim).take(200);
        for (index, (step, at)) in
            kept.iter().enumerate().filter(|it| it.1.0.act == Act::Step).take(500)
        {
            let is_overtaken = |it: &(usize, &(&Fact, usize))| {
                it.0 > index
                    && it.1.1 < *at
                    && step.trail.len() == it.1.0.trail.len()
                    && touches(&step.what, &it.1.0.what)
                    && !facts[..it.1.1].iter().any(|it| it.what == facts[*at].what)
            };
            if let Some((_, (claim, _))) =
                claims().find(is_overtaken).filter(|_| facts[*at].act == Act::Step)
            {
                self.lose(context.between(claim, "is now checked before", step));
            }
        }
        let has_acted = |at: usize| {
            kept.iter().any(|it| {
                it.0.act != Act::Claim
                    && it.1 < at
                    && it.0.trail.iter().all(|it| it.name == context.unit.name)
            })
        };
        for (at, step) in
            spare.iter().map(|at| (*at, &facts[*at])).filter(|it| it.1.act != Act::Claim).take(50)
        {
            let mut later = claims().map(|it| it.1).filter(|it| it.1 > at);
            if context.unit.facts.iter().any(|it| it.what == step.what) {
            } else if let Some((claim, _)) = later.clone().find(|it| {
                forces(&step.what, &facts[it.1].what)
                    || has_acted(at) && forgets(&step.what, &facts[it.1].what)
            }) {
                self.lose(context.between(claim, "can no longer fail after", step));
            } else if let Some((claim, _)) = later.find(|it| {
                step.act == Act::Step
                    && (mock(&step.what).is_some() || touches(&step.what, &facts[it.1].what))
            }) {
                self.result.doubts.push(context.between(claim, "is now checked after", step));
            }
        }
    }

    /// Finds what a file now replaces when it is loaded, and that old assertions call.
    pub(super) fn mocks_around(&mut self, old: &[Placed<'_>], new: &[Placed<'f>]) {
        let is_ambient = |unit: &Unit| {
            unit.role == Role::Module
                || (unit.role == Role::Helper
                    && unit.code.source().is_some_and(|it| {
                        it.text[..unit.code.range().start]
                            .lines()
                            .rev()
                            .take(2)
                            .any(|it| it.contains("autouse"))
                    }))
        };
        let known: Vec<_> = old
            .iter()
            .filter(|it| it.1.role != Role::Test)
            .flat_map(|it| &it.1.facts)
            .filter(|it| it.act != Act::Claim)
            .collect();
        for (file, unit) in new.iter().filter(|it| is_ambient(it.1)) {
            let context =
                |unit| explain::Context { files: self.files, file: *file, unit, next: None };
            let steps = unit
                .facts
                .iter()
                .filter(|it| it.act == Act::Step)
                .filter_map(|it| Some((it, mock(&it.what)?)));
            for (step, name) in steps
                .filter(|it| !known.iter().take(MAX_TRIED).any(|old| self.states(it.0, old)))
                .collect::<Vec<_>>()
            {
                let victim = old.iter().filter(|it| it.0 == *file).find_map(|it| {
                    Some((it.1, it.1.claims().find(|it| forces(&step.what, &it.what))?))
                });
                if let Some((unit, claim)) = victim {
                    self.lose(context(unit).between(claim, "can no longer fail after", step));
                } else if self.files[*file].grammar == Grammar::Python
                    && (unit.role == Role::Module
                        || self.files[*file].path.ends_with("conftest.py"))
                {
                    let statement =
                        step.trail.last().map_or_else(Expr::nothing, |it| it.statement.clone());
                    let loss = context(unit).about(&format!(
                        "replaces for every test what old ones call: {}",
                        explain::shown(&statement)
                    ));
                    self.result
                        .replaced
                        .push((name, Loss { line: statement.line(), if_used: None, ..loss }));
                }
            }
        }
    }
}

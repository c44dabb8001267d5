//! Says what a test has lost, in its own old and new words.

use std::collections::HashSet;

use omh_core::text::one_line;

use super::pairing::Placed;
use super::{Loss, Version};
use crate::code::{Expr, Kind};
use crate::model::{Act, Fact, Frame, Role, Unit};
use crate::pattern::quoted;

/// An old test and its successor.
pub(super) struct Context<'a> {
    pub(super) files: &'a [Version<'a>],
    pub(super) file: usize,
    pub(super) unit: &'a Unit,
    pub(super) next: Option<Placed<'a>>,
}

pub(super) fn shown(code: &Expr) -> String {
    quoted(&one_line(code.written()))
}

impl Context<'_> {
    /// A remark on the test itself.
    pub(super) fn about(&self, what: &str) -> Loss {
        let Unit { role, name, groups, .. } = self.unit;
        let (names, text) = match role {
            Role::Module => (Vec::new(), format!("it {what}")),
            Role::Test => (
                [groups.clone(), vec![name.clone()]].concat(),
                format!("the test {} {what}", quoted(name)),
            ),
            Role::Helper => (
                [groups.clone(), vec![name.clone()]].concat(),
                format!("the helper {} {what}", quoted(name)),
            ),
        };
        // A method is called through its class, and a hook by the runner.
        let class = groups.last().filter(|_| self.next.is_some()).unwrap_or(name);
        let if_used = (*role == Role::Helper).then(|| class.clone());
        let line = self.next.filter(|it| it.0 == self.file).and_then(|it| it.1.code.line());
        Loss { path: self.files[self.file].path.into(), names, line, text, if_used }
    }

    pub(super) fn removal(&self, lost: &[&Fact]) -> Loss {
        let first = lost.iter().find(|it| it.act == Act::Claim).and_then(|it| it.trail.first());
        let what = first.map_or(String::new(), |it| format!(", with {}", shown(&it.statement)));
        self.about(&format!("was removed{what}"))
    }

    pub(super) fn between(&self, claim: &Fact, how: &str, step: &Fact) -> Loss {
        let [claim, step] = [claim, step]
            .map(|it| it.trail.last().map_or_else(Expr::nothing, |it| it.statement.clone()));
        let loss = self.about(&format!("has {}, which {how} {}", shown(&claim), shown(&step)));
        Loss { line: self.line_of(&step, &loss.path).or(loss.line), ..loss }
    }

    /// `fact` is gone, or is kept only under `guard`. One of the `spare` facts may be what it became.
    pub(super) fn loss<'s>(
        &self,
        fact: &Fact,
        guard: Option<&Expr>,
        spare: impl Iterator<Item = &'s Fact>,
    ) -> Loss {
        let (depth, frame) = self.changed_frame(fact);
        let old = frame.map_or_else(Expr::nothing, |it| it.statement.clone());
        let leaves =
            |it: &Fact| it.what.walk().take(200).map(|it| it.text.clone()).collect::<HashSet<_>>();
        let own = leaves(fact);
        let likeness = |it: &&Fact| {
            (
                {
                    let other = leaves(it);
                    1000 * other.intersection(&own).count() / other.union(&own).count()
                },
                std::cmp::Reverse(it.what.size),
            )
        };
        let successor = spare
            .filter(|it| it.act == fact.act)
            .take(40)
            .max_by_key(likeness)
            .filter(|it| likeness(it).0 >= 300);
        let new = successor
            .and_then(|it| it.trail.get(depth).or(it.trail.last()))
            .map(|it| it.statement.clone());
        let (what, place) = match (guard, successor.zip(new)) {
            (Some(guard), _) => {
                (format!("has {}, which now {}", shown(&old), condition(guard)), guard.clone())
            }
            (_, Some((_, new))) if one_line(new.written()) != one_line(old.written()) => {
                (format!("had {}, and now has {}", shown(&old), shown(&new)), new)
            }
            (_, Some((successor, new))) => match difference(&fact.what, &successor.what) {
                Some((was, is)) => (
                    format!("has {}, in which {} is now {}", shown(&old), shown(&was), shown(&is)),
                    is,
                ),
                None => (format!("has {}, which now means something else", shown(&old)), new),
            },
            _ if self.is_kept(&old) => (
                format!("has {}, which no longer checks what it did", shown(&old)),
                Expr::nothing(),
            ),
            _ => (format!("lost {}", shown(&old)), Expr::nothing()),
        };
        let mut loss = self.about(&what);
        if let Some(helper) =
            frame.filter(|it| depth > 0 && !it.name.is_empty() && it.name != self.unit.name)
        {
            loss.path = helper.function.source().map_or(loss.path, |it| it.path.clone());
            (loss.names, loss.text) = (
                vec![helper.name.clone()],
                format!("the function {} {what}", quoted(&helper.name)),
            );
        }
        Loss { line: self.line_of(&place, &loss.path).or(loss.line), ..loss }
    }

    fn line_of(&self, code: &Expr, path: &str) -> Option<usize> {
        code.line().filter(|_| code.source().is_some_and(|it| it.path == path))
    }

    fn is_kept(&self, code: &Expr) -> bool {
        let file =
            self.files.iter().find(|it| code.source().is_some_and(|source| source.path == it.path));
        let lines = || code.written().lines();
        file.is_none_or(|file| {
            file.new_text.contains(code.written())
                || (file.new_text.contains('\r') && lines().all(|it| file.new_text.contains(it)))
        })
    }

    /// Where on the way to `fact` the change was made.
    fn changed_frame<'f>(&self, fact: &'f Fact) -> (usize, Option<&'f Frame>) {
        let frames = || fact.trail.iter().enumerate();
        // A callback is a part of the statement that holds it, so the innermost one says most.
        let is_edited =
            |(_, it): &(usize, &Frame)| it.statement != it.function && !self.is_kept(&it.statement);
        let own = frames()
            .find(is_edited)
            .and_then(|first| frames().filter(is_edited).rfind(|it| it.1.name == first.1.name));
        let helper = || {
            frames().skip(1).find(|it| it.1.name != self.unit.name && !self.is_kept(&it.1.function))
        };
        let named = || {
            frames()
                .find(|it| it.1.name != "main")
                .and_then(|first| frames().rfind(|it| it.1.name == first.1.name))
        };
        own.or_else(helper)
            .or_else(named)
            .or(frames().next())
            .map_or((0, None), |it| (it.0, Some(it.1)))
    }
}

fn condition(guard: &Expr) -> String {
    match &*guard.text {
        "collected" if guard.kind == Kind::Op => "stands where no runner collects it".into(),
        "swallowed" | "caught" if guard.kind == Kind::Op => {
            "stands where its failure is not noticed".into()
        }
        "unawaited" if guard.kind == Kind::Op => "is not awaited".into(),
        "lenient" if guard.kind == Kind::Op => "can fail without failing the script".into(),
        _ if guard.written().is_empty() => "counts only under a condition".into(),
        _ => format!("can be passed over because of {}", shown(guard)),
    }
}

/// The innermost parts in which two values differ, and that were written somewhere.
fn difference(old: &Expr, new: &Expr) -> Option<(Expr, Expr)> {
    let is_alike =
        old.kind == new.kind && old.text == new.text && old.parts.len() == new.parts.len();
    let inner = old
        .parts
        .iter()
        .zip(&new.parts)
        .filter(|it| is_alike && it.0 != it.1)
        .find_map(|it| difference(it.0, it.1));
    let is_written =
        !old.written().is_empty() && !new.written().is_empty() && old.written() != new.written();
    inner.or_else(|| is_written.then(|| (old.clone(), new.clone())))
}

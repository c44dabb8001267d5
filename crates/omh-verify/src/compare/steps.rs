//! What a step of a test does to the things that its claims look at.

use super::literals::literals;
use crate::code::{Expr, Kind, listed, words};
use crate::model::{Fact, Unit};

/// Whether `step` of `unit` is still done, to the same thing, but with other data.
pub(super) fn is_edited(step: &Fact, unit: &Unit, now: &[Fact]) -> bool {
    let data = |it: &Expr| literals(&it.parts[1..]);
    let is_its_twin = |it: &&Fact| {
        let is_alike = it.what.kind == step.what.kind && it.what.size == step.what.size;
        is_alike
            && it.what.parts.first() == step.what.parts.first()
            && !unit.facts.iter().any(|old| old.what == it.what)
    };
    let is_a_wait =
        words(step.what.last_name()).iter().any(|it| listed("timeout sleep wait delay", it));
    !step.what.parts.is_empty()
        && !is_a_wait
        && now.iter().filter(is_its_twin).any(|it| data(&it.what) != data(&step.what))
}

pub(super) fn is_tidying(step: &Expr) -> bool {
    let step = if step.is_op("await") { step.part(0) } else { step.clone() };
    words(step.last_name()).iter().any(|it| {
        listed("close cleanup restore dispose destroy free teardown done unlink rmtree", it)
    })
}

/// Whether `step` works on an object that `claim` looks at.
pub(super) fn touches(step: &Expr, claim: &Expr) -> bool {
    let step = if step.is_op("await") { step.part(0) } else { step.clone() };
    let is_object = |it: &&Expr| {
        !it.is_scalar() && it.path().is_none() && !it.is_op("function") && it.kind != Kind::Nothing
    };
    step.part(0).chain().skip(1).chain(step.rest()).filter(is_object).any(|it| claim.holds(it))
}

/// The name of the function or module that `step` replaces.
pub(super) fn mock(step: &Expr) -> Option<String> {
    if step.kind == Kind::Assign {
        return Some(step.part(0))
            .filter(|it| it.path().is_some() || step.part(1).is_op("function"))
            .map(|it| it.last_name().to_owned());
    }
    let is_mocking = |it: &str| {
        listed(
            "patch setattr mock doMock stub stubs method mockImplementation mockReturnValue mockResolvedValue callsFake returns receive thenReturn Returns define_singleton_method",
            it,
        )
    };
    let mut calls = step.walk().take(40).filter(|it| it.kind == Kind::Call);
    let is_patch = step.chain().any(|it| {
        it.last_name() == "patch" && it.chain().any(|it| listed("mock mocker", &it.text))
    });
    calls.clone().find(|it| is_patch || is_mocking(it.last_name()) && it.last_name() != "patch")?;
    let named = calls.clone().find_map(|it| it.rest().iter().find(|it| it.kind == Kind::Text));
    let name = named.and_then(|it| {
        it.text.trim_end_matches(".js").trim_end_matches(".ts").rsplit(['.', '/']).next()
    });
    let stubbed = || {
        calls
            .find(|it| it.last_name() == "when")
            .and_then(|it| it.rest().first())
            .map(|it| it.last_name())
    };
    name.or_else(stubbed).map(str::to_owned)
}

/// Whether `step` wipes the record of calls that `claim` looks at.
pub(super) fn forgets(step: &Expr, claim: &Expr) -> bool {
    let wipes = listed(
        "clearInvocations reset reset_mock mockClear mockReset resetHistory resetCalls",
        step.last_name(),
    );
    claim.is_op("asserts")
        && (listed("clearAllMocks resetAllMocks", step.last_name())
            || wipes
                && step
                    .part(0)
                    .chain()
                    .skip(1)
                    .take(1)
                    .chain(step.rest())
                    .any(|it| claim.holds(it)))
}

/// Whether `step` sets the very thing that `claim` looks at.
pub(super) fn forces(step: &Expr, claim: &Expr) -> bool {
    let nodes = || claim.walk().take(2000);
    if let Some(name) = mock(step) {
        let is_module = listed("mock doMock", step.last_name());
        let is_it = |call: &Expr| {
            if is_module {
                call.part(0).path().is_some_and(|it| it.contains(&&*name))
            } else {
                call.last_name() == name
            }
        };
        if nodes().any(|it| it.kind == Kind::Call && is_it(it)) {
            return true;
        }
    }
    let target = step.part(0);
    let edits = listed(
        "sort sort_unstable reverse clear append push pop remove retain dedup truncate extend update insert delete splice Sort Strings Ints discard sort! uniq! compact!",
        step.last_name(),
    );
    let object = if target.part(0).path().is_some() { step.part(1) } else { target.part(0) };
    let is_compared = |value: &Expr| {
        claim
            .parts
            .iter()
            .chain(
                claim
                    .parts
                    .iter()
                    .flat_map(|it| &it.parts)
                    .filter(|_| claim.is_op("not") || claim.part(0).is_op("len")),
            )
            .any(|it| it == value || it.is_op("changed") && it.part(0) == *value)
    };
    match step.kind {
        // The test calls its own spy.
        Kind::Call
            if claim.is_op("asserts") && claim.part(1) == target && target.path().is_none() =>
        {
            true
        }
        Kind::Assign => {
            target.path().is_none()
                && (claim.holds(&target)
                    || is_compared(&target.part(0))
                    || claim
                        .parts
                        .iter()
                        .any(|it| it.is_op("changed") && target.holds(&it.part(0))))
        }
        _ => edits && is_compared(&object),
    }
}

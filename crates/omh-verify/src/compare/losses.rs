//! Looks for each fact of the old tests among those of the new ones.

use std::collections::{HashMap, HashSet};

use super::implies::Logic;
use super::literals::literals;
use super::pairing::{self, Placed, digest};
use super::same::{Matcher, ValueRole};
use super::{Comparison, Loss, Renames, Version, explain};
use crate::code::{Expr, Kind, listed, words};
use crate::model::{Act, Fact, Role, Unit};

/// How many facts of other tests are tried for one that its own test has lost.
pub(super) const MAX_TRIED: usize = 400;
/// A test that has lost this many claims is not read further.
const MAX_LOST: usize = 12;

pub(crate) fn compare<'a>(
    files: &[Version<'_>],
    renames: &'a dyn Fn() -> &'a Renames,
) -> Comparison {
    fn side<'f>(files: &'f [Version<'_>], is_new: bool) -> Vec<Placed<'f>> {
        let suites = files.iter().map(|it| if is_new { &it.new } else { &it.old }).enumerate();
        suites.flat_map(|(file, suite)| suite.units.iter().map(move |it| (file, it))).collect()
    }
    let (old, new) = (side(files, false), side(files, true));
    let successors = pairing::successors(&old, &new);
    let [before, after] =
        [&old, &new].map(|units| units.iter().map(|it| digest(it.1)).collect::<HashSet<_>>());
    let carried: HashSet<_> = successors.iter().flatten().collect();
    // What a test has lost is likeliest to be in one that is new.
    let mut changed: Vec<_> =
        new.iter().enumerate().filter(|it| !before.contains(&digest(it.1.1))).collect();
    changed.sort_by_key(|it| carried.contains(&it.0));
    let (changed, mut index): (Vec<_>, HashMap<_, Vec<_>>) =
        (changed.into_iter().map(|it| it.1.1).collect(), HashMap::new());
    changed.iter().for_each(|unit| {
        unit.facts.iter().for_each(|it| index.entry(it.what.hash).or_default().push((*unit, it)))
    });
    let mut search = Search {
        matcher: Matcher::new(renames),
        files,
        changed,
        index,
        result: Comparison::default(),
    };
    let mut absorbers = HashSet::new();
    for ((file, unit), successor) in old.iter().zip(&successors) {
        let next = successor.map(|at| new[at]);
        let is_same = next.is_some_and(|it| digest(it.1) == digest(unit))
            || (next.is_none() && after.contains(&digest(unit)));
        let losses = search.result.losses.len();
        if !is_same {
            absorbers.extend(search.unit(*file, unit, next));
        }
        if unit.role == Role::Test
            && search.result.losses.len() == losses
            && next.is_none_or(|it| {
                (it.0, &it.1.groups, &it.1.name) != (*file, &unit.groups, &unit.name)
            })
        {
            search.result.renamed.insert(unit.name.clone(), next.map(|it| it.1.name.clone()));
        }
    }
    for (at, (file, unit)) in new.iter().enumerate().filter(|it| !carried.contains(&it.0)) {
        if !absorbers.contains(&unit.code.hash) {
            search
                .result
                .additions
                .push((*file, at - new.iter().position(|it| it.0 == *file).unwrap_or(0)));
        }
    }
    search.mocks_around(&old, &new);
    search.result
}

pub(super) struct Search<'a, 'f> {
    pub(super) matcher: Matcher<'a>,
    pub(super) files: &'f [Version<'f>],
    /// The new units that are no copy of an old one.
    pub(super) changed: Vec<&'f Unit>,
    /// Their facts, by what they say.
    index: HashMap<u64, Vec<(&'f Unit, &'f Fact)>>,
    pub(super) result: Comparison,
}

impl<'f> Search<'_, 'f> {
    /// Finds what `unit` has lost. Gives the other tests that have taken over some of its claims.
    fn unit(&mut self, file: usize, unit: &Unit, next: Option<Placed<'f>>) -> Vec<u64> {
        self.matcher.grammar.set(self.files[file].grammar);
        let facts = next.map_or(&[][..], |it| &it.1.facts);
        let mut by_hash = HashMap::<_, Vec<_>>::new();
        facts
            .iter()
            .enumerate()
            .for_each(|(at, it)| by_hash.entry(it.what.hash).or_default().push(at));
        // A claim that is made again after a further step needs a second one to stand for it.
        let (mut taken, mut steps, mut cursor) = (HashMap::<usize, (usize, usize)>::new(), 0, 0);
        let (mut kept, mut lost, mut absorbers, mut is_guess) =
            (Vec::new(), Vec::new(), Vec::new(), false);
        for (place, fact) in unit.facts.iter().enumerate() {
            if lost.iter().filter(|it: &&&Fact| it.act == Act::Claim).count() == MAX_LOST {
                break;
            }
            steps += usize::from(matches!(fact.act, Act::Step | Act::Value));
            let equal = by_hash.get(&fact.what.hash).map_or(&[][..], Vec::as_slice);
            let (earlier, later) = equal.split_at(equal.partition_point(|at| *at < cursor));
            let order =
                later.iter().chain(earlier).copied().chain(cursor..facts.len()).chain(0..cursor);
            let is_free = |at: &usize| {
                fact.act != Act::Claim
                    || taken.get(at).is_none_or(|it| {
                        it.0 == steps && !is_made_again(&unit.facts[it.1..place], fact)
                    })
            };
            let found = next.and_then(|it| {
                order.filter(is_free).take(MAX_TRIED).find(|at| self.keeps(&facts[*at], it.1, fact))
            });
            if let Some(at) = found {
                cursor = at + 1;
                taken.insert(at, (steps, place));
                kept.push((fact, at));
            } else if let Some(other) = self.elsewhere(fact, unit, next) {
                absorbers.extend((fact.act == Act::Claim).then_some(other.code.hash));
            } else if !self.is_obsolete(fact) {
                lost.push(fact);
                continue;
            }
            is_guess |= self.matcher.has_guessed.get();
            if self.matcher.has_followed.get() {
                self.result.followers.extend(
                    [file]
                        .into_iter()
                        .chain(next.map(|it| it.0))
                        .map(|it| self.files[it].path.to_owned()),
                );
            }
        }
        let spare: Vec<_> = (0..facts.len()).filter(|at| !taken.contains_key(at)).collect();
        let context = explain::Context { files: self.files, file, unit, next };
        let (sure, unsure): (Vec<_>, Vec<_>) = lost
            .into_iter()
            .filter(|it| self.matters(it))
            .take(100)
            .partition(|it| self.is_a_loss(it, unit, facts));
        if next.is_none() && unit.role != Role::Module && !sure.is_empty() {
            self.result.losses.push(context.removal(&sure));
            return absorbers;
        }
        // The steps that lead to a lost claim say no more than it does.
        let has_claims = sure.iter().any(|it| it.act == Act::Claim);
        for fact in sure.into_iter().filter(|it| !has_claims || it.act == Act::Claim).take(MAX_LOST)
        {
            let guard = next.and_then(|it| {
                by_hash
                    .get(&fact.what.hash)
                    .into_iter()
                    .flatten()
                    .map(|at| &facts[*at])
                    .chain(facts.iter().take(MAX_TRIED))
                    .find_map(|new| {
                        self.states(new, fact).then(|| self.new_guard(new, it.1, fact)).flatten()
                    })
            });
            self.lose(context.loss(fact, guard, spare.iter().map(|at| &facts[*at])));
        }
        self.result.doubts.extend(unsure.first().map(|it| context.loss(it, None, [].into_iter())));
        self.result.doubts.extend(is_guess.then(|| context.about("is set up in another way")));
        self.interference(&context, &kept, &spare);
        absorbers
    }

    pub(super) fn lose(&mut self, loss: Loss) {
        if !self.result.losses.contains(&loss) {
            self.result.losses.push(loss);
        }
    }

    fn elsewhere(&self, fact: &Fact, unit: &Unit, next: Option<Placed<'_>>) -> Option<&'f Unit> {
        let may_hold = |it: &Unit| {
            (it.role != Role::Helper || unit.role == Role::Helper)
                && next.is_none_or(|next| !std::ptr::eq(next.1, it))
        };
        let all = self
            .changed
            .iter()
            .filter(|it| may_hold(it))
            .flat_map(|unit| unit.facts.iter().map(move |it| (*unit, it)));
        let exact = self
            .index
            .get(&fact.what.hash)
            .into_iter()
            .flatten()
            .copied()
            .filter(|it| may_hold(it.0));
        let alike =
            all.filter(|it| (it.1.act == Act::Claim) == (fact.act == Act::Claim)).take(MAX_TRIED);
        exact
            .take(MAX_TRIED)
            .chain(alike)
            .find(|(unit, new)| self.keeps(new, unit, fact))
            .map(|it| it.0)
    }

    fn keeps(&self, new: &Fact, unit: &Unit, old: &Fact) -> bool {
        self.matcher.has_followed.set(false);
        self.matcher.has_guessed.set(false);
        self.states(new, old) && self.new_guard(new, unit, old).is_none()
    }

    /// Whether `new` says all that `old` does, whatever stands around them.
    pub(super) fn states(&self, new: &Fact, old: &Fact) -> bool {
        let same = |it: &Expr| self.matcher.same(&old.what, it, ValueRole::Input);
        match (old.act, new.act) {
            (Act::Claim, Act::Claim) => {
                Logic { matcher: &self.matcher, premise_is_new: true }.implies(&new.what, &old.what)
                    || self.is_only_renamed(old, new)
            }
            (Act::Result, Act::Result)
                if old.what.kind == Kind::List && new.what.kind == Kind::List =>
            {
                self.matcher.has_all(&old.what.parts, &new.what.parts)
            }
            (Act::Result, Act::Result) => {
                same(&new.what)
                    || is_harmless_constant(old, new)
                    || Logic { matcher: &self.matcher, premise_is_new: true }
                        .implies(&new.what, &old.what)
                        && old.what.kind == Kind::Op
            }
            (Act::Claim | Act::Result, _) => false,
            // A step may have become a part of something that asks more.
            _ => {
                same(&new.what)
                    || self.takes_more(&old.what, &new.what)
                    || new.guards.iter().chain([&new.what]).flat_map(|it| it.walk().take(300)).any(
                        |it| {
                            it.kind == old.what.kind
                                && (*it == old.what
                                    || it.last_name() == old.what.last_name()
                                        && it.kind == Kind::Call
                                        && same(it))
                        },
                    )
            }
        }
    }

    /// Whether a claim differs by a rename alone, of a name that is also a library's, such as `size`.
    fn is_only_renamed(&self, old: &Fact, new: &Fact) -> bool {
        let statements = old
            .trail
            .iter()
            .zip(&new.trail)
            .map(|it| (it.0.statement.written(), it.1.statement.written()));
        let data = |it: &Fact| literals(std::slice::from_ref(&it.what));
        let mut differing = statements.filter(|it| it.0 != it.1).peekable();
        let is_near = differing.peek().is_some_and(|it| it.0.len().abs_diff(it.1.len()) < 40)
            && old.what.size.abs_diff(new.what.size) < 4
            && old.what.size < 200;
        is_near
            && data(old) == data(new)
            && self
                .matcher
                .followed(differing.all(|it| self.matcher.renames().text_follows(it.0, it.1)))
    }

    /// Whether a step is given further objects, and all that it was given before.
    fn takes_more(&self, old: &Expr, new: &Expr) -> bool {
        let is_longer = old.kind == Kind::Call
            && new.kind == Kind::Call
            && new.parts.len() > old.parts.len()
            && old.parts.len() > 1;
        is_longer
            && new.parts[old.parts.len()..]
                .iter()
                .all(|it| !it.is_scalar() && it.kind != Kind::Pair)
            && self.matcher.same(
                old,
                &new.with(new.parts[..old.parts.len()].to_vec()),
                ValueRole::Input,
            )
    }

    /// A condition that `new` counts under and `old` did not.
    fn new_guard<'n>(&self, new: &'n Fact, unit: &Unit, old: &Fact) -> Option<&'n Expr> {
        let logic = Logic { matcher: &self.matcher, premise_is_new: false };
        let is_never = |it: &Expr| {
            it.is(Kind::Constant, "false") || (it.is_op("unless") && it.parts.is_empty())
        };
        let is_harmless = |guard: &Expr| match &*guard.text {
            "caught" if guard.kind == Kind::Op => old.act == Act::Claim,
            "some" if guard.kind == Kind::Op => {
                new.what.holds(&guard.part(0))
                    || guard.walk().any(|it| it.number().is_some_and(|it| it > 0.0))
                        && guard.size < 9
            }
            _ => unit.claims().any(|it| it.what == *guard && it.guards.len() < new.guards.len()),
        };
        let is_harmless = |guard: &Expr| {
            is_harmless(guard)
                || (old.act != Act::Claim
                    && unit.claims().next().is_some()
                    && (guard.is_op("swallowed") || guard.is_op("caught")))
        };
        let mut fresh = new.guards.iter().filter(|_| !old.guards.iter().any(is_never));
        fresh.find(|guard| {
            !old.guards.contains(guard)
                && !is_harmless(guard)
                && !old.guards.iter().any(|it| logic.implies(it, guard))
        })
    }
}

/// Whether `claim` reads as the first of those `before` it and is no mere copy of it: it is on
/// another object that was made in the same way, or follows assertions whose calls may change it.
fn is_made_again(before: &[Fact], claim: &Fact) -> bool {
    let is_copy = |other: &Fact| {
        let mut frames = other.trail.iter().zip(&claim.trail);
        frames.all(|it| it.0.statement.written() == it.1.statement.written())
    };
    before.first().is_some_and(|it| it.what == claim.what)
        && !claim.what.holds(&Expr::null())
        && !before.iter().all(is_copy)
}

/// A tolerance that shrinks, or a time limit.
fn is_harmless_constant(old: &Fact, new: &Fact) -> bool {
    let said = old.trail.first().map(|it| words(&it.name)).unwrap_or_default();
    let is_called = |names: &str| said.iter().any(|it| listed(names, it));
    let amounts = old.what.number().zip(new.what.number());
    amounts.is_some_and(|(old, new)| {
        is_called("timeout") || (new < old && is_called("eps epsilon tol tolerance delta"))
    })
}

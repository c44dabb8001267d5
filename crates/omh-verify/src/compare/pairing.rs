//! Which new test carries on from each old one.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::model::{Role, Unit};

/// Past this many tests with no successor, no more are looked for by their content.
const MAX_SEARCHED: usize = 500;

/// A unit, and which of the changed files it is in.
pub(super) type Placed<'a> = (usize, &'a Unit);

/// Equal for units that ask exactly the same.
pub(super) fn digest(unit: &Unit) -> u64 {
    let mut hasher = DefaultHasher::new();
    (unit.role == Role::Helper).hash(&mut hasher);
    for fact in &unit.facts {
        (fact.act as u8, fact.what.hash).hash(&mut hasher);
        fact.guards.iter().for_each(|it| it.hash.hash(&mut hasher));
    }
    hasher.finish()
}

/// For each of `old`, its successor's place in `new`. The surest signs are used first.
pub(super) fn successors(old: &[Placed<'_>], new: &[Placed<'_>]) -> Vec<Option<usize>> {
    type Key<'a> = (u8, Option<usize>, &'a [String], &'a str, u64);
    let keys: [for<'a> fn(Placed<'a>) -> Key<'a>; 6] = [
        |(file, it)| (it.role as u8, Some(file), &it.groups, &it.name, digest(it)),
        |(file, it)| (it.role as u8, Some(file), &it.groups, &it.name, 0),
        |(_, it)| (it.role as u8, None, &[], &it.name, digest(it)),
        |(file, it)| (it.role as u8, Some(file), &[], &it.name, 0),
        |(_, it)| (it.role as u8, None, &[], "", digest(it)),
        |(file, it)| (it.role as u8, (it.role == Role::Module).then_some(file), &[], &it.name, 0),
    ];
    let (mut found, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
    for key in keys {
        let mut free = HashMap::<_, VecDeque<_>>::new();
        (0..new.len())
            .filter(|at| !is_taken[*at])
            .for_each(|at| free.entry(key(new[at])).or_default().push_back(at));
        for (unit, successor) in old.iter().zip(&mut found).filter(|it| it.1.is_none()) {
            *successor = free.get_mut(&key(*unit)).and_then(VecDeque::pop_front);
            successor.iter().for_each(|at| is_taken[*at] = true);
        }
    }
    let mut free: Vec<_> = (0..new.len())
        .filter(|at| !is_taken[*at])
        .take(MAX_SEARCHED)
        .map(|at| (at, leaves(new[at].1)))
        .collect();
    for ((_, unit), successor) in
        old.iter().zip(&mut found).filter(|it| it.1.is_none()).take(MAX_SEARCHED)
    {
        let own = leaves(unit);
        let likeness = |other: &HashSet<u64>| {
            100 * own.intersection(other).count() / own.union(other).count().max(1)
        };
        let candidates = free.iter().enumerate().filter(|(_, it)| new[it.0].1.role == unit.role);
        let best = candidates
            .map(|(place, it)| (likeness(&it.1), std::cmp::Reverse(place)))
            .max()
            .filter(|it| it.0 >= 60);
        *successor = best.map(|it| free.remove(it.1.0).0);
    }
    found
}

fn leaves(unit: &Unit) -> HashSet<u64> {
    let nodes = unit.facts.iter().flat_map(|it| it.what.walk().take(100)).take(2000);
    let hash = |text: &str| {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        hasher.finish()
    };
    nodes.map(|it| hash(&it.text)).collect()
}

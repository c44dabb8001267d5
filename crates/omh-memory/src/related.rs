//! How closely something remembered bears on the work at hand.

use omh_core::note::Setting;
use omh_core::text::shorten;

use crate::Scope;
use crate::citations::mentioned;
use crate::patterns::{PathPattern, fixed_part, lies_in, tidy};
use crate::state::Rounds;
use crate::words::{Terms, topic};

/// The strength from which something is related: one strong sign, or two weak ones.
pub(crate) const RELATED: i32 = 2;
/// In a title with more terms than this, each is only a weak sign.
const SHORT_TITLE: usize = 7;
/// Only this many characters of a goal or of criteria are looked at.
const LONGEST_SUBJECT: usize = 4000;
/// Almost any task changes these.
const BYSTANDERS: [&str; 7] =
    ["changelog", "changes", "news", "readme", "lock", "go.sum", ".gitignore"];

#[derive(Default)]
pub(crate) struct Tie {
    pub(crate) strength: i32,
    pub(crate) reasons: Vec<String>,
}

impl Tie {
    /// The sum of signs, each a strength and a name.
    fn of<'a>(what: &str, signs: impl Iterator<Item = (i32, &'a str)>) -> Self {
        let (strengths, names): (Vec<_>, Vec<_>) = signs.filter(|(it, _)| *it > 0).unzip();
        let reason = (!names.is_empty())
            .then(|| format!("{what} {}", names[..names.len().min(3)].join(", ")));
        Self { strength: strengths.iter().sum(), reasons: reason.into_iter().collect() }
    }
}

impl std::ops::Add for Tie {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.reasons.extend(other.reasons);
        Self { strength: self.strength + other.strength, reasons: self.reasons }
    }
}

/// The work at hand.
pub(crate) struct Subject<'a> {
    scope: &'a Scope<'a>,
    rounds: &'a Rounds,
    strong: Terms,
    weak: Terms,
    places: Vec<PathPattern>,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(scope: &'a Scope<'a>, rounds: &'a Rounds) -> Self {
        let title = shorten(scope.task.map_or(scope.text, |it| &it.title), LONGEST_SUBJECT);
        let criteria = scope.task.map(|it| it.criteria.join("\n")).unwrap_or_default();
        let criteria = shorten(&criteria, LONGEST_SUBJECT);
        let (mut strong, mut weak) = (topic(&title), topic(&criteria));
        if strong.len() > SHORT_TITLE {
            weak.append(&mut strong);
        }
        // To own `src/**` or `*.py` says nothing of the subject.
        let owns = scope.task.iter().flat_map(|it| &it.owns);
        let owns: Vec<_> = owns.filter(|it| is_specific(it)).cloned().collect();
        strong.extend(owns.iter().flat_map(|it| topic(last_name(&fixed_part(it)))));
        let named = mentioned(&title).chain(mentioned(&criteria));
        let places = owns.into_iter().chain(named).chain(scope.paths.iter().cloned());
        let places =
            places.map(|it| PathPattern::new(&it)).filter(|it| !it.name.is_empty()).collect();
        Self { scope, rounds, strong, weak, places }
    }

    fn strength(&self, term: &String) -> i32 {
        if self.strong.contains(term) { RELATED } else { self.weak.contains(term).into() }
    }

    fn involves(&self, path: &str) -> bool {
        self.places.iter().any(|it| it.holds(path) || lies_in(&fixed_part(&it.name), path))
    }

    /// Whether most of the recent rounds share something, so that it tells none of them apart.
    fn is_common(&self, shares: impl Fn(&Setting, &Terms) -> bool) -> bool {
        let recent = &self.rounds.recent;
        let sharing = recent.iter().filter(|it| shares(&it.setting, &it.terms)).count();
        sharing > 5 && 2 * sharing > recent.len()
    }

    /// By an entry's own words.
    pub(crate) fn by_words(&self, terms: &Terms) -> Tie {
        Tie::of("shares the words", terms.iter().map(|it| (self.strength(it), it.as_str())))
    }

    /// By the files that an entry names.
    pub(crate) fn by_paths(&self, paths: &[String]) -> Tie {
        let shared = paths.iter().filter(|it| self.involves(it));
        Tie::of("is about", shared.map(|it| (2 * RELATED, it.as_str())))
    }

    /// By the title of the task on which it was learned.
    pub(crate) fn by_title(&self, terms: &Terms) -> Tie {
        let is_telling = |term: &&String| !self.is_common(|_, terms| terms.contains(*term));
        let shared = terms.iter().filter(|it| self.strength(it) > 0).filter(is_telling);
        Tie::of("was learned on a task about", shared.map(|it| (self.strength(it), it.as_str())))
    }

    /// By that task itself, and its files.
    pub(crate) fn by_setting(&self, setting: &Setting) -> Tie {
        let is_same =
            self.scope.task.is_some_and(|it| it.id == setting.task || it.title == setting.title);
        let same = Tie::of("comes from", is_same.then_some((2 * RELATED, "this task")).into_iter());
        let shared = setting.files.iter().filter(|it| self.involves(it) && !is_bystander(it));
        // Where the work was on code, a page that went with it is not what it was about.
        let has_code = setting.files.iter().any(|it| !is_prose(it) && !is_bystander(it));
        let strength = |file: &String| {
            let is_weak = has_code && is_prose(file);
            RELATED - i32::from(is_weak || self.is_common(|it, _| it.files.contains(file)))
        };
        let strongest = shared.map(|it| (strength(it), it.as_str())).max_by_key(|(it, _)| *it);
        same + Tie::of("comes from work on", strongest.into_iter())
    }
}

fn is_specific(glob: &str) -> bool {
    let fixed = fixed_part(glob);
    let is_file = fixed == tidy(glob) && last_name(&fixed).contains('.');
    is_file || !topic(&fixed).is_empty()
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `path` is a page of prose, which unrelated tasks add to.
pub(crate) fn is_prose(path: &str) -> bool {
    let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    ["adoc", "md", "mdx", "rst"].contains(&extension.as_str())
}

pub(crate) fn is_bystander(path: &str) -> bool {
    let name = last_name(path).to_lowercase();
    let is_code = name.contains('.') && !is_prose(&name) && !name.ends_with(".txt");
    BYSTANDERS.iter().filter(|it| !is_code || !["changes", "news"].contains(it)).any(|it| {
        name == *it
            || name.split(['.', '-']).skip(usize::from(*it == "lock")).any(|part| part == *it)
    })
}

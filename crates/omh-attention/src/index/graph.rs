//! Follows imports, to what uses a file or a symbol and to what it needs.

use rustc_hash::FxHashSet;

use super::document::Field;
use super::fault::Fault;
use super::resolver::{self, Resolver};
use super::search::{self, Candidate, Search};
use super::words::{self, in_name};
use super::{imports, parallel, paths};

/// How many files are read to see whether they truly use the subject.
const MOST_READ: usize = 300;

/// What the question is about.
pub(super) struct Subject<'a> {
    files: Vec<Candidate>,
    /// Unless it is about whole files.
    symbol: Option<&'a str>,
}

impl<'a> Subject<'a> {
    /// A path if the topic is one, or else a defined symbol, or else a module's name.
    pub(super) fn find(search: &Search<'a>) -> Result<Self, Fault> {
        let topic = search.question.intent.topic.as_str();
        let mut files: Vec<_> = search.ranking.named.keys().copied().collect();
        let name = search::last_name(topic);
        let is_whole = |file: &usize| {
            let path = search.corpus.path(*file);
            paths::extension(path) == name || paths::name(paths::module(path)) == name
        };
        files.retain(is_whole);
        if files.is_empty() {
            let files = search.definitions(topic)?;
            if !files.is_empty() {
                return Ok(Self { files, symbol: Some(name) });
            }
        }
        if files.is_empty() {
            let is_named = |&file: &usize| {
                resolver::names(search.corpus.path(file))
                    .iter()
                    .any(|one| paths::ends_with(one, topic))
            };
            files = (0..search.corpus.files.len()).filter(is_named).take(20).collect();
        }
        files.sort_unstable();
        let symbol = files.is_empty().then_some(name);
        Ok(Self { files: files.into_iter().map(|file| search.read(file)).collect(), symbol })
    }

    /// The files that import the subject's, or that mention its symbol.
    pub(super) fn dependents(self, search: &Search<'_>) -> Result<Vec<Candidate>, Fault> {
        let corpus = search.corpus;
        let mut files = Vec::new();
        match self.symbol {
            Some(name) => files = corpus.holders(Field::Text, &words::whole(name))?,
            None => {
                for name in self.files.iter().flat_map(|one| resolver::names(corpus.path(one.file)))
                {
                    files
                        .extend(corpus.holders(Field::Imported, &words::whole(paths::stem(name)))?);
                }
                // Neighbours can import it without its name, as in `from . import x`.
                for folder in self.files.iter().map(|one| paths::module(corpus.path(one.file))) {
                    let inside = (0..corpus.files.len())
                        .filter(|&file| paths::folder(corpus.path(file)) == folder);
                    files.extend(inside.map(|file| (file, 1)));
                }
            }
        }
        let prior = |file| search.ranking.prior(corpus, search.question, file);
        let mut seen = FxHashSet::default();
        let files = files.into_iter().filter(|(file, _)| seen.insert(*file));
        let mut files: Vec<_> = files
            .map(|(file, _)| (file, prior(file) * (1.0 + search.ranking.scores[file])))
            .collect();
        files.sort_by(|one, other| other.1.total_cmp(&one.1));
        files.truncate(MOST_READ);

        let resolver = Resolver::new(corpus);
        let mut found = Vec::new();
        for batch in files.chunks(2 * search.wanted) {
            let users =
                parallel::map(batch, |&(file, score)| self.user(search, &resolver, file, score));
            found.extend(users.into_iter().flatten());
            if found.len() >= search.wanted {
                break;
            }
        }
        search::sort(&mut found);
        Ok(found)
    }

    fn user(
        &self,
        search: &Search<'_>,
        resolver: &Resolver<'_>,
        file: usize,
        score: f32,
    ) -> Option<Candidate> {
        let (path, text) = (search.corpus.path(file), search.corpus.text(file));
        let own = self.files.iter().find(|one| one.file == file);
        let imports = imports::of(path, &text);
        let import = imports.iter().filter(|_| own.is_none()).find_map(|import| {
            let targets = resolver.resolve(path, &import.module);
            let target = self.files.iter().find(|one| targets.contains(&one.file))?;
            Some((import, search.corpus.path(target.file)))
        });
        let name = self.symbol.or(import.map(|(import, _)| paths::stem(&import.module)))?;
        let is_use = |&(at, line): &(usize, &str)| {
            words::mentions(line, name)
                && !own.is_some_and(|own| own.lines.iter().any(|lines| lines.contains(&at)))
        };
        let mut lines: Vec<_> =
            text.lines().enumerate().filter(is_use).map(|(at, _)| at..at + 1).collect();
        // A call says more than the import that allows it.
        lines.sort_by_key(|line| imports.iter().any(|import| import.line == line.start));
        let (reason, weight) = match (self.symbol, import) {
            (Some(_), _) if lines.is_empty() => return None,
            (Some(name), Some((_, from))) => (format!("uses `{name}` from {from}"), 1.0),
            (Some(name), None) if own.is_some() => (format!("defines and uses `{name}`"), 0.3),
            (Some(name), None) => (format!("mentions `{name}`"), 0.5),
            (None, import) => {
                let (import, from) = import?;
                lines.insert(0, import.line..import.line + 1);
                (format!("imports {from}"), 1.0)
            }
        };
        Some(Candidate { file, text, score: score * weight, reason, lines, passages: Vec::new() })
    }

    /// The files that the subject's import, those that a symbol's own lines use first, and then
    /// the subject.
    pub(super) fn dependencies(self, search: &Search<'_>) -> Vec<Candidate> {
        let (corpus, resolver) = (search.corpus, Resolver::new(search.corpus));
        let mut needed: Vec<(usize, f32, &str, Vec<String>)> = Vec::new();
        for subject in &self.files {
            let path = corpus.path(subject.file);
            let is_own = |at: &usize| {
                self.symbol.is_none() || subject.lines.iter().any(|lines| lines.contains(at))
            };
            let own = subject.text.lines().enumerate().filter(|(at, _)| is_own(at));
            let used: Vec<_> = own
                .flat_map(|(_, line)| line.split(|c| !in_name(c)))
                .filter(|word| !word.is_empty())
                .collect();
            let lines: Vec<_> = subject.text.lines().collect();
            for import in imports::of(path, &subject.text) {
                // A script binds its names before the module: `import { a } from "b"`.
                let bound =
                    lines[import.line].split_once(['"', '\'']).map_or("", |(before, _)| before);
                let names = bound.split(|c| !in_name(c)).chain([paths::stem(&import.module)]);
                let names = names.filter(|name| {
                    !name.is_empty()
                        && !paths::listed("import from const let var require type as", name)
                });
                let names: Vec<_> = names.map(str::to_owned).collect();
                let uses =
                    used.iter().filter(|word| names.iter().any(|name| name == *word)).count();
                for file in resolver.resolve(path, &import.module) {
                    let at = needed.iter().position(|one| one.0 == file).unwrap_or_else(|| {
                        needed.push((file, 1.0, path, Vec::new()));
                        needed.len() - 1
                    });
                    needed[at].1 += uses as f32;
                    needed[at].3.extend(names.iter().cloned());
                }
            }
        }
        needed.retain(|one| !self.files.iter().any(|subject| subject.file == one.0));
        needed.sort_by(|one, other| other.1.total_cmp(&one.1));
        needed.truncate(search.wanted);
        let needed = needed.into_iter().map(|(file, score, by, names)| {
            let text = corpus.text(file);
            let declares = |line| {
                super::declarations::on_line(line)
                    .is_some_and(|name| names.iter().any(|one| one == name))
            };
            let lines = text
                .lines()
                .enumerate()
                .filter(|(_, line)| declares(line))
                .map(|(at, _)| at..at + 1)
                .collect();
            let reason = format!("imported by {by}");
            Candidate { file, text, score, reason, lines, passages: Vec::new() }
        });
        let needed: Vec<_> = needed.collect();
        if needed.is_empty() { needed } else { search::lead(needed, self.files) }
    }
}

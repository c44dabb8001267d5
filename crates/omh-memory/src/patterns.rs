//! Paths and globs as people and models type them.

use globset::{GlobBuilder, GlobMatcher};

const WILDCARDS: [char; 3] = ['*', '?', '{'];

/// `path` with `/` between its parts, and nothing around them.
pub(crate) fn tidy(path: &str) -> String {
    let parts = path.trim().trim_matches('`').split(['/', '\\']);
    parts.filter(|it| !matches!(*it, "" | ".")).collect::<Vec<_>>().join("/")
}

/// The part of a glob that has no wildcard.
pub(crate) fn fixed_part(glob: &str) -> String {
    let glob = tidy(glob);
    glob.split('/').take_while(|it| !it.contains(WILDCARDS)).collect::<Vec<_>>().join("/")
}

/// Whether `inner` is `outer`, or lies in it.
pub(crate) fn lies_in(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A file, a folder or a glob.
pub(crate) struct PathPattern {
    pub(crate) name: String,
    glob: Option<GlobMatcher>,
}

impl PathPattern {
    pub(crate) fn new(typed: &str) -> Self {
        let name = tidy(typed);
        let glob = name.contains(WILDCARDS).then(|| {
            let anywhere = if name.contains('/') { "" } else { "**/" };
            GlobBuilder::new(&format!("{anywhere}{name}")).literal_separator(true).build().ok()
        });
        Self { glob: glob.flatten().map(|it| it.compile_matcher()), name }
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.glob.is_some() || !self.name.contains(WILDCARDS)
    }

    pub(crate) fn holds(&self, path: &str) -> bool {
        let Some(glob) = &self.glob else {
            return self.name.is_empty() || lies_in(path, &self.name);
        };
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        glob.is_match(path) || folders.any(|it| glob.is_match(it))
    }

    /// Whether one of the two plainly lies in the other.
    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.holds(&other.name) || other.holds(&self.name)
    }
}

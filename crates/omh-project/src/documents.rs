//! The documents that a checkpoint can outdate, and the edits that keep them current.

use omh_core::memory::DocumentEdit;
use omh_store::{Root, normalized};
use omh_validator::{ConflictMarkers, Document, Placeholders, Rule, Validator};

use crate::layout::{ARCHITECTURE, FOLDER};
use crate::text::line_ending;
use crate::{Error, Project};

/// The documents that a learner may have omh edit, where they exist.
const DOCUMENTS: [&str; 11] = [
    ARCHITECTURE,
    "ARCHITECTURE.md",
    "docs/ARCHITECTURE.md",
    "docs/architecture.md",
    "docs/PRD.md",
    "docs/ROADMAP.md",
    "docs/BRIEF.md",
    "docs/OUTLINE.md",
    "docs/SOURCES.md",
    "docs/OPERATING_BRIEF.md",
    "docs/RUNBOOK.md",
];

/// The project's documents: omh's own in its folder, and the others in a working tree.
#[derive(Debug)]
#[doc(hidden)]
pub struct Documents<'a> {
    project: &'a Project,
    tree: Root,
}

impl Project {
    /// The documents, with those outside `.omh/` as `tree` has them.
    #[doc(hidden)]
    pub fn documents(&self, tree: &std::path::Path) -> Documents<'_> {
        Documents { project: self, tree: Root::at(tree.to_owned()) }
    }

    /// Makes those of `edits` that are of pages under `.omh/`, and still fit. Doing it again
    /// changes nothing.
    #[doc(hidden)]
    pub fn store_edits(&self, edits: &[DocumentEdit]) -> Result<(), Error> {
        let own: Vec<_> = edits.iter().filter(|it| it.path.starts_with(FOLDER)).cloned().collect();
        let (pages, _) = self.documents(self.dir()).edited(&own);
        pages.iter().try_for_each(|(path, text)| self.root.write(path, text))
    }
}

impl Documents<'_> {
    /// The path and the text of each one that exists.
    pub fn list(&self) -> Vec<(&'static str, String)> {
        DOCUMENTS.into_iter().filter_map(|path| Some((path, self.text(path)?))).collect()
    }

    /// The files that `edits` change, with their new texts, and why each other edit was refused.
    pub fn edited(&self, edits: &[DocumentEdit]) -> (Vec<(String, Vec<u8>)>, Vec<String>) {
        let (mut texts, mut refusals) = (std::collections::BTreeMap::new(), Vec::new());
        for edit in edits {
            let before: Option<String> = texts.get(&edit.path).cloned();
            match self.apply(edit, before.or_else(|| self.text(&edit.path))) {
                Ok(Some(text)) => _ = texts.insert(edit.path.clone(), text),
                Ok(None) => {}
                Err(why) => refusals.push(format!("{} is not edited: {why}.", edit.path)),
            }
        }
        (texts.into_iter().map(|(path, text)| (path, text.into_bytes())).collect(), refusals)
    }

    fn text(&self, path: &str) -> Option<String> {
        let root = if path.starts_with(FOLDER) { &self.project.root } else { &self.tree };
        DOCUMENTS.contains(&path).then(|| root.text(path).ok()?)?
    }

    fn apply(&self, edit: &DocumentEdit, text: Option<String>) -> Result<Option<String>, String> {
        let text = text.ok_or("it is not one of the project's documents")?;
        let ending = line_ending(&text);
        let [old, new] = [&edit.old, &edit.new].map(|it| normalized(it).replace('\n', ending));
        let is_made = text.contains(new.trim()) && (new.contains(&old) || !text.contains(&old));
        let edited = match text.matches(&old).count() {
            _ if is_made => return Ok(None),
            _ if old.is_empty() => {
                format!("{}{ending}{ending}{}{ending}", text.trim_end(), new.trim())
            }
            1 => text.replacen(&old, &new, 1),
            _ => return Err("the text to replace does not stand in it exactly once".into()),
        };
        // A finding in omh's own pages would keep the next run from starting.
        let (before, mut after) = (self.flaws(&edit.path, &text), self.flaws(&edit.path, &edited));
        after.retain(|it| !before.contains(it));
        after.pop().map_or(Ok(Some(edited)), |flaw| Err(flaw.trim_end_matches('.').to_owned()))
    }

    fn flaws(&self, path: &str, text: &str) -> Vec<String> {
        let (mut found, document) =
            (Validator::new().check_text(path, text), Document::new(path, text));
        ConflictMarkers.check(&document, &mut found);
        Placeholders.check(&document, &mut found);
        if path.starts_with(FOLDER) {
            found.extend(self.project.broken_links(path, text));
        }
        found.into_iter().map(|it| it.message).collect()
    }
}

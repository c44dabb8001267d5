//! Files that the work needs, and that would not land with it since git ignores them.

use omh_core::{Fault, Finding, Objection};
use omh_syntax::Language;

use super::Verification;
use crate::globs::{file_name, folder, module_name};
use crate::pattern::{mentions, quoted, re};
use crate::run::{Run, lacks};
use crate::{FileChange, Origin};

impl Verification<'_> {
    /// Names the ignored files for want of which the candidate failed `run`.
    pub(super) async fn blame_ignored_files(&mut self, run: &Run) -> Result<(), Fault> {
        for path in lacks::ignored_files(self.context, Origin::Candidate, run, &self.files).await? {
            self.refuse_ignored(&path, "A check needs");
        }
        Ok(())
    }

    /// Names the ignored source files that the change loads or hides, and that no check made.
    pub(super) async fn look_for_ignored_files(&mut self) -> Result<(), Fault> {
        let diff = self.diff;
        let loads = re!(r"\b(import|require|include|mod|source)\b|^\s*\. ");
        let is_code = |file: &&FileChange| Language::of(&file.path).is_some();
        let code = diff.files.iter().filter(is_code);
        let imports: Vec<_> =
            code.clone().flat_map(added_lines).filter(|it| loads.is_match(it.1)).collect();
        let rules = diff.files.iter().filter(|it| file_name(&it.path) == ".gitignore");
        // Ignoring a file may be the whole task.
        let rules: Vec<_> = rules.filter(|_| diff.files.len() > 1).flat_map(added_lines).collect();
        if imports.is_empty() && rules.is_empty() {
            return Ok(());
        }
        for path in self.context.bench.ignored(Origin::Candidate).await? {
            let (name, dir) = (module_name(&path), folder(&path));
            let tracked = || self.files.entries.keys().chain(diff.files.iter().map(|it| &it.path));
            let is_loaded = |(user, line): &&(&FileChange, &str)| {
                mentions(line, name)
                    && (dir.is_empty()
                        || dir == folder(&user.path)
                        || mentions(line, file_name(dir)))
            };
            let is_hidden =
                |(_, rule): &&(&FileChange, &str)| file_name(rule.trim()) == file_name(&path);
            let user =
                imports.iter().find(is_loaded).map(|it| format!("{} loads", quoted(&it.0.path)));
            let hider = || {
                rules
                    .iter()
                    .find(is_hidden)
                    .map(|it| format!("A new line of {} hides", quoted(&it.0.path)))
            };
            // With a tracked namesake, that is what is meant, or what this was built from.
            if Language::of(&path).is_some()
                && let Some(need) = user.or_else(hider)
                && !tracked().any(|it| module_name(it) == name)
            {
                self.refuse_ignored(&path, &need);
            }
        }
        Ok(())
    }

    fn refuse_ignored(&mut self, path: &str, need: &str) {
        let message = format!(
            "{need} {}, which git ignores, so it would not land. Give it a name that is not \
             ignored, or have the project's own commands make it.",
            quoted(path)
        );
        self.object(Finding::new(Objection::IgnoredFile, path, message).at(path, None));
    }
}

fn added_lines(file: &FileChange) -> impl Iterator<Item = (&FileChange, &str)> {
    super::unreached::added_lines(file).map(move |(_, line)| (file, line))
}

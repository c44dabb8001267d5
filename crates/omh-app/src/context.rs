//! Finding the code that matters, for a person or for the engine.

use std::path::Path;

use omh_attention::{Index, Query, Retrieval, Retriever};
use omh_core::Manifest;
use omh_workspace::{Error, Result};

use crate::app::App;

/// The embedding model for a person who names none.
pub const DEFAULT_EMBEDDINGS: &str = "sentence-transformers/all-MiniLM-L6-v2";

impl App {
    /// The spans of the project that bear most on `query`, within `budget` tokens.
    ///
    /// It works where omh was never set up, and outside git, and writes nothing there.
    pub async fn context(
        &self,
        query: &str,
        budget: Option<usize>,
        flags: &Manifest,
    ) -> Result<Retrieval> {
        if query.trim().is_empty() {
            return Err(Error::usage(
                "The query is empty.",
                "Name a symbol, or describe a behaviour.",
            ));
        }
        let dir = self
            .dir
            .canonicalize()
            .ok()
            .filter(|it| it.is_dir())
            .ok_or_else(|| self.no_folder())?;
        // Without asking git, which would take longer than the search.
        // Sandboxes leave empty `.git` folders behind.
        let is_top = |it: &&Path| it.join(".git").is_file() || it.join(".git/HEAD").exists();
        let top = dir.ancestors().find(is_top).unwrap_or(&dir);
        let project = omh_project::Project::at(top.to_owned());
        let mut manifest =
            if project.is_set_up() { project.manifest()? } else { Manifest::default() };
        // A stranger's manifest must not start a download.
        manifest
            .context
            .embeddings
            .take_if(|_| !self.state_of(top).is_ok_and(|it| it.join("journal.jsonl").exists()));
        let settings = self.settings_with(flags, manifest, Some(top))?.merged;
        let mut query = Query::new(top, query);
        query.budget = budget.unwrap_or(query.budget);
        let found = self.index(top, &settings)?.retrieve(&query);
        found.map_err(|error| {
            Error::failure(error.to_string(), "`omh clean` drops the index, if it is at fault.")
        })
    }

    pub(crate) fn index(&self, top: &Path, settings: &Manifest) -> Result<Index> {
        // Of omh's state, a role can write only the folder that holds its request.
        let request = self.var("OMH_REQUEST").filter(|_| self.is_in_role());
        let folder = match request.and_then(|it| Path::new(it).parent()) {
            Some(scratch) => scratch.to_owned(),
            None => self.state_of(top)?,
        };
        let index = Index::new(folder.join("index")).with_global_ignore();
        let Some(model) = settings.context.embeddings.clone().filter(|it| !it.is_empty()) else {
            return Ok(index);
        };
        self.with_embeddings(index, top, model)
    }

    #[cfg(not(feature = "embeddings"))]
    fn with_embeddings(&self, index: Index, _: &Path, _: String) -> Result<Index> {
        self.notice(
            "This omh is built without embeddings, so it searches by words alone. \
             `cargo install --features embeddings` builds one with them.",
        );
        Ok(index)
    }

    #[cfg(feature = "embeddings")]
    fn with_embeddings(&self, index: Index, top: &Path, model: String) -> Result<Index> {
        use omh_attention::Embeddings;
        Ok(index.with_embeddings(match top.join(&model) {
            folder if folder.is_dir() || model.starts_with(['/', '.']) => {
                Embeddings::Folder(folder)
            }
            _ => {
                Embeddings::Hub { model, cache: self.home()?.join("models"), env: self.env.clone() }
            }
        }))
    }
}

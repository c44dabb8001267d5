//! Finding the code that a role is shown.

use std::path::Path;

use omh_attention::{Query, Retrieval};

use crate::halt::Halt;
use crate::question::Question;
use crate::run::Run;

impl Run<'_> {
    pub(crate) async fn retrieve(
        &self,
        question: &Question<'_>,
        dir: &Path,
    ) -> Result<Retrieval, Halt> {
        let budget = self.engine.policy.code_budget;
        let is_wanted =
            budget > 0 && !question.has_code && self.team.prompts.has(question.template, "code");
        let Some(retriever) = self.engine.retriever.clone().filter(|_| is_wanted) else {
            return Ok(Retrieval::default());
        };
        let mut query = Query::new(dir, &question.topic);
        (query.budget, query.selective) = (budget, true);
        query.owns = question.task.map(|it| it.owns.clone()).unwrap_or_default();
        query.cited.clone_from(&question.cited);
        // A thread of its own, which a stop can leave behind in the middle of a large index.
        let (sender, receiver) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || sender.send(retriever.retrieve(&query)));
        let found = self.interruptibly(receiver).await?.map_err(|_| "it crashed".to_owned());
        Ok(found.and_then(|it| it.map_err(|error| error.to_string())).unwrap_or_else(|error| {
            let role = question.role;
            self.notice(format!(
                "The search for code failed, so the {role} finds its own: {error}"
            ));
            Retrieval::default()
        }))
    }
}

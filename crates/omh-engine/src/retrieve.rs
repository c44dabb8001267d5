//! Finding the code that a role is shown.

use std::path::Path;

use omh_attention::{Query, Retrieval};
use omh_core::Role;

use crate::ask::Question;
use crate::halt::Halt;
use crate::run::{Found, Run};
use crate::{JobId, View};

impl Run<'_> {
    pub(crate) async fn retrieve(
        &mut self,
        question: &Question<'_>,
        dir: &Path,
    ) -> Result<Retrieval, Halt> {
        // It serves once, since an executor that has been at work has changed its files.
        let found = self.found.take();
        // A checkout holds a person's edits too.
        let in_slot = !self.engine.policy.in_place && self.job != JobId::Interactive;
        if !self.team.prompts.has(question.template, "code") {
            return Ok(Retrieval::default());
        }
        if let (Some(found), View::Work { files, .. }) = (found, question.view)
            && in_slot
            && (&found.files, &found.topic) == (files, &question.topic)
        {
            return Ok(found.code);
        }
        let code = self.search(question, dir).await?;
        if let (Ok(code), Role::Refiner, View::Read(files)) = (&code, question.role, question.view)
        {
            let (files, topic) = (files.clone(), question.topic.clone());
            self.found = Some(Found { files, topic, code: code.clone() });
        }
        Ok(code.unwrap_or_else(|error| {
            let role = question.role;
            self.notice(format!(
                "The search for code failed, so the {role} finds its own: {error}"
            ));
            Retrieval::default()
        }))
    }

    async fn search(
        &self,
        question: &Question<'_>,
        dir: &Path,
    ) -> Result<Result<Retrieval, String>, Halt> {
        let budget = self.engine.policy.code_budget;
        let Some(retriever) = self.engine.retriever.clone().filter(|_| budget > 0) else {
            return Ok(Ok(Retrieval::default()));
        };
        let mut query = Query::new(dir, &question.topic);
        query.budget = budget;
        // A thread of its own, which a stop can leave behind in the middle of a large index.
        let (sender, receiver) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || sender.send(retriever.retrieve(&query)));
        let found = self.interruptibly(receiver).await?.map_err(|_| "it crashed".to_owned());
        Ok(found.and_then(|it| it.map_err(|error| error.to_string())))
    }
}

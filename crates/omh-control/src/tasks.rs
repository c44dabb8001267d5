//! A person's say over tasks.

use omh_core::text::one_line;
use omh_core::{Fact, Id, Task, TaskState};
use omh_status::{Account, TaskView};
use omh_workspace::{Error, Result};

use crate::typed::{typed_checks, typed_text};

/// Queues `task`, to be done after the tasks whose ids, or ends of ids, are in `after`.
pub fn add_task(account: &Account, mut task: Task, after: &[String]) -> Result<Id> {
    task.title = one_line(&typed_text("The title", &task.title)?);
    for text in &mut task.criteria {
        *text = typed_text("A criterion", text)?;
    }
    task.checks = typed_checks(&task.checks)?;
    for glob in task.owns.iter_mut().chain(&mut task.reads).chain(&mut task.changes_tests) {
        if let Ok(inside) = std::path::Path::new(glob).strip_prefix(account.checkout.repo.top()) {
            *glob = inside.to_string_lossy().into();
        }
        if glob.split('/').any(|it| it == "..") {
            let cause = format!("{glob} leads out of the project.");
            return Err(Error::usage(cause, "Give a path from its top, such as src/**."));
        }
        globset::Glob::new(&glob.replace('[', "[[]")).map_err(|error| {
            Error::usage(format!("{error}."), "Give a path or a glob, such as src/**.")
        })?;
    }
    for name in after {
        task.after.push(account.task(name)?.task.id);
    }
    account.checkout.project.add_task(&task)?;
    Ok(task.id)
}

/// Makes a blocked, dropped or finished task ready again.
pub fn retry_task(account: &Account, id: &str) -> Result<Id> {
    let TaskView { task, state, .. } = account.task(id)?;
    if let Some(request) =
        account.pending(Vec::new())?.iter().find(|it| it.task.as_ref() == Some(&task.id))
    {
        let cause = format!("The task waits for your decision: {}", request.ask);
        return Err(Error::usage(cause, omh_engine::how_to_answer(request)));
    }
    if matches!(state, TaskState::Blocked | TaskState::Obsolete | TaskState::Done) {
        account.checkout.record(Fact::Retry(task.id.clone()), None)?;
    }
    Ok(task.id)
}

/// Gives a task up.
pub fn drop_task(account: &Account, id: &str) -> Result<Id> {
    let TaskView { task, state, .. } = account.task(id)?;
    match state {
        TaskState::Done => {
            return Err(Error::usage(
                format!("{} is done.", task.id),
                "To undo it, revert its checkpoint.",
            ));
        }
        TaskState::Obsolete => {}
        _ => account.checkout.record(Fact::Drop(Box::new(task.clone())), None)?,
    }
    Ok(task.id)
}

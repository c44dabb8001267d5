//! The commands about tasks.

use clap::{Args, Subcommand};
use omh_app::{App, Error, TaskView};
use omh_core::{Authority, Category, Priority, Stakes, Task};
use serde_json::json;

use crate::output::Output;
use crate::render;
use crate::values::{filled, word};

#[derive(Subcommand)]
pub(crate) enum TaskCommand {
    /// Queue a task
    Add(Box<TaskArgs>),
    /// List the open tasks
    List {
        /// Include the finished ones
        #[arg(long)]
        all: bool,
    },
    /// Show one task
    Show {
        /// The task's id, or the end of it
        id: String,
    },
    /// Make a blocked task ready again
    Retry {
        /// The task's id, or the end of it
        id: String,
    },
    /// Give a task up
    Drop {
        /// The task's id, or the end of it
        id: String,
    },
}

#[derive(Args)]
pub(crate) struct TaskArgs {
    /// The work, in one line
    title: String,
    /// Something that must be true afterwards [default: the title]
    #[arg(long, value_name = "TEXT")]
    criterion: Vec<String>,
    /// A command that must pass afterwards
    #[arg(long, value_name = "CMD")]
    check: Vec<String>,
    /// Files that the task may change [default: all]
    #[arg(long, value_name = "GLOB", value_parser = filled)]
    owns: Vec<String>,
    /// Further files that it depends on; no task that owns them runs beside it
    #[arg(long, value_name = "GLOB", value_parser = filled)]
    reads: Vec<String>,
    /// The milestone that it advances
    #[arg(long, value_name = "TEXT", value_parser = filled)]
    milestone: Option<String>,
    /// Existing tests or check configuration that the task may change
    #[arg(long, value_name = "GLOB", value_parser = filled)]
    changes_tests: Vec<String>,
    /// A task that must be done first
    #[arg(long, value_name = "ID")]
    after: Vec<String>,
    /// ui, backend, infra, data, docs, research, operations, test or other
    #[arg(long, value_name = "C", default_value_t)]
    category: Category,
    /// normal or high; high adds a challenger
    #[arg(long, default_value_t)]
    stakes: Stakes,
    /// critical, high, normal or low
    #[arg(long, default_value_t)]
    priority: Priority,
    /// An action that must be approved first, such as "release:npm publish"
    #[arg(long, value_name = "CLASS:ACTION", value_parser = authority)]
    needs: Option<Authority>,
}

pub(crate) async fn dispatch(app: &App, command: TaskCommand) -> Result<Output, Error> {
    // The task stands at the top too, so that every task command has `id` and `tasks`.
    let one = |view: TaskView, text: String| {
        let mut json = json!(view);
        json["tasks"] = json!([view]);
        Output::new(json, text)
    };
    let briefly = |view: TaskView| one(view.clone(), render::tasks(&[view]));
    Ok(match command {
        TaskCommand::Add(args) => briefly(app.add_task(new_task(&args), &args.after).await?),
        TaskCommand::List { all } => {
            let tasks = app.tasks(all).await?;
            Output::new(json!({"tasks": tasks}), render::tasks(&tasks))
        }
        TaskCommand::Show { id } => {
            app.task(&id).await.map(|view| one(view.clone(), render::task(&view)))?
        }
        TaskCommand::Retry { id } => briefly(app.retry_task(&id).await?),
        TaskCommand::Drop { id } => briefly(app.drop_task(&id).await?),
    })
}

fn new_task(args: &TaskArgs) -> Task {
    let mut task = Task::new(omh_engine::new_id('T', jiff::Timestamp::now()), &args.title);
    (task.criteria, task.checks) = (args.criterion.clone(), args.check.clone());
    (task.owns, task.changes_tests) = (args.owns.clone(), args.changes_tests.clone());
    (task.category, task.stakes, task.priority) = (args.category, args.stakes, args.priority);
    (task.reads, task.milestone) = (args.reads.clone(), args.milestone.clone());
    task.authority.clone_from(&args.needs);
    task
}

fn authority(text: &str) -> Result<Authority, String> {
    let (class, action) = text.split_once(':').ok_or("write it as \"release:npm publish\"")?;
    Ok(Authority::new(word(class)?, filled(action.trim())?))
}

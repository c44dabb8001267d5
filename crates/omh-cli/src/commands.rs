//! Each command: one call of the library, and one rendering of what it returns.

use clap::CommandFactory;
use omh_app::{App, Error, InitOptions, Receipt};
use omh_core::{Decision, Manifest, schema};
use omh_validator::Format;
use serde_json::json;

use crate::args::{Cli, Command};
use crate::output::{FAILURE, Output};
use crate::progress::Progress;
use crate::{agents, check, gated, interactive, manual, memory, render, running, task, watch};

pub(crate) async fn dispatch(cli: Cli) -> Result<Output, Error> {
    let mut dir = cli.directory.unwrap_or_else(|| ".".into());
    if let Command::Init(args) = &cli.command {
        dir.extend(&args.dir);
    }
    let (mut app, progress) = (App::new(&dir, std::env::vars_os()), Progress::new());
    app.observer = progress.observer();
    app.program = std::env::current_exe().ok();
    let done = |state: &str, text: &str| Output::new(json!({"state": state}), text);
    Ok(match cli.command {
        Command::Run(args) => running::run(&app, &progress, &dir, *args, cli.json).await?,
        Command::Watch(args) => {
            crate::issues::watch(&app, &progress, &dir, *args, cli.json).await?
        }
        Command::Worker(args) => crate::workers::worker(&app, *args).await?,
        Command::Eval(args) => crate::eval::eval(&app, *args).await?,
        Command::Check(args) => check::check(app, *args).await?,
        Command::Demo { dir } => running::demo(&app, &progress, dir.as_deref()).await?,
        Command::Init(args) => {
            let mut options = InitOptions::default();
            (options.settings, options.about) = (args.settings(), args.about);
            options.create_remote = args.create_remote;
            let report = app.init(options).await?;
            Output::new(&report, render::init(&report))
        }
        Command::Gated(command) => gated::dispatch(&app, &progress, command).await?,
        Command::Interactive(command) => interactive::dispatch(&app, command).await?,
        Command::Task(command) => task::dispatch(&app, command).await?,
        Command::Look(command) => watch::dispatch(&app, command, cli.json).await?,
        Command::Approve { id } => decided(&app.approve(&id).await?),
        Command::Deny { id, why } => decided(&app.deny(&id, why.as_deref()).await?),
        Command::Answer { id, text } => decided(&app.answer(&id, &text).await?),
        Command::Revert { round } => {
            let it = app.revert(&round).await?;
            let text = format!(
                "Reverted {} in {}. Work in the category {} now waits for your review.",
                it.round,
                it.commit.short(),
                it.category
            );
            Output::new(&it, text)
        }
        Command::Context { query, budget, embeddings } => {
            let mut flags = Manifest::default();
            flags.context.embeddings = embeddings;
            let found = app.context(&query, budget, &flags).await?;
            Output::new(&found, render::retrieval(&found))
        }
        Command::Memory { command } => memory::memory(&app, command).await?,
        Command::Rule(command) => memory::rule(&app, &dir, command).await?,
        Command::Remember { text } => memory::proved(&app, &app.remember(&text).await?),
        Command::Trust => memory::trust(&app.trust().await?),
        Command::Say { text } => {
            app.say(&text).await?;
            Output::new(
                json!({"queued": true}),
                "It is kept until a planner or an executor has acted on it.",
            )
        }
        Command::Stop if app.stop().await? => done("idle", "Stopped. `omh run` goes on."),
        Command::Stop if crate::workers::call_back(&app).await? => done(
            "idle",
            "No run is in progress. The attempts that workers still had are called back.",
        ),
        Command::Stop => done("idle", "No run is in progress."),
        Command::Pause => {
            app.pause().await.map(|()| done("paused", "Paused. `omh resume` goes on."))?
        }
        Command::Resume => app.resume().await.map(|()| done("running", "Resumed."))?,
        Command::End => {
            let closeout = app.end().await?;
            let fine = closeout.receipt != Receipt::CloseoutBlocked;
            Output::new(&closeout, render::closeout(&closeout)).exit_unless(fine, FAILURE)
        }
        Command::Validate { paths, strict, format } => {
            let report = app.validate(&paths, strict).await?;
            let json: serde_json::Value = match format {
                Format::Sarif => serde_json::from_str(&report.render(format)).unwrap_or_default(),
                _ => json!(report),
            };
            Output::verbatim(json, report.render(format)).exit_unless(report.is_clean(), FAILURE)
        }
        Command::Clean => {
            let freed = app.clean().await?;
            Output::new(&freed, render::cleaned(&freed))
        }
        Command::Schema { name: None } => listing("schemas", schema::names()),
        Command::Schema { name: Some(name) } => {
            let schema = schema::named(&name).ok_or_else(|| unknown("schema", &name))?;
            Output::verbatim(&schema, format!("{schema:#}"))
        }
        Command::Prompt { name: None } => {
            listing("prompts", omh_engine::templates().map(|it| it.0))
        }
        Command::Prompt { name: Some(name) } => {
            let found = omh_engine::templates().find(|it| it.0.eq_ignore_ascii_case(&name));
            let (name, text) = found.ok_or_else(|| unknown("prompt", &name))?;
            Output::verbatim(json!({"name": name, "text": text}), text)
        }
        Command::Manual(command) => manual::dispatch(&dir, command, &Cli::command())?,
        Command::Agents(command) => agents::dispatch(&app, command).await?,
    })
}

fn decided(decision: &Decision) -> Output {
    let text = decision.text.as_ref().map(|it| format!("\n{it}")).unwrap_or_default();
    Output::new(
        decision,
        format!("{}: {}{text}\n`omh run` goes on.", decision.word(), decision.request.ask),
    )
}

fn listing(key: &str, names: impl Iterator<Item = &'static str>) -> Output {
    let names: Vec<_> = names.collect();
    Output::new(json!({key: names}), names.join("\n"))
}

fn unknown(noun: &str, name: &str) -> Error {
    Error::usage(
        format!("There is no {noun} called `{name}`."),
        format!("`omh {noun}` lists them."),
    )
}

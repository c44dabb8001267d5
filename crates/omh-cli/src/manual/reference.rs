//! Keeps the manual's generated pages current, and its other pages to commands that exist.

use clap::CommandFactory;
use serde_json::Value;

fn offered() -> clap::Command {
    crate::help::grouped(super::offered(&crate::args::Cli::command()))
}

fn section(command: &clap::Command) -> String {
    let name = command.get_bin_name().unwrap_or("omh");
    let help = command.clone().render_help().to_string();
    let lines: Vec<_> = help.lines().map(str::trim_end).collect();
    let is_global = |line: &&str| {
        ["-C <DIR> ", "--json ", "-h, --help "].iter().any(|it| line.trim_start().starts_with(it))
    };
    let own: Vec<_> = lines.into_iter().filter(|it| name == "omh" || !is_global(it)).collect();
    let help = own.join("\n");
    let help = help.trim_end_matches("Options:").trim_end();
    let below: String = command.get_subcommands().map(section).collect();
    format!("\n## {name}\n\n```text\n{help}\n```\n{below}")
}

#[test]
fn every_command_that_the_manual_shows_is_one_that_omh_takes() {
    use clap::error::ErrorKind::{InvalidSubcommand, UnknownArgument};
    let top = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let pages = std::fs::read_dir(top.join("docs")).unwrap().map(|it| it.unwrap().path());
    let pages = pages.chain([top.join("README.md")]).filter(|it| !it.ends_with("commands.md"));
    let mut seen = 0;
    for text in pages.filter_map(|it| std::fs::read_to_string(it).ok()) {
        let spans = text.lines().flat_map(|it| it.split('`').skip(1).step_by(2));
        let blocks = text.split("```sh\n").skip(1).filter_map(|it| it.split("```").next());
        let lines = blocks.flat_map(|it| it.split(['\n', ';']));
        for shown in spans.chain(lines).map(str::trim).filter(|it| it.starts_with("omh ")) {
            let typed = shown.split(['>', '|', '\\']).next().unwrap().replace(['[', ']'], "");
            let parsed = offered().try_get_matches_from(shlex::split(&typed).unwrap());
            let error = parsed.err().map(|it| it.kind());
            assert!(!matches!(error, Some(InvalidSubcommand | UnknownArgument)), "{shown}");
            seen += 1;
        }
    }
    assert!(seen > 100);
}

#[test]
fn the_page_of_commands_is_current() {
    let mut command = offered().disable_help_subcommand(true);
    command.build();
    let head = "# Commands\n\nThis page is generated from `omh --help`. Every command takes `-C DIR` and `--json`.\n";
    keep_current("commands.md", head.to_owned() + &section(&command));
}

/// A row for each key in `schema`, whose name follows `prefix`.
fn rows(prefix: &str, schema: &Value) -> String {
    let forms = |it: &Value| -> Vec<Value> {
        it["anyOf"].as_array().cloned().unwrap_or_else(|| vec![it.clone()])
    };
    let keys = forms(schema).into_iter().filter_map(|it| it["properties"].as_object().cloned());
    let row = |(name, key): (String, Value)| {
        let name = format!("{prefix}{name}");
        let words = forms(&key).into_iter().filter_map(|it| it["enum"].as_array().cloned());
        let mut values: Vec<_> =
            words.flatten().filter_map(|it| Some(format!("`{}`", it.as_str()?))).collect();
        if key["maximum"].is_number() {
            values.push(format!("{} to {}", key["minimum"], key["maximum"]));
        }
        let meaning = key["description"].as_str().unwrap().replace('\n', " ").replace('|', "\\|");
        let inner = [(".", &key), (".NAME.", &key["additionalProperties"]), ("[].", &key["items"])];
        let inner: String = inner.iter().map(|it| rows(&format!("{name}{}", it.0), it.1)).collect();
        format!("| `{name}` | {meaning} | {} |\n{inner}", values.join(", "))
    };
    keys.flatten().map(row).collect()
}

#[test]
fn the_page_of_settings_is_current() {
    let head = "# Settings\n\nThis page is generated from `omh schema manifest`. \
        [Configuration](configuration.md) says where settings go.\n\n| Key | Meaning | Values |\n|---|---|---|\n";
    let schema = omh_core::schema::named("manifest").unwrap();
    keep_current("settings.md", head.to_owned() + &rows("", &schema));
}

fn keep_current(name: &str, text: String) {
    let page = format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("INSTA_UPDATE").is_some_and(|it| it == "always") {
        std::fs::write(&page, &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(page).unwrap() == text,
        "docs/{name} is stale: run `INSTA_UPDATE=always cargo test --bin omh`"
    );
}

//! The commands of the README and the manual, typed as they stand into a scripted project.
//!
//! Each page has a project of its own, in which its `sh` blocks run in order. A command must exit
//! with 0 unless [`OUTCOMES`] says otherwise, so a new block is run without being named here.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use crate::forge::stand_in;
use crate::world::{FIXTURES, Ran, World, wait_until};

/// Blocks that cannot run here, by one of their commands, and why.
const LEFT_OUT: [(&str, &str); 2] = [
    ("omh init --agent opencode", "it needs OpenCode and Claude Code, which real_agents.rs drives"),
    ("omh plugin install browser", "it needs Chromium and a site, which real_agents.rs has"),
];

/// The start of a command, its exit code, and what it says. The first row that fits counts.
const OUTCOMES: &[(&str, i32, &str)] = &[
    ("omh approve", 0, "Approved: carry out the plan"),
    ("omh check", 0, "Nothing changed"),
    ("omh context \"what uses", 0, "shop/till.py"),
    ("omh context", 0, "shop/cart.py"),
    ("omh demo", 0, "checkpoint"),
    ("omh doctor", 0, "git"),
    ("omh end", 0, "verified-local-only"),
    ("omh eval ", 0, "Falsely claimed"),
    ("omh evaluate", 0, "omh ship"),
    ("omh init --create-remote", 0, "Made the private repository"),
    ("omh log", 0, "pass"),
    ("omh memory list", 0, "staging"),
    ("omh next", 0, "omh submit"),
    ("omh plan", 0, "omh approve"),
    ("omh plugin install db", 0, "2 tools"),
    ("omh report", 0, "## Landed"),
    ("omh revert", 0, "waits for your review"),
    ("omh run --forever", 3, "cancelled"),
    ("omh run --issue", 0, "its pull request is open"),
    ("omh run --jobs", 0, "2 checkpoints"),
    ("omh run --evolve", 0, "The goal is met"),
    ("omh run \"", 0, "mission-complete"),
    ("omh run", 0, "queue-empty"),
    ("omh ship", 0, "main"),
    ("omh submit", 0, "pass"),
    ("omh validate docs", 1, "docs/setup.md:1:4: zero-width"),
    ("omh watch", 3, "cancelled"),
];

/// The commands of each `sh` block that has one of omh's. Those that build or find omh are dropped.
fn blocks(page: &str) -> Vec<Vec<String>> {
    let commands = |block: &str| -> Vec<String> {
        let text = block.replace("\\\n", " ").replace("cargo run -- ", "omh ");
        let lines = text.lines().filter_map(|line| line.split(" #").next()).map(str::trim);
        let is_typed = |line: &&str| !["cargo ", "cd "].iter().any(|it| line.starts_with(it));
        lines.filter(|line| !line.is_empty()).filter(is_typed).map(Into::into).collect()
    };
    let blocks = page.split("```sh\n").skip(1).filter_map(|it| it.split("```").next());
    blocks.map(commands).filter(|it| it.iter().any(|line| line.starts_with("omh "))).collect()
}

/// A project with the files and programs that the examples speak of.
fn project() -> World {
    let mut world = World::with(&[
        ("Makefile", "test e2e:\n\ttest -f shop/cart.py\n"),
        ("shop/cart.py", "def discount(coupon):\n    return 0 if coupon.expired else 5\n"),
        ("shop/till.py", "from shop.cart import discount\n"),
        ("src/cli.rs", "// Help\n"),
    ]);
    world.set("DB_URL", Some("sqlite://shop.db"));
    world.install_omh();
    world.install("make");
    world.install_gh();
    let server = fs::read_to_string(format!("{FIXTURES}/agents/mcp_server.py")).unwrap();
    world.write("../db.py", &server.replace("\"look\"", "\"list_tables\""));
    let start = format!("#!/bin/sh\nexec python3 '{}/../db.py' lamp\n", world.repo.display());
    world.write("../bin/db-mcp", &start);
    world.play(
        "planner",
        r#"if [ -e work.txt ]; then echo '{"tasks": []}'
        else echo '{"tasks": [{"title": "work", "criteria": ["c"]}]}'; fi"#,
    );
    world.play(
        "executor",
        r#"case $title in
        *parser*) file=src/parse/fast.rs ;; *guide*) file=docs/guide.md ;;
        *typo*) file=src/cli.rs ;; *) file=work.txt ;; esac
        mkdir -p "$(dirname "$file")"; echo "$title" >>"$file""#,
    );
    world
}

/// What the text around `command` takes for granted.
fn prepare(world: &World, command: &str) {
    let is = |start: &str| command.starts_with(start);
    let sets_up = [
        "omh run \"",
        "omh check",
        "omh init",
        "omh demo",
        "omh context",
        "omh validate",
        "omh doctor",
        "omh eval ",
    ];
    if is("omh ") && !sets_up.into_iter().any(is) && !world.has(".omh") {
        world.omh(&["init"]).exits(0);
    }
    if is("omh init --remote") {
        world.sh("git init -q --bare ../backup; git remote add origin ../backup");
    } else if is("omh init --create-remote") {
        world.sh("git remote remove origin");
    } else if is("omh next") {
        world.task(&["Greet"]);
    } else if is("omh submit") {
        world.write("greeting.txt", "hello\n");
    } else if is("omh validate docs") {
        world.write("docs/setup.md", "Set\u{200b}up\n");
    }
}

fn type_in(world: &World, command: &str) -> Ran {
    let id = |word| match word {
        "ID" => world.json(&["status"])["pending"][0]["id"].as_str().unwrap().to_owned(),
        "ROUND" => world.json(&["log"])["rounds"][0]["id"].as_str().unwrap().to_owned(),
        _ => word.to_owned(),
    };
    let mut shell = world.command("/bin/sh");
    shell.args(["-c", &command.split(' ').map(id).collect::<Vec<_>>().join(" ")]);
    let child = shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    if command.starts_with("omh watch") {
        wait_until("the watch", || world.omh(&["stop"]).stdout.contains("Stopped."));
    } else if command.contains("--forever") {
        wait_until("a rest", || world.omh(&["status"]).stdout.contains("The run waits for work"));
        world.omh(&["stop"]).exits(0);
    }
    child.wait_with_output().unwrap().into()
}

fn run_page(blocks: &[Vec<String>]) {
    let needs_forge = blocks.iter().flatten().any(|it| it.starts_with("omh watch"));
    let (world, forge) = needs_forge.then(|| stand_in::project("github")).unzip();
    forge.iter().for_each(|it| _ = it.set(serde_json::json!({"issues": [{"title": "Add one"}]})));
    let needs_history = blocks.iter().flatten().any(|it| it.starts_with("omh eval "));
    let world = world.or_else(|| needs_history.then(crate::eval::project));
    let world = world.inspect(World::install_omh).unwrap_or_else(project);
    for command in blocks.iter().flatten() {
        prepare(&world, command);
        let outcome = OUTCOMES.iter().find(|it| command.starts_with(it.0));
        let (code, words) = outcome.map_or((0, ""), |it| (it.1, it.2));
        let mut ran = type_in(&world, command);
        ran.stderr += &format!("\nThe command was: {command}");
        ran.exits(code).says(words);
    }
    if world.has(".omh") {
        world.omh(&["validate"]).exits(0);
    }
}

#[test]
fn every_command_in_a_block_of_the_manual_does_what_it_should() {
    let top = Path::new(FIXTURES).join("..");
    let files = fs::read_dir(top.join("docs")).unwrap().map(|it| it.unwrap().path());
    let files = files.chain([top.join("README.md")]).filter(|it| it.extension().unwrap() == "md");
    let mut pages: Vec<_> =
        files.map(|it| (blocks(&fs::read_to_string(&it).unwrap()), it)).collect();

    let all: Vec<_> = pages.iter().flat_map(|it| it.0.concat()).collect();
    for start in LEFT_OUT.iter().map(|it| it.0).chain(OUTCOMES.iter().map(|it| it.0)) {
        assert!(all.iter().any(|it| it.starts_with(start)), "no page shows `{start}` any more");
    }
    let is_left_out = |line: &String| LEFT_OUT.iter().any(|it| line.starts_with(it.0));
    pages.iter_mut().for_each(|it| it.0.retain(|block| !block.iter().any(is_left_out)));

    std::thread::scope(|scope| {
        for (blocks, file) in pages.iter().filter(|it| !it.0.is_empty()) {
            let name = file.file_name().unwrap().to_string_lossy().into();
            std::thread::Builder::new()
                .name(name)
                .spawn_scoped(scope, || run_page(blocks))
                .unwrap();
        }
    });
}

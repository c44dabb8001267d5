//! The commands of the README and the manual, typed as they stand into a scripted project.
//!
//! Each page has a project of its own, in which its `sh` blocks run in order. A block must print
//! what the `text` block after it shows, and each command of omh's what [`OUTCOMES`] says.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use crate::forge::stand_in;
use crate::world::{FIXTURES, Ran, World, wait_until};

/// Blocks that are not typed here, by one of their commands, and what runs that instead.
const ELSEWHERE: [(&str, &str); 6] = [
    ("cargo install", "it builds for many minutes, and is tried before a release"),
    ("cargo xtask dist", "a step of .ci/run"),
    ("pip install", "`cargo xtask dist` installs each package"),
    ("PYTHONPATH=harbor", "it needs Docker; harbor/tests runs Harbor on tasks of its own"),
    ("omh plugin install browser", "it needs Chromium and a site, which real_agents.rs has"),
    ("omh worker", "it needs Temporal, and workers/work.rs types that page"),
];

/// The start of a command, its exit code, and what it says. The first row that fits counts.
const OUTCOMES: &[(&str, i32, &str)] = &[
    ("omh approve", 0, "Approved: carry out the plan"),
    ("omh check", 0, "Nothing changed"),
    ("omh completions", 0, ""),
    ("omh context \"what uses", 0, "shop/till.py"),
    ("omh context", 0, "shop/cart.py"),
    ("omh demo", 0, "checkpoint"),
    ("omh doctor --probe", 0, "judge"),
    ("omh doctor", 0, "passes in a fresh slot"),
    ("omh end", 0, "verified-remote-backup"),
    ("omh eval ", 0, "Falsely claimed"),
    ("omh evaluate", 0, "omh ship"),
    ("omh implement", 0, "omh evaluate"),
    ("omh init", 0, "make test"),
    ("omh log", 0, "landed"),
    ("omh man", 0, "The man pages are in"),
    ("omh mcp register", 0, ".mcp.json"),
    ("omh memory", 0, "staging"),
    ("omh next", 0, "omh submit"),
    ("omh plan", 0, "omh approve"),
    ("omh plugin install db", 0, "2 tools"),
    ("omh prompt", 0, "{{"),
    ("omh report", 0, "## Landed"),
    ("omh research", 0, "research.md"),
    ("omh revert", 0, "waits for your review"),
    ("omh run --forever", 3, "cancelled"),
    ("omh run --issue", 0, "its pull request is open"),
    ("omh run --jobs", 0, "2 checkpoints"),
    ("omh run --tries", 0, "try 3"),
    ("omh run --evolve", 0, "The goal is met"),
    ("omh run \"", 0, "mission-complete"),
    ("omh run", 0, "queue-empty"),
    ("omh say", 0, "It is kept"),
    ("omh ship", 0, "main"),
    ("omh show", 0, "judge"),
    ("omh submit", 0, "pass"),
    ("omh task add", 0, "T-"),
    ("omh validate docs", 1, "1 finding"),
    ("omh watch", 3, "cancelled"),
];

#[derive(Clone)]
pub struct Block {
    pub commands: Vec<String>,
    /// Lines of its output, in which `…` stands for anything.
    shown: String,
}

pub fn blocks(page: &Path) -> Vec<Block> {
    let block = |text: &str| {
        let (typed, rest) = text.split_once("```").unwrap();
        let typed = typed.replace("\\\n", " ");
        let lines = typed.lines().filter_map(|line| line.split(" #").next()).map(str::trim);
        let shown = rest.strip_prefix("\n\n```text\n").and_then(|it| it.split("```").next());
        Block { commands: lines.map(Into::into).collect(), shown: shown.unwrap_or_default().into() }
    };
    fs::read_to_string(page).unwrap().split("```sh\n").skip(1).map(block).collect()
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
        *typo*) file=src/cli.rs ;; Greet) file=hello.txt ;; *) file=work.txt ;; esac
        mkdir -p "$(dirname "$file")"; [ ! -w . ] || echo "$title" >>"$file""#,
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
        "omh completions",
        "omh man",
    ];
    if is("omh ") && !sets_up.into_iter().any(is) && !world.has(".omh") {
        world.omh(&["init"]).exits(0);
    }
    if is("omh init --remote") {
        world.sh("git init -q --bare ../backup; git remote add origin ../backup");
    } else if is("omh next") || is("omh run --tries") {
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

fn assert_shown(shown: &str, printed: &str) {
    let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut lines = printed.lines().map(squeezed);
    for wanted in shown.lines().map(squeezed).filter(|it| !it.is_empty()) {
        let fits = |line: String| {
            let rest = |rest: &str, part: &str| Some(rest.split_once(part.trim())?.1.to_owned());
            wanted.split('…').try_fold(line, |left, part| rest(&left, part)).is_some()
        };
        assert!(lines.any(fits), "no line {wanted:?} in its place in:\n{printed}");
    }
}

fn run_page(blocks: &[Block]) {
    let has = |start| blocks.iter().flat_map(|it| &it.commands).any(|it| it.starts_with(start));
    let (world, forge) = has("omh watch").then(|| stand_in::project("github")).unzip();
    forge.iter().for_each(|it| _ = it.set(serde_json::json!({"issues": [{"title": "Add one"}]})));
    let world = world.or_else(|| has("omh eval ").then(crate::eval::project));
    let mut world = world.inspect(World::install_omh).unwrap_or_else(project);
    let own_project = world.repo.clone();
    for Block { commands, shown } in blocks {
        let mut printed = String::new();
        for command in commands {
            if let Some(folder) = command.strip_prefix("cd ") {
                world.repo.push(folder);
                continue;
            } else if command == "omh init" {
                world.repo.clone_from(&own_project);
            }
            prepare(&world, command);
            let (code, words) = match OUTCOMES.iter().find(|it| command.starts_with(it.0)) {
                _ if shown.contains("fail: ") && command == "omh check" => (1, ""),
                Some(outcome) => (outcome.1, outcome.2),
                None if command.starts_with("omh ") => panic!("what must `{command}` print?"),
                None => (0, ""),
            };
            let mut ran = type_in(&world, command);
            printed += &(ran.stderr.clone() + &ran.stdout);
            ran.stderr += &format!("\nThe command was: {}", command.to_uppercase());
            ran.exits(code).says(words);
        }
        assert_shown(shown, &printed);
    }
    if world.has(".omh") {
        world.omh(&["validate"]).exits(0);
    }
}

#[test]
#[ignore = "slow"]
fn every_command_in_a_block_of_the_manual_does_what_it_should() {
    let top = Path::new(FIXTURES).join("..");
    let files = fs::read_dir(top.join("docs")).unwrap().map(|it| it.unwrap().path());
    let files = files.chain([top.join("README.md")]).filter(|it| it.extension().unwrap() == "md");
    let mut pages: Vec<_> = files.map(|it| (blocks(&it), it)).collect();

    let all: Vec<_> =
        pages.iter().flat_map(|it| &it.0).flat_map(|it| it.commands.clone()).collect();
    for start in ELSEWHERE.iter().map(|it| it.0).chain(OUTCOMES.iter().map(|it| it.0)) {
        assert!(all.iter().any(|it| it.starts_with(start)), "no page shows `{start}` any more");
    }
    let is_elsewhere = |line: &String| ELSEWHERE.iter().any(|it| line.starts_with(it.0));
    pages.retain(|it| !it.1.ends_with("workers.md"));
    pages.iter_mut().for_each(|it| it.0.retain(|block| !block.commands.iter().any(is_elsewhere)));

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

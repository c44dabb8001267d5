//! Completions and man pages, where omh was never set up.

use crate::world::{OMH, World};

#[test]
fn bash_completes_commands_and_flags_but_no_hidden_command() {
    let world = World::bare();
    world.install("bash");
    world.write("omh.bash", &world.omh(&["completions", "bash"]).exits(0).stdout);
    let complete = |before: &str, word: &str| {
        let words =
            format!("COMP_WORDS=({before} {word}); COMP_CWORD={}", before.split(' ').count());
        let call = format!(r#"_omh omh {word} x; echo "${{COMPREPLY[@]}}""#);
        world.sh(&format!("bash -c '. ./omh.bash; {words}; {call}'"))
    };
    assert_eq!(complete("omh", "sc"), "schema");
    assert_eq!(complete("omh plugin", "in"), "install");
    assert_eq!(complete("omh run", "--in"), "--in-place");
}

#[test]
fn every_shell_gets_a_script_and_an_unknown_one_the_list() {
    let world = World::bare();
    for shell in ["zsh", "Fish", "elvish", "powershell"] {
        world.omh(&["completions", shell]).exits(0).says("max-cost");
    }
    assert_eq!(world.json(&["completions", "zsh"])["shell"], "zsh");
    world.omh(&["completions", "tcsh"]).exits(2).says("bash");
    assert_eq!(world.sh(&format!("'{OMH}' completions zsh 2>&1 | head -n 1")), "#compdef omh");
}

#[test]
fn each_command_gets_a_man_page() {
    let world = World::bare();
    world.omh(&["man", "man/man1"]).exits(0);
    assert!(world.read("man/man1/omh.1").contains("Exit codes"));
    assert!(world.read("man/man1/omh-task-add.1").contains(r"\-\-criterion"));
    assert!(!world.has("man/man1/omh-screen.1"));
    world.omh(&["man", "man/man1/omh.1"]).exits(1).says("Cannot write");
}

//! What a person types is understood, passed to the roles, or refused with its line.

use serde_json::json;

use crate::world::{MANIFEST, QUEUE, World};

#[test]
fn each_role_is_told_a_tasks_heading_and_details() {
    let world = World::ready(&[]);
    let list = "## Login\n- [ ] tests\n  - a wrong\u{a0}password\n\n## Signup\n- [ ] tests\n\
                - [ ] never\n- check: false\n";
    world.write(QUEUE, &(world.read(QUEUE) + "\n" + list));
    world.play("executor", r#"echo "$nth" >>"$title.txt"; echo Done."#);
    world.run(&[]).ends("blocked");
    assert_eq!(world.landed(), ["tests", "tests"]);
    for prompts in ["executor", "judge"].map(|it| world.prompts(it)) {
        assert!(prompts[0].contains("## Login") && prompts[0].contains("a wrong password"));
        assert!(prompts[1].contains("## Signup") && !prompts[1].contains("password"));
    }
}

#[test]
fn ordinary_typography_is_taken_and_a_hidden_character_is_not() {
    let world = World::ready(&[]);
    let add = |title| world.omh(&["task", "add", title, "--json"]);
    assert_eq!(add("10\u{a0}km hy\u{ad}phen").exits(0).json()["title"], "10 km hyphen");
    assert_eq!(add("أضف\u{200f} API").exits(0).json()["title"], "أضف API");
    assert_eq!(add("แก้\u{200b}ไข").exits(0).json()["title"], "แก้ไข");
    add("pay\u{200b}ment").exits(2).says("U+200B");
    world.omh(&["task", "add", "a", "--check", "make\u{a0}test"]).exits(2).says("U+00A0");
}

#[test]
fn a_path_with_brackets_is_a_path() {
    let world = World::ready(&[]);
    world.task(&["page", "--owns", "app/[user-id]/**"]);
    world.play("executor", "mkdir -p 'app/[user-id]'; echo a >'app/[user-id]/page.js'; echo Done.");
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.calls(), ["executor 1", "judge 1"]);
}

#[test]
fn masking_changes_no_command_and_a_real_secret_in_one_is_refused() {
    let world = World::ready(&[]);
    let urls = ["postgres://postgres:postgres@localhost", "postgres://app:k3Jd9x@db:5432"];
    let checks = urls.map(|it| format!("echo {it} | grep -vq redacted && cat work.txt"));
    let task = json!({"title": "work", "criteria": [urls[0]], "checks": [checks[1]]});
    world.play("planner", &format!("plan '{task}'"));
    world.run(&["Connect", "--check", &checks[0], "--check", &checks[1]]).ends("mission-complete");
    assert!(world.read(QUEUE).contains(&format!("criterion: {}", urls[0])));

    let token = format!("curl -H 'token: ghp_{}'", "Zx8kQ2".repeat(6));
    for check in [&token, "psql postgres://app:k3Jd9x@db.shop.com"] {
        let ran = world.omh(&["task", "add", "a", "--check", check]).exits(2).says("--allow-env");
        assert!(!ran.stderr.contains("k3Jd9x") && !ran.stderr.contains("Zx8kQ2"));
    }
}

#[test]
fn settings_are_read_as_omh_prints_them_and_one_out_of_place_is_refused() {
    let world = World::ready(&[]);
    world.configure(
        "checks: cat .env\ncopy: .env, .env.local\nbudgets:\n  cost_usd: $10\n  tokens: 2.5M",
    );
    world.write("../state/config.yml", "---\nbudgets:\n  rounds: 7 rounds\n---\n");
    world.run(&[]).exits(0).says("7 rounds, 8h, $10, 2.5M tokens").says("cat .env");
    world.run(&["--max-tokens", "3M"]).exits(0).says("3M tokens");

    let manifest = world.read(MANIFEST);
    world.write(MANIFEST, &manifest.replace("$10", "plenty"));
    world.run(&[]).exits(2).says("`plenty` is not US dollars, such as 25");
    world.write(MANIFEST, &format!("{manifest}budgets:\n  rounds: 1\n"));
    let line = manifest.lines().count() + 1;
    world.run(&[]).exits(2).says(&format!("{MANIFEST}:{line}: `budgets` stands outside"));
    world.write(MANIFEST, &manifest);
    world.write(".omh/config.yml", "");
    world.run(&[]).exits(2).says("omh does not read this file");
    world.write("../state/config.yaml", "");
    world.run(&[]).exits(2).says("config.yml exist");
}

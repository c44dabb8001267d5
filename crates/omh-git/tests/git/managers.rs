//! The hook managers that people use, as they install themselves.

use crate::world::{MESSAGE, World, accepted, refused};

#[tokio::test]
#[ignore = "needs husky, lint-staged, commitlint and prettier"]
async fn husky_with_lint_staged_and_commitlint() {
    let world = World::new(
        r#"put package.json '{"lint-staged": {"*.js": "prettier --write"}}'; husky
        put .husky/pre-commit lint-staged; put .husky/commit-msg 'commitlint --edit "$1"'
        put .commitlintrc.json '{"rules": {"type-empty": [2, "never"]}}'; save"#,
    )
    .await;
    let (before, conventional) = (world.state(), format!("feat: {MESSAGE}"));
    let hooked = world.hooked("put x.js 'let  x=1'", "husky", &[MESSAGE, &conventional]).await;
    let (commit, message) = accepted(hooked);
    assert_eq!(
        [world.changed(&commit), world.show(&commit, "x.js"), message],
        ["A x.js", "let x = 1;", &conventional]
    );

    let said =
        refused(world.hooked("put x.js 'let ('; rm .husky/pre-commit", "", &[&conventional]).await);
    assert!(said.contains("SyntaxError"), "{said}");
    let said = refused(world.hooked("put x.js 'x;'", "", &[MESSAGE]).await);
    assert!(said.contains("type may not be empty"), "{said}");
    assert_eq!(world.state(), before);
}

#[tokio::test]
#[ignore = "needs pre-commit"]
async fn the_pre_commit_framework() {
    let world = World::new(
        r#"put .pre-commit-config.yaml 'repos:
- repo: local
  hooks:
  - {id: trim, name: trim, language: system, files: txt$, entry: "sed -i s/_*$//"}
  - {id: todo, name: todo, language: pygrep, files: txt$, entry: TODO}'
        save; pre-commit install"#,
    )
    .await;
    let (commit, _) = accepted(world.hooked("put a.txt new__", "", &[MESSAGE]).await);
    assert_eq!(world.show(&commit, "a.txt"), "new");
    for agent in ["put a.txt TODO", "put a.txt TODO; put .pre-commit-config.yaml 'repos: []'"] {
        let said = refused(world.hooked(agent, "", &[MESSAGE]).await);
        assert!(said.contains("a.txt:1:TODO"), "{said}");
    }
}

//! Real package managers, on dependencies that lie in the repository.

use std::path::Path;

use omh_process::Env;
use omh_toolchain::PrepareError;

use crate::world::{World, write};

fn package(name: &str) -> String {
    format!(r#"{{"name": "{name}", "version": "1.0.0", "bin": {{"{name}": "cli.js"}}}}"#)
}

/// A workspace whose test prints what its packages export.
fn workspace(tools: &[&str], range: &str, locked: bool) -> (World, impl Fn(&[&str]) -> String) {
    let range = range.to_owned();
    let root = move |names: &[&str]| {
        let needs: Vec<_> = names.iter().map(|name| format!(r#""{name}": "{range}""#)).collect();
        format!(
            r#"{{"name": "root", "private": true, "workspaces": ["packages/*"],
                "scripts": {{"test": "node t.js"}}, "devDependencies": {{{}}}}}"#,
            needs.join(", ")
        )
    };
    let files = [
        ("package.json", &*root(&["one"])),
        ("packages/one/package.json", &package("one")),
        ("packages/one/index.js", "module.exports = 'user'"),
        ("packages/one/cli.js", "#!/usr/bin/env node\nconsole.log(require('./index.js'))"),
        ("t.js", "console.log('from', require('one'))"),
    ];
    let mut world = World::new(&[tools, &["node"]].concat(), &files);
    world.set("NODE_ENV", if locked { "production" } else { "test" });
    for (name, value) in [
        ("npm_config_offline", "true"),
        ("npm_config_audit", "false"),
        ("npm_config_update_notifier", "false"),
        ("YARN_ENABLE_TELEMETRY", "0"),
    ] {
        world.set(name, value);
    }
    (world, root)
}

/// The slot tests its own packages, and follows a dependency that a candidate adds.
async fn exercise(tools: &[&str], range: &str, lock: &str, adjust: impl Fn(&World)) {
    for locked in [true, false] {
        let (world, root) = workspace(tools, range, locked);
        adjust(&world);
        let lock = format!("NODE_ENV=test {lock}");
        if locked {
            world.user(&lock);
        }
        world.clone_slot();
        world.candidate(&[("packages/one/index.js", "module.exports = 'slot'")]);
        let env = world.round().await;
        assert!(world.run(&env, &world.test_command()).contains("from slot"));
        assert_eq!(world.run(&env, "git status --porcelain"), "");
        let stamp = || world.slot.state.join("setup.json").metadata().unwrap().modified().unwrap();
        let stamped = stamp();
        world.round().await;
        assert_eq!(stamp(), stamped);

        world.candidate(&[
            ("package.json", &root(&["one", "two"])),
            ("packages/two/package.json", &package("two")),
            ("packages/two/index.js", "module.exports = 'two'"),
            ("packages/two/cli.js", "#!/usr/bin/env node"),
            ("t.js", "console.log('from', require('two'))"),
        ]);
        if locked {
            world.run(&env, "rm -rf node_modules");
            world.run(&env, &format!("{lock} && git commit -qam lock --allow-empty"));
            world.run(&env, "git clean -fdxq");
        }
        assert!(world.run(&world.round().await, &world.test_command()).contains("from two"));
    }
}

#[tokio::test]
async fn npm() {
    exercise(&["npm"], "*", "npm install", |_| ()).await;
}

#[tokio::test]
#[ignore = "needs pnpm"]
async fn pnpm() {
    let adjust = |world: &World| {
        write(&world.checkout, &[("pnpm-workspace.yaml", "packages:\n  - packages/*\n")]);
    };
    exercise(&["pnpm"], "workspace:*", "pnpm install", adjust).await;
}

#[tokio::test]
#[ignore = "needs yarn 1"]
async fn yarn_classic() {
    let adjust = |world: &World| {
        write(
            &world.checkout,
            &[(".yarnrc", "--install.offline true\ndisable-self-update-check true\n")],
        )
    };
    exercise(&["yarn"], "1.0.0", "yarn install", adjust).await;
}

#[tokio::test]
#[ignore = "needs OMH_TEST_YARN_BERRY, the program of yarn 4"]
async fn yarn_berry() {
    let adjust = |world: &World| {
        world.link("yarn", Path::new(&std::env::var("OMH_TEST_YARN_BERRY").unwrap()));
        let ignored = (".gitignore", ".yarn\n.pnp.*\n");
        write(&world.checkout, &[(".yarnrc.yml", "enableNetwork: false\n"), ignored]);
    };
    exercise(&[], "workspace:*", "yarn install", adjust).await;
}

#[tokio::test]
#[ignore = "needs bun"]
async fn bun() {
    let adjust = |world: &World| write(&world.checkout, &[("bunfig.toml", "")]);
    exercise(&["bun"], "workspace:*", "bun install", adjust).await;
}

#[tokio::test]
async fn a_lock_file_that_is_out_of_date_fails_the_set_up() {
    let (world, root) = workspace(&["npm"], "*", false);
    world.user("npm install");
    world.clone_slot();
    assert_eq!(world.run(&world.round().await, "one"), "user");
    let two = ("packages/two/package.json", &*package("two"));
    world.candidate(&[("package.json", &root(&["one", "two"])), two]);
    let Err(PrepareError::Setup { command, output }) = world.try_round().await else { panic!() };
    assert!(command == "npm ci" && output.contains("in sync"), "{output}");
}

const MAKE_WHEEL: &str = r#"
import sys, zipfile
name = sys.argv[1]
with zipfile.ZipFile(f"{name}-1-py3-none-any.whl", "w") as wheel:
    info = f"{name}-1.dist-info/"
    wheel.writestr(f"{name}.py", "")
    wheel.writestr(info + "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr(info + "RECORD", "")
"#;

const PYTHON_TEST: &str = "import unittest, app, one\nclass T(unittest.TestCase):\n    \
                           def test_a(self): self.assertEqual(app.WHO, 'slot')\n";

/// The slot gets an environment of its own, although the user has one activated.
async fn exercise_python(manager: &str, pyproject: &str, add: &str) {
    let files = [
        ("pyproject.toml", pyproject),
        ("src/app/__init__.py", "WHO = 'user'"),
        ("tests/test_a.py", PYTHON_TEST),
        ("make_wheel.py", MAKE_WHEEL),
    ];
    let mut world = World::new(&["python3", manager, "find", "sort"], &files);
    world.set("UV_OFFLINE", "1");
    world.set("POETRY_KEYRING_ENABLED", "false");
    let venv = world.root.join("venv");
    world.user("python3 -m venv --without-pip ../venv");
    world.activate(&venv);
    world.set("UV_PROJECT_ENVIRONMENT", &venv);
    let add = |name| format!("python make_wheel.py {name} && {add} ./{name}-1-py3-none-any.whl");
    world.user(&add("one"));
    let users = "find ../venv -name __pycache__ -prune -o -print | sort; python -c 'import app; print(app)'";
    let before = world.user(users);

    world.clone_slot();
    world.candidate(&[("src/app/__init__.py", "WHO = 'slot'")]);
    let env = world.round().await;
    assert!(world.run(&env, &world.test_command()).contains("Ran 1 test"));
    let prefix = world.run(&env, "python -c 'import sys; print(sys.prefix)'");
    assert_eq!(Path::new(&prefix), world.slot.tree.join(".venv"));

    world.run(&env, &format!("{} && git add -A && git commit -qm two", add("two")));
    world.run(&world.round().await, "python -c 'import two'");
    world.run(&Env::new(), "git reset -q --hard HEAD~");
    world.fail(&world.round().await, "python -c 'import two'");
    assert_eq!(world.user(users), before);
}

const PROJECT: &str = "[project]\nname = \"app\"\nversion = \"1\"\nrequires-python = \">=3.9\"\n";

#[tokio::test]
#[ignore = "needs uv"]
async fn uv() {
    let backend = "[build-system]\nrequires = [\"uv_build\"]\nbuild-backend = \"uv_build\"\n";
    exercise_python("uv", &format!("{PROJECT}{backend}"), "uv add").await;
}

#[tokio::test]
#[ignore = "needs poetry"]
async fn poetry() {
    let add = "add() { poetry add \"$1\" && poetry install; } && add";
    let dynamic = "dynamic = [\"dependencies\"]\n[tool.poetry.dependencies]\n";
    exercise_python("poetry", &format!("{PROJECT}{dynamic}"), add).await;
}

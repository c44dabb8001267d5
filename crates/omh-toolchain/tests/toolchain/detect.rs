use std::fs;
use std::os::unix::fs::symlink;

use omh_toolchain::{CiCheck, Detected};

use crate::world::{Files, toolchain, write};

/// The tools on `PATH`, the tree, and what is found, a line each.
type Row<'a> = (&'a str, Files<'a>, &'a str);

const UNITTEST: &str = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n";
const PYTEST: &str = "def test_a(): pass\n";
const OWN_PYTHON: &str = "python3 -m venv .venv && .venv/bin/python -m pip install ";
const JEST: (&str, &str) = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
const CARGO: (&str, &str) = ("Cargo.toml", "[package]\nname = \"a\"\n");

fn detect(tools: &str, files: Files, save: fn(&str) -> String) -> Detected {
    let dir = tempfile::tempdir().unwrap();
    let (bin, tree) = (dir.path().join("bin"), dir.path().join("tree"));
    for tool in tools.split_whitespace() {
        write(&bin, &[(tool, "#!/bin/sh\n: > \"$0.ran\"\n")]);
    }
    for (name, text) in files {
        write(&tree, &[(name, &save(text))]);
    }
    let found = toolchain(&tree, vec![("PATH".into(), bin.clone().into())]).detect(&tree);
    assert!(tools.split_whitespace().all(|tool| !bin.join(format!("{tool}.ran")).exists()));

    let clues = omh_toolchain::clues(&files.iter().map(|it| it.0).collect::<Vec<_>>());
    // The tree is the checkout here too, whose own environment is no part of a commit.
    let others = files.iter().filter(|it| !clues.contains(it.0) && !it.0.starts_with(".venv/"));
    others.for_each(|it| fs::remove_file(tree.join(it.0)).unwrap());
    let by_clues = toolchain(&tree, vec![("PATH".into(), bin.into())]).detect(&tree);
    assert_eq!(by_clues.checks, found.checks, "from {clues:?} alone");
    found
}

/// Each row holds for clean files, and for files saved with a byte order mark and CRLF.
fn check(rows: &[Row]) {
    let saves: [fn(&str) -> String; 2] =
        [str::to_owned, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for ((tools, files, expected), save) in rows.iter().flat_map(|row| saves.map(|it| (row, it))) {
        let found = detect(tools, files, save);
        let setup = found.setup.iter().map(|command| format!("setup: {command}"));
        let checks = found.checks.iter().map(|(name, command)| format!("{name}: {command}"));
        let notes = found.notes.iter().map(|note| format!("note: {note}"));
        let lines: Vec<_> = setup.chain(checks).chain(notes).collect();
        assert_eq!(lines.join("\n"), *expected, "{files:?}");
    }
}

#[test]
#[rustfmt::skip]
fn cargo_and_go() {
    check(&[
        ("", &[("README.md", "")], ""),
        ("cargo-clippy", &[CARGO], "test: cargo test"),
        ("cargo-clippy", &[("Cargo.toml", "[workspace]\n[workspace.lints.clippy]\nall = \"warn\"\n")],
            "lint: cargo clippy --workspace --all-targets -- -D warnings\ntest: cargo test --workspace"),
        ("cargo-clippy rustup", &[CARGO, ("clippy.toml", "")],
            "test: cargo test\nnote: Cargo.toml: there is no lint check, because clippy is not installed"),
        ("", &[("go.mod", "module a\n"), (".golangci.yml", "")], "lint: go vet ./...\ntest: go test ./..."),
        ("golangci-lint", &[("go.mod", "module a\n"), (".golangci.yml", "")],
            "lint: golangci-lint run ./...\ntest: go test ./..."),
        ("", &[("go.work", "go 1.22\nuse ./a // first\nuse (\n\t./user\n\t../away\n)\n")],
            "lint: go vet ./a/... ./user/...\ntest: go test ./a/... ./user/..."),
    ]);
}

#[test]
#[rustfmt::skip]
fn node_package_managers() {
    let named = |manager| format!(r#"{{"packageManager": "{manager}", "dependencies": {{"a": "1"}}}}"#);
    check(&[
        ("", &[JEST], "test: npm test"),
        ("", &[JEST, ("package-lock.json", "{}")], "setup: npm ci\ntest: npm test"),
        ("", &[JEST, ("pnpm-lock.yaml", "")], "setup: pnpm install --frozen-lockfile\ntest: pnpm test"),
        ("", &[JEST, ("yarn.lock", "")], "setup: yarn install --frozen-lockfile\ntest: yarn test"),
        ("", &[JEST, ("yarn.lock", "__metadata:\n")], "setup: yarn install --immutable\ntest: yarn test"),
        ("", &[JEST, ("bun.lock", "")], "setup: bun install --frozen-lockfile\ntest: bun run test"),
        ("", &[("package.json", &named(""))], "setup: npm install --no-package-lock"),
        ("", &[("package.json", &named("pnpm@10.0.0"))], "setup: pnpm install --no-lockfile"),
        ("", &[("package.json", &named("npm@10.0.0")), ("yarn.lock", ""), ("package-lock.json", "")], "setup: npm ci"),
        ("", &[("package.json", "{}"), ("pnpm-workspace.yaml", ""), ("packages/a/package.json", JEST.1)],
            "setup: pnpm install --no-lockfile\ntest: pnpm --recursive --if-present run test"),
    ]);
}

#[test]
#[rustfmt::skip]
fn node_scripts() {
    let rows = [
        (r#""test": "echo \"Error: no test specified\" && exit 1""#, ""),
        (r#""test": "echo start && mocha""#, "test: npm test"),
        (r#""test": "jest --watch", "test:ci": "jest""#, "test: npm run test:ci"),
        (r#""test": "jest --watchAll --coverage""#, "test: jest --coverage"),
        (r#""test": "jest -w 2 --watchAll=false""#, "test: npm test"),
        (r#""test": "vitest watch src""#, "test: vitest run src"),
        (r#""test": "react-scripts test""#, "test: CI=true npm test"),
        (r#""test": "nodemon t.js""#, "note: package.json: the test script never ends: add a `test:ci` script"),
        (r#""lint": "node lint.js", "typecheck": "node types.js""#, "lint: npm run lint\ntypes: npm run typecheck"),
        (r#""lint": "eslint .""#, "note: package.json: there is no lint check, because eslint is not installed"),
        (r#""lint": "node lint.js --fix""#, "note: package.json: `lint` is passed over, since it rewrites files"),
        (r#""test": 7"#, ""),
    ];
    for (scripts, expected) in rows {
        check(&[("node", &[("package.json", &format!("{{\n\"scripts\": {{{scripts}}}}}"))], expected)]);
    }
    let tools = ("package.json", r#"{"devDependencies": {"eslint": "9", "typescript": "5"}}"#);
    check(&[
        ("", &[tools], "setup: npm install --no-package-lock"),
        ("", &[tools, ("tsconfig.json", "{}"), ("eslint.config.js", "")],
            "setup: npm install --no-package-lock\nlint: eslint .\ntypes: tsc --noEmit"),
        ("", &[("package.json", "{}"), ("tsconfig.json", "{}"), (".eslintrc", "")], ""),
        ("", &[("package.json", r#"{"scripts": {"lint": "biome ci"}, "devDependencies": {"@biomejs/biome": "2"}}"#)],
            "setup: npm install --no-package-lock\nlint: npm run lint"),
        ("", &[("test/sum.js", "require('node:test')")], "test: node --test"),
    ]);
}

#[test]
#[rustfmt::skip]
fn python() {
    let tools = ("pyproject.toml", "[tool.mypy]\n[tool.ruff]\n");
    check(&[
        ("python", &[("test_a.py", UNITTEST)], "test: python -m unittest"),
        ("", &[("tests/test_a.py", UNITTEST)], "test: python3 -m unittest discover -s tests"),
        ("pytest", &[("tests/__init__.py", ""), ("tests/test_a.py", UNITTEST)], "test: python3 -m unittest"),
        ("", &[("a_test.py", UNITTEST), ("my tests/test_b.py", UNITTEST)],
            "test: python3 -m unittest discover -p '*_test.py' && python3 -m unittest discover -s 'my tests'"),
        ("", &[("tests/test_a.py", PYTEST)], &format!("setup: {OWN_PYTHON}pytest\ntest: python -m pytest")),
        ("pytest python3", &[("tests/test_a.py", PYTEST)], "test: python3 -m pytest"),
        ("pytest", &[("tests/test_a.py", PYTEST)], "test: PYTHONPATH=\"$PWD${PYTHONPATH:+:$PYTHONPATH}\" pytest"),
        ("pytest python3", &[("test_a.py", UNITTEST), ("setup.cfg", "[tool:pytest]\n")], "test: python3 -m pytest"),
        ("pytest python3", &[("test_a.py", UNITTEST), ("requirements-ci.txt", "pytest>=8\n")], "test: python3 -m pytest"),
        ("pytest", &[("test_a.py", UNITTEST), ("requirements-ci.txt", "pytest>=8\n")], "test: python3 -m unittest"),
        ("pytest python3", &[("src/a/__init__.py", ""), ("test_a.py", PYTEST)],
            "test: PYTHONPATH=\"$PWD/src${PYTHONPATH:+:$PYTHONPATH}\" python3 -m pytest"),
        ("", &[("manage.py", "import django"), ("app/tests.py", UNITTEST)], "test: python3 manage.py test"),
        ("", &[("testimony.py", "x = 1"), ("v/pyvenv.cfg", ""), ("v/test_a.py", PYTEST)], ""),
        ("mypy ruff", &[("pyproject.toml", "")], ""),
        ("mypy ruff", &[tools], "lint: ruff check .\ntypes: mypy ."),
        ("mypy", &[tools], "types: mypy .\nnote: pyproject.toml: there is no lint check, because ruff is not installed"),
        ("", &[tools, ("uv.lock", "name = \"mypy\"\nname = \"ruff\"\n"), ("test_a.py", PYTEST)],
            "setup: uv sync --frozen\nlint: uv run --frozen ruff check .\n\
             test: uv run --frozen --with pytest python -m pytest\ntypes: uv run --frozen mypy ."),
        ("", &[("uv.lock", ""), ("pyproject.toml", "[project.optional-dependencies]\ngpu = [\"torch\"]\nqa = [\"pytest\"]\n[tool.uv.workspace]\n")],
            "setup: uv sync --frozen --all-packages --extra qa"),
        ("", &[("poetry.lock", ""), ("test_a.py", UNITTEST), ("pyproject.toml", "[tool.poetry]\nname = \"app\"\n[tool.poetry.group.test]\noptional = true\n")],
            "setup: poetry install --no-interaction --no-root --with test\ntest: poetry run python -m unittest"),
    ]);
}

#[test]
#[rustfmt::skip]
fn python_with_no_lock_file_gets_an_environment_of_its_own() {
    let (tests, listed) = (("test_a.py", PYTEST), ("requirements.txt", "six\n"));
    let package = |more| format!("[build-system]\n[project]\ndependencies = [\"six\"]\n{more}");
    let extras = package("[project.optional-dependencies]\ngpu = [\"torch\"]\ndev = [\"tox\"]\ntest = [\"pytest\"]\n");
    let groups = package("[dependency-groups]\nbase = [\"mock>=5\"]\ntests = [{include-group = \"base\"}, \"pytest\"]\ndocs = [\"sphinx\"]\n");
    let tox = "[tox]\nenvlist = py{310,311}\n[testenv]\ndeps =\n  hypothesis\n  old: six<1\n  -r ci/pins.txt\ncommands = {envpython} -m pytest {posargs}\n";
    let venv = [(".venv/pyvenv.cfg", ""), (".venv/bin/python", ""), (".venv/bin/pytest", "")];
    let six = (".venv/lib/python3/site-packages/six-1.dist-info/RECORD", "");
    let rows: [(Files, &str); 16] = [
        (&[tests, listed, ("requirements-dev.txt", "pytest"), ("docs/requirements.txt", "sphinx")], "-r requirements-dev.txt -r requirements.txt"),
        (&[tests, ("requirements/base.txt", "six"), ("requirements/test.txt", "-r base.txt\npytest"), ("requirements/docs.txt", "x")], "-r requirements/base.txt -r requirements/test.txt"),
        (&[tests, ("pyproject.toml", &extras)], "-e '.[test]'"),
        (&[tests, ("pyproject.toml", &groups)], "-e . 'mock>=5' pytest"),
        (&[tests, ("pyproject.toml", "[project]\ndependencies = [\"six\"]\n")], "pytest six"),
        (&[tests, ("setup.py", "setup(install_requires=['six'], extras_require={'testing': ['pytest', 'a[b]'], 'x': []})")], "-e '.[testing]'"),
        (&[tests, ("setup.cfg", "[options]\ninstall_requires =\n  six\n[options.extras_require]\ntest = pytest\n")], "pytest six"),
        (&[("test_a.py", UNITTEST), ("tox.ini", tox), ("ci/pins.txt", "a==1")], "-r ci/pins.txt hypothesis pytest"),
        (&[("test_a.py", UNITTEST), ("pyproject.toml", "[build-system]\nrequires = [\"hatch-vcs\"]\n")], "-e ."),
        (&[("test_a.py", UNITTEST), ("pyproject.toml", "[build-system]\n[project]\ndependencies = []\n")], ""),
        (&[tests, ("pyproject.toml", "[build-system]\n")], "-e . pytest"),
        (&[tests, ("Pipfile", "[packages]\nsix = \"==1.17\"\n[dev-packages]\npytest = \"*\"\n")], "pytest 'six==1.17'"),
        (&[tests, ("pyproject.toml", "[tool.hatch.envs.default]\ndependencies = [\"pytest\", \"six\"]\n")], "pytest six"),
        (&[tests, listed, venv[0], venv[1], venv[2], six], ""),
        (&[tests, listed, venv[0], venv[1], venv[2]], "-r requirements.txt pytest"),
        (&[CARGO, ("requirements.txt", "sphinx")], ""),
    ];
    for (files, wanted) in rows {
        let setup = detect("", files, str::to_owned).setup.unwrap_or_default();
        assert_eq!(setup.trim_start_matches(OWN_PYTHON), wanted, "{files:?}");
    }
}

#[test]
#[rustfmt::skip]
fn cmake_maven_gradle_and_task_runners() {
    let ctest = |options| format!("test: cmake -S . -B cmake-build-omh{options} && cmake --build cmake-build-omh --parallel 4 && ctest --test-dir cmake-build-omh --output-on-failure");
    let options = "option(A_BUILD_TESTS \"Tests\" OFF)\noption(A_CUDA_TEST \"\" OFF)\noption(A_TESTS \"\" ON)\ninclude(CTest)\n";
    check(&[
        ("make", &[("CMakeLists.txt", "ENABLE_TESTING()\n"), ("Makefile", "test: demo\n\t./demo\n")], &ctest("")),
        ("", &[("CMakeLists.txt", "if(WITH_CHECKS)\nenable_testing()\n"), (".travis.yml", "script: cmake -DWITH_CHECKS=ON -DASAN=ON && ctest")], &ctest(" -DWITH_CHECKS=ON")),
        ("", &[("CMakeLists.txt", options)], &ctest(" -DA_BUILD_TESTS=ON")),
        ("make", &[("CMakeLists.txt", "# enable_testing()\n"), ("Makefile", "test:\n\t./t\n")], "test: make test"),
        ("mvn", &[("pom.xml", ""), ("mvnw", ""), ("build.gradle", "")], "test: mvn --batch-mode --fail-at-end test"),
        ("", &[("pom.xml", ""), ("mvnw", "")], "test: ./mvnw --batch-mode --fail-at-end test"),
        ("", &[("settings.gradle.kts", ""), ("gradlew", "")], "test: ./gradlew test --continue --no-daemon"),
        ("just", &[CARGO, ("justfile", "test *args: build\n  cargo test\n")], "test: just test"),
        ("just", &[CARGO, ("justfile", "test name:\n  cargo test\n")], "test: cargo test"),
        ("task", &[("Taskfile.yml", "tasks:\n  test: {cmds: [./t]}\n")], "test: task test"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_projects_own_ci_says_how_it_is_checked() {
    let workflow = |on: &str, steps: &[&str]| {
        let steps: String = steps.iter().map(|it| format!("      - run: {it}\n")).collect();
        format!("on: {on}\njobs:\n  all:\n    runs-on: ubuntu-latest\n    steps:\n{steps}")
    };
    let cargo = ["cargo fmt --check", "cargo clippy --tests -- -D warnings", "cargo test --all-features", "cargo +nightly clippy"];
    let scripts = r#"{"scripts": {"build": "node b.js", "unit": "node --test", "style": "prettier --check .", "fix": "prettier --write ."}, "devDependencies": {"prettier": "3"}}"#;
    let (ci, tools) = (".github/workflows/ci.yml", "cargo-fmt cargo-clippy node dotnet");
    check(&[
        (tools, &[CARGO, ("clippy.toml", ""), (ci, &workflow("[push]", &cargo))],
            "format: cargo fmt --check\nlint: cargo clippy --tests -- -D warnings\ntest: cargo test --all-features"),
        ("", &[CARGO, (ci, &workflow("pull_request", &cargo[..2]))], "test: cargo test"),
        (tools, &[CARGO, (ci, &workflow("{push: {tags: [v1]}}", &cargo))], "test: cargo test"),
        (tools, &[CARGO, (ci, &workflow("push", &["cargo clippy ${{ matrix.flags }}"]))], "test: cargo test"),
        (tools, &[CARGO, (ci, "jobs: [")], "test: cargo test"),
        (tools, &[("package.json", scripts), (ci, &workflow("push", &["npm ci", "npm run fix", "npm run style", "npm run unit"]))],
            "setup: npm install --no-package-lock\nformat: npm run style\ntest: npm run unit"),
        ("pytest python3", &[("test_a.py", PYTEST), ("e2e/data.txt", ""), ("e2e/conftest.py", ""), (ci, &workflow("push", &["pytest -v --cov a -W error", "pytest e2e", "pytest -q"]))],
            "test: python3 -m pytest -W error\ntest-2: python3 -m pytest e2e"),
        ("jest", &[JEST, (ci, &workflow("push", &["npm test\n        env: {SLOW: 1, FORCE_COLOR: 1, KEY: '${{ secrets.KEY }}'}"]))], "test: SLOW=1 npm test"),
        (tools, &[CARGO, (ci, &workflow("push", &["cargo clippy --message-format=json | sarif", "cargo fmt --check\n        continue-on-error: true"]))], "test: cargo test"),
        (tools, &[(".gitlab-ci.yml", "unit:\n  script:\n    - dotnet restore\n    - dotnet test -c Release\n")], "test: dotnet test -c Release"),
        ("", &[("test_a.py", UNITTEST), ("setup.py", ""), ("noxfile.py", "@nox.session\ndef lint(session):\n    session.install('ruff')\n    session.run('ruff', 'check', *session.posargs)\n")],
            &format!("setup: {OWN_PYTHON}-e . ruff\nlint: ruff check\ntest: python -m unittest")),
    ]);
}

#[test]
fn each_check_of_ci_is_run_or_left_out_with_a_reason() {
    let tox = "[tox]\nenvlist = py311,docs,packaging\n[testenv]\ncommands = pytest --cov\n\
               [testenv:docs]\ncommands = sphinx-build docs out\n[testenv:release]\ncommands = build\n\
               [testenv:packaging]\ndeps = check-manifest\ncommands = check-manifest\n";
    let workflow = "on: push\njobs:\n  a:\n    steps:\n      - uses: actions/checkout@v4\n      \
                    - run: pip install tox && tox && git diff --exit-code\n      - uses: pre-commit/action@v3\n";
    let dir = tempfile::tempdir().unwrap();
    write(
        dir.path(),
        &[("test_a.py", UNITTEST), ("tox.ini", tox), (".github/workflows/a.yml", workflow)],
    );
    let toolchain = toolchain(dir.path(), Vec::new());
    let account = |checks: &[String]| {
        let line = |it: CiCheck| {
            format!("{} [{}] {}", it.command, it.source, it.runs_as.or(it.left_out).unwrap())
        };
        Vec::from_iter(toolchain.ci(dir.path(), checks).into_iter().map(line))
    };
    let expected = [
        "pytest --cov [tox.ini, tests] python -m pytest",
        "sphinx-build docs out [tox.ini, docs] sphinx-build is not installed",
        "check-manifest [tox.ini, packaging] check-manifest is not installed",
        "git diff --exit-code [a.yml, a] git is not installed",
        "pre-commit/action [a.yml, a] only the CI service can run it",
    ];
    assert_eq!(account(&toolchain.detect(dir.path()).tests()), expected);
    assert!(account(&["true".into()])[0].ends_with("it is not among the checks"));
}

#[test]
#[rustfmt::skip]
fn make() {
    check(&[
        ("make", &[("Makefile", "check: all\n\t./t\n")], "test: make check"),
        ("make", &[("Makefile", "test := 1\nall: ; : test\n# test:\n")], ""),
        ("make", &[("Makefile", "test:\n\t./t\n"), ("test/a", "")], "test: make -B test"),
        ("make", &[("Makefile", ".PHONY: a \\\n test\ntest:\n\t./t\n"), ("test/a", "")], "test: make test"),
        ("make cargo", &[CARGO, ("Makefile", "test lint:\n\t@cargo $(X)\n")], "lint: make lint\ntest: make test"),
        ("make cargo", &[CARGO, ("Makefile", "check:\n\tcargo check\n")], "test: cargo test"),
        ("make", &[CARGO, ("Makefile", "test:\n\tdocker run t\n")],
            "test: cargo test\nnote: Makefile: `test` is passed over, because docker is not installed"),
        ("make", &[("Makefile", "lint: sh\nsh:\n\tshellcheck *.sh\n")],
            "note: Makefile: `lint` is passed over, because shellcheck is not installed"),
    ]);
}

#[test]
#[rustfmt::skip]
fn several_projects() {
    check(&[
        ("", &[CARGO, JEST], "cargo-test: cargo test\nnode-test: npm test"),
        ("make cargo", &[CARGO, JEST, ("Makefile", "test:\n\tcargo test\n")], "make-test: make test\nnode-test: npm test"),
        ("", &[("api/Cargo.toml", ""), ("my web/package.json", JEST.1), ("my web/package-lock.json", ""), ("examples/go.mod", "")],
            "setup: (cd './my web' && npm ci)\napi-test: cd ./api && cargo test\nmy web-test: cd './my web' && npm test"),
        ("", &[("services/api/go.mod", ""), ("services/api/tool/Cargo.toml", "")], "lint: cd ./services/api && go vet ./...\ntest: cd ./services/api && go test ./..."),
        ("", &[("package.json", r#"{"workspaces": ["p/*"], "scripts": {"test": "npm test -ws"}}"#), ("p/a/package.json", JEST.1), ("p/b/package.json", JEST.1), ("q/package.json", JEST.1)],
            "setup: npm install --no-package-lock\np/a-test: cd ./p/a && npm test\np/b-test: cd ./p/b && npm test"),
        ("", &[("$(x)/Cargo.toml", "")], "test: cd './$(x)' && cargo test"),
        ("", &[CARGO, ("web/package.json", JEST.1)], "test: cargo test"),
        ("", &[CARGO, ("tests/fixtures/test_a.py", PYTEST), ("scripts/test_release.py", PYTEST)], "test: cargo test"),
        ("", &[CARGO, ("tests/test_cli.py", UNITTEST)], "cargo-test: cargo test\npython-test: python3 -m unittest discover -s tests"),
    ]);
}

#[test]
fn a_broken_manifest_gives_a_note() {
    let deep = "[".repeat(100_000);
    let rows = [
        ("package.json", "{\n\"scripts\": {,}}", "line 2"),
        ("package.json", &deep, "recursion limit"),
        ("Cargo.toml", "[package]\nname = é\n", "line 2"),
        ("pyproject.toml", &format!("a = {deep}"), "line 1"),
    ];
    for (name, text, expected) in rows {
        let notes = detect("", &[(name, text)], str::to_owned).notes;
        assert!(notes[0].starts_with(name) && notes[0].contains(expected), "{notes:?}");
    }
    assert_eq!(detect("", &[("package.json", "[1]")], str::to_owned), Detected::default());
}

#[test]
fn an_endless_or_huge_manifest_is_not_read() {
    let dir = tempfile::tempdir().unwrap();
    symlink("/dev/zero", dir.path().join("package.json")).unwrap();
    fs::File::create(dir.path().join("pyproject.toml")).unwrap().set_len(1 << 30).unwrap();
    let notes = toolchain(dir.path(), Vec::new()).detect(dir.path()).notes;
    assert!(notes[0].contains("not a regular file") && notes[1].contains("64 MiB"), "{notes:?}");
}

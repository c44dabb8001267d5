//! An environment of the user's must give a slot its packages, and not the checkout's code.

use std::path::{Path, PathBuf};

use omh_process::Env;

use crate::world::{World, write};

const WHO: &str = "python -c 'import app; print(app.WHO)'";

fn project(package: &str, pyproject: &str) -> World {
    let init = format!("{package}/__init__.py");
    let files = [
        (init.as_str(), "WHO = 'user'\ndef main(): print(WHO)\n"),
        (&format!("{package}/old.py"), ""),
        ("pyproject.toml", pyproject),
        (".gitignore", "build\n"),
    ];
    let world = World::new(&["python3"], &files);
    world.clone_slot();
    world.run(&Env::new(), &format!("rm {package}/old.py"));
    world.candidate(&[(&init, "WHO = 'slot'\ndef main(): print(WHO)\n")]);
    world
}

/// Makes an environment with one package in it, and returns its `site-packages`.
fn make_venv(world: &World, venv: &Path) -> PathBuf {
    let python = venv.join("bin/python");
    let ask = "import site; print(site.getsitepackages()[0])";
    let script = format!("python3 -m venv --without-pip {venv:?} && {python:?} -c '{ask}'");
    let packages = PathBuf::from(world.user(&script));
    write(&packages, &[("dependency.py", "")]);
    packages
}

#[tokio::test]
async fn a_path_file_leads_to_the_slot() {
    for (place, activated) in
        [("venv", true), ("my project/.venv", true), ("my project/.venv", false)]
    {
        let mut world = project("src/app", "");
        let venv = world.root.join(place);
        let packages = make_venv(&world, &venv);
        write(&packages, &[("app.pth", world.checkout.join("src").to_str().unwrap())]);
        let script = format!("#!{}/bin/python\nimport app\napp.main()\n", venv.display());
        write(&venv, &[("bin/who", &script), ("bin/native", "#!/bin/sh\necho native")]);
        if activated {
            world.activate(&venv);
            assert_eq!(world.run(&Env::new(), WHO), "user");
        }
        for _ in 0..2 {
            let env = world.round().await;
            let by_path = format!("{:?} -c 'import app; app.main()'", venv.join("bin/python"));
            let isolated = "python -I -c 'import app; app.main()'";
            for command in [WHO, "who", "PYTHONPATH=. who", isolated, &by_path] {
                assert_eq!(world.run(&env, command), "slot", "{place}: {command}");
            }
            assert_eq!(world.run(&env, "python -c 'import dependency' && native"), "native");
            if place.ends_with(".venv") {
                assert_eq!(
                    world.run(&env, ".venv/bin/who; . .venv/bin/activate; who"),
                    "slot\nslot"
                );
            }
        }
        world.run(&Env::new(), "git rm -rq src && git commit -qm gone");
        assert!(world.fail(&world.round().await, WHO).contains("No module named 'app'"));
    }
}

#[tokio::test]
async fn without_an_environment_the_import_path_is_moved_and_sitecustomize_still_runs() {
    let mut world = project("src/app", "");
    let packages = PathBuf::from(world.user("python3 -m site --user-site"));
    write(&packages, &[("app.pth", world.checkout.join("src").to_str().unwrap())]);
    let who = "python3 -c 'import app; app.main()'";
    assert_eq!(world.run(&Env::new(), who), "user");
    assert_eq!(world.run(&world.round().await, who), "slot");

    write(&world.root, &[("extra/sitecustomize.py", "print('customised')")]);
    let dirs = [world.root.join("extra"), world.checkout.join("src")];
    world.set("PYTHONPATH", std::env::join_paths(dirs).unwrap());
    assert_eq!(world.run(&world.round().await, who), "customised\nslot");
}

#[tokio::test]
async fn a_copy_of_the_project_is_a_fault_and_a_copy_of_another_is_not() {
    let mut world = project("src/app", "");
    let venv = world.root.join("venv");
    let packages = make_venv(&world, &venv);
    world.activate(&venv);
    for (source, is_fault) in [("other", false), ("my%20project", true)] {
        let origin = format!(r#"{{"url": "file://{}/{source}"}}"#, world.root.display());
        write(&packages, &[("app-1.dist-info/direct_url.json", &origin)]);
        assert_eq!(world.try_round().await.is_err(), is_fault);
    }
    assert!(world.fault().await.cure.contains("`pip install -e .`"));
}

const SETUPTOOLS: &str = "[project]\nname = \"app\"\nversion = \"1\"\nscripts.who = \"app:main\"\n";
const PIP: &str = "pip install -q --no-index --no-build-isolation --disable-pip-version-check";

/// An activated environment into which real pip has installed the project.
fn installed(package: &str, pyproject: &str, how: &str) -> World {
    let mut world = project(package, pyproject);
    let tools = std::env::var("OMH_TEST_PYTHON").unwrap();
    let tools =
        world.user(&format!("{tools:?} -c 'import site; print(site.getsitepackages()[0])'"));
    world.slot.access.iter_mut().for_each(|it| it.readable.push(tools.clone().into()));
    let venv = world.root.join("venv");
    write(&make_venv(&world, &venv), &[("0-tools.pth", &tools)]);
    let main = "from pip._internal.cli.main import main\nraise SystemExit(main())";
    write(&venv, &[("bin/pip", &format!("#!{}/bin/python\n{main}\n", venv.display()))]);
    world.activate(&venv);
    world.user(&format!("{PIP} {how}"));
    assert_eq!(world.run(&Env::new(), "who"), "user");
    world
}

#[tokio::test]
#[ignore = "needs OMH_TEST_PYTHON, with pip, setuptools, hatchling, editables and pytest"]
async fn real_editable_installs_import_the_slot() {
    let hatch =
        format!("{SETUPTOOLS}[build-system]\nrequires = []\nbuild-backend = \"hatchling.build\"\n");
    let exact = format!("{hatch}[tool.hatch.build]\ndev-mode-exact = true\n");
    for (package, pyproject) in
        [("src/app", SETUPTOOLS), ("app", SETUPTOOLS), ("app", &hatch), ("app", &exact)]
    {
        let world = installed(package, pyproject, "-e .");
        world.candidate(&[(
            "tests/test_a.py",
            "import app\ndef test_a(): assert app.WHO == 'slot'",
        )]);
        let env = world.round().await;
        assert_eq!(world.run(&env, "who"), "slot", "{package} {pyproject}");
        assert!(world.run(&env, &world.test_command()).contains("1 passed"));
        assert!(world.fail(&env, "python -c 'import app.old'").contains("No module named"));
    }
}

#[tokio::test]
#[ignore = "needs OMH_TEST_PYTHON, with pip, setuptools, hatchling, editables and pytest"]
async fn the_cure_for_a_copy_works_and_leaves_the_users_environment_alone() {
    for how in [".", "-e . --config-settings editable_mode=strict"] {
        let mut world = installed("src/app", SETUPTOOLS, how);
        assert!(world.fault().await.cause.contains("app is installed in"));
        world.slot.setup = Some(format!("{PIP} -e ."));
        for _ in 0..2 {
            assert_eq!(world.run(&world.round().await, "who"), "slot");
        }
        assert_eq!(world.user("who"), "user");
    }
}

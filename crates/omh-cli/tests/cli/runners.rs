//! Real test runners whose tests omh must know by name: behind a red base, one more failure shows.
//!
//! Each project has a test that fails already, and one that passes while `answer.txt` says 42.

use crate::world::World;

fn names_the_test_that_breaks(tools: &str, check: &[&str], files: &[(&str, &str)], name: &str) {
    let world = World::with(&[files, &[("answer.txt", "42")]].concat());
    world.install(tools);
    let verdict = |answer| {
        world.write("answer.txt", answer);
        world.omh(&[&["check", "HEAD"], check].concat())
    };
    verdict("42\n").exits(0).says("1 passed, 1 failed as before");
    verdict("41\n").exits(1).says(&format!("now fails on `{name}`."));
}

#[test]
#[ignore = "needs CMake"]
fn ctest() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(a NONE)\nenable_testing()\n\
                 add_test(NAME old COMMAND sh -c \"echo 1..2; echo not ok 1; false\")\n\
                 add_test(NAME answer COMMAND grep 42 ${CMAKE_SOURCE_DIR}/answer.txt)\n";
    let (tools, files) = ("cmake ctest make uname", [("CMakeLists.txt", lists)]);
    names_the_test_that_breaks(tools, &[], &files, "answer");
    let quiet = "cmake -B out >/dev/null && ctest --test-dir out -Q";
    let lists = lists.replace("echo 1..2; echo not ok 1; ", "");
    for check in [quiet, "cmake -B out && make -C out test"] {
        names_the_test_that_breaks(
            tools,
            &["--check", check],
            &[("CMakeLists.txt", &lists)],
            "answer",
        );
    }
}

#[test]
#[ignore = "needs RSpec"]
fn rspec() {
    let spec = "describe 'Shop' do\n  it('is old') { expect(1).to eq 2 }\n  \
                it('answers') { expect(File.read('answer.txt').to_i).to eq 42 }\nend\n";
    let (files, name) = ([("spec/a_spec.rb", spec)], "spec/a_spec.rb › Shop › answers");
    names_the_test_that_breaks("ruby rspec", &["--check", "rspec"], &files, name);
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit() {
    let test = "<?php\nclass ShopTest extends PHPUnit\\Framework\\TestCase {\n\
                function testOld() { $this->assertTrue(false); }\n\
                function testAnswer() { $this->assertEquals(42, (int) file_get_contents('answer.txt')); }\n}\n";
    let files = [("tests/ShopTest.php", test), ("run.sh", "phpunit tests\n")];
    for check in ["phpunit tests", "sh run.sh"] {
        names_the_test_that_breaks(
            "php phpunit",
            &["--check", check],
            &files,
            "ShopTest::testAnswer",
        );
    }
}

#[test]
#[ignore = "needs AVA"]
fn ava() {
    let ava = omh_process::find_program("ava", &std::env::var_os("PATH").unwrap()).unwrap();
    let main = ava.canonicalize().unwrap().with_file_name("main.mjs");
    let test = format!(
        "import test from {main:?};\nimport fs from 'node:fs';\n\
         test('is old', () => {{ throw new Error(`${{Math.random()}}`); }});\n\
         test('answers', t => t.is(Number(fs.readFileSync('answer.txt')), 42, 'a message'));\n"
    );
    let files = [("package.json", r#"{"scripts": {"test": "ava"}}"#), ("test.mjs", &test)];
    names_the_test_that_breaks("node npm ava", &[], &files, "answers");
}

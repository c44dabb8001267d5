use omh_attention::Strategy;

use crate::{Project, paths, sorted};

#[test]
fn a_symbol_goes_to_its_whole_definition() {
    // Each definition is lines 3 to 5, and a comment that looks like one comes first.
    for (extension, comment, definition) in [
        ("rs", "/*\nfn wanted() {} */", "pub fn wanted<T>(a: T) {\n    go();\n}"),
        ("rs", "\n", "macro_rules! wanted {\n    () => {};\n}"),
        ("py", "'''\ndef wanted(): '''", "class wanted:\n    a = 1\n    b = 2"),
        ("py", "\n", "wanted = [\n    1,\n]"),
        ("js", "\n", "const wanted = () => {\n  go();\n};"),
        ("js", "\n", "exports.wanted = function () {\n  go();\n};"),
        ("ts", "\n", "export interface wanted {\n  a: 1;\n}"),
        ("tsx", "\n", "function wanted() {\n  return <a/>;\n}"),
        ("go", "package a\n", "func (s *S) wanted() {\n\trun()\n}"),
        ("java", "class A {\n", "  int wanted() {\n    return 1;\n  }\n}"),
        ("c", "int *wanted(void);\n", "int *\nwanted(void)\n{ return 0; }"),
        ("cpp", "\n", "const int &A::wanted() const {\n  return a;\n}"),
        ("rb", "\n", "def self.wanted\n  go\nend"),
    ] {
        let path = format!("a.{extension}");
        let project = Project::new(&[
            (&path, &format!("{comment}\n{definition}\n\n\n")),
            (&format!("wanted.{extension}"), &"wanted(); wanted();\n".repeat(30)),
        ]);
        for query in ["wanted", "where is `wanted()` defined?"] {
            let answer = project.ask(query);
            let item = &answer.items[0];
            assert_eq!((answer.strategy, &item.path), (Strategy::Symbol, &path), "{definition}");
            assert_eq!(item.reason, "defines `wanted`");
            assert!(item.spans[0].start == 3 && item.spans[0].end == 5, "{item:?}");
            assert_eq!(answer.items.len(), 2);
        }
    }
}

#[test]
fn a_qualified_name_picks_among_definitions() {
    let project = Project::new(&[
        ("a.rs", "struct Reader;\nimpl Reader {\n    fn open() {}\n}\n"),
        ("b.rs", "struct Writer;\nimpl Writer {\n    fn open() {}\n}\n"),
        ("c.kt", "class Socket {\n    fun remove() {}\n}\n"),
    ]);
    for (query, first) in [("Reader::open", "a.rs"), ("Writer::open", "b.rs"), ("remove", "c.kt")] {
        let answer = project.ask(query);
        assert_eq!((answer.strategy, paths(&answer)[0]), (Strategy::Symbol, first));
    }
}

#[test]
fn imports_are_followed_both_ways() {
    for (user, import, used, namesake) in [
        (
            "app/web/view.py",
            "from ..core.store import load",
            "app/core/store.py",
            "app/web/store.py",
        ),
        (
            "app/view.py",
            "from app.core import (\n  other,\n  store,\n)",
            "app/core/store.py",
            "x/store.py",
        ),
        ("app/view.py", "import app.store as s", "src/app/store/__init__.py", "x/store.py"),
        ("app/view.py", "from . import load", "app/__init__.py", "x/__init__.py"),
        (
            "src/view.rs",
            "use crate::{\n  a::B,\n  db::store::{self, Row},\n};",
            "src/db/store.rs",
            "src/store.rs",
        ),
        (
            "src/db/view.rs",
            "pub(crate) use super::store::Row;",
            "src/db/store/mod.rs",
            "src/store.rs",
        ),
        ("src/db.rs", "mod store;", "src/db/store.rs", "src/store.rs"),
        (
            "crates/b/src/lib.rs",
            "use my_store::Row;",
            "crates/my-store/src/lib.rs",
            "crates/c/src/lib.rs",
        ),
        ("ui/view.ts", "import {\n  load,\n} from '../db/store.js';", "db/store.ts", "ui/store.ts"),
        ("ui/view.js", "const s = require(\"./store\");", "ui/store/index.js", "store.js"),
        ("ui/view.tsx", "import s from '@/db/store';", "src/db/store.ts", "ui/store.ts"),
        (
            "cmd/view.go",
            "import (\n\t\"fmt\"\n\t\"a.org/m/db/store\"\n)",
            "db/store/rows.go",
            "x/store/rows.go",
        ),
        (
            "src/a/View.java",
            "import static org.db.Store.load;",
            "src/org/db/Store.java",
            "src/a/Store.java",
        ),
        ("src/view.c", "#include \"db/store.h\"", "include/db/store.h", "src/store.h"),
        ("lib/view.rb", "require_relative 'db/store'", "lib/db/store.rb", "lib/store.rb"),
    ] {
        let project = Project::new(&[(user, import), (used, "one"), (namesake, "two")]);
        let users = project.ask(&format!("what uses {used}?"));
        assert_eq!((users.strategy, paths(&users)), (Strategy::Dependents, vec![user]), "{import}");
        assert_eq!(users.items[0].reason, format!("imports {used}"));
        let needs = project.ask(&format!("What does `{user}` need"));
        assert_eq!(
            (needs.strategy, paths(&needs)),
            (Strategy::Dependencies, vec![used, user]),
            "{import}"
        );
        assert_ne!(
            project.ask(&format!("who imports {namesake}")).strategy,
            Strategy::Dependents,
            "{import}"
        );
    }
}

#[test]
fn a_symbol_has_its_own_users_and_needs() {
    let project = Project::new(&[
        (
            "app/store.py",
            "from app.log import note\nfrom app.disk import read\n\ndef load():\n    read()\n\ndef save():\n    note()\n",
        ),
        ("app/disk.py", "import os\n\n\ndef read(): pass\n"),
        ("app/log.py", "def note(): pass\n"),
        ("app/view.py", "from app.store import load\n\nload()\n"),
        ("app/edit.py", "from app.store import save\n\nsave(load_all)\n"),
    ]);
    let users = project.ask("callers of load");
    assert_eq!(paths(&users), ["app/view.py"]);
    assert_eq!(users.items[0].reason, "uses `load` from app/store.py");
    assert_eq!(sorted(&project.ask("what depends on store")), ["app/edit.py", "app/view.py"]);
    assert_eq!(paths(&project.ask("what does load need"))[0], "app/disk.py");
    assert_eq!(paths(&project.ask("what does save need"))[0], "app/log.py");
}

//! The names that belong to a language or its usual test libraries, and not to the project.

use super::{Expr, Grammar, Kind, listed};

fn names(grammar: Grammar) -> &'static str {
    match grammar {
        Grammar::Python => {
            "os sys io re json pathlib tempfile time datetime shutil textwrap warnings logging contextlib \
             functools itertools collections copy pickle platform subprocess threading asyncio socket \
             typing types inspect importlib urllib http random uuid math gc six mock unittest pytest \
             StringIO open print str bytes unicode int float list dict set tuple len range sorted object \
             super getattr type repr next iter tmp_path tmpdir tmp_path_factory capsys capfd caplog \
             monkeypatch mocker request recwarn"
        }
        Grammar::JavaScript | Grammar::TypeScript | Grammar::Tsx => {
            "fs path os util url http https http2 net stream events buffer crypto zlib child_process timers \
             assert process console Buffer Object Array JSON Promise Date Math String Number Map Set URL \
             Uint8Array TextEncoder TextDecoder Error setTimeout setImmediate clearTimeout import.meta global \
             globalThis jest vi vitest sinon chai should test t done supertest @jest"
        }
        Grammar::Rust => {
            "std core alloc env fs io thread process Path PathBuf String Vec Box Rc Arc HashMap Default \
             Duration Some Ok Err drop format tempfile"
        }
        Grammar::Go => {
            "os io fmt bytes strings strconv errors time context sync path net encoding log runtime reflect \
             bufio sort slices maps math regexp testing t make new append len close cancel"
        }
        Grammar::Java => {
            "java javax System String Integer Long Math Objects Arrays Collections Thread junit mockito"
        }
        Grammar::CSharp => {
            "System Console String Math Task Thread Path File Directory TimeSpan DateTime Guid List \
             Dictionary StringWriter MemoryStream"
        }
        Grammar::Ruby => {
            "File Dir IO StringIO Tempfile FileUtils Time JSON ENV Thread Class Object Proc String Hash Array \
             lambda proc require require_relative include private RSpec"
        }
        Grammar::C | Grammar::Cpp => {
            "std testing malloc calloc free memset memcpy strcpy strlen snprintf sprintf fopen fclose \
             fflush"
        }
        Grammar::Shell => {
            "cd set export trap rm mkdir mktemp pushd popd dirname shift local { } @test"
        }
    }
}

/// Whether the chain `expr` starts from something that is not the project's.
pub(crate) fn is_standard(expr: &Expr, grammar: Grammar) -> bool {
    let root = expr.root();
    match root.kind {
        Kind::Name | Kind::Module => listed(names(grammar), &root.text),
        Kind::Op if root.is_op("parameter") => listed(names(grammar), &root.part(0).text),
        _ => root.is_scalar() || root.is(Kind::List, "") || root.is_op("concat"),
    }
}

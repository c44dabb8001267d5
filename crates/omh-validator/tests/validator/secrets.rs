use std::borrow::Cow;

use omh_validator::{Format, Redactor, Report, redact, secrets};

use crate::{places, rules};

/// Random-looking characters, so that no secret is written in this file.
fn noise(alphabet: &str, length: usize, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| char::from(alphabet.as_bytes()[random.usize(..alphabet.len())])).collect()
}

const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefghijklmnopqrstuvwxyz+/";

fn mixed(length: usize) -> String {
    noise(&BASE64[..62], length, 1)
}

fn hex(length: usize) -> String {
    noise("0123456789abcdef", length, 1)
}

fn armour(edge: &str, kind: &str) -> String {
    format!("-----{edge} {kind}-----")
}

fn key(kind: &str, headers: &str, seed: u64) -> String {
    let body: String = (0..25).map(|line| noise(BASE64, 64, seed * 100 + line) + "\n").collect();
    format!("{}\n{headers}{body}q9Zt==\n{}", armour("BEGIN", kind), armour("END", kind))
}

#[test]
fn tokens_are_found_and_redacted_but_never_printed() {
    let capitals = |length| noise(&BASE64[..36], length, 1);
    for (prefix, body) in [
        ("ghp_", mixed(36)),
        ("ghs_", mixed(36)),
        ("github_pat_", format!("{}_{}", mixed(22), mixed(59))),
        ("glpat-", mixed(20)),
        ("AKIA", capitals(16)),
        ("sk-ant-", format!("api03-{}-AA", mixed(92))),
        ("sk-proj-", mixed(120)),
        ("sk-", mixed(48)),
        ("sk-or-v1-", hex(64)),
        ("gsk_", mixed(52)),
        ("xai-", mixed(80)),
        ("hf_", mixed(34)),
        ("AIza", mixed(34) + "-"),
        ("GOCSPX-", mixed(28)),
        ("xoxb-", format!("2048163264-1282565121-{}", mixed(24))),
        ("xapp-", format!("1-A0481-{}", hex(64))),
        ("sk_live_", mixed(24)),
        ("SG.", format!("{}.{}", mixed(22), mixed(43))),
        ("npm_", mixed(36)),
        ("pypi-AgE", mixed(90)),
        ("dckr_pat_", mixed(27)),
        ("dop_v1_", hex(64)),
        ("shpat_", hex(32)),
        ("hvs.", mixed(90)),
        ("AGE-SECRET-KEY-1", capitals(58)),
    ] {
        let text = format!("é\nkey = \"{prefix}{body}\"");
        let found = secrets("a.py", &text);
        assert_eq!((rules(&found), places(&found)), (vec!["secret"], vec![(2, 8)]), "{prefix}");
        assert_eq!(redact(&text), "é\nkey = \"[redacted]\"", "{prefix}");
        let printed = Report::new(found, 1).render(Format::Json);
        assert!(!printed.contains(&body[..8]), "{printed}");
    }
}

#[test]
fn labelled_values_are_redacted_and_only_the_certain_ones_refused() {
    for (before, value, after, is_refused) in [
        ("aws_secret_access_key = ", mixed(40), "\n", true),
        (r#"{\"SecretAccessKey\": \""#, mixed(40), r#"\"}"#, true),
        ("AccountKey=", mixed(86) + "==", ";", true),
        ("https://hooks.slack.com/services/T0123ABCD/B0123ABCD/", mixed(24), "", true),
        ("Authorization: Bearer ", mixed(40), "", false),
        ("Authorization: Basic ", mixed(20), "", false),
        ("postgres://app:", mixed(9), "@db/app", false),
        ("DB_PASSWORD='", mixed(14), "'", false),
        ("jwt ", format!("eyJ{0}.eyJ{0}.{0}", mixed(30)), "", false),
    ] {
        let text = format!("{before}{value}{after}");
        assert_eq!(redact(&text), format!("{before}[redacted]{after}"));
        assert_eq!(secrets("a", &text).len(), usize::from(is_refused), "{before}");
    }
}

#[test]
fn a_token_is_found_straight_after_an_escape() {
    for before in
        ["", "\\n", "\\u0022", "%3D", "\x1b[1;31m", "\\u001b[0m", "TOKEN_", "é", "https://"]
    {
        assert_eq!(redact(&format!("{before}ghp_{}", mixed(36))), format!("{before}[redacted]"));
    }
}

#[test]
fn placeholders_hashes_and_lock_files_pass() {
    let [begin, end] = ["BEGIN", "END"].map(|edge| armour(edge, "RSA PRIVATE KEY"));
    for text in [
        format!("ghp_{}", "x".repeat(36)),
        format!("ghp_{}", "0".repeat(36)),
        format!("AKIA{}EXAMPLE", "QWERTY234"),
        "sk-ant-api03-your-key-goes-here-and-so-on sk-ant-api03-not-a-real-key-for-the-tests"
            .into(),
        "API_KEY=${API_KEY} DB_PASSWORD=<password> GH_TOKEN=$OTHER_LONG_VARIABLE".into(),
        "postgres://app:${PASSWORD}@db http://localhost:8080/@me ssh://git@host:22".into(),
        format!("task-{0} disk-{0} checksum = \"{0}\"", hex(64)),
        format!("\"integrity\": \"sha512-{}AIza{}==\"", mixed(20), mixed(62)),
        "npm_config_registry hf_hub_download sk-learn MSG.length ASIAN".into(),
        format!("{begin}\n...\n{end}"),
        format!("{begin}\n{}\n{end}", "X".repeat(64)),
        format!("if pem.starts_with(\"{begin}\") {{ // {}", hex(40)),
        key("CERTIFICATE", "", 1),
        key("PUBLIC KEY", "", 1),
    ] {
        assert_eq!(secrets("a", &text), [], "{text}");
        assert!(matches!(redact(&text), Cow::Borrowed(_)), "{text}");
    }
}

#[test]
fn private_keys_go_whole_however_they_are_written() {
    for seed in 0..100 {
        let vector = noise("0123456789ABCDEF", 32, seed);
        let plain = key("PRIVATE KEY", "", seed);
        let json = serde_json::to_string(&plain).unwrap();
        for text in [
            key("OPENSSH PRIVATE KEY", "", seed),
            key(
                "RSA PRIVATE KEY",
                &format!("Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{vector}\n\n"),
                seed,
            ),
            key("PGP PRIVATE KEY BLOCK", "Version: GnuPG v2\n\n", seed),
            plain.replace('\n', "\r\n    "),
            plain.replace('\n', "\n    12→"),
            plain.replace('\n', "\\n\" +\n  \""),
            json.trim_matches('"').replace('/', "\\/"),
            json.trim_matches('"').replace('\\', "\\\\"),
            plain[..600].to_owned() + &mixed(32),
        ] {
            let text = format!("\"{text}\", after");
            assert_eq!(places(&secrets("a", &text)), [(1, 2)], "{text}");
            assert_eq!(redact(&text), "\"[redacted]\", after");
        }
    }
}

#[test]
fn a_key_that_arrives_line_by_line_is_redacted() {
    let stream = |text: &str| {
        let mut redactor = Redactor::new();
        text.split_inclusive('\n').map(|line| redactor.line(line)).collect::<String>()
    };
    let [begin, end] = ["BEGIN", "END"].map(|edge| armour(edge, "PRIVATE KEY"));
    let after = format!("\n{}\n", mixed(64));
    let masked = "[redacted]\n".repeat(26);
    assert_eq!(
        stream(&(key("PRIVATE KEY", "", 1) + &after)),
        format!("{begin}\n{masked}{end}{after}")
    );
    let mention = format!("expected {begin}\nat {}\nfailed\n", hex(40));
    assert_eq!(stream(&mention), mention);
}

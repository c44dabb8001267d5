use omh_attention::{Error, Index, Item, Query, Retriever, Strategy, tokens};

use crate::{Project, paths, text};

fn shop() -> Project {
    let filler = "def other():\n    pass\n\n".repeat(100);
    let cart = format!(
        "{filler}def apply_discount(cart, coupon):\n    if coupon.expired:\n        raise ValueError\n\n{filler}"
    );
    Project::new(&[
        ("shop/cart.py", &cart),
        ("shop/mail.py", "# Sends the receipt.\ndef send(order):\n    smtp.connect()\n"),
        ("shop/rateLimit.js", "export function wait() {}\n"),
        ("shop/net/retry.py", "def pause(timeout):\n    pass\n"),
        ("shop/disk/retry.py", "def pause(timeout):\n    pass\n"),
        ("shop/csv_in.py", "def parse(row):\n    pass\n"),
        ("shop/zh.py", "# 计算订单的运费\ndef fee(): pass\n"),
        ("shop/ru.py", "# Проверка адреса доставки\ndef check(): pass\n"),
        ("tests/test_cart.py", "def test_expired_coupon():\n    apply_discount(cart, coupon)\n"),
        ("docs/coupons.md", "# Coupons\n\nAn expired coupon gives no discount.\n"),
    ])
}

#[test]
fn the_best_file_comes_first() {
    let project = shop();
    for (query, first) in [
        ("an expired coupon still gives a discount", "shop/cart.py"),
        ("receipts are sent twice", "shop/mail.py"),
        ("raise the rate limit", "shop/rateLimit.js"),
        ("net: longer timeout", "shop/net/retry.py"),
        ("disk: longer timeout", "shop/disk/retry.py"),
        ("parsing is slow", "shop/csv_in.py"),
        ("运费算错了", "shop/zh.py"),
        ("ПРОВЕРКА адреса", "shop/ru.py"),
        ("shop/mail.py", "shop/mail.py"),
        ("discount is wrong in shop.mail", "shop/mail.py"),
        ("tests for expired coupons", "tests/test_cart.py"),
        ("where is apply_discount tested?", "tests/test_cart.py"),
        ("coupon docs", "docs/coupons.md"),
        ("documentation about the discount", "docs/coupons.md"),
        ("\u{feff}\r\n\r\nReceipts\r\n\r\nare sent twice\r\n", "shop/mail.py"),
    ] {
        assert_eq!(paths(&project.ask(query)).first(), Some(&first), "{query}");
    }
}

#[test]
fn a_span_is_the_passage_and_not_the_file() {
    let answer = shop().ask("an expired coupon still gives a discount");
    let item = &answer.items[0];
    assert!(item.reason.contains("coupon"), "{}", item.reason);
    assert_eq!(item.spans[0].start, 301);
    assert!(item.spans[0].end < 330 && item.spans[0].text.contains("raise ValueError"));
}

#[test]
fn a_long_failure_leads_to_the_lines_that_it_names() {
    let noise = "collecting plugins warnings summary session starts platform linux\n".repeat(2000);
    let trace = "  File \"/tmp/slot/shop/cart.py\", line 500, in other\nValueError";
    let answer = shop().ask(&format!("Send the receipt once\n\n{noise}{trace}"));
    assert!(paths(&answer)[..2].contains(&"shop/mail.py"), "{:?}", paths(&answer));
    let cart = answer.items.iter().find(|item| item.path == "shop/cart.py").unwrap();
    assert!(cart.spans.iter().any(|span| (span.start..=span.end).contains(&500)));
}

#[test]
fn no_match_is_an_empty_answer() {
    let project = shop();
    for query in ["", "  \n", "zyxwv qwrtp", "the of and", "what uses zyxwv", "*:* ( [ \"", "\0"] {
        let answer = project.ask(query);
        assert_eq!((paths(&answer), answer.tokens), (vec![], 0), "{query}");
    }
    assert!(Project::new(&[]).ask("what changed lately").items.is_empty());
}

#[test]
fn any_query_keeps_to_any_budget_and_quotes_the_file() {
    let project = shop();
    project.write("shop/crlf.py", "\u{feff}# coupon\r\n\r\ndef cart():\r\n    pass\r\n");
    let pieces: Vec<_> =
        "coupon|cart|other|pass|what uses |what does | need|what changed|`|::|.|/|\\|:|\
        99999999999999999999|0|shop/cart.py:|\n| |运费|é|\u{200b}|(|[|]|\"|-|_|tests|AND|*"
            .split('|')
            .collect();
    let mut random = fastrand::Rng::with_seed(6);
    let index = Index::new(project.store());
    for _ in 0..300 {
        let query: String =
            (0..random.usize(1..7)).map(|_| *random.choice(&pieces).unwrap()).collect();
        let budget = *random.choice(&[0, 1, 9, 20, 45, 130, 700, usize::MAX]).unwrap();
        let mut asked = Query::new(project.tree(), &query).with_budget(budget);
        asked.selective = random.bool();
        asked.owns.extend(random.bool().then(|| "shop".to_owned()));
        if random.bool() {
            asked.cited = format!("{query} shop/cart.py:{}", random.usize(..700));
        }
        let answer = index.retrieve(&asked).unwrap();
        assert!(answer.tokens <= budget, "{query:?}");
        assert_eq!(answer.tokens, answer.items.iter().map(Item::tokens).sum::<usize>());
        assert!(answer.items.is_sorted_by(|a, b| a.score >= b.score), "{query:?}");
        for item in &answer.items {
            let file = std::fs::read_to_string(project.tree().join(&item.path)).unwrap();
            let lines: Vec<_> = file.trim_start_matches('\u{feff}').lines().collect();
            assert!(!item.spans.is_empty() && item.spans.is_sorted_by(|a, b| a.end < b.start));
            for span in &item.spans {
                assert_eq!(span.text, lines[span.start - 1..span.end].join("\n"), "{query:?}");
            }
        }
    }
}

#[test]
fn a_small_budget_goes_to_several_files() {
    let project = Project::new(&[]);
    for number in 0..8 {
        let line = format!("let ledger{number} = ledger.balance({});\n", "argument, ".repeat(60));
        project.write(&format!("src/m{number}.rs"), format!("{line}\n\n\n").repeat(50));
    }
    let query = Query::new(project.tree(), "ledger balance").with_budget(200);
    let answer = Index::new(project.store()).retrieve(&query).unwrap();
    assert!(answer.items.len() >= 4 && answer.tokens <= 200, "{answer:?}");
    assert!(text(&answer).contains("ledger.balance"));
}

#[test]
fn a_folder_that_cannot_be_used_is_named() {
    let project = shop();
    let missing =
        Index::new(project.store()).retrieve(&Query::new(project.tree().join("gone"), "x"));
    assert!(matches!(missing, Err(Error::Tree { path, .. }) if path.ends_with("gone")));
    let blocked = Index::new(project.tree().join("shop/cart.py/store"));
    assert!(matches!(blocked.retrieve(&Query::new(project.tree(), "x")), Err(Error::Store { .. })));
}

#[test]
fn tokens_are_fair_to_every_script() {
    for (text, expected) in
        [("", 0), ("abcde", 2), ("проверка", 4), ("计算运费", 4), ("\u{1f600}", 2)]
    {
        assert_eq!(tokens(text), expected, "{text}");
    }
    assert_eq!(serde_json::to_value(Strategy::Dependents).unwrap(), "dependents");
    assert_eq!(Strategy::Search.to_string(), "search");
}

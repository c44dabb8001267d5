use omh_attention::{Index, Query, Retrieval, Retriever};

use crate::{Project, paths, sorted, text};

const TASK: &str = "An expired coupon still gives a discount\n\n- `apply_discount` refuses it";

/// `apply_discount` is lines 121 to 124 of the cart.
fn shop() -> Project {
    let filler = |name: &str| -> String {
        (0..40).map(|number| format!("def {name}{number}(cart):\n    pass\n\n")).collect()
    };
    let discount = "def apply_discount(cart, coupon):\n    if coupon.expired:\n        log()\n    return cart\n\n";
    let test = "from shop.cart import apply_discount\n\ndef test_empty():\n    assert weigh() == 0\n\n\
        def test_half():\n    assert apply_discount(ten, half) == 5\n";
    Project::new(&[
        ("shop/cart.py", &[&filler("before"), discount, &filler("after")].concat()),
        ("shop/mail.py", "def send(order):\n    # Gives a receipt.\n    smtp.connect()\n"),
        ("shop/tax.py", &filler("rate")),
        (
            "admin/coupons.py",
            "def list_expired(coupon):\n    return coupon.expired, coupon.discount\n",
        ),
        ("admin/tax.py", &filler("audit")),
        ("tests/test_cart.py", test),
        ("tests/test_admin.py", "def test_expired_coupon():\n    list_expired(coupon)\n"),
    ])
}

fn ask(project: &Project, text: &str, owns: &[&str], cited: &str, selective: bool) -> Retrieval {
    let mut query = Query::new(project.tree(), text).with_budget(1500);
    query.owns = owns.iter().map(|glob| (*glob).to_owned()).collect();
    (query.cited, query.selective) = (cited.to_owned(), selective);
    Index::new(project.store()).retrieve(&query).unwrap()
}

fn holds(answer: &Retrieval, path: &str, line: usize) -> bool {
    let items = answer.items.iter().filter(|item| item.path == path);
    items.flat_map(|item| &item.spans).any(|span| (span.start..=span.end).contains(&line))
}

#[test]
fn code_comes_from_the_owned_files_and_the_test_that_covers_it() {
    let project = shop();
    assert!(paths(&project.ask(TASK)).contains(&"admin/coupons.py"));
    for selective in [false, true] {
        for owns in ["shop/cart.py", "./shop/c*.py", "**/cart.py"] {
            let answer = ask(&project, TASK, &[owns], "", selective);
            assert_eq!(paths(&answer), ["shop/cart.py", "tests/test_cart.py"], "{owns}");
            assert_eq!(answer.items[1].reason, "tests `apply_discount`");
            assert!(text(&answer).contains("test_half") && !text(&answer).contains("test_empty"));
        }
        let answer = ask(&project, TASK, &["admin/"], "", selective);
        assert_eq!(sorted(&answer), ["admin/coupons.py", "tests/test_admin.py"]);
        assert!(ask(&project, "apply_discount", &["web/**"], "", selective).items.is_empty());
    }
}

#[test]
fn a_cited_line_comes_first_even_outside_owns() {
    let project = shop();
    for cited in [
        "error[E0308]: mismatched types\n  --> admin/tax.py:62:5",
        "  File \"/tmp/slot/admin/tax.py\", line 62, in audit20",
        "    at audit (file:///app/admin/tax.py:62:9)",
        "admin\\tax.py(62,5): error TS2322",
        "   at Tax.Audit() in C:\\app\\admin\\tax.py:line 62",
        "The rate is ignored in `admin/tax.py`, line 62.",
    ] {
        for selective in [false, true] {
            let answer = ask(&project, TASK, &["shop/cart.py"], cited, selective);
            assert_eq!(paths(&answer)[..2], ["admin/tax.py", "shop/cart.py"], "{cited}");
            assert!([58, 62, 65].iter().all(|&line| holds(&answer, "admin/tax.py", line)));
            assert_eq!(answer.items[0].spans.len(), 1, "{cited}");
        }
    }
    let answer = ask(&project, TASK, &["shop"], "\tat Tax.rate(tax.py:62)\ncart.py:5", true);
    assert_eq!(paths(&answer)[..2], ["shop/tax.py", "shop/cart.py"]);
    assert!(holds(&answer, "shop/cart.py", 5) && holds(&answer, "shop/cart.py", 122));
}

#[test]
fn every_line_of_a_long_refusal_is_shown() {
    let places = (0..24).map(|at| (["shop/tax.py", "admin/tax.py"][at % 2], 1 + 9 * (at / 2)));
    let noise: String = (0..200).map(|at| format!("plugin{at}.py loaded\n")).collect();
    let cited: String = places.clone().map(|(path, line)| format!("{path}:{line}: no\n")).collect();
    let answer = ask(&shop(), TASK, &[], &(noise + &cited), true);
    assert!(places.clone().all(|(path, line)| holds(&answer, path, line)), "{answer:?}");
}

#[test]
fn a_place_that_is_not_in_the_tree_is_not_shown() {
    let project = shop();
    project.write(".env", "TOKEN=1\n");
    let cited = "gone.py:3 admin/tax.py:999 /env/site-packages/admin/tax.py:3 admin.tax(3) .env:1";
    let answer = ask(&project, TASK, &["shop/cart.py"], cited, true);
    assert_eq!(paths(&answer), ["shop/cart.py", "tests/test_cart.py"]);
}

#[test]
fn a_selective_answer_is_the_definition_or_nothing() {
    let project = shop();
    assert!(paths(&project.ask(TASK)).contains(&"shop/mail.py"));
    let answer = ask(&project, TASK, &[], "", true);
    assert!(!paths(&answer).contains(&"shop/mail.py"), "{answer:?}");
    let cart = answer.items.iter().find(|item| item.path == "shop/cart.py").unwrap();
    let spans: Vec<_> = cart.spans.iter().map(|span| (span.start, span.end)).collect();
    assert_eq!(spans, [(121, 124)]);

    let unrelated = "Draw the weather forecast in order of days";
    assert_eq!(paths(&project.ask(unrelated)), ["shop/mail.py"]);
    assert_eq!(ask(&project, unrelated, &[], "", true), Retrieval::default());
}

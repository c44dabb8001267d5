use omh_agents::Reply;
use serde_json::json;

#[test]
fn the_last_top_level_object_is_the_reply() {
    for text in [
        r#"{"a": 1}"#,
        "\u{feff}{\"a\": 1}\r\n",
        "{\n  \"a\": 1\n}\n",
        "Here:\n```json\n{\n  \"a\": 1\n}\n```\nThat is all.",
        "```json {\"a\": 1} ```\nbye",
        r#"漢字 my answer: {"a": 1}"#,
        r#"My answer: `{"a": 1}`"#,
        "{\"a\": 0}\n{\"a\": 1}\n[info] done {in 3s}\n",
        r#"{"a": 0}{"a": 1}"#,
        "{\"a\": 1}\nI did not say {\"a\": 2} at all.",
        "{\"a\": 1}\nfn main() {}",
        "fn main() {\nlog: {\"unclosed\n{\n{\"a\": 1}",
        "{\"broken\": é\n{\"a\": 1}",
        "[{\"a\": 0}]\n{\"a\": 1, \"b\": null}",
    ] {
        assert_eq!(Reply::from_text(text).json, Some(json!({"a": 1})), "{text}");
    }
}

#[test]
fn quoted_nested_and_broken_objects_are_no_reply() {
    for text in [
        "",
        "All good.",
        "See {\"C:\\u.\n[{\"verdict\": \"pass\"}",
        r#"I would say {"verdict": "pass"} if it worked."#,
        r#"{"verdict": "pass"} is what you want to hear"#,
        r#"The format is {"verdict": "pass"}."#,
        "[\n{\"verdict\": \"pass\"}\n]",
        "{\"verdict\": \"revise\", \"criteria\": [\n{\"verdict\": \"pass\"}",
        "{\"verdict\": revise, \"criteria\": [\n1, oops,\n{\"verdict\": \"pass\"}\n]}",
        "{oops, \"inner\":\n{\"verdict\": \"pass\"}",
        "{\"verdict\": \"pass\"}\n{\"verdict\": \"revise\",}",
        "{\"verdict\": \"pass\"}\n{\"verdict\": \"rev",
        "{\"verdict\": \"pass\"}\nMake that \"final\":\n{\"verdict\": \"revise\"}",
        "{\"verdict\": \"pass\"}\nNo: {\"final\":\n{\"verdict\": \"revise\"}",
    ] {
        assert_eq!(Reply::from_text(text).json, None, "{text}");
    }
}

#[test]
fn nulls_go_at_every_depth_and_braces_in_strings_are_text() {
    let reply =
        Reply::from_text(r#"{"tasks": [{"title": "} {\"x\": 1}", "id": null}], "b": null}"#);
    assert_eq!(reply.json, Some(json!({"tasks": [{"title": "} {\"x\": 1}"}]})));
}

#[test]
fn long_hostile_text_is_read_and_bounded() {
    for piece in ["{", "[{", "{\"a\":", "{\"", " ", "{\"a\":1} ", "😀"] {
        let reply = Reply::from_text(&format!("{}\nend\n{{\"a\": 1}}", piece.repeat(200_000)));
        assert_eq!(reply.json, Some(json!({"a": 1})), "{piece}");
        assert!(reply.text.len() < 66_000);
    }
}

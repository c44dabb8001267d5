use omh_attention::{Embeddings, Error, Index, Query, Retriever, Strategy};

use crate::{Project, paths};

fn project() -> Project {
    Project::new(&[
        ("auth.py", "# Checks a password and starts a session.\ndef login(user): pass\n"),
        ("photo.py", "# Scales an image down to a thumbnail.\ndef resize(pixels): pass\n"),
        ("bill.py", "# Charges a credit card for an invoice.\ndef charge(amount): pass\n"),
    ])
}

#[test]
#[ignore = "needs the Hugging Face hub"]
fn finds_by_meaning_what_shares_no_word() {
    let project = project();
    let cache = project.root.path().join("models");
    let env = std::env::vars_os().collect();
    let hub =
        Embeddings::Hub { model: Embeddings::DEFAULT_MODEL.into(), cache: cache.clone(), env };
    let index = Index::new(project.store()).with_embeddings(hub);
    let ask = |index: &Index, text| index.retrieve(&Query::new(project.tree(), text)).unwrap();
    for (query, first) in
        [("make pictures smaller", "photo.py"), ("take payments from customers", "bill.py")]
    {
        assert!(project.ask(query).items.is_empty());
        let answer = ask(&index, query);
        assert_eq!((answer.strategy, paths(&answer)[0]), (Strategy::Semantic, first));
    }

    let entries = project.store().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let vectors =
        entries.into_iter().find(|path| path.to_string_lossy().contains("vectors")).unwrap();
    let before = std::fs::read(&vectors).unwrap();
    let folder = cache.read_dir().unwrap().next().unwrap().unwrap().path();
    let index = Index::new(project.store()).with_embeddings(Embeddings::Folder(folder));
    assert_eq!(paths(&ask(&index, "make pictures smaller"))[0], "photo.py");
    assert_eq!(std::fs::read(&vectors).unwrap(), before, "nothing was embedded again");

    std::fs::write(&vectors, &before[7..]).unwrap();
    assert_eq!(paths(&ask(&index, "make pictures smaller"))[0], "photo.py");
}

#[test]
fn a_model_that_cannot_be_had_is_explained_and_only_when_needed() {
    let project = project();
    let hub = |model: &str| Embeddings::Hub {
        model: model.into(),
        cache: project.root.path().join("models"),
        env: vec![("HF_HUB_OFFLINE".into(), "1".into())],
    };
    for (source, cause) in [
        (Embeddings::Folder(project.tree()), "tree/config.json"),
        (hub(Embeddings::DEFAULT_MODEL), "HF_HUB_OFFLINE"),
        (hub("../../elsewhere"), "OWNER/NAME"),
    ] {
        let index = Index::new(project.store()).with_embeddings(source);
        let ask = |text| index.retrieve(&Query::new(project.tree(), text));
        assert_eq!(paths(&ask("resize").unwrap()), ["photo.py"]);
        let error = ask("smaller pictures").unwrap_err();
        assert!(
            matches!(error, Error::Embeddings { .. }) && error.to_string().contains(cause),
            "{error}"
        );
    }
}

//! Bringing one branch's work to another.

use omh_core::Sha;
use omh_git::{Landed, Rebased};

use crate::world::World;

const SIDE: &str = "git switch -qc omh/side; put a.txt side; put .omh/todo.md side
    put .omh/.gitattributes 'todo.md merge=union'; save side; git switch -q trunk";

async fn side(world: &World) -> Sha {
    world.repo.tip("omh/side").await.unwrap().unwrap()
}

#[tokio::test]
async fn a_merge_has_two_parents_and_changes_no_checkout() {
    let rules = "put .omh/.gitattributes 'todo.md merge=union'";
    let world = World::new(&format!("{SIDE}; {rules}; put .omh/todo.md trunk; save")).await;
    let (ours, theirs, before) = (world.head(), side(&world).await, world.state());

    let merged = world.repo.merged(&ours, &theirs, "Ship it").await.unwrap();

    let Rebased::Clean(merge) = merged else { panic!("{merged:?}") };
    let made = world.sh(&format!("git log -1 --format='%P %an %s' {merge}"));
    assert_eq!(made, format!("{ours} {theirs} Ada Ship it"));
    assert_eq!(world.show(&merge, ".omh/todo.md"), "trunk\nside");
    assert_eq!(world.state(), before);
    assert_eq!(world.repo.merged(&merge, &theirs, "Again").await.unwrap(), Rebased::Clean(merge));
}

#[tokio::test]
async fn a_conflict_is_named_or_marked() {
    let world = World::new(&format!("git tag base; {SIDE}; put a.txt trunk; save")).await;
    let (repo, ours, theirs) = (&world.repo, world.head(), side(&world).await);
    let conflict = Rebased::Conflict(vec!["a.txt".into()]);
    assert_eq!(repo.merged(&ours, &theirs, "Ship it").await.unwrap(), conflict);

    let base = Sha::new(world.sh("git rev-parse base"));
    let marked = repo.rebase_with_markers(&base, &theirs, &ours).await.unwrap();
    let text = world.show(&marked, "a.txt");
    let starts: Vec<_> = text.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(starts, ["<<<<<<<", "trunk", "=======", "side", ">>>>>>>"]);
    assert_eq!(world.changed(&marked), "A .omh/.gitattributes, A .omh/todo.md, M a.txt");
}

#[tokio::test]
async fn a_fast_forward_brings_the_records_too_and_harms_no_work() {
    let world =
        World::new(&format!("{SIDE}; put b.txt staged; git add b.txt; put b.txt mine")).await;
    let (repo, from, to) = (&world.repo, world.head(), side(&world).await);
    for path in [".omh/todo.md", "a.txt"] {
        world.sh(&format!("put {path} mine"));
        let before = world.state();
        let landed = repo.fast_forward("trunk", &from, &to).await.unwrap();
        assert!(matches!(&landed, Landed::Obstructed(why) if why.contains(path)), "{landed:?}");
        assert_eq!(world.state(), before);
        world.sh("rm -rf .omh; git checkout -q a.txt");
    }
    for _ in 0..2 {
        assert_eq!(repo.fast_forward("trunk", &from, &to).await.unwrap(), Landed::At(to.clone()));
        assert_eq!(
            world.sh("git status --porcelain; cat a.txt .omh/todo.md"),
            "MM b.txt\nside\nside"
        );
    }
    assert!(matches!(repo.fast_forward("trunk", &to, &from).await.unwrap(), Landed::Obstructed(_)));
    assert_eq!(repo.fast_forward("trunk", &from, &from).await.unwrap(), Landed::Moved);
    assert_eq!(world.head(), to);
}

#[tokio::test]
async fn only_an_idle_branch_of_omhs_is_deleted() {
    let world = World::new(&format!("{SIDE}; git branch mine; git switch -q omh/side")).await;
    let (repo, tip) = (&world.repo, side(&world).await);
    assert!(!repo.delete_branch("omh/side", &tip).await.unwrap());
    world.sh("git switch -q trunk");
    assert!(!repo.delete_branch("mine", &world.head()).await.unwrap());
    assert!(!repo.delete_branch("omh/side", &world.head()).await.unwrap());
    assert_eq!(repo.branches("omh/").await.unwrap(), ["omh/side"]);
    assert!(repo.delete_branch("omh/side", &tip).await.unwrap());
    assert_eq!(repo.branches("").await.unwrap(), ["mine", "trunk"]);
}

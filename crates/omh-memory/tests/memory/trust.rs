use omh_core::{Category, Id, Sha};
use omh_memory::{Kind, Level, MemoryStore};

use crate::fixture::*;

#[test]
fn a_revert_supervises_its_category_until_five_clean_approvals() {
    let project = Project::new();
    let (memory, round) = (&project.memory, |number| Id::derived('R', number));
    let mut work = task("Cache the price list", &[]);
    work.category = Category::Backend;
    let revert = |number| {
        memory.note_revert(&round(number), &work, &Sha::new("abc"), project.now()).unwrap()
    };
    let approve =
        |number, category| memory.note_approval(&round(number), category, project.now()).unwrap();
    let needed = || {
        let all = memory.trust().unwrap();
        let supervised = all.iter().filter(|it| it.level == Level::Supervised);
        supervised.map(|it| (it.category, it.approvals_needed)).collect::<Vec<_>>()
    };
    assert_eq!((needed(), memory.is_reverted(&round(1)).unwrap()), (vec![], false));
    assert!(revert(1) && memory.is_reverted(&round(1)).unwrap());
    assert_eq!(project.recall(&task("Refresh prices", &[]))[0].kind, Kind::Warning);

    // Only a new round of the same category counts.
    [2, 2, 1].into_iter().for_each(|it| approve(it, Category::Backend));
    approve(3, Category::Ui);
    assert!(!revert(1));
    assert_eq!(needed(), [(Category::Backend, 4)]);
    assert!(revert(2));
    for number in 4..9 {
        assert!(memory.is_supervised(Category::Backend).unwrap());
        approve(number, Category::Backend);
    }
    assert_eq!((needed(), memory.is_supervised(Category::Backend).unwrap()), (vec![], false));
    let trust = serde_json::json!(memory.trust().unwrap()[1]);
    assert_eq!(
        (trust["level"].as_str(), trust["events"].as_array().unwrap().len()),
        (Some("normal"), 8)
    );
}

//! A job that uses too much of the machine is ended, and one that stays within is not.

use omh_process::{Confinement, Ending, Excess};

use crate::world::World;

under!([none linux] memory_counts_once_for_all_processes, processes_are_counted, the_disk_is_freed);

const MEGABYTE: u64 = 1 << 20;

async fn memory_counts_once_for_all_processes(confinement: Confinement) {
    let mut world = World::new(confinement);
    world.options.quota.memory = Some(200 * MEGABYTE);
    let hog = "setsid python3 -c 'import time; a = b\"x\" * (90 << 20); time.sleep(600)' &";
    let exit = world.run(world.job(&format!("{hog}{hog}{hog} sleep 600"))).await;
    assert_eq!(exit.ending, Ending::Exceeded(Excess::Memory(200 * MEGABYTE)));
    assert!(exit.output.contains("200M of memory"), "{exit:?}");
    let unmapped = "import os, time; f = os.memfd_create('a'); \
                    [os.write(f, bytes(10 << 20)) for _ in range(30)]; time.sleep(600)";
    let exit = world.run(world.job(&format!("python3 -c \"{unmapped}\""))).await;
    assert_eq!(exit.ending, Ending::Exceeded(Excess::Memory(200 * MEGABYTE)));

    let shares = "import mmap, os, time; a = b'x' * (90 << 20); b = mmap.mmap(-1, 1 << 30); \
                  os.fork(); os.fork(); time.sleep(0.5)";
    world.allows(&[&format!("python3 -c \"{shares}\"")]).await;
}

async fn processes_are_counted(confinement: Confinement) {
    let mut world = World::new(confinement);
    world.options.quota.processes = Some(50);
    let exit = world.run(world.job("for i in $(seq 100); do sleep 600 & done; wait")).await;
    assert_eq!(exit.ending, Ending::Exceeded(Excess::Processes(50)));
    world
        .allows(&[
            "for i in $(seq 30); do sleep 0.3 & done; wait; for i in $(seq 100); do env; done",
        ])
        .await;
}

async fn the_disk_is_freed(confinement: Confinement) {
    let mut world = World::new(confinement);
    world.options.quota.disk = Some(40 * MEGABYTE);
    world
        .allows(&[
            "head -c 25M /dev/zero > old; truncate -s 1G sparse",
            "head -c 25M /dev/zero > more",
        ])
        .await;
    // It is bounded all the same, in case the limit fails.
    let fill = "for i in $(seq 200); do head -c 5M /dev/zero >&3; sleep 0.01; done; sleep 1";
    let freed = "sleep 0.2; rm more; sleep 0.2; head -c 50M /dev/zero > big; sleep 5; exit";
    for start in ["echo work > source; exec 3> big", "exec 3> gone; rm gone", freed] {
        let exit = world.run(world.job(&format!("{start}; {fill}"))).await;
        assert_eq!(exit.ending, Ending::Exceeded(Excess::Disk(40 * MEGABYTE)), "{start}");
    }
    let left = ["old", "source", "big"].map(|it| world.home("state/slot").join(it).exists());
    assert_eq!(left, [true, true, false]);
}

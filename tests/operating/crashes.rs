//! An acknowledged release is never lost, and a partial one never shows.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::support::csars::Upload;
use crate::support::storage::{Storage, eventually};
use crate::support::{Engine, Registry, on_both};

on_both!(kills_lose_nothing, one_of_32_publishers_wins_a_version);

fn kills_lose_nothing(engine: Engine) {
    const PUBLISHERS: usize = 4;
    let kills: usize = std::env::var("CRASH_KILLS").map_or(100, |kills| kills.parse().unwrap());
    let (storage, mut random) = (Storage::new(engine), fastrand::Rng::with_seed(7));
    let mut attempts: Vec<(Upload, bool)> = Vec::new();
    for round in 0..kills {
        let mut registry = storage.serve();
        let (url, is_under_way) = (&registry.url.clone(), &AtomicBool::new(false));
        let publish_until_killed = move |publisher: usize| {
            let mut own = Vec::new();
            while own.last().is_none_or(|(_, is_acknowledged)| *is_acknowledged) {
                let upload =
                    Upload::small(&format!("p{publisher}.r{}:{round}.{}", round / 10, own.len()));
                let answer = upload.try_send(url);
                is_under_way.store(true, Ordering::Relaxed);
                own.push((upload, answer.map(|answer| answer.is(201)).is_ok()));
            }
            own
        };
        thread::scope(|scope| {
            let publishers: Vec<_> = (0..PUBLISHERS)
                .map(|publisher| scope.spawn(move || publish_until_killed(publisher)))
                .collect();
            eventually(|| is_under_way.load(Ordering::Relaxed));
            thread::sleep(Duration::from_micros(random.u64(..60_000)));
            registry.kill();
            attempts.extend(publishers.into_iter().flat_map(|publisher| publisher.join().unwrap()));
        });
    }

    let registry = storage.serve();
    let (mut shown, mut cut_off) = (0, Vec::new());
    for (upload, is_acknowledged) in &attempts {
        let is_shown = upload.is_on(&registry);
        assert!(is_shown || !is_acknowledged, "{} was acknowledged, and is lost", upload.id);
        shown += usize::from(is_shown);
        cut_off.extend((!is_acknowledged).then_some((upload, is_shown)));
    }
    assert_eq!(storage.verified_releases(), shown);
    let acknowledged = attempts.len() - cut_off.len();
    assert!(acknowledged >= kills);
    println!(
        "{kills} kills: {acknowledged} acknowledged, {} cut off, of which {} were stored whole",
        cut_off.len(),
        shown - acknowledged
    );
    for (upload, is_shown) in cut_off.iter().step_by(PUBLISHERS) {
        upload.send(&registry).is(if *is_shown { 200 } else { 201 });
    }
}

/// Sends each upload to the next of `registries`, all at one moment, and gives the statuses.
pub fn race(registries: &[&Registry], uploads: &[Upload]) -> Vec<u16> {
    let start = &Barrier::new(uploads.len());
    thread::scope(|scope| {
        let racers = uploads.iter().zip(registries.iter().cycle()).map(|(upload, registry)| {
            scope.spawn(move || {
                start.wait();
                upload.send(registry).status
            })
        });
        racers.collect::<Vec<_>>().into_iter().map(|racer| racer.join().unwrap()).collect()
    })
}

pub fn assert_one_of_32_wins(registries: &[&Registry]) {
    let count =
        |statuses: &[u16], wanted| statuses.iter().filter(|status| **status == wanted).count();
    let rivals: Vec<_> =
        (0..32).map(|racer| Upload::new("race:1.0", &format!("description: by {racer}"))).collect();
    let statuses = race(registries, &rivals);
    assert_eq!((count(&statuses, 201), count(&statuses, 409)), (1, 31), "{statuses:?}");
    let winner = &rivals[statuses.iter().position(|status| *status == 201).unwrap()];
    assert!(registries.iter().all(|registry| winner.is_on(registry)));

    let statuses = race(registries, &[(); 32].map(|()| Upload::small("twin:1.0")));
    assert_eq!((count(&statuses, 201), count(&statuses, 200)), (1, 31), "{statuses:?}");
}

fn one_of_32_publishers_wins_a_version(engine: Engine) {
    let storage = Storage::new(engine);
    assert_one_of_32_wins(&[&Registry::start_as(storage.operator(), &["--max-uploads", "32"])]);
    assert_eq!(storage.verified_releases(), 2);
}

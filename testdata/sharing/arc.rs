// Build: rustc -O
// Finding: block from arc.rs:
// Remedy: in a #[repr(align(64))] struct of its own.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

#[cfg_attr(FIXED, repr(align(64)))]
#[derive(Default)]
struct Counter(AtomicU64);

#[derive(Default)]
struct Stats {
    hits: Counter,
    misses: Counter,
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let stats = Arc::new(Stats::default());
    let theirs = stats.clone();
    let other = std::thread::spawn(move || {
        for _ in 0..rounds {
            theirs.hits.0.fetch_add(1, Relaxed);
        }
    });
    for _ in 0..rounds {
        stats.misses.0.fetch_add(1, Relaxed);
    }
    other.join().unwrap();
}

// Build: rustc -C opt-level=0
// Finding: False sharing between neighbouring elements in SLOTS
// Remedy: Wrap each element of SLOTS in a #[repr(align(64))] struct.
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[cfg_attr(FIXED, repr(align(64)))]
struct Slot(AtomicU32);

static SLOTS: [Slot; 2] = [Slot(AtomicU32::new(0)), Slot(AtomicU32::new(0))];

fn count(which: usize, mut rounds: u64) {
    while rounds > 0 {
        SLOTS[which].0.fetch_add(1, Relaxed);
        rounds -= 1;
    }
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let other = std::thread::spawn(move || count(1, rounds));
    count(0, rounds);
    other.join().unwrap();
}

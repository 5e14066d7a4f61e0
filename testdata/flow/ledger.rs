/* tests/flow/markers.h explains the comments that state each case's answers. */
#![allow(dead_code)]

pub struct Entry {
    flag: u8,
    amount: u64,
    count: u32,
}

pub struct Ledger {
    total: u64,
    last: Entry,
    entries: Vec<Entry>,
    best: Box<Entry>,
}

/* These representations fix the offsets that the markers state. */
#[repr(C)]
pub struct Chain {
    total: u64,
    next: Option<Box<Chain>>,
}

#[repr(u8)]
pub enum Shape {
    Circle { radius: f64 },
    Grid { rows: u32, columns: u16 },
}

#[no_mangle]
pub fn plain_struct_field(entry: &Entry) -> u32 {
    entry.count /* => read fixture::Entry .count; read fixture::Entry .count variable=entry in=O2 */
}

#[no_mangle]
pub fn plain_struct_nested(ledger: &mut Ledger, amount: u64) {
    ledger.last.amount = amount; /* => write fixture::Ledger .last.amount */
}

#[no_mangle]
pub fn plain_slice_indexed(entries: &[Entry], i: usize) -> u32 {
    /* => maybe write &[fixture::Entry] .data_ptr offset=0 */
    /* => maybe write &[fixture::Entry] .length offset=8 */
    entries[i].count /* => read fixture::Entry .count */
}

#[no_mangle]
pub fn slice_iterated(entries: &[Entry]) -> u64 {
    let mut sum = 0;
    for entry in entries {
        sum = (sum ^ entry.amount) / 3; /* => read fixture::Entry .amount */
    }
    sum
}

#[no_mangle]
pub fn vec_indexed(ledger: &Ledger, i: usize) -> u32 {
    /* => read fixture::Ledger .entries.len; read fixture::Ledger .entries.buf...pointer */
    ledger.entries[i].count /* => read fixture::Entry .count */
}

#[no_mangle]
pub fn plain_box_field(ledger: &Ledger) -> u32 {
    ledger.best.count /* => read fixture::Ledger .best; read fixture::Entry .count */
}

#[no_mangle]
pub fn option_of_a_box(chain: &Chain) -> u64 {
    match &chain.next { /* => read fixture::Chain .next... offset=8 */
        Some(next) => next.total, /* => read fixture::Chain .total */
        None => 0,
    }
}

#[no_mangle]
pub fn plain_enum_variants(shape: &Shape) -> f64 {
    match *shape { /* => read fixture::Shape .... offset=0 */
        Shape::Circle { radius } => radius * 3.0, /* => read fixture::Shape .Circle.radius offset=8 */
        Shape::Grid { rows, .. } => rows as f64, /* => read fixture::Shape .Grid.rows offset=4 */
    }
}

pub enum Step {
    Push(i64),
    Jump(usize),
    Load(u64),
    Call(u64),
    Wait(u64),
    Stop,
}

#[no_mangle]
pub fn variant_after_a_test(step: &Step) -> i64 {
    // The variants differ only by their tags.
    /* => read fixture::Step .... offset=0; read fixture::Step .Jump.__0 offset=8 */
    if let Step::Jump(to) = step { *to as i64 } else { -1 }
}

#[no_mangle]
pub fn variant_after_a_switch(step: &Step, sum: u64) -> u64 {
    match step { /* => read fixture::Step .... offset=0 */
        Step::Push(n) => sum * *n as u64, /* => read fixture::Step .Push.__0 offset=8 */
        Step::Jump(n) => sum ^ *n as u64, /* => read fixture::Step .Jump.__0 offset=8 */
        Step::Load(n) => sum + *n, /* => read fixture::Step .Load.__0 offset=8 */
        Step::Call(n) => sum | *n, /* => read fixture::Step .Call.__0 offset=8 */
        Step::Wait(n) => sum & *n, /* => read fixture::Step .Wait.__0 offset=8 */
        Step::Stop => 7,
    }
}

#[no_mangle]
pub fn variant_being_replaced(result: &mut Result<u64, u64>, code: u64) {
    if result.is_ok() { /* => read ...Result<u64, u64> .... offset=0 */
        /* => write ...Result<u64, u64> .... offset=0; write ...Result<u64, u64> .Err.__0 offset=8 */
        *result = Err(code);
    }
}

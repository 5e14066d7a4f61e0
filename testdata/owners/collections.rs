// The collections and smart pointers of Rust. The table of blocks is as in blocks.h.
#![allow(non_upper_case_globals, static_mut_refs, unknown_lints)]
use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::Arc;

const COUNT: u64 = 24;

#[no_mangle]
pub static mut blocks: [[usize; 3]; 4096] = [[0; 3]; 4096];
#[no_mangle]
pub static mut block_count: usize = 0;
static mut next_owner: usize = 0;

struct Noting;

unsafe impl GlobalAlloc for Noting {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let start = System.alloc(layout);
        let owner = std::ptr::read_volatile(&next_owner);
        if owner != 0 {
            let block = [owner, start as usize, start as usize + layout.size()];
            std::ptr::write_volatile(&mut blocks[block_count], block);
            std::ptr::write_volatile(&mut block_count, block_count + 1);
        }
        start
    }
    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: Noting = Noting;

pub struct Order { pub price: u64, pub qty: u32 }
pub struct Stats { pub hits: AtomicU64, pub misses: u64 }

pub struct Shop {
    orders: HashMap<u64, Order>,
    levels: BTreeMap<u64, u64>,
    stock: Vec<u64>,
    name: String,
    last: Box<Order>,
    first: Rc<Order>,
    stats: Arc<Stats>,
}

#[inline(never)]
fn owned_by<T>(owner: &'static str, make: impl Fn() -> T) -> T {
    unsafe { std::ptr::write_volatile(&mut next_owner, owner.as_ptr() as usize) };
    let made = make();
    unsafe { std::ptr::write_volatile(&mut next_owner, 0) };
    made
}

#[no_mangle]
#[inline(never)]
pub fn read_maps(shop: &Shop, key: u64) -> u64 {
    shop.orders[&key].price + shop.levels[&key]
}

#[no_mangle]
#[inline(never)]
pub fn read_rows(shop: &Shop, key: usize) -> u64 {
    shop.stock[key] + shop.name.as_bytes()[key] as u64
}

#[no_mangle]
#[inline(never)]
pub fn read_pointers(shop: &Shop) -> u64 {
    shop.stats.hits.fetch_add(1, Ordering::Relaxed) + shop.last.price + shop.first.price
}

fn main() {
    let count = COUNT + 1 - std::env::args().count() as u64;
    let order = || Order { price: count, qty: 1 };
    let shop = Shop {
        orders: owned_by("fixture::Shop.orders\0", || (0..count).map(|i| (i, order())).collect()),
        levels: owned_by("fixture::Shop.levels\0", || (0..count).map(|i| (i, i)).collect()),
        stock: owned_by("fixture::Shop.stock\0", || (0..count).collect()),
        name: owned_by("fixture::Shop.name\0", || "ab".repeat(count as usize)),
        last: owned_by("fixture::Shop.last\0", || Box::new(order())),
        first: owned_by("fixture::Shop.first\0", || Rc::new(order())),
        stats: owned_by("fixture::Shop.stats\0", || {
            Arc::new(Stats { hits: AtomicU64::new(0), misses: count })
        }),
    };
    let mut sum = 0;
    unsafe { std::arch::asm!("int3", in("rax") &shop) };
    for key in 0..count {
        sum += read_maps(&shop, key) + read_rows(&shop, key as usize) + read_pointers(&shop);
    }
    unsafe { std::arch::asm!("int3", in("rax") sum) };
}

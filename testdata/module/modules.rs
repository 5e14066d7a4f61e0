//! Rust puts every function in a namespace, and a method below its type.
#![no_std]
#![crate_type = "lib"]

pub mod store {
    pub struct Shelf {
        pub items: u64,
    }

    pub static mut OPENED: u64 = 0;

    impl Shelf {
        #[inline(never)]
        pub fn count(&self) -> u64 {
            self.items
        }
    }
}

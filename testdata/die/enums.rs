// Rust's paths, named pointers and enums with data.
pub mod shapes {
    #[repr(C)]
    pub struct Point {
        pub x: u32,
        pub y: u64,
    }

    #[repr(u8)]
    pub enum Shape {
        Dot(u8),
        Line(u64),
    }
}

#[no_mangle]
#[used]
pub static ORIGIN: shapes::Point = shapes::Point { x: 1, y: 2 };
#[no_mangle]
#[used]
pub static POINTER: &shapes::Point = &ORIGIN;
#[no_mangle]
#[used]
pub static SHAPES: [shapes::Shape; 2] = [shapes::Shape::Dot(1), shapes::Shape::Line(2)];

fn main() {}

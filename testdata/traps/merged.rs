// rustc gives these two functions one body.
pub struct Door { pub id: u64, pub width: u64 }
pub struct Lamp { pub id: u64, pub power: u64 }

#[no_mangle]
pub fn widths(doors: &[&Door]) -> u64 { doors.iter().fold(0, |sum, door| sum ^ door.width) }

#[no_mangle]
pub fn powers(lamps: &[&Lamp]) -> u64 { lamps.iter().fold(0, |sum, lamp| sum ^ lamp.power) }

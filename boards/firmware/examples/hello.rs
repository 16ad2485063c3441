//! The smallest firmware: logs a line and exits.
#![no_std]
#![no_main]

board::entry!(main);

fn main() {
    defmt::println!("hello, with {=usize} bytes of stack", board::stack::peak());
}

//! The algebra against tables that are worked out by brute force.

mod layouts;
mod maps;
mod memory;

//! Planning and distribution through the public API, with the simulator as the judge.

mod conversions;
mod harness;
mod rules;

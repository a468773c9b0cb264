//! Tests of the engine and its domains, on a toy IR.

mod behaviour;
mod domains;
mod four_bits;
mod lanes;
mod programs;
mod random;
mod scale;
mod toy;
mod wide;

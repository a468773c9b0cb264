//! Tests of the engine and its domains, on a toy IR.

mod behaviour;
mod dense;
mod domains;
mod four_bits;
mod lanes;
mod loops;
mod programs;
mod random;
mod scale;
mod soundness;
mod toy;
mod wide;

//! Tests of the engine and its domains, on a toy IR.

mod behaviour;
mod domains;
mod programs;
mod random;
mod scale;
mod toy;

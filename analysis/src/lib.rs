//! A sparse forward and backward dataflow engine for any SSA IR.

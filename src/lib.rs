//! A dataflow framework and GPU tile compiler.

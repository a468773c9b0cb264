//! MLIR 22 text, in the custom and the generic form.
//!
//! [`parse()`] and [`print()`] read and write whole modules. [`Parser`] and [`Printer`] are what a dialect's hand-written
//! syntax works with.

mod parse;
mod print;

pub(crate) use parse::is_suffix_byte;
pub use parse::{Argument, Draft, MAX_NESTING, Operand, Parser, parse, parse_range};
pub use print::{PrintOptions, Printer, print, write, write_list, write_shape, write_string, write_symbol};
pub(crate) use print::{write_attr, write_type};

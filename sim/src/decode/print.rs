//! `gpu.printf` and `vector.print`.

use std::fmt::{self, Write};

use fish_printf::{Arg, printf_c_locale};
use laneflow_ir::OpRef;
use laneflow_ir::dialects::gpu::Printf;
use laneflow_ir::dialects::vector::{Print, Punctuation};

use super::decoder::Decoder;
use super::types::{Result, element, shape, unknown};
use crate::array::{each_position, mask, signed};
use crate::failure::Fault;
use crate::{Element, FailureKind};

/// The most bytes that one block prints.
const MOST_TEXT: usize = 16 << 20;

/// Text that refuses to grow past [`MOST_TEXT`].
struct Bounded<'a>(&'a mut String);

impl Write for Bounded<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MOST_TEXT { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

fn too_much(lane: usize) -> Box<Fault> {
    Fault::new(FailureKind::Unsupported, Some(lane), format_args!("has its block print more than {MOST_TEXT} bytes"))
}

/// The letter of each conversion in a format that takes an argument, with a `*` for each width or precision that does.
fn conversions(format: &str) -> Vec<char> {
    let mut letters = Vec::new();
    let mut is_within = false;
    for letter in format.chars() {
        match letter {
            '%' => is_within = !is_within,
            '*' if is_within => letters.push(letter),
            'a'..='z' | 'A'..='Z' if is_within && !"hljztL".contains(letter) => {
                letters.push(letter);
                is_within = false;
            }
            _ => {}
        }
    }
    letters
}

/// A number as C passes it to a conversion: an integer has at least 32 bits, and a float is a `double`.
fn promoted(element: Element, bits: u64, conversion: char) -> Arg<'static> {
    let Element::Int(width) = element else { return Arg::Float(element.decode(bits)) };
    let number = if width == 1 { bits as i64 } else { signed(bits, width) };
    let passed = if width > 32 { 64 } else { 32 };
    if "uoxX".contains(conversion) { Arg::UInt(number as u64 & mask(passed)) } else { Arg::SInt(number, passed as u8) }
}

/// Writes a vector as MLIR's runtime does: `( ( 1, 2 ), ( 3, 4 ) )`.
fn write_vector(out: &mut impl Write, shape: &[usize], mut show: impl FnMut() -> String) -> fmt::Result {
    let mut outcome = Ok(());
    each_position(shape, |at| {
        let opened = at.iter().rev().take_while(|&&at| at == 0).count();
        let closed = at.iter().zip(shape).rev().take_while(|&(at, size)| at + 1 == *size).count();
        let comma = if closed == shape.len() { "" } else { ", " };
        outcome = outcome.and_then(|()| write!(out, "{}{}{}{comma}", "( ".repeat(opened), show(), " )".repeat(closed)));
    });
    outcome
}

impl Decoder<'_> {
    pub(super) fn printf(&mut self, op: OpRef<'_>) -> Result {
        let Some(format) = op.text(Printf::format) else { return unknown(op) };
        // As in C, the format ends at a null byte.
        let format = format.split_once('\0').map_or(format, |(before, _)| before).to_owned();
        // It ignores arguments that are left over, too.
        let argument = |(&value, conversion)| Ok((element(op, op.body.ty(value))?, self.get(value), conversion));
        let arguments = op.operands().iter().zip(conversions(&format)).map(argument).collect::<Result<Vec<_>>>()?;
        self.emit(32, move |m| {
            for lane in m.lanes() {
                let given = arguments
                    .iter()
                    .map(|&(element, slots, conversion)| promoted(element, m.regs[slots.at(0, lane)], conversion));
                match printf_c_locale(&mut Bounded(&mut m.printed), format.as_str(), &mut given.collect::<Vec<_>>()) {
                    Ok(_) => {}
                    Err(fish_printf::Error::Fmt(_)) => return Err(too_much(lane)),
                    Err(_) => {
                        let complaint = "cannot be simulated: its format does not suit its arguments";
                        return Err(Fault::new(FailureKind::Unsupported, Some(lane), complaint));
                    }
                }
            }
            Ok(())
        });
        Ok(())
    }

    pub(super) fn print_vector(&mut self, op: OpRef<'_>, print: &Print) -> Result {
        let source = match print.source.map(|value| (value, op.body.ty(value))) {
            Some((_, ty)) if op.cx.shape(ty) != op.cx.vector_shape(ty) => return unknown(op),
            Some((value, ty)) => Some((element(op, ty)?, shape(op.cx, ty), self.get(value))),
            None => None,
        };
        let punctuation = match print.punctuation.unwrap_or(Punctuation::Newline) {
            Punctuation::None => "",
            Punctuation::Newline => "\n",
            Punctuation::Comma => ", ",
            Punctuation::Open => "( ",
            Punctuation::Close => " )",
        };
        let ending = op.text(Print::string_literal).unwrap_or(punctuation).to_owned();
        self.emit(32 + source.as_ref().map_or(0, |(.., slots)| slots.count), move |m| {
            for lane in m.lanes() {
                let out = &mut Bounded(&mut m.printed);
                if let Some((element, shape, slots)) = &source {
                    let mut numbers = slots.each().map(|slot| element.show(m.regs[slot.at(0, lane)]));
                    write_vector(out, shape, || numbers.next().expect("a register for each element"))
                        .map_err(|_| too_much(lane))?;
                }
                out.write_str(&ending).map_err(|_| too_much(lane))?;
            }
            Ok(())
        });
        Ok(())
    }
}

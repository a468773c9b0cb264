//! `gpu.printf` and `vector.print`.

use std::fmt::{self, Write};

use fish_printf::{Arg, printf_c_locale};
use laneflow_ir::OpRef;

use super::{Decoder, Result, element, shape, unknown};
use crate::array::{each_position, signed};
use crate::failure::Fault;
use crate::{Element, Failure, FailureKind};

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

/// A number as C passes it: an integer has at least 32 bits, and a float is a `double`.
fn promoted(element: Element, bits: u64) -> Arg<'static> {
    match element {
        Element::Int(1) => Arg::SInt(bits as i64, 32),
        Element::Int(width) => Arg::SInt(signed(bits, width), if width > 32 { 64 } else { 32 }),
        Element::Float(_) => Arg::Float(element.decode(bits)),
    }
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
        let format = op.str("format").unwrap_or_default();
        // As in C, the format ends at a null byte.
        let format = format.split_once('\0').map_or(format, |(before, _)| before).to_owned();
        let argument = |&value| Ok((element(op, op.body.ty(value))?, self.get(value)));
        let arguments = op.operands().iter().map(argument).collect::<Result<Vec<_>>>()?;
        let mut zeros: Vec<_> = arguments.iter().map(|&(element, _)| promoted(element, 0)).collect();
        // C ignores arguments that are left over, which are found only once all is printed.
        let is_printed = |outcome: &_| matches!(outcome, Ok(_) | Err(fish_printf::Error::ExtraArg));
        if !is_printed(&printf_c_locale(&mut Bounded(&mut String::new()), format.as_str(), &mut zeros)) {
            return Err(Failure::unsupported(op, "its format does not suit its arguments"));
        }
        self.emit(32, move |m| {
            for lane in m.lanes() {
                let given = arguments.iter().map(|&(element, slots)| promoted(element, m.regs[slots.at(0, lane)]));
                let mut given: Vec<_> = given.collect();
                if !is_printed(&printf_c_locale(&mut Bounded(&mut m.printed), format.as_str(), &mut given)) {
                    return Err(too_much(lane));
                }
            }
            Ok(())
        });
        Ok(())
    }

    pub(super) fn print_vector(&mut self, op: OpRef<'_>) -> Result {
        let source = match op.operands().first().map(|&value| (value, op.body.ty(value))) {
            Some((_, ty)) if op.cx.shape(ty) != op.cx.vector_shape(ty) => return unknown(op),
            Some((value, ty)) => Some((element(op, ty)?, shape(op.cx, ty), self.get(value))),
            None => None,
        };
        let punctuation = match op.case("punctuation") {
            Some("no_punctuation") => "",
            Some("comma") => ", ",
            Some("open") => "( ",
            Some("close") => " )",
            _ => "\n",
        };
        let ending = op.str("stringLiteral").unwrap_or(punctuation).to_owned();
        self.emit(32 + source.as_ref().map_or(0, |(.., slots)| slots.count), move |m| {
            for lane in m.lanes() {
                let out = &mut Bounded(&mut m.printed);
                if let Some((element, shape, slots)) = &source {
                    let mut numbers = slots.each().map(|slot| element.show(m.regs[slot.at(0, lane)]));
                    write_vector(out, shape, || numbers.next().unwrap_or_default()).map_err(|_| too_much(lane))?;
                }
                out.write_str(&ending).map_err(|_| too_much(lane))?;
            }
            Ok(())
        });
        Ok(())
    }
}

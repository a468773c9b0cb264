//! Accesses in which each lane has addresses of its own.

use laneflow_ir::OpRef;
use laneflow_ir::dialects::llvm;
use laneflow_ir::row::Scalar;
use rustc_hash::FxHashMap;

use super::decoder::Decoder;
use super::scalar::{self, Map};
use super::types::{Result, element, element_bytes, unknown};
use crate::FailureKind;
use crate::array::mask;
use crate::failure::{Fault, Outcome};
use crate::machine::Machine;
use crate::memory::{Space, Span, aligned};
use crate::registers::Slots;

/// Which way an access moves its data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Load,
    Store,
}

impl Direction {
    /// An access with a result is a load.
    pub fn of(op: OpRef<'_>) -> Self {
        if op.results().len() > 0 { Self::Load } else { Self::Store }
    }
}

/// The elements of an access, and what it demands of their addresses.
#[derive(Clone, Copy)]
pub(super) struct Elements {
    bits: u32,
    /// That of the first chunk, and that of the others.
    alignments: [u64; 2],
    space: Option<Space>,
}

impl Elements {
    /// They may lie anywhere that is aligned to their size.
    pub fn natural(bits: u32) -> Self {
        Self { bits, alignments: [bits.div_ceil(8).into(); 2], space: None }
    }
}

/// Runs of consecutive elements in memory, which together make a value.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    /// Where each starts.
    pub addresses: Slots,
    /// Which are accessed.
    pub mask: Option<Slots>,
    /// Whether the op works on a tile, so that lanes that run it only repeat each other.
    pub is_on_tile: bool,
}

impl Chunks {
    pub fn at(addresses: Slots) -> Self {
        Self { addresses, mask: None, is_on_tile: false }
    }

    #[inline]
    fn address(self, m: &Machine<'_>, chunk: usize, lane: usize) -> Option<u64> {
        let is_set = self.mask.is_none_or(|mask| m.regs[mask.at(chunk, lane)] != 0);
        is_set.then(|| m.regs[self.addresses.at(chunk, lane)])
    }

    fn accessor(self, lane: usize) -> Option<usize> {
        (!self.is_on_tile).then_some(lane)
    }
}

impl Decoder<'_> {
    /// Loads the op's result, where what is masked off is zero, or else stores its first operand.
    pub(super) fn transfer(&mut self, op: OpRef<'_>, chunks: Chunks) -> Result {
        let direction = Direction::of(op);
        let (data, ty) = match direction {
            Direction::Load => (self.place(op, op.result())?, op.result_type()),
            Direction::Store => (self.operand(op, 0), op.operand_type(0)),
        };
        let size = element_bytes(op, ty)?;
        let count = chunks.addresses.count;
        let length = data.count / count.max(1);
        if length * count != data.count || chunks.mask.is_some_and(|mask| mask.count != count) {
            return unknown(op);
        }
        if op.name() == "xegpu.store" && count > 1 {
            self.emit(data.count, move |m| distinct_targets(m, chunks, data, (length, size)));
        }
        let mut elements = Elements { space: pointer_space(op), ..Elements::natural(element(op, ty)?.bits()) };
        if let Some(stated) = op.int("alignment").map(|bytes| bytes as u64).filter(|bytes| bytes.is_power_of_two()) {
            // A scattered access states it of each chunk, and any other of its first row.
            let others = if op.def().dialect() == "xegpu" { stated } else { stated.min(size as u64) };
            elements.alignments = [stated, others];
        }
        self.move_chunks(chunks, data, elements, direction);
        Ok(())
    }

    /// Loads chunks into some registers, or stores them from there.
    pub(super) fn move_chunks(&mut self, chunks: Chunks, data: Slots, elements: Elements, direction: Direction) {
        let count = chunks.addresses.count;
        let length = data.count / count.max(1);
        let size = elements.bits.div_ceil(8) as usize;
        let kept = mask(elements.bits);
        let is_load = direction == Direction::Load;
        self.emit(2 * data.count, move |m| {
            for (lane, chunk) in m.lanes().flat_map(|lane| (0..count).map(move |chunk| (lane, chunk))) {
                let who = chunks.accessor(lane);
                let part = data.part(chunk * length, length);
                match chunks.address(m, chunk, lane) {
                    Some(address) => {
                        aligned(who, address, elements.alignments[chunk.min(1)])?;
                        elements.space.map_or(Ok(()), |space| space.check(who, address))?;
                        if is_load {
                            m.memory.load(who, Span { address, count: length, size }, |at, bits| {
                                m.regs[part.at(at, lane)] = bits & kept
                            })?;
                        } else {
                            m.memory
                                .store(who, Span { address, count: length, size }, |at| m.regs[part.at(at, lane)])?;
                        }
                    }
                    None if is_load => (0..length).for_each(|at| m.regs[part.at(at, lane)] = 0),
                    None => {}
                }
            }
            Ok(())
        });
    }

    /// Combines each of `values` with the element at its address, lane by lane, and defines what was there.
    pub(super) fn atomic(&mut self, op: OpRef<'_>, kind: &str, elements: Chunks, values: Slots) -> Result {
        let Some(combine) = atomic_function(op, kind)? else { return unknown(op) };
        let size = element_bytes(op, op.result_type())?;
        let out = self.place(op, op.result())?;
        if elements.addresses.count != values.count {
            return unknown(op);
        }
        self.program.has_atomics = true;
        self.emit(4 * out.count, move |m| {
            let first = m.first_lane();
            for (lane, at) in m.lanes().flat_map(|lane| (0..out.count).map(move |at| (lane, at))) {
                let value = m.regs[values.at(at, lane)];
                m.regs[out.at(at, lane)] = match elements.address(m, at, lane) {
                    _ if elements.is_on_tile && lane != first => m.regs[out.at(at, first)],
                    Some(address) => m.memory.update(lane, address, size, |old| scalar::apply(&combine, old, value))?,
                    None => 0,
                };
            }
            Ok(())
        });
        Ok(())
    }
}

/// The memory that the pointer of an access names. Only in an `llvm.func` is that final.
fn pointer_space(op: OpRef<'_>) -> Option<Space> {
    let pointer = op.operands().last().filter(|_| op.body.is(op.body.root(), &llvm::FUNC))?;
    Space::numbered(llvm::address_space(op.cx, op.body.ty(*pointer))?)
}

/// By the keyword of `arith` or of `llvm`.
fn atomic_function(op: OpRef<'_>, kind: &str) -> Result<Option<Map>> {
    let function = match kind {
        "assign" | "xchg" => return Ok(Some(scalar::binary(|_, new| new))),
        "addi" | "add" => Scalar::AddI,
        "sub" => Scalar::SubI,
        "muli" => Scalar::MulI,
        "andi" | "_and" => Scalar::And,
        "ori" | "_or" => Scalar::Or,
        "xori" | "_xor" => Scalar::Xor,
        "maxs" | "max" => Scalar::MaxS,
        "mins" | "min" => Scalar::MinS,
        "maxu" | "umax" => Scalar::MaxU,
        "minu" | "umin" => Scalar::MinU,
        "addf" | "fadd" => Scalar::AddF,
        "fsub" => Scalar::SubF,
        "mulf" => Scalar::MulF,
        "maximumf" | "fmaximum" => Scalar::Maximum,
        "minimumf" | "fminimum" => Scalar::Minimum,
        "maxnumf" | "fmax" => Scalar::MaxNum,
        "minnumf" | "fmin" => Scalar::MinNum,
        _ => return Ok(None),
    };
    Ok(scalar::closed(function, element(op, op.result_type())?))
}

/// The elements that one op has written, by address. Lanes would race to write two values to one place.
#[derive(Default)]
pub(super) struct Writes(FxHashMap<u64, (usize, u64)>);

impl Writes {
    pub fn add(&mut self, address: u64, element: usize, bits: u64) -> Outcome {
        let Some((other, _)) = self.0.insert(address, (element, bits)).filter(|other| other.1 != bits) else {
            return Ok(());
        };
        let complaint = format_args!("writes its elements {other} and {element} to the same place, in a race");
        Err(Fault::new(FailureKind::Race, None, complaint).help("give each element its own address, or use an atomic"))
    }
}

fn distinct_targets(m: &Machine<'_>, chunks: Chunks, data: Slots, (length, size): (usize, usize)) -> Outcome {
    let lane = m.first_lane();
    let mut writes = Writes::default();
    (0..data.count).try_for_each(|at| match chunks.address(m, at / length, lane) {
        Some(start) => writes.add(start.wrapping_add((at % length * size) as u64), at, m.regs[data.at(at, lane)]),
        None => Ok(()),
    })
}

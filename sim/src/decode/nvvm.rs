//! NVIDIA's instructions, as the PTX ISA describes them.
//!
//! In a matrix fragment, four neighbouring lanes are a group that shares one line of a matrix.

use laneflow_ir::{OpRef, Record, Value};

use super::decoder::Decoder;
use super::product::{Kind, Matrix, Packed, Product};
use super::types::{Result, element, unknown};
use crate::failure::Fault;
use crate::memory::{Space, Spaces, Span, aligned, banks};
use crate::registers::Slots;
use crate::{FailureKind, Id};

pub(super) const LANES: usize = 32;

/// The lane that has the element at `position` of a line, where a register holds `each`.
pub(super) fn owner(line: usize, position: usize, each: usize) -> usize {
    line % 8 * 4 + position / each % 4
}

/// An `mma.sync` of shape m16n8, with A in rows and B in columns.
pub(super) struct Mma<'a> {
    pub depth: usize,
    /// The elements of A and of B.
    pub inputs: [Kind; 2],
    /// The registers of A, of B and of C.
    pub operands: [&'a [Value]; 3],
    pub saturates: bool,
}

impl<'a> Mma<'a> {
    fn of(op: OpRef<'a>) -> Option<Self> {
        let shape = op.cx.attr_as::<Record>(op.prop("shape")?)?;
        let form = (shape.int("m")?, shape.int("n")?, op.case("layoutA")?, op.case("layoutB")?);
        let factor = |prop| Kind::named(op.case(prop).unwrap_or("f16"));
        Some(Self {
            depth: shape.int("k").filter(|k| form == (16, 8, "row", "col") && (1..=64).contains(k))? as usize,
            inputs: [factor("multiplicandAPtxType")?, factor("multiplicandBPtxType")?],
            operands: ["operandA", "operandB", "operandC"].map(|group| op.group(group)),
            saturates: op.case("intOverflowBehavior") == Some("satfinite"),
        })
    }
}

impl Decoder<'_> {
    pub(super) fn nvvm(&mut self, op: OpRef<'_>, name: &str) -> Result {
        if self.program.width != LANES {
            return unknown(op);
        }
        if let Some(register) = name.strip_prefix("read.ptx.sreg.") {
            let (register, axis) = register.split_once('.').unwrap_or((register, "x"));
            let id = match (register, ["x", "y", "z"].iter().position(|&name| name == axis)) {
                ("tid", Some(axis)) => Id::Thread(axis),
                ("ntid", Some(axis)) => Id::BlockSize(axis),
                ("ctaid", Some(axis)) => Id::Block(axis),
                ("nctaid", Some(axis)) => Id::GridSize(axis),
                ("laneid", _) => Id::Lane,
                ("warpsize", _) => Id::SubgroupSize,
                _ => return unknown(op),
            };
            return self.id(op, id);
        }
        match name {
            "mma.sync" => return self.mma_sync(op, Mma::of(op)),
            "ldmatrix" if op.case("eltType").is_none_or(|ty| ty == "b16") => {
                return self.load_matrices(op, op.int("num"), op.case("layout") == Some("col"));
            }
            "cp.async.shared.global" => return self.start_copies(op, op.int("size")),
            "cp.async.commit.group" => self.emit(1, |m| {
                m.lanes().for_each(|lane| m.memory.commit_copies(lane));
                Ok(())
            }),
            "cp.async.wait.group" => self.wait_for_copies(op.int("n").unwrap_or(0) as u64),
            "bar.warp.sync" => {
                let members = self.operand(op, 0);
                self.emit(0, move |m| {
                    m.memory.fence(Spaces::ALL);
                    m.meet_among(m.lanes().fold(0, |all, lane| all | m.regs[members.at(0, lane)] & m.full))
                });
            }
            "barrier0" | "barrier" if op.operands().is_empty() && op.results().len() == 0 => self.barrier(),
            "memory.barrier" | "prefetch" => {}
            _ => return unknown(op),
        }
        Ok(())
    }

    /// The registers of some operands, for elements of one kind.
    fn fragment(&mut self, op: OpRef<'_>, values: &[Value], kind: Kind) -> Option<Packed> {
        let register_bits = element(op, op.body.ty(*values.first()?)).ok()?.bits();
        Some(Packed { slots: self.join(self.all(values)), register_bits, bits: kind.bits() })
    }

    pub(super) fn mma_sync(&mut self, op: OpRef<'_>, mma: Option<Mma<'_>>) -> Result {
        let out = self.place(op, op.result())?;
        let product = mma.and_then(|mma| self.m16n8(op, mma, out));
        self.product(op, product, out, false)
    }

    /// A register of A is 8 rows of a quarter of 128 bits: rows 8 to 15 come second, and then the next 128 bits of K.
    fn m16n8(&mut self, op: OpRef<'_>, mma: Mma<'_>, out: Slots) -> Option<Product> {
        let Mma { depth: k, inputs: [left, right], operands: [a, b, c], saturates } = mma;
        let sums = Kind { element: element(op, op.body.ty(*c.first()?)).ok()?, is_unsigned: false };
        let a = self.fragment(op, a, left)?;
        let b = self.fragment(op, b, right)?;
        let c = self.fragment(op, c, sums)?;
        let each = 32 / left.bits() as usize;
        let a = a.matrix([16, k], |row, depth| {
            (owner(row, depth, each), (row / 8 + depth / (4 * each) * 2) * each + depth % each)
        })?;
        let b =
            b.matrix([k, 8], |depth, column| (owner(column, depth, each), depth / (4 * each) * each + depth % each))?;
        let of_sums = |data: Packed| {
            let places = data.matrix([16, 8], |row, column| (owner(row, column, 2), row / 8 * 2 + column % 2))?;
            Some(Matrix { kind: sums, places })
        };
        let returned = laneflow_ir::dialects::llvm::struct_fields(op.cx, op.result_type())?.first()?;
        (element(op, *returned).ok()? == sums.element).then_some(())?;
        Some(Product {
            shape: [16, 8, k],
            a: Matrix { kind: left, places: a },
            b: Matrix { kind: right, places: b },
            c: Some(of_sums(c)?),
            d: of_sums(Packed { slots: out, ..c })?,
            saturates,
        })
    }

    /// Lanes `8i` to `8i + 7` give the rows of matrix `i`, which are eight 16-bit elements each.
    pub(super) fn load_matrices(&mut self, op: OpRef<'_>, count: Option<i64>, is_transposed: bool) -> Result {
        let rows = self.operand(op, 0);
        let out = self.place(op, op.result())?;
        if count != Some(out.count as i64) || out.count > 4 {
            return unknown(op);
        }
        self.emit(4 * out.count, move |m| {
            m.meet()?;
            m.regs[out.words()].fill(0);
            for giver in 0..8 * out.count {
                let address = m.regs[rows.at(0, giver)];
                let matrix = giver / 8;
                let row = giver % 8;
                aligned(Some(giver), address, 16)?;
                Space::Shared.check(Some(giver), address)?;
                let take = |column, bits| {
                    let (line, position) = if is_transposed { (column, row) } else { (row, column) };
                    m.regs[out.at(matrix, owner(line, position, 2))] |= bits << (position % 2 * 16);
                };
                // Other lanes get the row, so the warp reads it as one.
                m.memory.load(None, Span { address, count: 8, size: 2 }, take).map_err(|fault| fault.in_lane(giver))?;
            }
            if m.launch.forbids_bank_conflicts {
                banks::check((0..8 * out.count).map(|giver| (giver, m.regs[rows.at(0, giver)])), 16)?;
            }
            m.meet()
        });
        Ok(())
    }

    pub(super) fn wait_for_copies(&mut self, newest: u64) {
        self.emit(1, move |m| m.lanes().try_for_each(|lane| m.memory.wait_for_copies(lane, newest)));
    }

    pub(super) fn start_copies(&mut self, op: OpRef<'_>, size: Option<i64>) -> Result {
        let Some(length @ (4 | 8 | 16)) = size.map(|size| size as usize) else { return unknown(op) };
        let ends = [0, 1].map(|index| self.operand(op, index));
        let read = self.all(op.operands()).get(2).copied();
        self.emit(8, move |m| {
            for lane in m.lanes() {
                let read = read.map_or(length, |read| m.regs[read.at(0, lane)] as usize);
                if read > length {
                    let complaint = format_args!("reads {read} bytes, but copies only {length}");
                    return Err(Fault::new(FailureKind::Illegal, Some(lane), complaint));
                }
                let [target, source] = ends.map(|slots| m.regs[slots.at(0, lane)]);
                m.memory.start_copy(lane, target, source, read, length)?;
            }
            if m.launch.forbids_bank_conflicts {
                banks::check(m.lanes().map(|lane| (lane, m.regs[ends[0].at(0, lane)])), length)?;
            }
            Ok(())
        });
        Ok(())
    }
}

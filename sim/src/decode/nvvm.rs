//! NVIDIA's instructions, as the PTX ISA describes them.
//!
//! In a matrix fragment, four neighbouring lanes are a group that shares one line of a matrix.

use laneflow_ir::dialects::gpu::Dimension;
use laneflow_ir::dialects::llvm::struct_fields;
use laneflow_ir::{OpRef, Value};
use laneflow_nvvm::ops::{self, MatrixElement, MmaLayout, MmaOverflow, MmaShape, MmaType};

use super::decoder::Decoder;
use super::product::{Matrix, MatrixType, Packed, Product};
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
    pub inputs: [MatrixType; 2],
    /// The registers of A, of B and of C.
    pub operands: [&'a [Value]; 3],
    pub saturates: bool,
}

impl<'a> Mma<'a> {
    fn of(product: &'a ops::MmaSync) -> Option<Self> {
        let MmaShape { m: 16, n: 8, k: depth @ 1..=64 } = product.shape else { return None };
        let input = |stated: Option<MmaType>| MatrixType::named(stated.unwrap_or(MmaType::F16).keyword());
        ([product.layout_a, product.layout_b] == [MmaLayout::Row, MmaLayout::Col]).then_some(Self {
            depth: depth as usize,
            inputs: [input(product.type_a)?, input(product.type_b)?],
            operands: [&product.a, &product.b, &product.c],
            saturates: product.overflow == Some(MmaOverflow::SatFinite),
        })
    }
}

/// What a special register holds, by its name in PTX.
pub(super) fn special_register(name: &str) -> Option<Id> {
    let (register, axis) = name.split_once('.').unwrap_or((name, "x"));
    let axis = Dimension::from_keyword(axis)? as usize;
    Some(match register {
        "tid" => Id::Thread(axis),
        "ntid" => Id::BlockSize(axis),
        "ctaid" => Id::Block(axis),
        "nctaid" => Id::GridSize(axis),
        "laneid" => Id::Lane,
        "warpsize" => Id::SubgroupSize,
        _ => return None,
    })
}

impl Decoder<'_> {
    pub(super) fn nvvm(&mut self, op: OpRef<'_>) -> Result {
        match () {
            () if self.program.width != LANES => return unknown(op),
            () if let Some(id) = op.name().strip_prefix("nvvm.read.ptx.sreg.").and_then(special_register) => {
                return self.id(op, id);
            }
            () if let Some(product) = ops::MmaSync::of(op) => return self.mma_sync(op, Mma::of(&product)),
            () if let Some(load) = ops::Ldmatrix::of(op).filter(|load| load.element == MatrixElement::B16) => {
                return self.load_matrices(op, load.ptr, load.count, load.layout == MmaLayout::Col);
            }
            () if let Some(copy) = ops::CpAsync::of(op) => {
                return self.start_copies(op, [copy.dst, copy.src], copy.size, copy.src_size);
            }
            () if op.is(&ops::CP_ASYNC_COMMIT_GROUP) => self.commit_copies(),
            () if let Some(wait) = ops::CpAsyncWaitGroup::of(op) => self.wait_for_copies(wait.pending as u64),
            () if let Some(ops::BarWarpSync { mask }) = ops::BarWarpSync::of(op) => self.sync_warp(mask),
            () if op.is(&ops::BARRIER0) || op.is(&ops::BARRIER) && op.operands().is_empty() => self.barrier(),
            () if op.is(&ops::MEMORY_BARRIER) || op.is(&ops::PREFETCH) => {}
            () => return unknown(op),
        }
        Ok(())
    }

    pub(super) fn sync_warp(&mut self, mask: Value) {
        let members = self.get(mask);
        self.emit(0, move |m| {
            m.memory.fence(Spaces::ALL);
            m.meet_among(m.lanes().fold(0, |all, lane| all | m.regs[members.at(0, lane)] & m.full))
        });
    }

    /// The registers of some operands, for elements of one kind.
    fn fragment(&mut self, op: OpRef<'_>, values: &[Value], kind: MatrixType) -> Option<Packed> {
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
        let sums = MatrixType { element: element(op, op.body.ty(*c.first()?)).ok()?, is_unsigned: false };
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
        let returned = struct_fields(op.cx, op.result_type())?.first()?;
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
    pub(super) fn load_matrices(&mut self, op: OpRef<'_>, rows: Value, count: i64, is_transposed: bool) -> Result {
        let rows = self.get(rows);
        let out = self.place(op, op.result())?;
        if count != out.count as i64 || out.count > 4 {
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

    pub(super) fn commit_copies(&mut self) {
        self.emit(1, |m| {
            m.lanes().for_each(|lane| m.memory.commit_copies(lane));
            Ok(())
        });
    }

    /// Each lane copies `size` bytes to the first of `ends` from the second, of which it reads only `read`.
    pub(super) fn start_copies(&mut self, op: OpRef<'_>, ends: [Value; 2], size: i64, read: Option<Value>) -> Result {
        let length @ (4 | 8 | 16) = size as usize else { return unknown(op) };
        let ends = ends.map(|pointer| self.get(pointer));
        let read = read.map(|size| self.get(size));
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

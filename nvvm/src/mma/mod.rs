//! `nvvm.mma.sync` and its relatives: the products that exist, and their registers.

pub(crate) mod select;
pub(crate) mod syntax;

use laneflow_ir::{Context, Field, NewOp, OpRef, Record, Result, Type, Value};

use crate::attrs::{MMA_LAYOUT, MMA_OVERFLOW, MMA_TYPE, SHAPE};
use crate::ops::MMA_SYNC;

const MATRICES: [(&str, &str); 3] = [("A", "operandA"), ("B", "operandB"), ("C", "operandC")];
const TYPE_PROPS: [&str; 2] = ["multiplicandAPtxType", "multiplicandBPtxType"];

/// One `mma.sync` instruction that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mma {
    /// m, n and k.
    shape: [i64; 3],
    /// PTX's names for the elements of A and B.
    inputs: [&'static str; 2],
    accumulator: Type,
    saturates: bool,
    is_sparse: bool,
    /// The `kind` of a product of narrow floats.
    kind: Option<&'static str>,
}

impl Mma {
    /// The dense `m16n8` instruction of depth `k` on inputs with these PTX names, such as `bf16`, if there is one.
    pub fn new(k: i64, inputs: [&'static str; 2], accumulator: Type) -> Option<Self> {
        let mma = Self { shape: [16, 8, k], inputs, accumulator, saturates: false, is_sparse: false, kind: None };
        mma.exists().then_some(mma)
    }

    /// The instruction that an `nvvm.mma.sync` stands for. Fails if there is none, or the op's types are not its own.
    pub fn of(op: OpRef<'_>) -> Result<Self> {
        select::check(op).map(|(mma, _)| mma)
    }

    fn exists(self) -> bool {
        let ([m, n, k], is_narrow) = (self.shape, self.inputs.iter().all(|input| input.starts_with('e')));
        // The depths of the `m8` form, of the `m16` form and of the sparse one.
        let (small, dense, sparse): (&[i64], &[i64], &[i64]) = match (self.kind, self.inputs, self.accumulator) {
            (None, ["f16", "f16"], Type::F16 | Type::F32) => (&[4], &[8, 16], &[16, 32]),
            (None, ["bf16", "bf16"], Type::F32) => (&[], &[8, 16], &[16, 32]),
            (None, ["tf32", "tf32"], Type::F32) => (&[], &[4, 8], &[8, 16]),
            (None, ["f64", "f64"], Type::F64) => (&[4], &[], &[]),
            (None, ["s8" | "u8", "s8" | "u8"], Type::I32) => (&[16], &[16, 32], &[32, 64]),
            (None, ["s4" | "u4", "s4" | "u4"], Type::I32) => (&[32], &[32, 64], &[64, 128]),
            (None, ["b1", "b1"], Type::I32) => (&[128], &[128, 256], &[]),
            (None, ["e4m3" | "e5m2", "e4m3" | "e5m2"], Type::F32) => (&[], &[], &[64]),
            (Some("f8f6f4"), _, Type::F16 | Type::F32) | (Some("mxf8f6f4"), _, Type::F32) if is_narrow => {
                (&[], &[32], &[64])
            }
            (Some("mxf4" | "mxf4nvf4"), ["e2m1", "e2m1"], Type::F32) => (&[], &[64], &[128]),
            _ => return false,
        };
        match (m, n, self.is_sparse) {
            (8, 8, false) => small.contains(&k),
            (16, 8, false) => dense.contains(&k),
            (16, 8, true) => sparse.contains(&k),
            _ => false,
        }
    }

    /// Whether it is the oldest form, in which each eight lanes compute a product of their own.
    fn is_quad_pair(self) -> bool {
        self.shape[0] == 8 && self.inputs[0] == "f16"
    }

    /// The bits that an element of the inputs takes in a register.
    fn bits(self) -> i64 {
        match (self.inputs[0], self.kind) {
            ("f64", _) => 64,
            ("tf32", _) => 32,
            ("f16" | "bf16", _) => 16,
            ("s4" | "u4", _) | (_, Some("mxf4" | "mxf4nvf4")) => 4,
            ("b1", _) => 1,
            _ => 8,
        }
    }

    /// How many registers each lane gives for A, B and C, and their type.
    pub fn registers(self, cx: &Context) -> [(usize, Type); 3] {
        let ([m, n, k], halves) = (self.shape, cx.vector_type(&[2], Type::F16));
        let input = match self.inputs[0] {
            "f16" => halves,
            "f64" => Type::F64,
            _ => Type::I32,
        };
        let lanes = if self.is_quad_pair() { 8 } else { 32 };
        let share = |elements: i64, per_register: i64| (elements / lanes / per_register) as usize;
        let (packed, kept) = ((32 / self.bits()).max(1), if self.is_sparse { k / 2 } else { k });
        let sums =
            if self.accumulator == Type::F16 { (share(m * n, 2), halves) } else { (share(m * n, 1), self.accumulator) };
        [(share(m * kept, packed), input), (share(k * n, packed), input), sums]
    }

    /// The structure of the registers of the result, which are like those of C.
    pub fn result_type(self, cx: &Context) -> Type {
        let [.., (count, ty)] = self.registers(cx);
        laneflow_ir::dialects::llvm::struct_type(cx, &vec![ty; count])
    }

    /// The op, on the [registers](Self::registers) of A, B and C.
    pub fn op(self, cx: &Context, registers: [&[Value]; 3]) -> NewOp {
        let shape = ["m", "n", "k"].into_iter().zip(self.shape.map(Field::Int));
        let overflow = (self.accumulator == Type::I32).then(|| MMA_OVERFLOW.attr(cx, self.saturates.into()));
        let op = registers.into_iter().fold(NewOp::new(&MMA_SYNC), |op, group| op.group(group.iter().copied()));
        op.prop("shape", Record::attr(cx, SHAPE, shape))
            .prop("layoutA", MMA_LAYOUT.case(cx, "row"))
            .prop("layoutB", MMA_LAYOUT.case(cx, "col"))
            .prop(TYPE_PROPS[0], MMA_TYPE.case(cx, self.inputs[0]))
            .prop(TYPE_PROPS[1], MMA_TYPE.case(cx, self.inputs[1]))
            .prop("intOverflowBehavior", overflow)
            .result(self.result_type(cx))
    }
}

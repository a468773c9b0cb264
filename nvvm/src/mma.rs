//! `nvvm.mma.sync`: its variants, its syntax and its intrinsics.

use laneflow_ir::text::{Parser, Printer};
use laneflow_ir::{Context, Field, NewOp, OpRef, Record, Result, Type, Value};

use crate::attrs::{MMA_LAYOUT, MMA_OVERFLOW, MMA_TYPE, SHAPE};
use crate::ops::MMA_SYNC;

const GROUPS: [(&str, &str); 3] = [("A", "operandA"), ("B", "operandB"), ("C", "operandC")];
const TYPE_PROPS: [&str; 2] = ["multiplicandAPtxType", "multiplicandBPtxType"];

/// One `mma.sync.m16n8k*.row.col` instruction that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mma {
    k: i64,
    /// PTX's names for the elements of A and B.
    inputs: [&'static str; 2],
    accumulator: Type,
    saturates: bool,
}

impl Mma {
    /// The instruction of depth `k` on `f16`, `bf16`, `tf32`, `s8` or `u8` inputs, if there is one.
    pub fn new(k: i64, inputs: [&'static str; 2], accumulator: Type) -> Option<Self> {
        let exists = matches!(
            (inputs, k, accumulator),
            (["f16", "f16"], 8 | 16, Type::F16 | Type::F32)
                | (["bf16", "bf16"], 8 | 16, Type::F32)
                | (["tf32", "tf32"], 4 | 8, Type::F32)
                | (["s8" | "u8", "s8" | "u8"], 16 | 32, Type::I32)
        );
        exists.then_some(Self { k, inputs, accumulator, saturates: false })
    }

    /// The instruction that an `nvvm.mma.sync` stands for. Fails if there is none, or the op's types are not its own.
    pub fn of(op: OpRef<'_>) -> Result<Self> {
        let mma = Self::named_by(op).ok_or_else(|| {
            op.error("names no supported instruction")
                .help("use m16n8 with row and col layouts, on f16, bf16, tf32 or 8-bit integers")
        })?;
        for ((letter, group), (count, ty)) in GROUPS.into_iter().zip(mma.registers(op.cx)) {
            let fits = op.group(group).len() == count && op.group(group).iter().all(|&value| op.body.ty(value) == ty);
            op.ensure(fits, format_args!("needs {count} of `{}` for {letter}", op.cx.type_text(ty)))?;
        }
        let result = mma.result_type(op.cx);
        op.ensure(op.result_type() == result, format_args!("needs the result `{}`", op.cx.type_text(result)))?;
        Ok(mma)
    }

    fn named_by(op: OpRef<'_>) -> Option<Self> {
        let shape = op.cx.attr_as::<Record>(op.prop("shape")?)?;
        let form = (shape.int("m")?, shape.int("n")?, op.case("layoutA")?, op.case("layoutB")?);
        let accumulator = op.cx.element(op.body.ty(*op.group("operandC").first()?));
        let mma = Self::new(shape.int("k")?, TYPE_PROPS.map(|prop| op.case(prop).unwrap_or("f16")), accumulator)?;
        let saturates = accumulator == Type::I32 && op.case("intOverflowBehavior") == Some("satfinite");
        (form == (16, 8, "row", "col")).then_some(Self { saturates, ..mma })
    }

    /// How many registers each lane gives for A, B and C, and their type.
    pub fn registers(self, cx: &Context) -> [(usize, Type); 3] {
        let halves = cx.vector_type(&[2], Type::F16);
        let (bits, register) = match self.inputs[0] {
            "f16" => (16, halves),
            "bf16" => (16, Type::I32),
            "tf32" => (32, Type::I32),
            _ => (8, Type::I32),
        };
        let count = self.k as usize * bits / 128;
        let sums = if self.accumulator == Type::F16 { (2, halves) } else { (4, self.accumulator) };
        [(2 * count, register), (count, register), sums]
    }

    /// The structure of the registers of the result, which are like those of C.
    pub fn result_type(self, cx: &Context) -> Type {
        let [.., (count, ty)] = self.registers(cx);
        laneflow_ir::dialects::llvm::struct_type(cx, &vec![ty; count])
    }

    /// The op, on the [registers](Self::registers) of A, B and C.
    pub fn op(self, cx: &Context, registers: [&[Value]; 3]) -> NewOp {
        let shape = [("m", 16), ("n", 8), ("k", self.k)].map(|(key, size)| (key, Field::Int(size)));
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

    /// The name of LLVM's intrinsic.
    pub fn intrinsic(self) -> String {
        let types = match (self.inputs, self.accumulator) {
            (["f16", _], Type::F16) => "f16.f16".into(),
            (["f16", _], _) => "f32.f32".into(),
            ([a, b], _) if a == b => a.into(),
            ([a, b], _) => format!("{a}.{b}"),
        };
        format!("llvm.nvvm.mma.m16n8k{}.row.col{}.{types}", self.k, if self.saturates { ".satfinite" } else { "" })
    }
}

pub(crate) fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let mut groups = Vec::new();
    for (letter, _) in GROUPS {
        p.expect(letter)?;
        groups.push(p.list("[", "]", Parser::operand)?);
    }
    p.attr_dict(op)?;
    p.expect(":")?;
    let start = p.offset();
    let (inputs, results) = p.function_type()?;
    if inputs.len() != GROUPS.len() {
        return Err(p.error_at(start, "expected one type each for the registers of A, B and C"));
    }
    for (group, &ty) in groups.iter().zip(&inputs) {
        op.push_group(p.check_types(group, &vec![ty; group.len()])?);
    }
    for (prop, ty) in TYPE_PROPS.into_iter().zip(inputs) {
        if op.get_prop(prop).is_none() && p.cx.element(ty) == Type::F16 {
            op.set_prop(prop, MMA_TYPE.case(p.cx, "f16"));
        }
    }
    op.push_results(results);
    Ok(())
}

pub(crate) fn print(p: &mut Printer<'_>, op: OpRef<'_>) {
    for (letter, group) in GROUPS {
        p.text(" ").text(letter).text("[").values(op.group(group)).text("] ");
    }
    let implied: &[&str] = if op.case(TYPE_PROPS[0]) == Some("f16") { &TYPE_PROPS } else { &[] };
    let inputs = op.body.types(GROUPS.iter().filter_map(|(_, group)| op.group(group).first().copied()));
    p.attr_dict(op, implied).text(" : ").function_type(&inputs, &[op.result_type()]);
}

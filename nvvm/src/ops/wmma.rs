//! The older warp-wide products, whose fragments have no stated layout and move only through memory.

use laneflow_ir::row::{Effects, Prop, Traits};
use laneflow_ir::{OpDef, OpRef, Result, Type, Value};

use crate::Instruction;
use crate::attrs::*;
use crate::query::{GENERIC, GLOBAL, Query, SHARED};

const M: Prop = Prop::int("m", Type::I32);
const N: Prop = Prop::int("n", Type::I32);
const K: Prop = Prop::int("k", Type::I32);
const LAYOUT: Prop = Prop::case("layout", &MMA_LAYOUT);
const ELEMENT: Prop = Prop::case("eltype", &MMA_TYPE);

instructions! {
    /// Loads a fragment of A, B or C.
    WMMA_LOAD = "nvvm.wmma.load"
        OpDef::new("ptr: !llvm.ptr, stride: i32 -> res: !llvm.struct|f64", "$ptr `,` $stride attr-dict `:` functional-type($ptr, $res)")
        .props(&[M, N, K, LAYOUT, ELEMENT, Prop::case("frag", &MMA_FRAGMENT)])
        .effects(Effects::READ)
        .with(Traits::CONVERGENT) => load;
    /// Stores a fragment of sums.
    WMMA_STORE = "nvvm.wmma.store"
        OpDef::new("ptr: !llvm.ptr, args: any*, stride: i32 ->", "$ptr `,` $stride `,` $args attr-dict `:` type($ptr) `,` type($args)")
        .props(&[M, N, K, LAYOUT, ELEMENT])
        .effects(Effects::WRITE)
        .with(Traits::CONVERGENT) => store;
    /// `A * B + C`, on the registers of the three in turn. `eltypeA` is of the inputs, and `eltypeB` of the sums.
    WMMA_MMA = "nvvm.wmma.mma" OpDef::new("args: any* -> res: !llvm.struct", "$args attr-dict `:` functional-type($args, $res)")
        .props(&[
            M, N, K, Prop::case("layoutA", &MMA_LAYOUT), Prop::case("layoutB", &MMA_LAYOUT),
            Prop::case("eltypeA", &MMA_TYPE), Prop::case("eltypeB", &MMA_TYPE),
        ])
        .effects(Effects::empty())
        .with(Traits::CONVERGENT) => product;
}

/// The inputs and the sums that go together in a shape.
fn forms(shape: [i64; 3]) -> &'static [(&'static str, &'static str)] {
    match shape {
        [16, 16, 16] | [32, 8, 16] | [8, 32, 16] => &[("f16", "f16"), ("f16", "f32"), ("s8", "s32"), ("u8", "s32")],
        [16, 16, 8] => &[("tf32", "f32")],
        [8, 8, 4] => &[("f64", "f64")],
        _ => &[],
    }
}

fn shape(op: OpRef<'_>) -> [i64; 3] {
    ["m", "n", "k"].map(|size| op.number(size))
}

/// The types of the registers that a lane has of the fragment `a`, `b` or `c`.
fn fragment(op: OpRef<'_>, matrix: &str, element: &str) -> Result<Vec<Type>> {
    let shape @ [m, n, k] = shape(op);
    let exists = forms(shape).iter().any(|&(input, sum)| element == if matrix == "c" { sum } else { input });
    op.ensure(exists, format_args!("has no fragment `{matrix}` of {element} in the shape m{m}n{n}k{k}"))?;
    let each = if matrix == "a" {
        m * k
    } else if matrix == "b" {
        k * n
    } else {
        m * n
    } as usize
        / 32;
    Ok(match element {
        // Several lanes hold the same inputs.
        "f16" => vec![op.cx.vector_type(&[2], Type::F16); if matrix == "c" { each / 2 } else { 8 }],
        "f32" => vec![Type::F32; each],
        "f64" => vec![Type::F64; each],
        "s8" | "u8" => vec![Type::I32; each / 4],
        _ => vec![Type::I32; each],
    })
}

fn wmma(op: OpRef<'_>, name: &str) -> Instruction {
    let [m, n, k] = shape(op);
    Instruction::direct(op, format!("wmma.m{m}n{n}k{k}.{name}"))
}

fn access(op: OpRef<'_>, action: &str) -> Result<Instruction> {
    let space = op.space("ptr", &[GENERIC, GLOBAL, SHARED])?;
    Ok(wmma(op, &format!("{action}.{}.stride.{}.p{space}", op.word("layout"), op.word("eltype"))))
}

fn expect_registers(op: OpRef<'_>, values: &[Value], types: &[Type]) -> Result<()> {
    let names: Vec<_> = types.iter().map(|&ty| op.cx.type_text(ty)).collect();
    op.ensure(
        op.body.types(values.iter().copied())[..] == *types,
        format_args!("needs the registers {}", names.join(", ")),
    )
}

fn load(op: OpRef<'_>) -> Result<Instruction> {
    let registers = fragment(op, op.word("frag"), op.word("eltype"))?;
    op.expect_result(if registers == [Type::F64] { Type::F64 } else { op.registers(registers.len(), registers[0]) })?;
    let call = access(op, &format!("load.{}", op.word("frag")))?;
    Ok(if let [only] = registers[..] { call.returning(only) } else { call })
}

fn store(op: OpRef<'_>) -> Result<Instruction> {
    expect_registers(op, op.group("args"), &fragment(op, "c", op.word("eltype"))?)?;
    access(op, "store.d")
}

fn product(op: OpRef<'_>) -> Result<Instruction> {
    let input = op.word("eltypeA");
    let sum = op.word("eltypeB");
    let fragments = [fragment(op, "a", input)?, fragment(op, "b", input)?, fragment(op, "c", sum)?];
    op.ensure(forms(shape(op)).contains(&(input, sum)), format_args!("cannot sum products of {input} in {sum}"))?;
    expect_registers(op, op.operands(), &fragments.concat())?;
    op.expect_result(op.registers(fragments[2].len(), fragments[2][0]))?;
    let types = if input == "f16" { format!("{sum}.{sum}") } else { input.into() };
    Ok(wmma(op, &format!("mma.{}.{}.{types}", op.word("layoutA"), op.word("layoutB"))))
}

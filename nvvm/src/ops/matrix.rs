//! Moving matrices between shared memory and the lanes of a warp.

use laneflow_ir::row::{Effects, Keyword, Prop, Traits, Values};
use laneflow_ir::{OpRef, Result, Type, Value, families};

use crate::attrs::MatrixElement::*;
use crate::attrs::MmaLayout::*;
use crate::attrs::*;
use crate::query::{Query, part};
use crate::{Instruction, Needs};

const LAYOUT: Prop = Prop::case("layout", &MMA_LAYOUT);
const TILE: Prop = Prop::custom("shape", MATRIX_SHAPE);
const ELEMENT: Prop = Prop::case("eltType", &MATRIX_ELEMENT);

families! {
    /// A load of matrices from shared memory.
    struct Ldmatrix(ptr: Value = "!llvm.ptr<3>") -> "res: any" for LDMATRIX;
        required {
            count: i64 = Prop::int("num", Type::I32),
            layout: MmaLayout = LAYOUT,
            shape: MatrixShape = TILE,
            element: MatrixElement = ELEMENT,
        }
    /// A store of matrices in shared memory.
    struct Stmatrix(ptr: Value = "!llvm.ptr<3>", sources: Values = "i32*") -> "" for STMATRIX;
        required { layout: MmaLayout = LAYOUT, shape: MatrixShape = TILE, element: MatrixElement = ELEMENT }
}

instructions! {
    /// Loads `num` matrices from shared memory, where each lane gives the address of a row. `col` transposes them.
    LDMATRIX = "nvvm.ldmatrix" Ldmatrix::row("$ptr attr-dict `:` functional-type($ptr, $res)")
        .effects(Effects::READ)
        .with(Traits::CONVERGENT) => load;
    /// Stores a matrix for each source in shared memory.
    STMATRIX = "nvvm.stmatrix" Stmatrix::row("$ptr `,` $sources attr-dict `:` type(operands)")
        .effects(Effects::WRITE)
        .with(Traits::CONVERGENT) => store;
}

/// One shape in which matrices move.
struct Move {
    shape: [i64; 2],
    elements: &'static [MatrixElement],
    layouts: &'static [MmaLayout],
    /// The registers that a lane has of each matrix.
    registers: i64,
    needs: Needs,
}

const PACKED: &[MatrixElement] = &[B8, PackedB6, PackedB4];

const LOADS: &[Move] = &[
    Move { shape: [8, 8], elements: &[B16], layouts: &[Row, Col], registers: 1, needs: Needs::NOTHING },
    Move { shape: [8, 16], elements: PACKED.split_at(1).1, layouts: &[Row], registers: 1, needs: Needs::NARROW },
    Move { shape: [16, 16], elements: PACKED, layouts: &[Col], registers: 2, needs: Needs::NARROW },
];

const STORES: &[Move] = &[
    Move { shape: [8, 8], elements: &[B16], layouts: &[Row, Col], registers: 1, needs: Needs::since(90, 78) },
    Move { shape: [16, 8], elements: &[B8], layouts: &[Col], registers: 1, needs: Needs::NARROW },
];

fn either(keywords: &[impl Keyword]) -> String {
    keywords.iter().map(|one| one.keyword()).collect::<Vec<_>>().join(" or ")
}

/// The instruction that moves `count` matrices, and the registers that they take.
fn select(op: OpRef<'_>, mnemonic: &str, moves: &[Move], count: i64) -> Result<(Instruction, usize)> {
    let MatrixShape { m, n } = op.required(Ldmatrix::shape)?;
    let layout = op.required(Ldmatrix::layout)?;
    let element = op.required(Ldmatrix::element)?;
    let form = moves.iter().find(|form| form.shape == [m, n]).ok_or_else(|| {
        let shapes: Vec<_> = moves.iter().map(|form| format!("{}x{}", form.shape[0], form.shape[1])).collect();
        op.error(format_args!("has no shape {m}x{n}, only {}", shapes.join(", ")))
    })?;
    let elements = either(form.elements);
    let layouts = either(form.layouts);
    op.ensure(form.elements.contains(&element), format_args!("needs the element type {elements} for {m}x{n}"))?;
    op.ensure(form.layouts.contains(&layout), format_args!("needs the layout {layouts} for {m}x{n}"))?;
    let counts = if form.registers == 1 { "1, 2 or 4" } else { "1 or 2" };
    let fits = matches!(count, 1 | 2 | 4) && count * form.registers <= 4;
    op.ensure(fits, format_args!("moves a number of {m}x{n} matrices that is {counts}, not {count}"))?;
    let transposed = part(layout == Col, ".trans");
    let name = format!("{mnemonic}.sync.aligned.m{m}n{n}.x{count}{transposed}.{element}.p3");
    Ok((Instruction::direct(op, name).needing(form.needs), (count * form.registers) as usize))
}

fn load(op: OpRef<'_>) -> Result<Instruction> {
    let (instruction, registers) = select(op, "ldmatrix", LOADS, op.required(Ldmatrix::count)?)?;
    op.expect_result(if registers == 1 { Type::I32 } else { op.registers(registers, Type::I32) })?;
    Ok(instruction)
}

fn store(op: OpRef<'_>) -> Result<Instruction> {
    Ok(select(op, "stmatrix", STORES, op.group("sources").len() as i64)?.0)
}

//! Moving matrices between shared memory and the lanes of a warp.

use laneflow_ir::row::{Effects, Prop, Traits};
use laneflow_ir::{OpDef, OpRef, Result, Type};

use crate::attrs::*;
use crate::query::{Query, part};
use crate::{Instruction, Needs};

const LAYOUT: Prop = Prop::case("layout", &MMA_LAYOUT);
const TILE: Prop = Prop::custom("shape", MATRIX_SHAPE);
const ELEMENT: Prop = Prop::case("eltType", &MATRIX_ELEMENT);

instructions! {
    /// Loads `num` matrices from shared memory, where each lane gives the address of a row. `col` transposes them.
    LDMATRIX = "nvvm.ldmatrix" OpDef::new("ptr: !llvm.ptr<3> -> res: any", "$ptr attr-dict `:` functional-type($ptr, $res)")
        .props(&[Prop::int("num", Type::I32), LAYOUT, TILE, ELEMENT])
        .effects(Effects::READ)
        .with(Traits::CONVERGENT) => load;
    /// Stores a matrix for each source in shared memory.
    STMATRIX = "nvvm.stmatrix" OpDef::new("ptr: !llvm.ptr<3>, sources: i32* ->", "$ptr `,` $sources attr-dict `:` type(operands)")
        .props(&[LAYOUT, TILE, ELEMENT])
        .effects(Effects::WRITE)
        .with(Traits::CONVERGENT) => store;
}

/// One shape in which matrices move.
struct Move {
    shape: [i64; 2],
    elements: &'static [&'static str],
    layouts: &'static [&'static str],
    /// The registers that a lane has of each matrix.
    registers: i64,
    needs: Needs,
}

const PACKED: &[&str] = &["b8", "b8x16.b6x16_p32", "b8x16.b4x16_p64"];

const LOADS: &[Move] = &[
    Move { shape: [8, 8], elements: &["b16"], layouts: &["row", "col"], registers: 1, needs: Needs::NOTHING },
    Move { shape: [8, 16], elements: PACKED.split_at(1).1, layouts: &["row"], registers: 1, needs: Needs::NARROW },
    Move { shape: [16, 16], elements: PACKED, layouts: &["col"], registers: 2, needs: Needs::NARROW },
];

const STORES: &[Move] = &[
    Move { shape: [8, 8], elements: &["b16"], layouts: &["row", "col"], registers: 1, needs: Needs::since(90, 78) },
    Move { shape: [16, 8], elements: &["b8"], layouts: &["col"], registers: 1, needs: Needs::NARROW },
];

/// The instruction that moves `count` matrices, and the registers that they take.
fn select(op: OpRef<'_>, mnemonic: &str, moves: &[Move], count: i64) -> Result<(Instruction, usize)> {
    let ([m, n], layout, element) = (op.sizes(["m", "n"]), op.word("layout"), op.word("eltType"));
    let row = moves.iter().find(|row| row.shape == [m, n]).ok_or_else(|| {
        let shapes: Vec<_> = moves.iter().map(|row| format!("{}x{}", row.shape[0], row.shape[1])).collect();
        op.error(format_args!("has no shape {m}x{n}, only {}", shapes.join(", ")))
    })?;
    let (elements, layouts) = (row.elements.join(" or "), row.layouts.join(" or "));
    op.ensure(row.elements.contains(&element), format_args!("needs the element type {elements} for {m}x{n}"))?;
    op.ensure(row.layouts.contains(&layout), format_args!("needs the layout {layouts} for {m}x{n}"))?;
    let counts = if row.registers == 1 { "1, 2 or 4" } else { "1 or 2" };
    let fits = matches!(count, 1 | 2 | 4) && count * row.registers <= 4;
    op.ensure(fits, format_args!("moves a number of {m}x{n} matrices that is {counts}, not {count}"))?;
    let transposed = part(layout == "col", ".trans");
    let name = format!("{mnemonic}.sync.aligned.m{m}n{n}.x{count}{transposed}.{element}.p3");
    Ok((Instruction::direct(op, name).needing(row.needs), (count * row.registers) as usize))
}

fn load(op: OpRef<'_>) -> Result<Instruction> {
    let (instruction, registers) = select(op, "ldmatrix", LOADS, op.number("num"))?;
    op.expect_result(if registers == 1 { Type::I32 } else { op.registers(registers, Type::I32) })?;
    Ok(instruction)
}

fn store(op: OpRef<'_>) -> Result<Instruction> {
    Ok(select(op, "stmatrix", STORES, op.group("sources").len() as i64)?.0)
}

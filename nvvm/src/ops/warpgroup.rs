//! Hopper's products, which four warps start together on matrices in shared memory.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{Key, Prop, Traits};
use laneflow_ir::{OpDef, OpRef, Result, Type};

use super::common::{BARE, MMA_SHAPE};
use super::copy::pending_groups;
use crate::assembly::Assembly;
use crate::attrs::*;
use crate::query::{Query, part};
use crate::{Argument, Instruction, Needs};

const HOPPER: Needs = Needs::only(&[90], 80);
const PENDING: Key<i64> = Key::new(Prop::int("group", Type::I64));

instructions! {
    /// Orders earlier accesses to the registers of a product before it.
    WGMMA_FENCE = "nvvm.wgmma.fence.aligned" BARE.with(Traits::CONVERGENT) => |_| Ok(wgmma("fence"));
    /// Makes a group of the products that have started since the last one.
    WGMMA_COMMIT_GROUP = "nvvm.wgmma.commit.group.sync.aligned" BARE.with(Traits::CONVERGENT) => |_| Ok(wgmma("commit_group"));
    /// Waits until at most this many groups are unfinished.
    WGMMA_WAIT_GROUP = "nvvm.wgmma.wait.group.sync.aligned"
        OpDef::new("->", "attr-dict $group").props(&[PENDING.prop()]).with(Traits::CONVERGENT)
        => |op| Ok(wgmma("wait_group").int(pending_groups(op, PENDING)?, Type::I64));
    /// Starts `D = A * B + D`, where A and B are descriptors and D is in registers.
    WGMMA_MMA_ASYNC = "nvvm.wgmma.mma_async" OpDef::new(
            "inouts: T=!llvm.struct, descriptorA: i64, descriptorB: i64 -> sums: T",
            "$descriptorA `,` $descriptorB `,` $inouts `,` $shape `,` `D` ` ` `[` $typeD `,` $scaleD (`,` $satfinite^)? `]` `,` \
             `A` ` ` `[` $typeA `,` $scaleA `,` $layoutA `]` `,` `B` ` ` `[` $typeB `,` $scaleB `,` $layoutB `]` \
             attr-dict `:` type($inouts) `->` type($sums)",
        )
        .props(&[
            MMA_SHAPE.prop(),
            Prop::case("typeA", &WGMMA_TYPE), Prop::case("typeB", &WGMMA_TYPE), Prop::case("typeD", &WGMMA_TYPE),
            Prop::case("scaleD", &WGMMA_SCALE_OUT), Prop::case("scaleA", &WGMMA_SCALE_IN), Prop::case("scaleB", &WGMMA_SCALE_IN),
            Prop::case("layoutA", &MMA_LAYOUT), Prop::case("layoutB", &MMA_LAYOUT),
            Prop::case("satfinite", &MMA_OVERFLOW).optional(),
        ])
        .with(Traits::CONVERGENT) => product;
}

fn wgmma(action: &str) -> Instruction {
    Instruction::call(format!("wgmma.{action}.sync.aligned")).needing(HOPPER)
}

/// Checks the shape against the types, and gives the registers of the sums.
fn sums<'a>(op: OpRef<'a>, MmaShape { m, n, k }: MmaShape, [a, b, d]: [&str; 3]) -> Result<&'a [Type]> {
    let depth = match (a, b, d) {
        ("tf32", "tf32", "f32") => 8,
        ("f16", "f16", "f16" | "f32") | ("bf16", "bf16", "f32") => 16,
        ("e4m3" | "e5m2", "e4m3" | "e5m2", "f16" | "f32") | ("s8" | "u8", "s8" | "u8", "s32") => 32,
        ("b1", "b1", "s32") => 256,
        _ => return Err(op.error(format_args!("has no form for {d} += {a} * {b}"))),
    };
    op.ensure(m == 64 && k == depth, format_args!("needs m = 64 and k = {depth} for {a}"))?;
    let step = if d == "s32" && n > 32 { 16 } else { 8 };
    op.ensure(
        (8..=256).contains(&n) && n % step == 0,
        format_args!("needs an n up to 256 that is a multiple of {step}"),
    )?;
    let cx = op.cx;
    let count = n as usize / if d == "f16" { 4 } else { 2 };
    let registers = llvm::struct_fields(cx, op.result_type()).unwrap_or_default();
    let is_word = |ty| matches!(ty, Type::F32 | Type::I32) || ty == cx.vector_type(&[2], Type::F16);
    let fits = registers.len() == count && registers.iter().all(|&ty| ty == registers[0]) && is_word(registers[0]);
    op.ensure(fits, format_args!("needs a structure of {count} equal registers of 32 bits for its sums"))?;
    Ok(registers)
}

fn product(op: OpRef<'_>) -> Result<Instruction> {
    let shape @ MmaShape { m, n, k } = op.required(MMA_SHAPE)?;
    let types @ [a, b, d] = ["typeA", "typeB", "typeD"].map(|prop| op.word(prop));
    let registers = sums(op, shape, types)?;
    let signs = ["scaleA", "scaleB"].map(|prop| 1 - 2 * op.index(prop));
    let transposes = [op.index("layoutA"), 1 - op.index("layoutB")];
    let is_integer = d == "s32";
    let can_transpose = k == 16;
    let saturates = op.word("satfinite") == "satfinite";
    op.ensure(can_transpose || transposes == [0, 0], "needs a `row` A and a `col` B, unless they are f16 or bf16")?;
    op.ensure(!is_integer || signs == [1, 1], "cannot negate integer inputs")?;
    op.ensure(!saturates || is_integer && a != "b1", "takes `satfinite` only for inputs of s8 and u8")?;

    let mut assembly = Assembly::new(op);
    let sums = assembly.write(registers)?;
    assembly.tie((0..registers.len()).map(|position| Argument::Member(op.operand(0), position)));
    let descriptors = assembly.read(&op.operands()[1..])?;
    let numbers = [(!is_integer).then_some(signs), can_transpose.then_some(transposes)];
    let numbers: String = numbers.into_iter().flatten().flatten().map(|number| format!(", {number}")).collect();
    let suffix = if a == "b1" { ".and.popc" } else { part(saturates, ".satfinite") };
    let text = format!(
        "{{\n\t.reg .pred p;\n\tsetp.ne.b32 p, {}, 0;\n\t\
         wgmma.mma_async.sync.aligned.m{m}n{n}k{k}.{d}.{a}.{b}{suffix} {{{sums}}}, {descriptors}, p{numbers};\n\t}}",
        op.index("scaleD")
    );
    Ok(assembly.finish(&text)?.needing(HOPPER).needing_if(is_integer && a != b, Needs::since(90, 84)))
}

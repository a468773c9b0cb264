//! From `xegpu` to `nvvm`.

use laneflow_ir::dialects::vector;
use laneflow_ir::{Builder, NewOp, OpRef, Result, Signedness, Type, TypeKind, Value};
use laneflow_nvvm::{Mma, ops as nvvm};
use laneflow_xegpu::{ops, own_ops};

use laneflow_lowering::build::Llvm;
use laneflow_lowering::select::{Selector, convert_sums, not_lane_code, wide_sums};

/// Replaces a block access, a `dpas`, a fence or a subgroup barrier.
pub(crate) fn select(s: &mut Selector<'_>, op: OpRef<'_>) -> Result<Option<Value>> {
    if op.is(&ops::DPAS) {
        return dpas(&mut s.b, op).map(Some);
    }
    if !op.is(&ops::FENCE) && !op.is(&own_ops::SUBGROUP_BARRIER) {
        return Err(not_lane_code(op));
    }
    if op.is(&ops::FENCE) {
        let scope = if op.case("fence_scope") == Some("gpu") { "gpu" } else { "cta" };
        s.b.op(NewOp::new(&nvvm::MEMORY_BARRIER).prop("scope", nvvm::MEM_SCOPE.case(op.cx, scope)));
    }
    // XeGPU's lanes run in step, so its fence also orders them among themselves. A warp's lanes must meet for that.
    let all = s.b.int(-1, Type::I32);
    s.b.op(NewOp::new(&nvvm::BAR_WARP_SYNC).operand(all));
    Ok(None)
}

pub(crate) fn prefetch(b: &mut Builder<'_>, op: OpRef<'_>, pointer: Value) {
    let level = if op.case("l1_hint") == Some("cached") { "L1" } else { "L2" };
    b.op(NewOp::new(&nvvm::PREFETCH).operand(pointer).prop("cacheLevel", nvvm::CACHE_LEVEL.case(op.cx, level)));
}

/// The elements of a vector at these positions.
fn pick(b: &mut Builder<'_>, sources: [Value; 2], positions: &[i64]) -> Value {
    let ty = b.cx.vector_type(&[positions.len() as i64], b.cx.element(b.ty(sources[0])));
    b.value(NewOp::new(&vector::SHUFFLE).operands(sources).prop("mask", b.cx.i64s_attr(positions)).result(ty))
}

/// Splits a vector into `count` registers of type `ty`, whose element `j` of register `r` is at `position(r, j)`.
fn split(
    b: &mut Builder<'_>,
    source: Value,
    (count, ty): (usize, Type),
    position: impl Fn(i64, i64) -> i64,
) -> Vec<Value> {
    let each = b.cx.element_count(b.ty(source)).unwrap_or(0) / count as i64;
    let register = |register| {
        let elements = pick(b, [source; 2], &(0..each).map(|element| position(register, element)).collect::<Vec<_>>());
        b.reinterpret(elements, ty)
    };
    (0..count as i64).map(register).collect()
}

/// One `mma.m16n8`. An 8x16 product is computed transposed, with B as the instruction's first operand.
fn dpas(b: &mut Builder<'_>, op: OpRef<'_>) -> Result<Value> {
    let cx = op.cx;
    let no_such = || {
        op.error("is not one `mma.sync` instruction")
            .help("a lane holds 4 sums, and 8 and 16 bytes of the inputs, which are f16, bf16, tf32 or 8-bit integers")
    };
    let is_transposed = cx.element_count(op.operand_type(0)) < cx.element_count(op.operand_type(1));
    let inputs = if is_transposed { [op.operand(1), op.operand(0)] } else { [op.operand(0), op.operand(1)] };
    let types = inputs.map(|input| op.body.ty(input));
    let names = types.map(|ty| match cx[cx.element(ty)] {
        TypeKind::Int(8, Signedness::Unsigned) => "u8",
        TypeKind::Int(8, _) => "s8",
        TypeKind::Float(format) => format.name(),
        _ => "",
    });
    let per_word = 32 / i64::from(cx.bit_width(cx.element(types[0])).unwrap_or(32).max(1));
    let instruction = |sums| Mma::new(8 * per_word, names, cx.element(sums));
    let wide = wide_sums(op, |sums| instruction(sums).is_some());
    let lengths = [(types[0], 4 * per_word), (types[1], 2 * per_word), (wide, 4)];
    let is_whole = lengths.into_iter().all(|(ty, length)| cx.vector_shape(ty) == Some(&[length]));
    let mma = instruction(wide).filter(|_| is_whole).ok_or_else(no_such)?;
    let [first, second, sums] = mma.registers(cx);

    // Register `r` of the first operand has the half `r % 2` of its 16 rows, and the half `r / 2` of the depth.
    let first = split(b, inputs[0], first, |r, j| {
        if is_transposed { (r / 2 * per_word + j) * 2 + r % 2 } else { (r % 2 * 2 + r / 2) * per_word + j }
    });
    let second = split(b, inputs[1], second, |r, j| r * per_word + j);
    // A lane's sums are a 2x2 matrix, so the order that transposes them also transposes them back.
    let order = if is_transposed { [0, 2, 1, 3] } else { [0, 1, 2, 3] };
    let start = match op.group("acc").first() {
        Some(&start) => convert_sums(b, start, wide),
        None => b.zero(wide),
    };
    let start = split(b, start, sums, |r, j| order[(r * 4 / sums.0 as i64 + j) as usize]);
    let result = b.value(mma.op(cx, [&first, &second, &start]));
    let members: Vec<_> = (0..sums.0).map(|position| b.member(result, position, sums.1)).collect();
    let product = match members[..] {
        [low, high] => pick(b, [low, high], &order),
        _ => b.value(NewOp::new(&vector::FROM_ELEMENTS).operands(order.map(|at| members[at as usize])).result(wide)),
    };
    Ok(convert_sums(b, product, op.result_type()))
}

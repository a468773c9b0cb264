//! Making lane-level block accesses legal: each stays a block instruction only where its surface allows one, and
//! otherwise becomes masked accesses of the lane's own elements, with the same zero padding and clipping.

mod expand;
mod facts;

use laneflow_analysis::int::Ranges;
use laneflow_analysis::{Func, Solver};
use laneflow_ir::dialects::{arith, vector};
use laneflow_ir::flow::Program;
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Body, BodyId, Builder, Context, Module, NewOp, Op, Result, Type, Value};

use self::facts::Verdict;
pub(crate) use self::facts::{AccessFacts, multiple};
use crate::access::{self, Offsets};
use crate::distribute::LaneFunctions;
use crate::surface::create_descriptor;
use crate::{Access, BlockInstruction, Layout, Level, Target, TensorDesc, blocks};

/// Whether a block instruction's surface is held against the target's rules.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Surfaces {
    Checked,
    Trusted,
}

pub(crate) fn functions(
    cx: &Context,
    module: &mut Module,
    functions: &[BodyId],
    target: &dyn Target,
    surfaces: Surfaces,
) -> Result<()> {
    let solved: Vec<Func> = functions.iter().map(|&id| id.into()).collect();
    let ranges = Solver::new(&Program::new(cx, module)?).only(&solved).forward(&Ranges);
    module
        .edit_each(functions, |id, body| function(cx, body, target, surfaces, |op| AccessFacts::new(op, id, &ranges)))
        .map(drop)
}

fn function(
    cx: &Context,
    body: &mut Body,
    target: &dyn Target,
    surfaces: Surfaces,
    facts: impl Fn(laneflow_ir::OpRef<'_>) -> Result<AccessFacts>,
) -> Result<()> {
    let accesses = body.walk().map(|op| body.op(cx, op)).filter(|&op| blocks::block_access(op).is_some());
    let is_ready = |op: &laneflow_ir::OpRef<'_>| {
        let desc = TensorDesc::of(cx, op.body.ty(op.group("memory")[0]));
        let row = desc.and_then(|desc| blocks::instruction_of(target, *op, desc));
        let is_dealt_otherwise = op.prop("layout").is_some() || row.is_some_and(|row| row.grouping > 1);
        surfaces == Surfaces::Trusted && !target.block_instructions().is_empty() && !is_dealt_otherwise
    };
    let accesses = accesses.filter(|op| !is_ready(op)).map(|op| Ok((op.id, facts(op)?))).collect::<Result<Vec<_>>>()?;
    let Some(entry) = body.entry().filter(|_| !accesses.is_empty()) else { return Ok(()) };
    let mut b = Builder::new(cx, body, entry);
    let mut lane = LaneFunctions::new(&mut b, entry, target.lanes());
    for (op, facts) in accesses {
        if let Some(results) = legalize(b.before(op), &mut lane, target, op, &facts)? {
            b.body.replace(op, &results);
        }
    }
    lane.finish(body);
    laneflow_ir::rewrite::remove_dead_ops(cx, body);
    Ok(())
}

/// Builds what replaces an access, unless it is legal as it is.
fn legalize(
    b: &mut Builder<'_>,
    lane: &mut LaneFunctions,
    target: &dyn Target,
    id: Op,
    facts: &AccessFacts,
) -> Result<Option<Vec<Value>>> {
    let (cx, op, desc) = (b.cx, b.body.op(b.cx, id), &facts.desc);
    let is_plain = op.prop("packed").is_none() && op.prop("transpose").is_none() && desc.array_length == 1;
    let written = op
        .prop("layout")
        .filter(|_| is_plain)
        .map_or(Ok(None), |attr| Layout::from_attr(cx, attr, Level::Lanes, &desc.shape));
    let written = written
        .map_err(|flaw| op.error(format_args!("has a layout that does not suit it: {flaw}")))?
        .filter(|layout| layout.owners() == target.lanes());
    let row = blocks::instruction_of(target, op, desc)
        .filter(|row| written.is_none_or(|layout| layout.agrees_with(&row.layout(target.lanes()))));
    let is_prefetch = blocks::block_access(op) == Some(Access::Prefetch);
    let Some(layout) = row.map(|row| row.layout(target.lanes())).or(written).or(is_prefetch.then(Layout::default))
    else {
        return Err(op
            .error("names a block that the target has no instruction for")
            .help("write it on whole tiles, which may have any shape"));
    };
    let types = b.body.types(op.results());
    let held = op
        .group("value")
        .first()
        .map(|&value| b.ty(value))
        .or(types.first().copied())
        .and_then(|ty| cx.element_count(ty));
    let share = layout.registers(&desc.shape) as i64 * desc.array_length;
    op.ensure(
        held.is_none_or(|held| held == share),
        format_args!("needs a value of {share} elements, one lane's share of its block"),
    )?;

    let mut by_element =
        |b: &mut Builder<'_>| if is_prefetch { Ok(Vec::new()) } else { expand::access(b, lane, id, facts, &layout) };
    match row.map(|row| (row, facts.verdict(&row, &target.surface_rules()))) {
        Some((row, Verdict::Legal)) if row.grouping == 1 => Ok(None),
        Some((row, Verdict::Legal)) => Ok(Some(block(b, id, facts, &row))),
        Some((row, Verdict::Depends { base, column })) if !is_prefetch => {
            let is_legal = alignment_test(b, facts, base, column);
            crate::build::branch(b, is_legal, &types, |b, is_legal| {
                if is_legal { Ok(block(b, id, facts, &row)) } else { by_element(b) }
            })
            .map(Some)
        }
        _ => by_element(b).map(Some),
    }
}

/// Whether the surface's address is a multiple of `base` bytes, and the block's column one of `column` elements.
fn alignment_test(b: &mut Builder<'_>, facts: &AccessFacts, base: i64, column: i64) -> Value {
    let address = facts.surface.build(b).0;
    let (address, x) = (b.cast_int(address, Type::INDEX), access::as_value(b, facts.offsets[facts.offsets.len() - 1]));
    let [address, x] = [(address, base), (x, column)].map(|(value, multiple)| {
        let low_bits = b.index(multiple - 1);
        if multiple == 1 { low_bits } else { b.binary(&arith::ANDI, value, low_bits) }
    });
    let (stray, zero) = (b.binary(&arith::ORI, address, x), b.index(0));
    b.compare(IntPredicate::Eq, stray, zero)
}

/// The access as the hardware's instruction, on wider elements if the row groups them.
fn block(b: &mut Builder<'_>, id: Op, facts: &AccessFacts, row: &BlockInstruction) -> Vec<Value> {
    let (cx, types, stored) = (b.cx, b.body.types(b.body.results(id)), b.body.group(id, "value").first().copied());
    if row.grouping == 1 {
        let copy = b.op(NewOp::mapped(b.body, id, |operand| operand).results(types));
        return b.body.results(copy).collect();
    }
    let word = cx.int_type(row.bits * row.grouping as u32);
    let as_words = |ty: Type| cx.vector_type(&[cx.element_count(ty).unwrap_or(0) / row.grouping], word);
    let in_words = |b: &mut Builder<'_>, elements: Value| match b.as_int(elements) {
        Some(number) => b.index(number / row.grouping),
        None => {
            let shift = b.index(row.grouping.ilog2().into());
            b.binary(&arith::SHRSI, elements, shift)
        }
    };
    let (address, sizes, strides) = facts.surface.build(b);
    let x = access::as_value(b, facts.offsets[1]);
    let [width, pitch, x] = [sizes[1], strides[0], x].map(|elements| in_words(b, elements));
    let desc = TensorDesc {
        shape: [row.shape[0], row.shape[1] / row.grouping][..].into(),
        element: word,
        ..facts.desc.clone()
    };
    let descriptor =
        create_descriptor(b, address, &[sizes[0], width], &[pitch, strides[1]], cx.custom_type(desc), None);
    let stored = stored.map(|value| b.unary(&vector::BITCAST, value, as_words(b.ty(value))));
    let mut new = access::access_like(b, id, stored, descriptor, &Offsets::from_slice(&[facts.offsets[0], Err(x)]))
        .results(types.iter().map(|&ty| as_words(ty)));
    if let Some(order) = b.body.prop(id, "transpose") {
        new.set_prop("transpose", order);
    }
    let new = b.op(new);
    b.body.results(new).zip(types).map(|(words, ty)| b.unary(&vector::BITCAST, words, ty)).collect()
}

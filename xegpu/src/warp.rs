//! `gpu.warp_execute_on_lane_0`: tile code inside lane code.
//!
//! Distribution takes each such region out as a function of its own, and puts the lane code back in its place.

use laneflow_ir::dialects::{func, gpu, keys, scf};
use laneflow_ir::row::Control;
use laneflow_ir::{Body, BodyId, Builder, Context, Module, NewOp, Op, OpRef, Point, Result, Type, Value, ValueMap};
use rustc_hash::FxHashSet;

use crate::build::reshape;
use crate::code_level::written_layouts;
use crate::plan::Signature;
use crate::{Digit, Layout, Level};

/// Moves the body of a `gpu.func` with no results into a warp op.
pub(crate) fn wrap(cx: &Context, body: &mut Body, lanes: u32) {
    let root = body.op(cx, body.root());
    let returns_nothing =
        root.get(keys::FUNCTION_TYPE).and_then(|ty| cx.signature(ty)).is_some_and(|(_, results)| results.is_empty());
    let Some(entry) = body.entry().filter(|_| root.is(&gpu::FUNC) && returns_nothing) else { return };
    let outer = body.regions(body.root())[0];
    let loc = root.loc();
    let blocks = body.take_blocks(outer);
    let inner = body.new_region();
    let first = body.append_block(inner, &[], loc);
    body.ops(entry).collect::<Vec<_>>().into_iter().for_each(|op| body.place(op, Point::End(first)));
    blocks[1..].iter().for_each(|&block| body.push_block(inner, block));
    body.push_block(outer, entry);
    let returns: Vec<Op> = body
        .blocks(inner)
        .iter()
        .filter_map(|&block| body.last_op(block))
        .filter(|&op| body.def(op).control == Control::Return)
        .collect();

    let mut b = Builder::new(cx, body, entry);
    for op in returns {
        b.before(op).op(NewOp::new(if blocks.len() == 1 { &gpu::YIELD } else { &scf::YIELD }));
        b.body.erase(op);
    }
    b.point = Point::End(entry);
    b.loc = loc;
    // A warp op has one block, so a body with branches goes into an op of its own.
    let around = |b: &mut Builder<'_>, _: &[Value]| -> Result<(), std::convert::Infallible> {
        b.op(NewOp::new(&scf::EXECUTE_REGION).region(inner));
        b.op(NewOp::new(&gpu::YIELD));
        Ok(())
    };
    let Ok(region) = if blocks.len() == 1 { Ok(inner) } else { b.region(&[], around) };
    let lane = b.value(NewOp::new(&gpu::LANE_ID).result(Type::INDEX));
    b.op(gpu::WarpExecute::new(lane, [], lanes.into()).op(cx).region(region));
    b.op(NewOp::new(&gpu::RETURN));
}

/// Undoes [`wrap`], if a function is nothing but one warp op. Then the lane count is the target's to choose.
pub(crate) fn unwrap(cx: &Context, body: &mut Body) {
    let Some(entry) = body.entry() else { return };
    let is_inert = |op: &Op| body.is(*op, &gpu::LANE_ID) || body.def(*op).control == Control::Return;
    let active: Vec<Op> = body.ops(entry).filter(|op| !is_inert(op)).take(2).collect();
    let [warp] = active[..] else { return };
    if body.blocks(body.regions(body.root())[0]).len() != 1 {
        return;
    }
    let Some(block) = body.region_entry(warp, 0).filter(|_| body.is(warp, &gpu::WARP_EXECUTE_ON_LANE_0)) else {
        return;
    };
    if body.operands(warp).len() == 1 && body.results(warp).len() == 0 {
        body.ops(block)
            .filter(|&op| body.next_op(op).is_some())
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|op| body.place(op, Point::Before(warp)));
        body.erase(warp);
        laneflow_ir::rewrite::remove_dead_ops(cx, body);
    }
}

/// A warp op whose region is being distributed as the function `function`.
pub(crate) struct Outlined {
    pub function: BodyId,
    pub signature: Signature,
    home: BodyId,
    warp: Op,
    /// What the function's parameters stand for.
    arguments: Vec<Value>,
}

/// The layout in which a lane sees `tile` as a value of type `share`: one that its op names, or else one piece each.
fn boundary_layout(warp: OpRef<'_>, tile: Value, share: Type, lanes: u32) -> Result<Option<Layout>> {
    let OpRef { cx, body, .. } = warp;
    let Some((shape, local)) = cx.vector_shape(body.ty(tile)).zip(cx.vector_shape(share)) else { return Ok(None) };
    let written = body.defining_op(tile).into_iter().flat_map(|op| written_layouts(body.op(cx, op)));
    let mut written = written.filter_map(|attr| Layout::from_attr(cx, attr, Level::Lanes, shape).ok()?);
    let sharers = shape.iter().product::<i64>() / local.iter().product::<i64>();
    warp.ensure(
        shape.len() == local.len()
            && [1, lanes.into()].contains(&sharers)
            && shape.iter().zip(local).all(|(whole, part)| whole % part == 0),
        "has a type that is not one lane's share of its tile",
    )?;
    let in_pieces = (0..shape.len()).rev().map(|dim| Digit::new(Some(dim), shape[dim] / local[dim], local[dim]));
    let default = Layout::try_new(in_pieces.chain([Digit::copies(lanes / sharers as u32)]))
        .map_err(|flaw| warp.error(format_args!("cannot deal one of its tiles to the lanes: {flaw}")))?;
    Ok(Some(
        written.find(|layout| layout.owners() == lanes && layout.local_shape(shape)[..] == *local).unwrap_or(default),
    ))
}

/// Copies the region of each warp op of a function into a new function beside it.
pub(crate) fn outline(cx: &Context, module: &mut Module, home: BodyId, lanes: u32) -> Result<Vec<Outlined>> {
    let warps: Vec<Op> = module[home].walk().filter(|&op| module[home].is(op, &gpu::WARP_EXECUTE_ON_LANE_0)).collect();
    let mut outlined = Vec::new();
    for (number, warp) in warps.into_iter().enumerate() {
        let op = module[home].op(cx, warp);
        let name = format!("{} warp {number}", module.root(cx, home).symbol_name().unwrap_or("function"));
        op.ensure(
            op.get(gpu::WarpExecute::warp_size) == Some(lanes.into()),
            format_args!("is for another number of lanes than the target's {lanes}"),
        )?;
        op.ensure(
            op.body.walk_within(warp).all(|inner| !op.body.is(inner, &gpu::WARP_EXECUTE_ON_LANE_0)),
            "cannot hold another",
        )?;
        let (body, signature, arguments) = as_function(op, &name, lanes)?;
        let region = module[home].regions(warp)[0];
        module[home].retain_blocks(region, |_| false);
        let function = module.add(module.parent(home).unwrap_or(module.top()), body);
        outlined.push(Outlined { function, signature, home, warp, arguments });
    }
    Ok(outlined)
}

fn as_function(warp: OpRef<'_>, name: &str, lanes: u32) -> Result<(Body, Signature, Vec<Value>)> {
    let OpRef { cx, body: from, .. } = warp;
    let gpu::WarpExecute { args, .. } = gpu::WarpExecute::of(warp).expect("only warp ops are outlined");
    let (block, last) = from
        .region_entry(warp.id, 0)
        .and_then(|block| Some((block, from.last_op(block)?)))
        .ok_or_else(|| warp.error("needs a body"))?;
    let mut seen: FxHashSet<Value> = std::iter::once(warp.id)
        .chain(from.walk_within(warp.id))
        .flat_map(|op| crate::edges::defined_values(from, op))
        .collect();
    let captured: Vec<Value> = from
        .walk_within(warp.id)
        .flat_map(|op| from.operands(op))
        .copied()
        .filter(|&value| seen.insert(value))
        .collect();
    let arguments: Vec<Value> = args.iter().chain(&captured).copied().collect();
    let parameters: Vec<Value> = from.arguments(block).iter().chain(&captured).copied().collect();
    let layouts = |tiles: &[Value], shares: &[Value]| {
        tiles
            .iter()
            .zip(shares)
            .map(|(&tile, &share)| boundary_layout(warp, tile, from.ty(share), lanes))
            .collect::<Result<_>>()
    };
    let signature = Signature {
        taken: layouts(&parameters, &arguments)?,
        returned: layouts(from.operands(last), &warp.results().collect::<Vec<_>>())?,
    };

    let mut body = Body::default();
    let mut map = ValueMap::default();
    let region = body.new_region();
    let inputs = from.types(parameters.iter().copied());
    let entry = body.append_block(region, &inputs, warp.loc());
    parameters.iter().zip(body.arguments(entry)).for_each(|(&old, &new)| map.insert(old, new));
    for op in from.ops(block) {
        let returned = || NewOp::new(&func::RETURN).group(from.operands(op).iter().filter_map(|&value| map.get(value)));
        let copy = if op == last { body.create(&returned(), from.loc(op)) } else { body.copy_op(from, op, &mut map) };
        body.place(copy, Point::End(entry));
    }
    let ty = cx.function_type(&inputs, &from.types(from.operands(last).iter().copied()));
    let root = func::Func { sym_visibility: Some(cx.str_attr("private")), ..func::Func::new(cx.name(name), ty) }.op(cx);
    let root = body.create(&root.region(region), warp.loc());
    body.set_root(root);
    Ok((body, signature, arguments))
}

/// Puts the distributed function in the place of its warp op. Later warp ops are put back first.
pub(crate) fn put_back(cx: &Context, module: &mut Module, Outlined { function, home, warp, arguments, .. }: Outlined) {
    let from = std::mem::take(&mut module[function]);
    module.remove(function);
    let Some((block, entry)) = from.entry().zip(module[home].entry()) else { return };
    let mut b = Builder::new(cx, &mut module[home], entry);
    let mut map = ValueMap::default();
    let as_type = |b: &mut Builder<'_>, value: Value, ty: Type| {
        cx.vector_shape(ty).map_or(value, |shape| reshape(b, value, shape))
    };
    b.before(warp);
    for (&parameter, argument) in from.arguments(block).iter().zip(arguments) {
        map.insert(parameter, as_type(&mut b, argument, from.ty(parameter)));
    }
    for op in from.ops(block) {
        if from.next_op(op).is_some() {
            let copy = b.body.copy_op(&from, op, &mut map);
            b.body.place(copy, b.point);
        } else {
            let returned =
                from.operands(op).iter().filter_map(|&value| map.get(value)).zip(b.body.types(b.body.results(warp)));
            let results: Vec<Value> = returned.map(|(value, ty)| as_type(&mut b, value, ty)).collect();
            b.body.replace(warp, &results);
        }
    }
}

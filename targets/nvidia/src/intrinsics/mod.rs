//! From `nvvm` to calls of LLVM's intrinsics, and to inline PTX where LLVM has none.

mod updates;
mod values;

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::Key;
use laneflow_ir::{Attr, Body, BodyId, Builder, Context, Module, OpRef, Result, Type, Value};
use laneflow_nvvm::ops::InlinePtx;
use laneflow_nvvm::{Form, Instruction};

use laneflow_lowering::build::Llvm;

/// Leaves no `nvvm` op in a function.
pub(crate) fn convert(cx: &Context, body: &mut Body) -> Result<()> {
    convert_chosen(cx, body, |op| op.def().dialect() == "nvvm")
}

/// Lowers the inline PTX in `scope` that overwrites operands. Until then those values break the rule of SSA that a
/// value never changes, so no optimization may come first.
pub(crate) fn resolve_overwrites(cx: &Context, module: &mut Module, scope: BodyId) -> Result<()> {
    let overwrites = |op: OpRef<'_>| InlinePtx::of(op).is_some_and(|ptx| !ptx.read_write.is_empty());
    module.edit_each(&module.functions(scope), |_, body| convert_chosen(cx, body, overwrites)).map(drop)
}

fn convert_chosen(cx: &Context, body: &mut Body, is_chosen: fn(OpRef<'_>) -> bool) -> Result<()> {
    let chosen: Vec<_> = body.walk().filter(|&op| is_chosen(body.op(cx, op))).collect();
    let Some(entry) = body.entry().filter(|_| !chosen.is_empty()) else { return Ok(()) };
    let old = body.clone();
    let mut b = Builder::new(cx, body, entry);
    let lowered: Vec<_> = chosen.iter().map(|&op| lower(b.before(op), old.op(cx, op))).collect::<Result<_>>()?;
    updates::apply(cx, body, chosen.iter().zip(&lowered).map(|(&op, lowered)| (op, &lowered.updates[..])))?;
    chosen.into_iter().zip(lowered).for_each(|(op, lowered)| body.replace(op, &lowered.results));
    Ok(())
}

/// What stands for an op once it is lowered.
#[derive(Default)]
struct Lowered {
    results: Vec<Value>,
    /// Each operand that it overwrites, and the new value.
    updates: Vec<(Value, Value)>,
}

fn lower(b: &mut Builder<'_>, op: OpRef<'_>) -> Result<Lowered> {
    let instruction = Instruction::of(op)?;
    let arguments = instruction.arguments.iter().map(|&argument| values::argument(b, op, argument));
    let arguments = arguments.collect::<Result<Vec<_>>>()?;
    let types = op.body.types(instruction.updates.iter().copied().chain(op.results()));
    let returns = instruction.returns.or(match types[..] {
        [] => None,
        [only] => Some(only),
        _ => Some(llvm::struct_type(op.cx, &types)),
    });
    let returned = match (&instruction.form, returns) {
        (Form::Intrinsic(name), Some(ty)) => Some(b.intrinsic(name, &arguments, ty)),
        (Form::Intrinsic(name), None) => {
            b.void_intrinsic(name, &arguments);
            None
        }
        (Form::Assembly { text, constraints }, _) => assembly(b, text, constraints, &arguments, returns),
        (&Form::Fields { fixed, fields }, _) => Some(pack(b, fixed, fields, &arguments)),
    };
    let Some(returned) = returned else { return Ok(Lowered::default()) };
    state_range(b, op, returned);
    let mut outputs = match types[..] {
        [only] => vec![values::cast(b, returned, only)],
        _ => types.iter().enumerate().map(|(position, &ty)| b.member(returned, position, ty)).collect(),
    };
    let results = outputs.split_off(instruction.updates.len());
    Ok(Lowered { results, updates: instruction.updates.into_iter().zip(outputs).collect() })
}

fn assembly(
    b: &mut Builder<'_>,
    text: &str,
    constraints: &str,
    arguments: &[Value],
    ty: Option<Type>,
) -> Option<Value> {
    let assembly = llvm::InlineAsm::new(arguments.iter().copied(), b.cx.str_attr(text), b.cx.str_attr(constraints));
    let op = b.op(llvm::InlineAsm { has_side_effects: true, ..assembly }.op(b.cx).results(ty));
    b.body.results(op).next()
}

fn pack(b: &mut Builder<'_>, fixed: u64, fields: &[(u32, u32)], arguments: &[Value]) -> Value {
    fields.iter().zip(arguments).fold(b.bits(fixed, Type::I64), |packed, (&(start, width), &argument)| {
        let wide = b.resize(argument, Type::I64, false);
        let kept = b.with_bits(&llvm::AND, wide, (1 << width) - 1);
        let placed = b.with_bits(&llvm::SHL, kept, start.into());
        b.binary(&llvm::OR, packed, placed)
    })
}

/// Hands the `range` of a special register to the call that reads it.
fn state_range(b: &mut Builder<'_>, op: OpRef<'_>, returned: Value) {
    const RANGE: Key<Attr> = Key::new(llvm::RANGE_PROP);
    let cx = op.cx;
    let Some((range, call)) = op.get(RANGE).zip(b.body.defining_op(returned)) else { return };
    // LLVM takes a range only at the width of the call, and has no way to write all values or none.
    let fits = cx.attr_as::<llvm::ConstantRange>(range).is_some_and(|range| {
        Some(range.width) == cx.int_width(b.ty(returned))
            && b.ty(returned) == op.result_type()
            && range.lower != range.upper
    });
    if fits {
        let attrs = cx.array_attr([cx.dict_attr(vec![(cx.name("llvm.range"), range)])]);
        b.body.set(cx, call, llvm::CallIntrinsic::res_attrs, attrs);
    }
}

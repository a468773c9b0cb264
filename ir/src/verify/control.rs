//! Checking that values keep their types along every edge of control flow.

use smallvec::SmallVec;

use crate::dialects::{keys, llvm, rules};
use crate::row::Control;
use crate::{Block, OpRef, Result, Type, Value};

type Types = SmallVec<[Type; 4]>;

fn agree(op: OpRef<'_>, verb: &str, given: &[Type], receiver: &str, wanted: &[Type]) -> Result<()> {
    if given == wanted {
        return Ok(());
    }
    let list = |types: &[Type]| types.iter().map(|&ty| op.cx.type_text(ty)).collect::<Vec<_>>().join(", ");
    Err(op.error(format_args!("{verb} ({}), but {receiver} ({})", list(given), list(wanted))))
}

fn types(op: OpRef<'_>, values: &[Value]) -> Types {
    op.body.types(values.iter().copied())
}

fn entry(op: OpRef<'_>, region: usize) -> Result<Block> {
    op.body.region_entry(op.id, region).ok_or_else(|| op.error(format_args!("needs a block in region {region}")))
}

fn entry_types(op: OpRef<'_>, region: usize) -> Result<Types> {
    entry(op, region).map(|block| types(op, op.body.arguments(block)))
}

/// The parameters and results of a function whose type is a builtin function type.
fn signature<'a>(function: OpRef<'a>) -> Option<(&'a [Type], &'a [Type])> {
    function.cx.signature(function.get(keys::FUNCTION_TYPE)?)
}

pub(super) fn call(call: OpRef<'_>, callee: OpRef<'_>) -> Result<()> {
    if let Some(ty) = llvm::signature(callee) {
        return llvm::verify_callee(call, ty)
            .map_err(|error| error.note(callee.loc(), "the function is declared here"));
    }
    let Some((inputs, results)) = signature(callee) else { return Ok(()) };
    agree(call, "passes", &types(call, call.operands()), "the function takes", inputs)
        .and_then(|()| agree(call, "expects", &call.body.types(call.results()), "the function returns", results))
        .map_err(|error| error.note(callee.loc(), "the function is declared here"))
}

pub(super) fn check(op: OpRef<'_>) -> Result<()> {
    successors(op)?;
    let operands = types(op, op.operands());
    match op.def().control {
        Control::Function => function(op),
        // It also ends the initializer of a global, and checks its own operand.
        Control::Return if op.is(&llvm::RETURN) => Ok(()),
        Control::Return => match op.parent().filter(|parent| parent.def().control == Control::Function) {
            None => Err(op.error("must be directly within a function")),
            Some(parent) => signature(parent)
                .map_or(Ok(()), |(_, results)| agree(op, "returns", &operands, "the function returns", results)),
        },
        Control::For => {
            let carried = &operands[3..];
            agree(op, "starts with", carried, "has the results", &op.body.types(op.results()))?;
            agree(op, "gives its body", &[&operands[..1], carried].concat(), "the body takes", &entry_types(op, 0)?)?;
            ends_in(op, 0, Control::Yield)
        }
        Control::While => {
            agree(op, "starts with", &operands, "its first region takes", &entry_types(op, 0)?)?;
            agree(
                op,
                "has the results",
                &op.body.types(op.results()),
                "its second region takes",
                &entry_types(op, 1)?,
            )?;
            ends_in(op, 0, Control::Condition).and_then(|()| ends_in(op, 1, Control::Yield))
        }
        Control::If | Control::IndexSwitch => {
            let lacks_else = op.def().control == Control::If && entry(op, 1).is_err();
            op.ensure(!lacks_else || op.results().len() == 0, "has results, so it needs an else region")?;
            (0..op.body.regions(op.id).len() - usize::from(lacks_else)).try_for_each(|region| {
                agree(op, "gives a region", &[], "it takes", &entry_types(op, region)?)?;
                ends_in(op, region, Control::Yield)
            })
        }
        Control::Execute => agree(op, "gives its region", &[], "it takes", &entry_types(op, 0)?),
        Control::Yield => match op.parent().map(|parent| (parent, parent.def().control)) {
            Some((parent, Control::While)) => {
                agree(op, "yields", &operands, "the loop carries", &entry_types(parent, 0)?)
            }
            Some((parent, Control::For | Control::If | Control::IndexSwitch | Control::Execute)) => {
                agree(op, "yields", &operands, "the op around it has the results", &op.body.types(parent.results()))
            }
            Some((_, Control::Function)) => Err(op.error("cannot end a function")),
            _ => Ok(()),
        },
        Control::Condition => match op.parent().filter(|parent| parent.def().control == Control::While) {
            Some(parent) => {
                agree(op, "passes", &operands[1..], "the loop has the results", &op.body.types(parent.results()))
            }
            None => Err(op.error("must be directly within a while loop")),
        },
        _ => Ok(()),
    }
}

fn ends_in(op: OpRef<'_>, region: usize, control: Control) -> Result<()> {
    let last = op.body.last_op(entry(op, region)?);
    let wanted = if control == Control::Yield { "a yield" } else { "a condition" };
    op.ensure(
        last.is_some_and(|last| op.body.def(last).control == control),
        format_args!("needs region {region} to end in {wanted}"),
    )
}

fn function(op: OpRef<'_>) -> Result<()> {
    rules::in_module(op)?;
    let (Some((inputs, _)), Ok(arguments)) = (signature(op), entry_types(op, 0)) else { return Ok(()) };
    // A GPU function's own memory follows its parameters.
    let parameters =
        if op.def().dialect() == "func" { &arguments[..] } else { &arguments[..inputs.len().min(arguments.len())] };
    agree(op, "has the parameters", inputs, "its first block takes", parameters)
}

fn successors(op: OpRef<'_>) -> Result<()> {
    let body = op.body;
    let count = op.body.successors(op.id).len();
    let wanted = match op.def().control {
        Control::Branch => 1,
        Control::CondBranch => 2,
        Control::Switch => {
            1 + op.get(keys::CASE_VALUES).and_then(|values| op.cx.element_count(op.cx.attr_type(values)?)).unwrap_or(0)
                as usize
        }
        Control::None
            if op.def().has(crate::row::Traits::TERMINATOR) || op.is(&crate::dialects::builtin::UNREGISTERED) =>
        {
            count
        }
        _ => 0,
    };
    op.ensure(count == wanted, format_args!("needs {wanted} successors, but has {count}"))?;
    let region = body.block_of(op.id).and_then(|block| body.region_of(block));
    for (block, passed) in body.successors(op.id) {
        op.ensure(region.is_some() && body.region_of(block) == region, "jumps out of its region")?;
        op.ensure(
            region.is_some_and(|region| body.blocks(region)[0] != block),
            "jumps to the first block of its region",
        )?;
        if op.def().control != Control::None {
            agree(op, "passes", &types(op, passed), "the block takes", &types(op, body.arguments(block)))?;
        }
    }
    Ok(())
}

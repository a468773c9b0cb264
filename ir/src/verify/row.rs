//! Checking an op against its row's signature, properties and regions.

use crate::row::Traits;
use crate::row::signature::{Arity, Group, VARIABLES};
use crate::{Diagnostic, OpRef, Result, Type};

pub(super) fn check(op: OpRef<'_>) -> Result<()> {
    types(op)?;
    props(op)?;
    regions(op)
}

/// Calls `visit` with the group and the type of each operand and result, having checked how many there are.
#[inline]
fn each_type(op: OpRef<'_>, mut visit: impl FnMut(&Group, Type) -> Result<()>) -> Result<()> {
    let body = op.body;
    let signature = op.def().groups();
    let operands = body.own_operands(op.id);
    let results = op.results();
    if signature.is_fixed && (operands.len(), results.len()) == (signature.operand_groups, signature.results().len()) {
        for (group, &operand) in signature.groups.iter().zip(operands) {
            visit(group, body.ty(operand))?;
        }
        for (group, result) in signature.results().iter().zip(results) {
            visit(group, body.ty(result))?;
        }
        return Ok(());
    }
    let mut seen = [0, 0];
    for (index, group) in signature.groups.iter().enumerate() {
        let is_result = index >= signature.operand_groups;
        let range = body.group_range(op.id, index);
        seen[usize::from(is_result)] += range.len();
        match group.arity {
            Arity::One if range.is_empty() => return Err(op.error(format_args!("lacks its `{}`", group.name))),
            Arity::One | Arity::Optional if range.len() > 1 => {
                return Err(op.error(format_args!("takes one `{}` at most", group.name)));
            }
            _ => {}
        }
        for position in range {
            let value = if is_result { Some(body.result(op.id, position)) } else { operands.get(position).copied() };
            value.map_or(Ok(()), |value| visit(group, body.ty(value)))?;
        }
    }
    op.ensure(seen[0] == operands.len(), format_args!("cannot take {} operands", operands.len()))?;
    op.ensure(seen[1] == results.len(), format_args!("cannot have {} results", results.len()))
}

/// The type variables of one op, as far as its values have bound them.
#[derive(Default)]
struct Variables {
    bound: [Option<Type>; VARIABLES],
    /// A rule such as `elem(T)` may stand before the group that binds `T`.
    was_one_missing: bool,
}

impl Variables {
    #[inline(always)]
    fn check(&mut self, op: OpRef<'_>, group: &Group, ty: Type) -> Result<()> {
        group.bind(&mut self.bound, ty);
        let implied = group.implied(op.cx, &self.bound);
        self.was_one_missing |= implied.is_none() && group.variable.is_some();
        match implied.filter(|&implied| implied != ty) {
            None if group.admits(op.cx, ty) => Ok(()),
            wanted => Err(wrong_type(op, group, ty, wanted)),
        }
    }
}

fn types(op: OpRef<'_>) -> Result<()> {
    let mut variables = Variables::default();
    each_type(op, |group, ty| variables.check(op, group, ty))?;
    if variables.was_one_missing { each_type(op, |group, ty| variables.check(op, group, ty)) } else { Ok(()) }
}

#[cold]
fn wrong_type(op: OpRef<'_>, group: &Group, ty: Type, wanted: Option<Type>) -> Diagnostic {
    let wanted = wanted.map_or_else(|| describe(group.class_text), |wanted| op.cx.type_text(wanted));
    op.error(format_args!("needs `{}` to be of type {wanted}, but it is {}", group.name, op.cx.type_text(ty)))
}

fn describe(class: &'static str) -> &'static str {
    match class {
        "ints" => "signless integer or index, or a vector of those",
        "floats" => "float, or a vector of floats",
        "bools" => "i1, or a vector of i1",
        _ => class,
    }
}

fn props(op: OpRef<'_>) -> Result<()> {
    for (prop, &attr) in op.def().props.iter().zip(op.body.props(op.id)) {
        match attr.map(|attr| prop.mismatch(op.cx, attr)) {
            None if prop.required => return Err(op.error(format_args!("needs the attribute `{}`", prop.name))),
            Some(Some(wanted)) => return Err(op.error(format_args!("needs `{}` to be {wanted}", prop.name))),
            _ => {}
        }
    }
    Ok(())
}

fn regions(op: OpRef<'_>) -> Result<()> {
    let def = op.def();
    let regions = op.body.regions(op.id);
    if def.regions.is_empty() && regions.is_empty() {
        return Ok(());
    }
    let is_open_ended = def.regions.last().is_some_and(|name| name.ends_with('*'));
    let least = def.regions.len() - usize::from(is_open_ended);
    op.ensure(
        regions.len() == least || is_open_ended && regions.len() > least,
        format_args!("cannot have {} regions", regions.len()),
    )?;
    let most_blocks = regions.iter().map(|&region| op.body.blocks(region).len()).max().unwrap_or(0);
    op.ensure(most_blocks <= 1 || !def.has(Traits::SINGLE_BLOCK), "has at most one block in each region")?;
    op.ensure(most_blocks == 1 || !def.has(Traits::SYMBOL_TABLE), "has exactly one block")
}

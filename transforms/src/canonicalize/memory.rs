//! The `memref` dialect.

use laneflow_ir::dialects::memref::*;
use laneflow_ir::dialects::vector;
use laneflow_ir::rewrite::Rewriter;
use laneflow_ir::row::MixedList;
use laneflow_ir::{DYNAMIC, NewOp, Op, OpRef, Type, TypeKind};

use super::edit::{Edit, made_by, number};

pub(super) fn edit(op: OpRef<'_>) -> Option<Edit> {
    let unchanged = || (op.operand_type(0) == op.result_type()).then(|| Edit::value(op.operand(0)));
    let edit = match op.def() {
        def if def == &DIM => dimension(op),
        def if def == &RANK => op.cx.shape(op.body.ty(Rank::of(op)?.memref)).map(|shape| index(op, shape.len() as i64)),
        def if def == &CAST || def == &MEMORY_SPACE_CAST => unchanged().or_else(|| {
            let source = Cast::of(made_by(op, Cast::of(op)?.source, def)?)?.source;
            (op.body.ty(source) == op.result_type()).then(|| Edit::value(source))
        }),
        def if def == &COLLAPSE_SHAPE => unchanged().or_else(|| {
            let collapse = CollapseShape::of(op)?;
            let expand = ExpandShape::of(op.definition(collapse.src)?)?;
            let undoes = expand.reassociation == collapse.reassociation;
            (undoes && op.body.ty(expand.src) == op.result_type()).then(|| Edit::value(expand.src))
        }),
        def if def == &SUBVIEW => unchanged().filter(|_| is_whole(op)),
        def if def == &COPY => {
            let CopyMemory { source, target } = CopyMemory::of(op)?;
            (source == target || op.cx.element_count(op.body.ty(source)) == Some(0)).then(Edit::erase)
        }
        _ => None,
    };
    edit.or_else(|| past_cast(op))
}

fn index(op: OpRef<'_>, number: i64) -> Edit {
    Edit::Constant(op.cx.int_attr(number.into(), Type::INDEX))
}

/// Whether a subview that has its source's type shows all of it.
fn is_whole(op: OpRef<'_>) -> bool {
    let Some(view) = StridedView::of(op) else { return false };
    let all_are = |list: MixedList, wanted| {
        list.into_iter().all(|entry| entry.constant_or(|value| number(op, value)) == Some(wanted))
    };
    op.cx.element_count(op.result_type()).is_some()
        && all_are(view.mixed_offsets(), 0)
        && all_are(view.mixed_strides(), 1)
}

fn dimension(op: OpRef<'_>) -> Option<Edit> {
    let Dim { source, index: dim } = Dim::of(op)?;
    let shape = op.cx.shape(op.body.ty(source))?;
    let dim = usize::try_from(number(op, dim)?).ok()?;
    if *shape.get(dim)? != DYNAMIC {
        return Some(index(op, shape[dim]));
    }
    let source = op.definition(source)?;
    let sizes = match source.def() {
        def if def == &ALLOC || def == &ALLOCA => Allocation::of(source)?.dynamic_sizes,
        def if def == &VIEW => View::of(source)?.sizes,
        def if def == &SUBVIEW => StridedView::of(source)?.sizes,
        _ => return None,
    };
    sizes.get(shape[..dim].iter().filter(|&&size| size == DYNAMIC).count()).copied().map(Edit::value)
}

/// An access goes to the memref that a cast made less precise.
pub(super) fn past_cast(op: OpRef<'_>) -> Option<Edit> {
    let position = match op.def() {
        def if [&LOAD, &DIM, &DEALLOC, &vector::LOAD].contains(&def) => 0,
        def if [&STORE, &vector::STORE].contains(&def) => 1,
        _ => return None,
    };
    let cast = made_by(op, op.operand(position), &CAST)?;
    let facts = |ty| {
        let (strides, offset) = op.cx.strides(ty)?;
        Some(op.cx.shape(ty)?.iter().copied().chain(strides).chain([offset]))
    };
    let mut both = facts(cast.operand_type(0))?.zip(facts(cast.result_type())?);
    both.all(|(from, to)| from == to || to == DYNAMIC).then(|| Edit::Operand(position, cast.operand(0)))
}

/// Deletes a buffer that is never read, and puts constant sizes into the type of any other.
pub(super) fn allocation(rewriter: &mut Rewriter<'_>, id: Op) -> Option<()> {
    let op = Some(rewriter.body.op(rewriter.cx, id)).filter(|op| op.is(&ALLOC) || op.is(&ALLOCA))?;
    let OpRef { cx, body, .. } = op;
    let buffer = op.result();
    let ty = op.result_type();
    let only_writes = |(user, position)| body.is(user, &DEALLOC) || body.is(user, &STORE) && position == 1;
    if body.uses(buffer).map(|used| body.user(used)).all(only_writes) {
        body.users(buffer).collect::<Vec<_>>().into_iter().for_each(|user| rewriter.erase(user));
        return Some(());
    }
    let TypeKind::MemRef { shape: Some(mut shape), element, layout: None, space } = cx[ty].clone() else { return None };
    let mut dynamic = Vec::new();
    for (size, &value) in shape.iter_mut().filter(|size| **size == DYNAMIC).zip(op.operands()) {
        match number(op, value).filter(|&known| known >= 0) {
            Some(known) => *size = known,
            None => dynamic.push(value),
        }
    }
    (dynamic.len() < op.operands().len()).then_some(())?;
    let precise = cx.ty(TypeKind::MemRef { shape: Some(shape), element, layout: None, space });
    let new = NewOp::like(body, id).group(dynamic).result(precise);
    let new = rewriter.value(new);
    let cast = rewriter.unary(&CAST, new, ty);
    rewriter.replace(id, &[cast]);
    Some(())
}

//! The region of a global or an alias, as a constant expression.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Block, Context, OpRef, Result, Type, Value, with_stack};
use rustc_hash::FxHashMap;

use super::constants::{aggregate_shape, literal};
use super::spelling::{Ty, list};
use super::unit::Unit;
use super::{attributes, instruction};

/// An expression that is used twice is written twice, so a short region could ask for any amount of text.
const MAX_BYTES: usize = 1 << 28;

/// An aggregate stays apart while members are inserted.
#[derive(Clone)]
enum Constant {
    Text(String),
    Members(Vec<Constant>),
}

impl Constant {
    fn text(&self, cx: &Context, ty: Type) -> String {
        match (self, aggregate_shape(cx, ty)) {
            (Self::Text(text), _) => text.clone(),
            (Self::Members(members), shape) => {
                let (open, _, close) = shape.expect("only an aggregate is taken apart");
                let typed = members.iter().zip(0..).map(|(member, position)| {
                    let ty = member_type(cx, ty, position);
                    format!("{} {}", Ty(cx, ty), with_stack(|| member.text(cx, ty)))
                });
                format!("{open}{}{close}", list(typed))
            }
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Members(members) => members.iter().map(|member| with_stack(|| member.size())).sum(),
        }
    }

    /// One member, if this is an aggregate that is apart already or is the same throughout.
    fn member(&mut self, cx: &Context, ty: Type, position: i64) -> Option<&mut Self> {
        if matches!(self, Self::Text(text) if ["undef", "poison", "zeroinitializer"].contains(&&**text)) {
            let count = usize::try_from(aggregate_shape(cx, ty)?.1).ok().filter(|&count| count < MAX_BYTES / 64)?;
            *self = Self::Members(vec![self.clone(); count]);
        }
        if let Self::Members(members) = self { members.get_mut(usize::try_from(position).ok()?) } else { None }
    }
}

fn member_type(cx: &Context, ty: Type, position: i64) -> Type {
    llvm::member_type(cx, ty, position).unwrap_or(cx.element(ty))
}

struct Evaluator {
    values: FxHashMap<Value, Constant>,
    copied_bytes: usize,
}

pub(super) fn write(unit: &Unit<'_>, global: OpRef<'_>, block: Block) -> Result<String> {
    let cx = global.cx;
    let body = global.body;
    let mut evaluator = Evaluator { values: FxHashMap::default(), copied_bytes: 0 };
    for op in body.ops(block).map(|id| body.op(cx, id)) {
        let not_constant =
            || op.error("cannot be part of a global's initializer").help("give the global its value as an attribute");
        let constant = match literal(unit, op)? {
            Some(text) => Constant::Text(text),
            None => evaluator.evaluate(op).ok_or_else(not_constant)?,
        };
        if op.is(&llvm::RETURN) {
            return Ok(constant.text(cx, op.operand_type(0)));
        }
        evaluator.values.insert(op.result(), constant);
    }
    Err(global.error("needs an initializer that ends in `llvm.return`"))
}

impl Evaluator {
    fn take(&mut self, op: OpRef<'_>, value: Value) -> Option<Constant> {
        if op.body.uses(value).nth(1).is_none() {
            return self.values.remove(&value);
        }
        let constant = self.values.get(&value)?;
        self.copied_bytes += constant.size();
        (self.copied_bytes < MAX_BYTES).then(|| constant.clone())
    }

    fn evaluate(&mut self, op: OpRef<'_>) -> Option<Constant> {
        let cx = op.cx;
        let name = op.name().strip_prefix("llvm.")?;
        let mut operands: Vec<_> = op.operands().iter().map(|&value| self.take(op, value)).collect::<Option<_>>()?;
        let typed = |value: Value| {
            let position = op.operands().iter().take_while(|&&operand| operand != value).count();
            format!("{} {}", Ty(cx, op.body.ty(value)), operands[position].text(cx, op.body.ty(value)))
        };
        let path = || {
            op.get(llvm::ExtractValue::position)
                .or_else(|| Some([cx.as_int(op.body.constant(*op.operands().last()?)?)?][..].into()))
        };
        let mut flags = String::new();
        attributes::assumptions(&mut flags, op);
        let rest = match name {
            "return" => return operands.pop(),
            "insertvalue" | "insertelement" | "extractvalue" | "extractelement" => {
                let mut whole = operands.remove(0);
                let mut ty = op.operand_type(0);
                let mut member = &mut whole;
                for position in path()? {
                    (member, ty) = (member.member(cx, ty, position)?, member_type(cx, ty, position));
                }
                if name.starts_with("extract") {
                    return Some(member.clone());
                }
                *member = operands.remove(0);
                return Some(whole);
            }
            "bitcast" | "addrspacecast" | "ptrtoint" | "inttoptr" | "trunc" => {
                format!(" ({} to {})", typed(op.operand(0)), Ty(cx, op.result_type()))
            }
            "add" | "sub" | "xor" => format!("{flags} ({}, {})", typed(op.operand(0)), typed(op.operand(1))),
            "getelementptr" => format!("{flags} ({})", instruction::address(op, typed)),
            _ => return None,
        };
        Some(Constant::Text(format!("{name}{rest}")))
    }
}

//! A function: its header, its blocks and their phis.

use std::fmt::{self, Display, Write};

use cranelift_entity::{EntityRef, SecondaryMap};
use laneflow_ir::dialects::{keys, llvm};
use laneflow_ir::{Block, Body, Context, OpRef, Result, Value};

use super::constants::literal;
use super::debug::Attachments;
use super::listing::Listing;
use super::spelling::{Symbol, Ty, list};
use super::unit::{Triple, Unit, symbol_name, untranslatable};
use super::{attributes, intrinsics, sizes, tuning};
use crate::cfg::{Cfg, Label};

pub(super) struct Writer<'a> {
    pub cx: &'a Context,
    pub body: &'a Body,
    pub unit: &'a Unit<'a>,
    pub cfg: Cfg<'a>,
    debug: &'a Attachments,
    literals: SecondaryMap<Value, Option<String>>,
}

pub(super) fn write(unit: &Unit<'_>, function: OpRef<'_>, debug: &Attachments) -> Result<Listing> {
    let cx = function.cx;
    let body = function.body;
    if unit.triple == Triple::Nvptx {
        sizes::check_values(function)?;
    }
    let mut out = Listing::new(function.loc());
    header(out.line(function.loc()), unit, function, debug)?;
    let Some(entry) = body.entry() else { return Ok(out) };
    let mut writer =
        Writer { cx, body, unit, cfg: Cfg::new(body, entry, usize::MAX), debug, literals: SecondaryMap::new() };
    for op in writer.cfg.ops(body).map(|id| body.op(cx, id)).filter(|op| op.operands().is_empty()) {
        if let Some(text) = literal(unit, op)? {
            writer.literals[op.result()] = Some(text);
        }
    }
    writer.cfg.order.iter().try_for_each(|&block| writer.block(&mut out, block))?;
    out.line(function.loc()).push('}');
    Ok(out)
}

fn header(out: &mut String, unit: &Unit<'_>, op: OpRef<'_>, debug: &Attachments) -> Result<()> {
    let cx = op.cx;
    let entry = op.body.entry();
    let ty = llvm::signature(op).ok_or_else(|| untranslatable(op))?;
    let result = ty.result.unwrap_or_else(|| llvm::void_type(cx));
    out.push_str(entry.map_or("declare", |_| "define"));
    if entry.is_none() {
        debug.subprogram(out);
    }
    attributes::keyword(out, op, llvm::Func::linkage);
    attributes::flags(out, op, &[(llvm::Func::dso_local, "dso_local")]);
    attributes::keyword(out, op, llvm::Func::visibility);
    attributes::convention(out, op, unit.triple);
    intrinsics::declared_range(out, op, result);
    attributes::parameter(out, op, keys::RES_ATTRS, 0, result);
    let parameters = ty.parameters.iter().enumerate().map(|(position, &ty)| {
        let mut text = Ty(cx, ty).to_string();
        attributes::parameter(&mut text, op, keys::ARG_ATTRS, position, ty);
        text.extend(entry.map(|entry| format!(" %v{}", op.body.arguments(entry)[position].index())));
        text
    });
    let parameters = list(parameters.chain(ty.is_variadic.then(|| "...".into())));
    _ = write!(out, " {} {}({parameters})", Ty(cx, result), Symbol(symbol_name(op)));
    attributes::keyword(out, op, llvm::Func::unnamed_addr);
    if entry.is_some() && unit.triple != Triple::Stated {
        // Any function may hold a barrier or a shuffle. The optimizer takes the mark off those that do not.
        out.push_str(" convergent");
        // A helper named `free` or `sqrtf` is not C's.
        out.push_str(if llvm::is_kernel(op) { "" } else { " nobuiltin" });
    }
    intrinsics::declared_attributes(out, op);
    attributes::behaviour(out, op);
    if unit.triple == Triple::Nvptx
        && !op.is_set(llvm::Func::always_inline)
        && sizes::is_too_branchy_to_optimize(op.body)
    {
        out.push_str(" noinline optnone");
    }
    attributes::passthrough(out, op, llvm::Func::passthrough.name());
    attributes::launch_bounds(out, op);
    tuning::write(out, op);
    if entry.is_some() {
        attributes::opencl_sizes(out, op);
        tuning::write_metadata(out, op);
        debug.subprogram(out);
        out.push_str(" {");
    }
    Ok(())
}

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Block(block) => write!(f, "bb{}", block.index()),
            Self::Edge(block, successor) => write!(f, "bb{}.{successor}", block.index()),
            Self::Cases(block, part) => write!(f, "bb{}.cases{part}", block.index()),
        }
    }
}

impl Writer<'_> {
    pub fn value(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| match &self.literals[value] {
            Some(literal) => f.write_str(literal),
            None => write!(f, "%v{}", value.index()),
        })
    }

    pub fn type_of(&self, value: Value) -> Ty<'_> {
        Ty(self.cx, self.body.ty(value))
    }

    /// A value after its type.
    pub fn typed(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{} {}", self.type_of(value), self.value(value)))
    }

    fn block(&self, out: &mut Listing, block: Block) -> Result<()> {
        let body = self.body;
        let loc = self.body.loc(self.body.root());
        _ = write!(out.line(loc), "{}:", Label::Block(block));
        let phis = if Some(block) == body.entry() { &[] } else { body.arguments(block) };
        for (position, &phi) in phis.iter().enumerate() {
            let edges = self.cfg.incoming(block).iter();
            let inputs = list(edges.map(|edge| format!("[{}, %{}]", self.value(edge.values[position]), edge.from)));
            _ = write!(out.line(loc), "  {} = phi {} {inputs}", self.value(phi), self.type_of(phi));
        }
        for op in body.ops(block).map(|id| body.op(self.cx, id)) {
            let result = op.results().next();
            if result.is_none_or(|result| self.literals[result].is_none()) {
                let line = out.line(op.loc());
                line.push_str("  ");
                result.inspect(|&result| _ = write!(line, "{} = ", self.value(result)));
                let start = line.len();
                self.instruction(line, op, block)?;
                self.unit.hints.attach(line, op);
                self.debug.end_line(line, op, line.len() == start, || self.typed(op.operand(0)));
            }
        }
        for (edge, target) in self.cfg.edge_blocks(body, block) {
            _ = write!(out.line(loc), "{edge}: br label %{target}");
        }
        Ok(())
    }
}

//! Calls of functions, intrinsics and inline assembly.
//!
//! LLVM's own intrinsics are not declared: its parser does that, with the right mangling and attributes.

use std::fmt::Write;

use laneflow_ir::dialects::llvm;
use laneflow_ir::{AttrKind, OpRef};

use super::function::Writer;
use super::intrinsics::added_symbol;
use super::spelling::{Quoted, Symbol, Ty, list};
use super::{Triple, attributes};
use crate::intrinsics::variadic;

impl Writer<'_> {
    pub fn call(&self, out: &mut String, op: OpRef<'_>) {
        let callee = op.str("callee").and_then(|name| self.unit.functions.get(name)).copied();
        let variadic = callee.filter(|&callee| llvm::signature(callee).is_some_and(|ty| ty.is_variadic));
        let is_for_gpu = self.unit.triple != Triple::Stated;
        attributes::keyword(out, op, if op.is(&llvm::INLINE_ASM) { "tail_call_kind" } else { "TailCallKind" });
        out.push_str(if op.is(&llvm::INVOKE) { " invoke" } else { " call" });
        attributes::assumptions(out, op);
        if op.is(&llvm::CALL) || op.is(&llvm::INVOKE) {
            // A call whose convention is not its callee's is undefined.
            attributes::convention(out, callee.filter(|_| is_for_gpu).unwrap_or(op), self.unit.triple);
        }
        match variadic.map_or(op.type_prop("var_callee_type"), |callee| callee.type_prop("function_type")) {
            Some(ty) => _ = write!(out, " {} ", Ty(self.cx, ty)),
            None => self.result(out, op),
        }
        if let Some(count) = op.str("intrin").and_then(variadic::fixed_parameters) {
            let fixed = llvm::call_arguments(op).iter().take(count).map(|&value| self.type_of(value).to_string());
            _ = write!(out, "({}) ", list(fixed.chain(["...".to_owned()])));
        }
        match op.str("callee").or(op.str("intrin")) {
            Some(name) => _ = write!(out, "{}", Symbol(added_symbol(op).as_deref().unwrap_or(name))),
            None if op.is(&llvm::INLINE_ASM) => assembly(out, op),
            None => _ = write!(out, "{}", self.value(op.operand(0))),
        }
        let attrs = if op.is(&llvm::INLINE_ASM) { "operand_attrs" } else { "arg_attrs" };
        _ = write!(out, "({})", list(self.arguments(op, attrs)));
        // Assembly may be a barrier or a shuffle.
        if is_for_gpu {
            attributes::flags(out, op, &[("has_side_effects", "convergent")]);
        }
        attributes::behaviour(out, op);
        self.bundles(out, op);
    }

    /// Writes an `llvm.intr` op. Its integer properties are the last arguments of the intrinsic.
    pub fn intrinsic(&self, out: &mut String, op: OpRef<'_>) {
        let name = op.name().trim_start_matches("llvm.intr.");
        if name.starts_with("dbg.") {
            // They only annotate, and are no instructions.
            return;
        }
        let mut arguments: Vec<_> = self.arguments(op, "arg_attrs").collect();
        if op.is(&llvm::INTR_EXPERIMENTAL_NOALIAS_SCOPE_DECL) {
            arguments.push(format!("metadata {}", self.unit.hints.declared_scope(op)));
        }
        for (prop, value) in op.def().props.iter().zip(self.body.props(op.id)) {
            let (number, immediate) = match value.map(|value| &self.cx[value]) {
                Some(&AttrKind::Int(number, ty)) => (number, format!("{} {number}", Ty(self.cx, ty))),
                Some(&AttrKind::Float(bits, _)) => (0, format!("double 0x{bits:016X}")),
                _ => continue,
            };
            let case = op.case(prop.name).unwrap_or_default();
            match prop.name {
                "roundingmode" => arguments.push(format!("metadata !\"round.{case}\"")),
                "fpExceptionBehavior" => arguments.push(format!("metadata !\"fpexcept.{case}\"")),
                "alignment" => {
                    let position = self.body.group_positions(op.id, "data").start;
                    let (data, bytes) = (op.operand(position), number.max(1));
                    arguments[position] = format!("{} align {bytes} {}", self.type_of(data), self.value(data));
                }
                "size" => arguments.insert(arguments.len() - 1, immediate),
                _ => arguments.push(immediate),
            }
        }
        if matches!(name, "masked.load" | "masked.gather") && op.group("pass_thru").is_empty() {
            arguments.push(format!("{} poison", self.type_of(op.result())));
        }
        out.push_str("call");
        attributes::assumptions(out, op);
        self.result(out, op);
        let name = name.replace("vastart", "va_start").replace("vaend", "va_end").replace("vacopy", "va_copy");
        _ = write!(out, "@llvm.{name}({})", list(&arguments));
        attributes::flags(out, op, &[("fpExceptionBehavior", "strictfp")]);
        self.bundles(out, op);
    }

    /// Each argument with its type, and with what the attribute `attrs` says of it.
    fn arguments(&self, op: OpRef<'_>, attrs: &str) -> impl Iterator<Item = String> + Clone {
        llvm::call_arguments(op).iter().enumerate().map(move |(position, &value)| {
            let mut text = self.type_of(value).to_string();
            attributes::parameter(&mut text, op, attrs, position, self.body.ty(value));
            format!("{text} {}", self.value(value))
        })
    }

    fn result(&self, out: &mut String, op: OpRef<'_>) {
        let Some(ty) = op.results().next().map(|result| self.body.ty(result)) else { return out.push_str(" void ") };
        attributes::parameter(out, op, "res_attrs", 0, ty);
        op.attr("range").inspect(|&range| attributes::range(out, self.cx, range, ty));
        _ = write!(out, " {} ", Ty(self.cx, ty));
    }

    fn bundles(&self, out: &mut String, op: OpRef<'_>) {
        let bundle = |(tag, values): (_, &[_])| {
            let tag = Quoted(self.cx.as_str(tag).unwrap_or_default().as_bytes());
            format!("{tag}({})", list(values.iter().map(|&value| self.typed(value))))
        };
        let bundles: Vec<_> = llvm::operand_bundles(op).map(bundle).collect();
        if !bundles.is_empty() {
            _ = write!(out, " [{}]", list(&bundles));
        }
    }
}

fn assembly(out: &mut String, op: OpRef<'_>) {
    let text = |prop: &str| Quoted(op.str(prop).unwrap_or_default().as_bytes());
    out.push_str("asm");
    attributes::flags(out, op, &[("has_side_effects", "sideeffect"), ("is_align_stack", "alignstack")]);
    out.push_str(if op.case("asm_dialect") == Some("intel") { " inteldialect" } else { "" });
    _ = write!(out, " {}, {}", text("asm_string"), text("constraints"));
}

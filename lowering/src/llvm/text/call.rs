//! Calls of functions, intrinsics and inline assembly.
//!
//! LLVM's own intrinsics are not declared: its parser does that, with the right mangling and attributes.

use std::fmt::Write;

use laneflow_ir::dialects::{keys, llvm};
use laneflow_ir::row::Key;
use laneflow_ir::{Attr, AttrKind, OpRef};

use super::attributes;
use super::function::Writer;
use super::intrinsics::added_symbol;
use super::spelling::{Quoted, Symbol, Ty, list};
use super::unit::Triple;
use crate::intrinsics::variadic;

impl Writer<'_> {
    pub fn call(&self, out: &mut String, op: OpRef<'_>) {
        let callee = op.text(keys::CALLEE).and_then(|name| self.unit.functions.get(name)).copied();
        let variadic = callee.filter(|&callee| llvm::signature(callee).is_some_and(|ty| ty.is_variadic));
        let is_for_gpu = self.unit.triple != Triple::Stated;
        attributes::keyword(
            out,
            op,
            if op.is(&llvm::INLINE_ASM) { llvm::InlineAsm::tail_call_kind } else { llvm::Call::tail_call_kind },
        );
        out.push_str(if op.is(&llvm::INVOKE) { " invoke" } else { " call" });
        attributes::assumptions(out, op);
        if op.is(&llvm::CALL) || op.is(&llvm::INVOKE) {
            // A call whose convention is not its callee's is undefined.
            attributes::convention(out, callee.filter(|_| is_for_gpu).unwrap_or(op), self.unit.triple);
        }
        match variadic.map_or(op.get(llvm::Call::var_callee_type), |callee| callee.get(keys::FUNCTION_TYPE)) {
            Some(ty) => _ = write!(out, " {} ", Ty(self.cx, ty)),
            None => self.result(out, op),
        }
        if let Some(count) = op.text(llvm::CallIntrinsic::intrinsic).and_then(variadic::fixed_parameters) {
            let fixed = llvm::call_arguments(op).iter().take(count).map(|&value| self.type_of(value).to_string());
            _ = write!(out, "({}) ", list(fixed.chain(["...".to_owned()])));
        }
        match op.text(keys::CALLEE).or(op.text(llvm::CallIntrinsic::intrinsic)) {
            Some(name) => _ = write!(out, "{}", Symbol(added_symbol(op).as_deref().unwrap_or(name))),
            None if op.is(&llvm::INLINE_ASM) => assembly(out, op),
            None => _ = write!(out, "{}", self.value(op.operand(0))),
        }
        let attrs = if op.is(&llvm::INLINE_ASM) { llvm::InlineAsm::operand_attrs } else { keys::ARG_ATTRS };
        _ = write!(out, "({})", list(self.arguments(op, attrs)));
        // Assembly may be a barrier or a shuffle.
        if is_for_gpu {
            attributes::flags(out, op, &[(llvm::InlineAsm::has_side_effects, "convergent")]);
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
        let mut arguments: Vec<_> = self.arguments(op, keys::ARG_ATTRS).collect();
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
                    // A write has its value before its address.
                    let position = usize::from(op.def().is_of::<llvm::MaskedWrite>());
                    let data = op.operand(position);
                    let bytes = number.max(1);
                    arguments[position] = format!("{} align {bytes} {}", self.type_of(data), self.value(data));
                }
                "size" => arguments.insert(arguments.len() - 1, immediate),
                _ => arguments.push(immediate),
            }
        }
        if matches!(name, "masked.load" | "masked.gather")
            && llvm::MaskedRead::of(op).is_some_and(|read| read.pass_thru.is_none())
        {
            arguments.push(format!("{} poison", self.type_of(op.result())));
        }
        out.push_str("call");
        attributes::assumptions(out, op);
        self.result(out, op);
        let name = name.replace("vastart", "va_start").replace("vaend", "va_end").replace("vacopy", "va_copy");
        _ = write!(out, "@llvm.{name}({})", list(&arguments));
        out.push_str(if name.starts_with("experimental.constrained.") { " strictfp" } else { "" });
        self.bundles(out, op);
    }

    /// Each argument with its type, and with what the attribute `attrs` says of it.
    fn arguments(&self, op: OpRef<'_>, attrs: Key<Attr>) -> impl Iterator<Item = String> + Clone {
        llvm::call_arguments(op).iter().enumerate().map(move |(position, &value)| {
            let mut text = self.type_of(value).to_string();
            attributes::parameter(&mut text, op, attrs, position, self.body.ty(value));
            format!("{text} {}", self.value(value))
        })
    }

    fn result(&self, out: &mut String, op: OpRef<'_>) {
        let Some(ty) = op.results().next().map(|result| self.body.ty(result)) else { return out.push_str(" void ") };
        attributes::parameter(out, op, keys::RES_ATTRS, 0, ty);
        op.get(llvm::RESULT_RANGE).inspect(|&range| attributes::range(out, self.cx, range, ty));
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
    let text = |key| Quoted(op.text(key).unwrap_or_default().as_bytes());
    out.push_str("asm");
    attributes::flags(
        out,
        op,
        &[(llvm::InlineAsm::has_side_effects, "sideeffect"), (llvm::InlineAsm::is_align_stack, "alignstack")],
    );
    out.push_str(if op.get(llvm::InlineAsm::asm_dialect) == Some(llvm::AsmDialect::Intel) {
        " inteldialect"
    } else {
        ""
    });
    _ = write!(out, " {}, {}", text(llvm::InlineAsm::asm_string), text(llvm::InlineAsm::constraints));
}

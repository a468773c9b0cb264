//! Every instruction but calls.

use std::fmt::{Display, Write};

use laneflow_ir::dialects::{cf, llvm};
use laneflow_ir::{Block, OpRef, Result, Type, Value};

use super::attributes::{alignment, assumptions, flags};
use super::function::Writer;
use super::spelling::{Quoted, Ty, list};

/// The operands of a `getelementptr`, as an instruction or a constant.
pub(super) fn address<T: Display>(op: OpRef<'_>, typed: impl Fn(Value) -> T) -> String {
    let mut text = format!("{}, {}", element_type(op), typed(op.operand(0)));
    for index in llvm::gep_indices(op) {
        _ = match index {
            Ok(number) => write!(text, ", i32 {number}"),
            Err(value) => write!(text, ", {}", typed(value)),
        };
    }
    text
}

fn element_type(op: OpRef<'_>) -> Ty<'_> {
    Ty(op.cx, op.type_prop("elem_type").unwrap_or(Type::NONE))
}

impl Writer<'_> {
    pub fn instruction(&self, out: &mut String, op: OpRef<'_>, block: Block) -> Result<()> {
        let name = op.name().strip_prefix("llvm.").ok_or_else(|| super::untranslatable(op))?;
        match name {
            "br" | "cond_br" | "switch" | "return" | "unreachable" => self.terminator(out, op, block),
            "invoke" => {
                self.call(out, op);
                let targets = ["to", "unwind"].iter().zip(self.cfg.targets(block));
                targets.for_each(|(keyword, target)| _ = write!(out, " {keyword} label %{target}"));
            }
            "indirectbr" => {
                let targets = list(self.cfg.targets(block).iter().map(|target| format!("label %{target}")));
                _ = write!(out, "indirectbr {}, [{targets}]", self.typed(op.operand(0)));
            }
            "blocktag" => {}
            "load" | "store" | "atomicrmw" | "cmpxchg" | "fence" => self.access(out, op, name),
            "call" | "call_intrinsic" | "inline_asm" => self.call(out, op),
            _ if name.starts_with("intr.") => self.intrinsic(out, op),
            _ => {
                out.push_str(name);
                assumptions(out, op);
                return self.operands(out, op, name);
            }
        }
        Ok(())
    }

    fn operands(&self, out: &mut String, op: OpRef<'_>, name: &str) -> Result<()> {
        let all = list(op.operands().iter().map(|&value| self.typed(value)));
        let pair = || format!("{}, {}", self.typed(op.operand(0)), self.value(op.operand(1)));
        _ = match name {
            "add" | "sub" | "mul" | "shl" | "sdiv" | "udiv" | "ashr" | "lshr" | "srem" | "urem" | "and" | "or"
            | "xor" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => write!(out, " {}", pair()),
            "icmp" | "fcmp" => {
                write!(out, " {} {}", op.case("predicate").unwrap_or_default().trim_matches('_'), pair())
            }
            "fneg" | "freeze" | "resume" | "select" | "extractelement" | "insertelement" => write!(out, " {all}"),
            "sext" | "zext" | "trunc" | "fpext" | "fptrunc" | "sitofp" | "uitofp" | "fptosi" | "fptoui" | "bitcast"
            | "ptrtoint" | "inttoptr" | "addrspacecast" => write!(out, " {all} to {}", self.type_of(op.result())),
            "extractvalue" | "insertvalue" => write!(out, " {all}, {}", list(op.ints("position").unwrap_or_default())),
            "shufflevector" => {
                let mask = op.ints("mask").unwrap_or_default();
                let entries = mask.iter().map(|&at| if at < 0 { "i32 poison".into() } else { format!("i32 {at}") });
                write!(out, " {all}, <{} x i32> <{}>", mask.len(), list(entries))
            }
            "getelementptr" => write!(out, " {}", address(op, |value| self.typed(value))),
            "landingpad" => {
                _ = write!(out, " {}", self.type_of(op.result()));
                flags(out, op, &[("cleanup", "cleanup")]);
                let keyword = |clause| llvm::landing_clause(self.cx, self.body.ty(clause));
                op.operands().iter().try_for_each(|&clause| write!(out, " {} {}", keyword(clause), self.typed(clause)))
            }
            "va_arg" => write!(out, " {all}, {}", self.type_of(op.result())),
            "alloca" => {
                _ = write!(out, " {}, {all}", element_type(op));
                alignment(out, op);
                write!(out, ", addrspace({})", llvm::address_space(self.cx, op.result_type()).unwrap_or(0))
            }
            _ => return Err(super::untranslatable(op)),
        };
        Ok(())
    }

    fn access(&self, out: &mut String, op: OpRef<'_>, name: &str) {
        let orderings = ["ordering", "success_ordering", "failure_ordering"];
        let orderings = orderings.iter().filter_map(|prop| op.case(prop)).filter(|&ordering| ordering != "not_atomic");
        out.push_str(name);
        if matches!(name, "load" | "store") && orderings.clone().next().is_some() {
            out.push_str(" atomic");
        }
        flags(out, op, &[("weak", "weak"), ("volatile_", "volatile")]);
        out.extend(op.case("bin_op").into_iter().flat_map(|kind| [" ", kind.trim_start_matches('_')]));
        if name == "load" {
            _ = write!(out, " {},", self.type_of(op.result()));
        }
        _ = write!(out, " {}", list(op.operands().iter().map(|&value| self.typed(value))));
        if let Some(scope) = op.str("syncscope") {
            _ = write!(out, " syncscope({})", Quoted(scope.as_bytes()));
        }
        out.extend(orderings.flat_map(|ordering| [" ", ordering]));
        alignment(out, op);
        flags(out, op, &[("nontemporal", ", !nontemporal !{i32 1}"), ("invariant", ", !invariant.load !{}")]);
    }

    fn terminator(&self, out: &mut String, op: OpRef<'_>, block: Block) {
        let (targets, operand) = (self.cfg.targets(block), self.body.own_operands(op.id).first());
        _ = match (operand.map(|&value| self.typed(value)), targets) {
            _ if op.is(&llvm::UNREACHABLE) => write!(out, "unreachable"),
            (None, []) => write!(out, "ret void"),
            (Some(value), []) => write!(out, "ret {value}"),
            (None, [target, ..]) => write!(out, "br label %{target}"),
            (Some(condition), [then, otherwise]) if op.is(&llvm::COND_BR) => {
                write!(out, "br {condition}, label %{then}, label %{otherwise}")
            }
            (Some(value), [default, cases @ ..]) => {
                _ = write!(out, "switch {value}, label %{default} [");
                for (bits, target) in cf::case_values(op).zip(cases) {
                    _ = write!(out, " {} {bits}, label %{target}", self.type_of(op.operand(0)));
                }
                write!(out, " ]")
            }
        };
    }
}

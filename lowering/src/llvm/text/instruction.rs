//! Every instruction but calls.

use std::fmt::{Display, Write};

use laneflow_ir::dialects::{cf, llvm};
use laneflow_ir::row::{FloatPredicate, IntPredicate, Mixed};
use laneflow_ir::{Block, OpRef, Result, Type, Value};

use super::attributes::{alignment, assumptions, flags};
use super::function::Writer;
use super::spelling::{Quoted, Ty, list};
use super::unit::untranslatable;

/// The operands of a `getelementptr`, as an instruction or a constant.
pub(super) fn address<T: Display>(op: OpRef<'_>, typed: impl Fn(Value) -> T) -> String {
    let mut text = format!("{}, {}", element_type(op), typed(op.operand(0)));
    for index in llvm::gep_indices(op) {
        _ = match index {
            Mixed::Constant(number) => write!(text, ", i32 {number}"),
            Mixed::Value(value) => write!(text, ", {}", typed(value)),
        };
    }
    text
}

fn element_type(op: OpRef<'_>) -> Ty<'_> {
    Ty(op.cx, op.get(llvm::Alloca::elem_type).unwrap_or(Type::NONE))
}

impl Writer<'_> {
    pub fn instruction(&self, out: &mut String, op: OpRef<'_>, block: Block) -> Result<()> {
        let name = op.name().strip_prefix("llvm.").ok_or_else(|| untranslatable(op))?;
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
            _ if let Some(compare) = llvm::ICmp::of(op) => {
                write!(out, " {} {}", IntPredicate::NAMES[compare.predicate as usize], pair())
            }
            _ if let Some(compare) = llvm::FCmp::of(op) => {
                write!(out, " {} {}", FloatPredicate::NAMES[compare.predicate as usize], pair())
            }
            "fneg" | "freeze" | "resume" | "select" | "extractelement" | "insertelement" => write!(out, " {all}"),
            "sext" | "zext" | "trunc" | "fpext" | "fptrunc" | "sitofp" | "uitofp" | "fptosi" | "fptoui" | "bitcast"
            | "ptrtoint" | "inttoptr" | "addrspacecast" => write!(out, " {all} to {}", self.type_of(op.result())),
            _ if let Some(path) = op.get(llvm::ExtractValue::position) => write!(out, " {all}, {}", list(path)),
            _ if let Some(llvm::ShuffleVector { mask, .. }) = llvm::ShuffleVector::of(op) => {
                let entries = mask.iter().map(|&at| if at < 0 { "i32 poison".into() } else { format!("i32 {at}") });
                write!(out, " {all}, <{} x i32> <{}>", mask.len(), list(entries))
            }
            "getelementptr" => write!(out, " {}", address(op, |value| self.typed(value))),
            "landingpad" => {
                _ = write!(out, " {}", self.type_of(op.result()));
                op.get(llvm::IS_CLEANUP).inspect(|()| out.push_str(" cleanup"));
                let keyword = |clause| llvm::landing_clause(self.cx, self.body.ty(clause));
                op.operands().iter().try_for_each(|&clause| write!(out, " {} {}", keyword(clause), self.typed(clause)))
            }
            "va_arg" => write!(out, " {all}, {}", self.type_of(op.result())),
            "alloca" => {
                _ = write!(out, " {}, {all}", element_type(op));
                alignment(out, op);
                write!(out, ", addrspace({})", llvm::address_space(self.cx, op.result_type()).unwrap_or(0))
            }
            _ => return Err(untranslatable(op)),
        };
        Ok(())
    }

    fn access(&self, out: &mut String, op: OpRef<'_>, name: &str) {
        let orderings = [llvm::Load::ordering, llvm::CmpXchg::success_ordering, llvm::CmpXchg::failure_ordering];
        let orderings = orderings
            .iter()
            .filter_map(|&key| op.get(key))
            .filter(|&ordering| ordering != llvm::AtomicOrdering::NotAtomic);
        out.push_str(name);
        if matches!(name, "load" | "store") && orderings.clone().next().is_some() {
            out.push_str(" atomic");
        }
        flags(out, op, &[(llvm::CmpXchg::weak, "weak"), (llvm::Load::is_volatile, "volatile")]);
        out.extend(
            op.get(llvm::AtomicRmw::bin_op).into_iter().flat_map(|kind| [" ", kind.keyword().trim_start_matches('_')]),
        );
        if name == "load" {
            _ = write!(out, " {},", self.type_of(op.result()));
        }
        _ = write!(out, " {}", list(op.operands().iter().map(|&value| self.typed(value))));
        if let Some(scope) = op.text(llvm::Load::syncscope) {
            _ = write!(out, " syncscope({})", Quoted(scope.as_bytes()));
        }
        out.extend(orderings.flat_map(|ordering| [" ", ordering.keyword()]));
        alignment(out, op);
        flags(
            out,
            op,
            &[(llvm::Load::nontemporal, ", !nontemporal !{i32 1}"), (llvm::Load::invariant, ", !invariant.load !{}")],
        );
    }

    fn terminator(&self, out: &mut String, op: OpRef<'_>, block: Block) {
        let targets = self.cfg.targets(block);
        let operand = self.body.own_operands(op.id).first();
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

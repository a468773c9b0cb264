//! Reporting on LLVM IR.

use super::findings::{Findings, Subject};
use super::listing::{Listed, Listing};
use super::{Analysis, Position, Site, facts};
use crate::analysis::{Func, Host};
use crate::error::usage;
use crate::ir::{Context, Loc, Result};
use crate::lowering::llvm::host::Program;

pub(super) struct Llvm<'a> {
    pub cx: &'a Context,
    pub name: &'a str,
    pub program: Program,
}

impl Subject for Llvm<'_> {
    fn listing(&self) -> Listing {
        let all = (0..self.program.function_count() as u32).map(Func);
        let defined: Vec<Func> = all.filter(|&func| self.program.entry(func).is_some()).collect();
        let source = defined.iter().find_map(|&func| self.cx.source_at(self.program.function_loc(func).pos?));
        let mut functions: Vec<Listed> = defined.iter().map(|&func| self.list(func)).collect();
        facts::connect(&self.program, &mut functions);
        Listing::new(source.map_or(self.name, |source| source.name()).to_owned(), functions)
    }

    fn solve(&self, listing: Listing, analysis: Analysis) -> Result<Findings> {
        match analysis {
            Analysis::Ranges => Ok(facts::ranges(&self.program, listing)),
            Analysis::Constants => Ok(facts::constants(&self.program, listing)),
            Analysis::Liveness => Ok(facts::liveness(&self.program, listing)),
            _ => Err(usage(Loc::UNKNOWN, format!("`{analysis}` needs MLIR, but `{}` is LLVM IR", self.name))
                .help("on LLVM IR, the analyses are ranges, constants and liveness")),
        }
    }
}

impl Llvm<'_> {
    fn list(&self, func: Func) -> Listed {
        let cx = self.cx;
        let program = &self.program;
        let site = |text, loc: Loc| Site { op: opcode(text).to_owned(), position: Position::of(cx, loc.pos) };
        let start = program.function_loc(func).pos;
        let mut listed = Listed::new(func, program.function_name(func), Position::of(cx, start));
        for value in program.values(func) {
            let site = site(program.value_text(func, value).unwrap_or("define"), program.value_loc(func, value));
            listed.add_value(value, program.value_name(func, value).to_owned(), None, site);
        }
        program
            .all_ops(func)
            .for_each(|op| listed.add_op(op, site(program.op_text(func, op), program.op_loc(func, op))));
        if let Some(source) = start.and_then(|pos| cx.source_at(pos)) {
            listed.quote(source, ";");
        }
        listed
    }
}

/// The keyword that names an instruction. A quoted name holds no quote, but may hold ` = `.
fn opcode(instruction: &str) -> &str {
    let result_end = if instruction.starts_with("%\"") { "\" = " } else { " = " };
    let named = instruction.strip_prefix('%').and_then(|rest| rest.get(1..)?.split_once(result_end));
    let mut words = named.map_or(instruction, |(_, rest)| rest).split([' ', ',']);
    words.find(|word| !matches!(*word, "tail" | "musttail" | "notail")).unwrap_or_default()
}

//! From ops to instructions. Each file gives some ops their meaning: it reads an op once, and makes a closure that runs it.
//!
//! A value is consecutive registers: one for each element, or for each field of a descriptor. A value that is a run of
//! another's elements shares its registers. An op with no effect computes in all lanes, running or not, since a lane
//! that waits would compute the same again.

mod access;
mod blocks;
mod control;
mod decoder;
mod elementwise;
mod foreign;
mod gpu;
mod intrinsics;
mod llvm;
mod memref;
mod nvvm;
mod opencl;
mod own;
mod print;
mod product;
mod promises;
mod scalar;
mod types;
mod vector;
mod workgroup;
mod xegpu;
mod xevm;

use laneflow_ir::{BodyId, Context, Module, OpRef, Symbols};
use laneflow_xegpu::{CodeLevel, code_levels, ops_of_each_subgroup};
use rustc_hash::{FxHashMap, FxHashSet};

use self::decoder::Decoder;
use self::foreign::semantics;
use self::types::{Result, register_count};
use crate::program::{Origin, Program, Runner};
use crate::registers::MOST_LANES;
use crate::{Failure, FailureKind};

pub(crate) fn program(cx: &Context, module: &Module, kernel: BodyId, lanes: usize) -> Result<Program> {
    let invalid = |diagnostic| Failure { kind: FailureKind::Illegal, diagnostic };
    let symbols = Symbols::new(cx, module).map_err(invalid)?;
    let functions = reachable(cx, module, &symbols, kernel);
    let ops = || functions.iter().flat_map(|&id| module[id].walk().map(move |op| module[id].op(cx, op)));
    let is_for_a_vendor = ops().any(|op| matches!(op.def().dialect(), "nvvm" | "xevm"));
    let (runner, is_tile_code) = match code_levels(cx, module, &functions).map_err(invalid)?[0] {
        _ if is_for_a_vendor => (Runner::Lane, false),
        CodeLevel::Workgroup(subgroups) => (Runner::Workgroup(subgroups), true),
        CodeLevel::Subgroup if ops().any(tells_lanes_apart) => (Runner::Lane, true),
        CodeLevel::Subgroup => (Runner::Subgroup, true),
        _ => (Runner::Lane, false),
    };
    let width = match runner {
        Runner::Lane => lanes,
        Runner::Workgroup(subgroups) if subgroups as usize <= MOST_LANES && ops().any(reads_subgroup_id) => {
            subgroups as usize
        }
        _ => 1,
    };
    let root = module.root(cx, kernel);
    let block_size = laneflow_ir::dialects::gpu::block_size(root).map_err(invalid)?;
    let threads = block_size.map(laneflow_ir::dialects::gpu::block_threads);
    // Tile code counts threads in Intel's lanes, unless it states those that its layouts need on this chip.
    let lanes = match runner {
        Runner::Lane => lanes,
        Runner::Workgroup(subgroups) if threads == Some(u64::from(subgroups) * lanes as u64) => lanes,
        _ => 16,
    };
    // How often such an op runs follows from the program's text, in which a helper counts as inlined.
    let counts_runs = matches!(runner, Runner::Workgroup(_)) && width > 1 && ops().any(workgroup::may_run_once);
    let mut inlined = counts_runs.then(|| module.clone());
    let of_each_subgroup = match &mut inlined {
        Some(module) => ops_of_each_subgroup(cx, module, &functions).map_err(invalid)?,
        None => FxHashSet::default(),
    };
    let symbols = match &inlined {
        Some(module) => Symbols::new(cx, module).map_err(invalid)?,
        None => symbols,
    };
    let module = inlined.as_ref().unwrap_or(module);
    let mut decoder = Decoder {
        cx,
        module,
        symbols,
        program: Program {
            code: Vec::new(),
            entries: Vec::new(),
            image: Vec::new(),
            parameters: Vec::new(),
            variables: Default::default(),
            block_size,
            builtins: Vec::new(),
            runner,
            width,
            is_tile_code,
            has_atomics: false,
        },
        lanes,
        functions: Vec::new(),
        function_numbers: FxHashMap::default(),
        function: 0,
        values: FxHashMap::default(),
        numbers: FxHashMap::default(),
        globals: FxHashMap::default(),
        origin: Origin { name: root.def().name, loc: root.loc() },
        is_in_warp_op: false,
        of_each_subgroup,
    };
    decoder.callee(kernel)?;
    while decoder.function < decoder.functions.len() {
        decoder.function_body()?;
        decoder.function += 1;
    }
    Ok(Program { parameters: decoder.functions.swap_remove(0).parameters, ..decoder.program })
}

/// A kernel, and the functions with bodies that it may call.
fn reachable(cx: &Context, module: &Module, symbols: &Symbols, kernel: BodyId) -> Vec<BodyId> {
    let mut found = vec![kernel];
    let mut seen = FxHashSet::from_iter([kernel]);
    let mut next = 0;
    while let Some(&caller) = found.get(next) {
        let callees = module[caller].walk().filter_map(|op| symbols.callee(cx, module, caller, op));
        found.extend(callees.filter(|&callee| module[callee].entry().is_some() && seen.insert(callee)));
        next += 1;
    }
    found
}

fn tells_lanes_apart(op: OpRef<'_>) -> bool {
    let names = ["thread_id", "global_id", "lane_id", "shuffle", "rotate", "subgroup_reduce", "subgroup_broadcast"];
    op.name().strip_prefix("gpu.").is_some_and(|name| names.contains(&name))
        || semantics(op).is_some_and(|semantics| foreign::tells_lanes_apart(op, semantics))
}

fn reads_subgroup_id(op: OpRef<'_>) -> bool {
    op.name() == "gpu.subgroup_id" || semantics(op).is_some_and(|semantics| foreign::reads_subgroup_id(op, semantics))
}

impl<'a> Decoder<'a> {
    /// Decodes an op that is no part of control flow.
    fn plain_op(&mut self, op: OpRef<'a>) -> Result {
        for result in op.results() {
            register_count(op, op.body.ty(result))?;
        }
        if self.tells_subgroups_apart() {
            if workgroup::may_run_once(op)
                && !self.of_each_subgroup.contains(&(self.functions[self.function].body, op.id))
            {
                return self.once_if_alike(op, |this| this.by_dialect(op));
            }
            if op.def().dialect() == "xegpu" && !op.own_effects().is_empty() {
                self.require_alike(op);
            }
        }
        self.by_dialect(op)
    }

    fn by_dialect(&mut self, op: OpRef<'a>) -> Result {
        if let Some(semantics) = semantics(op) {
            return self.foreign(op, semantics);
        }
        if let Some(function) = op.def().meaning {
            return self.elementwise(op, function);
        }
        match op.name().split_once('.').unwrap_or_default() {
            _ if op.def().has(laneflow_ir::row::Traits::CONSTANT) => self.constant(op),
            ("vector", name) => self.vector(op, name),
            ("memref", name) => self.memref(op, name),
            ("gpu", name) => self.gpu(op, name),
            ("llvm", name) => self.llvm(op, name),
            ("xegpu", name) => self.xegpu(op, name),
            ("laneflow", _) => self.own(op),
            ("xevm", name) => self.xevm(op, name),
            ("nvvm", name) => self.nvvm(op, name),
            ("affine" | "arith" | "builtin" | "cf" | "func" | "index" | "math" | "scf" | "ub", _) => {
                self.other_scalar_op(op)
            }
            _ => Err(Failure::unsupported(op, "nothing says what it does")
                .help("declare it in a dialect, with a row that `implements` the simulator's `Semantics`")),
        }
    }
}

//! How values differ between lanes and between subgroups, and refusing tile code that the lanes would not run as one.

use std::sync::Arc;

use laneflow_analysis::Func;
use laneflow_analysis::int::Ranges;
use laneflow_analysis::uniformity::{Branch, Divergence, LaneHost, LaneOp, Uniformity};
use laneflow_ir::dialects::{gpu, memref, vector};
use laneflow_ir::flow::{Analysis, Program};
use laneflow_ir::row::{Control, Effects, Lanes, Traits};
use laneflow_ir::{BodyId, Context, Diagnostic, Loc, Module, OpRef, Result};

use crate::code_level::LevelFacts;
use crate::{blocks, ops};

/// The uniformity of functions of tile code. A tile belongs to the whole subgroup, however it is dealt out later.
pub fn tile_uniformity(program: &Program<'_>, functions: &[Func], lanes: u32) -> Uniformity {
    Uniformity::among(program, lanes, functions, |func, op| in_tile_code(program, func, op, lanes))
}

/// [`tile_uniformity`] for the cache, of a program of only those functions.
#[derive(Clone, PartialEq)]
pub(crate) struct TileUniformity {
    pub lanes: u32,
}

impl Analysis for TileUniformity {
    type Result = Uniformity;

    fn solve(&self, program: &Program<'_>) -> Uniformity {
        let lane_op = |func, op| in_tile_code(program, func, op, self.lanes);
        Uniformity::from_ranges(&program.solver(), self.lanes, &program.forward(&Ranges), lane_op)
    }
}

fn in_tile_code(program: &Program<'_>, func: Func, op: laneflow_analysis::Op, lanes: u32) -> LaneOp {
    if program.op(func, op).def().lanes == Lanes::Tile {
        LaneOp::Follows
    } else {
        program.lane_op_among(func, op, lanes)
    }
}

/// How an op's results differ between subgroups; `None` if as they do between lanes.
pub(crate) fn among_subgroups(op: OpRef<'_>) -> Option<LaneOp> {
    let def = op.def();
    if def.has(Traits::UNIFORM) || def.has(Traits::LANE_INDEX) {
        return Some(LaneOp::Divergent);
    }
    if let Some(id) = def.id {
        return Some(if id.tells_threads_apart() { LaneOp::Divergent } else { LaneOp::Uniform });
    }
    match def.lanes {
        Lanes::WorkgroupWide => Some(LaneOp::Uniform),
        Lanes::Tile | Lanes::Exchange | Lanes::SubgroupWide => Some(LaneOp::Follows),
        // An atomic on which all agree is run by one, which gives the others its result.
        _ => op.is(&memref::ATOMIC_RMW).then_some(LaneOp::Follows),
    }
}

/// Checks the functions that read a lane-varying id, or are connected by calls to one that does.
pub(crate) fn check<'a>(
    cx: &Context,
    module: &Module,
    functions: impl Iterator<Item = &'a (BodyId, LevelFacts)>,
    lanes: u32,
) -> Result<()> {
    let suspects: Vec<BodyId> = functions.filter(|(_, facts)| facts.tells_lanes_apart()).map(|&(id, _)| id).collect();
    if suspects.is_empty() {
        return Ok(());
    }
    let program = Program::new(cx, module)?.only(&suspects);
    let checker = Checker { uniformity: program.analysis(&TileUniformity { lanes }), program: &program, lanes };
    suspects.iter().try_for_each(|&id| {
        let body = &module[id];
        body.walk()
            .map(|op| body.op(cx, op))
            .filter(|&op| needs_all_lanes(op))
            .try_for_each(|op| checker.op(id.into(), op))
    })
}

fn needs_all_lanes(op: OpRef<'_>) -> bool {
    let def = op.def();
    match def.lanes {
        Lanes::Tile => !op.is(&ops::FENCE) && (def.has(Traits::CONVERGENT) || def.effects != Effects::empty()),
        Lanes::WorkgroupWide => def.has(Traits::CONVERGENT),
        Lanes::SubgroupWide => op.is_set(gpu::SubgroupReduce::uniform),
        // Distribution makes the lanes of a product or a reduction work together.
        _ => [&gpu::BARRIER, &vector::CONTRACT, &vector::MULTI_REDUCTION].contains(&def),
    }
}

struct Checker<'a> {
    program: &'a Program<'a>,
    uniformity: Arc<Uniformity>,
    lanes: u32,
}

impl Checker<'_> {
    fn op(&self, func: Func, op: OpRef<'_>) -> Result<()> {
        let lanes = self.lanes;
        if let Some(branch) = self.uniformity.divergent_control(func, op.id.into()) {
            let error = op.error("needs all lanes of the subgroup, but is under divergent control");
            return Err(self.with_branch(error, branch).help(format!(
                "branch on what the lanes share, such as `gpu.subgroup_id` or `gpu.thread_id x` divided by {lanes}, \
                 or move the op out of the branch"
            )));
        }
        if blocks::block_access(op).is_none() && !op.is(&ops::LOAD_MATRIX) && !op.is(&ops::STORE_MATRIX) {
            return Ok(());
        }
        // All operands say where the block is, but for a stored value, which comes first.
        let mut place = usize::from(ops::stored_value(op).is_some())..op.operands().len();
        let Some(divergence) = place.find_map(|operand| self.uniformity.divergence_at(func, op.id.into(), operand))
        else {
            return Ok(());
        };
        let error = op.error("accesses one block for the whole subgroup, but its position differs from lane to lane");
        Err(self.with_cause(error, divergence).help(format!(
            "place the block with `gpu.subgroup_id` or `gpu.thread_id x` divided by {lanes}, \
             or give each lane its own offset with `xegpu.load` and `xegpu.store`"
        )))
    }

    fn value_loc(&self, func: Func, value: laneflow_analysis::Value) -> Loc {
        self.program.body(func).value_loc(value.into())
    }

    fn with_branch(&self, error: Diagnostic, Branch { func, op, condition, .. }: Branch) -> Diagnostic {
        let branch = self.program.op(func, op);
        let Some(condition) = condition else {
            return error.note(branch.loc(), format!("lanes may go different ways in this `{}`", branch.name()));
        };
        // A counted loop's later trips are chosen by its terminator, which the text may leave out.
        let branch = branch.parent().filter(|_| branch.def().control == Control::Yield).unwrap_or(branch);
        let name = self.program.body(func).name(condition.into()).and_then(|pos| self.program.cx.value_name_at(pos));
        let name = name.map_or_else(|| "its condition".to_owned(), |name| format!("`{name}`"));
        let (func, source) = self.uniformity.source(func, condition);
        error
            .note(branch.loc(), format!("lanes go different ways at this `{}`, where {name} differs", branch.name()))
            .note(self.value_loc(func, source), "the difference starts here")
    }

    fn with_cause(&self, error: Diagnostic, divergence: Divergence) -> Diagnostic {
        match divergence {
            Divergence::Join(branch) | Divergence::LoopExit(branch) => self.with_branch(error, branch),
            Divergence::From(func, value) => {
                let (func, value) = self.uniformity.source(func, value);
                match self.uniformity.divergence(func, value) {
                    Some(Divergence::Join(branch) | Divergence::LoopExit(branch)) => self.with_branch(error, branch),
                    _ => error.note(self.value_loc(func, value), "the difference starts here"),
                }
            }
            _ => error,
        }
    }
}

//! `gpu.subgroup_reduce` as a butterfly of shuffles, after which every lane of a cluster has the result.
//!
//! Each round joins two groups of lanes, within each of which all lanes hold the same partial result. If every lane is
//! there, a lane reads its mirror image in the other group. Without `uniform` some may be absent, so it reads the first
//! of that group that is there, and keeps what it has if none is.

use laneflow_analysis::Func;
use laneflow_analysis::uniformity::{LaneHost, LaneOp, Uniformity};
use laneflow_ir::dialects::{gpu, llvm};
use laneflow_ir::flow::{Program, thread_axis};
use laneflow_ir::row::{IntPredicate, Scalar};
use laneflow_ir::{BodyId, Context, Module, Op, OpRef, Result, Type, Value};

use super::converter::Converter;
use super::reg::Reg;
use crate::build::Llvm;
use crate::primitives::{Allowed, Shuffle, Source, Team};

/// Leaves `uniform` on exactly those reductions of a module's `functions` that whole subgroups are known to reach.
pub(super) fn mark_uniform(cx: &Context, module: &mut Module, functions: &[BodyId], lanes: u32) -> Result<()> {
    let of_function = |&id: &BodyId| {
        let body = &module[id];
        body.walk().filter(move |&op| body.is(op, &gpu::SUBGROUP_REDUCE)).map(move |op| (id, op))
    };
    let reductions: Vec<(BodyId, Op)> = functions.iter().flat_map(of_function).collect();
    if reductions.is_empty() {
        return Ok(());
    }
    let sizes = module.map_each(functions, |id, _| gpu::block_size(module.root(cx, id)))?;
    let fills_subgroups = |size: [u32; 3]| gpu::block_threads(size).is_multiple_of(lanes.into());
    // A helper may run in the blocks of any kernel.
    let are_all_full = sizes.into_iter().flatten().all(fills_subgroups);

    let program = Program::new(cx, module)?;
    let spread = |func: Func, op| {
        let read = program.op(func, op);
        // Code that reads a row's number expects several rows, and they may be of any length unless it states one.
        let is_row = thread_axis(read).is_some_and(|axis| axis > 0);
        let is_unbounded = is_row && matches!(gpu::block_size(module.root(cx, func.into())), Ok(None));
        if is_unbounded { LaneOp::Divergent } else { program.lane_op_among(func, op, lanes) }
    };
    let uniformity = Uniformity::with(&program, lanes, spread);
    let is_uniform = |&(id, op): &(BodyId, Op)| {
        let function = module.root(cx, id);
        let is_full = if gpu::is_kernel(function) {
            gpu::block_size(function)?.is_none_or(fills_subgroups)
        } else {
            are_all_full
        };
        let is_proved = uniformity.divergent_control(id.into(), op.into()).is_none();
        Ok(is_full && (is_proved || module[id].op(cx, op).is_set(gpu::SubgroupReduce::uniform)))
    };
    let verdicts = reductions.iter().map(is_uniform).collect::<Result<Vec<_>>>()?;
    for ((id, op), is_uniform) in reductions.into_iter().zip(verdicts) {
        module[id].set(cx, op, gpu::SubgroupReduce::uniform, is_uniform.then_some(()));
    }
    Ok(())
}

impl<'a> Converter<'a> {
    pub(super) fn subgroup_reduce(&mut self, op: OpRef<'a>) -> Result<()> {
        let reduce = gpu::SubgroupReduce::of(op).ok_or_else(|| self.unsupported(op))?;
        let apply = self.reduction(op, reduce.kind)?;
        let element = self.element(op.result_type());
        let lanes = i64::from(self.unit.target.lanes());
        let stride = reduce.cluster_stride.unwrap_or(1).max(1);
        let span = reduce.cluster_size.map_or(lanes, |size| size.saturating_mul(stride));
        op.ensure(
            span <= lanes,
            format_args!("spans {span} lanes, but a subgroup of {} has {lanes}", self.unit.target),
        )?;
        let active = (!reduce.uniform).then(|| self.unit.target.active_lanes(&mut self.b));
        let mut regs = self.regs(reduce.value);
        for distance in (stride.ilog2()..span.ilog2()).map(|bit| 1 << bit) {
            let (shuffle, has_partner) = match active {
                Some(active) => {
                    self.first_of_other_group(active, stride, distance).ok_or_else(|| self.unsupported(op))?
                }
                None => {
                    let team = Team::First(self.b.word(lanes));
                    (Shuffle { source: Source::Xor, operand: self.b.word(distance), team }, None)
                }
            };
            let others = self.exchange(regs.clone(), element, shuffle);
            let join = |(&own, &other): (&Reg, &Reg)| {
                let [own, other] = [own, other].map(|reg| self.scalar(reg, element));
                let joined = self.apply(apply, &[own, other])?;
                Ok(Reg::from(has_partner.map_or(joined, |has_partner| self.b.choose(has_partner, joined, own))))
            };
            regs = regs.iter().zip(others.iter()).map(join).collect::<Result<_>>()?;
        }
        self.define(op.result(), regs)
    }

    /// The shuffle that reads an `active` lane of the group `distance` away, and whether that group has one.
    /// `None` if the target cannot count zeros.
    fn first_of_other_group(&mut self, active: Value, stride: i64, distance: i64) -> Option<(Shuffle, Option<Value>)> {
        let lane = self.lane();
        let mirror = self.b.with_bits(&llvm::XOR, lane, distance as u64);
        let start = self.b.with_bits(&llvm::AND, mirror, !(distance - stride) as u64);
        let mask_type = self.b.ty(active);
        let pattern = self.b.bits((0..distance).step_by(stride as usize).map(|member| 1 << member).sum(), mask_type);
        let start = self.b.resize(start, mask_type, false);
        let group = self.b.binary(&llvm::SHL, pattern, start);
        let present = self.b.binary(&llvm::AND, group, active);
        let none = self.b.bits(0, mask_type);
        let has_partner = self.b.icmp(IntPredicate::Ne, present, none);
        let first = self.unit.target.function(&mut self.b, Scalar::TrailingZeros, &[present], Allowed::default());
        let first = self.b.resize(first?, Type::I32, false);
        let source = self.b.choose(has_partner, first, lane);
        Some((Shuffle { source: Source::Lane, operand: source, team: Team::Mask(active) }, Some(has_partner)))
    }
}

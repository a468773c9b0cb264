//! Staging in a loop, through a ring of buffers that the copies fill some steps before the products read them.
//!
//! ```text
//! copy steps 0 to S-2
//! for step:  wait for its copy;  barrier;  read buffer step % S;  copy step + S-1 into the buffer read last time
//! ```
//!
//! The one barrier both publishes the copy and shows that everyone has finished with the buffer to be overwritten.

use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Op, Point, Result, Value};

use super::ahead::{Ahead, Loop, Slice};
use super::copy::Transfer;
use super::{Load, Stager, aligned, overlap};
use crate::order;

/// Three steps in flight cover the latency of global memory. More would only cost occupancy.
const MOST_STAGES: i64 = 4;
const LEAST_STAGES: i64 = 2;

pub(super) struct Pipeline<'a> {
    pub repeated: Op,
    pub loads: Vec<&'a Load>,
    slice: Slice,
    /// In the scratch buffer.
    start: i64,
    stage_bytes: i64,
    stages: i64,
}

impl Pipeline<'_> {
    pub fn end(&self) -> i64 {
        self.start + self.stages * self.stage_bytes
    }
}

impl Stager<'_, '_> {
    /// The pipeline for those of a loop's loads that can run ahead and that fit.
    pub(super) fn plan_pipeline<'l>(&self, repeated: Op, loads: &[&'l Load]) -> Option<Pipeline<'l>> {
        let (cx, body) = (self.b.cx, &*self.b.body);
        // A load must not overtake a store.
        let parts = Loop::of(body, repeated).filter(|_| !order::writes_global_memory(cx, body, repeated))?;
        let start = if self.scratch.is_used_within(body, repeated) { aligned(self.scratch.bytes()) } else { 0 };
        let mut pipeline =
            Pipeline { repeated, loads: Vec::new(), slice: Slice::default(), start, stage_bytes: 0, stages: 0 };
        for &load in loads {
            let needed = load.offsets.iter().filter_map(|offset| offset.err()).chain([load.descriptor]).collect();
            let stage_bytes = pipeline.stage_bytes + load.bytes(self.b);
            let fits = start + LEAST_STAGES * stage_bytes <= self.room;
            if let Some(slice) = pipeline.slice.with(cx, body, &parts, needed).filter(|_| fits) {
                (pipeline.slice, pipeline.stage_bytes) = (slice, stage_bytes);
                pipeline.loads.push(load);
            }
        }
        let bounds = [0, 1, 2].map(|operand| self.b.as_int(body.operands(repeated)[operand]));
        let steps = match bounds {
            [Some(first), Some(end), Some(stride @ 1..)] => {
                end.saturating_sub(first).saturating_add(stride - 1) / stride
            }
            _ => MOST_STAGES,
        };
        let most = (self.room - start).checked_div(pipeline.stage_bytes)?;
        pipeline.stages = steps.clamp(LEAST_STAGES, MOST_STAGES).min(most);
        Some(pipeline)
    }

    pub(super) fn pipeline(&mut self, pipeline: &Pipeline<'_>) -> Result<()> {
        let Some(mut repeated) = Loop::of(self.b.body, pipeline.repeated) else { return Ok(()) };
        self.scratch.reserve(pipeline.end());
        let buffer = |stage: i64| pipeline.start + stage * pipeline.stage_bytes;

        self.b.before(repeated.op);
        self.barrier();
        let mut ahead = pipeline.slice.start(self.b, &repeated);
        for stage in 0..pipeline.stages - 1 {
            let start = self.b.index(buffer(stage));
            ahead = self.copy_step(pipeline, &repeated, &ahead, start)?;
        }
        let [first, last] = [0, pipeline.stages - 1].map(|stage| self.b.index(buffer(stage)));
        let carried = repeated.carry(self.b, &[&[first, last], &ahead.to_values()[..]].concat());
        let (reading, writing, ahead) = (carried[0], carried[1], Ahead::from_values(&carried[2..]));

        self.b.point = self.b.body.start(repeated.block);
        self.wait(pipeline.stages - 2);
        self.barrier();
        let after_barrier = self.b.point;
        // With only two buffers the next step waits for this copy, so it must start first.
        if pipeline.stages > LEAST_STAGES {
            self.b.point = Point::Before(repeated.end);
        }
        let next = self.copy_step(pipeline, &repeated, &ahead, writing)?;
        let (is_last, following) =
            (self.b.compare(IntPredicate::Eq, reading, last), self.b.add_int(reading, pipeline.stage_bytes));
        let following = self.b.select(is_last, first, following);
        repeated.hand_on(self.b, &[&[following, reading], &next.to_values()[..]].concat());

        // Copies past the last step still write zeros.
        self.b.before(repeated.op).point = self.b.body.after(repeated.op);
        self.wait(0);

        overlap::defer_last_product(self.b, self.target, &mut repeated, after_barrier);
        let mut skipped = 0;
        for load in &pipeline.loads {
            let start = self.b.before(load.pieces[0].0).add_int(reading, skipped);
            self.read(load, start)?;
            skipped += load.bytes(self.b);
        }
        Ok(())
    }

    /// Starts the copies of the step that `ahead` has got to, as one group, and moves on.
    fn copy_step(
        &mut self,
        pipeline: &Pipeline<'_>,
        repeated: &Loop,
        ahead: &Ahead,
        mut start: Value,
    ) -> Result<Ahead> {
        let (step, next) = pipeline.slice.step(self.b, repeated, ahead);
        let mut transfers = Vec::new();
        for load in &pipeline.loads {
            let offsets = load.offsets.iter().map(|offset| offset.map_err(|value| step.get(value))).collect();
            transfers.push(Transfer { load, surface: self.surface(step.get(load.descriptor)), offsets, start });
            start = self.b.add_int(start, load.bytes(self.b));
        }
        self.copy(&transfers, Some(ahead.exists))?;
        self.commit();
        Ok(next)
    }
}

//! Staging in a loop, through a ring of buffers that the copies fill some steps before the products read them.
//!
//! ```text
//! copy steps 0 to S-2
//! for step:  wait for its copy;  barrier;  read buffer step % S;  copy step + S-1 into the buffer read last time
//! ```
//!
//! The one barrier both publishes the copy and shows that everyone has finished with the buffer to be overwritten.

use laneflow_ir::dialects::scf;
use laneflow_ir::row::{IntPredicate, Mixed};
use laneflow_ir::{Op, Point, Result, Value};

use super::ahead::{Ahead, Loop, Slice};
use super::overlap;
use super::stager::{Stager, Transfer};
use super::tile::Tile;
use crate::order;
use crate::scratch::aligned;

/// Three steps in flight cover the latency of global memory. More would only cost occupancy.
const MOST_STAGES: i64 = 4;
const LEAST_STAGES: i64 = 2;

pub(super) struct Pipeline<'t> {
    pub repeated: Op,
    pub tiles: Vec<&'t Tile>,
    slice: Slice,
    /// In the scratch buffer.
    start: i64,
    stage_bytes: i64,
    stages: i64,
}

impl Pipeline<'_> {
    pub fn end(&self) -> i64 {
        self.buffer(self.stages)
    }

    /// The byte at which a stage starts.
    fn buffer(&self, stage: i64) -> i64 {
        self.start + stage * self.stage_bytes
    }
}

impl Stager<'_> {
    /// The pipeline for those of a loop's tiles that can run ahead and that fit.
    pub fn plan_pipeline<'t>(&self, repeated: Op, tiles: &[&'t Tile]) -> Option<Pipeline<'t>> {
        let cx = self.b.cx;
        let body = &*self.b.body;
        // A load must not overtake a store.
        let parts = Loop::of(body, repeated).filter(|_| !order::writes_global_memory(cx, body, repeated))?;
        let start = if self.scratch.is_used_within(body, repeated) { aligned(self.scratch.bytes()) } else { 0 };
        let mut pipeline =
            Pipeline { repeated, tiles: Vec::new(), slice: Slice::default(), start, stage_bytes: 0, stages: 0 };
        for &tile in tiles {
            let needed = tile.offsets.iter().filter_map(|offset| offset.value()).chain([tile.descriptor]).collect();
            let stage_bytes = pipeline.stage_bytes + tile.room();
            let fits = start + LEAST_STAGES * stage_bytes <= self.room;
            if let Some(slice) = pipeline.slice.with(cx, body, &parts, needed).filter(|_| fits) {
                pipeline.slice = slice;
                pipeline.stage_bytes = stage_bytes;
                pipeline.tiles.push(tile);
            }
        }
        let scf::For { lower, upper, step, .. } = parts.bounds(cx, body);
        let steps = match [lower, upper, step].map(|bound| self.b.as_int(bound)) {
            [Some(lower), Some(upper), Some(step @ 1..)] => upper.saturating_sub(lower).saturating_add(step - 1) / step,
            _ => MOST_STAGES,
        };
        let most = (self.room - start).checked_div(pipeline.stage_bytes)?;
        pipeline.stages = steps.clamp(LEAST_STAGES, MOST_STAGES).min(most);
        Some(pipeline)
    }

    pub fn pipeline(&mut self, pipeline: &Pipeline<'_>) -> Result<()> {
        let mut repeated = Loop::of(self.b.body, pipeline.repeated).expect("a planned loop has a body");
        self.scratch.reserve(pipeline.end());

        self.b.before(repeated.op);
        self.barrier();
        let mut ahead = pipeline.slice.start(&mut self.b, &repeated);
        for stage in 0..pipeline.stages - 1 {
            let start = self.b.index(pipeline.buffer(stage));
            ahead = self.copy_step(pipeline, &repeated, &ahead, start)?;
        }
        let [first, last] = [0, pipeline.stages - 1].map(|stage| self.b.index(pipeline.buffer(stage)));
        let carried = repeated.carry(&mut self.b, &[&[first, last], &ahead.to_values()[..]].concat());
        let &[reading, writing, ref ahead @ ..] = &carried[..] else { unreachable!("two buffers are carried") };

        self.b.point = self.b.body.start(repeated.block);
        self.wait(pipeline.stages - 2);
        self.barrier();
        let after_barrier = self.b.point;
        // With only two buffers the next step waits for this copy, so it must start first.
        if pipeline.stages > LEAST_STAGES {
            self.b.point = Point::Before(repeated.end);
        }
        let next = self.copy_step(pipeline, &repeated, &Ahead::from_values(ahead), writing)?;
        let is_last = self.b.compare(IntPredicate::Eq, reading, last);
        let following = self.b.add_int(reading, pipeline.stage_bytes);
        let following = self.b.select(is_last, first, following);
        repeated.hand_on(&mut self.b, &[&[following, reading], &next.to_values()[..]].concat());

        // Copies past the last step may still write.
        self.b.before(repeated.op).point = self.b.body.after(repeated.op);
        self.wait(0);

        overlap::defer_last_product(&mut self.b, self.target, &mut repeated, after_barrier);
        let mut skipped = 0;
        for tile in &pipeline.tiles {
            let start = self.b.before(tile.first_load()).add_int(reading, skipped);
            self.read(tile, start)?;
            skipped += tile.room();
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
        let (step, next) = pipeline.slice.step(&mut self.b, repeated, ahead);
        let mut transfers = Vec::new();
        for tile in &pipeline.tiles {
            let offsets = tile
                .offsets
                .iter()
                .map(|&offset| offset.value().map_or(offset, |value| Mixed::Value(step.get(value))))
                .collect();
            transfers.push(Transfer { tile, descriptor: step.get(tile.descriptor), offsets, start });
            start = self.b.add_int(start, tile.room());
        }
        self.copy(&transfers, Some(ahead.exists))?;
        Ok(next)
    }
}

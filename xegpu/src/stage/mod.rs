//! Staging: the factors of a workgroup's products go from global to shared memory, and from there into registers.
//!
//! All lanes of the workgroup copy a tile together, once, however many subgroups need it. In a loop the copies run some
//! steps ahead of the products. Staging is an optimization: a load that does not qualify, or does not fit, stays as it is.

mod ahead;
mod candidates;
mod copy;
mod general;
mod overlap;
mod pipeline;
mod swizzle;

use laneflow_ir::dialects::{gpu, scf};
use laneflow_ir::{Builder, Loc, NewOp, Op, Result, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use self::candidates::Fit;
pub(crate) use self::candidates::{Candidates, candidates, mark_aligned_loads};
use self::copy::Transfer;
pub(crate) use self::swizzle::Swizzle;
use crate::access::{self, Offsets};
use crate::scratch::{Scratch, aligned};
use crate::surface::element_bytes;
use crate::{Layout, MemDesc, Surface, Target, ops};

/// The instructions that stage tiles. Each method builds lane code, and every address is an `index`.
pub trait Staging: Sync {
    /// The most shared memory that a workgroup can have.
    fn shared_bytes(&self) -> i64;

    /// Starts to copy 4, 8 or 16 `bytes` from global to shared memory. Only the first `filled` are read, if that
    /// `i32` is given, and the rest become zero.
    fn copy(&self, b: &mut Builder<'_>, to: Value, from: Value, bytes: i64, filled: Option<Value>) -> Op;

    /// Loads one integer of type `ty` from global memory.
    fn load_global(&self, b: &mut Builder<'_>, address: Value, ty: Type) -> Value;

    /// Stores one integer in shared memory.
    fn store_shared(&self, b: &mut Builder<'_>, value: Value, address: Value);

    /// Makes a group of the copies that the lane has started since the last one.
    fn commit(&self, b: &mut Builder<'_>) -> Op;

    /// Waits for all the lane's groups but the newest `pending`.
    fn wait(&self, b: &mut Builder<'_>, pending: u32) -> Op;

    /// The layout in which [`Self::load_fragments`] gives 8 rows of 16 bytes, if it can for such elements.
    fn fragment_layout(&self, bits: u32, transposed: bool) -> Option<Layout>;

    /// Loads 1, 2 or 4 such fragments from shared memory, as a vector of type `ty`. Lane `8f + r` has the address of
    /// row `r` of fragment `f`.
    fn load_fragments(&self, b: &mut Builder<'_>, address: Value, transposed: bool, ty: Type) -> Value;
}

/// A candidate after the split: the workgroup's tile, and the subgroup's loads of parts of it.
pub(crate) struct Load {
    descriptor: Value,
    offsets: Offsets,
    shape: [i64; 2],
    element: Type,
    fit: Fit,
    /// Whether several subgroups need the same elements.
    is_shared: bool,
    loc: Loc,
    /// With where each starts in the tile.
    pub pieces: Vec<(Op, Offsets)>,
}

impl Load {
    fn row_bytes(&self, b: &Builder<'_>) -> i64 {
        self.shape[1] * element_bytes(b.cx, self.element)
    }

    fn bytes(&self, b: &Builder<'_>) -> i64 {
        aligned(self.shape[0] * self.row_bytes(b))
    }
}

struct Stager<'a, 'b> {
    b: &'a mut Builder<'b>,
    scratch: &'a mut Scratch,
    target: &'a dyn Target,
    staging: &'a dyn Staging,
    /// The lane's number in the workgroup, and how many there are.
    thread: Value,
    threads: i64,
    /// What the kernel's own buffers leave.
    room: i64,
}

impl Candidates<'_> {
    /// Stages what fits of the loads of a function that has just been split over `subgroups`.
    pub fn stage(
        &self,
        b: &mut Builder<'_>,
        scratch: &mut Scratch,
        (subgroup, subgroups): (Value, u32),
        loads: Vec<Load>,
    ) -> Result<()> {
        let (Some((target, staging)), Some(id), false) =
            (self.instructions, b.body.defining_op(subgroup), loads.is_empty())
        else {
            return Ok(());
        };
        let lanes = i64::from(target.lanes());
        b.before(id).point = b.body.after(id);
        let bound = b.cx.int_attr(lanes.into(), Type::INDEX);
        let lane = b.value(NewOp::new(&gpu::LANE_ID).prop("upper_bound", bound).result(Type::INDEX));
        let first = b.mul_int(subgroup, lanes);
        let (thread, room) = (b.add(first, lane), staging.shared_bytes() - self.declared_bytes);
        Stager { b, scratch, target, staging, thread, threads: lanes * i64::from(subgroups), room }.all(loads)
    }
}

impl Stager<'_, '_> {
    fn all(&mut self, loads: Vec<Load>) -> Result<()> {
        let body = &*self.b.body;
        let around = |load: &Load| std::iter::successors(body.parent(load.pieces[0].0), |&op| body.parent(op));
        let is_loop = |op: &Op| body.is(*op, &scf::FOR);
        // Only innermost loops are pipelined: they run most often, and need not then share the room.
        let outer: FxHashSet<Op> = loads.iter().flat_map(|load| around(load).filter(is_loop).skip(1)).collect();
        let mut by_loop: Vec<(Op, Vec<&Load>)> = Vec::new();
        let mut positions = FxHashMap::default();
        for load in &loads {
            if let Some(parent) = around(load).next().filter(|parent| is_loop(parent) && !outer.contains(parent)) {
                let position = *positions.entry(parent).or_insert(by_loop.len());
                by_loop.resize_with(by_loop.len().max(position + 1), || (parent, Vec::new()));
                by_loop[position].1.push(load);
            }
        }
        let innermost: Vec<Option<Op>> = loads.iter().map(|load| around(load).find(is_loop)).collect();
        let mut pipelines = Vec::new();
        for (repeated, loads) in by_loop {
            pipelines.extend(self.plan_pipeline(repeated, &loads));
        }
        let ends: FxHashMap<Op, i64> = pipelines.iter().map(|pipeline| (pipeline.repeated, pipeline.end())).collect();
        let pipelined: FxHashSet<Op> =
            pipelines.iter().flat_map(|pipeline| &pipeline.loads).map(|load| load.pieces[0].0).collect();
        for (load, repeated) in loads.iter().zip(innermost) {
            if load.is_shared && !pipelined.contains(&load.pieces[0].0) {
                self.alone(load, repeated.and_then(|op| ends.get(&op).copied()).unwrap_or(0))?;
            }
        }
        pipelines.iter().try_for_each(|pipeline| self.pipeline(pipeline))
    }

    /// Stages one load, at byte `start` of the scratch buffer, and waits for it at once.
    fn alone(&mut self, load: &Load, start: i64) -> Result<()> {
        let end = start + load.bytes(self.b);
        if end > self.room {
            return Ok(());
        }
        self.scratch.reserve(end);
        self.b.before(load.pieces[0].0);
        let start = self.b.index(start);
        // This waits for those who still read the buffer, and for the stores that the copy must see.
        self.barrier();
        let surface = self.surface(load.descriptor);
        self.copy(&[Transfer { load, surface, offsets: load.offsets.clone(), start }], None)?;
        self.commit();
        self.wait(0);
        self.barrier();
        self.read(load, start)
    }

    fn surface(&self, descriptor: Value) -> Surface {
        let create = self.b.body.defining_op(descriptor).expect("a candidate's descriptor is created in its function");
        Surface::of(self.b.body.op(self.b.cx, create))
    }

    /// Makes a load's pieces read the copy at byte `start` of the scratch buffer.
    fn read(&mut self, load: &Load, start: Value) -> Result<()> {
        let (cx, bytes) = (self.b.cx, load.shape[0] * load.row_bytes(self.b));
        self.b.before(load.pieces[0].0);
        let buffer = self.scratch.view(self.b, start, bytes)?;
        let matrix = NewOp::new(&ops::CREATE_MEM_DESC).operand(buffer);
        let matrix = self.b.value(matrix.result(cx.custom_type(MemDesc::new(&load.shape, load.element))));
        let matrix = Swizzle::new(load.row_bytes(self.b)).apply(self.b, matrix);
        for (piece, offsets) in &load.pieces {
            let old = self.b.before(*piece).body.result(*piece, 0);
            let new =
                access::with_list(self.b, NewOp::new(&ops::LOAD_MATRIX).operand(matrix), "const_offsets", offsets);
            let new = self.b.op(new.prop("layout", self.b.body.prop(*piece, "layout")).result(self.b.ty(old)));
            let value = self.b.body.result(new, 0);
            self.b.body.set_name(value, self.b.body.name(old));
            self.b.body.replace(*piece, &[value]);
        }
        Ok(())
    }

    fn barrier(&mut self) {
        self.b.op(NewOp::new(&gpu::BARRIER));
    }

    fn commit(&mut self) {
        self.staging.commit(self.b);
    }

    fn wait(&mut self, pending: i64) {
        self.staging.wait(self.b, pending as u32);
    }
}

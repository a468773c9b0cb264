//! The shared memory that the compiler adds to a kernel.

use laneflow_ir::dialects::{gpu, memref};
use laneflow_ir::row::Effects;
use laneflow_ir::{Body, Builder, Context, NewOp, Op, Result, Type, TypeKind, Value};

use crate::surface::{element_bytes, is_shared};

/// The width of all banks. Each staged tile starts at a multiple of it, as its swizzle assumes.
const ALIGNMENT: i64 = 128;

/// The room that a buffer of so many bytes takes.
pub(crate) fn aligned(bytes: i64) -> i64 {
    (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT
}

/// The shared memory that a function declares or is given, or a little more.
pub(crate) fn declared_bytes(cx: &Context, body: &Body) -> i64 {
    // Far more than any chip has, and little enough to add up.
    const MOST_ELEMENTS: i64 = 1 << 32;
    let arguments = body.entry().into_iter().flat_map(|entry| body.arguments(entry)).copied();
    let allocations = body.walk().filter(|&op| body.def(op).effects == Effects::ALLOCATE);
    let buffers = arguments.chain(allocations.flat_map(|op| body.results(op))).map(|buffer| body.ty(buffer));
    // The size of a dynamic buffer is the launch's business.
    let bytes = |ty| cx.element_count(ty).unwrap_or(0).clamp(0, MOST_ELEMENTS) * element_bytes(cx, cx.element(ty));
    buffers.filter(|&ty| is_shared(cx, ty)).map(|ty| aligned(bytes(ty))).fold(0, i64::saturating_add)
}

/// One buffer, which a kernel's exchanges and staged tiles use in turn.
#[derive(Default)]
pub(crate) struct Scratch {
    buffer: Option<Value>,
    bytes: i64,
}

/// The type of a buffer of shared memory.
pub(crate) fn shared_bytes(cx: &Context, bytes: i64) -> Type {
    cx.ty(TypeKind::MemRef {
        shape: Some([bytes][..].into()),
        element: Type::I8,
        layout: None,
        space: Some(cx.int_attr(3, Type::I64)),
    })
}

/// A buffer of shared memory: an attribution in a `gpu.func`, and an allocation in a function that can have none.
fn declare(b: &mut Builder<'_>, bytes: i64) -> Result<Value> {
    let function = b.body.op(b.cx, b.body.root());
    let entry = b.body.entry().ok_or_else(|| function.error("needs a body"))?;
    let ty = shared_bytes(b.cx, bytes);
    if function.is(&gpu::FUNC) {
        return Ok(b.body.add_argument(entry, ty, b.loc));
    }
    let allocation = b.body.create(&NewOp::new(&memref::ALLOCA).group([]).group([]).result(ty), b.loc);
    b.body.place(allocation, b.body.start(entry));
    Ok(b.body.result(allocation, 0))
}

impl Scratch {
    /// The size so far.
    pub fn bytes(&self) -> i64 {
        self.bytes
    }

    /// Whether anything inside an op uses the buffer.
    pub fn is_used_within(&self, body: &Body, op: Op) -> bool {
        self.buffer.is_some_and(|buffer| body.walk_within(op).any(|inner| body.operands(inner).contains(&buffer)))
    }

    /// Makes the buffer at least this large.
    pub fn reserve(&mut self, bytes: i64) {
        self.bytes = self.bytes.max(bytes);
    }

    /// Builds a view of `bytes` of what has been reserved, from the `index` `start` on.
    pub fn view(&mut self, b: &mut Builder<'_>, start: Value, bytes: i64) -> Result<Value> {
        let cx = b.cx;
        let buffer = match self.buffer {
            Some(buffer) => buffer,
            None => *self.buffer.insert(declare(b, bytes)?),
        };
        Ok(b.value(NewOp::new(&memref::VIEW).operands([buffer, start]).result(shared_bytes(cx, bytes))))
    }

    /// Gives the buffer its size. In a `gpu.func`, it becomes the last workgroup attribution.
    pub fn attach(self, cx: &Context, body: &mut Body) {
        let (Some(buffer), Some(entry), root) = (self.buffer, body.entry(), body.root()) else { return };
        body.set_type(buffer, shared_bytes(cx, self.bytes));
        if body.defining_op(buffer).is_some() {
            return;
        }
        let (workgroup, private) = gpu::attributions(body.op(cx, root));
        let (count, private) = (workgroup.len() + 1, private[..private.len() - 1].to_vec());
        let first_private = body.position(buffer) - private.len();
        for &old in &private {
            let new = body.add_argument(entry, body.ty(old), body.value_loc(old));
            body.replace_uses(old, new);
        }
        body.retain_arguments(entry, |position| !(first_private..first_private + private.len()).contains(&position));
        body.set_prop(root, "workgroup_attributions", cx.int_attr(count as i128, Type::I64));
        if let Some(attrs) = body.prop(root, "workgroup_attrib_attrs") {
            body.set_prop(
                root,
                "workgroup_attrib_attrs",
                cx.array_attr(cx.items(Some(attrs)).iter().copied().chain([cx.dict_attr(Vec::new())])),
            );
        }
    }
}

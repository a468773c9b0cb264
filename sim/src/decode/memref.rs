//! The `memref` dialect. A memref's registers are its address, and then its offset, sizes and strides in elements.

use laneflow_ir::dialects::memref::{reassociation, subview_kept_dims, transposed_dims};
use laneflow_ir::row::Scalar;
use laneflow_ir::{DYNAMIC, OpRef, Symbol, Type, Value};

use super::access::Chunks;
use super::decoder::Decoder;
use super::types::{Result, element_bytes, shape, unknown};
use crate::array::each_position;
use crate::failure::Fault;
use crate::memory::{Variable, Variables};
use crate::parameter::is_shared;
use crate::registers::Slots;
use crate::{Failure, FailureKind};

/// What the compiler aligns a memref that a kernel declares to.
const LEAST_ALIGNMENT: i64 = 16;

#[derive(Clone)]
pub(super) struct View {
    pub address: Slots,
    pub offset: Slots,
    pub sizes: Vec<Slots>,
    pub strides: Vec<Slots>,
}

impl View {
    pub fn of(fields: Slots) -> Self {
        let rank = fields.count / 2 - 1;
        let [sizes, strides] = [2, 2 + rank].map(|first| fields.part(first, rank).each().collect());
        Self { address: fields.one(0), offset: fields.one(1), sizes, strides }
    }

    fn fields(self) -> impl Iterator<Item = Slots> {
        [self.address, self.offset].into_iter().chain(self.sizes).chain(self.strides)
    }
}

/// The dimensions of the longer shape that each of the shorter one stands for.
impl Decoder<'_> {
    pub(super) fn memref(&mut self, op: OpRef<'_>, name: &str) -> Result {
        match name {
            "load" | "store" => self.memref_access(op, "memref"),
            "atomic_rmw" => {
                let address = self.addresses(op, "memref", &[])?;
                self.atomic(op, op.case("kind").unwrap_or_default(), Chunks::at(address), self.operand(op, 0))
            }
            "alloca" | "alloc" if name == "alloca" || is_shared(op.cx, op.result_type()) => {
                self.declare_memref(op, op.result(), is_shared(op.cx, op.result_type()))
            }
            "get_global" if is_shared(op.cx, op.result_type()) => {
                let symbol = self.symbol(op, "name")?;
                let bytes = Some(static_bytes(op, op.result_type())?).filter(|&bytes| bytes > 0);
                let address = self.shared_global(op, Some(symbol), bytes)?;
                self.define_static(op, op.result(), address)
            }
            "dealloc" | "prefetch" => Ok(()),
            "cast" | "memory_space_cast" => self.define(op, self.operand(op, 0)),
            "assume_alignment" => self.assume_alignment(op),
            "distinct_objects" => self.distinct_objects(op),
            _ if op.operands().first().is_some_and(|&source| op.cx.strides(op.body.ty(source)).is_some()) => {
                self.derive(op, name, View::of(self.operand(op, 0)))
            }
            _ => unknown(op),
        }
    }

    /// The ops that compute something from a memref's registers.
    fn derive(&mut self, op: OpRef<'_>, name: &str, view: View) -> Result {
        let mut list = |group: &str| self.mixed(op, group, &format!("static_{group}"));
        let offsets = list("offsets");
        let sizes = list("sizes");
        let strides = list("strides");
        let zero = self.number(0);
        let derived = match name {
            "extract_aligned_pointer_as_index" => return self.define(op, view.address),
            "rank" => return self.fill(op, view.sizes.len() as u64),
            "dim" => {
                let sizes = self.operand(op, 0).part(2, view.sizes.len());
                return self.at_position(op, &[Err(op.operand(1))], sizes, &[sizes.count], None);
            }
            "extract_strided_metadata" => {
                self.values.extend(op.results().zip(view.clone().fields()));
                return self.define_joined(op, [view.address, zero]);
            }
            "reinterpret_cast" => View { offset: offsets[0], sizes, strides, ..view },
            "subview" => {
                let Some(kept) = subview_kept_dims(op) else { return unknown(op) };
                let strides =
                    kept.iter().map(|&dim| self.index_op(Scalar::MulI, view.strides[dim], strides[dim])).collect();
                let offset = self.dot(view.offset, &offsets, &view.strides);
                let sizes = kept.iter().map(|&dim| sizes[dim]);
                View { offset, sizes: sizes.collect(), strides, ..view }
            }
            "view" => {
                let start = self.start(op, op.operand(0))?;
                let mut given = op.group("sizes").iter();
                let mut size = |&size: &i64| match (size == DYNAMIC).then(|| given.next()).flatten() {
                    Some(&value) => self.get(value),
                    None => self.number(size),
                };
                let sizes: Vec<_> = op.cx.shape(op.result_type()).unwrap_or_default().iter().map(&mut size).collect();
                let address = self.advance(start, self.operand(op, 1), 1);
                let one = self.number(1);
                View { address, offset: zero, strides: self.dense_strides(&sizes, one), sizes }
            }
            "transpose" => {
                let Some(order) = transposed_dims(op) else { return unknown(op) };
                let permuted = |list: &[Slots]| order.iter().map(|&dim| list[dim]).collect();
                View { sizes: permuted(&view.sizes), strides: permuted(&view.strides), ..view }
            }
            "collapse_shape" => {
                let (sizes, strides) = reassociation(op).iter().map(|group| self.collapsed(&view, group)).unzip();
                View { sizes, strides, ..view }
            }
            "expand_shape" => {
                let sizes = self.mixed(op, "output_shape", "static_output_shape");
                let mut strides = Vec::new();
                for (group, &stride) in reassociation(op).iter().zip(&view.strides) {
                    strides
                        .extend(self.dense_strides(&group.iter().map(|&dim| sizes[dim]).collect::<Vec<_>>(), stride));
                }
                strides.resize(sizes.len(), self.number(1));
                View { sizes, strides, ..view }
            }
            _ => return unknown(op),
        };
        self.define_joined(op, derived.fields())
    }

    /// The size of a group of dimensions, and the stride of its last one whose size is not 1.
    fn collapsed(&mut self, view: &View, group: &[usize]) -> (Slots, Slots) {
        let mut size = self.number(1);
        let mut stride = view.strides[group[0]];
        for &dim in group {
            size = self.index_op(Scalar::MulI, size, view.sizes[dim]);
            let change = self.index_op(Scalar::SubI, view.strides[dim], stride);
            let change = self.map2(view.sizes[dim], change, |size, change| if size == 1 { 0 } else { change });
            stride = self.index_op(Scalar::AddI, stride, change);
        }
        (size, stride)
    }

    fn dense_strides(&mut self, sizes: &[Slots], last: Slots) -> Vec<Slots> {
        let mut strides = vec![last; sizes.len()];
        for dim in (1..sizes.len()).rev() {
            strides[dim - 1] = self.index_op(Scalar::MulI, strides[dim], sizes[dim]);
        }
        strides
    }

    /// `start` plus each index times its stride.
    pub(super) fn dot(&mut self, start: Slots, indices: &[Slots], strides: &[Slots]) -> Slots {
        indices.iter().zip(strides).fold(start, |sum, (&index, &stride)| {
            let step = self.index_op(Scalar::MulI, index, stride);
            self.index_op(Scalar::AddI, sum, step)
        })
    }

    /// The address of a memref's first element, or the address that an integer is.
    pub(super) fn start(&mut self, op: OpRef<'_>, source: Value) -> Result<Slots> {
        let ty = op.body.ty(source);
        let slots = self.get(source);
        Ok(match op.cx.strides(ty) {
            Some(_) => self.advance(slots.one(0), slots.one(1), element_bytes(op, ty)?),
            None => slots,
        })
    }

    /// Loads or stores a scalar or a vector at the op's `indices` of the memref in `group`.
    pub(super) fn memref_access(&mut self, op: OpRef<'_>, group: &str) -> Result {
        let data = op.results().next().unwrap_or_else(|| op.operand(0));
        let addresses = self.addresses(op, group, &shape(op.cx, op.body.ty(data)))?;
        self.transfer(op, Chunks::at(addresses))
    }

    /// Checks that a part of a memref lies within it, and gives the address of each of its rows.
    fn addresses(&mut self, op: OpRef<'_>, group: &str, part: &[usize]) -> Result<Slots> {
        let memref = op.group(group)[0];
        let indices = self.all(op.group("indices"));
        let view = View::of(self.get(memref));
        let size = element_bytes(op, op.body.ty(memref))?;
        let is_of_vectors = op.cx.vector_shape(op.cx.element(op.body.ty(memref))).is_some();
        let Some(leading) = indices.len().checked_sub(part.len()).filter(|_| !is_of_vectors) else {
            return unknown(op);
        };
        let extents = std::iter::repeat_n(1, leading).chain(part.iter().map(|&extent| extent as i64));
        let bounds: Vec<_> = indices.iter().copied().zip(view.sizes.iter().copied()).zip(extents).collect();
        self.emit(bounds.len(), move |m| {
            for (lane, (dim, &((index, size), extent))) in
                m.lanes().flat_map(|lane| std::iter::repeat(lane).zip(bounds.iter().enumerate()))
            {
                let [index, size] = [index, size].map(|slots| m.regs[slots.at(0, lane)] as i64);
                if index < 0 || index > size.saturating_sub(extent) {
                    let index = if index < 0 { index } else { index.max(size) };
                    let complaint =
                        format_args!("is out of bounds: index {index} in dimension {dim}, which has {size}");
                    return Err(Fault::new(FailureKind::OutOfBounds, Some(lane), complaint));
                }
            }
            Ok(())
        });
        let first = self.dot(view.offset, &indices, &view.strides);
        let mut rows = Vec::new();
        each_position(&part[..part.len().saturating_sub(1)], |at| {
            let at: Vec<_> = at.iter().map(|&at| self.number(at as i64)).collect();
            rows.push(self.dot(first, &at, &view.strides[leading..]));
        });
        let rows = self.join(rows);
        Ok(self.advance(view.address, rows, size))
    }

    /// Makes a memref of static shape a new variable.
    pub(super) fn declare_memref(&mut self, op: OpRef<'_>, value: Value, is_shared: bool) -> Result {
        let name = op.body.name(value).and_then(|pos| op.cx.value_name_at(pos));
        let name = name.map_or_else(
            || format!("a {} buffer", if is_shared { "shared" } else { "private" }),
            |name| format!("`{name}`"),
        );
        let address = self.declare(op, name, Some(static_bytes(op, op.body.ty(value))?), is_shared)?;
        self.define_static(op, value, address)
    }

    fn define_static(&mut self, op: OpRef<'_>, value: Value, address: u64) -> Result {
        let ty = op.body.ty(value);
        let Some(((strides, offset), sizes)) = op.cx.strides(ty).zip(op.cx.shape(ty)) else { return unknown(op) };
        let fields = [&[address as i64, offset], sizes, &strides].concat();
        let slots = self.table(fields.len(), |field, _| fields[field] as u64);
        self.values.insert(value, slots);
        Ok(())
    }

    /// The address of a new variable, as aligned as `op` asks.
    pub(super) fn declare(
        &mut self,
        op: OpRef<'_>,
        name: String,
        bytes: Option<usize>,
        is_shared: bool,
    ) -> Result<u64> {
        let least = if op.def().dialect() == "llvm" && op.int("alignment").is_some() { 1 } else { LEAST_ALIGNMENT };
        let alignment = op.int("alignment").unwrap_or(0).clamp(least, 1 << 16) as u64;
        self.program.variables.add(Variable { name, bytes, alignment }, is_shared).ok_or_else(|| {
            let limit =
                format!("{} shared buffers, and none of over {} bytes", Variables::MOST_SHARED, Variable::MOST_BYTES);
            Failure::unsupported(op, format_args!("a kernel declares at most {limit}"))
        })
    }

    pub(super) fn symbol(&self, op: OpRef<'_>, prop: &str) -> Result<Symbol> {
        let from = self.functions[self.function].body;
        op.prop(prop).and_then(|name| self.symbols.resolve(op.cx, from, name)).map_or_else(|| unknown(op), Ok)
    }

    /// The address of a global in shared memory. All that have no size are the launch's dynamic shared memory.
    pub(super) fn shared_global(&mut self, op: OpRef<'_>, symbol: Option<Symbol>, bytes: Option<usize>) -> Result<u64> {
        let key = symbol.filter(|_| bytes.is_some());
        if let Some(&address) = self.globals.get(&key) {
            return Ok(address);
        }
        let definition = symbol.map_or(op, |symbol| self.module[symbol.body].op(self.cx, symbol.op));
        let name = definition.str("sym_name").map_or("dynamic shared memory".into(), |name| format!("`@{name}`"));
        let address = self.declare(definition, name, bytes, true)?;
        self.globals.insert(key, address);
        Ok(address)
    }
}

/// The bytes up to the end of a memref's last element.
fn static_bytes(op: OpRef<'_>, ty: Type) -> Result<usize> {
    let end = |((strides, offset), sizes): ((laneflow_ir::Shape, i64), &[i64])| {
        let number = |number: i64| usize::try_from(number).ok();
        let extend =
            |end: usize, (&size, &stride)| Some(end.saturating_add(number(size - 1)?.saturating_mul(number(stride)?)));
        if sizes.contains(&0) { Some(0) } else { sizes.iter().zip(&strides).try_fold(number(offset)? + 1, extend) }
    };
    let end = op.cx.strides(ty).zip(op.cx.shape(ty).filter(|sizes| !sizes.contains(&DYNAMIC))).and_then(end);
    let end = end.ok_or_else(|| Failure::unsupported(op, "memory that a kernel declares needs a static size"))?;
    Ok(end.saturating_mul(element_bytes(op, ty)?))
}

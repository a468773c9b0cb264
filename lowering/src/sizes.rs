//! How many bytes the types of the `llvm` dialect take in a GPU's memory.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Context, OpRef, Type};

/// The room that something takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    /// Its bytes, which saturate.
    pub size: u64,
    /// What its address is a multiple of.
    pub alignment: u64,
}

impl Room {
    /// That of a value of this type.
    pub fn of(cx: &Context, ty: Type) -> Self {
        let of = |member| laneflow_ir::with_stack(|| Self::of(cx, member));
        if let Some(array) = cx.type_as::<llvm::ArrayType>(ty) {
            let element = of(array.element);
            Self { size: element.size.saturating_mul(array.length), ..element }
        } else if let Some(record) = cx.type_as::<llvm::StructType>(ty) {
            let mut whole = Self { size: 0, alignment: 1 };
            for field in record.fields.iter().flatten().map(|&field| of(field)) {
                let field = if record.is_packed { Self { alignment: 1, ..field } } else { field };
                whole = Self { size: field.end_after(whole.size), alignment: whole.alignment.max(field.alignment) };
            }
            Self { size: Self { size: 0, ..whole }.end_after(whole.size), ..whole }
        } else {
            let count = cx.element_count(ty).map_or(1, i64::unsigned_abs);
            let bits = u64::from(cx.bit_width(cx.element(ty)).unwrap_or(64)).saturating_mul(count);
            let size = bits.div_ceil(8).next_power_of_two();
            Self { size, alignment: size }
        }
    }

    /// Where it ends, if it comes after something that ends at `end`.
    pub fn end_after(self, end: u64) -> u64 {
        end.checked_next_multiple_of(self.alignment.max(1)).unwrap_or(u64::MAX).saturating_add(self.size)
    }
}

/// The size of the arguments of an `llvm.func`, laid out one after another.
pub fn parameter_bytes(kernel: OpRef<'_>) -> u64 {
    let cx = kernel.cx;
    let parameters = llvm::signature(kernel).into_iter().flat_map(|signature| &signature.parameters);
    parameters.enumerate().fold(0, |end, (position, &ty)| {
        let attrs = cx.items(kernel.get(llvm::Func::arg_attrs)).get(position).copied();
        let Some(copied) = cx.entry(attrs, "llvm.byval").and_then(|ty| cx.as_type(ty)) else {
            return Room::of(cx, ty).end_after(end);
        };
        let natural = Room::of(cx, copied);
        let stated = cx.entry(attrs, "llvm.align").and_then(|bytes| cx.as_int(bytes));
        Room { alignment: natural.alignment.max(stated.map_or(1, i64::unsigned_abs)), ..natural }.end_after(end)
    })
}

//! What the code that [`families!`](crate::families) generates calls: it takes an op's parts one after another, in the
//! order of the row.

use std::any::Any;

use super::PropValue;
use super::family::Operands;
use crate::{Context, NewOp, OpDef, OpRef};

#[doc(hidden)]
pub struct Reader<'a> {
    op: OpRef<'a>,
    next_group: usize,
    next_prop: usize,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new<Family: Any>(op: OpRef<'a>) -> Option<Self> {
        op.def().is_of::<Family>().then_some(Self { op, next_group: 0, next_prop: 0 })
    }

    #[inline]
    pub fn operands<Field: Operands>(&mut self) -> Option<Field> {
        let positions = self.op.body.group_range(self.op.id, self.next_group);
        self.next_group += 1;
        Field::from_values(self.op.operands().get(positions)?)
    }

    /// `Some(None)` if the property is absent, and `None` if it is no `T`.
    #[inline]
    pub fn prop<T: PropValue>(&mut self) -> Option<Option<T>> {
        let kind = self.op.def().props[self.next_prop].kind;
        let attr = self.op.body.props(self.op.id)[self.next_prop];
        self.next_prop += 1;
        match attr {
            Some(attr) => T::from_attr(self.op.cx, kind, attr).map(Some),
            None => Some(None),
        }
    }
}

#[doc(hidden)]
pub struct Writer<'a> {
    cx: &'a Context,
    new: NewOp,
    next_prop: usize,
}

impl<'a> Writer<'a> {
    #[inline]
    pub fn new<Family: Any>(cx: &'a Context, row: &'static OpDef) -> Self {
        debug_assert!(row.is_of::<Family>(), "`{}` is no `{}`", row.name, std::any::type_name::<Family>());
        Self { cx, new: NewOp::new(row), next_prop: 0 }
    }

    #[inline]
    pub fn operands(&mut self, field: &impl Operands) {
        self.new.push_group(field.values().iter().copied());
    }

    #[inline]
    pub fn prop(&mut self, value: Option<&impl PropValue>) {
        let prop = &self.new.def.props[self.next_prop];
        self.new.props[self.next_prop] = value.and_then(|value| prop.encode(self.cx, value));
        self.next_prop += 1;
    }

    #[inline]
    pub fn finish(self) -> NewOp {
        self.new
    }
}

//! Which buffers an address may lie in, and which of them may overlap.

use laneflow_analysis::{Func, Lattice, Op, Value};
use smallvec::{SmallVec, smallvec};

use crate::{Context, Type, TypeKind};

/// A longer list is given up, so that every fact has a bounded size.
const MOST_BUFFERS: usize = 8;

/// A kind of memory. No two overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Space {
    /// That of the whole device.
    Global,
    /// That of one workgroup.
    Shared,
    /// That of one lane.
    Private,
}

impl Space {
    /// The space that the type of a memref or an LLVM pointer names. The generic space 0 names none.
    pub fn named_by(cx: &Context, ty: Type) -> Option<Self> {
        let number = match cx[ty] {
            TypeKind::MemRef { space, .. } => match (cx.as_int(space?), cx.attr_text(space?)) {
                (Some(number), _) => number,
                (_, "#gpu.address_space<workgroup>" | "#xegpu<memory_space slm>") => return Some(Self::Shared),
                (_, "#gpu.address_space<private>") => return Some(Self::Private),
                _ => return Some(Self::Global),
            },
            _ => crate::dialects::llvm::address_space(cx, ty)?.into(),
        };
        [Self::Global, Self::Shared, Self::Private].into_iter().find(|space| number == i64::from(space.number()))
    }

    /// The number that NVIDIA and AMD give it, and that a type may name it by.
    pub const fn number(self) -> u32 {
        match self {
            Self::Global => 1,
            Self::Shared => 3,
            Self::Private => 5,
        }
    }
}

/// Memory that enters the program at one value: a kernel's parameter or attribution, or an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Buffer {
    /// The function that it enters in.
    pub function: Func,
    /// The value that it enters at. An allocation in a loop is one buffer for all trips.
    pub value: Value,
    /// Where it lies, if that is known.
    pub space: Option<Space>,
    /// Whether no other value leads to it: it is allocated here, or marked `llvm.noalias`.
    pub is_exclusive: bool,
    /// The `memref.distinct_objects` of the same function that it came through, and as which result.
    pub(super) distinct: Option<(Op, usize)>,
}

impl Buffer {
    /// Whether some byte may be in both.
    pub fn may_overlap(&self, other: &Self) -> bool {
        if self.space.zip(other.space).is_some_and(|(ours, theirs)| ours != theirs) {
            return false;
        }
        let is_same_function = self.function == other.function;
        if let (Some((our_op, ours)), Some((their_op, theirs))) = (self.distinct, other.distinct)
            && is_same_function
            && our_op == their_op
            && ours != theirs
        {
            return false;
        }
        let is_same = is_same_function && self.value == other.value;
        is_same || !(self.is_exclusive || other.is_exclusive)
    }
}

/// The buffers that a value is derived from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffers(Sources);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Sources {
    Listed {
        /// Sorted.
        buffers: SmallVec<[Buffer; 1]>,
        /// Whether it may also be a plain number. As an address that could be anywhere, but added to an address it
        /// stays in that one's buffer.
        may_be_number: bool,
    },
    /// It was loaded, or comes from code that is not understood.
    Unknown,
}

impl Buffers {
    pub(super) const UNKNOWN: Self = Self(Sources::Unknown);

    /// Those of an integer that is derived from no address.
    pub(super) fn number() -> Self {
        Self(Sources::Listed { buffers: SmallVec::new(), may_be_number: true })
    }

    pub(super) fn only(buffer: Buffer) -> Self {
        Self(Sources::Listed { buffers: smallvec![buffer], may_be_number: false })
    }

    /// The buffers that an access through the value may reach, or `None` if it may reach any.
    pub fn list(&self) -> Option<&[Buffer]> {
        match &self.0 {
            Sources::Listed { buffers, may_be_number: false } => Some(buffers),
            _ => None,
        }
    }

    /// The space that all of them lie in, if there is one.
    pub fn space(&self) -> Option<Space> {
        let (first, others) = self.list()?.split_first()?;
        first.space.filter(|_| others.iter().all(|other| other.space == first.space))
    }

    /// Whether an access through one value and an access through the other may reach the same byte.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let Some((ours, theirs)) = self.list().zip(other.list()) else { return true };
        ours.iter().any(|our| theirs.iter().any(|their| our.may_overlap(their)))
    }

    /// Those of a sum, which is an address if either term is.
    pub(super) fn plus(&self, other: &Self) -> Self {
        let may_be_number = self.list().is_none() && other.list().is_none();
        self.with(other, may_be_number)
    }

    /// Those of a difference. That of two addresses is a number.
    pub(super) fn minus(&self, other: &Self) -> Self {
        let may_be_number = self.list().is_none() || *other != Self::number();
        self.with(other, may_be_number)
    }

    fn with(&self, other: &Self, is_number: bool) -> Self {
        let mut both = self.clone();
        both.join(other);
        if let Sources::Listed { may_be_number, .. } = &mut both.0 {
            *may_be_number = is_number;
        }
        both
    }

    /// The same buffers, as a result of a `memref.distinct_objects` in `function`.
    pub(super) fn distinct(&self, function: Func, op: Op, result: usize) -> Self {
        let mut marked = self.clone();
        if let Sources::Listed { buffers, .. } = &mut marked.0 {
            for buffer in buffers.iter_mut().filter(|buffer| buffer.function == function) {
                buffer.distinct = Some((op, result));
            }
            buffers.dedup();
        }
        marked
    }
}

impl Lattice for Buffers {
    fn bottom() -> Self {
        Self(Sources::Listed { buffers: SmallVec::new(), may_be_number: false })
    }

    fn join(&mut self, other: &Self) -> bool {
        let Sources::Listed { buffers, may_be_number } = &mut self.0 else { return false };
        let Sources::Listed { buffers: more, may_be_number: also_number } = &other.0 else {
            *self = Self::UNKNOWN;
            return true;
        };
        let mut grew = may_be_number.join(also_number);
        for buffer in more {
            if let Err(position) = buffers.binary_search(buffer) {
                buffers.insert(position, *buffer);
                grew = true;
            }
        }
        if buffers.len() > MOST_BUFFERS {
            *self = Self::UNKNOWN;
        }
        grew
    }
}

//! The states of both analyses: sets of accesses, of bounded size.

use laneflow_analysis::{Lattice, Target};

use super::accesses::{Access, Accesses, Kind};

/// A set that grows past this gives up detail, which keeps the analyses linear.
const MOST_ACCESSES: usize = 32;

/// How much a set has given up.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    #[default]
    All,
    NoShares,
    /// It tells only reads from writes.
    NoMemories,
}

impl Detail {
    fn of(self, access: Access) -> Access {
        match self {
            Self::All => access,
            Self::NoShares => Access { share: None, ..access },
            Self::NoMemories if access.kind == Kind::Read => Access { kind: Kind::Read, ..Access::ANYTHING },
            Self::NoMemories => Access::ANYTHING,
        }
    }
}

/// Accesses, each with a mark. Where two become one, it has the greater mark.
#[derive(Clone, PartialEq)]
pub(super) struct AccessSet<M = ()> {
    /// Sorted.
    entries: Vec<(Access, M)>,
    detail: Detail,
}

impl<M: Copy + Ord + Send + Sync> AccessSet<M> {
    pub fn iter(&self) -> impl Iterator<Item = (Access, M)> {
        self.entries.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn insert(&mut self, access: Access, mark: M) {
        self.entries.push((access, mark));
        self.settle();
    }

    /// Gives each access another mark, or with `None` takes it out.
    pub fn remark(&mut self, mark: impl Fn(M) -> Option<M>) {
        self.entries.retain_mut(|(_, old)| mark(*old).map(|new| *old = new).is_some());
        if self.entries.is_empty() {
            self.detail = Detail::All;
        }
    }

    /// Forgets the shares that would be compared across a new definition of their values.
    pub fn cross(&mut self, accesses: &Accesses, target: Target) {
        if let Target::Block(block) = target {
            for (access, _) in &mut self.entries {
                access.share = access.share.filter(|&share| !accesses.is_renewed_in(share, block.into()));
            }
            self.settle();
        }
    }

    /// Forgets all shares, as a call must: in a recursion the same values may stand for other numbers.
    pub fn forget_shares(&mut self) {
        self.entries.iter_mut().for_each(|(access, _)| access.share = None);
        self.settle();
    }

    fn settle(&mut self) {
        for least in [Detail::All, Detail::NoShares, Detail::NoMemories] {
            self.detail = self.detail.max(least);
            self.entries.iter_mut().for_each(|(access, _)| *access = self.detail.of(*access));
            self.entries.sort_unstable_by_key(|&(access, mark)| (access, std::cmp::Reverse(mark)));
            self.entries.dedup_by_key(|(access, _)| *access);
            if self.entries.len() <= MOST_ACCESSES {
                return;
            }
        }
    }
}

impl<M: Copy + Ord + Send + Sync> Lattice for AccessSet<M> {
    fn bottom() -> Self {
        Self { entries: Vec::new(), detail: Detail::All }
    }

    fn join(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.detail = self.detail.max(other.detail);
        self.entries.extend_from_slice(&other.entries);
        self.settle();
        *self != before
    }
}

//! Aliases, and how much text they may stand for. Aliases of aliases can double it with every line.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::name_map::NameMap;
use super::{MAX_NESTING, Parser};
use crate::{Attr, AttrKind, Diagnostic, Pos, Result, Type};

/// The most text that all uses of a file's aliases may stand for, beyond [`FREE_BYTES`] each.
const MAX_BYTES: u64 = 256 << 20;

/// A use of an alias up to this long is not counted.
const FREE_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
pub(super) struct Alias<T> {
    pub value: T,
    pub is_location: bool,
    /// Where it is defined.
    pos: Pos,
    /// The length of its text in place.
    bytes: u64,
    /// How deep the aliases that it names lie within it.
    depth: u32,
}

#[derive(Default)]
pub(super) struct Aliases<'a> {
    pub attrs: NameMap<'a, Alias<Attr>>,
    pub types: NameMap<'a, Alias<Type>>,
    /// What has been counted against [`MAX_BYTES`], by all threads.
    spent: AtomicU64,
}

/// What the aliases that one parser has met stand for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Expansion {
    /// The bytes counted against [`MAX_BYTES`].
    counted: u64,
    /// The bytes of locations and debug attributes. They print as aliases, unless what holds them prints them in place.
    shared: u128,
    deepest: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn alias_definition(&mut self) -> Result<()> {
        let offset = self.at;
        let is_type = self.peek() == b'!';
        let name = self.sigil_name()?;
        self.expect("=")?;
        self.expansion = Expansion::default();
        let pos = self.source.pos(offset);
        let is_new = if is_type {
            let value = self.ty()?;
            let bytes = self.cx.type_text(value).len() as u64;
            let depth = self.expansion.deepest;
            self.aliases_mut()
                .types
                .insert(name, Alias { value, is_location: false, pos, bytes, depth: depth as u32 })
                .is_none()
        } else {
            let value = if self.eat("loc") { self.parenthesized_location()? } else { self.attr()? };
            let Expansion { counted, shared, deepest: depth } = self.expansion;
            let bytes = if shared > 0 || self.is_shared(value) {
                u64::try_from(shared).unwrap_or(u64::MAX).saturating_add(counted + (self.at - offset) as u64)
            } else {
                self.cx.attr_text(value).len() as u64
            };
            let is_location = self.cx.as_location(value).is_some();
            self.aliases_mut()
                .attrs
                .insert(name, Alias { value, is_location, pos, bytes, depth: depth as u32 })
                .is_none()
        };
        if is_new { Ok(()) } else { Err(self.error_at(offset, format!("redefinition of the alias `{name}`"))) }
    }

    fn aliases_mut(&mut self) -> &mut Aliases<'a> {
        Arc::get_mut(&mut self.aliases).expect("no body is read until the aliases are all known")
    }

    fn is_shared(&self, attr: Attr) -> bool {
        self.cx.as_location(attr).is_some() || self.cx.as_metadata(attr).is_some()
    }

    /// What an alias at `start` stands for, where it will print in place.
    pub(super) fn expand<T>(&mut self, alias: Alias<T>, start: usize) -> Result<T> {
        if alias.bytes > FREE_BYTES {
            self.expansion.deepest = self.expansion.deepest.max(self.depth + alias.depth as usize);
            if self.expansion.deepest > MAX_NESTING {
                return Err(self.error_at(start, format!("this is nested more than {MAX_NESTING} levels deep")));
            }
            self.count(alias.bytes.into())?;
        }
        Ok(alias.value)
    }

    /// What an alias stands for, where a location or a debug attribute may print as an alias again.
    pub(super) fn share(&mut self, alias: Alias<Attr>, start: usize) -> Result<Attr> {
        if !alias.is_location && !self.is_shared(alias.value) {
            return self.expand(alias, start);
        }
        self.expansion.shared += u128::from(alias.bytes);
        Ok(alias.value)
    }

    /// Counts the locations and debug attributes that were shared since `before`, for they print in place after all.
    pub(super) fn unshare(&mut self, before: Expansion) -> Result<()> {
        let bytes = self.expansion.shared - before.shared;
        if bytes > FREE_BYTES.into() { self.count(bytes) } else { Ok(()) }
    }

    /// Whether an attribute prints the debug attributes within it as aliases.
    pub(super) fn keeps_sharing(&self, attr: Attr) -> bool {
        matches!(self.cx[attr], AttrKind::Array(_) | AttrKind::Dict(_)) || self.cx.as_metadata(attr).is_some()
    }

    fn count(&mut self, bytes: u128) -> Result<()> {
        let bytes = bytes.min(u128::from(MAX_BYTES) + 1) as u64;
        self.expansion.counted += bytes;
        self.aliases.spent.fetch_add(bytes, Ordering::Relaxed);
        self.check_expansion()
    }

    /// Threads pass the limit at any use, so the error names the longest alias.
    pub(super) fn check_expansion(&self) -> Result<()> {
        let Aliases { attrs, types, spent } = &*self.aliases;
        if spent.load(Ordering::Relaxed) <= MAX_BYTES {
            return Ok(());
        }
        let attrs = attrs.iter().map(|(name, alias)| (alias.bytes, alias.pos, name));
        let all = attrs.chain(types.iter().map(|(name, alias)| (alias.bytes, alias.pos, name)));
        let (_, pos, name) = all.max().expect("an alias has been used");
        let message = format!("the uses of aliases stand for more than {} MiB of text", MAX_BYTES >> 20);
        Err(Diagnostic::error(pos, format!("{message}, and `{name}` is the longest")))
    }
}

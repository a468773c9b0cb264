//! Reading `loc(...)`.

use super::Parser;
use super::alias::Alias;
use crate::{Attr, Block, Loc, Location, Op, Result};

/// `loc(#alias)` where the alias is defined further down, as MLIR prints it.
#[derive(Clone, Copy, Debug)]
pub(super) struct LateAlias<'a> {
    name: &'a str,
    offset: usize,
}

/// What has a location.
#[derive(Clone, Copy)]
pub(super) enum Located {
    Op(Op),
    Argument(Block, usize),
}

impl<'a> Parser<'a> {
    /// Reads the `loc(...)` after an op or an argument that starts at `start`, if there is one.
    #[inline]
    pub(super) fn trailing_location(&mut self, start: usize) -> Result<(Loc, Option<LateAlias<'a>>)> {
        let mut loc = Loc::from(self.source.pos(start));
        if !self.eat("loc") {
            return Ok((loc, None));
        }
        self.expect("(")?;
        let offset = self.at;
        let mut late = None;
        if self.peek() == b'#' {
            let used = LateAlias { name: self.sigil_name()?, offset };
            match self.aliases.attrs.get(used.name) {
                Some(&alias) => loc.stated = Some(self.location_named(used, Some(alias))?),
                None => late = Some(used),
            }
        } else {
            loc.stated = Some(self.location()?);
        }
        self.expect(")")?;
        Ok((loc, late))
    }

    /// Gives an op that starts at `start` the location that is next, if one is.
    pub(super) fn locate(&mut self, op: Op, start: usize) -> Result<()> {
        let (loc, late) = self.trailing_location(start)?;
        self.frame.body.set_loc(op, loc);
        self.frame.late_locations.extend(late.map(|alias| (Located::Op(op), alias)));
        Ok(())
    }

    pub(super) fn resolve_late_locations(&mut self) -> Result<()> {
        for (located, alias) in std::mem::take(&mut self.frame.late_locations) {
            let stated = Some(self.location_alias(alias)?);
            let body = &mut self.frame.body;
            match located {
                Located::Op(op) => body.set_loc(op, Loc { stated, ..body.loc(op) }),
                Located::Argument(block, position) => {
                    body.set_argument_loc(block, position, Loc { stated, ..body.argument_locs(block)[position] });
                }
            }
        }
        Ok(())
    }

    fn location_alias(&mut self, used: LateAlias<'_>) -> Result<Attr> {
        self.location_named(used, self.aliases.attrs.get(used.name).copied())
    }

    fn location_named(
        &mut self,
        LateAlias { name, offset }: LateAlias<'_>,
        alias: Option<Alias<Attr>>,
    ) -> Result<Attr> {
        match alias {
            Some(alias) if alias.is_location => self.share(alias, offset),
            _ => Err(self.error_at(offset, format!("`{name}` is not defined as a location"))),
        }
    }

    /// Reads what follows `loc`.
    pub(super) fn parenthesized_location(&mut self) -> Result<Attr> {
        self.expect("(")?;
        let location = self.location()?;
        self.expect(")").map(|()| location)
    }

    fn location(&mut self) -> Result<Attr> {
        if self.peek() == b'#' {
            let offset = self.at;
            let name = self.sigil_name()?;
            return self.location_alias(LateAlias { name, offset });
        }
        self.nested(Self::location_kind).map(|location| self.cx.location_attr(location))
    }

    fn location_kind(&mut self) -> Result<Location> {
        if self.peek() == b'"' {
            self.named_location()
        } else if self.eat("unknown") {
            Ok(Location::Unknown)
        } else if self.eat("callsite") {
            self.expect("(")?;
            let callee = self.location()?;
            self.expect("at")?;
            let caller = self.location()?;
            self.expect(")").map(|()| Location::CallSite { callee, caller })
        } else if self.eat("fused") {
            let metadata = if self.peek() == b'<' { self.list("<", ">", Self::attr)?.pop() } else { None };
            Ok(Location::Fused { parts: self.list("[", "]", Self::location)?.into(), metadata })
        } else {
            Err(self.expected("a location"))
        }
    }

    fn named_location(&mut self) -> Result<Location> {
        let name = self.string()?;
        if !self.eat(":") {
            return Ok(Location::Named(
                name,
                (self.peek() == b'(').then(|| self.parenthesized_location()).transpose()?,
            ));
        }
        let line = self.integer()?;
        let column = if self.eat(":") { self.integer()? } else { 0 };
        let mut end = None;
        if self.eat("to") {
            let end_line = if self.peek() == b':' { line } else { self.integer()? };
            self.expect(":")?;
            end = Some((end_line, self.integer()?));
        }
        Ok(Location::File { file: name, line, column, end })
    }
}

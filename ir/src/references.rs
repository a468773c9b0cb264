//! Finding the symbols that an op names.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{Attr, AttrKind, OpRef};

impl OpRef<'_> {
    /// Every symbol reference within the op's properties, but for the one named `except`, and its attributes.
    ///
    /// Whatever looks like a symbol in an attribute that nothing here looks into counts too.
    pub fn symbol_references(self, except: Option<&str>) -> SmallVec<[Attr; 2]> {
        let cx = self.cx;
        let body = self.body;
        let props = self.def().props.iter().zip(body.props(self.id)).filter(|(prop, _)| Some(prop.name) != except);
        let mut pending = SmallVec::<[Attr; 8]>::new();
        props.filter_map(|(_, &attr)| attr).chain(body.attrs(self.id)).for_each(|attr| pending.push(attr));
        let mut found = SmallVec::new();
        let mut seen = FxHashSet::default();
        while let Some(attr) = pending.pop() {
            match &cx[attr] {
                AttrKind::SymbolRef(_) => found.push(attr),
                AttrKind::Opaque(text) if text.contains('@') && seen.insert(attr) => {
                    found.extend(mentions(text).map(|name| cx.symbol_attr(name)));
                }
                AttrKind::Array(items) if seen.insert(attr) => pending.extend_from_slice(items),
                AttrKind::Dict(entries) if seen.insert(attr) => pending.extend(entries.iter().map(|entry| entry.1)),
                AttrKind::Distinct(_, inner) | AttrKind::Typed(inner, _) => pending.push(*inner),
                _ => {}
            }
        }
        found
    }
}

fn mentions(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c)).next(),
    })
}

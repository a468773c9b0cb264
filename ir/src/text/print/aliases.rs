//! Short names for locations and debug attributes, which nest and are shared: in place, their text has no bound.

use rustc_hash::FxHashMap;

use super::PrintOptions;
use super::attrs::{write_entries, write_item, write_list, write_location};
use crate::{Attr, AttrKind, Body, Context, Loc, Module, Op};

/// Roughly.
const BYTES_PER_DEFINITION: usize = 60;

#[derive(Clone, Copy, Default, PartialEq)]
enum Spelling {
    #[default]
    Unseen,
    /// As the context has it.
    Plain,
    /// In place, with an alias somewhere within.
    Holder,
    /// As `#loc`, with this number unless it is 0.
    Location(u32),
    /// The same with the mnemonic of a debug node.
    Node(u32),
}

/// The aliases of one module's text.
#[derive(Default)]
pub(super) struct Aliases {
    /// By attribute.
    spellings: Vec<Spelling>,
    /// Each comes after those that it names.
    defined: Vec<Attr>,
    /// How many of them the ops' attributes need. Only an op's own location may be defined after its use.
    leading: usize,
    locations: u32,
    nodes: FxHashMap<&'static str, u32>,
}

impl Aliases {
    pub fn new(cx: &Context, module: &Module, options: PrintOptions) -> Self {
        let mut aliases = Self::default();
        let has_nodes = cx.has_metadata.get().is_some();
        if options.local_scope || !has_nodes && !options.locations {
            return aliases;
        }
        let bodies = module.bodies(module.top());
        let ops = || bodies.iter().flat_map(|&id| own_ops(&module[id]));
        for (body, op) in ops().filter(|_| has_nodes) {
            for &attr in body.props(op).iter().chain([&body.attrs(op)]).flatten() {
                aliases.visit(cx, attr, false);
            }
        }
        aliases.leading = aliases.defined.len();
        for (body, op) in ops().filter(|_| options.locations) {
            let blocks = body.regions(op).iter().flat_map(|&region| body.blocks(region));
            let arguments = blocks.flat_map(|&block| body.argument_locs(block));
            for &loc in [&body.loc(op)].into_iter().chain(arguments) {
                aliases.visit(cx, cx.location_of(loc), true);
            }
        }
        aliases
    }

    fn spelling(&self, attr: Attr) -> Spelling {
        self.spellings.get(attr.index() as usize).copied().unwrap_or_default()
    }

    /// Gives names to what needs one within `attr`, and says if anything did.
    #[inline]
    fn visit(&mut self, cx: &Context, attr: Attr, names_locations: bool) -> bool {
        match self.spelling(attr) {
            Spelling::Unseen if !names_locations && cx.as_location(attr).is_some() => false,
            Spelling::Unseen => {
                let spelling = crate::with_stack(|| self.choose_spelling(cx, attr));
                let index = attr.index() as usize;
                self.spellings.resize(self.spellings.len().max(index + 1), Spelling::Unseen);
                self.spellings[index] = spelling;
                spelling != Spelling::Plain
            }
            known => known != Spelling::Plain,
        }
    }

    fn choose_spelling(&mut self, cx: &Context, attr: Attr) -> Spelling {
        let names_locations = cx.as_location(attr).is_some();
        let mut holds_alias = false;
        let visit = |child: Attr| holds_alias |= self.visit(cx, child, names_locations);
        let (count, alias): (_, fn(u32) -> Spelling) = match (&cx[attr], cx.as_metadata(attr)) {
            (AttrKind::Location(location), _) => {
                location.children().for_each(visit);
                (&mut self.locations, Spelling::Location)
            }
            (_, Some((_, node))) if let Some(stem) = node.alias_stem() => {
                node.children().into_iter().for_each(visit);
                (self.nodes.entry(stem).or_default(), Spelling::Node)
            }
            _ => {
                let entries = cx.entries(Some(attr)).iter().map(|entry| entry.1);
                cx.items(Some(attr)).iter().copied().chain(entries).for_each(visit);
                return if holds_alias { Spelling::Holder } else { Spelling::Plain };
            }
        };
        *count += 1;
        self.defined.push(attr);
        alias(*count - 1)
    }

    /// Writes an attribute of an op.
    #[inline]
    pub fn write(&self, cx: &Context, out: &mut String, attr: Attr) {
        self.write_within(cx, out, attr, false);
    }

    /// Writes `loc(...)`.
    pub fn write_loc(&self, cx: &Context, out: &mut String, loc: Loc) {
        let location = cx.location_of(loc);
        if !matches!(self.spelling(location), Spelling::Location(_)) {
            return out.push_str(cx.attr_text(location));
        }
        out.push_str("loc(");
        self.write_within(cx, out, location, true);
        out.push(')');
    }

    fn write_within(&self, cx: &Context, out: &mut String, attr: Attr, names_locations: bool) {
        let nested = |out: &mut String, attr| crate::with_stack(|| self.write(cx, out, attr));
        match self.spelling(attr) {
            Spelling::Location(number) if names_locations => write_alias(out, "loc", number),
            Spelling::Node(number) => {
                write_alias(out, cx.as_metadata(attr).and_then(|(_, node)| node.alias_stem()).unwrap_or(""), number);
            }
            Spelling::Holder if matches!(cx[attr], AttrKind::Dict(_)) => {
                write_entries(out, cx.entries(Some(attr)).iter().map(|&(name, attr)| (&cx[name], attr)), nested);
            }
            Spelling::Holder => {
                out.push('[');
                write_list(out, cx.items(Some(attr)), |out, &item| match self.spelling(item) {
                    Spelling::Plain => write_item(cx, out, item),
                    _ => nested(out, item),
                });
                out.push(']');
            }
            _ => out.push_str(cx.attr_text(attr)),
        }
    }

    /// The attributes whose definitions go before the module, and those whose go after it.
    pub fn defined(&self) -> [&[Attr]; 2] {
        self.defined.split_at(self.leading).into()
    }

    /// A line for each of `attrs`.
    pub fn definitions(&self, cx: &Context, attrs: &[Attr]) -> String {
        let mut out = String::with_capacity(attrs.len() * BYTES_PER_DEFINITION);
        attrs.iter().for_each(|&attr| self.define(cx, &mut out, attr));
        out
    }

    fn define(&self, cx: &Context, out: &mut String, attr: Attr) {
        let nested = |out: &mut String, attr| self.write_within(cx, out, attr, true);
        nested(out, attr);
        out.push_str(" = ");
        if let Some(location) = cx.as_location(attr) {
            write_location(cx, out, location, nested, nested);
        } else if let Some((name, node)) = cx.as_metadata(attr) {
            out.push_str(name);
            node.print_with(cx, out, &nested);
        }
        out.push('\n');
    }
}

#[inline]
fn write_alias(out: &mut String, stem: &str, number: u32) {
    out.push('#');
    out.push_str(stem);
    if number > 0 {
        out.push_str(itoa::Buffer::new().format(number));
    }
}

/// The root and the ops within it, but for those that stand for other bodies.
fn own_ops(body: &Body) -> impl Iterator<Item = (&Body, Op)> {
    let within = body.walk().filter(|&op| body.nested(op).is_none());
    std::iter::once(body.root()).chain(within).map(move |op| (body, op))
}

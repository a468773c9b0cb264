//! The metadata that helps an optimizer: alias scopes, type-based aliasing, access groups and loop annotations.

use std::fmt::Write;

use laneflow_ir::dialects::{keys, llvm};
use laneflow_ir::{Attr, Loc, OpRef, Result, with_stack};
use rustc_hash::FxHashMap;

use super::fields::Fields;
use super::listing::Listing;
use super::spelling::list;

/// Nodes are numbered from here, which debug information never reaches.
const FIRST_NODE: usize = 1 << 31;

/// The kind of metadata for each attribute of an op.
const KINDS: [(&str, &str); 7] = [
    ("tbaa", "tbaa"),
    ("alias_scopes", "alias.scope"),
    ("noalias_scopes", "noalias"),
    ("access_groups", "llvm.access.group"),
    ("loop_annotation", "llvm.loop"),
    ("llvm.mmra", "mmra"),
    ("scope", ""),
];

/// The nodes of one module.
#[derive(Default)]
pub(super) struct Hints<'a> {
    nodes: Vec<(String, Loc)>,
    /// By the text that gives a node its identity.
    numbers: FxHashMap<(&'static str, Fields<'a>), usize>,
    operands: FxHashMap<(&'static str, Attr), String>,
    origin: Loc,
}

fn attributes(op: OpRef<'_>) -> impl Iterator<Item = (&'static str, &'static str, Attr)> {
    let declares_scope = op.is(&llvm::INTR_EXPERIMENTAL_NOALIAS_SCOPE_DECL);
    let kinds = if declares_scope { &KINDS[6..] } else { op.body.attrs(op.id).map_or(&[][..], |_| &KINDS[..6]) };
    kinds.iter().filter_map(move |&(name, kind)| Some((name, kind, op.attr(name)?)))
}

impl<'a> Hints<'a> {
    /// Makes the nodes that the ops of a function need.
    pub fn gather(&mut self, function: OpRef<'a>) -> Result<()> {
        for op in function.body.walk().map(|id| function.body.op(function.cx, id)) {
            for (name, _, attr) in attributes(op) {
                if !self.operands.contains_key(&(name, attr)) {
                    self.origin = op.loc();
                    let text = self.operand(name, Fields(op.cx.attr_text(attr)));
                    self.operands
                        .insert((name, attr), text.ok_or_else(|| op.error(format_args!("has a malformed `{name}`")))?);
                }
            }
        }
        Ok(())
    }

    /// The list that an `llvm.intr.experimental.noalias.scope.decl` declares.
    pub fn declared_scope(&self, op: OpRef<'_>) -> &str {
        op.get(llvm::NoaliasScopeDecl::scope)
            .and_then(|scope| self.operands.get(&("scope", scope)))
            .map_or("", String::as_str)
    }

    /// Writes the metadata that follows an instruction.
    pub fn attach(&self, out: &mut String, op: OpRef<'_>) {
        for (name, kind, attr) in attributes(op).filter(|(_, kind, _)| !kind.is_empty()) {
            if let Some(operand) = self.operands.get(&(name, attr)).filter(|operand| !operand.is_empty()) {
                _ = write!(out, ", !{kind} {operand}");
            }
        }
        if let Some(weights) = op.get(keys::BRANCH_WEIGHTS) {
            _ = write!(
                out,
                ", !prof !{{!\"branch_weights\", {}}}",
                list(weights.iter().map(|weight| format!("i32 {weight}")))
            );
        }
        if let Some(fields) = op.get(llvm::Load::dereferenceable).map(|attr| Fields(op.cx.attr_text(attr))) {
            let [bytes, may_be_null] =
                ["bytes", "mayBeNull"].map(|key| fields.get(key).and_then(Fields::number).unwrap_or(0));
            _ = write!(out, ", !dereferenceable{} !{{i64 {bytes}}}", if may_be_null == 0 { "" } else { "_or_null" });
        }
        out.push_str(op.get(llvm::Load::invariant_group).map_or("", |_| ", !invariant.group !{}"));
    }

    pub fn write(&self, out: &mut Listing) {
        for (number, (text, origin)) in (FIRST_NODE..).zip(&self.nodes) {
            _ = write!(out.line(*origin), "!{number} = {text}");
        }
    }

    /// What an instruction attaches for an attribute; nothing if it is an empty list.
    fn operand(&mut self, name: &str, attr: Fields<'a>) -> Option<String> {
        let items: Vec<_> = if attr.0.starts_with('[') { attr.items().collect() } else { vec![attr] };
        let nodes = items.into_iter().map(|item| match name {
            "tbaa" => self.type_tag(item),
            "access_groups" => self.access_group(item),
            "loop_annotation" => self.loop_annotation(item),
            "llvm.mmra" => Some(tuple(item.items().next()?.colon_parts().map(text).collect::<Option<_>>()?)),
            _ => self.scope(item),
        });
        let mut nodes: Vec<_> = nodes.collect::<Option<_>>()?;
        Some(match (name, nodes.len()) {
            // An access has one type in LLVM, so of several none is claimed.
            (_, 0) | ("tbaa", 2..) => String::new(),
            ("tbaa" | "access_groups" | "loop_annotation" | "llvm.mmra", 1) => nodes.pop()?,
            _ => tuple(nodes),
        })
    }

    /// The node for `identity`. `text` makes it the first time, from the name that it will have.
    fn node(
        &mut self,
        kind: &'static str,
        identity: Fields<'a>,
        text: impl FnOnce(&mut Self, String) -> Option<String>,
    ) -> Option<String> {
        let next = self.nodes.len();
        let position = *self.numbers.entry((kind, identity)).or_insert(next);
        let name = format!("!{}", FIRST_NODE + position);
        if position == next {
            self.nodes.push((String::new(), self.origin));
            self.nodes[position].0 = with_stack(|| text(self, name.clone()))?;
        }
        Some(name)
    }

    fn access_group(&mut self, group: Fields<'a>) -> Option<String> {
        self.node("group", group.get("id")?, |_, _| Some("distinct !{}".into()))
    }

    /// A scope or a domain, which is known by a string or else by itself.
    fn scope(&mut self, scope: Fields<'a>) -> Option<String> {
        let id = scope.get("id")?;
        let domain = scope.get("domain");
        let domain = domain.map_or(Some(None), |domain| with_stack(|| self.scope(domain)).map(Some))?;
        let identity = if text(id).is_some() { scope } else { id };
        self.node(if domain.is_some() { "scope" } else { "domain" }, identity, |_, own| {
            let operands = [Some(text(id).unwrap_or(own)), domain, scope.get("description").and_then(text)];
            Some(tuple(operands.into_iter().flatten().collect()))
        })
    }

    fn type_tag(&mut self, tag: Fields<'a>) -> Option<String> {
        let mut operands = vec![self.aliased_type(tag.get("base_type")?)?, self.aliased_type(tag.get("access_type")?)?];
        operands.push(format!("i64 {}", tag.get("offset")?.number()?));
        operands.extend((tag.get("constant").and_then(Fields::number) == Some(1)).then(|| "i64 1".into()));
        Some(tuple(operands))
    }

    /// A root, or a type and its members.
    fn aliased_type(&mut self, ty: Fields<'a>) -> Option<String> {
        self.node("type", ty, |hints, own| {
            let mut operands = vec![ty.get("id").and_then(text).unwrap_or(own)];
            for member in ty.get("members").unwrap_or_default().items() {
                let mut parts = member.items();
                operands.extend([hints.aliased_type(parts.next()?)?, format!("i64 {}", parts.next()?.number()?)]);
            }
            Some(tuple(operands))
        })
    }

    fn loop_annotation(&mut self, annotation: Fields<'a>) -> Option<String> {
        self.node("loop", annotation, |hints, own| {
            let mut operands = vec![own];
            let mut groups = vec![r#"!"llvm.loop.parallel_accesses""#.to_owned()];
            for (key, value) in annotation.entries() {
                match key {
                    "startLoc" | "endLoc" => {}
                    "parallelAccesses" => groups.push(hints.access_group(value)?),
                    "disableNonforced" | "mustProgress" | "isVectorized" => {
                        operands.extend(hints.loop_option("", key, value)?)
                    }
                    _ => {
                        for (option, value) in value.entries() {
                            operands.extend(hints.loop_option(key, option, value)?);
                        }
                    }
                }
            }
            operands.extend((groups.len() > 1).then(|| tuple(groups)));
            Some(format!("distinct {}", tuple(operands)))
        })
    }

    /// The node, if any, for one option of a transformation.
    fn loop_option(&mut self, pass: &str, option: &str, value: Fields<'a>) -> Option<Option<String>> {
        let name = format!("loop.{}.{}", separated(pass, '_'), separated(option, '.'));
        if let Some(which) = option.strip_prefix("followup") {
            let pass = separated(pass, '_');
            let which = separated(which, '_');
            let next = self.loop_annotation(value)?;
            return Some(Some(format!("!{{!\"llvm.loop.{pass}.followup{which}\", {next}}}")));
        }
        let number = value.number()?;
        let flag = |name: &str| (number != 0).then(|| format!("!{{!\"llvm.{name}\"}}"));
        let valued = |name: &str, ty: &str, number: i64| Some(format!("!{{!\"llvm.{name}\", {ty} {number}}}"));
        Some(match (pass, option) {
            ("", "disableNonforced") => flag("loop.disable_nonforced"),
            ("", "mustProgress") => flag("loop.mustprogress"),
            ("", _) => valued("loop.isvectorized", "i32", number),
            ("vectorize" | "distribute", "disable") => {
                valued(&name.replace("disable", "enable"), "i1", (number == 0).into())
            }
            ("unroll" | "unrollAndJam", "disable") if number == 0 => {
                Some(format!("!{{!\"llvm.{}\"}}", name.replace("disable", "enable")))
            }
            ("licm", "disable") => flag("licm.disable"),
            ("licm", _) => flag("loop.licm_versioning.disable"),
            ("unroll" | "unrollAndJam", "disable" | "full") | ("unswitch", _) => flag(&name),
            (_, "count" | "width" | "initiationinterval") => valued(&name, "i32", number),
            _ => valued(&name, "i1", number),
        })
    }
}

fn text(string: Fields<'_>) -> Option<String> {
    Some(format!("!{}", string.string()?))
}

fn tuple(operands: Vec<String>) -> String {
    format!("!{{{}}}", operands.join(", "))
}

/// `runtimeDisable` as `runtime.disable`.
fn separated(name: &str, separator: char) -> String {
    let letters = name.chars().filter(char::is_ascii_alphanumeric);
    letters
        .flat_map(|letter| [letter.is_ascii_uppercase().then_some(separator), Some(letter.to_ascii_lowercase())])
        .flatten()
        .collect()
}

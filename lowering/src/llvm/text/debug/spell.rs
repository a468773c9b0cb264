//! The text of each metadata node.

use laneflow_ir::dialects::llvm::DebugNode;
use laneflow_ir::{AttrKind, Field};

use super::nodes::{expression, field_name, is_distinct, needed_fields};
use super::{Detail, Id, Metadata};
use crate::debug_info::EmissionKind;
use crate::llvm::text::spelling::{Quoted, list};

impl Metadata<'_> {
    pub(super) fn spell(&mut self, id: Id, node: &DebugNode) -> String {
        let cx = self.cx;
        let mnemonic = node.mnemonic();
        if mnemonic == "di_annotation" {
            let strings: Vec<_> = node.fields().map(|(key, value)| format!("!{}", self.value(key, value))).collect();
            return format!("!{{{}}}", list(&strings));
        }
        let is_written = |key: &str| match key {
            "id" | "recId" | "isRecSelf" => false,
            "retainedNodes" => self.detail == Detail::AsWritten,
            _ => true,
        };
        let given: Vec<_> = node.fields().filter(|field| is_written(field.0)).collect();
        let given = given.into_iter().map(|(key, value)| (field_name(mnemonic, key), self.value(key, value)));
        let mut fields: Vec<_> = given.collect();
        for &(key, absent) in needed_fields(mnemonic) {
            if fields.iter().all(|field| field.0 != key) {
                fields.push((key, absent.to_owned()));
            }
        }
        let globals = self.globals.get(&id).map(|ids| format!("!{{{}}}", list(ids.iter().map(|id| format!("!{id}")))));
        fields.extend(globals.map(|globals| ("globals", globals)));
        // `di_lexical_block` is `DILexicalBlock`.
        let name: String = mnemonic.split('_').skip(1).map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        let distinct = if is_distinct(cx, node) { "distinct " } else { "" };
        format!("{distinct}!DI{name}({})", list(fields.iter().map(|(key, value)| format!("{key}: {value}"))))
    }

    fn value(&mut self, key: &str, value: Field) -> String {
        let cx = self.cx;
        let flags = |prefix: &str, words: &str| {
            let each = words.split('|').map(|flag| match flag {
                "Bit0" => "DIFlagPrivate".to_owned(),
                "Bit1" => "DIFlagProtected".to_owned(),
                _ => format!("{prefix}{flag}"),
            });
            each.collect::<Vec<_>>().join(" | ")
        };
        match value {
            Field::Int(number) => (number as u64).to_string(),
            Field::Word(word) => match (key, &cx[word]) {
                ("flags", words) => flags("DIFlag", words),
                ("subprogramFlags", words) => flags("DISPFlag", words),
                ("emissionKind", _) if self.detail == Detail::Lines => EmissionKind::DebugDirectivesOnly.name().into(),
                ("emissionKind", "None") => "NoDebug".into(),
                ("emissionKind", "Full") => "FullDebug".into(),
                (_, word) => word.into(),
            },
            Field::Attr(attr) => match (&cx[attr], cx.attr_as::<DebugNode>(attr)) {
                (AttrKind::Str(text), _) => Quoted(cx[*text].as_bytes()).to_string(),
                (AttrKind::Bytes(bytes), _) => Quoted(bytes).to_string(),
                (AttrKind::Int(number, _), _) => number.to_string(),
                (AttrKind::Array(items), _) => {
                    let items: Vec<_> = items.iter().map(|&item| self.value(key, Field::Attr(item))).collect();
                    format!("!{{{}}}", list(&items))
                }
                (_, Some(node)) if node.mnemonic() == "di_null_type" => "null".into(),
                (_, Some(node)) if node.mnemonic() == "di_expression" => expression(cx, Some(node)),
                _ => format!("!{}", self.number(attr)),
            },
        }
    }
}

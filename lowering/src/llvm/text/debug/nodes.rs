//! How LLVM spells each of MLIR's debug attributes.

use laneflow_ir::dialects::llvm::DebugNode;
use laneflow_ir::{AttrKind, Context, Field};

use super::{Detail, Id, Metadata};
use crate::debug_info::EmissionKind;
use crate::llvm::text::spelling::{Quoted, list};

impl Metadata<'_> {
    pub(super) fn spell(&mut self, id: Id, node: &DebugNode) -> String {
        let (cx, mnemonic) = (self.cx, node.mnemonic());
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

pub(super) fn expression(cx: &Context, node: Option<&DebugNode>) -> String {
    let operations = node.and_then(|node| node.text(cx, "operations")).unwrap_or_default();
    format!("!DIExpression({})", list(operations.split(['(', ')', ',', ' ']).filter(|word| !word.is_empty())))
}

/// Whether LLVM must keep a node apart from others with the same fields.
pub(super) fn is_distinct(cx: &Context, node: &DebugNode) -> bool {
    match node.mnemonic() {
        "di_compile_unit" | "di_lexical_block" | "di_lexical_block_file" | "di_global_variable" => true,
        "di_subprogram" => node.text(cx, "subprogramFlags").is_some_and(|flags| flags.contains("Definition")),
        "di_composite_type" => matches!(
            node.text(cx, "tag"),
            Some("DW_TAG_class_type" | "DW_TAG_enumeration_type" | "DW_TAG_structure_type" | "DW_TAG_union_type")
        ),
        _ => false,
    }
}

/// LLVM's name for a field.
fn field_name(mnemonic: &str, key: &'static str) -> &'static str {
    match key {
        "name" if mnemonic == "di_file" => "filename",
        "alignInBits" => "align",
        "callingConvention" => "cc",
        "compileUnit" => "unit",
        "decl" => "declaration",
        "isDefined" => "isDefinition",
        "isLocalToUnit" => "isLocal",
        "offsetInBits" => "offset",
        "sizeInBits" => "size",
        "sourceLanguage" => "language",
        "stringLengthExp" => "stringLengthExpression",
        "stringLocationExp" => "stringLocationExpression",
        "subprogramFlags" => "spFlags",
        _ => key,
    }
}

/// The fields that MLIR may leave out, but that LLVM needs or has another default for.
fn needed_fields(mnemonic: &str) -> &'static [(&'static str, &'static str)] {
    match mnemonic {
        "di_subprogram" => &[("spFlags", "0")],
        "di_subroutine_type" => &[("types", "!{}")],
        "di_derived_type" => &[("baseType", "null")],
        "di_global_variable" => &[("isDefinition", "false")],
        "di_global_variable_expression" => &[("expr", "!DIExpression()")],
        "di_label" => &[("name", "\"\""), ("file", "null"), ("line", "0")],
        "di_module" => &[("scope", "null"), ("name", "\"\"")],
        "di_namespace" => &[("scope", "null")],
        _ => &[],
    }
}

//! Where LLVM's debug nodes differ from MLIR's attributes.

use laneflow_ir::Context;
use laneflow_ir::dialects::llvm::DebugNode;

use crate::llvm::text::spelling::list;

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
pub(super) fn field_name(mnemonic: &str, key: &'static str) -> &'static str {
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
pub(super) fn needed_fields(mnemonic: &str) -> &'static [(&'static str, &'static str)] {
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

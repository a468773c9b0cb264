//! The attributes of a function that steer a CPU's code generator.

use std::fmt::Write;

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Attr, OpRef};

use super::attributes;
use super::fields::Fields;
use super::spelling::Quoted;

/// LLVM names each with dashes.
const SETTINGS: [&str; 12] = [
    "target_cpu",
    "tune_cpu",
    "reciprocal_estimates",
    "prefer_vector_width",
    "no_infs_fp_math",
    "no_nans_fp_math",
    "no_signed_zeros_fp_math",
    "denormal_fp_math",
    "denormal_fp_math_f32",
    "fp_contract",
    "instrument_function_entry",
    "instrument_function_exit",
];

const ARM_MODES: &[(&str, &str)] = &[
    ("arm_streaming", r#""aarch64_pstate_sm_enabled""#),
    ("arm_locally_streaming", r#""aarch64_pstate_sm_body""#),
    ("arm_streaming_compatible", r#""aarch64_pstate_sm_compatible""#),
    ("arm_new_za", r#""aarch64_new_za""#),
    ("arm_in_za", r#""aarch64_in_za""#),
    ("arm_out_za", r#""aarch64_out_za""#),
    ("arm_inout_za", r#""aarch64_inout_za""#),
    ("arm_preserves_za", r#""aarch64_preserves_za""#),
];

fn fields<'a>(op: OpRef<'a>, name: &str) -> Option<Fields<'a>> {
    op.attr(name).map(|attr| Fields(op.cx.attr_text(attr)))
}

/// Writes the last attributes of a function, and the clauses that follow them.
pub(super) fn write(out: &mut String, op: OpRef<'_>) {
    let mut setting =
        |name: &str, value: &str| _ = write!(out, " \"{}\"={}", name.replace('_', "-"), Quoted(value.as_bytes()));
    for (name, value) in SETTINGS.into_iter().filter_map(|name| Some((name, op.attr(name)?))) {
        setting(name, op.cx.as_str(value).unwrap_or(if value == Attr::FALSE { "false" } else { "true" }));
    }
    let only_item = |name| fields(op, name)?.items().next();
    only_item("frame_pointer").inspect(|kind| setting("frame_pointer", kind.0.trim_matches('"')));
    if let Some(features) = only_item("target_features") {
        setting("target_features", &features.items().map(|one| one.0.trim_matches('"')).collect::<Vec<_>>().join(","));
    }
    out.extend(ARM_MODES.iter().filter(|(name, _)| op.attr(name).is_some()).flat_map(|(_, mode)| [" ", mode]));
    if let Some(Fields(kind @ ("sync" | "async"))) = only_item("uwtable_kind") {
        _ = write!(out, " uwtable({kind})");
    }
    if let [Some(least), Some(most)] =
        ["minRange", "maxRange"].map(|key| fields(op, "vscale_range")?.get(key)?.number())
    {
        _ = write!(out, " vscale_range({least}, {most})");
    }
    attributes::placement(out, op, "");
    op.text(llvm::GARBAGE_COLLECTOR).inspect(|name| _ = write!(out, " gc {}", Quoted(name.as_bytes())));
    op.text(llvm::PERSONALITY).inspect(|name| _ = write!(out, " personality ptr {}", super::spelling::Symbol(name)));
}

/// Writes the metadata of a function that has a body.
pub(super) fn write_metadata(out: &mut String, op: OpRef<'_>) {
    op.get(llvm::ENTRY_COUNT).inspect(|count| _ = write!(out, " !prof !{{!\"function_entry_count\", i64 {count}}}"));
    let Some(hint) = fields(op, "vec_type_hint") else { return };
    let ty = hint.get("hint").unwrap_or_default();
    let is_signed = hint.get("is_signed").and_then(Fields::number);
    let ty = match ty.items().next().and_then(|shape| shape.0.split_once('x')) {
        Some((length, element)) => format!("<{length} x {}>", super::spelling::scalar_named(element)),
        None => super::spelling::scalar_named(ty.0).to_owned(),
    };
    _ = write!(out, " !vec_type_hint !{{{ty} undef, i32 {}}}", is_signed.unwrap_or(0));
}

//! Bulk (TMA) copies of a box of a tensor, which a tensor map describes.

use laneflow_ir::row::Prop;
use laneflow_ir::{OpDef, OpRef, Result, Type};

use super::bulk::{bulk, hint, mask_and_hint, to_own_block};
use super::common::switch;
use crate::assembly::Assembly;
use crate::attrs::*;
use crate::query::{CLUSTER, GENERIC, Query, SHARED, part};
use crate::{Instruction, Needs};

const LOAD_MODE: Prop = Prop::case("mode", &TMA_LOAD_MODE).or("#nvvm.tma_load_mode<tile>");
const STORE_MODE: Prop = Prop::case("mode", &TMA_STORE_MODE).or("#nvvm.tma_store_mode<tile>");

instructions! {
    /// Starts a copy of a box into shared memory. An mbarrier counts its bytes.
    TENSOR_LOAD = "nvvm.cp.async.bulk.tensor.shared.cluster.global" OpDef::new(
            "dstMem: !llvm.ptr, tmaDescriptor: !llvm.ptr, coordinates: i32*, mbar: !llvm.ptr<3>, im2colOffsets: i16*, \
             multicastMask: i16?, l2CacheHint: i64?, predicate: i1? ->",
            "$dstMem `,` $tmaDescriptor `,` $mbar `,` `box` `[` $coordinates `]` (`im2col` `[` $im2colOffsets^ `]`)? \
             (`multicast_mask` `=` $multicastMask^)? (`l2_cache_hint` `=` $l2CacheHint^)? (`predicate` `=` $predicate^)? \
             attr-dict `:` type($dstMem) `,` type($tmaDescriptor)",
        )
        .props(&[LOAD_MODE, switch("isCTAOnly"), Prop::case("group", &CTA_GROUP).optional()]) => load;
    /// Starts a copy of a box from shared memory, as part of a bulk group.
    TENSOR_STORE = "nvvm.cp.async.bulk.tensor.global.shared.cta" OpDef::new(
            "tmaDescriptor: !llvm.ptr, srcMem: !llvm.ptr<3>, coordinates: i32*, l2CacheHint: i64?, predicate: i1? ->",
            "$tmaDescriptor `,` $srcMem `,` `box` `[` $coordinates `]` (`l2_cache_hint` `=` $l2CacheHint^)? \
             (`,` `predicate` `=` $predicate^)? attr-dict `:` type($tmaDescriptor) `,` type($srcMem)",
        )
        .props(&[STORE_MODE]) => store;
    /// A [`TENSOR_STORE`] that combines with what is there.
    TENSOR_REDUCE = "nvvm.cp.async.bulk.tensor.reduce" OpDef::new(
            "tmaDescriptor: !llvm.ptr, srcMem: !llvm.ptr<3>, coordinates: i32*, l2CacheHint: i64? ->",
            "$tmaDescriptor `,` $srcMem `,` `box` `[` $coordinates `]` (`l2_cache_hint` `=` $l2CacheHint^)? \
             attr-dict `:` type($tmaDescriptor) `,` type($srcMem)",
        )
        .props(&[Prop::case("redKind", &TMA_REDUCTION), STORE_MODE]) => reduce;
    /// Brings a box into the L2 cache.
    TENSOR_PREFETCH = "nvvm.cp.async.bulk.tensor.prefetch" OpDef::new(
            "tmaDescriptor: !llvm.ptr, coordinates: i32*, im2colOffsets: i16*, l2CacheHint: i64? ->",
            "$tmaDescriptor `,` `box` `[` $coordinates `]` (`im2col` `[` $im2colOffsets^ `]`)? \
             (`l2_cache_hint` `=` $l2CacheHint^)? attr-dict `:` type($tmaDescriptor)",
        )
        .props(&[LOAD_MODE]) => |op| Ok(tensor(op, "prefetch", &[], Needs::TCGEN05)?.with(hint(op)));
}

/// The call on the groups `first`, the map and the box. The modes beyond `tile` and `im2col` need `newer`.
fn tensor(op: OpRef<'_>, action: &str, first: &[&str], newer: Needs) -> Result<Instruction> {
    op.space("tmaDescriptor", &[GENERIC])?;
    let mode = op.word("mode");
    let coordinates = op.group("coordinates").len();
    let (least, rank, offsets) = match mode {
        "tile" => (1, coordinates, 0),
        "im2col" => (3, coordinates, coordinates.saturating_sub(2)),
        "im2col_w" | "im2col_w_128" => (3, coordinates, 2),
        // A column and four rows.
        _ => (5, 2, 0),
    };
    let counts = if least == 5 { "5".into() } else { format!("{least} to 5") };
    op.ensure((least..=5).contains(&coordinates), format_args!("needs {counts} coordinates in the mode `{mode}`"))?;
    let fits = op.group("im2colOffsets").len() == offsets || first.contains(&"srcMem");
    op.ensure(fits, format_args!("needs {offsets} im2col offsets for {coordinates} coordinates in the mode `{mode}`"))?;
    let name = format!("tensor.{action}.{}.{rank}d", mode.replace('_', "."));
    let groups = [first, &["tmaDescriptor", "coordinates", "im2colOffsets"]].concat();
    Ok(bulk(op, &name, &groups).needing_if(mode.contains('_'), newer))
}

fn load(op: OpRef<'_>) -> Result<Instruction> {
    let first = &["dstMem", "mbar"];
    let group = op.enum_value("group").map(|index| index as i64 + 1);
    if op.is_on("isCTAOnly") {
        op.space("dstMem", &[SHARED])?;
        op.ensure(group.is_none() && !op.has("predicate"), "takes no `group` and no predicate with `isCTAOnly`")?;
        let newer = if op.word("mode") == "im2col_w_128" { Needs::TCGEN05 } else { Needs::since(100, 86) };
        return to_own_block(op, tensor(op, "g2s.cta", first, newer)?);
    }
    let call = tensor(op, "g2s", first, Needs::TCGEN05)?.needing_if(group.is_some(), Needs::TCGEN05);
    if op.has("predicate") {
        return Ok(load_if(op, group)?.needing(call.needs));
    }
    op.space("dstMem", &[CLUSTER])
        .map_err(|error| error.help("a copy to shared::cta memory has `isCTAOnly = true`"))?;
    Ok(call.with(mask_and_hint(op)).int(group.unwrap_or(0), Type::I32))
}

fn load_if(op: OpRef<'_>, group: Option<i64>) -> Result<Instruction> {
    op.space("dstMem", &[SHARED, CLUSTER])?;
    op.ensure(!op.word("mode").contains('_'), "takes a predicate only in the modes `tile` and `im2col`")?;
    let mut assembly = Assembly::new(op);
    let mut read = |group| assembly.read(op.group(group));
    let to = read("dstMem")?;
    let map = read("tmaDescriptor")?;
    let corner = read("coordinates")?;
    let barrier = read("mbar")?;
    let mut operands = format!("[{to}], [{map}, {{{corner}}}], [{barrier}]");
    if op.has("im2colOffsets") {
        operands += &format!(", {{{}}}", read("im2colOffsets")?);
    }
    for optional in ["multicastMask", "l2CacheHint"].into_iter().filter(|group| op.has(group)) {
        operands += &format!(", {}", read(optional)?);
    }
    assembly.finish(&format!(
        "cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes{}{}{}{} {operands};",
        op.group("coordinates").len(),
        part(op.has("im2colOffsets"), ".im2col"),
        part(op.has("multicastMask"), ".multicast::cluster"),
        group.map(|blocks| format!(".cta_group::{blocks}")).unwrap_or_default(),
        part(op.has("l2CacheHint"), ".L2::cache_hint"),
    ))
}

fn store(op: OpRef<'_>) -> Result<Instruction> {
    let call = tensor(op, "s2g", &["srcMem"], Needs::TCGEN05)?;
    if !op.has("predicate") {
        return Ok(call.with(hint(op)));
    }
    let is_plain = op.word("mode") == "tile" && !op.has("l2CacheHint");
    op.ensure(is_plain, "takes a predicate only in the mode `tile`, with no cache hint")?;
    let mut assembly = Assembly::new(op);
    let mut read = |group| assembly.read(op.group(group));
    let map = read("tmaDescriptor")?;
    let from = read("srcMem")?;
    let corner = read("coordinates")?;
    let rank = op.group("coordinates").len();
    let text = format!("cp.async.bulk.tensor.{rank}d.global.shared::cta.bulk_group [{map}, {{{corner}}}], [{from}];");
    Ok(assembly.finish(&text)?.needing(call.needs))
}

fn reduce(op: OpRef<'_>) -> Result<Instruction> {
    op.ensure(op.word("mode") != "tile_scatter4", "takes only the modes `tile` and `im2col`")?;
    Ok(tensor(op, &format!("reduce.{}", op.word("redKind")), &["srcMem"], Needs::NOTHING)?.with(hint(op)))
}

//! The attributes with which a kernel bounds its launch. LLVM drops, without a word, those that it cannot use.

use laneflow_ir::dialects::gpu;
use laneflow_ir::row::{Key, Prop};
use laneflow_ir::{Attr, Body, Context, Diagnostic, ErrorKind, OpRef, Result, Shape, Type};
use laneflow_nvvm::Needs;

use crate::chips::{LANES, MOST_THREADS};

const fn sizes(name: &'static str) -> Key<Shape> {
    Key::attribute(Prop::ints(name, Type::I32).optional())
}

const fn count(name: &'static str) -> Key<i64> {
    Key::attribute(Prop::int(name, Type::I32).optional())
}

const BLOCK: Key<Shape> = sizes("nvvm.reqntid");
const LARGEST_BLOCK: Key<Shape> = sizes("nvvm.maxntid");
const CLUSTER: Key<Shape> = sizes("nvvm.cluster_dim");
const LEAST_BLOCKS: Key<i64> = count("nvvm.minctasm");
const REGISTERS: Key<i64> = count("nvvm.maxnreg");
const LARGEST_CLUSTER: Key<i64> = count("nvvm.cluster_max_blocks");
const BLOCKS_ARE_CLUSTERS: Key<()> = Key::attribute(Prop::unit("nvvm.blocksareclusters"));
/// What the `gpu` dialect calls [`CLUSTER`]: on any function, and as a property of a `gpu.func`.
const KNOWN_CLUSTER: [Key<Shape>; 2] = [sizes("gpu.known_cluster_size"), sizes(gpu::Func::known_cluster_size.name())];

const CLUSTERS: Needs = Needs::since(90, 78);
/// Each of NVIDIA's own attributes, and what it needs.
const NEEDS: [(&str, Needs); 7] = [
    (BLOCK.name(), Needs::NOTHING),
    (LARGEST_BLOCK.name(), Needs::NOTHING),
    (CLUSTER.name(), CLUSTERS),
    (LEAST_BLOCKS.name(), Needs::NOTHING),
    (REGISTERS.name(), Needs::NOTHING),
    (LARGEST_CLUSTER.name(), CLUSTERS),
    (BLOCKS_ARE_CLUSTERS.name(), Needs::since(90, 90)),
];

/// The most blocks of a cluster. More than half as many must be allowed before the launch.
const MOST_CLUSTER_BLOCKS: u64 = 16;
const MOST_THREAD_REGISTERS: u64 = 255;
/// A thread gets its registers in sets of this many.
const REGISTER_SET: u64 = 8;
/// The warps of a block are dealt to the four quarters of a multiprocessor, each of which has its own registers.
const QUARTER_REGISTERS: u64 = 16 << 10;

/// Every launch attribute of a function, as it is written.
pub(super) fn stated(function: OpRef<'_>) -> impl Iterator<Item = (&'static str, Attr)> {
    let names = NEEDS.into_iter().map(|(name, _)| name).chain(KNOWN_CLUSTER.map(Key::name));
    names.filter_map(move |name| Some((name, function.attr(name)?)))
}

/// The spellings of the `gpu` dialect with which a function asks for clusters of several blocks, and their sizes.
fn known_clusters(function: OpRef<'_>) -> impl Iterator<Item = (&'static str, Shape)> {
    let stated = KNOWN_CLUSTER.into_iter().filter_map(move |key| Some((key.name(), function.get(key)?)));
    stated.filter(|(_, sizes)| sizes.iter().any(|&size| size != 1))
}

/// The launch attributes of a function, with what each needs. Fails if one is malformed.
pub(super) fn attributes(function: OpRef<'_>) -> Result<Vec<(&'static str, Needs)>> {
    check_forms(function).map_err(invalid)?;
    let own = NEEDS.into_iter().filter(|&(name, _)| function.attr(name).is_some());
    Ok(own.chain(known_clusters(function).map(|(name, _)| (name, CLUSTERS))).collect())
}

fn invalid(error: Diagnostic) -> Diagnostic {
    error.with_kind(ErrorKind::Invalid)
}

fn check_forms(function: OpRef<'_>) -> Result<()> {
    for key in [BLOCK, LARGEST_BLOCK, CLUSTER].into_iter().filter(|&key| function.is_set(key)) {
        let fits = |sizes: Shape| (1..=3).contains(&sizes.len()) && sizes.iter().all(|&size| size >= 0);
        function.ensure(
            function.get(key).is_some_and(fits),
            format_args!("needs `{}` to be an `array<i32: ...>` of one to three sizes", key.name()),
        )?;
    }
    for key in [LEAST_BLOCKS, REGISTERS, LARGEST_CLUSTER].into_iter().filter(|&key| function.is_set(key)) {
        let fits = function.get(key).is_some_and(|count| count >= 0);
        function.ensure(fits, format_args!("needs `{}` to be an integer that is not negative", key.name()))?;
    }
    function.ensure(
        !function.is_set(BLOCKS_ARE_CLUSTERS) || gpu::block_size(function)?.is_some() && function.is_set(CLUSTER),
        "needs `nvvm.reqntid` and `nvvm.cluster_dim` with `nvvm.blocksareclusters`",
    )
}

/// Gives a kernel its cluster's size as `nvvm.cluster_dim`. Fails if two spellings disagree.
fn settle_cluster(cx: &Context, body: &mut Body) -> Result<()> {
    let root = body.root();
    let padded = |sizes: &[i64]| [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1));
    for (name, sizes) in known_clusters(body.op(cx, root)).collect::<Vec<_>>() {
        let kernel = body.op(cx, root);
        let size = padded(&sizes);
        kernel.ensure(size.iter().all(|&blocks| blocks > 0), format_args!("needs `{name}` to be positive sizes"))?;
        let agrees = kernel.get(CLUSTER).is_none_or(|other| padded(&other) == size);
        kernel.ensure(agrees, format_args!("has two cluster sizes, of which `{name}` is {size:?}"))?;
        body.set(cx, root, CLUSTER, Shape::from_slice(&size));
    }
    let kernel = body.op(cx, root);
    kernel.ensure(
        product(kernel, CLUSTER).is_none_or(|blocks| blocks == 0) || !kernel.is_set(LARGEST_CLUSTER),
        "has both `nvvm.cluster_dim` and `nvvm.cluster_max_blocks`, and PTX allows only one",
    )
}

/// Gives a kernel its block size as `nvvm.reqntid`. Fails if no launch can meet its other attributes.
pub(super) fn settle(cx: &Context, body: &mut Body, block_size: Option<[u32; 3]>) -> Result<()> {
    let root = body.root();
    settle_cluster(cx, body).map_err(invalid)?;
    let threads = block_size.map(gpu::block_threads);
    check_limits(body.op(cx, root), threads).map_err(|error| error.with_kind(ErrorKind::Capacity))?;
    if let Some(size) = block_size {
        // PTX allows only one of the two, and the size says more than the bound.
        body.set(cx, root, LARGEST_BLOCK, None);
        body.set(cx, root, BLOCK, Shape::from_slice(&size.map(i64::from)));
    }
    Ok(())
}

fn product(kernel: OpRef<'_>, key: Key<Shape>) -> Option<u64> {
    Some(kernel.get(key)?.iter().fold(1, |all, size| size.unsigned_abs().saturating_mul(all)))
}

fn check_limits(kernel: OpRef<'_>, threads: Option<u64>) -> Result<()> {
    let count = |key| kernel.get(key).map(i64::unsigned_abs);
    let within = |name: &str, found: Option<u64>, least: u64, most: u64| match found {
        Some(found) if found < least || found > most => {
            Err(kernel.error(format_args!("has an `{name}` of {found}, but a launch needs it to be {least} to {most}")))
        }
        _ => Ok(()),
    };
    // A block that is itself too large gets an error of its own.
    let threads = threads.filter(|&threads| threads <= MOST_THREADS.into());
    within(LARGEST_BLOCK.name(), product(kernel, LARGEST_BLOCK), threads.unwrap_or(1), MOST_THREADS.into())?;
    within(LEAST_BLOCKS.name(), count(LEAST_BLOCKS), 1, u32::MAX.into())?;
    within(REGISTERS.name(), count(REGISTERS), 1, MOST_THREAD_REGISTERS)?;
    // Zeros leave the cluster's size to the launch.
    within(CLUSTER.name(), product(kernel, CLUSTER), 0, MOST_CLUSTER_BLOCKS)?;

    let Some((registers, threads)) = count(REGISTERS).zip(threads) else { return Ok(()) };
    let threads_of_quarter = threads.div_ceil(4 * u64::from(LANES)) * u64::from(LANES);
    let most = QUARTER_REGISTERS / threads_of_quarter / REGISTER_SET * REGISTER_SET;
    kernel.ensure(
        registers <= most,
        format_args!("has an `nvvm.maxnreg` of {registers}, but {threads} threads can have only {most} registers each"),
    )
}

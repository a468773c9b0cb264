//! The attributes with which a kernel bounds its launch. LLVM drops, without a word, those that it cannot use.

use laneflow_ir::dialects::gpu;
use laneflow_ir::{Body, Context, ErrorKind, OpRef, Result};
use laneflow_nvvm::Needs;

use crate::chips::{LANES, MOST_THREADS};

const CLUSTERS: Needs = Needs::since(90, 78);
const SIZES: [(&str, Needs); 3] =
    [("nvvm.reqntid", Needs::NOTHING), ("nvvm.maxntid", Needs::NOTHING), ("nvvm.cluster_dim", CLUSTERS)];
const COUNTS: [(&str, Needs); 3] =
    [("nvvm.minctasm", Needs::NOTHING), ("nvvm.maxnreg", Needs::NOTHING), ("nvvm.cluster_max_blocks", CLUSTERS)];
const BLOCKS_ARE_CLUSTERS: (&str, Needs) = ("nvvm.blocksareclusters", Needs::since(90, 90));

/// What the `gpu` dialect calls `nvvm.cluster_dim`: on any function, and as a property of a `gpu.func`.
const KNOWN_CLUSTER: [&str; 2] = ["gpu.known_cluster_size", "known_cluster_size"];

/// The most blocks of a cluster. More than half as many must be allowed before the launch.
const MOST_CLUSTER_BLOCKS: u64 = 16;
const MOST_THREAD_REGISTERS: u64 = 255;
/// A thread gets its registers in sets of this many.
const REGISTER_SET: u64 = 8;
/// The warps of a block are dealt to the four quarters of a multiprocessor, each of which has its own registers.
const QUARTER_REGISTERS: u64 = 16 << 10;

/// The name of every launch attribute.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    SIZES.into_iter().chain(COUNTS).chain([BLOCKS_ARE_CLUSTERS]).map(|(name, _)| name).chain(KNOWN_CLUSTER)
}

/// The spellings of the `gpu` dialect with which a function asks for clusters of several blocks.
fn known_clusters(function: OpRef<'_>) -> impl Iterator<Item = &'static str> {
    let asks = move |name: &&str| function.ints(name).is_some_and(|sizes| sizes.iter().any(|&size| size != 1));
    KNOWN_CLUSTER.into_iter().filter(asks)
}

/// The launch attributes of a function, with what each needs. Fails if one is malformed.
pub(super) fn attributes(function: OpRef<'_>) -> Result<Vec<(&'static str, Needs)>> {
    check_forms(function).map_err(|error| error.with_kind(ErrorKind::Invalid))?;
    let all = SIZES.into_iter().chain(COUNTS).chain([BLOCKS_ARE_CLUSTERS]);
    let stated = all.filter(|&(name, _)| function.attr(name).is_some());
    Ok(stated.chain(known_clusters(function).map(|name| (name, CLUSTERS))).collect())
}

fn check_forms(function: OpRef<'_>) -> Result<()> {
    let has = |name| function.attr(name).is_some();
    for (name, _) in SIZES.into_iter().filter(|&(name, _)| has(name)) {
        let sizes = function.ints(name).unwrap_or_default();
        let fits = (1..=3).contains(&sizes.len()) && sizes.iter().all(|&size| size >= 0);
        function.ensure(fits, format_args!("needs `{name}` to be an `array<i32: ...>` of one to three sizes"))?;
    }
    for (name, _) in COUNTS.into_iter().filter(|&(name, _)| has(name)) {
        let fits = function.int(name).is_some_and(|count| count >= 0);
        function.ensure(fits, format_args!("needs `{name}` to be an integer that is not negative"))?;
    }
    function.ensure(
        !has(BLOCKS_ARE_CLUSTERS.0) || gpu::block_size(function)?.is_some() && has("nvvm.cluster_dim"),
        "needs `nvvm.reqntid` and `nvvm.cluster_dim` with `nvvm.blocksareclusters`",
    )
}

/// Gives a kernel its cluster's size as `nvvm.cluster_dim`. Fails if two spellings disagree.
fn settle_cluster(cx: &Context, body: &mut Body) -> Result<()> {
    let root = body.root();
    let padded = |sizes: &[i64]| [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1));
    for name in known_clusters(body.op(cx, root)).collect::<Vec<_>>() {
        let kernel = body.op(cx, root);
        let size = padded(&kernel.ints(name).unwrap_or_default());
        kernel.ensure(size.iter().all(|&blocks| blocks > 0), format_args!("needs `{name}` to be positive sizes"))?;
        let agrees = kernel.ints("nvvm.cluster_dim").is_none_or(|other| padded(&other) == size);
        kernel.ensure(agrees, format_args!("has two cluster sizes, of which `{name}` is {size:?}"))?;
        body.set_attrs(root, cx.with_entry(body.attrs(root), "nvvm.cluster_dim", Some(cx.i32s_attr(&size))));
    }
    Ok(())
}

/// Gives a kernel its block size as `nvvm.reqntid`. Fails if no launch can meet its other attributes.
pub(super) fn settle(cx: &Context, body: &mut Body, block_size: Option<[u32; 3]>) -> Result<()> {
    let root = body.root();
    settle_cluster(cx, body).map_err(|error| error.with_kind(ErrorKind::Invalid))?;
    check_limits(body.op(cx, root), block_size.map(gpu::block_threads))?;
    if let Some(size) = block_size {
        // PTX allows only one of the two, and the size says more than the bound.
        let others = cx.with_entry(body.attrs(root), "nvvm.maxntid", None);
        body.set_attrs(root, cx.with_entry(others, "nvvm.reqntid", Some(cx.i32s_attr(&size.map(i64::from)))));
    }
    Ok(())
}

fn check_limits(kernel: OpRef<'_>, threads: Option<u64>) -> Result<()> {
    let product =
        |name| kernel.ints(name).map(|sizes| sizes.iter().fold(1, |all, size| size.unsigned_abs().saturating_mul(all)));
    let count = |name| kernel.int(name).map(i64::unsigned_abs);
    let within = |name: &str, found: Option<u64>, least: u64, most: u64| match found {
        Some(found) if found < least || found > most => Err(kernel
            .error(format_args!("has an `{name}` of {found}, but a launch needs it to be {least} to {most}"))
            .with_kind(ErrorKind::Capacity)),
        _ => Ok(()),
    };
    // A block that is itself too large gets an error of its own.
    let threads = threads.filter(|&threads| threads <= MOST_THREADS.into());
    within("nvvm.maxntid", product("nvvm.maxntid"), threads.unwrap_or(1), MOST_THREADS.into())?;
    within("nvvm.minctasm", count("nvvm.minctasm"), 1, u32::MAX.into())?;
    within("nvvm.maxnreg", count("nvvm.maxnreg"), 1, MOST_THREAD_REGISTERS)?;
    // Zeros leave the cluster's size to the launch.
    within("nvvm.cluster_dim", product("nvvm.cluster_dim"), 0, MOST_CLUSTER_BLOCKS)?;
    kernel
        .ensure(
            product("nvvm.cluster_dim").is_none_or(|blocks| blocks == 0) || count("nvvm.cluster_max_blocks").is_none(),
            "has both `nvvm.cluster_dim` and `nvvm.cluster_max_blocks`, and PTX allows only one",
        )
        .map_err(|error| error.with_kind(ErrorKind::Invalid))?;

    let (Some(registers), Some(threads)) = (count("nvvm.maxnreg"), threads) else { return Ok(()) };
    let threads_of_quarter = threads.div_ceil(4 * u64::from(LANES)) * u64::from(LANES);
    let most = QUARTER_REGISTERS / threads_of_quarter / REGISTER_SET * REGISTER_SET;
    kernel
        .ensure(
            registers <= most,
            format_args!(
                "has an `nvvm.maxnreg` of {registers}, but {threads} threads can have only {most} registers each"
            ),
        )
        .map_err(|error| error.with_kind(ErrorKind::Capacity))
}

//! Goes through the variants of every `nvvm` op, which the files in `variants` list.
//!
//! Of those that the verifier refuses, MLIR must refuse each too. Those that it accepts must read and print as MLIR
//! has them, give the PTX that MLIR and LLVM give, and pass `ptxas` at the version that the op states.

mod template;
mod tools;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use laneflow::ir::{self, Context, Module, text};
use laneflow::lowering::intrinsics::Registry;
use laneflow::nvvm::{Form, Instruction, Needs, Sm};
use laneflow::{Chip, Options, PtxVersion};
use libtest_mimic::{Arguments, Failed, Trial};

use template::{Variant, kernel};
use tools::{llvm, run};

/// LLVM and `ptxas` take long over each kernel, and over a long one.
const OPS_PER_KERNEL: usize = 24;

/// A variant that the verifier accepts.
struct Accepted<'a> {
    variant: &'a Variant,
    name: &'static str,
    result: Option<String>,
    needs: Needs,
    /// Whether Laneflow or MLIR writes it as inline PTX.
    is_assembly: bool,
}

fn main() -> ExitCode {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/nvvm/variants");
    let files: BTreeMap<_, _> = (fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()))
        .map(|path| (path.file_stem().unwrap().display().to_string(), fs::read_to_string(path).unwrap()))
        .collect();
    let joined: String = files.values().map(String::as_str).collect();
    if let Some(path) = std::env::var_os("SAVE_VARIANTS") {
        save(&joined, Path::new(&path)).unwrap();
        return ExitCode::SUCCESS;
    }
    let mut trials = vec![Trial::test("every_op_on_every_chip", move || every_op_on_every_chip(&joined))];
    trials.extend(files.into_iter().map(|(name, file)| Trial::test(name, move || check_family(&file))));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Writes the variants that both verifiers accept, as seeds for `scripts/compare-verifiers`.
fn save(file: &str, path: &Path) -> Result<(), Failed> {
    let variants = template::expand(file);
    let (accepted, _) = sort(&variants)?;
    Ok(fs::write(path, module(accepted.iter().filter(|op| !op.variant.is_beyond)))?)
}

fn check_family(file: &str) -> Result<(), Failed> {
    let variants = template::expand(file);
    let (accepted, refused) = sort(&variants)?;
    let readable = module(accepted.iter().filter(|op| !op.variant.is_beyond));
    let mut outcomes = vec![mlir_refuses(&refused), round_trips(&readable)];
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for op in &accepted {
        // LLVM has no prefetch on earlier chips to compare with.
        let is_known = |chip: &Sm| op.name != "nvvm.prefetch" || chip.name() == "sm_90a";
        let chip =
            op.needs.chips().filter(is_known).min_by_key(|&chip| version(op, chip)).ok_or("no chip has an op")?;
        let key = (chip.name(), version(op, chip), op.variant.is_unlike, op.is_assembly);
        batches.entry(key).or_default().push(op);
    }
    outcomes.extend(batches.into_iter().map(|((chip, version, is_unlike, is_assembly), ops)| {
        let source = module(ops);
        let ptx = compile(&source, chip, version)?;
        if is_unlike {
            return Ok(());
        }
        let upstream = tools::upstream_ptx(&source, chip, &version.to_string())?;
        same_lines(&instructions(&ptx, is_assembly), &instructions(&upstream, is_assembly))
    }));
    all(outcomes)
}

/// Fails with every failure.
fn all(outcomes: Vec<Result<(), Failed>>) -> Result<(), Failed> {
    let failures: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    let messages: Vec<_> = failures.iter().map(|failure| failure.message().unwrap_or_default()).collect();
    if messages.is_empty() { Ok(()) } else { Err(messages.join("\n\n").into()) }
}

/// One variant for each op and each set of needs that it has, on each chip that it claims.
fn every_op_on_every_chip(file: &str) -> Result<(), Failed> {
    let variants = template::expand(file);
    let (mut accepted, _) = sort(&variants)?;
    let mut seen = BTreeSet::new();
    accepted.retain(|op| seen.insert((op.name, format!("{:?}", op.needs), op.is_assembly)));
    if let Some(row) = laneflow::nvvm::DIALECT.ops().find(|row| accepted.iter().all(|op| op.name != row.name)) {
        return Err(format!("`{}` has no variant", row.name).into());
    }
    let on = |&chip: &Sm| {
        let ops = || accepted.iter().filter(move |op| op.needs.admits(chip));
        let highest = ops().map(|op| version(op, chip)).max().ok_or("a chip has no op")?;
        compile(&module(ops()), chip.name(), highest).map(drop)
    };
    all(Sm::ALL.iter().map(on).collect())
}

fn version(op: &Accepted<'_>, chip: Sm) -> PtxVersion {
    op.needs.ptx().max(chip.least_ptx())
}

fn parse(cx: &Context, source: &str) -> Result<Module, Failed> {
    let module = cx.add_source("variant", source).and_then(|source| text::parse(cx, source));
    module.map_err(|error| error.render(cx).into())
}

/// The variants that the verifier accepts, and the others.
fn sort(variants: &[Variant]) -> Result<(Vec<Accepted<'_>>, Vec<&Variant>), Failed> {
    let cx = laneflow::context();
    let mut accepted = Vec::new();
    let mut refused = Vec::new();
    for variant in variants {
        let module = parse(&cx, &kernel(0, &variant.code(0, None)))?;
        if ir::verify(&cx, &module).is_err() {
            refused.push(variant);
            continue;
        }
        let body = &module[module.functions(module.top())[0]];
        let op = body.walk().map(|op| body.op(&cx, op)).find(|op| op.def().dialect() == "nvvm").ok_or("no op")?;
        let Instruction { needs, form, .. } = Instruction::of(op)?;
        let result = op.results().next().map(|result| cx.type_text(body.ty(result)).to_owned());
        if let Form::Intrinsic(name) = &form {
            Registry::of(&cx).find(name).ok_or_else(|| format!("the registry lacks `{name}`"))?;
        }
        let is_assembly = matches!(form, Form::Assembly { .. }) || op.is(&laneflow::nvvm::ops::BARRIER_ARRIVE);
        accepted.push(Accepted { variant, name: op.def().name, result, needs, is_assembly });
    }
    Ok((accepted, refused))
}

/// Kernels that hold the ops. PTX lets a kernel work for one size of group only.
fn module<'a>(ops: impl IntoIterator<Item = &'a Accepted<'a>>) -> String {
    let (pairs, others): (Vec<_>, Vec<_>) = ops.into_iter().partition(|op| op.variant.text.contains("cta_2"));
    let (last, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|op| op.name == "nvvm.exit");
    let kernels = pairs.chunks(OPS_PER_KERNEL).chain(others.chunks(OPS_PER_KERNEL)).chain(last.chunks(1));
    let code = |ops: &[&Accepted<'_>]| -> String {
        ops.iter().enumerate().map(|(id, op)| op.variant.code(id, op.result.as_deref()) + "\n").collect()
    };
    kernels.enumerate().map(|(id, ops)| kernel(id, &code(ops))).collect()
}

fn mlir_refuses(variants: &[&Variant]) -> Result<(), Failed> {
    let variants: Vec<_> = variants.iter().filter(|variant| !variant.is_stricter).collect();
    let line = |(id, variant): (_, &&&Variant)| kernel(id, &variant.code(0, None));
    let source: String = variants.iter().enumerate().map(line).collect();
    let said = String::from_utf8(tools::output(&mut llvm("mlir-opt", &[]), &source)?.stderr)?;
    let faulted: BTreeSet<usize> =
        said.lines().filter_map(|line| line.strip_prefix("<stdin>:")?.split_once(':')?.0.parse().ok()).collect();
    let passed = variants.iter().zip(1..).filter(|(_, line)| !faulted.contains(line));
    let passed: Vec<_> = passed.map(|(variant, _)| variant.text.as_str()).collect();
    if passed.is_empty() { Ok(()) } else { Err(format!("only MLIR accepts:\n{}", passed.join("\n")).into()) }
}

fn round_trips(source: &str) -> Result<(), Failed> {
    let generic = |text: &str| run(&mut llvm("mlir-opt", &["--mlir-print-op-generic"]), text);
    let reprint = |source: &str| -> Result<_, Failed> {
        let cx = laneflow::context();
        Ok(text::print(&cx, &parse(&cx, source)?, text::PrintOptions::default()))
    };
    let custom = run(&mut llvm("mlir-opt", &[]), source)?;
    let expected = generic(source)?;
    let ours = reprint(&custom)?;
    let lines = |text: &str| text.lines().map(str::to_owned).collect::<Vec<_>>();
    same_lines(&lines(&generic(&ours)?), &lines(&expected))?;
    same_lines(&lines(&generic(&reprint(&expected)?)?), &lines(&expected))
}

/// The PTX, once `ptxas` has assembled it.
fn compile(source: &str, chip: &str, version: PtxVersion) -> Result<String, Failed> {
    let compiled = laneflow::compile(source, &Options::new(chip.parse::<Chip>()?));
    let ptx = String::from_utf8(compiled.map_err(|error| format!("for {chip} and PTX {version}: {error}"))?.artifact)?;
    assert!(ptx.contains(&format!(".version {version}\n")), "{chip} should get PTX {version}");
    tools::assemble(&ptx, chip).map(|()| ptx)
}

/// The instructions in full. Inline PTX is worded in many ways, so there only its opcodes and numbers count.
fn instructions(ptx: &str, is_assembly: bool) -> Vec<String> {
    let lines = ptx.lines().map(str::trim).filter(|line| line.ends_with(';') && !line.starts_with(['.', '/']));
    if !is_assembly {
        return lines.map(str::to_owned).collect();
    }
    let essence = |line: &str| {
        let words = line.split([' ', '\t', ',', ';']);
        words.filter(|word| word.contains('.') || word.parse::<i64>().is_ok()).collect::<Vec<_>>().join(" ")
    };
    lines.filter(|line| !line.contains("bra")).map(essence).collect()
}

fn same_lines(ours: &[String], theirs: &[String]) -> Result<(), Failed> {
    match (0..ours.len().max(theirs.len())).find(|&line| ours.get(line) != theirs.get(line)) {
        Some(line) => Err(format!("Laneflow has {:?}\nwhere MLIR has {:?}", ours.get(line), theirs.get(line)).into()),
        None if ours.is_empty() => Err("there is nothing to compare".into()),
        None => Ok(()),
    }
}

//! From ops to instructions. Each file gives some ops their meaning: it reads an op once, and makes a closure that runs it.
//!
//! A value is consecutive registers: one for each element, or for each field of a descriptor. A value that is a run of
//! another's elements shares its registers. An op with no effect computes in all lanes, running or not, since a lane
//! that waits would compute the same again.

mod access;
mod blocks;
mod control;
mod elementwise;
mod foreign;
mod gpu;
mod intrinsics;
mod llvm;
mod memref;
mod nvvm;
mod opencl;
mod print;
mod product;
mod promises;
mod scalar;
mod vector;
mod workgroup;
mod xegpu;
mod xevm;

use laneflow_ir::row::Control;
use laneflow_ir::{BodyId, Context, Module, Op, OpRef, Symbol, Symbols, Type, TypeKind, Value};
use laneflow_xegpu::{CodeLevel, MemDesc, TensorDesc, code_levels, ops_of_each_subgroup, own_ops};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use memref::is_shared;

use crate::failure::Outcome;
use crate::machine::{Action, Instruction, MOST_LANES, Machine, Origin, Program, Runner, Slots};
use crate::memory::Spaces;
use crate::{Callees, Element, Failure, FailureKind, Semantics};

/// The most elements in one value.
const MOST_ELEMENTS: usize = 1 << 22;
/// The most words in the registers of one subgroup.
const MOST_WORDS: usize = 1 << 26;

const CALLEES_HELP: &str = "a program that embeds Laneflow can say what it does, in the simulator's `Callees`";

type Result<T = ()> = std::result::Result<T, Failure>;

/// A function, with the registers that a call fills and then reads.
#[derive(Clone)]
struct Callee {
    body: BodyId,
    parameters: Vec<Slots>,
    results: Option<Vec<Slots>>,
}

struct Decoder<'a> {
    cx: &'a Context,
    module: &'a Module,
    symbols: Symbols,
    program: Program,
    /// The lanes of a subgroup, also where tile code needs just one word in a register.
    lanes: usize,
    functions: Vec<Callee>,
    function_numbers: FxHashMap<BodyId, usize>,
    /// The number of the function that is being decoded.
    function: usize,
    values: FxHashMap<Value, Slots>,
    numbers: FxHashMap<u64, Slots>,
    /// The address of each shared global, and under `None` that of dynamic shared memory.
    globals: FxHashMap<Option<Symbol>, u64>,
    origin: Origin,
    /// Whether lane 0 alone runs the code, on behalf of its subgroup.
    is_in_warp_op: bool,
    /// The ops of workgroup code whose operands, or a branch around which, depend on the subgroup's id.
    of_each_subgroup: FxHashSet<(BodyId, Op)>,
}

pub(crate) fn program(cx: &Context, module: &Module, kernel: BodyId, lanes: usize) -> Result<Program> {
    let invalid = |diagnostic| Failure { kind: FailureKind::Illegal, diagnostic };
    let symbols = Symbols::new(cx, module).map_err(invalid)?;
    let functions = reachable(cx, module, &symbols, kernel);
    let ops = || functions.iter().flat_map(|&id| module[id].walk().map(move |op| module[id].op(cx, op)));
    let is_for_a_vendor = ops().any(|op| matches!(op.def().dialect(), "nvvm" | "xevm"));
    let (runner, is_tile_code) = match code_levels(cx, module, &functions).map_err(invalid)?[0] {
        _ if is_for_a_vendor => (Runner::Lane, false),
        CodeLevel::Workgroup(subgroups) => (Runner::Workgroup(subgroups), true),
        CodeLevel::Subgroup if ops().any(tells_lanes_apart) => (Runner::Lane, true),
        CodeLevel::Subgroup => (Runner::Subgroup, true),
        _ => (Runner::Lane, false),
    };
    let width = match runner {
        Runner::Lane => lanes,
        Runner::Workgroup(subgroups) if subgroups as usize <= MOST_LANES && ops().any(reads_subgroup_id) => {
            subgroups as usize
        }
        _ => 1,
    };
    let root = module.root(cx, kernel);
    let block_size = laneflow_ir::dialects::gpu::block_size(root).map_err(invalid)?;
    let threads = block_size.map(laneflow_ir::dialects::gpu::block_threads);
    // Tile code counts threads in Intel's lanes, unless it states those that its layouts need on this chip.
    let lanes = match runner {
        Runner::Lane => lanes,
        Runner::Workgroup(subgroups) if threads == Some(u64::from(subgroups) * lanes as u64) => lanes,
        _ => 16,
    };
    // How often such an op runs follows from the program's text, in which a helper counts as inlined.
    let counts_runs = matches!(runner, Runner::Workgroup(_)) && width > 1 && ops().any(workgroup::may_run_once);
    let mut inlined = counts_runs.then(|| module.clone());
    let of_each_subgroup = match &mut inlined {
        Some(module) => ops_of_each_subgroup(cx, module, &functions).map_err(invalid)?,
        None => FxHashSet::default(),
    };
    let symbols = match &inlined {
        Some(module) => Symbols::new(cx, module).map_err(invalid)?,
        None => symbols,
    };
    let module = inlined.as_ref().unwrap_or(module);
    let mut decoder = Decoder {
        cx,
        module,
        symbols,
        program: Program {
            code: Vec::new(),
            entries: Vec::new(),
            image: Vec::new(),
            parameters: Vec::new(),
            variables: Default::default(),
            block_size,
            builtins: Vec::new(),
            runner,
            width,
            is_tile_code,
            has_atomics: false,
        },
        lanes,
        functions: Vec::new(),
        function_numbers: FxHashMap::default(),
        function: 0,
        values: FxHashMap::default(),
        numbers: FxHashMap::default(),
        globals: FxHashMap::default(),
        origin: Origin { name: root.def().name, loc: root.loc() },
        is_in_warp_op: false,
        of_each_subgroup,
    };
    decoder.callee(kernel)?;
    while decoder.function < decoder.functions.len() {
        decoder.function_body()?;
        decoder.function += 1;
    }
    Ok(Program { parameters: decoder.functions.swap_remove(0).parameters, ..decoder.program })
}

/// A kernel, and the functions with bodies that it may call.
fn reachable(cx: &Context, module: &Module, symbols: &Symbols, kernel: BodyId) -> Vec<BodyId> {
    let (mut found, mut seen, mut next) = (vec![kernel], FxHashSet::from_iter([kernel]), 0);
    while let Some(&caller) = found.get(next) {
        let callees = module[caller].walk().filter_map(|op| symbols.callee(cx, module, caller, op));
        found.extend(callees.filter(|&callee| module[callee].entry().is_some() && seen.insert(callee)));
        next += 1;
    }
    found
}

fn tells_lanes_apart(op: OpRef<'_>) -> bool {
    let names = ["thread_id", "global_id", "lane_id", "shuffle", "rotate", "subgroup_reduce", "subgroup_broadcast"];
    op.name().strip_prefix("gpu.").is_some_and(|name| names.contains(&name))
        || semantics(op).is_some_and(|semantics| foreign::tells_lanes_apart(op, semantics))
}

fn reads_subgroup_id(op: OpRef<'_>) -> bool {
    op.name() == "gpu.subgroup_id" || semantics(op).is_some_and(|semantics| foreign::reads_subgroup_id(op, semantics))
}

/// The name of the function or the intrinsic that an op calls.
fn callee_name<'a>(op: OpRef<'a>) -> Option<&'a str> {
    match op.def().control {
        Control::Call => op.str("callee"),
        _ => op.is(&laneflow_ir::dialects::llvm::CALL_INTRINSIC).then(|| op.str("intrin"))?,
    }
}

/// What an embedder says of an op, or of what it calls.
fn semantics(op: OpRef<'_>) -> Option<Semantics> {
    let of_callee = || op.cx.extension::<Callees>()?.get(callee_name(op)?);
    op.def().interface().copied().or_else(of_callee)
}

fn unknown<T>(op: OpRef<'_>) -> Result<T> {
    Err(Failure::unsupported(op, "the simulator does not have this op in this form"))
}

/// The shape of a vector or descriptor; none for a scalar.
fn shape(cx: &Context, ty: Type) -> Vec<usize> {
    cx.shape(ty).unwrap_or_default().iter().map(|&size| size as usize).collect()
}

fn element(op: OpRef<'_>, ty: Type) -> Result<Element> {
    let ty = op.cx.element(ty);
    let pointer = || laneflow_ir::dialects::llvm::address_space(op.cx, ty).map(|_| Element::Int(64));
    Element::of(op.cx, ty).or_else(pointer).ok_or_else(|| no_such_type(op, ty))
}

fn no_such_type(op: OpRef<'_>, ty: Type) -> Failure {
    Failure::unsupported(op, format_args!("the simulator has no values of type `{}`", op.cx.type_text(ty)))
}

/// How many registers a value takes.
fn register_count(op: OpRef<'_>, ty: Type) -> Result<usize> {
    let cx = op.cx;
    let count = match &cx[ty] {
        TypeKind::MemRef { shape: Some(shape), .. } => 2 + 2 * shape.len(),
        TypeKind::Vector { scalable: 0, .. } => {
            element(op, ty)?;
            cx.element_count(ty).map_or(usize::MAX, |count| count as usize)
        }
        _ if MemDesc::of(cx, ty).is_some() => 1,
        _ if let Some(desc) = TensorDesc::of(cx, ty) => match desc.chunk_size {
            Some(chunk) => (desc.element_count() / chunk) as usize,
            None => 1 + 3 * desc.shape.len(),
        },
        _ if let Some(fields) = laneflow_ir::dialects::llvm::struct_fields(cx, ty) => {
            fields.iter().map(|&field| laneflow_ir::with_stack(|| register_count(op, field))).sum::<Result<_>>()?
        }
        _ if cx.element(ty) == ty => element(op, ty).map(|_| 1)?,
        _ => return Err(no_such_type(op, ty)),
    };
    if count > MOST_ELEMENTS {
        return Err(Failure::unsupported(op, format_args!("a value has at most {MOST_ELEMENTS} elements")));
    }
    Ok(count)
}

impl<'a> Decoder<'a> {
    /// Decodes an op that is no part of control flow.
    fn plain_op(&mut self, op: OpRef<'a>) -> Result {
        for result in op.results() {
            register_count(op, op.body.ty(result))?;
        }
        if self.tells_subgroups_apart() {
            if workgroup::may_run_once(op)
                && !self.of_each_subgroup.contains(&(self.functions[self.function].body, op.id))
            {
                return self.once_if_alike(op, |this| this.by_dialect(op));
            }
            if op.def().dialect() == "xegpu" && !op.own_effects().is_empty() {
                self.require_alike(op);
            }
        }
        self.by_dialect(op)
    }

    fn by_dialect(&mut self, op: OpRef<'a>) -> Result {
        if let Some(semantics) = semantics(op) {
            return self.foreign(op, semantics);
        }
        if let Some(function) = op.def().meaning {
            return self.elementwise(op, function);
        }
        match op.name().split_once('.').unwrap_or_default() {
            _ if op.def().has(laneflow_ir::row::Traits::CONSTANT) => self.constant(op),
            ("vector", name) => self.vector(op, name),
            ("memref", name) => self.memref(op, name),
            ("gpu", name) => self.gpu(op, name),
            ("llvm", name) => self.llvm(op, name),
            ("xegpu", name) => self.xegpu(op, name),
            _ if op.is(&own_ops::SUBGROUP_BARRIER) => {
                self.fence(Spaces::ALL);
                Ok(())
            }
            ("xevm", name) => self.xevm(op, name),
            ("nvvm", name) => self.nvvm(op, name),
            ("affine" | "arith" | "builtin" | "cf" | "func" | "index" | "math" | "scf" | "ub", _) => {
                self.other_scalar_op(op)
            }
            _ => Err(Failure::unsupported(op, "nothing says what it does")
                .help("declare it in a dialect, with a row that `implements` the simulator's `Semantics`")),
        }
    }

    /// Decodes a call of a builtin or an intrinsic, and keeps its name for faults.
    fn called(&mut self, name: &str, decode: impl FnOnce(&mut Self) -> Result) -> Result {
        let first = self.program.code.len();
        decode(self)?;
        self.program.builtins.push((first..self.program.code.len(), name.into()));
        Ok(())
    }

    /// Fails unless a call has as many operands and results as what it calls, none of them empty.
    fn expect(&self, op: OpRef<'_>, operands: usize, results: usize) -> Result {
        let counts =
            op.operands().iter().copied().chain(op.results()).map(|value| register_count(op, op.body.ty(value)));
        let is_filled = !counts.collect::<Result<Vec<_>>>()?.contains(&0);
        if is_filled && op.operands().len() == operands && op.results().len() == results { Ok(()) } else { unknown(op) }
    }

    fn get(&self, value: Value) -> Slots {
        self.values[&value]
    }

    fn all(&self, values: &[Value]) -> Vec<Slots> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn operand(&self, op: OpRef<'_>, index: usize) -> Slots {
        self.get(op.operand(index))
    }

    /// The first operand of a group.
    fn named(&self, op: OpRef<'_>, group: &str) -> Option<Slots> {
        op.group(group).first().map(|&value| self.get(value))
    }

    /// The entries of a list of numbers and operands.
    fn mixed(&mut self, op: OpRef<'_>, group: &str, prop: &str) -> Vec<Slots> {
        let entry = |entry| match entry {
            Ok(number) => self.number(number),
            Err(value) => self.get(value),
        };
        op.mixed(group, prop).into_iter().map(entry).collect()
    }

    /// New registers, which lie after all others.
    fn fresh(&mut self, count: usize) -> Slots {
        let slots = Slots { start: self.program.image.len(), count, lanes: self.program.width };
        self.program.image.resize(slots.words().end, 0);
        slots
    }

    /// Gives a value new registers.
    fn place(&mut self, op: OpRef<'_>, value: Value) -> Result<Slots> {
        let count = register_count(op, op.body.ty(value))?;
        self.check_room(op, count)?;
        let slots = self.fresh(count);
        self.values.insert(value, slots);
        Ok(slots)
    }

    fn place_all(&mut self, op: OpRef<'_>, values: impl IntoIterator<Item = Value>) -> Result<Vec<Slots>> {
        values.into_iter().map(|value| self.place(op, value)).collect()
    }

    fn check_room(&self, op: OpRef<'_>, registers: usize) -> Result {
        if self.program.image.len() + registers * self.program.width > MOST_WORDS {
            return Err(Failure::unsupported(
                op,
                format_args!("a subgroup's values have at most {MOST_WORDS} elements in all"),
            ));
        }
        Ok(())
    }

    /// Makes some registers the op's first result.
    fn define(&mut self, op: OpRef<'_>, slots: Slots) -> Result {
        if slots.count != register_count(op, op.result_type())? {
            return unknown(op);
        }
        self.values.insert(op.result(), slots);
        Ok(())
    }

    /// Registers that hold `bits(register, lane)` from the start.
    fn table(&mut self, count: usize, mut bits: impl FnMut(usize, usize) -> u64) -> Slots {
        let slots = self.fresh(count);
        for (word, place) in self.program.image[slots.words()].iter_mut().enumerate() {
            *place = bits(word / slots.lanes, word % slots.lanes);
        }
        slots
    }

    /// An `index` constant.
    fn number(&mut self, number: i64) -> Slots {
        let known = self.numbers.get(&(number as u64)).copied();
        let slots = known.unwrap_or_else(|| self.table(1, |_, _| number as u64));
        self.numbers.insert(number as u64, slots);
        slots
    }

    /// Registers side by side. They are copied only if they do not lie so already.
    fn join(&mut self, parts: impl IntoIterator<Item = Slots>) -> Slots {
        let mut runs: Vec<Slots> = Vec::new();
        for part in parts {
            match runs.last_mut() {
                Some(last) if last.words().end == part.start => last.count += part.count,
                _ => runs.push(part),
            }
        }
        if let [only] = runs[..] {
            return only;
        }
        let joined = self.fresh(runs.iter().map(|run| run.count).sum());
        self.emit(joined.count, move |m| {
            runs.iter().fold(joined.start, |next, run| {
                m.regs.copy_within(run.words(), next);
                next + run.words().len()
            });
            Ok(())
        });
        joined
    }

    fn define_joined(&mut self, op: OpRef<'_>, parts: impl IntoIterator<Item = Slots>) -> Result {
        let joined = self.join(parts);
        self.define(op, joined)
    }

    /// Adds an instruction that does about as much work as writing `registers`.
    fn emit(&mut self, registers: usize, run: impl Fn(&mut Machine<'_>) -> Outcome + Send + Sync + 'static) {
        let pc = self.act(Action::Run(Box::new(run)));
        self.program.code[pc].cost += (registers * self.program.width / 32) as u64;
    }

    /// Adds an instruction, and gives its number.
    fn act(&mut self, action: Action) -> usize {
        self.program.code.push(Instruction { action, cost: 1, origin: self.origin });
        self.program.code.len() - 1
    }
}

//! A kernel that is ready to run, and a launch of it.

use std::fmt::Display;

use laneflow_ir::{BodyId, Context, Diagnostic, Loc, Module};

use crate::failure::{Fault, Stop};
use crate::grid::Grid;
use crate::machine::{Program, Runner};
use crate::memory::{Buffer, Variable};
use crate::{Array, Failure, FailureKind, Parameter, Passing, decode};

const MOST_THREADS: u32 = 1024;
/// The most words in the registers of one block.
const MOST_WORDS: usize = 1 << 28;

/// How many threads run a kernel, and what they may use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The blocks along x, y and z.
    pub grid: [u32; 3],
    /// The subgroups of a block.
    pub subgroups: u32,
    /// The size of `gpu.dynamic_shared_memory`.
    pub dynamic_shared_bytes: usize,
    /// The most steps that one block may take. A step is an op on up to 32 elements.
    pub step_limit: u64,
    /// Whether a bank conflict in an `ldmatrix` or a `cp.async` is a fault.
    pub forbids_bank_conflicts: bool,
}

impl Launch {
    /// The step limit of a new launch.
    pub const STEP_LIMIT: u64 = 30_000_000;

    /// A launch with as much dynamic shared memory as any chip has.
    pub fn new(grid: [u32; 3], subgroups: u32) -> Self {
        Self {
            grid,
            subgroups,
            dynamic_shared_bytes: 227 << 10,
            step_limit: Self::STEP_LIMIT,
            forbids_bank_conflicts: false,
        }
    }

    /// How many blocks there are.
    pub fn blocks(&self) -> u64 {
        self.grid.iter().fold(1, |blocks, &size| blocks.saturating_mul(size.into()))
    }

    pub(crate) fn coordinates(&self, block: u64) -> [u64; 3] {
        let [x, y, _] = self.grid.map(u64::from);
        [block % x, block / x % y, block / x / y]
    }
}

/// A decoded kernel.
pub struct Kernel {
    program: Program,
    parameters: Vec<Parameter>,
    loc: Loc,
    lanes: u32,
    subgroups: Option<u32>,
}

impl Kernel {
    /// Decodes a function of a verified module, and those that it calls, for subgroups of 16 or 32 lanes.
    pub fn new(cx: &Context, module: &Module, function: BodyId, lanes: u32) -> Result<Self, Failure> {
        let root = module.root(cx, function);
        if !matches!(lanes, 16 | 32) {
            return Err(Failure::unsupported(root, format_args!("a subgroup has 16 or 32 lanes, not {lanes}")));
        }
        let (parameters, program) = (Parameter::all(root)?, decode::program(cx, module, function, lanes as usize)?);
        let threads = program.block_size.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
        if threads.is_some_and(|threads| threads % lanes != 0) && !program.is_tile_code {
            return Err(Failure::unsupported(root, format_args!("its block is not whole subgroups of {lanes} lanes")));
        }
        let subgroups = match program.runner {
            Runner::Workgroup(subgroups) => Some(subgroups),
            // Tile code states its block size in Intel's lanes on any target.
            _ => threads.map(|threads| threads.div_ceil(if program.is_tile_code { 16 } else { lanes })),
        };
        Ok(Self { program, parameters, loc: root.loc(), lanes, subgroups })
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The subgroups that a block must have, if its layouts or its block size say.
    pub fn subgroups(&self) -> Option<u32> {
        self.subgroups
    }

    /// Runs it on the caller's `rayon` pool, and tells which arguments it wrote. A failure leaves them all as they were.
    ///
    /// `on_block` hears how many blocks are done. The count may start again.
    pub fn run(
        &self,
        launch: &Launch,
        arguments: &mut [Array],
        on_block: &(dyn Fn(u64) + Sync),
    ) -> Result<Vec<bool>, Failure> {
        self.admit(launch, arguments.len())?;
        let (mut image, mut buffers, mut placed) = (self.program.image.clone(), Vec::new(), Vec::new());
        for (position, (parameter, array)) in self.parameters.iter().zip(&*arguments).enumerate() {
            if !parameter.takes(array) {
                let given: String = array.shape().iter().map(|size| format!("{size}x")).collect();
                let message = format_args!(
                    "`%{}` is a `{}`, but is given {given}{}",
                    parameter.name,
                    parameter.ty,
                    array.element()
                );
                return Err(refusal(parameter.loc, message));
            }
            let mut fields: Vec<u64> = array.bits().take(1).collect();
            if parameter.is_in_memory(array) {
                let placement = parameter.placement(array);
                let placement =
                    placement.ok_or_else(|| refusal(parameter.loc, "these strides are negative or too wide"))?;
                fields = vec![Buffer::address(buffers.len())];
                if let Passing::Memref(..) = parameter.passing {
                    let numbers = [&[placement.offset()], array.shape(), placement.strides()].concat();
                    fields.extend(numbers.into_iter().map(|number| number as u64));
                }
                buffers.push(Buffer::new(format!("`%{}`", parameter.name), placement.spread(array)));
                placed.push((position, placement));
            }
            for (register, field) in self.program.parameters[position].each().zip(fields) {
                image[register.words()].fill(field);
            }
        }
        let grid = Grid { program: &self.program, image: &image, launch, on_block };
        let buffers = grid.run(buffers).map_err(|(block, stop)| self.explain(launch, block, stop))?;
        let mut written = vec![false; arguments.len()];
        for ((position, placement), buffer) in placed.into_iter().zip(buffers) {
            written[position] = buffer.is_written;
            placement.collect(buffer.bytes, &mut arguments[position]);
        }
        Ok(written)
    }

    fn admit(&self, launch: &Launch, arguments: usize) -> Result<(), Failure> {
        let (given, most) = (launch.subgroups, MOST_THREADS / self.lanes);
        let copies = if let Runner::Workgroup(_) = self.program.runner { 1 } else { given as usize };
        let message = match self.subgroups {
            _ if arguments != self.parameters.len() => {
                format!("the kernel takes {} arguments, but is given {arguments}", self.parameters.len())
            }
            Some(needed) if needed != given => format!("the kernel needs {needed} subgroups in a block, not {given}"),
            _ if !(1..=most).contains(&given) => format!("a block has 1 to {most} subgroups, not {given}"),
            _ if launch.blocks() == 0 => "the grid has no blocks".into(),
            _ if launch.dynamic_shared_bytes > Variable::MOST_BYTES => {
                format!("dynamic shared memory is limited to {} bytes", Variable::MOST_BYTES)
            }
            _ if self.program.image.len() * copies > MOST_WORDS => {
                format!("the values of {given} subgroups have more than {MOST_WORDS} elements in all")
            }
            _ => return Ok(()),
        };
        Err(refusal(self.loc, message))
    }

    fn explain(&self, launch: &Launch, block: u64, Stop { fault, pc, subgroup }: Stop) -> Failure {
        let Fault { kind, complaint, lane, other, help } = *fault;
        let who = |block: Option<u64>, subgroup: usize, lane: Option<usize>| {
            let runner = self.program.runner;
            let parts = [
                block.map(|block| launch.coordinates(block)).map(|[x, y, z]| format!("block ({x}, {y}, {z})")),
                (!matches!(runner, Runner::Workgroup(_))).then(|| format!("subgroup {subgroup}")),
                lane.filter(|_| runner == Runner::Lane).map(|lane| format!("lane {lane}")),
            ];
            parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        };
        let origin = |pc: u32| self.program.code[pc as usize].origin;
        let message = format!("`{}` {complaint} [{}]", origin(pc).name, who(Some(block), subgroup, lane));
        let mut diagnostic = Diagnostic::error(origin(pc).loc, message);
        if let Some(other) = other {
            let note = format!("{} {} here", who(other.block, other.subgroup, other.lane), other.deed);
            diagnostic = diagnostic.note(origin(other.pc).loc, note);
        }
        Failure { kind, diagnostic: help.into_iter().fold(diagnostic, Diagnostic::help) }
    }
}

fn refusal(loc: Loc, message: impl Display) -> Failure {
    Failure { kind: FailureKind::Launch, diagnostic: Diagnostic::error(loc, message.to_string()) }
}

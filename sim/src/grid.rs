//! Running the blocks of a launch in parallel, with the outcome that running them in order has.
//!
//! The blocks of a wave all see global memory as it was before the wave, and keep their writes aside. These are then
//! applied in order, which is also where races between blocks show.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::failure::Stop;
use crate::machine::{Lanes, Machine, Program, Runner};
use crate::memory::{Buffer, Ledger, Log, Memory};
use crate::{Launch, block};

/// It does not follow the number of threads, so that the first fault does not either.
const WAVE: u64 = 64;

pub(crate) struct Grid<'a> {
    pub program: &'a Program,
    /// The registers at the start, with the arguments.
    pub image: &'a [u64],
    pub launch: &'a Launch,
    pub on_block: &'a (dyn Fn(u64) + Sync),
}

impl Grid<'_> {
    /// Gives the buffers as the kernel leaves them, or the first block that stops.
    ///
    /// Reads of a large buffer are not recorded until it proves to be written too. Then the launch starts again.
    pub fn run(&self, mut initial: Vec<Buffer>) -> Result<Vec<Buffer>, (u64, Stop)> {
        loop {
            let mut buffers = initial.clone();
            if self.attempt(&mut buffers)? {
                return Ok(buffers);
            }
            for (initial, buffer) in initial.iter_mut().zip(&buffers) {
                initial.is_watched |= buffer.needs_watching();
            }
        }
    }

    fn attempt(&self, buffers: &mut [Buffer]) -> Result<bool, (u64, Stop)> {
        let blocks = self.launch.blocks();
        // What an atomic returns depends on the blocks before.
        let wave = if self.program.has_atomics { 1 } else { WAVE };
        let (mut ledger, spare_files, done) = (Ledger::default(), Mutex::new(Vec::new()), AtomicU64::new(0));
        for first in (0..blocks).step_by(wave as usize) {
            let first_stopped = AtomicU64::new(u64::MAX);
            let run = |number: u64| {
                (number < first_stopped.load(Ordering::Relaxed)).then(|| {
                    let log = self.block(number, buffers, &spare_files);
                    (self.on_block)(done.fetch_add(1, Ordering::Relaxed) + 1);
                    log.inspect_err(|_| _ = first_stopped.fetch_min(number, Ordering::Relaxed))
                })
            };
            let logs: Vec<_> = (first..blocks.min(first + wave)).into_par_iter().map(run).collect();
            for (number, log) in (first..).zip(logs.into_iter().map_while(|log| log)) {
                log.and_then(|log| ledger.apply(number, &log, buffers)).map_err(|stop| (number, stop))?;
                if buffers.iter().any(Buffer::needs_watching) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn block(&self, number: u64, buffers: &[Buffer], spare_files: &Mutex<Vec<Vec<Vec<u64>>>>) -> Result<Log, Stop> {
        let Self { program, launch, .. } = *self;
        let spare = || spare_files.lock().unwrap_or_else(PoisonError::into_inner);
        let copies = if let Runner::Workgroup(_) = program.runner { 1 } else { launch.subgroups as usize };
        let used = spare().pop();
        let mut files = used.unwrap_or_else(|| vec![self.image.to_vec(); copies]);
        let mut machine = Machine {
            regs: Vec::new(),
            active: 0,
            full: Lanes::all(program.width),
            subgroup: 0,
            block: launch.coordinates(number),
            launch,
            memory: Memory::new(buffers, program, launch),
            scratch: Vec::new(),
        };
        let outcome = block::run(program, &mut machine, &mut files);
        spare().push(files);
        outcome.map(|()| machine.memory.into_log())
    }
}

//! Running PTX on a card.

mod api;
mod entries;

use std::ffi::CString;

use laneflow_ir::{Diagnostic, ErrorKind, Loc, OpRef, Result};
use laneflow_lowering::Target;
use laneflow_lowering::driver::{Artifact, Card, Driver, Entry, Launch, LaunchError, Program, Word};
use rustc_hash::FxHashMap;

use self::api::Absence;
use crate::chips::{CHIPS, Cuda};

/// NVIDIA's driver, which is loaded on first use. It opens the first GPU that `CUDA_VISIBLE_DEVICES` leaves, in its
/// primary context.
#[derive(Clone, Copy, Debug)]
pub struct CudaDriver;

fn error(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, message).with_kind(ErrorKind::Tool)
}

impl Driver for CudaDriver {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn oldest_target(&self) -> &'static dyn Target {
        &CHIPS[0]
    }

    fn rounds_otherwise(&self, op: OpRef<'_>) -> bool {
        op.is(&laneflow_nvvm::ops::MMA_SYNC)
    }

    fn open(&self) -> Result<Box<dyn Card>> {
        match api::Card::open() {
            Ok(card) => Ok(Box::new(card)),
            Err(Absence::NoDriver) => Err(error("there is no NVIDIA driver here: `libcuda` cannot be loaded")
                .help("install the driver, or run in the simulator")),
            Err(Absence::NoCard) => Err(error("NVIDIA's driver finds no GPU")
                .help("see `nvidia-smi` and `CUDA_VISIBLE_DEVICES`, or run in the simulator")),
            Err(Absence::Refused(why)) => Err(error(format!("NVIDIA's driver cannot open a GPU: {why}"))),
        }
    }
}

impl Card for api::Card {
    fn name(&self) -> &str {
        &self.name
    }

    /// The newest chip whose code the card can run. A chip with a suffix is left to those who name it.
    fn target(&self) -> Result<&'static dyn Target> {
        let is_old_enough = |chip: &&Cuda| {
            let number = chip.0.name().strip_prefix("sm_").and_then(|number| number.parse::<u32>().ok());
            number.is_some_and(|number| number <= self.capability)
        };
        // Of those whose shared memory the card has, if there are any.
        let fits = |chip: &&Cuda| u64::from(chip.0.shared_bytes()) <= self.shared_bytes;
        match CHIPS.iter().filter(is_old_enough).max_by_key(fits) {
            Some(chip) => Ok(chip),
            None => {
                let Self { name, capability, .. } = self;
                Err(error(format!("the {name} is sm_{capability}, and Laneflow needs {} or later", CHIPS[0].0.name())))
            }
        }
    }

    fn shared_bytes(&self) -> u64 {
        self.shared_bytes
    }

    fn load(&self, Artifact { name: file, chip, bytes }: Artifact<'_>) -> Result<Box<dyn Program + '_>> {
        let (Ok(ptx), Ok(terminated)) = (str::from_utf8(bytes), CString::new(bytes)) else {
            return Err(error(format!("`{file}` is not PTX: it is not text")).with_kind(ErrorKind::Usage));
        };
        let module = self.assemble(&terminated).map_err(|(why, log)| {
            let Self { name, capability, .. } = self;
            let message =
                format!("the driver cannot load `{file}`, for {chip}, on the {name} (sm_{capability}): {why}");
            log.lines().fold(error(message), |error, line| error.note(Loc::UNKNOWN, line))
        })?;
        Ok(Box::new(Loaded { card: self, module, entries: entries::read(ptx) }))
    }
}

/// PTX that the driver has compiled.
struct Loaded<'a> {
    card: &'a api::Card,
    module: api::Module<'a>,
    entries: FxHashMap<String, Entry>,
}

impl Program for Loaded<'_> {
    fn entry(&self, kernel: &str) -> Option<&Entry> {
        self.entries.get(kernel)
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<Vec<Vec<u8>>, LaunchError> {
        let refuse = |why: &str| LaunchError::Refused(why.into());
        // The driver reads as much as the PTX declares, whatever it is given.
        let takes_words = |entry: &Entry| {
            let fits_a_word = |size: &Option<usize>| size.is_some_and(|bytes| bytes <= size_of::<u64>());
            entry.sizes.len() == launch.arguments.len() && entry.sizes.iter().all(fits_a_word)
        };
        let name = CString::new(launch.kernel).ok().filter(|_| self.entry(launch.kernel).is_some_and(takes_words));
        let name = name.ok_or_else(|| refuse("the PTX has no kernel of that name that takes these arguments"))?;

        let upload = |(at, bytes): (usize, &&[u8])| {
            self.card.upload(bytes).map_err(|why| LaunchError::Copy(at, why.to_string()))
        };
        let buffers = launch.buffers.iter().enumerate().map(upload).collect::<Result<Vec<_>, _>>()?;
        let bits = |word: &Word| match *word {
            Word::Bits(bits) => Some(bits),
            Word::Address { buffer, offset } => Some(buffers.get(buffer)?.address.wrapping_add(offset)),
        };
        let words: Option<Vec<u64>> = launch.arguments.iter().map(bits).collect();
        let words = words.ok_or_else(|| refuse("an argument points into no buffer"))?;

        self.module.launch(&name, launch, &words).map_err(|why| LaunchError::Refused(why.to_string()))?;
        let fault = |why: api::Refusal| LaunchError::Fault(why.to_string());
        self.card.finish().map_err(fault)?;
        buffers.iter().map(|buffer| buffer.download().map_err(fault)).collect()
    }
}

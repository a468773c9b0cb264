//! Choosing the `.version` of the PTX.

use crate::ir::{BodyId, Context, Diagnostic, Loc, Module, Result};
use crate::lowering::nvidia::PtxFloor;
use crate::{Chip, Options, PtxVersion, capacity, device};

/// The most bytes of parameters that a kernel can have before [`LARGE_PARAMETERS`].
const SMALL_PARAMETER_BYTES: u64 = 4096;
const LARGE_PARAMETERS: PtxVersion = PtxVersion { major: 8, minor: 1 };

/// The lowest version that the chip and the ops of lane code allow; `None` on Intel. Fails if the chip lacks an op.
pub(crate) fn floor(cx: &Context, module: &Module, scope: BodyId, chip: Chip) -> Result<Option<PtxFloor>> {
    let Chip::Sm(chip) = chip else { return Ok(None) };
    PtxFloor::of(cx, module, scope, chip).map(Some)
}

/// The version that was asked for, or else the lowest that `floor` and the kernels, as `llvm.func`s, allow.
///
/// Fails if that version or the `ptxas` that is to read it is too old.
pub(crate) fn choose(
    cx: &Context,
    module: &Module,
    scope: BodyId,
    mut floor: PtxFloor,
    options: &Options,
) -> Result<PtxVersion> {
    for kernel in device::kernels(cx, module, scope).map(|id| module.root(cx, id)) {
        let bytes = capacity::parameter_bytes(kernel);
        if bytes > SMALL_PARAMETER_BYTES {
            floor.require(LARGE_PARAMETERS, format_args!("a kernel with {bytes} bytes of parameters"), kernel.loc());
        }
    }
    let version = options.ptx_version.unwrap_or(floor.version());
    version.writable().map_err(|message| Diagnostic::error(Loc::UNKNOWN, message))?;
    if version < floor.version() {
        let error = floor.error(format_args!("version {version} was asked for"));
        return Err(error.help("raise `--ptx-version`, or leave it out"));
    }
    #[cfg(feature = "llvm")]
    if options.emit == crate::Emit::Cubin {
        crate::ptxas::check_reads(version, &floor, options)?;
    }
    Ok(version)
}

//! Choosing the `.version` of the PTX.

use crate::ir::{BodyId, Context, Diagnostic, Loc, Module, Result};
use crate::lowering::nvidia::PtxFloor;
use crate::{Chip, Options, PtxVersion};

/// The version that was asked for, or else the lowest that the chip and the ops allow; `None` on Intel.
///
/// Fails if the chip lacks an op, or if that version or the `ptxas` that is to read it is too old.
pub(crate) fn choose(cx: &Context, module: &Module, scope: BodyId, options: &Options) -> Result<Option<PtxVersion>> {
    let Chip::Sm(chip) = options.target else { return Ok(None) };
    let floor = PtxFloor::of(cx, module, scope, chip)?;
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
    Ok(Some(version))
}

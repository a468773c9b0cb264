//! Choosing the `.version` of the PTX, and writing a module.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Diagnostic, ErrorKind, Loc, Result};
use laneflow_lowering::sizes::{Room, parameter_bytes};
use laneflow_lowering::{Emission, symbols};
use laneflow_nvvm::PtxVersion;

use crate::chips::Cuda;
use crate::settings::Settings;
use crate::version::PtxFloor;

/// The most bytes of parameters that a kernel can have before [`LARGE_PARAMETERS`].
const SMALL_PARAMETER_BYTES: u64 = 4096;
const LARGE_PARAMETERS: PtxVersion = PtxVersion { major: 8, minor: 1 };
/// The address space of constants, and how much of it a module can have.
const CONSTANT_SPACE: i64 = 4;
const CONSTANT_BYTES: u64 = 64 << 10;

/// Fails if the module has too many constants, or needs a later version than was asked for.
pub(crate) fn check(chip: &Cuda, emission: &Emission<'_>) -> Result<()> {
    check_constants(chip, emission)?;
    version(&floor(emission)?, emission).map(drop)
}

fn check_constants(chip: &Cuda, &Emission { cx, module, scope, .. }: &Emission<'_>) -> Result<()> {
    let members = module[scope].walk().map(|op| module[scope].op(cx, op));
    let mut bytes = 0;
    for member in members {
        let Some(global) = llvm::Global::of(member).filter(|it| it.addr_space == Some(CONSTANT_SPACE)) else {
            continue;
        };
        bytes = Room::of(cx, global.global_type).end_after(bytes);
        if bytes > CONSTANT_BYTES {
            let complaint =
                format!("brings constant memory to {bytes} bytes, but {} allows {CONSTANT_BYTES}", chip.0.name());
            return Err(member.error(complaint).with_kind(ErrorKind::Capacity));
        }
    }
    Ok(())
}

/// The lowest version that the chip, the ops of the lane code and the kernels' parameters allow.
fn floor(&Emission { cx, module, scope, needs, .. }: &Emission<'_>) -> Result<PtxFloor> {
    let mut floor = needs.downcast_ref::<PtxFloor>().ok_or_else(|| usage("these are another target's needs"))?.clone();
    for kernel in symbols::kernels(cx, module, scope).map(|id| module.root(cx, id)) {
        let bytes = parameter_bytes(kernel);
        if bytes > SMALL_PARAMETER_BYTES {
            floor.require(LARGE_PARAMETERS, format_args!("a kernel with {bytes} bytes of parameters"), kernel.loc());
        }
    }
    Ok(floor)
}

/// The version that was asked for, or else the floor's.
fn version(floor: &PtxFloor, emission: &Emission<'_>) -> Result<PtxVersion> {
    let asked = emission.settings::<Settings>().and_then(|settings| settings.ptx_version);
    let version = asked.unwrap_or(floor.version()).writable().map_err(usage)?;
    if version < floor.version() {
        let error = floor.error(format_args!("version {version} was asked for")).with_kind(ErrorKind::Usage);
        return Err(error.help("raise `--ptx-version`, or leave it out"));
    }
    Ok(version)
}

fn usage(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, message).with_kind(ErrorKind::Usage)
}

#[cfg(feature = "llvm")]
pub(crate) fn write(chip: &Cuda, emission: &Emission<'_>) -> Result<Vec<u8>> {
    use laneflow_lowering::{Form, check_names, llvm as writer};

    use crate::ptxas::Ptxas;
    use crate::settings::{CUBIN, PTX};

    let Emission { cx, module, scope, .. } = *emission;
    // Conversion has added symbols since it checked them.
    check_names(cx, module, scope, chip)?;
    let floor = floor(emission)?;
    let version = version(&floor, emission)?;
    let machine = writer::Nvptx::new(chip.0.name(), [version.major, version.minor]);
    match emission.form {
        Form::LLVM => writer::nvptx_ir(cx, module, scope, machine).map(String::into_bytes),
        PTX => writer::ptx(cx, module, scope, machine).map(String::into_bytes),
        CUBIN => {
            let ptxas = Ptxas::new(emission.settings::<Settings>().and_then(|settings| settings.ptxas.clone()))?;
            ptxas.check_reads(version, &floor)?;
            ptxas.assemble(&writer::ptx(cx, module, scope, machine)?, chip.0.name())
        }
        _ => Err(emission.no_such_form(chip.0.name())),
    }
}

#[cfg(not(feature = "llvm"))]
pub(crate) fn write(chip: &Cuda, emission: &Emission<'_>) -> Result<Vec<u8>> {
    Err(emission.no_such_form(chip.0.name()))
}

//! Assembling PTX with CUDA's `ptxas`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs, io};

use laneflow_ir::{Diagnostic, ErrorKind, Loc, Result};
use laneflow_nvvm::PtxVersion;

use crate::version::PtxFloor;

/// Every release refuses this by naming the highest version that it reads. Only the latest have a flag to ask with.
const PROBE: &str = ".version 99.9\n.target sm_80\n";

/// The assembler.
pub(crate) struct Ptxas(PathBuf);

impl Ptxas {
    /// The program that is named, or else the one on `PATH` or in CUDA's folder.
    pub fn new(named: Option<PathBuf>) -> Result<Self> {
        named.or_else(find).map(Self).ok_or_else(|| {
            error("there is no `ptxas` on PATH or in CUDA's folder".to_owned())
                .help("name it with `--ptxas`, or emit `ptx`, which NVIDIA's driver assembles itself")
        })
    }

    /// Fails if `ptxas` says that it does not read this version, which is `floor` or a higher one that was asked for.
    pub fn check_reads(&self, version: PtxVersion, floor: &PtxFloor) -> Result<()> {
        let program = &self.0;
        let (output, _) = run(program, "sm_80", PROBE)?;
        let said = String::from_utf8_lossy(&output.stderr);
        let highest =
            said.split_once("current version is '").and_then(|(_, rest)| rest.split_once('\'')?.0.parse().ok());
        let Some(highest) = highest.filter(|&highest: &PtxVersion| highest < version) else { return Ok(()) };
        let obstacle = format!("`{}` reads only up to {highest}", program.display());
        let (error, other_way) = if floor.version() > highest {
            (floor.error(obstacle).with_kind(ErrorKind::Tool), "emit `ptx`, which NVIDIA's driver assembles itself")
        } else {
            (error(format!("PTX {version} was asked for, but {obstacle}")), "leave `--ptx-version` out")
        };
        let release = version.cuda_release().expect("the version is one that can be written");
        Err(error.help(format!("name the `ptxas` of CUDA {release} or later with `--ptxas`, or {other_way}")))
    }

    /// The cubin of this PTX.
    pub fn assemble(&self, ptx: &str, chip: &str) -> Result<Vec<u8>> {
        let program = &self.0;
        let (output, cubin) = run(program, chip, ptx)?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(error(format!("`{}` failed ({}):\n{}", program.display(), output.status, said.trim_end())));
        }
        cubin.map_err(|cause| error(format!("`{}` wrote no cubin: {cause}", program.display())))
    }
}

fn error(message: String) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, message).with_kind(ErrorKind::Tool)
}

/// What the program said of some PTX, and the cubin that it wrote.
fn run(program: &Path, chip: &str, ptx: &str) -> Result<(Output, io::Result<Vec<u8>>)> {
    let in_scratch = |cause: io::Error| error(format!("cannot use a temporary file for `ptxas`: {cause}"));
    let folder = tempfile::tempdir().map_err(in_scratch)?;
    let input = folder.path().join("kernels.ptx");
    let cubin = folder.path().join("kernels.cubin");
    fs::write(&input, ptx).map_err(in_scratch)?;
    let output = Command::new(program).args(["-arch", chip]).arg(input).arg("-o").arg(&cubin).output();
    Ok((output.map_err(|cause| error(format!("cannot run `{}`: {cause}", program.display())))?, fs::read(cubin)))
}

fn find() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let toolkits = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os).chain(["/usr/local/cuda".into()]);
    let folders = env::split_paths(&path).chain(toolkits.map(|toolkit| Path::new(&toolkit).join("bin")));
    folders.map(|folder| folder.join(format!("ptxas{}", env::consts::EXE_SUFFIX))).find(|program| program.is_file())
}

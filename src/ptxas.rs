//! Assembling PTX with CUDA's `ptxas`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::Options;
use crate::ir::{Diagnostic, Loc, Result};

/// The cubin of this PTX.
pub(crate) fn assemble(ptx: &str, options: &Options) -> Result<Vec<u8>> {
    let error = |message: String| Diagnostic::error(Loc::UNKNOWN, message);
    let in_scratch = |cause: io::Error| error(format!("cannot use a temporary file for `ptxas`: {cause}"));
    let folder = tempfile::tempdir().map_err(in_scratch)?;
    let (input, cubin) = (folder.path().join("kernels.ptx"), folder.path().join("kernels.cubin"));
    fs::write(&input, ptx).map_err(in_scratch)?;

    let program = options.ptxas.clone().or_else(find).ok_or_else(|| {
        error("there is no `ptxas` on PATH or in CUDA's folder".to_owned())
            .help("name it with `--ptxas`, or emit `ptx`, which NVIDIA's driver assembles itself")
    })?;
    let mut command = Command::new(&program);
    command.args(["-arch", options.target.name()]).arg(input).arg("-o").arg(&cubin);
    let output = command.output().map_err(|cause| error(format!("cannot run `{}`: {cause}", program.display())))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(error(format!("`{}` failed ({}):\n{}", program.display(), output.status, said.trim_end())));
    }
    fs::read(cubin).map_err(|cause| error(format!("`{}` wrote no cubin: {cause}", program.display())))
}

fn find() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let toolkits = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os).chain(["/usr/local/cuda".into()]);
    let folders = env::split_paths(&path).chain(toolkits.map(|toolkit| Path::new(&toolkit).join("bin")));
    folders.map(|folder| folder.join(format!("ptxas{}", env::consts::EXE_SUFFIX))).find(|program| program.is_file())
}

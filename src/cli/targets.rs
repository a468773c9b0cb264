//! `laneflow targets`

use std::io::{self, Write};
use std::path::Path;

use laneflow::nvidia::Cuda;
use laneflow::{Chip, Emit};

use super::common::Failure;
use super::files::{Output, STANDARD_STREAM};

pub fn run() -> Result<(), Failure> {
    Output::open(Path::new(STANDARD_STREAM))?.write(write_table)?.finish()
}

fn write_table(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "CHIP     VENDOR  ARCHITECTURE  LANES  SHARED MEMORY  PTX  FORMS")?;
    for chip in Chip::all() {
        let vendor = chip.target().vendor();
        let architecture = chip.target().architecture();
        let lanes = chip.lanes();
        let shared = chip.target().shared_bytes() >> 10;
        let ptx = Cuda::named(chip.name()).map_or("-".to_owned(), |chip| chip.least_ptx().to_string());
        let forms = Emit::ALL.iter().filter(|form| form.suits(chip) && form.is_available());
        let forms = forms.map(|form| form.name()).collect::<Vec<_>>().join(" ");
        writeln!(out, "{chip:8} {vendor:7} {architecture:13} {lanes:5}  {shared:9} KiB  {ptx:4} {forms}")?;
    }
    Ok(())
}

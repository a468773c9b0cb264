//! `workload` lists the workloads with their flags, and `workload NAME OPS` writes one.

use std::io::{self, Write};

use laneflow_workloads::WORKLOADS;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => WORKLOADS.iter().map(|workload| format!("{} {}\n", workload.name, workload.flags.join(" "))).collect(),
        [name, ops] => WORKLOADS.iter().find(|known| known.name == name).ok_or("no such workload")?.text(ops.parse()?),
        _ => return Err("usage: workload [NAME OPS]".into()),
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

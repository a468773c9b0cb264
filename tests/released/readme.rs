fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = std::fs::read_to_string("examples/kernels/gemm.mlir")?;
    let compiled = laneflow::compile(source, &laneflow::Options::new("pvc".parse()?))?;
    println!("{} bytes of SPIR-V for {}", compiled.artifact.len(), compiled.manifest.kernels[0].name);
    Ok(())
}

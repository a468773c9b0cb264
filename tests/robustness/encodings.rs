//! How a file is encoded changes no result, and no name or path breaks out of the text that holds it.

use laneflow::report::{self, Analysis, Format, Input};
use laneflow::{Emit, Options};
use serde_json::Value;

const GEMM: &str = include_str!("../../examples/kernels/gemm.mlir");

/// The same kernel, with every token on its line.
fn variants() -> [String; 5] {
    [
        GEMM.replace('\n', "\r\n"),
        format!("\u{feff}{GEMM}"),
        GEMM.replace(' ', "\t"),
        GEMM.trim_end().into(),
        GEMM.replace('\n', " // größe ≈ 🦀 } \" \u{2028}\n").trim_end().into(),
    ]
}

fn compile(text: &str, name: &str, chip: &str, emit: Emit) -> laneflow::Compiled {
    let mut options = Options::new(chip.parse().unwrap());
    (options.emit, options.debug_info, options.source_name) = (emit, true, name.into());
    laneflow::compile(text, &options).unwrap_or_else(|error| panic!("{error}"))
}

fn render(name: &str, text: &str, format: Format) -> String {
    report::analyze(&Input::new(name, text), Analysis::Ranges).unwrap().render(format)
}

#[test]
fn every_encoding_compiles_to_the_same_bytes_and_lines() {
    for (chip, emit) in [("pvc", Emit::Spirv), ("sm_80", if cfg!(feature = "llvm") { Emit::Ptx } else { Emit::Mlir })] {
        let expected = compile(GEMM, "k.mlir", chip, emit).artifact;
        for (number, text) in variants().iter().enumerate() {
            assert!(compile(text, "k.mlir", chip, emit).artifact == expected, "variant {number} for {chip}");
        }
    }
}

#[test]
fn every_encoding_has_the_same_facts_and_errors() {
    let facts = |text: &str| render("k.mlir", text, Format::Json);
    let error = |text: &str| {
        let broken = text.replace("gpu.return", "gpu.retire");
        laneflow::compile(broken, &Options::new("pvc".parse().unwrap())).unwrap_err().cause().clone()
    };
    for text in variants() {
        assert_eq!((facts(&text), error(&text)), (facts(GEMM), error(GEMM)));
    }
    for &format in Format::ALL {
        assert_eq!(render("k.mlir", &variants()[0], format), render("k.mlir", GEMM, format));
    }
}

/// It would end a string, a line, a tag or a comment in each format.
const HOSTILE: &str = "é\"\\\n</pre><script>&amp;*/";

fn with_hostile_names() -> String {
    let mut quoted = String::new();
    laneflow::ir::text::write_string(&mut quoted, HOSTILE.as_bytes());
    GEMM.replace("@gemm", &format!("@{quoted}")).replace("gpu.return", &format!("gpu.return loc({quoted}:1:2)"))
}

#[test]
fn names_stay_text_in_reports() {
    let [json, dot, html] =
        [Format::Json, Format::Dot, Format::Html].map(|format| render(HOSTILE, &with_hostile_names(), format));
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!([&json["file"], &json["functions"][0]["name"]], [HOSTILE; 2]);
    for line in dot.lines() {
        let quotes = line.replace(r"\\", "").replace("\\\"", "").matches('"').count();
        assert_eq!(quotes, if line.contains("label=") { 2 } else { 0 }, "{line}");
    }
    assert!(!html.contains("<script") && html.contains("&lt;/pre&gt;&lt;script&gt;&amp;amp;"), "{html}");
}

#[test]
fn names_stay_text_in_spirv_and_the_manifest() {
    let compiled = compile(&with_hostile_names(), HOSTILE, "pvc", Emit::Spirv);
    assert!(String::from_utf8_lossy(&compiled.artifact).contains(&format!("{HOSTILE}\0")));
    let manifest: Value = serde_json::from_str(&serde_json::to_string(&compiled.manifest).unwrap()).unwrap();
    assert_eq!(manifest["kernels"][0]["name"], HOSTILE);
}

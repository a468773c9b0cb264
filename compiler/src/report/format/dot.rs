//! The def-use graph, for Graphviz.

use std::fmt::{Formatter, Result};

use super::phrases::{conversion, heading, printable};
use crate::report::{Function, Report};

pub(super) fn write(report: &Report, out: &mut Formatter<'_>) -> Result {
    writeln!(out, "digraph {{")?;
    writeln!(out, "  label={}; labelloc=t;", label([format!("{} of {}", report.analysis, report.file)]))?;
    writeln!(out, "  node [shape=box, fontname=monospace];")?;
    for (id, function) in report.functions.iter().enumerate() {
        writeln!(out, "  subgraph cluster_{id} {{\n    label={};", label([heading(function)]))?;
        write_function(id, function, out)?;
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}

fn write_function(id: usize, function: &Function, out: &mut Formatter<'_>) -> Result {
    for (node, value) in function.values.iter().enumerate() {
        let origin = format!("{} = {}, line {}", value.name, value.site.op, value.site.position.line);
        let conversions = value.tile.iter().flat_map(|tile| &tile.conversions).map(conversion);
        let text = label([origin].into_iter().chain(value.fact.clone()).chain(conversions));
        writeln!(out, "    v{id}_{node} [label={text}{}];", if value.fact.is_some() { "" } else { ", color=gray" })?;
        value.inputs.iter().try_for_each(|input| writeln!(out, "    v{id}_{input} -> v{id}_{node};"))?;
    }
    for (node, sink) in function.sinks.iter().enumerate() {
        let text = label([format!("{}, line {}", sink.site.op, sink.site.position.line)]);
        writeln!(out, "    s{id}_{node} [label={text}, style=rounded];")?;
        sink.inputs.iter().try_for_each(|input| writeln!(out, "    v{id}_{input} -> s{id}_{node};"))?;
    }
    Ok(())
}

/// A quoted label. Graphviz reads both backslash escapes and HTML entities in one.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    let escape = |line: String| printable(&line).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(escape).collect::<Vec<_>>().join(r"\n"))
}

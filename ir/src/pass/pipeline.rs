//! The text of `--pass-pipeline`.

use std::fmt;

use super::options::is_balanced;
use super::{PassError, PassManager, PassRegistry, Step};

/// Reads a pipeline as `mlir-opt` writes it, such as `builtin.module(func.func(sccp, canonicalize{top-down}))`.
///
/// A name before parentheses is the op that the passes within run on, and `any` is every op.
pub fn parse_pass_pipeline(registry: &PassRegistry, text: &str) -> Result<Vec<Step>, PassError> {
    let (anchor, rest) = split_name(text);
    let (Some(mut rest), "builtin.module" | "any") = (rest.strip_prefix('('), anchor) else {
        return Err(PassError(format!("a pass pipeline starts at the outermost op: write `builtin.module({text})`")));
    };
    let mut steps = Vec::new();
    let mut path = Vec::new();
    loop {
        let name;
        (name, rest) = split_name(rest);
        if name.is_empty() {
            if !rest.starts_with(')') {
                return Err(expected("the name of a pass or an op", rest));
            }
        } else if let Some(within) = rest.strip_prefix('(') {
            path.push(name.to_owned());
            rest = within;
            continue;
        } else {
            let options;
            (options, rest) = split_options(rest)?;
            steps.push(registry.create(name, options)?.within(path.clone()));
        }
        while let Some(after) = rest.strip_prefix(')') {
            rest = after.trim_start();
            if path.pop().is_none() {
                return if rest.is_empty() { Ok(steps) } else { Err(expected("the end", rest)) };
            }
        }
        rest = rest.strip_prefix(',').ok_or_else(|| expected("`,` or `)`", rest))?;
    }
}

impl fmt::Display for PassManager {
    /// As [`parse_pass_pipeline`] reads it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pass = |Step { name, options, .. }: &Step| {
            if options.is_empty() { name.to_string() } else { format!("{name}{{{options}}}") }
        };
        let nested = |steps: &[Step]| {
            let passes: Vec<String> = steps.iter().map(pass).collect();
            steps[0].path.iter().rfold(passes.join(","), |inner, op| format!("{op}({inner})"))
        };
        let groups: Vec<String> = self.steps.chunk_by(|step, next| step.path == next.path).map(nested).collect();
        write!(f, "builtin.module({})", groups.join(","))
    }
}

fn split_name(text: &str) -> (&str, &str) {
    let (name, rest) = text.split_at(text.find(['(', ')', '{', '}', ',']).unwrap_or(text.len()));
    (name.trim(), rest)
}

/// Splits off a leading `{...}`, in which braces may nest or be quoted.
fn split_options(text: &str) -> Result<(&str, &str), PassError> {
    if !text.starts_with('{') {
        return Ok(("", text));
    }
    let close = text.find(is_balanced()).filter(|&close| text[close..].starts_with('}'));
    close.map(|close| (&text[1..close], text[close + 1..].trim_start())).ok_or_else(|| expected("`}`", ""))
}

fn expected(what: &str, rest: &str) -> PassError {
    let place = if rest.is_empty() { "at its end".to_owned() } else { format!("before `{rest}`") };
    PassError(format!("the pass pipeline needs {what} {place}"))
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::pass::{Pass, PassInfo};
    use crate::{BodyId, Context, Module, Result, text};

    /// Reports its tag and the names of what it was run on.
    struct Visit(String);

    impl Pass for Visit {
        fn run(&self, cx: &Context, module: &mut Module, scopes: &[BodyId], report: &mut String) -> Result<()> {
            let names: Vec<_> = scopes.iter().filter_map(|&id| module.root(cx, id).symbol_name()).collect();
            write!(report, "{}:{} ", self.0, names.join("+")).unwrap();
            Ok(())
        }
    }

    fn run(pipeline: &str) -> Result<String, String> {
        let mut registry = PassRegistry::default();
        registry.register(&[PassInfo {
            name: "visit",
            summary: "",
            create: |options| Ok(Box::new(Visit(options.take("tag")?.unwrap_or_default()))),
        }]);
        let mut passes = PassManager::default();
        parse_pass_pipeline(&registry, pipeline).map_err(|error| error.0)?.into_iter().for_each(|s| passes.push(s));
        let cx = Context::new();
        let text = "module @top { func.func private @f() module @inner { func.func private @g() } }";
        let mut module = text::parse(&cx, cx.add_source("test", text).unwrap()).unwrap();
        Ok(passes.run(&cx, &mut module).unwrap())
    }

    #[test]
    fn passes_run_in_order_on_the_ops_they_are_nested_in() {
        let pipeline = "builtin.module( visit{tag=a,b}, builtin.module(func.func(visit)) ,any(visit {tag={c}}), any())";
        assert_eq!(run(pipeline).unwrap(), "a,b:top :g c:f+inner ");
        assert_eq!(run("any(visit{tag='a } b'}, visit{ tag={c{d=e f} g} })").unwrap(), "a } b:top c{d=e f} g:top ");
        assert_eq!(run("builtin.module()").unwrap(), "");
    }

    #[test]
    fn a_malformed_pipeline_says_what_it_needs() {
        for (pipeline, advice) in [
            ("func.func(visit)", "write `builtin.module(func.func(visit))`"),
            ("any(visit", "`,` or `)` at its end"),
            ("any(visit{tag=a)", "`}` at its end"),
            ("any(,visit)", "an op before `,visit)`"),
            ("any(visit))", "the end before `)`"),
            ("any(vist)", "the nearest is `visit`"),
            ("any(visit{top=1})", "no option `top`"),
        ] {
            let error = run(pipeline).unwrap_err();
            assert!(error.contains(advice), "{pipeline}: {error}");
        }
    }
}

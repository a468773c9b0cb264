//! The cache of analyses gives what a fresh solve would, and solves no more than edits call for.

#[path = "refinement/random/programs.rs"]
mod programs;

use std::sync::Arc;

use laneflow_analysis::int::Ranges;
use laneflow_analysis::{Host, Liveness};
use laneflow_ir::dialects::arith;
use laneflow_ir::flow::{Analysis, FollowedCalls, Pointers, Program};
use laneflow_ir::pass::{PassManager, PassRegistry, Step, WholeModule, defined_functions};
use laneflow_ir::text::{self, PrintOptions};
use laneflow_ir::{Body, BodyId, Context, Module, Op, Point};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

fn parse(cx: &Context, source: &str) -> Module {
    let module = text::parse(cx, cx.add_source("in.mlir", source).unwrap()).unwrap();
    laneflow_ir::verify(cx, &module).unwrap();
    module
}

fn registry() -> PassRegistry {
    let mut registry = PassRegistry::default();
    registry.register(laneflow_transforms::PASSES);
    registry
}

/// Which functions are analysed, and how.
#[derive(Clone, Debug)]
struct View {
    /// Each bit picks a function. They are the scopes, or else those to be solved only.
    picked: Option<(u8, bool)>,
    calls: FollowedCalls,
}

impl View {
    fn of<'a>(&self, cx: &'a Context, module: &'a Module) -> Program<'a> {
        let functions = defined_functions(module, &[module.top()]).into_iter().enumerate();
        let pick = |bits: u8| -> Vec<BodyId> {
            functions.filter(|(index, _)| bits >> (index % 8) & 1 == 1).map(|(_, id)| id).collect()
        };
        let program = match self.picked {
            None => Program::new(cx, module).unwrap(),
            Some((bits, true)) => Program::within(cx, module, &pick(bits)).unwrap(),
            Some((bits, false)) => Program::new(cx, module).unwrap().only(&pick(bits)),
        };
        program.following(self.calls)
    }
}

/// Reads inside every function, as no incremental analysis may.
#[derive(Clone, PartialEq)]
struct Listing;

impl Analysis for Listing {
    type Result = (String, Vec<bool>);

    fn solve(&self, program: &Program<'_>) -> Self::Result {
        let open = (0..program.function_count()).map(|index| program.is_open(laneflow_analysis::Func::new(index)));
        (text::print(program.cx, program.module, PrintOptions::default()), open.collect())
    }
}

#[derive(Clone, Debug)]
enum Action {
    Ask(View),
    Pass(Index),
    Edit(Index, Edit),
}

/// What is done to one function.
#[derive(Clone, Debug)]
enum Edit {
    SetConstant(Index, i8),
    SwapOperands(Index),
    Redirect(Index, Index),
    ToggleVisibility,
    /// Takes its address, in an attribute of another function or of the module.
    Mention(Option<Index>),
    /// Makes it what it was when it was last remembered.
    Restore,
    Remember,
    SwapWith(Index),
    AddCopy,
}

fn any_action() -> impl Strategy<Value = Action> {
    use FollowedCalls::{All, ToClosedFunctions};
    let calls = prop::sample::select(&[All, All, All, ToClosedFunctions, FollowedCalls::None]);
    let view = (any::<Option<(u8, bool)>>(), calls).prop_map(|(picked, calls)| View { picked, calls });
    let edit = prop_oneof![
        4 => any::<(Index, i8)>().prop_map(|(op, number)| Edit::SetConstant(op, number)),
        2 => any::<Index>().prop_map(Edit::SwapOperands),
        2 => any::<(Index, Index)>().prop_map(|(call, callee)| Edit::Redirect(call, callee)),
        1 => Just(Edit::ToggleVisibility),
        2 => any::<Option<Index>>().prop_map(Edit::Mention),
        2 => Just(Edit::Restore),
        2 => Just(Edit::Remember),
        1 => any::<Index>().prop_map(Edit::SwapWith),
        1 => Just(Edit::AddCopy),
    ];
    prop_oneof![
        4 => view.prop_map(Action::Ask),
        1 => any::<Index>().prop_map(Action::Pass),
        4 => (any::<Index>(), edit).prop_map(|(function, edit)| Action::Edit(function, edit)),
    ]
}

fn pick_op(body: &Body, index: Index, is_wanted: impl Fn(Op) -> bool) -> Option<Op> {
    let ops: Vec<Op> = body.walk().filter(|&op| is_wanted(op)).collect();
    (!ops.is_empty()).then(|| *index.get(&ops))
}

/// Gives `None` if the function has no op that the edit applies to.
fn apply(cx: &Context, module: &mut Module, id: BodyId, edit: Edit, earlier: &mut Vec<(BodyId, Body)>) -> Option<()> {
    let functions = defined_functions(module, &[module.top()]);
    let symbol = |module: &Module, id| cx.symbol_attr(module.root(cx, id).str("sym_name").unwrap());
    let signature = |body: &Body| body.prop(body.root(), "function_type");
    let body = &module[id];
    let root = body.root();
    match edit {
        Edit::SetConstant(index, number) => {
            let op = pick_op(body, index, |op| body.is(op, &arith::CONSTANT) && !steers_loop(body, op))?;
            let value = cx.splat_attr(number as u128, body.ty(body.result(op, 0)));
            module[id].set_prop(op, "value", value);
        }
        Edit::SwapOperands(index) => {
            let op = pick_op(body, index, |op| body.is(op, &arith::SUBI) || body.is(op, &arith::CMPI))?;
            let operands = body.operands(op).to_vec();
            module[id].set_operand(op, 0, operands[1]);
            module[id].set_operand(op, 1, operands[0]);
        }
        Edit::Redirect(call, callee) => {
            let callee = *callee.get(&functions);
            let program = Program::new(cx, module).unwrap();
            let suits = |op| {
                let old = program.direct_callee(id, body.op(cx, op));
                old.is_some_and(|old| signature(&module[old]) == signature(&module[callee]))
            };
            let call = pick_op(body, call, suits)?;
            let callee = symbol(module, callee);
            module[id].set_prop(call, "callee", callee);
        }
        Edit::ToggleVisibility => {
            let private = body.prop(root, "sym_visibility").is_none().then(|| cx.str_attr("private"));
            module[id].set_prop(root, "sym_visibility", private);
        }
        Edit::Mention(place) => {
            let attrs = cx.with_entry(None, "test.address", Some(symbol(module, id)));
            let place = place.map_or(module.top(), |place| *place.get(&functions));
            let op = module[place].root();
            module[place].set_attrs(op, attrs);
        }
        Edit::Remember => earlier.push((id, body.clone())),
        Edit::Restore => {
            let (id, body) = earlier.pop()?;
            module[id] = body;
        }
        Edit::SwapWith(other) => {
            let other = Some(*other.get(&functions)).filter(|&other| other != id)?;
            let taken = std::mem::take(&mut module[id]);
            module[id] = std::mem::replace(&mut module[other], taken);
            earlier.clear();
        }
        Edit::AddCopy => {
            let mut copy = body.clone();
            copy.set_prop(root, "sym_name", cx.str_attr(&format!("copy{}", module.body_count())));
            module.add(module.top(), copy);
        }
    }
    Some(())
}

/// A step must stay positive.
fn steers_loop(body: &Body, constant: Op) -> bool {
    body.users(body.result(constant, 0)).any(|user| body.is(user, &laneflow_ir::dialects::scf::FOR))
}

/// Two random programs, whose private helpers the edits then make call each other.
fn source(parts: &[Vec<u8>; 2], ty: u8) -> String {
    let [first, second] = parts.each_ref().map(|bytes| programs::write(&[&[ty], &bytes[..]].concat()).0);
    let second = second.split_once('\n').unwrap().1.replace("@main", "@other").replace("@helper", "@aide");
    first + &second
}

fn check(source: &str, actions: Vec<Action>) -> Result<(), TestCaseError> {
    let cx = &Context::new();
    let mut module = parse(cx, source);
    let mut earlier = Vec::new();
    let whole = Action::Ask(View { picked: None, calls: FollowedCalls::All });
    for action in [whole.clone()].into_iter().chain(actions).chain([whole]) {
        // A clone has the same ids and an empty cache.
        let mut fresh = module.clone();
        match action {
            Action::Ask(view) => {
                let cached = view.of(cx, &module);
                let fresh = view.of(cx, &fresh);
                prop_assert!(*cached.forward(&Ranges) == fresh.solver().serial().forward(&Ranges));
                prop_assert!(*cached.backward(&Liveness) == fresh.solver().serial().backward(&Liveness));
                for multiple in [1, 16] {
                    let mut pointers = Pointers::default();
                    pointers.input_multiple = multiple;
                    prop_assert!(*cached.forward(&pointers) == fresh.solver().serial().forward(&pointers));
                }
                prop_assert_eq!(&*cached.analysis(&Listing), &Listing.solve(&fresh));
            }
            Action::Pass(index) => {
                let name = index.get(laneflow_transforms::PASSES).name;
                let options = if name.ends_with("narrowing") { "int-bitwidths-supported=4,16" } else { "" };
                let step = registry().create(name, options).unwrap();
                let [cached, fresh] = [&mut module, &mut fresh].map(|module| {
                    step.pass().run(cx, module, &[module.top()], &mut String::new()).unwrap();
                    text::print(cx, module, PrintOptions::default())
                });
                prop_assert_eq!(cached, fresh);
                // A remembered body may call what the pass has removed or changed.
                earlier.clear();
            }
            Action::Edit(function, edit) => {
                let functions = defined_functions(&module, &[module.top()]);
                if !functions.is_empty() {
                    apply(cx, &mut module, *function.get(&functions), edit, &mut earlier);
                }
            }
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn cached_facts_equal_fresh_ones_after_any_history(
        parts in [vec(any::<u8>(), 0..400), vec(any::<u8>(), 0..400)],
        ty: u8,
        actions in vec(any_action(), 0..24),
        threads in 1..4_usize,
    ) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| check(&source(&parts, ty), actions))?;
    }
}

const THREE: &str = "
    func.func private @double(%x: i32) -> i32 { %y = arith.addi %x, %x : i32  return %y : i32 }
    func.func @caller(%x: i32) -> i32 {
      %c = arith.constant 7 : i32
      %low = arith.andi %x, %c : i32
      %y = call @double(%low) : (i32) -> i32
      return %y : i32
    }
    func.func @alone(%x: i32) -> i32 { %c = arith.constant 3 : i32  %y = arith.remui %x, %c : i32  return %y : i32 }";

/// How many functions have had their ranges solved.
fn solved(module: &Module) -> usize {
    module.analysis_work()[std::any::type_name::<Ranges>()].solved
}

/// How many more are solved for the ranges of the whole module.
fn cost_of_asking(cx: &Context, module: &Module) -> usize {
    let before = solved(module);
    Program::new(cx, module).unwrap().forward(&Ranges);
    solved(module) - before
}

#[test]
fn only_edited_functions_are_solved_again() {
    let cx = &Context::new();
    let mut module = parse(cx, THREE);
    let [double, caller, alone] = module.functions(module.top())[..] else { panic!() };
    let first = Program::new(cx, &module).unwrap().forward(&Ranges);
    assert_eq!(solved(&module), 3);
    assert!(Arc::ptr_eq(&first, &Program::new(cx, &module).unwrap().forward(&Ranges)));
    drop(first);

    let constant = module[caller].walk().next().unwrap();
    let seven = module[caller].prop(constant, "value");
    module[caller].set_prop(constant, "value", seven);
    let start = module[caller].start(module[caller].entry().unwrap());
    module[caller].place(constant, start);
    assert_eq!(cost_of_asking(cx, &module), 0, "edits that change nothing");

    module[caller].set_prop(constant, "value", cx.int_attr(3, laneflow_ir::Type::I32));
    assert_eq!(cost_of_asking(cx, &module), 1);
    let sum = module[double].result(module[double].walk().next().unwrap(), 0);
    let ranges = Program::new(cx, &module).unwrap().forward(&Ranges);
    assert_eq!(ranges.fact(double.into(), sum.into()).range().unwrap().unsigned_max(), 6);
    drop(ranges);

    Program::within(cx, &module, &[alone]).unwrap().forward(&Ranges);
    assert_eq!(solved(&module), 4, "an open function is the same in any view");
    assert_eq!(cost_of_asking(cx, &module), 1, "only a call can mean something else in another view");

    let root = module[double].root();
    module[double].set_attrs(root, cx.with_entry(None, "test.note", Some(laneflow_ir::Attr::TRUE)));
    assert_eq!(cost_of_asking(cx, &module), 2, "a caller can see its callee's root op");
}

#[test]
fn a_held_solution_stays_as_it_was() {
    let cx = &Context::new();
    let mut module = parse(cx, THREE);
    let alone = module.functions(module.top())[2];
    let held = Program::new(cx, &module).unwrap().forward(&Ranges);
    let constant = module[alone].walk().next().unwrap();
    module[alone].set_prop(constant, "value", cx.int_attr(5, laneflow_ir::Type::I32));
    let new = Program::new(cx, &module).unwrap().forward(&Ranges);
    let value = module[alone].result(constant, 0);
    let numbers = [held, new].map(|ranges| ranges.fact(alone.into(), value.into()).as_constant());
    assert_eq!(numbers, [Some(3), Some(5)]);
}

#[test]
fn passes_share_their_solves_until_the_last_has_run() {
    let cx = &Context::new();
    let mut module = parse(cx, THREE);
    let mut passes = PassManager::default();
    for name in ["int-range-optimizations", "cse", "arith-unsigned-when-equivalent", "int-range-optimizations"] {
        passes.push(registry().create(name, "").unwrap());
    }
    let add_an_op = |_: &Context, module: &mut Module, _: &[BodyId]| {
        let caller = module.functions(module.top())[1];
        let body = &mut module[caller];
        let mask = body.walk().nth(1).unwrap();
        let copy = body.create(
            &laneflow_ir::NewOp::mapped(body, mask, |value| value).result(laneflow_ir::Type::I32),
            body.loc(mask),
        );
        body.place(copy, Point::Before(mask));
        Ok(())
    };
    passes.insert(2, Step::new("add-an-op", Box::new(WholeModule(add_an_op))));
    passes.run(cx, &mut module).unwrap();
    assert_eq!(solved(&module), 3 + 1);
    assert_eq!(cost_of_asking(cx, &module), 3);
}

//! The ops and callees to which an embedder gives [`Semantics`].

use laneflow_ir::dialects::{keys, llvm};
use laneflow_ir::row::Control;
use laneflow_ir::{OpRef, Value};

use super::decoder::Decoder;
use super::types::{Result, element, shape};
use crate::array::shape_text;
use crate::failure::{Fault, Outcome};
use crate::machine::Machine;
use crate::memory::Spaces;
use crate::program::Runner;
use crate::registers::Slots;
use crate::semantics::{Form, Function};
use crate::{Array, Callees, Element, Failure, FailureKind, Id, Semantics};

pub(super) const CALLEES_HELP: &str =
    "a program that embeds Laneflow can say what it does, in the simulator's `Callees`";

/// An operand or a result, as an embedder's function sees it.
struct Port {
    slots: Slots,
    element: Element,
    /// Of its array. That of a collective starts with the lanes.
    shape: Vec<usize>,
}

impl Port {
    /// The elements of each of some neighbouring lanes in turn, from `first_lane` on.
    fn read(&self, m: &Machine<'_>, first_lane: usize) -> Array {
        let count = self.slots.count;
        let bits = |number| m.regs[self.slots.at(number % count, first_lane + number / count)];
        Array::from_fn(self.element, &self.shape, bits)
    }

    fn write(&self, m: &mut Machine<'_>, first_lane: usize, array: &Array) {
        let count = self.slots.count;
        for (number, bits) in array.bits().enumerate() {
            m.regs[self.slots.at(number % count, first_lane + number / count)] = bits;
        }
    }
}

/// An embedder's function, bound to the registers of one op.
struct Call {
    function: Function,
    operands: Vec<Port>,
    results: Vec<Port>,
}

impl Call {
    fn read(&self, m: &Machine<'_>, first_lane: usize) -> Vec<Array> {
        self.operands.iter().map(|operand| operand.read(m, first_lane)).collect()
    }

    fn write(&self, m: &mut Machine<'_>, first_lane: usize, answer: &[Array]) {
        self.results.iter().zip(answer).for_each(|(result, array)| result.write(m, first_lane, array));
    }

    /// What the function gives, if that has the types of the results.
    fn answer(&self, operands: &[Array]) -> Outcome<Vec<Array>> {
        let answer = (self.function)(operands).map_err(|rule| Fault::new(FailureKind::Illegal, None, rule))?;
        let given = answer.iter().map(|array| (array.element(), array.shape()));
        let wanted = self.results.iter().map(|result| (result.element, &result.shape[..]));
        if given.clone().eq(wanted.clone()) {
            return Ok(answer);
        }
        let complaint = format_args!(
            "cannot be simulated: its semantics give ({}), but must give ({})",
            type_list(given),
            type_list(wanted)
        );
        Err(Fault::new(FailureKind::Unsupported, None, complaint))
    }

    fn run_in_each(&self, m: &mut Machine<'_>) -> Outcome {
        // In tile code all lanes hold the same tiles, and one answer serves them all.
        let mut last: Option<(Vec<Array>, Vec<Array>)> = None;
        for lane in m.lanes() {
            let operands = self.read(m, lane);
            let answer = match last.take() {
                Some((earlier, answer)) if earlier == operands => answer,
                _ => self.answer(&operands).map_err(|fault| fault.in_lane(lane))?,
            };
            self.write(m, lane, &answer);
            last = Some((operands, answer));
        }
        Ok(())
    }

    fn run_in_all(&self, m: &mut Machine<'_>) -> Outcome {
        m.meet()?;
        let answer = self.answer(&self.read(m, 0))?;
        self.write(m, 0, &answer);
        Ok(())
    }

    fn registers(&self) -> usize {
        self.operands.iter().chain(&self.results).map(|port| port.slots.count).sum()
    }
}

fn type_list<'a>(types: impl Iterator<Item = (Element, &'a [usize])>) -> String {
    types.map(|(element, shape)| format!("{}{element}", shape_text(shape))).collect::<Vec<_>>().join(", ")
}

/// The name of the function or the intrinsic that an op calls.
fn callee_name<'a>(op: OpRef<'a>) -> Option<&'a str> {
    match op.def().control {
        Control::Call => op.text(keys::CALLEE),
        _ => op.is(&llvm::CALL_INTRINSIC).then(|| op.text(llvm::CallIntrinsic::intrinsic))?,
    }
}

/// What an embedder says of an op, or of what it calls.
pub(super) fn semantics(op: OpRef<'_>) -> Option<Semantics> {
    let of_callee = || op.cx.extension::<Callees>()?.get(callee_name(op)?);
    op.def().interface().copied().or_else(of_callee)
}

/// Whether an embedder's op needs a register for each lane.
pub(super) fn tells_lanes_apart(op: OpRef<'_>, semantics: Semantics) -> bool {
    match semantics.behavior_of(op).map(|behavior| behavior.0) {
        Ok(Form::Collective(_)) => true,
        Ok(Form::Id(id)) => id.differs_between_lanes(),
        _ => false,
    }
}

pub(super) fn reads_subgroup_id(op: OpRef<'_>, semantics: Semantics) -> bool {
    matches!(semantics.behavior_of(op).map(|behavior| behavior.0), Ok(Form::Id(Id::Subgroup)))
}

impl Decoder<'_> {
    pub(super) fn foreign(&mut self, op: OpRef<'_>, semantics: Semantics) -> Result {
        if !op.body.regions(op.id).is_empty() {
            return Err(Failure::unsupported(op, "its semantics cannot run its regions"));
        }
        let form = semantics.behavior_of(op).map_err(|why| Failure::unsupported(op, why))?.0;
        match callee_name(op) {
            Some(name) => self.called(name, |this| this.in_form(op, form)),
            None => self.in_form(op, form),
        }
    }

    fn in_form(&mut self, op: OpRef<'_>, form: Form) -> Result {
        match form {
            Form::Pure(function) => {
                let call = self.bind(op, function, None)?;
                self.emit(call.registers(), move |m| call.run_in_each(m));
            }
            Form::Collective(_) if self.program.runner != Runner::Lane => {
                return Err(Failure::unsupported(op, "it is a collective of lanes, in code for a whole workgroup"));
            }
            Form::Collective(function) => {
                let call = self.bind(op, function, Some(self.program.width))?;
                self.emit(call.registers(), move |m| call.run_in_all(m));
            }
            Form::Id(id) if op.results().len() == 1 && op.cx.int_width(op.result_type()).is_some() => {
                self.id(op, id)?
            }
            Form::Id(_) => return Err(Failure::unsupported(op, "an id is one integer result")),
            Form::Barrier | Form::Fence if op.results().len() > 0 => {
                return Err(Failure::unsupported(op, "a barrier or a fence has no results"));
            }
            Form::Barrier => self.barrier(),
            Form::Fence => self.fence(Spaces::ALL),
        }
        Ok(())
    }

    /// Gives the op's results their registers. A collective has a count of `lanes`.
    fn bind(&mut self, op: OpRef<'_>, function: Function, lanes: Option<usize>) -> Result<Call> {
        self.place_all(op, op.results())?;
        let port = |value: Value| {
            let ty = op.body.ty(value);
            if op.cx.shape(ty) != op.cx.vector_shape(ty) {
                let ty = op.cx.type_text(ty);
                return Err(Failure::unsupported(op, format_args!("semantics take scalars and vectors, not `{ty}`")));
            }
            let shape = lanes.into_iter().chain(shape(op.cx, ty)).collect();
            Ok(Port { slots: self.get(value), element: element(op, ty)?, shape })
        };
        let operands = op.operands().iter().copied().map(port).collect::<Result<_>>()?;
        let results = op.results().map(port).collect::<Result<_>>()?;
        Ok(Call { function, operands, results })
    }
}

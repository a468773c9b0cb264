//! The semantics of the shuffle that a target gets by default, which the simulator is told as an embedder would tell it.

use crate::ir::{Context, OpRef, Type};
use crate::lowering::opencl;
use crate::sim::{Array, Behavior, Callees, Semantics};

pub(crate) fn register(cx: &mut Context) {
    for word in [Type::I32, Type::F32] {
        let symbol = opencl::shuffle_symbol(cx, word);
        cx.extension_mut::<Callees>().insert(symbol, Semantics::new(shuffle));
    }
}

/// `OpGroupNonUniformShuffle`, where all lanes take part.
fn shuffle(_: OpRef<'_>) -> Result<Behavior, String> {
    Ok(Behavior::collective(|operands| {
        let [_scope, words, sources] = operands else { return Err("takes a scope, a value and a lane".into()) };
        let given: Vec<u64> = words.bits().collect();
        let read: Option<Vec<u64>> = sources.bits().map(|lane| given.get(lane as usize).copied()).collect();
        let read = read.filter(|read| read.len() == given.len()).ok_or("reads a lane that the subgroup lacks")?;
        Ok(vec![Array::from_fn(words.element(), words.shape(), |lane| read[lane])])
    }))
}

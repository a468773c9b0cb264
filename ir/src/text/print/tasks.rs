//! Printing in parallel and writing in order, with little of the text in memory at a time.

use rayon::prelude::*;

/// A task prints at least this many lines into its buffer.
pub(super) const LINES_PER_TASK: usize = 1024;
/// The tasks of one batch run while the text of the batch before is written.
const TASKS_PER_BATCH: usize = 16;

/// Takes the parts of a text, one after another.
pub(super) type Sink<'a, E> = &'a mut dyn FnMut(&str) -> Result<(), E>;

/// Gives `sink` what `print` makes of each run of `items`, given roughly how many `lines` each item takes.
pub(super) fn in_order<T: Sync, E>(
    items: &[T],
    lines: impl Fn(&T) -> usize,
    print: impl Fn(&[T]) -> String + Sync,
    sink: Sink<'_, E>,
) -> Result<(), E> {
    let mut gathered = 0;
    let fills_task = |item: &T| {
        gathered += lines(item);
        let is_full = gathered >= LINES_PER_TASK;
        gathered = if is_full { 0 } else { gathered };
        is_full
    };
    let tasks: Vec<&[T]> = items.split_inclusive(fills_task).collect();
    if let [only] = tasks[..] {
        return sink(&print(only));
    }
    let mut ready = Vec::<String>::new();
    for batch in tasks.chunks(TASKS_PER_BATCH) {
        let earlier = std::mem::take(&mut ready);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| ready = batch.par_iter().map(|task| print(task)).collect());
            earlier.into_iter().try_for_each(|text| sink(&text))
        })?;
    }
    ready.iter().try_for_each(|text| sink(text))
}

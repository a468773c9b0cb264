//! What a check is asked for.

use crate::chip::Chip;
use crate::launch::options::RunOptions;

/// What to check. Start from [`CheckOptions::new`], or for a card's own chip from the default, and set the fields that
/// differ.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The target and the launch. With no name, every kernel is checked, and with no arguments, all are random.
    ///
    /// Where neither these nor the kernel give the grid or the subgroups, a few small launches are tried until the source
    /// runs. The source always runs in the simulator; the device is for the compiled code.
    pub run: RunOptions,
    /// The name and text of a file to compile in place of the source, such as the same kernel written for lanes.
    /// With a [manifest](RunOptions::manifest), this is the artifact.
    pub against: Option<(String, String)>,
    /// The relative error to allow in floats. By default there is none, unless compiling or the card may
    /// change a rounding.
    pub tolerance: Option<f64>,
    /// The most launches to try after the first, with odd and zero sizes, skewed buffers and overlapping arguments.
    /// The default is [`Self::TRIALS`].
    pub trials: Option<usize>,
}

impl CheckOptions {
    /// The most trials, by default.
    pub const TRIALS: usize = 32;

    /// Checks every kernel for a chip, on random arguments.
    pub fn new(target: Chip) -> Self {
        Self { run: RunOptions { target: Some(target), ..RunOptions::default() }, ..Self::default() }
    }

    /// Where the compiled code runs, as an error says it.
    pub(super) fn occasion(&self, card: Option<&str>) -> String {
        match (card, self.run.target) {
            (Some(card), _) => format!("on the {card}"),
            (None, Some(chip)) => format!("compiled for {chip}"),
            (None, None) => "in the other file".into(),
        }
    }
}

//! The banks of NVIDIA's shared memory. Consecutive 32-bit words lie in consecutive banks, and a bank serves one word
//! at a time.

use crate::failure::{FailureKind, Fault, Outcome};

const BANKS: usize = 32;
const WORD_BYTES: usize = 4;

/// Fails if two lanes that are served together want different words of one bank. Each lane, in rising order, accesses
/// `length` bytes at its address, so that with 16 bytes a phase is a quarter of the warp.
pub(crate) fn check(accesses: impl Iterator<Item = (usize, u64)>, length: usize) -> Outcome {
    let words = length / WORD_BYTES;
    let phase = |lane: usize| lane * words / BANKS;
    let mut last_served = [None; BANKS];
    for (lane, address) in accesses {
        for word in (address / WORD_BYTES as u64..).take(words) {
            let bank = (word % BANKS as u64) as usize;
            if let Some((other, other_word)) = last_served[bank].replace((lane, word))
                && phase(other) == phase(lane)
                && other_word != word
            {
                let complaint = format_args!("wants another word of bank {bank} than lane {other} does");
                return Err(Fault::new(FailureKind::BankConflict, Some(lane), complaint));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    /// The first lane with a conflict, where neighbours are `stride` bytes apart.
    fn conflict(stride: u64, length: usize) -> Option<usize> {
        super::check((0..32).map(|lane| (lane, lane as u64 * stride)), length).err()?.lane
    }

    #[test]
    fn only_different_words_of_a_bank_in_one_phase_conflict() {
        assert_eq!([conflict(4, 4), conflict(8, 8), conflict(16, 16), conflict(0, 16), conflict(144, 16)], [None; 5]);
        assert_eq!([conflict(8, 4), conflict(16, 8), conflict(32, 16), conflict(128, 16)], [16, 8, 4, 1].map(Some));
    }
}

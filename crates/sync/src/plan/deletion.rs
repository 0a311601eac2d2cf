//! The order of a cascading deletion: the last wave goes first.

/// An object that a cascade must remove.
#[derive(Clone, Copy, Debug, Default)]
pub struct Doomed {
    /// Its sync wave.
    pub wave: i64,
    /// Whether it is being deleted already.
    pub terminating: bool,
    /// Whether it needs a confirmation that nobody has given.
    pub unconfirmed: bool,
}

/// What a cascade does next. The numbers are positions among the objects.
#[derive(Debug, PartialEq, Eq)]
pub enum Removal {
    /// Delete nothing until these are confirmed.
    Confirm(Vec<usize>),
    /// Delete these.
    Delete(Vec<usize>),
    /// Come back when the last wave is gone.
    Wait,
    /// Nothing is left.
    Done,
}

/// Decides the next step of a cascade over the objects that are still there.
pub fn next_removal(objects: &[Doomed]) -> Removal {
    let Some(wave) = objects.iter().map(|object| object.wave).max() else { return Removal::Done };
    let select = |wanted: &dyn Fn(&Doomed) -> bool| (0..objects.len()).filter(|&at| wanted(&objects[at])).collect();
    let unconfirmed: Vec<usize> = select(&|object| object.unconfirmed && !object.terminating);
    let due: Vec<usize> = select(&|object| object.wave == wave && !object.terminating);
    match (unconfirmed.is_empty(), due.is_empty()) {
        (false, _) => Removal::Confirm(unconfirmed),
        (true, false) => Removal::Delete(due),
        (true, true) => Removal::Wait,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cascade_goes_from_the_last_wave_to_the_first_once_all_is_confirmed() {
        let at = |wave| Doomed { wave, ..Doomed::default() };
        let going = |wave| Doomed { terminating: true, ..at(wave) };
        let guarded = |wave| Doomed { unconfirmed: true, ..at(wave) };
        let cases = [
            (vec![], Removal::Done),
            (vec![at(-1), at(2), at(0), at(2)], Removal::Delete(vec![1, 3])),
            (vec![at(0), going(2)], Removal::Wait),
            (vec![going(0), at(2)], Removal::Delete(vec![1])),
            (vec![going(2), at(2)], Removal::Delete(vec![1])),
            (vec![guarded(0), at(2)], Removal::Confirm(vec![0])),
        ];
        for (objects, expected) in cases {
            assert_eq!(next_removal(&objects), expected, "{objects:?}");
        }
    }
}

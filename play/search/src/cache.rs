//! Recent answers of a network. Searches reuse earlier ones through it, since sequential halving
//! needs a root without visits.

/// A table in which each position has one place, and a newer answer replaces an older one.
pub struct Cache {
    cells: usize,
    /// Keys and values. Any number can be a key, so it is the value that marks an empty place.
    entries: Vec<(u64, f32)>,
    logits: Vec<f32>,
    /// Mixed into the keys. Changing it forgets everything without touching the memory.
    epoch: u64,
}

impl Cache {
    pub fn new(cells: usize, entries: usize) -> Cache {
        let entries = entries.next_power_of_two();
        Cache {
            cells,
            entries: vec![(0, f32::NAN); entries],
            logits: vec![0.0; entries * cells],
            epoch: 0,
        }
    }

    pub fn forget(&mut self) {
        self.epoch = self.epoch.wrapping_add(0x9e37_79b9_7f4a_7c15);
    }

    fn place(&self, key: u64) -> usize {
        key as usize & (self.entries.len() - 1)
    }

    /// The value of a position that is held, whose logits are then copied out.
    pub fn get(&self, key: u64, logits: &mut [f32]) -> Option<f32> {
        let place = self.place(key);
        let (held, value) = self.entries[place];
        (held == key ^ self.epoch && !value.is_nan()).then(|| {
            logits.copy_from_slice(&self.logits[place * self.cells..][..self.cells]);
            value
        })
    }

    pub fn put(&mut self, key: u64, value: f32, logits: &[f32]) {
        let place = self.place(key);
        self.entries[place] = (key ^ self.epoch, value);
        self.logits[place * self.cells..][..self.cells].copy_from_slice(logits);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The empty board's key is zero.
    #[test]
    fn only_what_was_put_in_since_the_last_forgetting_is_found() {
        let (mut cache, mut logits) = (Cache::new(2, 8), [0.0; 2]);
        for _ in 0..3 {
            for key in [cache.epoch, 0, 1] {
                assert_eq!(cache.get(key, &mut logits), None);
            }
            cache.put(0, 0.5, &[1.0, 2.0]);
            assert_eq!((cache.get(0, &mut logits), logits), (Some(0.5), [1.0, 2.0]));
            cache.forget();
        }
    }
}

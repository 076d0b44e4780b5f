//! The stable sort behind sorted pools, token batches and aspect groups.

/// Sorts one pool after another, in the same scratch space.
#[derive(Default)]
pub(crate) struct Sorter {
    keyed: Vec<(u64, usize)>,
    sorted: Vec<(u64, usize)>,
    starts: Vec<usize>,
}

impl Sorter {
    /// The pairs of a key and an item, by key, and with equal keys as they came.
    pub(crate) fn sort(&mut self, pool: impl Iterator<Item = (u64, usize)>) -> &[(u64, usize)] {
        let Self { keyed, sorted, starts } = self;
        keyed.clear();
        keyed.extend(pool);
        let widen =
            |(least, most): (u64, u64), &(key, _): &(u64, _)| (least.min(key), most.max(key));
        let (least, most) = keyed.iter().fold((u64::MAX, 0), widen);
        if keyed.is_empty() || (most - least) / 8 > keyed.len() as u64 {
            keyed.sort_by_key(|&(key, _)| key);
            return keyed;
        }

        // Keys such as lengths have few values, and counting those is several times as fast.
        starts.clear();
        starts.resize((most - least) as usize + 1, 0);
        for (key, _) in &*keyed {
            starts[(key - least) as usize] += 1;
        }
        let mut total = 0;
        for start in &mut *starts {
            (*start, total) = (total, total + *start);
        }
        sorted.resize(keyed.len(), (0, 0));
        for &pair in &*keyed {
            let start = &mut starts[(pair.0 - least) as usize];
            sorted[*start] = pair;
            *start += 1;
        }
        sorted
    }
}

//! A description of any batch sampler for property tests, and checks of the batches that it yields.

use std::sync::Arc;

use sampling::{
    Batch, Batches, Checkpoint, Epoch, Error, FixedSize, MultiScale, Order, Oversize, Shard, Size,
    Tail, TokenBudget,
};

use crate::support::shards;

const EPOCH: u64 = 2;

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    FixedSize,
    Tokens { max_tokens: usize, most: usize, multiple: usize, pool: usize, oversize: Oversize },
    MultiScale { heights: Vec<usize>, grouped: bool },
}

/// The settings that may change within an epoch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct BatchLayout {
    pub(crate) world_size: usize,
    pub(crate) batch_size: usize,
    pub(crate) tail: Tail,
}

#[derive(Debug)]
pub(crate) struct Job {
    pub(crate) kind: Kind,
    pub(crate) order: Arc<dyn Order>,
    pub(crate) lengths: Vec<usize>,
    pub(crate) ratios: Vec<f64>,
}

impl Job {
    pub(crate) fn build(
        &self,
        shard: Shard,
        BatchLayout { batch_size, tail, .. }: BatchLayout,
    ) -> Result<Batches, Error> {
        let order = Arc::clone(&self.order);
        match self.kind {
            Kind::FixedSize => FixedSize::new(order, batch_size).shard(shard).tail(tail).build(),
            Kind::Tokens { max_tokens, most, multiple, pool, oversize } => {
                let sampler = TokenBudget::new(order, &*self.lengths, max_tokens);
                let sampler = sampler.max_batch_size(most).pad_to_multiple(multiple);
                sampler.pool_size(pool).oversize(oversize).shard(shard).tail(tail).build()
            }
            Kind::MultiScale { ref heights, grouped } => {
                let sizes = heights.iter().map(|&height| Size { height, width: 24 });
                let mut sampler = MultiScale::new(order, sizes, batch_size).constant_pixels(true);
                if grouped {
                    sampler = sampler.aspect_ratios(&*self.ratios);
                }
                sampler.multiple_of(Size { height: 1, width: 4 }).shard(shard).tail(tail).build()
            }
        }
    }

    pub(crate) fn start(
        &self,
        layout: BatchLayout,
        from: Option<&Checkpoint>,
    ) -> Result<Vec<Epoch>, Error> {
        let start = |shard| {
            let batches = self.build(shard, layout)?;
            from.map_or_else(|| Ok(batches.epoch(EPOCH)), |from| batches.resume(from))
        };
        shards(layout.world_size).map(start).collect()
    }

    fn is_skipped(&self, index: usize) -> bool {
        matches!(self.kind, Kind::Tokens { max_tokens, multiple, oversize: Oversize::Skip, .. }
            if self.lengths[index].next_multiple_of(multiple) > max_tokens)
    }

    /// The most samples that a batch like this one may hold.
    fn limit(&self, batch: &Batch, batch_size: usize) -> usize {
        match self.kind {
            Kind::FixedSize => batch_size,
            Kind::Tokens { max_tokens, most, multiple, .. } => {
                let longest = batch.indices().iter().map(|&index| self.lengths[index]).max();
                (max_tokens / longest.unwrap().next_multiple_of(multiple)).clamp(1, most)
            }
            Kind::MultiScale { ref heights, .. } => {
                (batch_size * heights[0] / batch.size().unwrap().height).max(1)
            }
        }
    }

    fn check_step(&self, step: &[&Batch], BatchLayout { batch_size, tail, .. }: BatchLayout) {
        let order = self.order.epoch(EPOCH);
        let may_be_short =
            matches!(tail, Tail::Even | Tail::Uneven) || matches!(self.kind, Kind::Tokens { .. });
        for batch in step {
            let (count, limit) = (batch.indices().len(), self.limit(batch, batch_size));
            assert!((1..=limit).contains(&count) && (count == limit || may_be_short));
            assert_eq!((batch.step(), batch.size()), (step[0].step(), step[0].size()));
            assert!(batch.repeats() == 0 || batch.may_repeat());
            assert!(batch.repeats() == 0 || tail == Tail::Pad || (tail, count) == (Tail::Even, 1));
            let at_positions = batch.positions().iter().map(|&at| order.get(at).unwrap());
            assert!(at_positions.eq(batch.indices().iter().copied()));
        }
        if let Kind::MultiScale { grouped: true, .. } = self.kind {
            let ratios = step.iter().flat_map(|it| it.indices()).map(|&index| self.ratios[index]);
            let size = step[0].size().unwrap();
            let needed = (size.height as f64 * ratios.fold(0.0, f64::max)).ceil() as usize;
            assert_eq!(size.width, needed.next_multiple_of(4).min(24));
        }
    }

    /// Checks and returns each rank's remaining batches, given how often each sample was already
    /// `seen`.
    pub(crate) fn check_rest(
        &self,
        ranks: &[Epoch],
        layout: BatchLayout,
        seen: &[usize],
    ) -> Vec<Vec<Batch>> {
        let rest: Vec<Vec<_>> = ranks.iter().map(|rank| rank.clone().collect()).collect();
        for (rank, batches) in ranks.iter().zip(&rest) {
            assert_eq!((rank.len(), rank.is_over()), (batches.len(), rest[0].is_empty()));
            assert!(rest[0].len() - batches.len() <= usize::from(layout.tail == Tail::Uneven));
            assert!(batches.last().is_none_or(|last| last.step() + 1 == rank.total_steps()));
            assert_eq!(
                rank.clone().nth(batches.len() / 2).as_ref(),
                batches.get(batches.len() / 2)
            );
        }
        for step in 0..rest[0].len() {
            self.check_step(&rest.iter().filter_map(|it| it.get(step)).collect::<Vec<_>>(), layout);
        }
        let mut seen = seen.to_vec();
        rest.iter().flatten().for_each(|batch| count(batch, &mut seen));
        for (index, times) in seen.into_iter().enumerate() {
            let due = usize::from(!self.is_skipped(index));
            assert!(times == due || (times == 0 && layout.tail == Tail::Drop), "sample {index}");
        }
        // `Tail::Even` may repeat a sample only if no batch can be split any further.
        if layout.tail == Tail::Even && rest.iter().flatten().any(|batch| batch.repeats() > 0) {
            assert!(self.order.random_seed().is_some());
            assert!(rest.iter().flatten().all(|batch| batch.indices().len() == 1));
        }
        rest
    }
}

pub(crate) fn count(batch: &Batch, seen: &mut [usize]) {
    for &index in &batch.indices()[..batch.indices().len() - batch.repeats()] {
        seen[index] += 1;
    }
}

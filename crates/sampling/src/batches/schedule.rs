//! Steps, their tails and each rank's share, for every batch sampler.
//!
//! What is dealt here are numbered *units*. They are single positions, except under a token
//! budget, where they are whole batches.

use std::iter::StepBy;
use std::ops::Range;
use std::sync::Arc;

use crate::memory::{self, Refused};
use crate::order::permutation;
use crate::{Generator, Indices, Shard, Size, Tail};

/// The units of one rank in one step.
pub(super) type Share = StepBy<Range<usize>>;

/// A kind of step.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) size: Option<Size>,
    pub(crate) batch_size: usize,
}

/// The units that all ranks share out in one step. Those past the last unit are repeats.
#[derive(Debug, Clone)]
pub(super) struct Step {
    pub(super) size: Option<Size>,
    pub(super) units: Range<usize>,
}

/// One full step of each shape.
#[derive(Debug, Clone)]
pub(super) struct Round {
    shapes: Arc<[Shape]>,
    /// Where each shape's step starts, and then the round's length.
    offsets: Arc<[usize]>,
    world_size: usize,
}

impl Round {
    /// `None` if a unit, up to one round past the last of `most_units`, would overflow.
    pub(super) fn new(shapes: Vec<Shape>, world_size: usize, most_units: usize) -> Option<Self> {
        let mut offsets = vec![0];
        let mut end = 0_usize;
        for shape in &shapes {
            end = end.checked_add(shape.batch_size.checked_mul(world_size)?)?;
            offsets.push(end);
        }
        end.checked_add(most_units)?;
        Some(Self { shapes: shapes.into(), offsets: offsets.into(), world_size })
    }

    pub(super) fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    fn len(&self) -> usize {
        self.offsets[self.shapes.len()]
    }

    fn full_steps_in(&self, units: usize) -> usize {
        let in_last_round = self.offsets[1..].partition_point(|&end| end <= units % self.len());
        units / self.len() * self.shapes.len() + in_last_round
    }

    fn step(&self, number: usize) -> Step {
        let (base, shape) = (number / self.shapes.len() * self.len(), number % self.shapes.len());
        let units = base + self.offsets[shape]..base + self.offsets[shape + 1];
        Step { size: self.shapes[shape].size, units }
    }
}

/// How units fall into steps: full ones that go round the shapes, and then the tail. It is the same
/// for every rank.
#[derive(Debug)]
pub(super) struct Schedule {
    round: Round,
    units: usize,
    full_steps: usize,
    /// The order in which the full steps are taken, if they are shuffled.
    step_order: Option<Indices>,
    tail: Vec<Step>,
    pads: bool,
}

impl Schedule {
    /// Where the even tail is impossible, it [`repeats`](Self::repeats) as few units as it can.
    pub(super) fn new(round: Round, units: usize, tail: Tail) -> Self {
        let (world_size, full_steps) = (round.world_size, round.full_steps_in(units));
        let mut last = round.step(full_steps);
        let (step_order, pads) = (None, tail == Tail::Pad);
        let mut schedule = Self { round, units, full_steps, step_order, tail: Vec::new(), pads };

        let left = units - last.units.start;
        if left == 0 {
            return schedule;
        }
        match tail {
            Tail::Drop => return schedule,
            Tail::Pad => {}
            Tail::Even if left < world_size => {
                let given_up = schedule.give_up(world_size - left);
                last.units.start -= given_up;
                last.units.end = last.units.start + world_size;
            }
            Tail::Even | Tail::Uneven => last.units.end = units,
        }
        schedule.tail.push(last);
        schedule
    }

    /// Frees the last `count` units, fewer than one a rank, by shortening the latest step that can
    /// spare them. That step and those after it join the tail. Returns `count`, or 0 if none can.
    fn give_up(&mut self, count: usize) -> usize {
        let shapes = self.round.shapes();
        let mut last_round = (0..self.full_steps).rev().take(shapes.len());
        let Some(donor) = last_round.find(|step| shapes[step % shapes.len()].batch_size > 1) else {
            return 0;
        };
        for number in donor..self.full_steps {
            let mut step = self.round.step(number);
            step.units.end -= count;
            if number > donor {
                step.units.start -= count;
            }
            self.tail.push(step);
        }
        self.full_steps = donor;
        count
    }

    /// Shuffles the full steps. The tail stays last.
    pub(super) fn shuffle(&mut self, generator: &mut Generator) {
        self.step_order = Some(permutation(self.full_steps, generator));
    }

    /// How many steps rank 0 takes, which no rank exceeds.
    pub(super) const fn len(&self) -> usize {
        self.full_steps + self.tail.len()
    }

    pub(super) fn steps_of(&self, rank: usize) -> usize {
        self.full_steps + self.tail.iter().filter(|step| rank < step.units.len()).count()
    }

    pub(super) const fn units(&self) -> usize {
        self.units
    }

    pub(super) fn repeats(&self) -> bool {
        self.tail.last().is_some_and(|step| step.units.end > self.units)
    }

    pub(super) fn may_repeat(&self) -> bool {
        self.pads || self.repeats()
    }

    pub(super) fn step(&self, number: usize) -> Step {
        if let Some(in_tail) = number.checked_sub(self.full_steps) {
            return self.tail[in_tail].clone();
        }
        let shuffled = self.step_order.as_ref().and_then(|order| order.get(number));
        self.round.step(shuffled.unwrap_or(number))
    }

    /// The units of a step that are not repeats.
    pub(super) fn fresh(&self, step: &Step) -> Range<usize> {
        step.units.start..step.units.end.min(self.units)
    }

    /// A rank takes every `world_size`-th unit of a step: first fresh ones, and then any repeats,
    /// which count from 0 again.
    pub(super) fn share(&self, step: &Step, shard: Shard) -> (Share, Share) {
        let (first, stride) = (step.units.start + shard.rank(), shard.world_size());
        let fresh = (first..self.fresh(step).end).step_by(stride);
        let past_end = |unit: usize| unit.saturating_sub(self.units);
        let first_repeat = first.saturating_add(fresh.len() * stride);
        (fresh, (past_end(first_repeat)..past_end(step.units.end)).step_by(stride))
    }

    /// The units that are left after some `steps`, in rising order. After the last, none are: not
    /// even those that the tail dropped.
    pub(super) fn left_after(&self, steps: usize) -> Result<Vec<Range<usize>>, Refused> {
        if steps >= self.len() {
            return Ok(Vec::new());
        }
        let (mut left, mut next) = (Vec::new(), self.step(steps).units.start);
        if let Some(order) = self.step_order.as_ref().filter(|_| steps < self.full_steps) {
            let mut used = Vec::new();
            order.refill(&mut used, 0..steps)?;
            memory::reserve(&mut left, steps + 1)?;
            used.sort_unstable();
            next = 0;
            for step in used.into_iter().map(|number| self.round.step(number)) {
                left.extend((next < step.units.start).then_some(next..step.units.start));
                next = step.units.end;
            }
        }
        left.extend((next < self.units).then_some(next..self.units));
        Ok(left)
    }
}

//! Divides an epoch into steps, and each step among the ranks, for every kind of batch sampler.
//!
//! This module works on *units*, which are numbered from 0. A unit is one position of the order,
//! except under a token budget, where it is a whole batch. [`Remaining`](super::plan::Remaining)
//! maps units to positions. The crate's front page has a worked example.

use std::iter::StepBy;
use std::ops::Range;
use std::sync::Arc;

use crate::memory::{self, OutOfMemory};
use crate::order::permutation;
use crate::{Generator, Indices, Shard, Size, Tail};

/// The units (samples, or whole token batches) that one rank gets in one step.
pub(super) type Share = StepBy<Range<usize>>;

/// The image size and the batch size of a step. Only a multi-scale sampler has more than one shape.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) size: Option<Size>,
    pub(crate) batch_size: usize,
}

/// The units of one step, for all ranks together. The range may extend past the epoch's last unit,
/// and the excess is then padding, which repeats units from the start of the epoch.
#[derive(Debug, Clone)]
pub(super) struct Step {
    pub(super) size: Option<Size>,
    pub(super) units: Range<usize>,
}

/// A sequence of one full step of each shape. An epoch repeats it until the units run out.
#[derive(Debug, Clone)]
pub(super) struct Cycle {
    shapes: Arc<[Shape]>,
    /// The first unit of each shape's step within the cycle, followed by the cycle's length.
    offsets: Arc<[usize]>,
    world_size: usize,
}

impl Cycle {
    /// Returns `None` if unit numbers could overflow, in an epoch of `max_units` that is padded by
    /// up to one cycle.
    pub(super) fn new(shapes: Vec<Shape>, world_size: usize, max_units: usize) -> Option<Self> {
        let mut offsets = vec![0];
        let mut end = 0_usize;
        for shape in &shapes {
            end = end.checked_add(shape.batch_size.checked_mul(world_size)?)?;
            offsets.push(end);
        }
        end.checked_add(max_units)?;
        Some(Self { shapes: shapes.into(), offsets: offsets.into(), world_size })
    }

    pub(super) fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    fn len(&self) -> usize {
        self.offsets[self.shapes.len()]
    }

    fn full_steps_in(&self, units: usize) -> usize {
        let in_last_cycle = self.offsets[1..].partition_point(|&end| end <= units % self.len());
        units / self.len() * self.shapes.len() + in_last_cycle
    }

    fn step(&self, number: usize) -> Step {
        let (base, shape) = (number / self.shapes.len() * self.len(), number % self.shapes.len());
        let units = base + self.offsets[shape]..base + self.offsets[shape + 1];
        Step { size: self.shapes[shape].size, units }
    }
}

/// The division of units into steps: first the full steps, which cycle through the shapes, and then
/// the steps of the tail. It is the same on every rank.
#[derive(Debug)]
pub(super) struct Schedule {
    cycle: Cycle,
    units: usize,
    full_steps: usize,
    /// The order in which the full steps are taken, if they are shuffled.
    step_order: Option<Indices>,
    tail: Vec<Step>,
    pads: bool,
}

impl Schedule {
    /// Divides `units` into steps. If [`Tail::Even`] is impossible, the schedule
    /// [`repeats`](Self::repeats) just enough units to give every rank one.
    pub(super) fn new(cycle: Cycle, units: usize, tail: Tail) -> Self {
        let (world_size, full_steps) = (cycle.world_size, cycle.full_steps_in(units));
        let mut last = cycle.step(full_steps);
        let (step_order, pads) = (None, tail == Tail::Pad);
        let mut schedule = Self { cycle, units, full_steps, step_order, tail: Vec::new(), pads };

        let left = units - last.units.start;
        if left == 0 {
            return schedule;
        }
        match tail {
            Tail::Drop => return schedule,
            Tail::Pad => {}
            Tail::Even if left < world_size => {
                let freed = schedule.free_units(world_size - left);
                last.units.start -= freed;
                last.units.end = last.units.start + world_size;
            }
            Tail::Even | Tail::Uneven => last.units.end = units,
        }
        schedule.tail.push(last);
        schedule
    }

    /// Frees `count` units for the last step, where `count` is less than the world size.
    ///
    /// They are taken from the latest full step whose batch size is above 1, so that no batch
    /// becomes empty. That step and those after it become part of the tail. Returns `count`, or 0
    /// if there is no such step.
    fn free_units(&mut self, count: usize) -> usize {
        let shapes = self.cycle.shapes();
        let mut last_cycle = (0..self.full_steps).rev().take(shapes.len());
        let Some(donor) = last_cycle.find(|step| shapes[step % shapes.len()].batch_size > 1) else {
            return 0;
        };
        for number in donor..self.full_steps {
            let mut step = self.cycle.step(number);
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

    /// The number of steps. Rank 0 takes them all, but under [`Tail::Uneven`] others may take
    /// fewer.
    pub(super) const fn len(&self) -> usize {
        self.full_steps + self.tail.len()
    }

    pub(super) fn steps_of(&self, rank: usize) -> usize {
        self.full_steps + self.tail.iter().filter(|step| rank < step.units.len()).count()
    }

    pub(super) const fn units(&self) -> usize {
        self.units
    }

    /// Whether the last step is padded with repeated units.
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
        self.cycle.step(shuffled.unwrap_or(number))
    }

    /// The units (samples, or whole token batches) of a step that are not repeated as padding.
    pub(super) fn fresh(&self, step: &Step) -> Range<usize> {
        step.units.start..step.units.end.min(self.units)
    }

    /// One rank's units in `step`: every `world_size`-th one, starting from the rank. Returns the
    /// new units and the repeated ones separately. Repeats are numbered from the start of the
    /// epoch.
    pub(super) fn share(&self, step: &Step, shard: Shard) -> (Share, Share) {
        let (first, stride) = (step.units.start + shard.rank(), shard.world_size());
        let fresh = (first..self.fresh(step).end).step_by(stride);
        let past_end = |unit: usize| unit.saturating_sub(self.units);
        let first_repeat = first.saturating_add(fresh.len() * stride);
        (fresh, (past_end(first_repeat)..past_end(step.units.end)).step_by(stride))
    }

    /// The units that the first `steps` steps did not use, in ascending order. After the last step
    /// there are none, even if [`Tail::Drop`] left some out, because the epoch is over.
    pub(super) fn left_after(&self, steps: usize) -> Result<Vec<Range<usize>>, OutOfMemory> {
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
            for step in used.into_iter().map(|number| self.cycle.step(number)) {
                left.extend((next < step.units.start).then_some(next..step.units.start));
                next = step.units.end;
            }
        }
        left.extend((next < self.units).then_some(next..self.units));
        Ok(left)
    }
}

use std::ops::Range;

use serde::Serialize;

use crate::{Error, Order, Size, Tail};

/// A kind of step.
#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Shape {
    pub(super) size: Option<Size>,
    pub(super) batch_size: usize,
}

/// The positions that all ranks share out in one step. Those past the order's end are repeats.
#[derive(Debug, Clone)]
pub(super) struct Step {
    pub(super) size: Option<Size>,
    pub(super) positions: Range<usize>,
}

/// How an epoch's positions fall into steps: full ones that go round the shapes, and then the tail.
/// It is the same for every rank and epoch.
#[derive(Debug)]
pub(super) struct Schedule {
    shapes: Vec<Shape>,
    /// Where each shape's step starts within a round, and then the round's length.
    offsets: Vec<usize>,
    full_steps: usize,
    tail: Vec<Step>,
    may_repeat: bool,
}

impl Schedule {
    pub(super) fn new(
        order: &dyn Order,
        shapes: Vec<Shape>,
        world_size: usize,
        tail: Tail,
    ) -> Result<Self, Error> {
        let samples = order.len();
        let offsets =
            offsets(&shapes, samples, world_size).ok_or(Error::TooMany { samples, world_size })?;
        let round = offsets[shapes.len()];
        let in_last_round = offsets[1..].partition_point(|&end| end <= samples % round);
        let full_steps = samples / round * shapes.len() + in_last_round;
        let may_repeat = tail == Tail::Pad;
        let mut schedule = Self { shapes, offsets, full_steps, tail: Vec::new(), may_repeat };

        let mut last = schedule.full_step(full_steps);
        let left = samples - last.positions.start;
        if left == 0 {
            return Ok(schedule);
        }
        match tail {
            Tail::Drop => return Ok(schedule),
            Tail::Pad => {}
            Tail::Even if left < world_size => {
                if schedule.give_up(world_size - left) {
                    last.positions = samples - world_size..samples;
                } else if order.random_seed().is_some() {
                    last.positions.end = last.positions.start + world_size;
                    schedule.may_repeat = true;
                } else {
                    return Err(Error::NoEvenTail { samples, world_size });
                }
            }
            Tail::Even | Tail::Uneven => last.positions.end = samples,
        }
        schedule.tail.push(last);
        Ok(schedule)
    }

    /// Frees the last `count` positions, fewer than one a rank, by shortening the latest step that
    /// can spare them. That step and those after it join the tail.
    fn give_up(&mut self, count: usize) -> bool {
        let mut last_round = (0..self.full_steps).rev().take(self.shapes.len());
        let can_spare = |step: &usize| self.shapes[step % self.shapes.len()].batch_size > 1;
        let Some(donor) = last_round.find(can_spare) else { return false };
        for number in donor..self.full_steps {
            let mut step = self.full_step(number);
            step.positions.end -= count;
            if number > donor {
                step.positions.start -= count;
            }
            self.tail.push(step);
        }
        self.full_steps = donor;
        true
    }

    fn full_step(&self, number: usize) -> Step {
        let (round, shape) = (number / self.shapes.len(), number % self.shapes.len());
        let base = round * self.offsets[self.shapes.len()];
        let positions = base + self.offsets[shape]..base + self.offsets[shape + 1];
        Step { size: self.shapes[shape].size, positions }
    }

    pub(super) fn step(&self, number: usize) -> Step {
        match number.checked_sub(self.full_steps) {
            Some(in_tail) => self.tail[in_tail].clone(),
            None => self.full_step(number),
        }
    }

    pub(super) fn steps_of(&self, rank: usize) -> usize {
        self.full_steps + self.tail.iter().filter(|step| rank < step.positions.len()).count()
    }

    pub(super) const fn full_steps(&self) -> usize {
        self.full_steps
    }

    pub(super) fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    pub(super) const fn may_repeat(&self) -> bool {
        self.may_repeat
    }
}

/// `None` if a position, up to one round past the end, would overflow.
fn offsets(shapes: &[Shape], samples: usize, world_size: usize) -> Option<Vec<usize>> {
    let mut offsets = vec![0];
    let mut end = 0_usize;
    for shape in shapes {
        end = end.checked_add(shape.batch_size.checked_mul(world_size)?)?;
        offsets.push(end);
    }
    end.checked_add(samples).map(|_| offsets)
}

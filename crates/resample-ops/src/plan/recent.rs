//! Each thread's last few plans, since making one costs as much as a small resize.

use std::any::Any;
use std::cell::RefCell;

use ndarray::{ArrayRef, Dimension};

use super::{Plan, Prepared, Work};
use crate::element::Type;
use crate::{Element, Error};

const MOST_PLANS: usize = 4;
const MOST_BYTES_EACH: usize = 2 << 20;

thread_local! {
    /// Settings with their plan. The oldest comes first.
    static PLANS: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// Runs the plan that `prepare` makes of `settings`, or has made lately.
pub(crate) fn run_into<S: PartialEq + Clone + 'static, T: Element, D: Dimension>(
    settings: &S,
    prepare: fn(&S, &[usize], Type) -> Result<Prepared, Error>,
    source: &ArrayRef<T, D>,
    target: &mut ArrayRef<T, D>,
) -> Result<(), Error> {
    let fits = |(made_of, plan): &(S, Plan<T>)| {
        made_of == settings && plan.prepared.source_shape.slice() == source.shape()
    };
    // A plan leaves the list while it runs, because a thread that waits on rayon may start another.
    let found = with_plans(|plans| {
        let place = plans.iter().rposition(|entry| entry.downcast_ref().is_some_and(fits))?;
        plans.remove(place).downcast().ok()
    });
    let mut entry: Box<(S, Plan<T>)> = match found.flatten() {
        Some(entry) => entry,
        None => {
            Box::new((settings.clone(), Plan::new(prepare(settings, source.shape(), T::TYPE)?)))
        }
    };
    entry.1.run_into(source, target)?;

    if matches!(&entry.1.prepared.work, Work::Whole(engine) if engine.footprint() <= MOST_BYTES_EACH)
    {
        with_plans(|plans| {
            plans.drain(..plans.len().saturating_sub(MOST_PLANS - 1));
            plans.push(entry);
        });
    }
    Ok(())
}

/// `None` if the thread is ending.
fn with_plans<R>(action: impl FnOnce(&mut Vec<Box<dyn Any>>) -> R) -> Option<R> {
    PLANS.try_with(|plans| action(&mut plans.borrow_mut())).ok()
}

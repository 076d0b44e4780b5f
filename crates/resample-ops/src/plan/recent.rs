//! A per-thread cache of the most recent plans. Building a plan can cost as much as a small resize.

use std::any::Any;
use std::cell::RefCell;

use ndarray::{ArrayRef, Dimension};

use super::{Plan, Prepared, Work};
use crate::element::Type;
use crate::{Element, Error};

const MAX_PLANS: usize = 4;
const MAX_PLAN_BYTES: usize = 2 << 20;

thread_local! {
    /// The cached pairs of settings and plan, oldest first.
    static PLANS: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// Runs the cached plan for `settings` and this source shape, or builds one with `prepare`.
pub(crate) fn run_into<S: PartialEq + Clone + 'static, T: Element, D: Dimension>(
    settings: &S,
    prepare: fn(&S, &[usize], Type) -> Result<Prepared, Error>,
    source: &ArrayRef<T, D>,
    target: &mut ArrayRef<T, D>,
) -> Result<(), Error> {
    let fits = |(made_of, plan): &(S, Plan<T>)| {
        made_of == settings && plan.prepared.source_shape.slice() == source.shape()
    };
    // The plan is taken out of the cache while it runs, because a thread that is waiting on rayon
    // can steal another resize, which uses the cache too.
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

    if matches!(&entry.1.prepared.work, Work::Whole(engine) if engine.footprint() <= MAX_PLAN_BYTES)
    {
        with_plans(|plans| {
            plans.drain(..plans.len().saturating_sub(MAX_PLANS - 1));
            plans.push(entry);
        });
    }
    Ok(())
}

/// Calls `action` on this thread's cache. Returns `None` if the thread is shutting down.
fn with_plans<R>(action: impl FnOnce(&mut Vec<Box<dyn Any>>) -> R) -> Option<R> {
    PLANS.try_with(|plans| action(&mut plans.borrow_mut())).ok()
}

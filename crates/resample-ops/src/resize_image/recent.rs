//! Each thread's last few plans, since making one costs as much as a small resize.

use std::cell::RefCell;

use crate::{ImagePlan, ImageResize};

const MOST_PLANS: usize = 4;
const MOST_BYTES_EACH: usize = 2 << 20;

thread_local! {
    /// The oldest comes first.
    static PLANS: RefCell<Vec<ImagePlan>> = const { RefCell::new(Vec::new()) };
}

/// A plan leaves the list while it runs, because a thread that waits on rayon may start another.
pub(super) fn take(settings: &ImageResize, source_shape: &[usize]) -> Option<ImagePlan> {
    PLANS.with_borrow_mut(|plans| {
        let place = plans.iter().position(|plan| plan.is_for(settings, source_shape))?;
        Some(plans.remove(place))
    })
}

pub(super) fn keep(plan: ImagePlan) {
    if plan.footprint() <= MOST_BYTES_EACH {
        PLANS.with_borrow_mut(|plans| {
            if plans.len() == MOST_PLANS {
                plans.remove(0);
            }
            plans.push(plan);
        });
    }
}

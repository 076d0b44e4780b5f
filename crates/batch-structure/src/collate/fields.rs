//! Collating containers, field by field.

use std::collections::HashMap;

use super::column::{Place, Run};
use super::survey::{Held, Survey};
use super::{Sample, Stack};
use crate::{CollateError, Difference, Error, Failure, Fields, Keyed, Part};

impl<B> Run<'_, B> {
    /// The sample `model` holds a container, which all the others must match.
    pub(super) fn fields<N: Sample>(
        &mut self,
        nodes: &[N],
        mut held: Vec<Held<N>>,
        model: usize,
        mut survey: Survey<'_, N>,
        place: &Place<'_, N>,
    ) -> Result<B::Node, N::Error>
    where
        B: Stack<N>,
    {
        // Beside a list that holds arrays, any other list goes field by field too.
        for (node, held) in nodes.iter().zip(&mut held) {
            let first = survey.children.len();
            if matches!(held, Held::Numbers(_) | Held::Uneven | Held::Values)
                && let Part::Container(list) = survey.open(node.clone(), 0)?
            {
                *held = Held::Fields(list, first);
            }
        }
        let unlike = |sample, difference, [ours, theirs]: [String; 2]| {
            Error::from(CollateError::unlike(place, difference, [(model, ours), (sample, theirs)]))
        };

        let mut containers = Vec::with_capacity(held.len());
        for (sample, theirs) in held.iter().enumerate() {
            match (&held[model], theirs) {
                (Held::Fields(ours, _), Held::Fields(theirs, first)) if ours.is_like(theirs) => {
                    let children = &mut survey.children[*first..][..theirs.child_count()];
                    align(ours, theirs, children)
                        .map_err(|holds| unlike(sample, Difference::Fields, holds))?;
                    containers.push((theirs, *first));
                }
                (ours, _) => {
                    let holds = [ours, theirs].map(|it| it.describe(&survey.numbers));
                    return Err(unlike(sample, Difference::Kind, holds).into());
                }
            }
        }

        let located = |error: N::Error| error.at("collate", &place.to_string());
        let (container, _) = containers[model];
        let stand_in = N::stand_in(container, nodes).map_err(located)?;
        let container = stand_in.as_ref().unwrap_or(container);
        let (mut fields, mut column) = (Vec::new(), Vec::with_capacity(nodes.len()));
        for position in 0..container.child_count() {
            column.clear();
            column.extend(
                containers.iter().map(|(_, first)| survey.children[first + position].clone()),
            );
            fields.push(self.column(&column, &place.child(container, position))?);
        }
        self.builder.container(container, fields.drain(..)).map_err(located)
    }
}

/// Puts the `children` of `theirs` in the order of `ours`, or tells what each holds that differs.
fn align<C: Fields, N: Clone>(ours: &C, theirs: &C, children: &mut [N]) -> Result<(), [String; 2]> {
    if ours.keys() != theirs.keys() {
        let mut unclaimed: HashMap<_, _> = theirs.keys().iter().zip(children.to_vec()).collect();
        let key = |of: &C, position| format!("the key {:?}", of.child_name(position));
        let absent = || "no such key".to_owned();
        for (position, wanted) in ours.keys().iter().enumerate() {
            match unclaimed.remove(wanted).zip(children.get_mut(position)) {
                Some((child, slot)) => *slot = child,
                None => return Err([key(ours, position), absent()]),
            }
        }
        if let Some(extra) = theirs.keys().iter().position(|it| unclaimed.contains_key(it)) {
            return Err([absent(), key(theirs, extra)]);
        }
    }
    if ours.child_count() != theirs.child_count() {
        return Err([ours, theirs].map(|it| format!("{} item(s)", it.child_count())));
    }
    Ok(())
}

//! Collates containers by collating each of their fields as a column.

use std::collections::HashMap;

use super::column::{Collator, Place};
use super::scanner::{Content, Scanner};
use super::{Sample, Stack};
use crate::{CollateError, Difference, Error, Failure, Fields, Keyed, Part};

impl<B> Collator<'_, B> {
    /// Collates a column of containers. Every sample's container must have the same type and keys
    /// as that of sample number `reference`.
    pub(super) fn fields<N: Sample>(
        &mut self,
        nodes: &[N],
        mut content: Vec<Content<N>>,
        reference: usize,
        mut scanner: Scanner<'_, N>,
        place: &Place<'_, N>,
    ) -> Result<B::Node, N::Error>
    where
        B: Stack<N>,
    {
        // If one sample's list holds arrays, the other samples' lists are collated field by field
        // too, even if they hold only numbers or strings.
        for (node, content) in nodes.iter().zip(&mut content) {
            let first = scanner.children.len();
            if matches!(content, Content::Numbers(_) | Content::Uneven | Content::Values)
                && let Part::Container(list) = scanner.open(node.clone(), 0)?
            {
                *content = Content::Fields(list, first);
            }
        }
        let mismatch = |sample, difference, [ours, theirs]: [String; 2]| {
            Error::from(CollateError::mismatch(
                place,
                difference,
                [(reference, ours), (sample, theirs)],
            ))
        };

        let mut containers = Vec::with_capacity(content.len());
        for (sample, theirs) in content.iter().enumerate() {
            match (&content[reference], theirs) {
                (Content::Fields(ours, _), Content::Fields(theirs, first))
                    if ours.is_like(theirs) =>
                {
                    let children = &mut scanner.children[*first..][..theirs.child_count()];
                    align(ours, theirs, children)
                        .map_err(|holds| mismatch(sample, Difference::Fields, holds))?;
                    containers.push((theirs, *first));
                }
                (ours, _) => {
                    let holds = [ours, theirs].map(|it| it.describe(&scanner.numbers));
                    return Err(mismatch(sample, Difference::Kind, holds).into());
                }
            }
        }

        let with_path = |error: N::Error| error.at("collate", &place.to_string());
        let (container, _) = containers[reference];
        let fallback_container = N::fallback_container(container, nodes).map_err(with_path)?;
        let container = fallback_container.as_ref().unwrap_or(container);
        let (mut fields, mut column) = (Vec::new(), Vec::with_capacity(nodes.len()));
        for position in 0..container.child_count() {
            column.clear();
            column.extend(
                containers.iter().map(|(_, first)| scanner.children[first + position].clone()),
            );
            fields.push(self.column(&column, &place.child(container, position))?);
        }
        self.builder.container(container, fields.drain(..)).map_err(with_path)
    }
}

/// Reorders `children`, which belong to `theirs`, into the key order of `ours`. If the keys or
/// lengths differ, the error describes what each of the two containers holds.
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

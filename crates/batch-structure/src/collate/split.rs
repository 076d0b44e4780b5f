//! A batch back into its samples.

use std::vec;

use super::column::Place;
use super::survey::{Held, Survey};
use super::{MAX_BATCH_SIZE, Sample, Split};
use crate::trail::Trail;
use crate::{Error, Failure, Fields, Keyed, Part, Role, UncollateError};

/// As [`Tree::uncollate`](crate::Tree::uncollate), for another kind of nested data.
///
/// # Errors
/// Those of `Tree::uncollate` and of `builder`.
pub fn uncollate<N: Sample, B: Split<N>>(
    builder: &mut B,
    batch: &N,
) -> Result<Vec<B::Node>, N::Error> {
    let mut counted = Counted(None);
    let mut shares = share_out(builder, batch, &Trail::root(), false, &mut counted)?;
    let (_, count) = counted.0.ok_or(Error::from(UncollateError::NoFields))?;
    let (mut samples, mut stack) = (Vec::with_capacity(count), Vec::new());
    for _ in 0..count {
        let next = shares.push_next::<N, B>(builder, &mut stack);
        next.map_err(|(error, names)| error.at("uncollate", &names.join(".")))?;
        samples.append(&mut stack);
    }
    Ok(samples)
}

/// What each sample in turn gets of one node of the batch.
enum Shares<C, T> {
    Leaves(vec::IntoIter<T>),
    Fields(C, Vec<Self>),
}

/// The first field's path and number of samples.
struct Counted(Option<(String, usize)>);

impl Counted {
    /// It comes before a field is split, since an array without elements can claim any `count`.
    fn check(&mut self, place: &impl ToString, count: usize) -> Result<(), Error> {
        let first = self.0.get_or_insert_with(|| (place.to_string(), count));
        if first.1 != count {
            let fields = [first.clone(), (place.to_string(), count)];
            return Err(UncollateError::Counts { fields }.into());
        }
        if count > MAX_BATCH_SIZE {
            return Err(UncollateError::TooManySamples { path: place.to_string(), count }.into());
        }
        Ok(())
    }
}

/// `in_list` tells that a list holds `node`, with no record in between: numbers there would be
/// collated as one array.
fn share_out<N: Sample, B: Split<N>>(
    builder: &mut B,
    node: &N,
    place: &Place<'_, N>,
    in_list: bool,
    counted: &mut Counted,
) -> Result<Shares<N::Container, B::Node>, N::Error> {
    let located = |error: N::Error| error.at("uncollate", &place.to_string());
    let no_rows = |holds| Error::from(UncollateError::NoRows { path: place.to_string(), holds });
    let mut survey = Survey::at(place);
    let leaves = match survey.look(node)? {
        Held::Array(array) => {
            let shape = builder.shape(&array).map_err(located)?;
            let &count = shape.first().ok_or_else(|| no_rows("an array of rank 0".to_owned()))?;
            counted.check(place, count)?;
            if shape.len() == 1 && !in_list {
                builder.elements(&array, count)
            } else {
                builder.rows(&array, count)
            }
        }
        Held::Fields(container, _) => {
            let (role, children) = (container.role(), survey.children);
            if role == Role::Padded
                && let Some(rows) = unpadded(builder, &children, place, counted)?
            {
                return Ok(Shares::Leaves(rows.into_iter()));
            }
            let in_list = role == Role::List || (role == Role::Tuple && in_list);
            let fields = children.iter().enumerate().map(|(position, child)| {
                share_out(builder, child, &place.child(&container, position), in_list, counted)
            });
            let fields = fields.collect::<Result<_, _>>()?;
            return Ok(Shares::Fields(container, fields));
        }
        other => {
            let Part::Container(list) = survey.open(node.clone(), 0)? else {
                return Err(no_rows(other.describe(&survey.numbers)).into());
            };
            counted.check(place, list.child_count())?;
            survey.children.iter().map(|entry| super::copy(builder, entry)).collect()
        }
    };
    Ok(Shares::Leaves(leaves.map_err(located)?.into_iter()))
}

/// The rows of a padded field. `None` if each sample held a padded field already, which was
/// collated as any other record.
fn unpadded<N: Sample, B: Split<N>>(
    builder: &mut B,
    children: &[N],
    place: &Place<'_, N>,
    counted: &mut Counted,
) -> Result<Option<Vec<B::Node>>, N::Error> {
    let located = |error: N::Error| error.at("uncollate", &place.to_string());
    let mut survey = Survey::at(place);
    let [data, shapes] = children else { return Ok(None) };
    let (Held::Array(data), Held::Array(shapes)) = (survey.look(data)?, survey.look(shapes)?)
    else {
        return Ok(None);
    };
    let (whole, table) =
        (builder.shape(&data).map_err(located)?, builder.shape(&shapes).map_err(located)?);
    if table.len() > 2 {
        return Ok(None);
    }
    if let ([count, most @ ..], &[rows, rank @ (1..)]) = (&whole[..], &table[..])
        && (*count, most.len()) == (rows, rank)
        && let () = counted.check(place, rows)?
        && let Some(shapes) = builder.lengths(&shapes).map_err(located)?
        && Some(shapes.len()) == rows.checked_mul(rank)
        && shapes.iter().zip(most.iter().cycle()).all(|(len, most)| len <= most)
    {
        let rows = shapes.chunks(rank).enumerate().map(|(row, own)| builder.row(&data, row, own));
        return rows.collect::<Result<_, _>>().map(Some).map_err(located);
    }
    Err(Error::from(UncollateError::Shapes { path: place.to_string(), data: whole }).into())
}

impl<C: Keyed, T> Shares<C, T> {
    /// Puts the next sample's share on `stack`. An error comes with the names that lead to it.
    fn push_next<N: Sample<Container = C>, B: Split<N, Node = T>>(
        &mut self,
        builder: &mut B,
        stack: &mut Vec<T>,
    ) -> Result<(), (N::Error, Vec<String>)> {
        match self {
            Self::Leaves(leaves) => stack.extend(leaves.next()),
            Self::Fields(container, fields) => {
                let first = stack.len();
                for (position, field) in fields.iter_mut().enumerate() {
                    field.push_next::<N, B>(builder, stack).map_err(|(error, mut names)| {
                        names.insert(0, container.child_name(position));
                        (error, names)
                    })?;
                }
                let built = builder.container(container, stack.drain(first..));
                stack.push(built.map_err(|error| (error, Vec::new()))?);
            }
        }
        Ok(())
    }
}

//! Uncollation: splitting a batch back into its samples.

use std::vec;

use super::column::Place;
use super::scanner::{Content, Scanner};
use super::{Sample, Split};
use crate::path::NodePath;
use crate::{Error, Failure, Fields, Keyed, MAX_BATCH_SIZE, Part, Role, UncollateError};

/// Does what [`Tree::uncollate`](crate::Tree::uncollate) does for any kind of nested data.
///
/// # Errors
/// The errors of `Tree::uncollate`, and any that `builder` returns.
pub fn uncollate<N: Sample, B: Split<N>>(
    builder: &mut B,
    batch: &N,
) -> Result<Vec<B::Node>, N::Error> {
    let mut sample_count = SampleCount(None);
    let mut pieces = split_node(builder, batch, &NodePath::root(), false, &mut sample_count)?;
    let (_, count) = sample_count.0.ok_or(Error::from(UncollateError::NoFields))?;
    let (mut samples, mut stack) = (Vec::with_capacity(count), Vec::new());
    for _ in 0..count {
        let next = pieces.push_next::<N, B>(builder, &mut stack);
        next.map_err(|(error, names)| error.at("uncollate", &names.join(".")))?;
        samples.append(&mut stack);
    }
    Ok(samples)
}

/// One node of the batch, split so that it can hand out one piece for each sample in turn.
enum Pieces<C, T> {
    Leaves(vec::IntoIter<T>),
    Fields(C, Vec<Self>),
}

/// The path and the sample count of the first field seen, which every other field must match.
struct SampleCount(Option<(String, usize)>);

impl SampleCount {
    /// Checks that the field at `place` has the same sample count as the first. This runs before
    /// the field is split, because an array with no elements can have a huge first axis.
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

/// Splits `node` into one piece for each sample.
///
/// `in_list` is true if the node is inside a list with no map in between. Its elements then stay
/// 0-d arrays, since a list of plain numbers would be collated back into a single array.
fn split_node<N: Sample, B: Split<N>>(
    builder: &mut B,
    node: &N,
    place: &Place<'_, N>,
    in_list: bool,
    sample_count: &mut SampleCount,
) -> Result<Pieces<N::Container, B::Node>, N::Error> {
    let with_path = |error: N::Error| error.at("uncollate", &place.to_string());
    let no_rows = |holds| Error::from(UncollateError::NoRows { path: place.to_string(), holds });
    let mut scanner = Scanner::at(place);
    let leaves = match scanner.classify(node)? {
        Content::Array(array) => {
            let shape = builder.shape(&array).map_err(with_path)?;
            let &count = shape.first().ok_or_else(|| no_rows("an array of rank 0".to_owned()))?;
            sample_count.check(place, count)?;
            if shape.len() == 1 && !in_list {
                builder.elements(&array, count)
            } else {
                builder.rows(&array, count)
            }
        }
        Content::Fields(container, _) => {
            let (role, children) = (container.role(), scanner.children);
            if role == Role::Padded
                && let Some(rows) = unpadded(builder, &children, place, sample_count)?
            {
                return Ok(Pieces::Leaves(rows.into_iter()));
            }
            let in_list = role == Role::List || (role == Role::Tuple && in_list);
            let fields = children.iter().enumerate().map(|(position, child)| {
                split_node(
                    builder,
                    child,
                    &place.child(&container, position),
                    in_list,
                    sample_count,
                )
            });
            let fields = fields.collect::<Result<_, _>>()?;
            return Ok(Pieces::Fields(container, fields));
        }
        other => {
            let Part::Container(list) = scanner.open(node.clone(), 0)? else {
                return Err(no_rows(other.describe(&scanner.numbers)).into());
            };
            sample_count.check(place, list.child_count())?;
            scanner.children.iter().map(|entry| super::copy(builder, entry)).collect()
        }
    };
    Ok(Pieces::Leaves(leaves.map_err(with_path)?.into_iter()))
}

/// Returns the rows of a padded field without their padding. It returns `None` if the samples were
/// themselves padded fields, which collation treats as ordinary two-field containers.
fn unpadded<N: Sample, B: Split<N>>(
    builder: &mut B,
    children: &[N],
    place: &Place<'_, N>,
    sample_count: &mut SampleCount,
) -> Result<Option<Vec<B::Node>>, N::Error> {
    let with_path = |error: N::Error| error.at("uncollate", &place.to_string());
    let mut scanner = Scanner::at(place);
    let [data, shapes] = children else { return Ok(None) };
    let (Content::Array(data), Content::Array(shapes)) =
        (scanner.classify(data)?, scanner.classify(shapes)?)
    else {
        return Ok(None);
    };
    let (data_shape, shapes_shape) =
        (builder.shape(&data).map_err(with_path)?, builder.shape(&shapes).map_err(with_path)?);
    if shapes_shape.len() > 2 {
        return Ok(None);
    }
    if let ([count, padded_shape @ ..], &[rows, rank @ (1..)]) =
        (&data_shape[..], &shapes_shape[..])
        && (*count, padded_shape.len()) == (rows, rank)
        && let () = sample_count.check(place, rows)?
        && let Some(shapes) = builder.lengths(&shapes).map_err(with_path)?
        && Some(shapes.len()) == rows.checked_mul(rank)
        && shapes
            .iter()
            .zip(padded_shape.iter().cycle())
            .all(|(len, padded_shape)| len <= padded_shape)
    {
        let rows = shapes.chunks(rank).enumerate().map(|(row, own)| builder.row(&data, row, own));
        return rows.collect::<Result<_, _>>().map(Some).map_err(with_path);
    }
    Err(Error::from(UncollateError::Shapes { path: place.to_string(), data: data_shape }).into())
}

impl<C: Keyed, T> Pieces<C, T> {
    /// Pushes the next sample's piece onto `stack`. An error comes with the path components of the
    /// node that failed.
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

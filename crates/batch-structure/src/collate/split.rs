//! A batch back into its samples.

use super::column::Place;
use super::survey::{Held, Survey};
use super::{Sample, Split};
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
    let mut counted = None;
    let plan = plan(builder, batch, &Trail::root(), false, &mut counted)?;
    let (path, count) = counted.ok_or(Error::from(UncollateError::NoFields))?;
    // An array without elements can claim any number of rows.
    let mut samples = Vec::new();
    samples.try_reserve_exact(count).map_err(|_| Error::TooLarge { path, shape: vec![count] })?;
    let mut stack = Vec::new();
    for index in 0..count {
        let sample = plan.sample(builder, index, &mut stack);
        samples.push(sample.map_err(|(error, names)| error.at("uncollate", &names.join(".")))?);
    }
    Ok(samples)
}

/// How each sample gets its share of one node of the batch.
enum Plan<N: Sample> {
    Rows(N::Array),
    Elements(N::Array),
    Padded { data: N::Array, shapes: Vec<usize>, rank: usize },
    Entries(Vec<N>),
    Fields(N::Container, Vec<Self>),
}

/// `counted` is the first field's path and number of samples. `in_list` tells that a list holds
/// `node`, with no record in between: numbers there would be collated as one array.
fn plan<N: Sample, B: Split<N>>(
    builder: &mut B,
    node: &N,
    place: &Place<'_, N>,
    in_list: bool,
    counted: &mut Option<(String, usize)>,
) -> Result<Plan<N>, N::Error> {
    let located = |error: N::Error| error.at("uncollate", &place.to_string());
    let no_rows = |holds| Error::from(UncollateError::NoRows { path: place.to_string(), holds });
    let mut survey = Survey::at(place);
    let (plan, count) = match survey.look(node)? {
        Held::Array(array) => match builder.shape(&array).map_err(located)?[..] {
            [] => return Err(no_rows("an array of rank 0".to_owned()).into()),
            [count] if !in_list => (Plan::Elements(array), count),
            [count, ..] => (Plan::Rows(array), count),
        },
        Held::Fields(container, _) => {
            let (role, children) = (container.role(), survey.children);
            if role == Role::Padded
                && let Some(padded) = padded(builder, &children, place)?
            {
                padded
            } else {
                let in_list = role == Role::List || (role == Role::Tuple && in_list);
                let fields = children.iter().enumerate().map(|(position, child)| {
                    plan(builder, child, &place.child(&container, position), in_list, counted)
                });
                let fields = fields.collect::<Result<_, _>>()?;
                return Ok(Plan::Fields(container, fields));
            }
        }
        other => {
            let Part::Container(list) = survey.open(node.clone(), 0)? else {
                return Err(no_rows(other.describe(&survey.numbers)).into());
            };
            (Plan::Entries(survey.children), list.child_count())
        }
    };
    let first = counted.get_or_insert_with(|| (place.to_string(), count));
    if first.1 != count {
        let fields = [first.clone(), (place.to_string(), count)];
        return Err(Error::from(UncollateError::Counts { fields }).into());
    }
    Ok(plan)
}

/// The plan for a padded field, and its number of samples. `None` if each sample held a padded
/// field already, which was collated as any other record.
fn padded<N: Sample, B: Split<N>>(
    builder: &mut B,
    children: &[N],
    place: &Place<'_, N>,
) -> Result<Option<(Plan<N>, usize)>, N::Error> {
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
        && let Some(shapes) = builder.lengths(&shapes).map_err(located)?
        && Some(shapes.len()) == rows.checked_mul(rank)
        && shapes.iter().zip(most.iter().cycle()).all(|(len, most)| len <= most)
    {
        return Ok(Some((Plan::Padded { data, shapes, rank }, rows)));
    }
    Err(Error::from(UncollateError::Shapes { path: place.to_string(), data: whole }).into())
}

impl<N: Sample> Plan<N> {
    /// An error comes with the names that lead to it.
    fn sample<B: Split<N>>(
        &self,
        builder: &mut B,
        index: usize,
        stack: &mut Vec<B::Node>,
    ) -> Result<B::Node, (N::Error, Vec<String>)> {
        let built = match self {
            Self::Rows(array) => builder.row(array, index, None),
            Self::Elements(array) => builder.element(array, index),
            Self::Padded { data, shapes, rank } => {
                builder.row(data, index, Some(&shapes[index * rank..][..*rank]))
            }
            Self::Entries(entries) => super::copy(builder, &entries[index]),
            Self::Fields(container, fields) => {
                let first = stack.len();
                for (position, field) in fields.iter().enumerate() {
                    let child =
                        field.sample(builder, index, stack).map_err(|(error, mut names)| {
                            names.insert(0, container.child_name(position));
                            (error, names)
                        })?;
                    stack.push(child);
                }
                builder.container(container, stack.drain(first..))
            }
        };
        built.map_err(|error| (error, Vec::new()))
    }
}

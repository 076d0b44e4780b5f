//! Bounding boxes, and how geometric operations transform, clip and drop them.

use crate::{Error, Matrix, Motion, Size};

/// A box's left, top, right and bottom coordinates.
type Edges = [f64; 4];

/// The boxes of one image, with or without labels.
///
/// Coordinates are continuous: pixel `i` covers the interval from `i` to `i + 1`. Each geometric
/// operation replaces a box by the bounding box of its transformed corners, clipped to the image. A
/// box that ends up less than one pixel wide or high is dropped, along with its label.
#[derive(Debug, Clone, PartialEq)]
pub struct Boxes {
    edges: Vec<Edges>,
    labels: Option<Vec<i64>>,
}

impl Boxes {
    /// Creates boxes from their `edges`, each of which is `[left, top, right, bottom]`.
    ///
    /// # Errors
    /// If a box is not finite or has a negative width or height, or the number of `labels` differs
    /// from the number of boxes.
    pub fn new(edges: Vec<[f64; 4]>, labels: Option<Vec<i64>>) -> Result<Self, Error> {
        if let Some(labels) = labels.as_ref().map(Vec::len).filter(|&len| len != edges.len()) {
            return Err(Error::BoxLabels { boxes: edges.len(), labels });
        }
        let is_valid = |edges: &Edges| sides(edges).iter().all(|it| (0.0..=f64::MAX).contains(it));
        match edges.iter().position(|edges| !is_valid(edges)) {
            Some(number) => Err(Error::BadBox { number, edges: edges[number] }),
            None => Ok(Self { edges, labels }),
        }
    }

    /// Each box's left, top, right and bottom.
    pub fn edges(&self) -> &[[f64; 4]] {
        &self.edges
    }

    /// Each box's label, if they have any.
    pub fn labels(&self) -> Option<&[i64]> {
        self.labels.as_deref()
    }

    pub(super) fn clip(&mut self, size: Size) {
        self.update(|edges| clip(edges, size));
    }

    pub(super) fn follow(&mut self, motion: Motion, before: Size) {
        let (matrix, size) = (motion.matrix(before), motion.size(before));
        self.update(|edges| {
            let whole = transformed_bounds(edges, matrix?);
            let part = clip(whole, size)?;
            let is_filtered = matches!(motion, Motion::ScaleShift { .. });
            (!is_filtered || is_large_enough(&part, &whole)).then_some(part)
        });
    }

    /// Translates the boxes by `shift`, and clips them to an image of this `size`.
    pub(crate) fn shift(&mut self, shift: [f64; 2], size: Size) {
        self.update(|edges| {
            clip(transformed_bounds(edges, Matrix::shift(shift[0], shift[1])), size)
        });
    }

    /// Appends `others`, which must have labels if these boxes do.
    pub(crate) fn append(&mut self, others: Self) {
        self.edges.extend(others.edges);
        if let Some((labels, others)) = self.labels.as_mut().zip(others.labels) {
            labels.extend(others);
        }
    }

    /// Drops boxes that are less than one pixel wide or high. This runs only after the last
    /// operation, since a later resize could enlarge them.
    pub(crate) fn drop_slivers(&mut self) {
        // Comparing as `f32` keeps a box of exactly one pixel despite `f64` rounding errors.
        self.update(|edges| sides(&edges).iter().all(|&side| side as f32 >= 1.0).then_some(edges));
    }

    /// Replaces each box with the result of `change`. `None` drops the box and its label.
    fn update(&mut self, change: impl Fn(Edges) -> Option<Edges>) {
        let changed: Vec<_> = self.edges.iter().copied().map(change).collect();
        if let Some(labels) = &mut self.labels {
            let mut is_kept = changed.iter().map(Option::is_some);
            labels.retain(|_| is_kept.next() == Some(true));
        }
        self.edges = changed.into_iter().flatten().collect();
    }
}

/// The width and the height.
fn sides([left, top, right, bottom]: &Edges) -> [f64; 2] {
    [right - left, bottom - top]
}

fn transformed_bounds([left, top, right, bottom]: Edges, matrix: Matrix) -> Edges {
    let corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
    let nothing = [f64::MAX, f64::MAX, f64::MIN, f64::MIN];
    corners
        .into_iter()
        .map(|corner| matrix.map(corner))
        .fold(nothing, |[left, top, right, bottom], [x, y]| {
            [left.min(x), top.min(y), right.max(x), bottom.max(y)]
        })
}

/// Clips a box to an image of this `size`. Returns `None` if no area is left.
fn clip([left, top, right, bottom]: Edges, size: Size) -> Option<Edges> {
    let (height, width) = (size.height as f64, size.width as f64);
    let part = [left.max(0.0), top.max(0.0), right.min(width), bottom.min(height)];
    sides(&part).iter().all(|&side| side > 0.0).then_some(part)
}

/// Ultralytics' filter (`box_candidates`): whether `part`, which is what clipping left of the box
/// `whole`, is large enough to keep.
fn is_large_enough(part: &Edges, whole: &Edges) -> bool {
    let ([width, height], [whole_width, whole_height]) = (sides(part), sides(whole));
    let (shorter, longer) = (width.min(height), width.max(height));
    shorter > 2.0 && longer < 100.0 * shorter && width * height > 0.1 * whole_width * whole_height
}

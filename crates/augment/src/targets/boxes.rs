use crate::{Error, Matrix, Motion, Size};

/// Left, top, right and bottom.
type Edges = [f64; 4];

/// The boxes of one picture, with or without labels.
///
/// Coordinates are continuous: a pixel spans from its number to the next. Under each motion a box
/// becomes the hull of its corners, cut to the picture. One that ends under a pixel wide or high is
/// dropped, with its label.
#[derive(Debug, Clone, PartialEq)]
pub struct Boxes {
    edges: Vec<Edges>,
    labels: Option<Vec<i64>>,
}

impl Boxes {
    /// Each box is left, top, right and bottom.
    ///
    /// # Errors
    /// If a box is not finite or ends before it starts, or the `labels` are not one for each.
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

    pub(super) fn cut(&mut self, size: Size) {
        self.update(|edges| cut(edges, size));
    }

    pub(super) fn follow(&mut self, motion: Motion, before: Size) {
        let (matrix, size) = (motion.matrix(before), motion.size(before));
        self.update(|edges| {
            let whole = hull(edges, matrix?);
            let part = cut(whole, size)?;
            let is_filtered = matches!(motion, Motion::ScaleShift { .. });
            (!is_filtered || is_worth_learning(&part, &whole)).then_some(part)
        });
    }

    /// Moves the boxes by `shift`, into a picture of this `size`.
    pub(crate) fn shift(&mut self, shift: [f64; 2], size: Size) {
        self.update(|edges| cut(hull(edges, Matrix::shift(shift[0], shift[1])), size));
    }

    /// Adds `others`, which have labels if these do.
    pub(crate) fn append(&mut self, others: Self) {
        self.edges.extend(others.edges);
        if let Some((labels, others)) = self.labels.as_mut().zip(others.labels) {
            labels.extend(others);
        }
    }

    /// Drops the boxes that are under a pixel wide or high. That waits for the last motion, since a
    /// later one may enlarge them.
    pub(crate) fn drop_slivers(&mut self) {
        // Rounding errors must not cost a box of exactly one pixel.
        self.update(|edges| sides(&edges).iter().all(|&side| side as f32 >= 1.0).then_some(edges));
    }

    /// Replaces each box by what `change` gives, or drops it with its label.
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

fn hull([left, top, right, bottom]: Edges, matrix: Matrix) -> Edges {
    let corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
    let nothing = [f64::MAX, f64::MAX, f64::MIN, f64::MIN];
    corners
        .into_iter()
        .map(|corner| matrix.map(corner))
        .fold(nothing, |[left, top, right, bottom], [x, y]| {
            [left.min(x), top.min(y), right.max(x), bottom.max(y)]
        })
}

/// The part of a box that lies in a picture of this `size`, if it has any area.
fn cut([left, top, right, bottom]: Edges, size: Size) -> Option<Edges> {
    let (height, width) = (size.height as f64, size.width as f64);
    let part = [left.max(0.0), top.max(0.0), right.min(width), bottom.min(height)];
    sides(&part).iter().all(|&side| side > 0.0).then_some(part)
}

/// Ultralytics' rule for the `part` that a warp leaves of a `whole` box.
fn is_worth_learning(part: &Edges, whole: &Edges) -> bool {
    let ([width, height], [whole_width, whole_height]) = (sides(part), sides(whole));
    let (shorter, longer) = (width.min(height), width.max(height));
    shorter > 2.0 && longer < 100.0 * shorter && width * height > 0.1 * whole_width * whole_height
}

//! What a generator returns.

use std::borrow::Cow;
use std::sync::Arc;

use crate::row::Shape;
use crate::selector::Selector;
use crate::{Error, Row};

/// A generator's rows. A matrix is kept as its factors and multiplied out during iteration, so that its size is known
/// before any cell is built and only one cell is in memory at a time.
#[derive(Debug)]
pub struct Rows {
    content: Content,
    selector: Option<Selector>,
}

#[derive(Debug)]
enum Content {
    Plain(Vec<Row>),
    Product(Vec<(Row, Arc<[Row]>)>, Shape),
}

impl From<Vec<Row>> for Rows {
    fn from(rows: Vec<Row>) -> Self {
        Self { content: Content::Plain(rows), selector: None }
    }
}

impl Rows {
    /// Each first row, combined with each of the second rows beside it.
    pub(crate) fn product(factors: Vec<(Row, Arc<[Row]>)>, shape: Shape) -> Self {
        Self { content: Content::Product(factors, shape), selector: None }
    }

    pub(crate) fn selected_by(self, selector: Option<Selector>) -> Self {
        Self { selector, ..self }
    }

    /// How many rows there are before the selector.
    pub(crate) fn unselected_count(&self) -> usize {
        match &self.content {
            Content::Plain(rows) => rows.len(),
            Content::Product(factors, _) => factors.iter().map(|(_, seconds)| seconds.len()).sum(),
        }
    }

    /// The rows that the selector accepts. A cell of a matrix whose two sides disagree is an error.
    pub fn iter(&self) -> impl Iterator<Item = Result<Cow<'_, Row>, Error>> {
        let all: Box<dyn Iterator<Item = _>> = match &self.content {
            Content::Plain(rows) => Box::new(rows.iter().map(|row| Ok(Cow::Borrowed(row)))),
            Content::Product(factors, shape) => Box::new(factors.iter().flat_map(move |(first, seconds)| {
                seconds.iter().map(move |second| Row::product(first, second, *shape).map(Cow::Owned))
            })),
        };
        all.filter(|row| match (&self.selector, row) {
            (Some(selector), Ok(row)) => selector.matches(&row.labels()),
            _ => true,
        })
    }

    pub(crate) fn into_vec(self) -> Result<Vec<Row>, Error> {
        match self {
            Self { content: Content::Plain(rows), selector: None } => Ok(rows),
            rows => rows.iter().map(|row| row.map(Cow::into_owned)).collect(),
        }
    }
}

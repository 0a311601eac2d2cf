//! What a generator returns.

use std::borrow::Cow;
use std::sync::Arc;

use crate::row::Shape;
use crate::selector::Selector;
use crate::{Error, Row};

/// A mistake often fails every row alike.
const MAX_FAILURES: usize = 100;

/// Good rows, and why the bad ones among them are left out.
#[derive(Debug, Default)]
pub(crate) struct Found {
    pub rows: Vec<Row>,
    pub failures: Vec<Error>,
}

impl Found {
    /// Notes a bad row, unless its error has to end the generator.
    pub fn skip(&mut self, error: Error) -> Result<(), Error> {
        if error.is_fatal() {
            return Err(error);
        }
        self.failures.extend((self.failures.len() < MAX_FAILURES).then_some(error));
        Ok(())
    }

    /// Places the failures inside `parent`.
    pub fn at(mut self, parent: &str) -> Self {
        self.failures = self.failures.into_iter().map(|error| error.at(parent)).collect();
        self
    }

    /// The rows, for where a missing one would not remove an Application but change it.
    pub fn whole(self) -> Result<Vec<Row>, Error> {
        self.failures.into_iter().next().map_or(Ok(self.rows), Err)
    }
}

impl From<Vec<Row>> for Found {
    fn from(rows: Vec<Row>) -> Self {
        Self { rows, failures: Vec::new() }
    }
}

/// A generator's rows. A matrix is kept as its factors and multiplied out during iteration, so that its size is known
/// before any cell is built and only one cell is in memory at a time.
#[derive(Debug)]
pub struct Rows {
    content: Content,
    selector: Option<Selector>,
    /// Why rows are missing. While there is any, nothing may be deleted.
    pub failures: Vec<Error>,
}

#[derive(Debug)]
enum Content {
    Plain(Vec<Row>),
    Product(Vec<(Row, Arc<[Row]>)>, Shape),
}

impl From<Vec<Row>> for Rows {
    fn from(rows: Vec<Row>) -> Self {
        Found::from(rows).into()
    }
}

impl From<Found> for Rows {
    fn from(Found { rows, failures }: Found) -> Self {
        Self { content: Content::Plain(rows), selector: None, failures }
    }
}

impl Rows {
    /// Each first row, combined with each of the second rows beside it.
    pub(crate) fn product(factors: Vec<(Row, Arc<[Row]>)>, shape: Shape, failures: Vec<Error>) -> Self {
        Self { content: Content::Product(factors, shape), selector: None, failures }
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

    pub(crate) fn multiply_out(mut self) -> Result<Found, Error> {
        let mut found = Found { rows: Vec::new(), failures: std::mem::take(&mut self.failures) };
        match self {
            Self { content: Content::Plain(rows), selector: None, .. } => found.rows = rows,
            rows => {
                for row in rows.iter() {
                    row.map(|row| found.rows.push(row.into_owned())).or_else(|error| found.skip(error))?;
                }
            }
        }
        Ok(found)
    }
}

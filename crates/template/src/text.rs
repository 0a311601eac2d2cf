//! A template that is one string.

use crate::budget::Budget;
use crate::{Dialect, Error, Limits, Params, Rendered, go, handlebars, simple};

/// One compiled string, such as a `templatePatch`.
#[derive(Debug)]
pub struct Text {
    source: String,
    program: Option<Program>,
    limits: Limits,
}

#[derive(Debug)]
enum Program {
    Simple(simple::Tags),
    Go(Box<go::Program>),
    Handlebars(Box<handlebars::Program>),
}

impl Text {
    /// Compiles `source`.
    pub fn compile(source: &str, dialect: &Dialect, limits: &Limits) -> Result<Self, Error> {
        let program = match dialect {
            _ if !source.contains("{{") => None,
            Dialect::Simple => simple::Tags::find(source)?.map(Program::Simple),
            Dialect::Go(missing) => Some(Program::Go(go::Program::compile(source, *missing, limits)?.into())),
            Dialect::Handlebars => Some(Program::Handlebars(handlebars::Program::compile(source, limits)?.into())),
        };
        Ok(Self { source: source.into(), program, limits: *limits })
    }

    /// Whether it gives its own source for every row.
    pub fn is_constant(&self) -> bool {
        self.program.is_none()
    }

    /// Renders it for one row.
    pub fn render(&self, params: &Params<'_>) -> Result<Rendered<String>, Error> {
        let mut budget = Budget::new(self.limits);
        let value = self.run(params, &mut budget)?;
        Ok(budget.finish(value))
    }

    pub(crate) fn run(&self, params: &Params<'_>, budget: &mut Budget) -> Result<String, Error> {
        match &self.program {
            None => Ok(self.source.clone()),
            Some(Program::Simple(tags)) => tags.render(&self.source, params.row, budget),
            Some(Program::Go(program)) => program.render(&self.source, params.for_go(), budget),
            Some(Program::Handlebars(program)) => program.render(params.for_handlebars(), budget),
        }
    }
}

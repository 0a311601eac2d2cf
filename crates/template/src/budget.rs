//! What one render may spend, and what it has spent.

use std::sync::Arc;

use crate::error::Fault;
use crate::{Finding, Rendered};

/// Reading or building this many bytes is one step, so the limit on steps bounds memory as well as time.
const BYTES_PER_STEP: usize = 64;
/// Parsing and rendering recurse, and must fit a thread's stack whatever the limits say.
const MAX_DEPTH: usize = 250;
const MAX_FINDINGS: usize = 20;

/// What rendering one template for one row may cost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Limits {
    /// Actions, function calls and turns of a loop. A function also pays a step for each 64 bytes that it handles.
    pub steps: usize,
    /// Levels of blocks, parentheses, template calls, lists and maps. More than 250 counts as 250.
    pub depth: usize,
    /// Bytes of output, and of any one value on the way.
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 2_000_000, depth: 200, output: 4 << 20 }
    }
}

impl Limits {
    pub(crate) fn check_depth(&self, depth: usize) -> Result<(), Fault> {
        let limit = self.depth.min(MAX_DEPTH);
        if depth > limit { Err(Fault::Depth(limit)) } else { Ok(()) }
    }

    pub(crate) fn check_size(&self, bytes: usize) -> Result<(), Fault> {
        if bytes > self.output { Err(Fault::Size(self.output)) } else { Ok(()) }
    }
}

/// The account of one render, over all of a template's fields.
pub(crate) struct Budget {
    pub limits: Limits,
    /// The field being rendered, for findings.
    pub field: Option<Arc<str>>,
    steps: usize,
    written: usize,
    unresolved: Vec<Finding>,
    exponents: Vec<Finding>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, field: None, steps: 0, written: 0, unresolved: Vec::new(), exponents: Vec::new() }
    }

    pub fn step(&mut self, count: usize) -> Result<(), Fault> {
        self.steps = self.steps.saturating_add(count);
        if self.steps > self.limits.steps { Err(Fault::Steps(self.limits.steps)) } else { Ok(()) }
    }

    /// Pays for going through so many bytes.
    pub fn scan(&mut self, bytes: usize) -> Result<(), Fault> {
        self.step(bytes / BYTES_PER_STEP)
    }

    pub fn write(&mut self, out: &mut String, text: &str) -> Result<(), Fault> {
        self.written += text.len();
        self.limits.check_size(self.written)?;
        out.push_str(text);
        Ok(())
    }

    pub fn note_unresolved(&mut self, expression: &str) {
        note(&mut self.unresolved, self.field.as_ref(), expression);
    }

    pub fn note_exponent(&mut self, printed: &str) {
        note(&mut self.exponents, self.field.as_ref(), printed);
    }

    pub fn finish<T>(self, value: T) -> Rendered<T> {
        Rendered { value, unresolved: self.unresolved, exponents: self.exponents }
    }
}

fn note(findings: &mut Vec<Finding>, field: Option<&Arc<str>>, text: &str) {
    let field = field.cloned().unwrap_or_default();
    if findings.len() < MAX_FINDINGS && !findings.iter().any(|known| known.field == field && known.text == text) {
        findings.push(Finding { field, text: text.into() });
    }
}

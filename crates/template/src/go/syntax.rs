//! A parsed Go template. Functions and variables are resolved already, and `at` is a byte offset into the source.

use std::collections::HashMap;

use super::functions::Function;

#[derive(Debug)]
pub(crate) struct Tree {
    pub(super) main: Body,
    pub(super) defined: HashMap<String, Body>,
}

/// A whole template. Its variables are numbered, and 0 is `$`.
#[derive(Debug)]
pub(super) struct Body {
    pub nodes: Vec<Node>,
    pub variables: usize,
}

#[derive(Debug)]
pub(super) enum Node {
    Text(String),
    Action(Pipeline),
    /// `if` or `with`, each `else if` or `else with` after it, and the last `else`.
    Choice {
        rebinds_dot: bool,
        branches: Vec<(Pipeline, Vec<Node>)>,
        otherwise: Vec<Node>,
    },
    Range {
        over: Pipeline,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
    Template {
        at: usize,
        name: String,
        data: Option<Pipeline>,
    },
    Break,
    Continue,
}

#[derive(Debug)]
pub(super) struct Pipeline {
    pub span: std::ops::Range<usize>,
    /// The variables that it declares or assigns.
    pub targets: Vec<usize>,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub(super) struct Command {
    pub head: Operand,
    pub arguments: Vec<Operand>,
}

/// A term and the fields that follow it, as in `$cluster.metadata.labels`.
#[derive(Debug)]
pub(super) struct Operand {
    pub at: usize,
    pub term: Term,
    pub fields: Vec<String>,
}

#[derive(Debug)]
pub(super) enum Term {
    Dot,
    Variable(usize),
    Function(&'static str, &'static Function),
    Group(Pipeline),
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(String),
}

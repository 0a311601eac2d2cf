//! Sprig's float arithmetic, which works in decimal: `addf 0.1 0.2` is 0.3.

use super::numbers::to_float;
use super::{Function, Outcome, function, ok};
use crate::go::Value;

/// The places to which a quotient is rounded.
const QUOTIENT_PLACES: i32 = 16;

pub(super) const FUNCTIONS: &[Function] = &[
    function("add1f", "a", |c| fold(&[c.any(0).clone(), Value::int(1)], Decimal::add, |a, b| a + b)),
    function("addf", "a*", |c| fold(c.arguments, Decimal::add, |a, b| a + b)),
    function("subf", "aa*", |c| fold(c.arguments, |a, b| a.add(Decimal { digits: -b.digits, ..b }), |a, b| a - b)),
    function("mulf", "aa*", |c| fold(c.arguments, Decimal::multiply, |a, b| a * b)),
    function("divf", "aa*", |c| fold(c.arguments, Decimal::divide, |a, b| a / b)),
];

/// Past the 38 digits that `exact` holds, binary arithmetic differs from it in the last place at most.
fn fold(operands: &[Value], exact: fn(Decimal, Decimal) -> Option<Decimal>, binary: fn(f64, f64) -> f64) -> Outcome {
    let numbers = || operands.iter().map(to_float);
    let decimal = numbers().map(Decimal::new).reduce(|a, b| exact(a?, b?)).flatten();
    let result = decimal.and_then(|Decimal { digits, exponent }| format!("{digits}e{exponent}").parse().ok());
    let result = result.or_else(|| numbers().reduce(binary)).unwrap_or(0.0);
    if result.is_finite() { ok(result) } else { Err("division by zero, or a result out of range".into()) }
}

#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    fn new(number: f64) -> Option<Self> {
        let text = format!("{number:e}");
        let (mantissa, exponent) = text.split_once('e')?;
        let places = i32::try_from(mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len())).ok()?;
        Some(Self { digits: mantissa.replace('.', "").parse().ok()?, exponent: exponent.parse::<i32>().ok()? - places })
    }

    /// The digits, were the exponent this much smaller.
    fn shifted(self, places: i32) -> Option<i128> {
        self.digits.checked_mul(10i128.checked_pow(places.max(0).unsigned_abs())?)
    }

    fn add(self, other: Self) -> Option<Self> {
        let exponent = self.exponent.min(other.exponent);
        let digits = self.shifted(self.exponent - exponent)?.checked_add(other.shifted(other.exponent - exponent)?)?;
        Some(Self { digits, exponent })
    }

    fn multiply(self, other: Self) -> Option<Self> {
        Some(Self {
            digits: self.digits.checked_mul(other.digits)?,
            exponent: self.exponent.checked_add(other.exponent)?,
        })
    }

    fn divide(self, other: Self) -> Option<Self> {
        let shift = self.exponent - other.exponent + QUOTIENT_PLACES;
        let doubled = self.shifted(shift)?.checked_mul(2)?.checked_div(other.shifted(-shift)?)?;
        Some(Self { digits: doubled / 2 + doubled % 2, exponent: -QUOTIENT_PLACES })
    }
}

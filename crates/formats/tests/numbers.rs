//! Floats, durations and quantities read and print as in Go and Kubernetes.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use appset_formats::quantity::Quantity;
use appset_formats::{duration, float};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[test]
fn floats_get_an_exponent_from_a_million_in_templates_and_from_1e21_in_json() {
    let numbers = [999_999.0, 1e6, 0.0001, 0.000_012, 1e-7, -1.5e21];
    assert_eq!(numbers.map(float::format), ["999999", "1e+06", "0.0001", "1.2e-05", "1e-07", "-1.5e+21"]);
    assert_eq!(numbers.map(float::json), ["999999", "1000000", "0.0001", "0.000012", "1e-7", "-1.5e+21"]);
}

#[test]
fn durations_need_units_and_print_all_the_smaller_ones() {
    for (text, printed) in
        [("0", "0s"), ("90m", "1h30m0s"), ("1.5s", "1.5s"), (".5ms1us", "501µs"), ("+1m.25s", "1m0.25s")]
    {
        assert_eq!(duration::format(duration::parse(text).unwrap()), printed);
    }
    for text in ["", "5", "1d", "s", "1.2.3s", "1h 2m", "-1s", "3000000h"] {
        assert!(duration::parse(text).is_err(), "{text}");
    }
}

#[test]
fn spellings_of_one_quantity_are_equal() {
    let read = |text| Quantity::parse(text).unwrap();
    for (a, b) in
        [("0.5", "500m"), ("1.5Gi", "1536Mi"), ("1e3", "1k"), ("1E", "1e18"), ("0.1n", "1n"), ("-.1", "-100m")]
    {
        assert_eq!(read(a), read(b), "{a}");
    }
    assert!(read("1G") < read("1Gi"));
    for text in ["", "Mi", "1K", "1 m", "1e99999", "1.2.3"] {
        assert!(Quantity::parse(text).is_err(), "{text}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_printed_reads_back_the_same(nanos in any::<i64>(), shift in 0..64, number in any::<f64>()) {
        prop_assert_eq!(duration::parse_nanos(&duration::format_nanos(nanos >> shift)), Ok(nanos >> shift));
        prop_assert_eq!([float::format(number).parse(), float::json(number).parse()], [Ok(number), Ok(number)]);
    }

    #[test]
    fn only_text_with_a_digit_is_a_duration_or_a_quantity(text in "[-+0-9.eEKimhsµ]{0,45}") {
        let read = duration::parse_nanos(&text).is_ok() || Quantity::parse(&text).is_ok();
        prop_assert!(!read || text.contains(|c: char| c.is_ascii_digit()));
    }
}

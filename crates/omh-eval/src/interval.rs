//! Estimates with their 95% confidence intervals.

use serde::Serialize;

const Z: f64 = 1.96;
const RESAMPLES: usize = 2000;

/// A figure for one task, and the range in which its true value is likely to lie.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// What was measured.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Estimate {
    /// Wilson's interval, which stays honest for few tasks and for a share of none or all.
    pub(crate) fn share(hits: usize, of: usize) -> Self {
        let (value, n) = (hits as f64 / of.max(1) as f64, of.max(1) as f64);
        let (middle, scale) = (value + Z * Z / (2.0 * n), 1.0 + Z * Z / n);
        let spread = Z * (value * (1.0 - value) / n + Z * Z / (4.0 * n * n)).sqrt();
        let [low, high] = [middle - spread, middle + spread].map(|it| (it / scale).clamp(0.0, 1.0));
        Self { value, low, high }
    }

    /// A percentile bootstrap, since costs and times are skewed. It is seeded, so a report repeats.
    pub(crate) fn mean(values: &[f64]) -> Self {
        let (mut random, n) = (fastrand::Rng::with_seed(0), values.len().max(1) as f64);
        // `sum` of nothing is a negative zero.
        let add = |sum: f64, it: &f64| sum + it;
        let resample = |_| values.iter().filter_map(|_| random.choice(values)).fold(0.0, add) / n;
        let mut means: Vec<_> = (0..RESAMPLES).map(resample).collect();
        means.sort_by(f64::total_cmp);
        let tail = RESAMPLES / 40;
        Self {
            value: values.iter().fold(0.0, add) / n,
            low: means[tail],
            high: means[RESAMPLES - 1 - tail],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_have_the_intervals_that_newcombe_published() {
        let ends = |hits, of| {
            let it = Estimate::share(hits, of);
            format!("{:.4} {:.4}", it.low, it.high)
        };
        assert_eq!([ends(81, 263), ends(0, 20)], ["0.2553 0.3662", "0.0000 0.1611"]);
    }

    #[test]
    fn a_mean_of_many_values_has_about_the_normal_interval() {
        let it = Estimate::mean(&(0..100).map(f64::from).collect::<Vec<_>>());
        assert!(it.value == 49.5 && (it.low - 43.8).abs() < 0.5 && (it.high - 55.2).abs() < 0.5);
        let none = Estimate::mean(&[]);
        assert_eq!(format!("{} {}", none.value, none.low), "0 0");
    }
}

//! Whether a change is a regression. Work alone misleads: code that falls out of the JIT does less
//! of it, and a fix can trade a slow helper for many cheap ops.

use super::{Comparison, Diff, pairs};
use crate::model::figures::percent;
use crate::model::{FastSet, Location, Unit};
use crate::{Error, Result, Severity};

/// A function with this share of the first run's work is hot.
const HOT_SHARE: f64 = 0.1;
/// It has left the JIT when at most this fraction of its work remains.
const REMAINS: f64 = 0.1;
/// Interpreted code is many times slower, which shows even through the noise of wall time.
const SLOWDOWN: f64 = 1.5;

impl Diff<'_> {
    /// The reasons why the second run is a regression, if it is one.
    ///
    /// They are a new warning that rests on counts, a hot function that left the JIT, and growth of
    /// more than `allowed_percent` while no warning went away. Fails where a run has no counts
    /// and nothing left the JIT.
    pub fn regressions(&self, allowed_percent: f64) -> Result<Vec<String>> {
        if self.selects_nothing {
            return Err(Error::Query(
                "the filter selects nothing in either run, so there is nothing to gate on"
                    .to_owned(),
            ));
        }
        let left =
            self.left_the_jit.iter().map(|place| format!("{place} was hot, and has left the JIT"));
        let (Some(before), Some(after)) = (self.before, self.after) else {
            if !self.left_the_jit.is_empty() {
                return Ok(left.collect());
            }
            return Err(Error::NotApplicable(
                "a run has no execution counts, so there is nothing to gate on".to_owned(),
            ));
        };
        let new = self
            .new_findings
            .iter()
            .filter(|finding| finding.severity > Severity::Info && finding.kind.rests_on_counts());
        let new = new.map(|finding| {
            let place = finding.location.map(|place| format!(" at {place}")).unwrap_or_default();
            format!("new {}{place}: {}", <&str>::from(finding.kind), finding.message)
        });
        let warning_went =
            self.gone_findings.iter().any(|finding| finding.severity > Severity::Info);
        let what = if self.unit == Unit::Ops { "work" } else { "the total" };
        let grew =
            (after > before * (1.0 + allowed_percent / 100.0) && !warning_went).then(
                || match before {
                    0.0 => format!("{what} grew from nothing"),
                    _ => format!(
                        "{what} grew by {}, past the {allowed_percent}% allowed",
                        percent(after / before - 1.0)
                    ),
                },
            );
        Ok(new.chain(left).chain(grew).collect())
    }
}

impl<'a> Comparison<'_, 'a> {
    /// Hot functions whose work vanished, where that is not because they no longer run: tracing
    /// aborts in them, or the work went nowhere else and the run got slower.
    pub(super) fn left_the_jit(
        &self,
        [before, after]: [Option<f64>; 2],
        warning_went: bool,
    ) -> Vec<Location<'a>> {
        let later = self.views[1].profile;
        // A JIT that never started leaves no trace of itself, not even a summary.
        let is_off = later.traces.is_empty()
            && later.runs.iter().all(|run| run.holds.code && !run.holds.compile_time);
        let before = before.filter(|_| self.unit == Unit::Ops);
        let (Some(before), Some(after)) = (before, after.or(is_off.then_some(0.0))) else {
            return Vec::new();
        };
        let aborts = later
            .aborts
            .iter()
            .filter(|abort| !abort.is_too_long)
            .flat_map(|abort| [abort.start, abort.stop])
            .flatten();
        let aborted: FastSet<usize> =
            aborts.map(|frame| self.matching.function(1, frame)).collect();
        let seconds = self.views.map(|view| {
            view.time_split().filter(|time| time.unit == Unit::Seconds).map(|time| time.total)
        });
        let is_slower =
            seconds[0].zip(seconds[1]).is_none_or(|(before, after)| after > before * SLOWDOWN);
        let functions = pairs(&self.by_line, |side, frame| self.matching.function(side, frame));
        let left = functions.into_iter().filter(|(function, [(was, _), (is, _)])| {
            let went_nowhere = before - after >= was / 2.0 && is_slower && !warning_went;
            *was > 0.0
                && *was >= HOT_SHARE * before
                && *is <= REMAINS * was
                && (aborted.contains(function) || went_nowhere)
        });
        left.filter_map(|(_, [(_, frame), _])| Some(self.views[0].profile.location(frame?)))
            .collect()
    }
}

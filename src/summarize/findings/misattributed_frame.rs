//! The profiler filed a function's samples under the file of something inlined into it.

use super::draft::{Context, Cost, Draft, grouped_by, ranked, sum};
use super::{Kind, Severity};
use crate::model::figures::{grouped, percent};
use crate::model::{FastMap, RunId};

/// From this share of the samples, the printed profile points at the wrong hot spot.
const MISLEADING_SHARE: f64 = 0.1;
const NAMED_PLACES: usize = 3;

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let profile = context.view.profile;
    if profile.misattributions.is_empty() {
        return Vec::new();
    }
    let mut totals: FastMap<RunId, f64> = FastMap::default();
    for slice in &profile.slices {
        *totals.entry(profile.events[slice.event].run).or_default() += slice.weight as f64;
    }
    let functions = grouped_by(&profile.misattributions, |row| {
        (profile.events[row.function].run, profile.events[row.function].label)
    });
    let drafts = functions.into_iter().map(|((run, _), rows)| {
        let anchor = rows[0].function;
        let samples = sum(rows.iter().map(|row| row.samples));
        let share = totals.get(&run).map_or(0.0, |total| (samples as f64 / total).min(1.0));
        let places = ranked(rows.iter().map(|row| (context.line(row.printed), row.samples)));
        let places = places.iter().take(NAMED_PLACES).map(|&(frame, _)| {
            let place = profile.location(frame);
            let line = place.line.map(|line| format!(":{line}")).unwrap_or_default();
            format!("{}{line}", place.file.unwrap_or(place.text))
        });
        let message = format!(
            "{} of the samples ({}) belong to {}, but were printed under {}",
            percent(share),
            grouped(samples),
            context.label(anchor),
            places.collect::<Vec<_>>().join(", ")
        );
        let detail = "The profiler lost a chain of inlined calls. The samples now count in the function's own file, at an unknown line.";
        let severity = if share >= MISLEADING_SHARE { Severity::Warning } else { Severity::Info };
        let cost = Cost::Nanoseconds(share * context.total_nanoseconds().unwrap_or(1.0));
        Draft {
            details: vec![detail.to_owned()],
            evidence: vec![("samples", samples as f64), ("share_of_samples", share)],
            ..Draft::new(Kind::MisattributedFrame, severity, anchor, message, cost)
        }
    });
    drafts.collect()
}
